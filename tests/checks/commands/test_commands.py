"""The command as a user meets it: its output, its exit status, and one line for bad input."""

import io
import json
import os
import shlex

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import numerics
from checks.commands import main
from checks.commands._parsing import MAX_RANGE, values
from theory import NoSolution, PrecisionError, hebb
from theory.core.results.methods import Formula


@pytest.fixture
def quenched(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        assert not (out and err)
        return out or err

    return run


def test_help_names_every_command(quenched):
    assert {"check", "coverage", "curve", "list", "show", "simulate", "value"} <= set(quenched("--help").split())
    assert quenched("") == quenched("-h")
    assert quenched("--version").startswith("quenched ")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("hebb.epsilon alpha=1 --digits 20", "0.28563429992441820564"),
        ("--digits=5 hebb.epsilon alpha=2/2", "0.28563"),
        ("hebb.epsilon alpha=0 --digits 3", "0.500"),
        ("hebb.epsilon alpha=oo", "0"),
        ("hebb.epsilon alpha=1e300 --digits 4", "3.989e-151"),
    ],
)
def test_value_prints_the_number_alone(quenched, words, printed):
    assert quenched(f"value {words}") == f"{printed}\n"


def test_value_proves_its_bounds_on_request(quenched):
    low, high, _, statement, *_ = quenched("value hebb.epsilon alpha=1 --digits 5 --prove").splitlines()
    assert (low, high) == ("low  = 0.2856342", "high = 0.2856343")
    assert statement.startswith("Proved for hebb.epsilon(alpha=1)")


def test_list_and_show(quenched):
    assert quenched("list hebb.eps").split() == ["hebb.epsilon(alpha)", "exact"]
    records = json.loads(quenched("list 'hebb.nu_max.*' --json"))
    assert [(x["name"], x["arguments"]) for x in records] == [("hebb.nu_max.alpha", []), ("hebb.nu_max.nu", [])]
    shown = quenched("show hebb.overlap")
    assert all(part in shown for part in ("Erratum", "Derivation", "alpha: a number in [0, oo]", "Eq. 5-7"))
    assert max(map(len, shown.splitlines())) <= 80
    group = quenched("show hebb.nu_max")
    assert (group.count("Value: "), group.count("Dt averages"), group.count("H(x) = ")) == (2, 1, 1)
    assert "; default 2\n" in quenched("show bounds.dkw")
    assert "Notation" not in shown


@pytest.mark.parametrize("words", [["show", "hebb.nu"], ["figure"]])
def test_an_output_without_unicode_gets_ascii(words, monkeypatch):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(words) == 0
    assert stream.buffer.getvalue().isascii() and b"Hebb" in stream.buffer.getvalue()


def test_curve_prints_or_writes_a_table(quenched, tmp_path):
    table = quenched("curve hebb.epsilon alpha=0:1:3")
    assert table == f"alpha,hebb.epsilon\n0,0.5\n0.5,{hebb.epsilon(0.5):.12g}\n1,0.285634299924\n"
    assert quenched("curve hebb.epsilon alpha=0:1:3 -o c.csv") == ""
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("c.csv", table)]


def test_a_many_digit_curve_keeps_the_digits_of_its_arguments(quenched):
    rows = quenched("curve hebb.epsilon alpha=1/3,1.000000000000000000001,oo --digits 25").splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == ["0." + "3" * 30, "1.000000000000000000001", "oo"]
    assert rows[0].split(",")[1] == str(hebb.epsilon("1/3", digits=25))


def test_no_more_digits_are_printed_than_a_result_promises(quenched):
    assert quenched("value specialisation.two.epsilon alpha=3") == "0.398836418\n"
    assert quenched("curve specialisation.two.epsilon alpha=3").splitlines()[1] == "3,0.398836418"


def test_curve_draws(quenched, tmp_path):
    quenched("curve hebb.epsilon alpha=0:5:11 -o c.pdf")
    picture = (tmp_path / "c.pdf").read_bytes()
    assert picture.startswith(b"%PDF")
    assert b"/Type3" not in picture


def test_a_curve_can_be_read_back_as_arguments(quenched):
    assert quenched("curve max_stability.kappa alpha=0").splitlines()[1] == "0,oo"
    assert quenched("curve hebb.epsilon alpha=25e290").split()[1].startswith("25e290,")


