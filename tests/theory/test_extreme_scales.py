"""Rare labels, small jumps and unusual scales, at which a fixed tolerance would give a wrong number."""

import mpmath
import pytest
from sympy import Piecewise, Rational, exp

from theory import Perceptron, channels, priors, z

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
