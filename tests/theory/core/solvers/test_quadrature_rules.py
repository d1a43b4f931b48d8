import numpy as np
import pytest

from theory import Average, H, t
from theory.core.arithmetic.backends import digits_arithmetic
from theory.core.arithmetic.normal_tail import upper_tail
from theory.core.solvers.averages.panels import _available
from theory.core.solvers.legendre import gaussian_rule, legendre_rule
from theory.core.symbolic.functions import Floored, phi


@pytest.mark.parametrize(("order", "digits"), [(4, 20), (40, 60), (200, 300), (62, 56), (1000, 56)])
def test_a_rule_integrates_its_highest_even_power(order, digits):
    plain = digits_arithmetic(digits)
    nodes, weights = legendre_rule(order, plain)
    assert abs(weights @ nodes ** (2 * order - 2) * (2 * order - 1) / 2 - 1) < plain.eps * 10 * order


@pytest.mark.parametrize("digits", [40, 120])
@pytest.mark.parametrize(("low", "high"), [(0.5, 2), (-2, -0.5), (-1.5, 0), (-0.5, 1)])
def test_a_panel_and_its_mirror_image_have_their_own_first_moments(low, high, digits):
    plain = digits_arithmetic(digits)
    nodes, weights = gaussian_rule(low, high, digits, plain)
    assert abs(weights @ nodes - (plain.ctx.npdf(low) - plain.ctx.npdf(high))) < plain.eps * 20


@pytest.mark.parametrize("digits", [30, 100, 1000])
def test_the_second_pass_has_a_finer_rule(digits):
    first, second = (_available(np.array([(d + 1) / 1.0]), d)[0] for d in (digits + 5, digits + 11))
    assert second > first


@pytest.mark.parametrize("x", ["-30.1", "-0.13", "1e-40", "0.125", "7.7", "63.9", "64.1"])
def test_the_tail_by_taylor_series(x):
    plain, ctx = digits_arithmetic(70), digits_arithmetic(90).ctx
    point = plain.ctx.mpf(x)
    assert abs(ctx.mpf(upper_tail(point, plain)) / ctx.ncdf(-ctx.mpf(point)) - 1) < 1e-66


def test_panels_that_doubles_cannot_see_still_count():
    floored, plain = (Average(phi(3 * t) ** 2 / divisor, t).evalf(45) for divisor in (Floored(H(3 * t)), H(3 * t)))
    assert str(floored) == str(plain)
