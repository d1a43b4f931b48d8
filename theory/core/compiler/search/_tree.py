"""A SymPy expression as a graph of the few operations that the search bounds."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import gmpy2
import sympy
from sympy.core.relational import Relational

from ...arithmetic import digits_arithmetic
from ...errors import PrecisionError
from ...symbolic import Average, shown
from . import _functions
from . import _intervals as iv


class Unbounded(PrecisionError, ValueError):
    """The search cannot vouch for a formula."""


class NotReal(Unbounded):
    """A formula has no real value on a whole cell."""


@dataclass(eq=False)
class Node:
    """`kind` names the method that bounds it. `other` is an equal expression, whose bounds hold too."""

    kind: str
    expr: sympy.Basic
    parts: tuple["Node", ...] = ()
    detail: Any = None
    other: "Node | None" = None
    symbols: frozenset[sympy.Symbol] = field(init=False)
    repeats: bool = field(init=False)  # whether two parts share a symbol, so that intervals overestimate it

    def __post_init__(self) -> None:
        self.symbols = frozenset(self.expr.free_symbols)
        self.repeats = sum(len(part.symbols) for part in self.parts) > len(self.symbols)


@functools.lru_cache(maxsize=8192)
def node(expr: sympy.Basic) -> Node:
    if expr.is_Symbol:
        return Node("symbol", expr)
    if expr.is_Rational or expr.is_Float or expr.is_NumberSymbol:
        return Node("number", expr)
    if expr.is_Add and (centred := _functions.centred(expr)) is not None:
        return node(centred)
    if expr.is_Add or expr.is_Mul:
        other = _functions.without_cancellation(expr) if expr.is_Add and expr.free_symbols else None
        return Node("sum" if expr.is_Add else "product", expr, _nodes(expr.args), other=other and node(other))
    if isinstance(expr, sympy.Piecewise):
        return Node("cases", expr, _nodes([part for case in expr.args for part in case.args]))
    if isinstance(expr, Relational):
        return Node("relation", expr, (node(expr.lhs - expr.rhs),), expr.rel_op)
    if isinstance(expr, sympy.And | sympy.Or | sympy.Not) or expr in (sympy.true, sympy.false):
        return Node("logic", expr, _nodes(expr.args))
    if isinstance(expr, sympy.ITE):
        return node(expr.to_nnf())
    if isinstance(expr, sympy.Max | sympy.Min):
        first, rest = expr.args[0], expr.func(*expr.args[1:], evaluate=False)
        return Node("extreme", expr, (node(first), node(rest), node(first - rest)), isinstance(expr, sympy.Max))
    if isinstance(expr, sympy.Abs):
        return Node("extreme", expr, _nodes([expr.args[0], -expr.args[0], expr.args[0]]), True)
    if isinstance(expr, sympy.sign | sympy.Heaviside):
        levels = (-1, 0, 1) if isinstance(expr, sympy.sign) else (0, expr.args[1], 1)
        return Node("step", expr, _nodes(expr.args[:1]), [iv.point(float(level)) for level in levels])
    if isinstance(expr, sympy.floor):
        return Node("floor", expr, _nodes(expr.args))
    if call := _functions.known(expr):
        if isinstance(expr, sympy.log) or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0)):
            for mean in call[1].atoms(Average):
                node(mean).detail = True  # its lower bound matters
        return Node("function", expr, (node(call[1]),), call[0])
    if expr.is_Pow and not expr.exp.is_number:  # it may turn out whole, and then the base may be negative
        return Node("power", expr, _nodes([*expr.args, _functions.rewritten(expr)]))
    if (equal := _functions.rewritten(expr)) is not None:
        return node(equal)
    if isinstance(expr, sympy.Expr) and not expr.free_symbols and expr.is_finite is not False and expr is not sympy.nan:
        return Node("number", expr)
    if isinstance(expr, Average):
        return Node("average", expr, (node(expr.args[0]),))
    raise Unbounded(
        f"{shown(expr)} cannot be searched for narrow features: no bounds on {expr.func.__name__} are known"
    )


def _nodes(exprs: Iterable[sympy.Basic]) -> tuple[Node, ...]:
    return tuple(map(node, exprs))


def descendants(root: Node) -> list[Node]:
    found, seen = [root], {root}
    for parent in found:
        for part in parent.parts:
            if part not in seen:
                seen.add(part)
                found.append(part)
    return found


@functools.lru_cache(maxsize=8192)
def number(expr: sympy.Expr, bits: int) -> iv.Interval:
    if expr.is_Rational or expr.is_Float:
        ratio = sympy.Rational(expr)
        return iv.point(gmpy2.mpq(ratio.p, ratio.q))
    digits = bits // 3 + 5
    if not (value := expr.evalf(digits)).is_Number:
        raise NotReal(f"{shown(expr)} has no real value")
    low, high = iv.point(iv.from_mpmath(digits_arithmetic(digits).number(value)))
    return gmpy2.next_below(low), gmpy2.next_above(high)
