"""Rare labels, small jumps and unusual scales, at which a fixed tolerance would give a wrong number."""

import mpmath
import numpy as np
import pytest
from sympy import Max, Piecewise, Rational, cosh, exp, log

from theory import Perceptron, channels, losses, margin, priors, z
from theory.core.arithmetic.backends import FLOATS
from theory.core.compiler.program import compiled
from theory.replica.notation import V, omega

TINY = Rational(1, 10**15)


def gaussian(likelihood):
    return Perceptron(priors.Gaussian(), channels.Likelihood(likelihood))


def test_a_very_rare_label_gives_the_overlap_of_first_order():
    expected = float(mpmath.npdf(10) ** 2 / mpmath.ncdf(-10))
    assert gaussian(Piecewise((1, z > 10), (0, True))).quenched.overlap(1) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_rare_label_keeps_the_digits_of_a_float():
    potential = gaussian(Piecewise((1, z > 7), (0, True))).quenched.potential
    assert potential(1e10) == pytest.approx(float(potential(1e10, digits=16)), rel=1e-12)


def test_a_smooth_rare_label_gives_the_overlap_of_first_order():
    chance = TINY**2 * mpmath.exp(mpmath.mpf(1) / 6) / mpmath.sqrt(3)  # the field's mean on that label is -1/3
    found = gaussian(TINY**2 * exp(-(z**2) - z)).quenched.overlap(1)
    assert found == pytest.approx(float(chance / 9), rel=1e-12, abs=0)


def test_a_tiny_jump_of_the_likelihood_counts():
    found = Perceptron(priors.Gaussian(), channels.Flip(Rational(1, 2) - TINY)).quenched.overlap(1)
    assert found == pytest.approx(8e-30 / float(mpmath.pi), rel=1e-12, abs=0)


def test_the_unit_of_a_loss_does_not_matter():
    model = Perceptron(priors.Gaussian(), channels.Sign())
    found = model.minimise(losses.Convex(TINY * Max(0, 1 - margin)), TINY).epsilon(1)
    assert found == pytest.approx(model.minimise(losses.Hinge(), 1).epsilon(1), rel=1e-12)


def test_a_loss_may_have_rounded_constants():
    huber = Piecewise(((1 - margin) / 3 - 1 / 18, margin < 2 / 3), ((1 - margin) ** 2 / 2, margin < 1), (0, True))
    assert not losses.pieces_and_slope(losses.Convex(huber))[1].jumps


def test_a_breakpoint_is_not_rounded_to_its_neighbour():
    edge = Rational(1, 10**4)
    decision = channels.Likelihood(Piecewise((1, z**3 > 2 * edge**2 * z), (0, True))).decision
    assert compiled((z,), decision)(FLOATS, 1e-4 * np.array([-2, -1, 1, 2]))[0].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("unit", [Rational(1, 10**10), 10**4])
def test_a_bump_counts_in_any_unit_of_the_field(unit):
    bump = 1 / (1 + (200 * (z / unit - Rational(2, 3))) ** 40)
    chance = channels.chances_of(channels.Likelihood(Piecewise((0, z < 0), (Rational(1, 4), True)) + bump / 2))[1]
    found = compiled((omega, V), chance.for_variance(Rational(unit) ** 2).smoothed(0, omega, V))(
        FLOATS, 0.0, float(unit) ** 2
    )[0]
    area = mpmath.quad(lambda u: mpmath.npdf(2 / 3 + u / 200) / (1 + u**40), mpmath.linspace(-3, 3, 25)) / 200
    assert found == pytest.approx(float(1 / 8 + area / 2), rel=1e-12)


def test_fields_beyond_the_search_are_refused():
    unit = 10**7
    model = Perceptron(
        priors.Discrete([-unit, unit]), channels.Likelihood(Piecewise((1, z**3 > unit**2 * z), (0, True)))
    )
    with pytest.raises(ValueError, match="rescale"):
        model.quenched.epsilon(0.5)


def test_the_slope_of_ln_cosh_does_not_overflow():
    model = Perceptron(priors.Gaussian(), channels.Sign())
    forms = log(cosh(margin - 1)), log(1 + exp(2 * margin - 2)) - margin
    one, other = (model.minimise(losses.Convex(form), 1).epsilon(2) for form in forms)
    assert one == pytest.approx(other, rel=1e-12)
