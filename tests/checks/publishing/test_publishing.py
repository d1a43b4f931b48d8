"""The commands that write for a paper: latex, figure and report."""

import csv
import errno
import json
import os
import re
import shutil

import matplotlib
import numpy as np
import pytest
import sympy

import checks
from checks.commands import main
from checks.figures import _data, _drawing
from checks.judging.claim import Lab
from checks.judging.table import _brief
from checks.publishing.displays import punctuated
from checks.publishing.report._folder import Folder
from checks.publishing.sentences import number, sentence
from checks.publishing.writer import Writer
from numerics import Estimate
from theory import hebb
from theory.core.results.result import result, results_in

QUICK = ["hebb.printed_error", "--jobs", "1"]


def printed(capsys, *words):
    assert main(words) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("flags", [[], ["--steps"]])
def test_the_document_compiles_with_one_label_a_result(flags, capsys, pdflatex):
    source = printed(capsys, "latex", "hebb", "--document", *flags)
    labels = re.findall(r"\\label\{eq:(.*?)\}", source)
    assert sorted(labels) == sorted(result.name for result in results_in(hebb))
    pdflatex(source)


@pytest.mark.parametrize("flags", [[], ["--steps"]])
def test_the_document_gives_each_constant_its_value(flags, capsys):
    source = printed(capsys, "latex", "hebb.nu", "--document", *flags)
    assert "this gives" not in source
    source = printed(capsys, "latex", "hebb.nu_max", "--document", *flags)
    assert rf"\[ \alpha = {hebb.nu_max.alpha(digits=6)}. \]" in source
    assert f"= {hebb.nu_max.nu(digits=20)}." in printed(capsys, "latex", "hebb.nu_max", "--document", "--digits", "20")


def test_a_value_comes_with_its_defaults_and_its_doubts(capsys):
    assert r"At $\eta = 1$ this gives" in printed(capsys, "latex", "online.adatron.constant", "--document")
    assert "Note that replica symmetry is slightly" in printed(capsys, "latex", "hopfield.capacity", "--document")


def test_the_first_run_of_tex_prints_the_numbers_that_the_second_finds(capsys, pdflatex, tmp_path):
    source = printed(capsys, "latex", "[hm][eo][bd]*", "--document", "--steps")
    assert "undefined" not in pdflatex(source)
    found = (tmp_path / "paper.aux").read_text()
    equations, works = (re.findall(rf"\\{x}\{{(.*?)\}}\{{(\d+)\}}", source) for x in ("numbered", "citedas"))
    assert equations and all(f"newlabel{{{label}}}{{{{{number}}}" in found for label, number in equations)
    assert works and all(f"bibcite{{{key}}}{{{number}}}" in found for key, number in works)


def test_rows_are_parted_by_commas_and_a_broken_row_is_not():
    text = punctuated([["a &= b", r"&\quad{}+ c"], [r"d &= \left. e \right."], [r"f &= g,\qquad h = i"]], "x", ".")
    assert text.splitlines()[2:6] == [
        r"a &= b \\",
        r"&\quad{}+ c, \\",
        r"d &= \left. e \right., \\",
        r"f &= g,\qquad h = i.",
    ]


def test_a_chain_of_relations_has_no_comma():
    assert "," not in punctuated([[r"a &\simeq \pi"], [r"&\simeq 3.14"]], "x", ".")


def test_the_label_is_on_the_result_and_not_on_a_limit_of_it():
    x, y = sympy.symbols("x y")

    def derive(limit):
        def steps(d):
            found = d.step("It is", y, x / (1 + x))
            d.step("At that end it is", y, limit)
            return found

        return result(y, source="", status="exact")(steps)

    writer = Writer(310, steps=True, pasted=True)
    texts = [writer.body(derive(limit)) for limit in (0, 1)]
    assert [re.findall(r"label\{eq:.*\n(.*)", text) for text in texts] == [[r"y = \frac{x}{1 + x}."]] * 2


def test_an_earlier_derivation_is_referred_to_and_not_repeated(capsys):
    text = printed(capsys, "latex", "hebb", "--steps")
    assert "The result" not in text  # each derivation ends in its own
    assert text.count("their squares add") == 1
    assert r"Start from Eq.~\eqref{eq:hebb.overlap}" in text
    assert "their squares add" in printed(capsys, "latex", "hebb.epsilon", "--steps")


def test_a_derivation_is_punctuated(capsys):
    text = printed(capsys, "latex", "pseudo_inverse.epsilon", "--steps")
    assert r"\text{otherwise}. \end{cases}" in text
    assert "\n{\\small(lemma" not in text


