"""Real labels with no noise, against a solver that integrates over the label itself."""

import itertools

import numpy as np
import pytest
from scipy import integrate, optimize, special
from sympy import Abs, Max, Min, Piecewise, S, Symbol, exp, floor, prod, sign, tanh

from theory import Perceptron, channels, priors, t, z
from theory.core import FLOATS, compiled
from theory.replica.parts.monotone import sharing
from theory.replica.parts.pieces import Pieces
from theory.replica.terms.preimages import Preimages

EDGE = 9.0  # of the field, in the solver below


def model(f, prior=None):
    return Perceptron(prior or priors.Gaussian(), channels.Real(f))


def means(f, slope, runs, flats, q, variance):
    """E int dy Z ln Z and E int dy Z'^2 / Z, from the intervals on which f is monotone or flat."""
    t = np.arange(-8, 8, 0.1)[:, None]
    omega, weights, width = np.sqrt(q) * t, 0.1 * np.exp(-t * t / 2) / np.sqrt(2 * np.pi), np.sqrt(variance)

    def normal(x):
        return np.exp(-(((x - omega) / width) ** 2) / 2) / np.sqrt(2 * np.pi) / width

    def add(chance, change, sizes):
        chance = chance + 1e-300
        return np.array([np.sum(weights * sizes * x) for x in (chance * np.log(chance), change**2 / chance)])

    total = np.zeros(2)
    for pieces in flats:
        chance = sum(special.ndtr((b - omega) / width) - special.ndtr((a - omega) / width) for a, b in pieces)
        total += add(np.maximum(chance, 1e-17), sum(normal(a) - normal(b) for a, b in pieces), 1)
    inset = [(a + 1e-15, b - 1e-15) for a, b in runs]
    grids = (np.r_[a, np.arange(np.ceil(a), b), b] for a, b in inset)
    nodes, sizes = np.polynomial.legendre.leggauss(40)
    share, sizes = np.sin(np.pi * (nodes + 1) / 4) ** 2, sizes * np.pi / 4 * np.sin(np.pi * (nodes + 1) / 2)
    for low, high in itertools.pairwise(np.unique([f(x) for grid in grids for x in grid])):
        chance = change = 0
        for a, b in inset if high - low > 1e-12 else ():
            if min(f(a), f(b)) < (low + high) / 2 < max(f(a), f(b)):
                fields = [
                    optimize.brentq(lambda x, y=y: f(x) - y, a, b, xtol=1e-15) for y in low + (high - low) * share
                ]
                density = normal(np.array(fields)) / np.abs([slope(x) for x in fields])
                chance, change = chance + density, change + density * (np.array(fields) - omega) / variance
        total += add(chance, change, sizes * (high - low))
    return total