def test_simulate_prints_saves_and_resumes(quenched, tmp_path):
    run, words = numerics.simulate(numerics.rules.hebb, n=9, alpha=[1, 2], samples=6, seed=4), "hebb n=9 alpha=1,2"
    quenched(f"simulate {words} --samples 3 --seed 4 --resume kept -o r.csv")
    assert (tmp_path / "r.csv").read_text().startswith("n,alpha,p,samples,epsilon,epsilon_error,")
    assert quenched(f"simulate {words} --samples 6 --seed 4 --resume kept") == f"{run}\n"
    quenched(f"simulate {words} --samples 6 --seed 4 -o r.json")
    assert repr(numerics.load("r.json")) == repr(numerics.load("kept")) == repr(run)
    assert "seed was 4, and is now 0" in quenched(f"simulate {words} --resume kept", 2)


def test_check_passes_and_fails_when_perturbed(quenched):
    table = quenched("check hebb.squared_length --jobs 1")
    assert "1 pass, 0 fail" in table
    assert max(map(len, table.splitlines())) <= 80
    record = json.loads(quenched("check hebb.squared_length --jobs 1 --seed 2 --perturb 0.1 --json", 1))
    (claim,) = record.pop("claims")
    assert (record, claim["verdict"]) == ({"format": 1, "seed": 2}, "fail")
    assert {"name", "result", "kind", "expected", "observed", "error", "resolution"} <= set(claim)


def test_a_row_lists_all_that_it_covers_and_shows_our_value_beside_the_print(quenched):
    (row,) = json.loads(quenched("check transitions.error_before_the_jump --json"))["claims"]
    assert row["result"] == "ising.annealed.transition.epsilon"
    assert row["results"] == ["ising.annealed.transition.epsilon", "ising.annealed.epsilon"]
    assert (row["expected"][:8], row["printed"], row["verdict"]) == ("0.254256", ".257", "pass")
    assert "1.24468399 not 1.23" in " ".join(quenched("check transitions.quenched_transition").split())


def test_evidence_from_message_passing_is_marked(quenched):
    table = quenched("check own_models.five_values --jobs 1")
    assert table.splitlines()[3].split()[:2] == ["five_values", "mp"]
    assert "mp: message passing, which obeys the same replica-symmetric" in table


@pytest.mark.slow
def test_coverage_names_the_claims_that_notice(quenched):
    lines = [line.split(None, 1) for line in quenched("coverage committee.gain --jobs 1").splitlines()]
    assert lines[0] == ["committee.gain"]
    assert ["committee.telescoping", "notices"] in lines
    assert lines[-1][1].endswith("gaps: 0.")


