"""The moments of the Gaussian over an interval keep their digits, however narrow it is."""

import mpmath
import pytest
import sympy

from theory.core import FLOATS, compiled
from theory.core.symbolic.slab import Slab


@pytest.mark.parametrize(("centre", "half"), [(0.125, 2.0**-30), (0, 0.25), (-7.5, 0.375), (1, 3)])
def test_against_quadrature(centre, half):
    c, h = sympy.symbols("c h", real=True)
    for order in (0, 1, 2) if centre else (0, 2):
        with mpmath.workdps(50):
            unit = mpmath.quad(lambda x, order=order: x**order * mpmath.npdf(centre + half * x), [-1, 0, 1])
            expected = unit * mpmath.mpf(half) ** (order + 1)
            assert abs(Slab(order, *map(sympy.Rational, (centre, half))).evalf(30) / expected - 1) < 1e-28
        assert compiled((c, h), Slab(order, c, h))(FLOATS, centre, half)[0] == pytest.approx(
            float(expected), rel=1e-14, abs=0
        )
