"""Priors of many values: the softmax, the batch of fields, and their curves. Values are from independent solvers."""

import numpy as np
import pytest
import sympy
from sympy import Rational

from theory import Average, Perceptron, alpha, channels, priors, t, z
from theory.core import FLOATS, Tracked, compiled, digits_arithmetic, plain
from theory.replica.notation import A, B
from theory.replica.terms.tilted import CUMULANTS
from theory.saddle.continuation import follow
from theory.saddle.system import System

TABLE = (Rational(1, 6), -1, Rational(1, 3), 0, Rational(1, 2), 2)


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize(("field", "stiffness"), [(0.25, 0.5), (-3, -2), (200, 50), (-150, 1)])
def test_every_arithmetic_gives_the_derivatives_of_the_printed_logarithm(order, field, stiffness):
    printed = plain(CUMULANTS[0](B, A, *TABLE)).diff(B, order)
    true = printed.subs({B: Rational(field), A: Rational(stiffness)}).evalf(30, maxn=400)
    code, digits = compiled((B, A), CUMULANTS[order](B, A, *TABLE)), digits_arithmetic(35)
    for arithmetic, rel in ((FLOATS, 1e-13), (digits, 1e-28)):
        (found,) = code(arithmetic, *(arithmetic.array([x]) for x in (field, stiffness)))
        assert abs(found[0] / true - 1) < rel
    (ball,) = code(Tracked(FLOATS), *(Tracked(FLOATS).array([x]) for x in (field, stiffness)))
    assert abs(ball.value[0] - true) <= ball.error[0] < 1e-11 * abs(true)


@pytest.mark.parametrize("arithmetic", [FLOATS, Tracked(FLOATS), digits_arithmetic(20)])
def test_averages_taken_as_one_batch_keep_their_own_fields_and_terms(arithmetic):
    def averages(k):
        field = k * B + sympy.sqrt(A + k % 2) * t
        return [Average((sympy.exp(field / 4) - k * A) ** 2, t), Average(sympy.exp(field / 4), t)][: 1 + (k < 3)]

    means, point = [x for k in range(4) for x in averages(k)], {B: [0.5, -1], A: [2, 0.25]}
    found = compiled(tuple(point), *means)(arithmetic, *map(arithmetic.array, point.values()))
    for mean, value in zip(means, found, strict=True):
        true = sympy.lambdify(tuple(point), sympy.expand(mean).doit())(*map(np.array, point.values()))
        assert FLOATS.array(value.value if arithmetic.tracked else value) == pytest.approx(true, rel=1e-12)


def test_a_curve_ends_where_it_runs_into_rounding_noise():
    system = System((B,), (), (sympy.log(sympy.exp(sympy.exp(-B)) - 1) + sympy.log(alpha),), {})
    with np.errstate(all="ignore"):
        points = follow(system, np.array([0.0, 0.4]), np.array([1.0, 0]), lambda *_: False)
    assert points[-1, 0] > 15
    assert len(points) < 40


@pytest.mark.parametrize(
    ("prior", "channel", "beta", "load", "epsilon"),
    [
        (priors.Discrete([1, 2, 3]), channels.Flip(0.05), 0.3, 3.37, 0.16375246399997295),
        (priors.Discrete([-1, 1], [3, 7]), channels.Door(0.67), 2, 0.99, 0.485065742266541),
    ],
)
def test_models_whose_detached_curves_end_in_noise(prior, channel, beta, load, epsilon):
    assert Perceptron(prior, channel).thermal(beta).epsilon(load) == pytest.approx(epsilon, rel=1e-11)


def test_a_detached_curve_that_joins_the_first_hides_nothing():
    prior, half = priors.Discrete(range(-4, 5), [3, 1, 9, 7, 4, 2, 4, 4, 6]), Rational(13, 5)
    ramp = channels.Likelihood(sympy.Piecewise((0, z < -half), ((1 + z / half) / 2, z < half), (1, True)))
    assert Perceptron(prior, ramp).annealed.epsilon(7.4) == pytest.approx(0.1611225100454723, rel=1e-10)


@pytest.mark.slow
def test_the_overlap_of_a_biased_prior_passes_through_zero():
    annealed = Perceptron(priors.Discrete([-2, -1, 0, 1, 4], [7, 9, 9, 6, 8]), channels.Door(3.5)).annealed
    expected = {0.33: 0.1585460212843186, 1.585: 0.12688510555265525, 1.587: 0.1268534584261283, 9: 0.09991660119558532}
    assert annealed.epsilon(list(expected)) == pytest.approx(list(expected.values()), rel=1e-11)
    assert annealed.overlap(1.5) > 0 > annealed.overlap(3)


def test_rounding_makes_no_fold_beside_a_bifurcation():
    annealed = Perceptron(priors.Discrete([-3, -1, 1, 3]), channels.Door(4)).annealed
    assert annealed.epsilon(2.7) == pytest.approx(0.11062390761810179, rel=1e-9)


def test_a_seed_among_saturated_students_is_no_lost_curve():
    annealed = Perceptron(priors.Discrete(range(-4, 5)), channels.FieldNoise(9.6)).annealed
    assert annealed.epsilon(3.1) == pytest.approx(0.3121793683415599, rel=1e-9)


@pytest.mark.slow
def test_rounding_makes_no_fold_where_the_overlap_dies_out():
    prior = priors.Discrete(range(-7, 8, 2), [4, 4, 8, 8, 1, 3, 2, 8])
    assert Perceptron(prior, channels.Door(2.9)).annealed.epsilon(0.71) == pytest.approx(0.4967237636105869, rel=1e-9)
