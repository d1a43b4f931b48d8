"""`enclose` as a user calls it."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import numpy as np
import pytest
import sympy
from sympy import Rational, atanh, log, oo, tanh

import theory
from theory import (
    Equations,
    NoSolution,
    Potential,
    PrecisionError,
    ValidityWarning,
    committee,
    hebb,
    hopfield,
    ising,
    online,
    sk,
    spherical,
    storage,
)
from theory.core import Formula, internals
from theory.saddle.states import State

REFERENCES = json.loads((Path(__file__).parents[1] / "reference-values.json").read_text())
QUICK = ("hebb.epsilon", "ising.annealed.", "committee.fixed_point", "storage.", "ising.quenched.transition.")
QUICK += (
    'spherical.quenched.overlap(alpha="1000")',
    'hebb.nu(alpha="1")',
    "Perceptron(priors.Gaussian(), channels.Flip",
)
m, beta, h = sympy.symbols("m beta h")
ENTROPY = -(1 + m) / 2 * log((1 + m) / 2) - (1 - m) / 2 * log((1 - m) / 2)
MAGNET = Potential(beta * (m**2 / 2 + h * m) + ENTROPY, maximise={m: (-1, 1)}, control=beta)
QUARTIC = Potential(beta * m**4 + ENTROPY, maximise={m: (0, 1)}, control=beta)


class Names(dict):
    def __missing__(self, name):
        return oo if name == "oo" else getattr(theory, name)


def assert_encloses(proof, value, digits, slack=0):
    value = Rational(value) if isinstance(value, str) else Rational(sympy.N(value, digits + 20))
    assert proof.low - slack <= value <= proof.high + slack
    assert proof.high - proof.low <= abs(value) / 10**digits


@pytest.mark.parametrize(
    "entry", [x for x in REFERENCES["calls"] if x["call"].startswith(QUICK)], ids=lambda x: x["call"]
)
def test_a_reference_value_lies_inside(entry):
    name, _, arguments = entry["call"].rpartition("(")
    digits = min(entry["digits"], 30)
    proof = eval(f"{name}.enclose({arguments[:-1]}{', ' * (arguments != ')')}digits={digits})", {}, Names())
    assert_encloses(proof, entry["value"], digits, abs(Rational(entry["value"])) / 10 ** (entry["digits"] - 1))


def test_the_constants_at_large_alpha():
    for result, name in ((spherical.gibbs_constant, "quenched"), (spherical.bayes_constant, "bayes")):
        assert_encloses(result.enclose(digits=40), REFERENCES["constants"][f"spherical.{name}.large_alpha.c1"], 40)


def test_many_digits_and_many_voters():
    for result, args, digits in (spherical.quenched.overlap, [1], 100), (committee.fixed_point, [1, 10**4], 20):
        assert_encloses(result.enclose(*args, digits=digits), result(*args, digits=digits + 10), digits)


@pytest.mark.parametrize(
    ("result", "args", "value"),
    [
        (hebb.epsilon, [0], "1/2"),
        (hebb.epsilon, [oo], 0),
        (storage.spherical, [0], 2),
        (storage.spherical, [oo], 0),
        (ising.quenched.epsilon, [2], 0),
        (ising.quenched.transition.entropy, [], 0),
        (spherical.quenched.overlap, [oo], 1),
        (MAGNET.m, ["1/2", 0], 0),
        (MAGNET.onset.beta, [0], 1),
    ],
)
def test_an_exact_value_has_no_width(result, args, value):
    proof = result.enclose(*args, digits=30)
    assert proof.low == proof.high == Rational(value)


def test_a_potential_and_its_equations():
    load = atanh(Rational(1, 2)) / Rational(3, 5)  # where m = 1/2 in the field 1/10
    assert_encloses(MAGNET.where(2 * m - 1).beta.enclose("0.1", digits=30), load, 30)
    own = Equations({m: tanh(beta * (m + h))}, ranges={m: (0, 1)}, control=beta)
    for result in (MAGNET.m, own.m):
        root = sympy.nsolve(tanh(2 * m + Rational(1, 5)) - m, 0.9, prec=60)
        assert_encloses(result.enclose(2, "0.1", digits=30), root, 30)


def test_a_jump_and_a_fold_of_a_potential():
    potential = beta * m**4 + ENTROPY
    for event, condition in (QUARTIC.transition, potential - log(2)), (QUARTIC.birth, potential.diff(m, 2)):
        start = (0.69, 0.99) if event is QUARTIC.transition else (0.5, 0.89)
        load, _ = sympy.nsolve([potential.diff(m), condition], [beta, m], start, prec=60)
        assert_encloses(event.beta.enclose(digits=30), load, 30)


def test_an_unknown_that_is_pressed_against_its_end():
    ramp = Potential(beta * m - m**2, maximise={m: (0, 1)}, control=beta)
    assert "m = 1 is pressed against the end" in ramp.m.enclose(3).statement
    assert ramp.onset.beta.enclose().low == 2


def test_the_statement_says_what_is_left_open():
    proved, left_open = ising.quenched.transition.alpha.enclose().statement.split("\n\n")
    assert all(words in proved for words in ("ising.quenched.transition.alpha()", "q = 0.693760", "1e-10", "Arb"))
    assert all(words in left_open for words in ("no other solution", "is the transition", "replica", "derivation"))
    assert "solution" not in hebb.epsilon.enclose(1).statement
    assert "closed form 0" in ising.quenched.epsilon.enclose(2).statement


def test_the_record_prints_exactly_and_pickles():
    for proof in hebb.epsilon.enclose(1, digits=20), hebb.nu.enclose("0.001", digits=3), hebb.epsilon.enclose(0):
        low, high, *words = repr(proof).splitlines()
        assert (Rational(low.split()[-1]), Rational(high.split()[-1])) == (proof.low, proof.high)
        assert max(map(len, words)) < 80
        assert low in proof._repr_html_()
        assert pickle.loads(pickle.dumps(proof)) == proof
        assert proof.low in proof
        assert 2 * proof.high not in proof


def test_arrays_broadcast_and_are_masked_where_there_is_no_value():
    proofs = committee.fixed_point.enclose([[1], [4]], [1, 2], digits=5)
    assert proofs.shape == (2, 2)
    assert proofs[1, 0] == committee.fixed_point.enclose(4, 1, digits=5)
    with pytest.warns(ValidityWarning):
        recalled = hopfield.overlap.enclose(np.array([0.1, 0.2]), digits=5)
    assert recalled.mask.tolist() == [False, True]
    assert "0.997999266" in recalled[0]
    with pytest.raises(NoSolution):
        hopfield.overlap.enclose(0.2)


def test_a_warning_points_at_the_caller():
    with pytest.warns(ValidityWarning, match="de Almeida-Thouless") as caught:
        sk.q.enclose(2, digits=5)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"alpha": -1}, "alpha must"),
        ({"alpha": 1, "digits": 0}, "digits must"),
        ({"alpha": 1, "digits": None}, "digits"),
    ],
)
def test_bad_input_is_named(given, words):
    with pytest.raises(ValueError, match=words):
        hebb.epsilon.enclose(**given)


@pytest.mark.parametrize(
    ("result", "args", "words"),
    [
        (online.hebb.epsilon, [1], "theta"),
        (spherical.thermal(beta).epsilon, [1, oo], "infinite beta"),
        (hebb.nu, ["1e-9"], "too small"),
        (committee.gain, [oo], "infinite"),
        (committee.iterate(hebb.epsilon, 1, 20), [1], "too many"),
    ],
)
def test_with_no_proof_it_says_why(result, args, words):
    with pytest.raises(PrecisionError, match=f"has no proof: .*{words}"):
        result.enclose(*args, digits=5)


def test_a_solver_that_gives_a_wrong_root_gets_no_proof(monkeypatch):
    right = State.solution
    monkeypatch.setattr(State, "solution", lambda *args: lambda x: right(*args)(x) * 1.000001)
    with pytest.raises(PrecisionError, match="Krawczyk"):
        spherical.annealed.overlap.enclose(1)


def test_a_value_that_its_printed_formula_contradicts_gets_no_proof(monkeypatch):
    method = internals(hebb.epsilon).method
    monkeypatch.setattr(method, "digits", lambda *args: Formula.digits(method, *args) * (1 + 1e-13))
    with pytest.raises(PrecisionError, match="but its value is"):
        hebb.epsilon.enclose(1, digits=15)


def test_threads_and_the_callers_precision_are_unharmed():
    def work(digits):
        return spherical.quenched.overlap.enclose(2, digits=digits), committee.fixed_point.enclose(1, 1, digits=digits)

    alone = list(map(work, (5, 20, 35)))
    with flint.ctx.workprec(7), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(work, (5, 20, 35))) == alone
        assert flint.ctx.prec == 7


def test_the_proofs_load_on_first_use():
    code = "import sys; from theory import committee, ising, storage; print(any('proof' in x for x in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