def test_pasted_equations_say_which_letter_an_argument_has(capsys):
    assert printed(capsys, "latex", "rejection.epsilon").startswith("% rejection.epsilon; R is overlap; r is rate\n")


@pytest.mark.parametrize(
    ("plain", "expected"),
    [
        ("Eq. 5-7: 5% of an on-line_rule, in a run", r"Eq.~5--7: 5\% of an on-line\_rule, in a run"),
        ("it is a mean, r = 1/sqrt(1 + a^2).", r"it is a mean, $r = 1/\sqrt{1 + a^{2}}$."),
        ("so |J| = np + 2 a G at n = 1e7", r"so $|J| = np + 2 a G$ at $n = 10^{7}$"),
        ("max(x - s, 0)^j and I_(j-1)", r"$\max (x - s, 0)^{j}$ and $I_{j-1}$"),
        ("2 (C = 0.2) for alpha^0.45", r"2 $(C = 0.2)$ for $\alpha ^{0.45}$"),
        ('the "best" of `levels`', r"the ``best'' of \texttt{levels}"),
    ],
)
def test_plain_sentences_are_set_as_mathematics(plain, expected):
    assert sentence(plain) == expected


def test_a_table_does_not_show_a_tiny_value_as_zero():
    assert _brief("1.2345678901234e-6914") == "1.23e-6914"


def test_macros_hold_the_digits_asked_for(capsys):
    line = printed(capsys, "latex", "hebb.nu_max.alpha", "--macros", "--digits", "12")
    assert line.startswith(rf"\newcommand{{\hebbNuMaxAlpha}}{{\ensuremath{{{hebb.nu_max.alpha(digits=12)}}}}}")
    assert number(sympy.Float("1.50e-20", 3)) == r"1.50 \times 10^{-20}"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("latex hebb.epsilon --macros", "no constant"),
        ("latex hebb --macros --steps", "--macros"),
        ("latex hebb --digits 5", "--macros"),
        ("latex hebb --document --digits 51", "digits"),
        ("latex hebb --bibtex --steps", "--bibtex"),
        ("latex hebb --bibtex -o hebb.tex", ".bib"),
        ("latex hebb --width 3", "width"),
        ("figure lectur-1", "did you mean lecture-1"),
        ("figure lecture -o one.png", "figures match"),
        ("figure lecture-1 -o one.gif", ".png"),
        ("figure lecture-1 -o one.png --format svg", "--format"),
        ("report out nothing", "no claim matches"),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_every_figure_is_declared_well():
    drawings = _drawing.all_drawings()
    lecture = [f"lecture-{k}" for k in ("1", "2", "3a", "3b", "4", "5", "6")]
    assert {*lecture, *(f"chapter-1.{k}" for k in range(1, 6))} <= set(drawings)
    assert all(x.caption and re.fullmatch(r"[a-z0-9.-]+", x.name) for x in drawings.values())


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_a_figure_neither_uses_nor_changes_the_users_settings(suffix, start, tmp_path):
    plain, custom = tmp_path / f"plain.{suffix}", tmp_path / f"custom.{suffix}"
    assert main(["figure", "lecture-2", "-o", str(plain)]) == 0
    with matplotlib.rc_context({"font.size": 30, "savefig.facecolor": "red", "lines.linewidth": 9}):
        before = dict(matplotlib.rcParams)
        checks.figure("lecture-2", custom)
        assert dict(matplotlib.rcParams) == before
    assert plain.read_bytes().startswith(start)
    assert plain.read_bytes() == custom.read_bytes()


def test_a_folder_gets_the_picture_and_its_data(tmp_path):
    assert main(["figure", "lecture-3a", "-o", str(tmp_path / "new"), "--format", "svg"]) == 0
    assert (tmp_path / "new/lecture-3a.svg").exists()
    rows = list(csv.DictReader((tmp_path / "new/lecture-3a.csv").read_text().splitlines()))
    line = np.array([[row["x"], row["y"]] for row in rows if row["label"] == "training error nu"], dtype=float)
    assert line[:, 1] == pytest.approx(hebb.nu(line[:, 0]), rel=1e-8)
    assert all(float(row["error"]) > 0 for row in rows if row["kind"] == "points")


def test_a_comparison_has_one_legend_entry_and_named_data():
    from checks.figures._style import compared, legend

    @_drawing.drawing("paired")
    def paired(fig, lab):
        compared(fig.subplots(), ([1], [2]), ([1], [3]), "Hebb")
        legend(fig.axes[0])

    fig = paired.render(Lab())
    assert [text.get_text() for text in fig.axes[0].get_legend().texts] == ["Hebb"]
    assert [(row["label"], row["y"]) for row in _data.rows(fig)] == [("Hebb", "2"), ("Hebb, simulated", "3")]


