"""Values that stand in for unset symbols, where the shape of a displayed formula depends on them.

A model that is to give numbers is derived `near` the values that a call gives, and serves wherever the signs that
were decided there hold.
"""

import contextlib
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import TypeVar

import sympy
from sympy import Rational

from ...core import FLOATS, compiled

Values = Mapping[sympy.Symbol, sympy.Expr]
Shape = TypeVar("Shape")
_TRIES = 24  # for each symbol
_NEAR: ContextVar["Assumptions | None"] = ContextVar("near", default=None)


@contextlib.contextmanager
def near(values: Values) -> Iterator[Mapping[sympy.Expr, int]]:
    """Within it these are the only stand-ins. It collects the signs that they decide, in place of any condition."""
    assumed = Assumptions(values)
    token = _NEAR.set(assumed)
    try:
        yield assumed.signs
    finally:
        _NEAR.reset(token)


def stood_in(expr: sympy.Expr) -> sympy.Expr:
    """An expression at the values that the model is derived near, if it is."""
    return expr.subs(assumed.values) if (assumed := _NEAR.get()) else expr


def typical(expr: sympy.Expr, values: Values | None = None) -> float:
    """The value of a constant, or of an expression at these values."""
    expr = sympy.sympify(expr)
    expr = stood_in(expr.subs(values or {})) if expr.free_symbols else expr
    if expr.has(sympy.I, sympy.zoo):
        return float("nan")
    return float(expr) if expr.is_Number else float(compiled((), expr)(FLOATS)[0])


class Assumptions:
    """Signs decided at stand-in values, with the conditions on the symbols under which they stay so."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.conditions: dict[sympy.Basic, None] = {}
        self.signs: dict[sympy.Expr, int] = {}

    def sign(self, expr: sympy.Expr) -> int:
        value = typical(expr, self.values)
        sign = (value > 0) - (value < 0)
        if assumed := _NEAR.get():
            assumed.signs[expr] = sign
        elif expr.free_symbols and expr.is_finite is not False:
            factors = sympy.Mul.make_args(sympy.factor_terms(sympy.expand(expr) * (sign or 1)))
            # A root is positive wherever the model exists.
            rest = sympy.Mul(*(x for x in factors if not (x.is_Pow and x.exp.is_Rational and x.exp.q == 2)))
            terms = sympy.Add.make_args(rest.as_content_primitive()[1])
            below = sympy.Add(*(-x for x in terms if x.could_extract_minus_sign()))
            above = sympy.Add(*terms) + below
            self.conditions[below < above if sign else sympy.Eq(below, above)] = None
        return sign


def first_values(expr: sympy.Expr, variable: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
    """Small positive values that rise in the order in which the symbols are written."""
    if assumed := _NEAR.get():
        return dict(assumed.values)
    cases = (case.cond for e in sympy.preorder_traversal(expr) if isinstance(e, sympy.Piecewise) for case in e.args)
    symbols = (x for part in (*cases, expr) for x in sorted(part.free_symbols - {variable}, key=str))
    return {x: Rational(37, 101) + Rational(k * (k + 6), 211) for k, x in enumerate(dict.fromkeys(symbols))}


def richest(
    shape: Callable[[Values], Shape],
    size: Callable[[Shape], int],
    enough: int,
    values: Values,
    free: Sequence[sympy.Symbol],
    landmarks: Sequence[float],
) -> Shape:
    """The shape of the largest size, from moving one `free` symbol at a time to either side of a landmark."""
    best, rng = shape(values), random.Random(0)
    latest = dict(values)
    for _ in range(0 if _NEAR.get() else _TRIES * len(free)):
        if size(best) >= enough:
            break
        centre = rng.choice([0, *landmarks, *map(float, latest.values())]) * rng.choice([1, 1, -1])
        moved = centre + rng.uniform(-1, 1) * rng.choice([0.05, 0.5, 1 + abs(centre)])
        trial = {**latest, rng.choice(free): Rational(round(moved * 10007), 10007)}
        try:
            found = shape(trial)
        except ValueError:  # no model has these values
            continue
        if size(found) >= size(best):
            best, latest = found if size(found) > size(best) else best, trial
    return best
