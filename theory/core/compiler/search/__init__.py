"""The search for what samples would miss: narrow features, poles, far mass and growth.

It knows no shapes. It encloses each part of a formula in intervals, and divides the line until each function's
argument moves by less than that function's own scale, or matters less than a tolerance.
What it cannot bound it refuses.
"""

import functools

import sympy

from ...arithmetic import Mpf, Scalar
from ._extremes import extremes
from ._features import Survey, hidden_on
from ._integrals import Divergent, Panels
from ._intervals import precision, to_mpmath
from ._tree import Unbounded, node

__all__ = ["Survey", "Unbounded", "can_bound", "converges", "extremes", "gaussian_panels", "hidden_on", "to_mpmath"]


def converges(integrand: sympy.Expr, t: sympy.Symbol, or_raise: bool) -> bool | None:
    """Whether a Gaussian average with no parameter does; None if the search cannot tell."""
    try:
        gaussian_panels(integrand, t, (), 3)
    except Divergent:
        if or_raise:
            raise
        return False
    except Unbounded:
        return None
    return True


def can_bound(expr: sympy.Expr) -> bool:
    """Whether the search knows each of its functions."""
    try:
        node(expr)
    except Unbounded:
        return False
    return True


@functools.lru_cache(maxsize=1024)
def gaussian_panels(
    integrand: sympy.Expr, t: sympy.Symbol, given: tuple[tuple[sympy.Symbol, Scalar], ...], digits: int
) -> list[tuple[Mpf, Mpf]]:
    """Panels outside which the average has no weight, and in which no feature hides, to `digits` digits."""
    with precision(64):
        return Panels(integrand, t, dict(given), digits).found()
