"""A swept value is what the model with that number gives, and a sweep derives and compiles once."""

import collections
import warnings

import numpy as np
import pytest
import sympy
from sympy import Piecewise, Rational

from theory import NoSolution, Perceptron, Potential, channels, losses, priors, z
from theory.core import Program
from theory.replica.ensembles import starts
from theory.replica.setup import Setup

a, b, m, beta = sympy.symbols("a b m beta")
LOADS = np.array([0, 0.3, 1.3, 1.7, 2.5, 4, 9])
SPHERE, ISING, SIGN = priors.Spherical(), priors.Ising(), channels.Sign()


def steps(*cases):
    return channels.Likelihood(Piecewise(*cases))


def diluted(a):
    return Potential(-beta * m**2 / 2 + sympy.log(1 - a + a * sympy.cosh(beta * m)), maximise={m: (0, 1)}, control=beta)


def in_a_field(a):
    return Potential(-beta * m**2 / 2 + sympy.log(sympy.cosh(beta * (m + a))), maximise={m: (-1, 1)}, control=beta)


# Each is a result from the values of its parameters, with such values: unsorted, repeated, special and nearly so.
SWEEPS = {
    "flips": (
        lambda a: Perceptron(ISING, channels.Flip(a)).quenched.test_error,
        [0.1, 0, 0.95, 0.5, 0.02, 0.1, 0.499999],
    ),
    "noise": (lambda a: Perceptron(SPHERE, channels.FieldNoise(a)).bayes.epsilon, [1e3, 0, 1e-6]),
    "bias": (lambda a: Perceptron(priors.Discrete([-1, 1], [1 - a, a]), SIGN).quenched.overlap, [0.3, 0.5, 0.2]),
    "order": (lambda a: Perceptron(priors.Discrete([-1, 0, a]), channels.Flip("0.1")).bayes.epsilon, [-3, -2]),
    "levels": (
        lambda a, b: Perceptron(SPHERE, steps((a, z > 0), (b, True))).annealed.test_error,
        [(0.9, 0.2), (0.3, 0.8), (0.7, 0.3), (1, 0.2)],
    ),
    "threshold": (
        lambda a: Perceptron(SPHERE, steps((1, z > a), (0, True))).minimise(losses.Square(), 1).epsilon,
        [0.5, -0.5, -1],
    ),
    "ridge": (
        lambda a, b: Perceptron(SPHERE, channels.Flip(b)).minimise(losses.Square(), a).epsilon,
        [(1e3, 0.1), (0, 0.1), (1e-3, 0.3), (1, 0.8)],
    ),
    "heat": (lambda a: Perceptron(ISING, channels.Flip("0.1")).thermal(a).epsilon, [6, 0.5]),
    "dilution": (lambda a: diluted(a).m, [0.2, 1, 0.6]),
    "field": (lambda a: in_a_field(a).m, [-0.1, 0, 0.3]),
}


def outcome(ask):
    """The values, with NaN where there is none, and the reasons for any warnings."""
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        try:
            values = np.ma.filled(ask(), np.nan)
        except NoSolution:
            values = np.nan
    return values, {str(doubt.message).rpartition(": ")[2] for doubt in doubts}


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_gives_what_the_models_with_numbers_give(name):
    make, values = SWEEPS[name]
    table, loads = np.array(values).reshape(len(values), -1), LOADS[name in ("dilution", "field") :]
    swept = make(*(a, b)[: table.shape[1]])
    found, doubts = outcome(lambda: swept(loads[:, None], **dict(zip("ab", table.T, strict=False))))
    each = [outcome(lambda row=row: make(*(Rational(str(x)) for x in row))(loads)) for row in table]
    np.testing.assert_allclose(found.T, [np.broadcast_to(x, len(loads)) for x, _ in each], rtol=2e-12, atol=0)
    assert doubts == set().union(*(reasons for _, reasons in each))
    assert bool(doubts) == (name == "heat")


