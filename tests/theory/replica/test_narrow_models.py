"""A likelihood or a loss of one's own cannot hide anything in a narrow place."""

import numpy as np
import pytest
import sympy
from sympy import Piecewise, Rational, exp, log, sqrt

from theory import H, channels, losses, margin, z
from theory.core.arithmetic.backends import FLOATS
from theory.core.compiler.program import compiled
from theory.replica.notation import V, omega

THIRD = Rational(1, 3)


def bump(x):
    return 1 / (1 + (10**5 * (x - THIRD)) ** 8)


@pytest.mark.parametrize(
    "expr", [H(-z) + bump(z), H(-z) - bump(z), Rational(1000001, 10**6) * sympy.sech(10**5 * z - 7)]
)
def test_a_likelihood_that_leaves_its_range_narrowly_is_refused(expr):
    with pytest.raises(ValueError, match=r"must lie in \[0, 1\]"):
        channels.Likelihood(expr)


def test_a_loss_that_is_concave_narrowly_is_refused():
    with pytest.raises(ValueError, match=r"not convex near margin = 0\.333"):
        losses.Convex(log(1 + exp(-margin)) + bump(margin) / 10**8)


@pytest.mark.parametrize(
    "expr", [exp(-margin), sqrt(1 + margin**2) - margin, log(sympy.cosh(margin - 1)), (1 - margin) ** 4]
)
def test_a_smooth_convex_loss_is_taken(expr):
    assert losses.Convex(expr).expr == expr


@pytest.mark.parametrize("window", [bump(z) > Rational(1, 2), (z - THIRD) ** 4 < Rational(1, 10**20)])
def test_a_narrow_window_is_a_piece(window):
    decision = channels.Likelihood(Piecewise((1, window), (0, z < 1), (1, True))).decision
    points = 1 / 3 + np.array([-1.01e-5, -0.99e-5, 0.99e-5, 1.01e-5])
    assert compiled((z,), decision)(FLOATS, points)[0].tolist() == [0, 1, 1, 0]


def test_a_narrow_bump_counts_in_the_chance_of_a_label():
    chance = channels.chances_of(channels.Likelihood(H(-z) + bump(z) / 10))[1].smoothed(0, omega, V)
    area = 1e-6 * np.pi / 4 / np.sin(np.pi / 8)
    found = compiled((omega, V), chance)(FLOATS, 0.0, 1.0)[0]
    assert found - 0.5 == pytest.approx(area * np.exp(-1 / 18) / np.sqrt(2 * np.pi), rel=1e-8)


def test_a_likelihood_may_settle_at_one_half():
    decision = channels.Likelihood(H(-z) / 2 + exp(-(z**2)) / 4).decision
    assert compiled((z,), decision)(FLOATS, np.array([-1, 0.5, 1.239, 1.24, 20]))[0].tolist() == [0, 1, 1, 0, 0]


def test_the_likelier_label_may_change_where_the_chance_rounds_to_one_half():
    decision = channels.Likelihood(H(z - 3) / 2 + exp(-(z**2)) / 2).decision
    assert compiled((z,), decision)(FLOATS, np.array([-8, -7.9, 1.5, 1.7]))[0].tolist() == [0, 1, 1, 0]