def test_data_are_read_from_every_kind_of_plot():
    from checks.figures._style import line, points

    @_drawing.drawing("mixed")
    def mixed(fig, lab):
        left, right = fig.subplots(1, 2)
        line(left, [1, 2], np.ma.array([3, 4], mask=[False, True]), "gap")
        left.axhline(7)
        points(left, [1], Estimate(np.array([2.0]), np.array([0.25])))
        left.bar([5], [6])
        fig.colorbar(right.imshow([[8], [9]]))
        right.scatter([1], [2])

    rows = _data.rows(mixed.render(Lab()))
    assert [" ".join(str(row[key]) for key in ("panel", "kind", *_data.NUMBERS)).split() for row in rows] == [
        text.split()
        for text in [
            "1 line 1 3",
            "1 line 2",
            "1 line 7",
            "1 points 1 2 0.25",
            "1 bars 5 6",
            "2 points 1 2",
            "2 map 0 0 8",
            "2 map 0 1 9",
        ]
    ]


@pytest.fixture
def no_tex(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_report_is_typeset_and_a_stale_pdf_is_not_left(tmp_path, monkeypatch):
    assert main(["report", str(tmp_path), *QUICK]) == 0
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert "Overfull" not in (tmp_path / "report.log").read_text(errors="replace")
    monkeypatch.setenv("PATH", "")
    assert main(["report", str(tmp_path), *QUICK, "--seed", "1"]) == 0
    assert not (tmp_path / "report.pdf").exists()


def test_with_no_tex_the_sources_are_written(tmp_path, capsys, no_tex):
    assert main(["report", str(tmp_path), *QUICK, "--seed", "7"]) == 0
    assert "pdflatex report.tex" in capsys.readouterr().err
    source = (tmp_path / "report.tex").read_text()
    for part in (
        "so the generalization error is",
        f"{hebb.epsilon(1):#.8g}",
        "Verdicts",
        "squared length",
        "Seed 7",
        "sympy~1",
    ):
        assert part in source
    assert json.loads((tmp_path / "verdicts.json").read_text())["claims"][0]["verdict"] == "pass"


def test_a_failed_claim_is_reported_and_fails_the_command(tmp_path, no_tex):
    assert main(["report", str(tmp_path), *QUICK, "--perturb", "0.1"]) == 1
    assert all(part in (tmp_path / "report.tex").read_text() for part in ("FAIL", "multiplied by 1.1"))


@pytest.mark.posix
def test_a_failure_of_tex_is_reported_and_the_sources_kept(tmp_path, monkeypatch, capsys):
    (tmp_path / "pdflatex").write_text("#!/bin/sh\necho '! File geometry.sty not found.'\nexit 1\n")
    (tmp_path / "pdflatex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["report", str(tmp_path / "out"), *QUICK]) == 1
    assert "geometry.sty" in capsys.readouterr().err
    assert (tmp_path / "out/report.tex").exists()


@pytest.mark.parametrize("earlier_report", [False, True])
def test_the_report_overwrites_only_its_own_files(earlier_report, tmp_path, capsys, no_tex):
    (tmp_path / "notes.txt").write_text("notes")
    if earlier_report:
        assert main(["report", str(tmp_path), *QUICK]) == 0
    (tmp_path / "report.tex").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["report", str(tmp_path), *QUICK]) == 2
    assert "report.tex" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_locked_file_of_a_report_stops_no_other_and_loses_nothing(tmp_path, monkeypatch):
    names = ["report.pdf", "verdicts.json"]
    Folder(tmp_path, names).replace_with(dict.fromkeys(names, b"old"))
    replace = os.replace

    def refuse(source, target):
        if str(target).endswith("report.pdf"):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"report\.pdf .* kept in"):
        patch.setattr("os.replace", refuse)
        Folder(tmp_path, names).replace_with(dict.fromkeys(names, b"new"))
    (kept,) = tmp_path.glob("report.kept-*.pdf")
    assert [x.read_bytes() for x in (tmp_path / "report.pdf", kept, tmp_path / "verdicts.json")] == [
        b"old",
        b"new",
        b"new",
    ]
    Folder(tmp_path, names).replace_with(dict.fromkeys(names, b"newer"))
    assert (tmp_path / "report.pdf").read_bytes() == b"newer"


def test_a_section_has_the_title_of_its_subject(capsys):
    assert r"\section{The spin glass of Sherrington and Kirkpatrick}" in printed(capsys, "latex", "sk.m", "--document")
