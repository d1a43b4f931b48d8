"""Skewed priors, labels that say nothing at first order, and the ends of ranges.

The values are from closed forms, or from float64 solvers that share no code with ours.
"""

import itertools
import math

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Piecewise

from theory import H, NoSolution, Perceptron, ValidityWarning, channels, ising, losses, margin, priors, z
from theory.core import Root

SKEWED, SIGN = priors.Discrete([-1, 2], [2, 1]), channels.Sign()


@pytest.mark.parametrize(
    ("prior", "width", "beta", "load", "expected", "rel"),
    [
        (SKEWED, 2.5, 2, 1.5, {"epsilon": 0.13556130628593901, "potential": -0.27730103284062935}, 1e-11),
        (SKEWED, 0.5, 1, 1, {"epsilon": 0.39905646533572026}, 1e-11),
        (priors.Discrete([-1, 9], [9, 1]), 5, 1, 1, {"potential": -0.1216989}, 1e-6),
    ],
)
@pytest.mark.slow
def test_students_of_zero_overlap_share_the_mean_of_a_skewed_prior(prior, width, beta, load, expected, rel):
    hot = Perceptron(prior, channels.Door(width)).thermal(beta)
    assert {name: getattr(hot, name)(load) for name in expected} == pytest.approx(expected, rel=rel)
    assert hot.overlap(load) == 0
    if "epsilon" in expected:
        assert float(hot.epsilon(load, digits=10)) == pytest.approx(expected["epsilon"], abs=5e-11)


@pytest.mark.parametrize(
    ("components", "cosine"),
    [([(1, 1, 1), (1, 3, 1)], 2 / 3), ([(1, 0, 0), (1, 1, 1)], 1 / 4), ([(1, -2, 1)], 4 / 5)],
)
def test_with_no_information_a_student_shares_only_the_mean(components, cosine):
    model = Perceptron(priors.Prior(components), SIGN)
    found = [x.epsilon(0) for x in (model.annealed, model.quenched, model.thermal(1))] + [model.thermal(0).epsilon(2)]
    assert found == pytest.approx([math.acos(cosine) / math.pi] * 4, rel=1e-12)
    assert model.annealed.potential(0) == model.thermal(0).potential(2) == 0


@pytest.mark.slow
def test_thermal_learning_of_asymmetric_mixtures():
    half = Perceptron(priors.Prior([(1, 0, 0), (1, 1, 1)]), SIGN).thermal(1)
    assert half.epsilon(1) == pytest.approx(0.3557191929423773, rel=1e-11)
    sparse = Perceptron(priors.Prior([(0.7, 0, 0), (0.3, 1, 0.25)]), SIGN).thermal(2)
    found = [sparse.epsilon(1.31), sparse.test_error(8.58), sparse.potential(8.58)]
    assert found == pytest.approx([0.2688215675515555, 0.03581943475715396, -1.2836655280643963], rel=1e-11)


@pytest.mark.slow
def test_annealed_learning_of_a_skewed_mixture():
    annealed = Perceptron(priors.Prior([(2, -1, 0.1), (1, 2, 0.1)]), channels.Door(2.5)).annealed
    assert annealed.epsilon(0.3) == pytest.approx(0.15101940942079367, rel=1e-11)


def test_a_curve_that_comes_in_from_infinite_alpha_is_found():
    """The reversed wedge pulls on a small overlap only at second order."""
    width = sympy.sqrt(4 * sympy.log(2) / 3)
    wedge = channels.Likelihood(Piecewise((0, z < -width), (1, z < 0), (0, z < width), (1, True)))
    annealed = Perceptron(priors.Discrete([-1, 0, 1]), wedge).annealed
    assert annealed.potential([0.3, 2]) == pytest.approx([-0.3 * math.log(2), -math.log(3)], rel=1e-12)


def test_the_teacher_of_a_door_has_exactly_no_entropy():
    annealed = Perceptron(priors.Ising(), channels.Door(1)).annealed
    assert annealed.entropy([3, 3.81]).tolist() == [0, 0]
    assert [(b.overlap, b.entropy) for b in annealed.branches(0.5)][-1] == (1, 0)