def test_digits_and_events_in_a_sweep():
    swept, rates = Perceptron(ISING, channels.Flip(a)).quenched, ["1/30", "1/7"]
    fixed = [Perceptron(ISING, channels.Flip(rate)).quenched for rate in rates]
    np.testing.assert_allclose(swept.spinodal.alpha(a=rates), [x.spinodal.alpha() for x in fixed], rtol=2e-12)
    assert list(swept.epsilon(1, a=rates, digits=30)) == [x.epsilon(1, digits=30) for x in fixed]
    assert list(swept.transition.alpha(a=rates, digits=20)) == [x.transition.alpha(digits=20) for x in fixed]


def test_a_sweep_changes_branch_at_the_jump_of_each_value():
    swept, rates = Perceptron(ISING, channels.Flip(a)).quenched, np.linspace(0.01, 0.3, 6)
    before, after = swept.epsilon(swept.transition.alpha(a=rates) * [[1 - 1e-6], [1 + 1e-6]], a=rates)
    assert (before > 0.1).all() and not after.any()


@pytest.mark.parametrize(
    ("make", "bad", "message"),
    [
        (lambda: Perceptron(SPHERE, channels.Flip(a)).quenched, 1.1, "eta"),
        (lambda: Perceptron(SPHERE, channels.FieldNoise(a)).quenched, -1, "variance"),
        (lambda: Perceptron(SPHERE, SIGN).minimise(losses.Square(), a), -1, "ridge"),
        (lambda: Perceptron(SPHERE, SIGN).thermal(1000 * a), 0.4, "beta"),
    ],
)
def test_a_value_out_of_range_is_refused_among_good_ones(make, bad, message):
    ensemble = make()
    ensemble.epsilon(0, a=[0.001, 0.002])
    with pytest.raises(ValueError, match=message):
        ensemble.epsilon(1, a=[0.001, bad])


@pytest.fixture
def counts(monkeypatch):
    found = collections.Counter()

    def count(owner, name, kind, matters=lambda *_: True):
        original = getattr(owner, name)

        def counted(*args, **kwargs):
            found[kind] += bool(matters(*args))
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, counted)

    count(Setup, "derive", "derivations")
    count(starts, "survey", "surveys")
    count(Program, "__init__", "programs", lambda _, inputs, outputs: inputs)  # a constant is no code
    return found


def test_more_values_need_no_more_derivations_or_code(counts):
    swept, rates = Perceptron(ISING, channels.Flip(a)).quenched, np.linspace(0.01, 0.4, 12)
    swept.epsilon(LOADS[:, None], a=rates[:3])
    programs = counts["programs"]
    swept.epsilon(LOADS[:, None], a=rates)
    swept.epsilon(1, a=0.123)
    assert counts == {"derivations": 1, "surveys": 13, "programs": programs}


def test_branches_events_and_diagrams_reuse_the_surveys(counts):
    swept = Perceptron(ISING, channels.Flip(a)).quenched
    rates = np.arange(1, 18) / 100
    swept.epsilon(2, a=rates)
    assert [x.stable for x in swept.branches(2, a=0.05)] == [True, True, False]
    swept.transition.alpha(a=rates[:2])
    swept.epsilon(1, a=0.05, digits=20)
    assert len(swept.phase_diagram(a=(0.01, 0.17)).lines) == 2
    assert counts["surveys"] == 17


def test_a_convex_sweep_is_surveyed_once(counts):
    swept = Perceptron(SPHERE, channels.Flip("0.1")).minimise(losses.Square(), a)
    swept.epsilon(LOADS[:, None], a=np.geomspace(0.1, 10, 12))
    assert (counts["derivations"], counts["surveys"]) == (1, 1)


def test_a_potential_is_compiled_once(counts):
    magnet = in_a_field(a)
    magnet.m([[0.5], [2]], a=[0.1, 0.2])
    programs = counts["programs"]
    magnet.m([[0.5], [2]], a=[0.11, 0.17, 0.23])
    assert counts["programs"] == programs