CASES = {
    "hard tanh": (Max(-1, Min(1, z)), lambda x: x, lambda x: 1, [(-1, 1)], [[(-np.inf, -1)], [(1, np.inf)]]),
    "dead zone": (Max(Abs(z) - 1, 0), lambda x: abs(x) - 1, lambda x: 1, [(-EDGE, -1), (1, EDGE)], [[(-1, 1)]]),
    "lopsided": (Max(z, -z / 3), lambda x: max(x, -x / 3), lambda x: 1 - 2 * (x < 0) / 3, [(-EDGE, 0), (0, EDGE)], []),
    "saw": (z - sign(z), lambda x: x - np.sign(x), lambda x: 1, [(-EDGE, 0), (0, EDGE)], []),
    "parabola": (z**2 + z, lambda x: x * x + x, lambda x: 2 * x + 1, [(-EDGE, -0.5), (-0.5, EDGE)], []),
    "hook": (
        Max(z, Min(z, 0) ** 2),
        lambda x: max(x, min(x, 0) ** 2),
        lambda x: 2 * x if x < 0 else 1,
        [(-EDGE, 0), (0, EDGE)],
        [],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_gaussian_teacher_solves_the_equations_of_another_solver(case):
    f, *plain = CASES[case]
    quenched, loads = model(f).quenched, np.array([0.6, 0.8])
    variances = quenched.mse(loads) / 2
    logarithms, scores = np.transpose([means(*plain, 1 - x, x) for x in variances])
    assert 1 / variances - 1 == pytest.approx(loads * scores, rel=1e-8)
    ours = (quenched.potential(loads) - (np.log(variances) + 1 - variances) / 2) / loads
    # At a fold the other solver misses a little of a logarithm, and the same at every variance.
    assert ours == pytest.approx(logarithms, abs=1e-3 if case in ("parabola", "hook") else 1e-12)
    assert np.diff(ours) == pytest.approx(np.diff(logarithms), abs=1e-8)


def test_preimages_keep_their_digits_beside_a_fold():
    """The three roots of a cubic with no square add up to zero, and so do the inverses of its slopes there."""
    shared = [(run, others) for run, others in sharing(Pieces.of(z**3 - z, z)) if others]
    assert [len(others) for _, others in shared] == [2, 2, 2]
    middle = Preimages(*shared[1], S.One)
    outputs = 3 * middle.field + sum(middle.shifts), sum(map(exp, middle.log_ratios))
    total, slopes = compiled((t,), *outputs)(FLOATS, np.linspace(-8, 8, 9))
    assert total == pytest.approx(0, abs=1e-14) and slopes == pytest.approx(1, rel=1e-12)


def test_a_monotone_f_is_as_good_as_the_field_itself():
    linear = model(z).quenched.potential(0.5)
    assert model(Max(z, z / 5)).bayes.mse([0.25, 0.5, 1]) == pytest.approx([0.75, 0.5, 0], abs=1e-15)
    assert model(Max(z, z / 5)).quenched.potential(0.5) == pytest.approx(linear + np.log(5) / 4, rel=1e-12)
    slope = integrate.quad(lambda x: -2 * np.log(np.cosh(x)) * np.exp(-x * x / 2) / np.sqrt(2 * np.pi), -12, 12)[0]
    assert model(tanh(z)).quenched.potential(0.5) == pytest.approx(linear - slope / 2, rel=1e-11)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (lambda: model(Abs(z)).quenched.onset.alpha(digits=20), "0.50000000000000000000"),
        (lambda: model(Abs(z)).quenched.spinodal.alpha(digits=20), "1.1284714066721722613"),
        (lambda: model(Abs(z)).bayes.overlap("4/5", digits=20), "0.46500267772955882880"),
        (lambda: model(z**2).bayes.test_error("4/5", digits=20), "1.9064913448808805674"),
        (lambda: model(Max(z, 0)).bayes.test_error(1, digits=20), "0.12763984708210472646"),
        (lambda: model(z**2, priors.Ising()).quenched.spinodal.alpha(digits=5), "0.86616"),
    ],
)
def test_reference_values(value, expected):
    assert str(value()) == expected


def test_a_step_function_is_a_discrete_label():
    ours, theirs = model(3 * sign(z), priors.Ising()).quenched, Perceptron(priors.Ising(), channels.Sign()).quenched
    assert ours.transition.alpha() == pytest.approx(theirs.transition.alpha(), rel=1e-12)
    assert ours.entropy([1, 2]) == pytest.approx(theirs.entropy([1, 2]), rel=1e-12)
    door = Perceptron(priors.Gaussian(), channels.Door(1)).quenched.onset.alpha()
    assert model(Piecewise((1, Abs(z) < 1), (0, True))).quenched.onset.alpha() == pytest.approx(door, rel=1e-12)


def test_the_onset_of_a_dead_zone_is_set_by_the_squared_field_given_the_label():
    def mean(f, low, high):
        return 2 * integrate.quad(lambda x: f(x * x - 1) * np.exp(-x * x / 2) / np.sqrt(2 * np.pi), low, high)[0]

    told = mean(np.square, 1, 12) + mean(float, 0, 1) ** 2 / mean(np.ones_like, 0, 1)
    assert model(Max(Abs(z) - 1, 0)).quenched.onset.alpha() == pytest.approx(1 / told, rel=1e-10)


def test_a_symbol_in_f_changes_its_shape():
    mse = model(Max(z, Symbol("a") * z)).bayes.mse
    assert mse(0.8, a=[0.5, 0, -1]) == pytest.approx([0.2, model(Max(z, 0)).bayes.mse(0.8), 1 - 0.4650026777295588**2])


@pytest.mark.parametrize(
    ("f", "cause"), [(prod(z - k for k in range(10)), "monotone branches"), (floor(z), "finitely many smooth pieces")]
)
def test_endless_branches_are_refused(f, cause):
    with pytest.raises(ValueError, match=cause):
        model(f).bayes.mse(1)