@pytest.mark.parametrize(("loss", "threshold"), [(losses.Square(), 1), (losses.Hinge(), 2), (losses.Logistic(), 2)])
def test_labels_that_say_nothing_still_need_enough_examples_with_no_ridge(loss, threshold):
    """Least squares needs as many examples as weights, and random labels are separable up to twice as many."""
    found = Perceptron(priors.Gaussian(), channels.Door(1)).minimise(loss, 0).epsilon
    assert found([0.99 * threshold, 1.01 * threshold]).tolist() == [None, pytest.approx(0.5)]
    with pytest.raises(NoSolution, match="no ridge"):
        found(0.5)


def test_every_branch_and_event_is_judged():
    cold = ising.thermal(10)
    assert cold.epsilon(1.45) == 0
    with pytest.warns(ValidityWarning, match="branch 1, the entropy is negative|branch 2") as caught:
        assert cold.branches(1.45)[1].entropy == pytest.approx(-0.071, abs=1e-3)
    assert "branch 1" in str(caught[0].message)
    for result in (cold.spinodal.alpha, cold.spinodal.epsilon, lambda: cold.spinodal.alpha(digits=5)):
        with pytest.warns(ValidityWarning, match="entropy is negative"):
            result()
    assert len(ising.thermal(1).branches(2)) == 3  # and no warning


def test_zero_temperature_is_the_limit_of_one_over_t():
    students = ising.thermal(1 / sympy.Symbol("T"))
    assert students.transition.alpha(T=0) == pytest.approx(1.2446839898506903, rel=1e-12)
    assert students.nu(1, T=0) == 0
    assert students.epsilon(1, T=[0, np.inf]) == pytest.approx([ising.quenched.epsilon(1), 0.5])
    with pytest.raises(ValueError, match="beta must be"):
        Perceptron(priors.Ising(), channels.Flip("0.1")).thermal(1 / sympy.Symbol("T")).epsilon(1, T=0)


def stairs(count):
    return Piecewise(*((k % 2, z < k) for k in range(count)), (count % 2, True))


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda: priors.Discrete(range(10**9)), 16),
        (lambda: priors.Discrete(itertools.cycle([-1, 1])), 16),
        (lambda: priors.Discrete([-1, 1], itertools.repeat(1)), 16),
        (lambda: priors.Prior((1, 0, 1) for _ in itertools.count()), 16),
        (lambda: channels.Likelihood(stairs(33)), 32),
        (lambda: channels.Likelihood(sympy.Add(*(sympy.Heaviside(z - k) for k in range(200))) / 200), 32),
        (lambda: losses.Convex(sympy.Add(*(abs(k - margin) for k in range(1, 35)))), 32),
    ],
)
def test_a_part_beyond_its_limit_is_refused(build, limit):
    with pytest.raises(ValueError, match=f"at most {limit}"):
        build()


def test_a_part_at_its_limit_is_accepted():
    assert channels.Likelihood(stairs(32)).deterministic
    assert len(priors.Discrete([*range(16)] * 3).components) == 16


def test_a_loss_that_learns_nothing_from_even_labels_has_its_one_branch():
    (only,) = Perceptron(priors.Ising(), channels.Door(1)).minimise(losses.Square(), 1).branches("0.7")
    assert (only.R, only.R_hat, only.epsilon) == (0, 0, pytest.approx(0.5)) and only.q > 0


@pytest.mark.parametrize("floor", ["1e-12", "1e-6"])
def test_a_threshold_that_doubles_place_badly(floor):
    """So early the vote is constant, and errs wherever the teacher's field passes the threshold."""
    model = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Rational(floor) + H(3 - 5 * z) / 2))
    with mpmath.workdps(40):
        expected = mpmath.ncdf(-(3 + mpmath.sqrt(2) * mpmath.erfinv(1 - 4 * mpmath.mpf(floor))) / 5)
    assert model.bayes.epsilon(0.001) == pytest.approx(float(expected), rel=5e-13)


def test_a_crossing_that_is_no_simple_fraction_is_not_simplified():
    chance = 1 / (2 + 2 * sympy.exp(-z)) + sympy.exp(-((z - 1) ** 4)) / 4
    crossings = [float(x) for x in channels.Likelihood(chance).decision.atoms(Root)]
    assert [float(chance.subs(z, x)) for x in crossings] == pytest.approx([0.5, 0.5], rel=1e-12)
