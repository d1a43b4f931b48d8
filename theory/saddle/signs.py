"""The signs on which formulas with parameters rest, and what happens where one of them fails."""

import numpy as np
import sympy

from ..core import FLOATS, Exact, Tracked, compiled, numbers

_KNOWN = 1e-13  # the largest relative error of a value that counts as far from zero


class OtherForm(Exception):
    """Formulas with parameters do not hold at these values of them, so the values must be written in."""


@np.errstate(all="ignore")
def sure_signs(exprs: tuple[sympy.Expr, ...], values: Exact) -> list[int]:
    """The sign of each at these values; 0 if it is not real, or so near to zero that doubles lose digits of it."""
    if all(x.is_Rational for x in exprs):
        return [int(sympy.sign(x)) for x in exprs]
    tracked = Tracked(FLOATS)
    found = compiled(tuple(values), *exprs)(tracked, *numbers(list(values.values()), tracked))
    return [int(x.sign()) if x.within(_KNOWN) else 0 for x in found]
