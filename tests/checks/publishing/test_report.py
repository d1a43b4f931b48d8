"""`checks.report`, for results that a user chooses or defines."""

import csv
import re
import shutil

import pytest
import sympy

import checks
from theory import Equations, Perceptron, Potential, PrecisionError, Storage, channels, hebb, priors
from theory.core import Result, internals

m, beta, u, eta = sympy.symbols("m beta u eta")
LANDAU = Potential((beta - 1) * m**2 / 2 - u * m**4 / 4 - m**6 / 6, maximise={m: (0, sympy.oo)}, control=beta)
NOISY = Perceptron(priors.Discrete([-3, -2, -1, 1, 2, 3], [1, 2, 4, 4, 2, 1]), channels.Flip(eta))


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The LaTeX of a report, made with no TeX."""

    def written(*things, **options):
        with monkeypatch.context() as patch, pytest.warns(UserWarning, match="no pdflatex .* texlive"):
            patch.setenv("PATH", "")
            path = checks.report(tmp_path / "out", *things, **options)
        assert path == tmp_path / "out/report.tex"
        return path.read_text()

    return written


def test_a_potential_has_its_events_its_table_and_its_curve(source, tmp_path):
    text = source(LANDAU, u="-0.9", digits=8)
    assert rf"\beta = {1 - 3 * 0.9**2 / 16:.8f}." in text  # Landau's own result
    assert "finds no onset." in text and "eq:Potential.birth.beta" in text
    assert f"$1$ & ${0.9**0.5:.8f}$" in text
    rows = csv.DictReader((tmp_path / "out/figures/curves-1-1.csv").read_text().splitlines())
    assert {"equilibrium", "metastable", "transition"} <= {row["label"] for row in rows}
    assert "student" not in text and not (tmp_path / "out/report.bib").exists()


def test_the_events_of_a_potential_are_tried_though_its_results_were_named_before(source):
    assert "finds no onset" in source(LANDAU.m, LANDAU.potential, LANDAU, u="-0.9", beta=1)


def test_an_unset_parameter_is_asked_for(source, tmp_path):
    text = source(LANDAU)
    assert r"give the report a value of \texttt{u}" in text and "finds no" not in text
    assert not (tmp_path / "out/figures").exists()


def test_a_value_that_is_missing_or_refused_is_said_so(source, monkeypatch):
    assert "At $u = 1$ there is no such value: the equilibrium" in source(LANDAU.transition, u=1)

    def refuse(*_):
        raise PrecisionError(r"$\x$ cancels")

    monkeypatch.setattr(internals(hebb.nu_max.alpha).method, "digits", refuse)
    assert r"The value is refused: \$\textbackslash{}x\$ cancels." in source(hebb.nu_max.alpha)


def test_names_and_objects_give_one_report_with_its_references(source, tmp_path):
    text = source("hebb.nu_max", "hebb.eps", alpha=2)
    assert text == source(hebb.nu_max, hebb.epsilon, hebb.nu_max.nu, alpha=2)
    assert text.count(r"\label{sec:") == 1 and f"= {hebb.epsilon(2, digits=6)}." in text
    assert r"\bibitem{vandenbroeck1994}" in text
    assert "@misc{vandenbroeck1994," in (tmp_path / "out/report.bib").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_names_that_are_alike_long_or_special_are_typeset_as_text(tmp_path):
    odd, name = sympy.Symbol("x_#%"), r"a&b $\undefined$ ~^{"
    own = Equations({odd: beta / (1 + odd)}, ranges={odd: (0, 9)}, control=beta, observables={name: odd})
    twins = [Potential(k * beta * m - m**2, maximise={m: (0, 9)}, control=beta).m for k in (1, 2)]
    things = [getattr(own, name), getattr(own, odd.name), *twins, NOISY.annealed.overlap]
    path = checks.report(tmp_path / "100% #1 {a}", *things, beta=1, digits=50, title=name + "long" * 40)
    assert path.read_bytes().startswith(b"%PDF")
    log = path.with_suffix(".log").read_text(errors="replace")
    assert re.findall(r"^(?:!|Overfull|Missing character|LaTeX Warning).*", log, re.MULTILINE) == []
    assert r"\undefined" not in path.with_suffix(".tex").read_text()


@pytest.mark.parametrize(
    ("things", "options", "cause"),
    [
        ([], {}, "needs something"),
        ([hebb.nu, 3], {}, "not 3"),
        ([""], {}, "takes results"),
        ([sympy], {}, "takes results"),
        ([[hebb.nu]], {}, "one by one"),
        ([NOISY], {}, "model.quenched"),
        (["heb.nu"], {}, "did you mean hebb.nu"),
        ([hebb.nu], {"alhpa": 1}, "did you mean alpha"),
        ([hebb.nu], {"alpha": -1}, "alpha must be"),
        ([hebb.nu], {"alpha": [1, 2]}, "alpha must be"),
        ([hebb.nu], {"digits": 51}, "digits must be"),
        ([hebb.nu], {"title": 1}, "title must be"),
        ([NOISY.quenched], {"eta": 2}, "eta must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(things, options, cause, tmp_path, monkeypatch):
    monkeypatch.delattr(Result, "__call__")
    with pytest.raises(ValueError, match=cause):
        checks.report(tmp_path / "out", *things, **options)
    assert list(tmp_path.iterdir()) == []


def test_the_folder_comes_first_and_keeps_its_owners_files(tmp_path, monkeypatch):
    monkeypatch.delattr(Result, "__call__")
    (tmp_path / "report.bib").write_text("mine")
    for folder, cause in [(hebb.nu, "folder"), (tmp_path, "not from an earlier"), (tmp_path / "report.bib", "cannot")]:
        with pytest.raises(ValueError, match=cause):
            checks.report(folder, hebb.nu)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.posix
def test_a_failure_of_tex_is_raised_and_the_source_kept(tmp_path, monkeypatch):
    (tmp_path / "pdflatex").write_text("#!/bin/sh\necho '! File geometry.sty not found.'\nexit 1\n")
    (tmp_path / "pdflatex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ChildProcessError, match=r"geometry\.sty"):
        checks.report(tmp_path / "out", hebb.nu_max)
    assert (tmp_path / "out/report.tex").exists()


def test_a_storage_has_no_teacher(source):
    text = source(Storage(priors.Spherical(), 1).capacity)
    assert "store random labels with the margin $1$" in text and "= 0.519572." in text


@pytest.mark.slow
def test_a_whole_storage_and_a_group_that_lists_no_member_are_reported(source):
    text = source(Storage(priors.Spherical(), 1), NOISY.bayes.one_step)
    assert "= 0.519572." in text and "$0.4$ & $-" in text and "refused" not in text
    assert "not solved for a vote" in text
