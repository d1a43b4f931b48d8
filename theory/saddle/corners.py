"""The exact limit of a formula at a corner of the ranges, such as q = 1 with an infinite conjugate.

It is taken under the integral sign, which no proof here justifies, and so each statement leaves it open.
"""

import sympy

from ..core import Average, Exact, PrecisionError, plain
from .printed import Printed

_MAX_OPERATIONS = 150  # SymPy's limits take no bounded time
_NO_VALUE = sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.Limit, sympy.AccumBounds


def at_corner(formula: sympy.Expr, printed: Printed, corner: Exact) -> sympy.Expr:
    """Finite values go in first. Each average is folded onto t > 0, so that its odd part is gone."""
    t, found = sympy.Dummy("t", positive=True), sympy.S.Zero
    unknown = PrecisionError(f"no exact limit is known at {', '.join(f'{x} = {at}' for x, at in corner.items())}")
    if not (direct := formula.subs(corner)).has(*_NO_VALUE):
        return direct
    for term in sympy.Add.make_args(sympy.expand_mul(plain(formula), deep=False)):
        factor, mean = term.as_independent(Average, as_Add=False)
        halves = (
            [mean.args[0].xreplace({mean.args[1]: side * t}) for side in (1, -1)] if isinstance(mean, Average) else []
        )
        found += factor * sum(halves) / 2 if halves else term
    if found.has(Average, sympy.Integral) or sympy.count_ops(found) > _MAX_OPERATIONS:
        raise unknown
    for x, at in sorted(corner.items(), key=lambda pair: bool(pair[1].is_infinite)):
        gap, inward = sympy.Dummy("gap", positive=True), -1 if at == printed.axes[x][0].high else 1
        near = sympy.sign(at) / gap if at.is_infinite else at + inward * gap
        try:
            found = sympy.limit(found.subs(x, near).rewrite(sympy.exp), gap, 0, "+") if found.has(x) else found
        except (NotImplementedError, ValueError, sympy.PoleError):
            raise unknown from None
    if found.has(*_NO_VALUE):
        raise unknown
    return Average(found.xreplace({t: abs(s := sympy.Dummy("t", real=True))}), s)
