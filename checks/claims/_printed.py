"""Reading what a derivation prints, so that a claim can set it against the numbers that a result returns."""

from collections.abc import Sequence
from typing import Any

import sympy

from theory.core import Result, Step, internals, value_at

from ..judging import Agreement

NEAR, FAR = sympy.Rational(1, 10**20), sympy.Integer(10) ** 20  # stand-ins for 0 and oo
_DIGITS = 6


def lemmas(result: Result, claim: str) -> list[Step]:
    """The steps of a derivation that name this claim."""
    return [step for step in result.derivation if step.lemma == claim]


def written_out(expr: sympy.Expr) -> sympy.Expr:
    """Sums term by term, outermost first, since SymPy's closed forms for sums with symbolic limits can be wrong."""
    if isinstance(expr, sympy.Sum):
        index, low, high = expr.limits[-1]
        inner = sympy.Sum(expr.function, *expr.limits[:-1]) if len(expr.limits) > 1 else expr.function
        return sympy.Add(*(written_out(inner.subs(index, k)) for k in range(low, high + 1)))
    return expr.func(*map(written_out, expr.args)) if expr.has(sympy.Sum) else expr


def printed(result: Result, *args: Any, digits: int) -> sympy.Expr:
    """The printed formula at these arguments, with no stable form, algorithm or special value in its place."""
    point = {x.symbol: sympy.Rational(value) for x, value in zip(internals(result).arguments, args, strict=True)}
    formula = result.derivation.solved(result.expr)
    if formula.has(sympy.Sum):
        return written_out(formula.xreplace(point)).doit().evalf(digits + 2)
    return sympy.Float(value_at(formula, point, digits), digits + 2)


def as_printed(*cases: tuple[Result, Sequence[Any]]) -> Agreement:
    """Each result at its arguments, against its printed formula there.

    An argument may be a pair: a point at which the formula is singular, and one close by at which it is read.
    """
    found, shown = [], []
    for result, args in cases:
        at, near = ([x[k] if isinstance(x, tuple) else x for x in args] for k in (0, 1))
        pair = [sympy.S(result(*at)), printed(result, *near, digits=_DIGITS + 1)]
        pair = [1 / x for x in pair] if pair[0].is_infinite else pair
        shift = int(pair[0].is_zero)  # a zero has no significant digits
        found.append(pair[0] + shift)
        shown.append(pair[1] + shift)
    return Agreement(found, shown, _DIGITS)