@pytest.mark.parametrize(
    ("line", "status"), [("--help", 0), ("list hebb", 0), ("check hebb.printed_error --jobs 1 --perturb 0.1", 1)]
)
def test_a_closed_pipe_does_not_change_the_status(line, status, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", pipe)
        assert main(line.split()) == status


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("valu hebb.epsilon", "did you mean value"),
        ("value", "required: name"),
        ("value heb.epsilon alpha=1", "did you mean hebb.epsilon"),
        ("value hebb.epsilon", "needs alpha, a number in [0, oo]"),
        ("value hebb.epsilon 2", "name=value"),
        ("value hebb.epsilon alpha=-1", "alpha=-1: alpha must be a number in [0, oo]"),
        ("value hebb.epsilon alpha=nan", "alpha must be a number in [0, oo]"),
        ("value hebb.epsilon alpha=", "not a number"),
        ("value hebb.epsilon alpah=1", "did you mean alpha, a number in [0, oo]"),
        ("value hebb.epsilon alpha=1 alpha=2", "given twice"),
        ("value hebb.epsilon alpha=0,5", "decimal point, as in 0.5"),
        ("value hebb.epsilon alpha=1/0", "division by zero"),
        ("value hebb.epsilon alpha=2**3", "not a number"),
        ("value hebb.epsilon alpha=1e999999999", "between 1e-300 and 1e300"),
        ("value hebb.epsilon alpha=1.1e300", "between 1e-300 and 1e300"),
        ("value hebb.epsilon alpha=1 --digits 2001", "an integer in [1, 2000]"),
        ("value hebb.epsilon alpha=1 --digits 2.5", "an integer in [1, 2000]"),
        ("value hebb.epsilon alpha=1 digits=3", "--digits"),
        ("value committee.exponent N=1.5", "N must be an integer in"),
        ("show hebb.epsilom", "did you mean hebb.epsilon"),
        ("list hebbb", "did you mean hebb"),
        ("curve hebb.epsilon alpha=0:1", "start:stop:points"),
        ("curve hebb.epsilon alpha=0:oo:5", "must be finite"),
        ("curve hebb.epsilon alpha=-1:1:5", "alpha must be a number in [0, oo]"),
        ("curve hebb.epsilon alpha=0:1:100001", "an integer in [2, 100000]"),
        ("value hebb.epsilon alpha=1 --dig 3", "unrecognized arguments: --dig"),
        ("curve hebb.epsilon alpha=1,oo -o c.png", "finite range"),
        ("curve hebb.epsilon alpha=1,2 --digits 30 -o c.png", "--digits"),
        ("curve hebb.nu_max.nu", "quenched value"),
        ("curve hebb.epsilon alpha=0:1:3 -o c.doc", "must end in"),
        ("curve hebb.epsilon alpha=0:1:3 -o nowhere/c.csv", "does not exist"),
        ("simulate hebbb n=5 alpha=1", "did you mean hebb"),
        ("simulate hebb n=5", "needs alpha, a number in [0, oo)"),
        ("simulate hebb n=2.5 alpha=1", "n=2.5: n must be an integer in [1, 1e6]"),
        ("simulate hebb n=5 alpha=nan", "alpha must be a number in [0, oo)"),
        ("simulate hebb n=5 alpha=1 pattern=binary", "did you mean patterns"),
        ("simulate hebb n=5 alpha=1 --samples 1", "samples must be an integer in [2, "),
        ("simulate hebb n=5 alpha=1 --jobs 0", "jobs must be"),
        ("simulate hebb n=1e6 alpha=1", "needs about 24 TB of memory"),
        ("simulate hebb n=1e6 alpha=1 -o nowhere/r.json", "does not exist"),
        ("check nothing.here", "no claim matches"),
        ("coverage nothing.here", "no claim matches"),
        ("check hebb --summary --json", "not allowed with"),
        ("check hebb --seed -1", "seed must be"),
        ("check hebb --perturb -1", "perturb must be"),
        ("check hebb --digits 101", "digits must be"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(quenched, line, words):
    (message,) = quenched(line, 2).splitlines()
    assert message.startswith("quenched: ")
    assert words in message


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (PrecisionError("no"), 1),
        (NoSolution("no"), 1),
        (MemoryError(), 1),
        (BrokenPipeError(), 1),
        (KeyboardInterrupt(), 130),
    ],
)
def test_work_that_fails_gets_one_line_and_leaves_the_old_file(quenched, monkeypatch, tmp_path, error, status):
    def failing(*_):
        raise error

    monkeypatch.setattr(Formula, "doubts", failing)
    (tmp_path / "c.csv").write_text("old")
    assert len(quenched("curve hebb.epsilon alpha=1,2 -o c.csv", status).splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


_WORDS = st.sampled_from([*"0129.,:/-+e ", "oo", "1e300", "1e-300", "999999999", "nan", "²", "\n"])


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(_WORDS, max_size=8).map("".join) | st.text(max_size=12))
def test_the_range_parser_accepts_or_refuses(text):
    try:
        found = values("x", text)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert 1 <= len(found) <= MAX_RANGE
        assert all(x.is_Rational or x.is_infinite for x in found)


def test_a_range_is_exact():
    assert values("x", "1:0.1:4") == [sympy.Rational(k, 10) for k in (10, 7, 4, 1)]


@pytest.mark.posix
def test_an_output_keeps_its_link_and_its_permissions(quenched, tmp_path):
    (tmp_path / "real.csv").touch(mode=0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    quenched("curve hebb.epsilon alpha=1,2 -o link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "real.csv").read_text().startswith("alpha")
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600
