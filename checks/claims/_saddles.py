"""An ensemble's printed equations and formulas, taken at their word and solved without the product's solver."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from theory.core import FLOATS, Digits, Mpf, Result, compiled
from theory.core.arithmetic import confirmed
from theory.core.compiler.values import evaluate

from ..judging import Agreement, Inconclusive

Point = Mapping[str, float]
Equations = Mapping[sympy.Symbol, sympy.Expr]
_STEPS = 500


def at(expr: sympy.Expr, point: Mapping[Any, Any]) -> Any:
    """The value in doubles. A point has its numbers or arrays by symbol or by name."""
    inputs, values = tuple(sorted(expr.free_symbols, key=str)), {str(x): value for x, value in point.items()}
    return compiled(inputs, expr)(FLOATS, *(np.asarray(values[str(x)], dtype=float) for x in inputs))[0][()]


def iterated(equations: Equations, given: Point) -> Point:
    """The fixed point that plain iteration reaches from small values of the unknowns which are not given."""
    free = {x.name: value for x, value in equations.items() if x.name not in given}
    point = {**dict.fromkeys(free, 0.1), **given}
    for _ in range(_STEPS):
        before = dict(point)
        for name, value in free.items():
            point[name] = at(value, point)
        if all(abs(point[name] - before[name]) <= 1e-14 * abs(point[name]) for name in free):
            return point
    raise Inconclusive("iterating the printed equations does not converge")


def as_printed(results: Sequence[Result], *arguments: float) -> Agreement:
    """Each result beside its printed formula, at the solution of its printed equations."""
    printed = [at(x.expr, iterated(x.equations, dict(zip(x.arguments, arguments, strict=True)))) for x in results]
    return Agreement([x(*arguments) for x in results], printed, 11)


def equations_by_mpmath(ensemble: Any, load: int, digits: int) -> Agreement:
    """The unknowns and the overlap, found on Arb, beside their printed formulas with every average taken by mpmath."""
    point = {x.name: getattr(ensemble, x.name)(load, digits=digits + 8) for x in ensemble.equations}

    def without_arb(expr: sympy.Expr) -> Mpf:
        values = {x: point.get(x.name, sympy.Integer(load)) for x in sorted(expr.free_symbols, key=str)}
        return confirmed(lambda plain: evaluate(expr, values, Digits(plain.digits, uses_arb=False)), digits)

    printed = [*ensemble.equations.values(), ensemble.overlap.expr]
    return Agreement([*point.values(), ensemble.overlap(load, digits=digits)], list(map(without_arb, printed)), digits)


def curve(equations: Equations, load: str, **given: float) -> Callable[[float], Point]:
    """With one hat, which is the load times a function of the rest: the solution at a given value of that hat."""
    (hat,) = (x for x, value in equations.items() if load in map(str, value.free_symbols))

    def solution(value: float) -> Point:
        point = iterated(equations, {**given, hat.name: value})
        return {**point, load: value / at(equations[hat], {**point, load: 1})}

    return solution
