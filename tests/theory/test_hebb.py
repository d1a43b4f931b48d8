import numpy as np
import pytest
import sympy
from sympy import Rational, oo

from theory import alpha, hebb


@pytest.mark.parametrize(("at", "end", "sign"), [(0, "small", ""), (oo, "large", "-")])
@pytest.mark.parametrize("k", [1, 3, 5])
def test_series_of_epsilon(matches_constant, at, end, sign, k):
    coefficient = hebb.epsilon.series(at, 4).coeff(alpha ** Rational(f"{sign}{k}/2"))
    matches_constant(f"hebb.eps.{end}_alpha.coeff[alpha^{sign}{k}/2]", coefficient)


@pytest.mark.parametrize("power", ["-1/2", "-1", "-3/2"])
def test_series_of_nu_at_large_alpha(matches_constant, power):
    matches_constant(f"hebb.nu.large_alpha.coeff[alpha^{power}]", hebb.nu.series(oo, 3).coeff(alpha ** Rational(power)))


def test_series_of_nu_at_small_alpha(matches_constant):
    leading = hebb.nu.series(0, 1) / (sympy.sqrt(alpha) * sympy.exp(-1 / (2 * alpha)))
    matches_constant("hebb.nu.small_alpha.coeff[sqrt(alpha)*exp(-1/(2alpha))]", leading)
    small = Rational(1, 10**4)
    assert abs(hebb.nu.series(0, 3).subs(alpha, small).evalf(30) / hebb.nu(small, digits=30) - 1) < 1e-9


def test_peak_of_nu(matches_constant):
    matches_constant("hebb.nu_max.alpha", hebb.nu_max.alpha)
    matches_constant("hebb.nu_max.nu", hebb.nu_max.nu)


def test_limits():
    assert hebb.epsilon([0, np.inf]).tolist() == [0.5, 0]
    assert hebb.overlap([0, np.inf]).tolist() == [0, 1]
    assert hebb.nu("oo", digits=5) is sympy.S.Zero


@pytest.mark.parametrize("load", [1e8, 1e20, 1e300])
def test_no_digit_is_lost_where_the_arccos_cancels(load):
    expected = np.arctan(np.sqrt(np.pi / 2 / load)) / np.pi
    assert hebb.epsilon(load) == pytest.approx(expected, rel=1e-13, abs=0)


def test_the_formula_shown_is_the_one_evaluated():
    assert str(hebb.nu.expr.subs(alpha, Rational(1, 10**6)).evalf(30)) == str(hebb.nu("1e-6", digits=30))


def test_an_integral_to_infinity_evaluates_at_alpha_one():
    assert float(hebb.nu(1, digits=20)) == pytest.approx(hebb.nu(1.0), rel=1e-12)
