"""Where an integrand changes quickly, read off its formula.

Quadrature cannot find a step of width 1e-6 by itself. But a step is a function whose argument passes
through zero, and the formula says where that happens and how fast.
"""

import sympy
from sympy import S, sqrt
from sympy.core.relational import Relational

from .average import Average

Landmark = tuple[sympy.Expr, sympy.Expr]  # centre and width; a kink has width zero
_KINKED = (sympy.Abs, sympy.sign, sympy.Heaviside)


def landmarks(integrand: sympy.Expr, t: sympy.Symbol) -> frozenset[Landmark]:
    """The centres and widths of the features of `integrand`, as a function of t."""
    found = set()
    for argument, width in _arguments(integrand, t, {}):
        found.update(_zeros(argument, width, t))
    return frozenset(found)


def _arguments(expr: sympy.Basic, t: sympy.Symbol, seen: dict[sympy.Basic, set[Landmark]]) -> set[Landmark]:
    """Pairs (u, w): something happens as u(t) crosses the range from -w to w."""
    if expr in seen or not expr.has(t):
        return seen.get(expr, set())
    found: set[Landmark] = set()
    if isinstance(expr, Average):
        inner, s = expr.args
        for u, width in _arguments(inner, t, seen) if s != t else ():
            found.add((u.subs(s, 0), sqrt(width**2 + u.diff(s).subs(s, 0) ** 2)))
    else:
        found.update(*(_arguments(arg, t, seen) for arg in expr.args))
        found.update(_own_arguments(expr))
    seen[expr] = found
    return found


def _own_arguments(expr: sympy.Basic) -> list[Landmark]:
    if hasattr(expr, "_features"):
        return list(expr._features())
    if hasattr(expr, "_arguments"):
        return [(u, S.One) for u in expr._arguments()]
    if isinstance(expr, Relational):
        return [(expr.lhs - expr.rhs, S.Zero)]
    if isinstance(expr, sympy.Max | sympy.Min):
        return [(a - b, S.Zero) for i, a in enumerate(expr.args) for b in expr.args[:i]]
    if isinstance(expr, _KINKED):
        return [(expr.args[0], S.Zero)]
    if isinstance(expr, sympy.exp):
        # A Gaussian bump exp(-c u**2) sits where u vanishes; a plain exponential has no feature.
        factors = sympy.Mul.make_args(expr.exp)
        squares = [f for f in factors if f.is_Pow and f.exp == 2]
        return [(f.base, 1 / sqrt(abs(2 * expr.exp / f))) for f in squares]
    if isinstance(expr, sympy.Function) and not isinstance(expr, sympy.log | sympy.Piecewise):
        return [(u, S.One) for u in expr.args]
    return []


def _zeros(u: sympy.Expr, width: sympy.Expr, t: sympy.Symbol) -> list[Landmark]:
    if t not in u.free_symbols or t in width.free_symbols:
        return []
    for absolute in u.atoms(sympy.Abs):
        if t in absolute.free_symbols:
            sides = (u.xreplace({absolute: side * absolute.args[0]}) for side in (1, -1))
            return [zero for side in sides for zero in _zeros(side, width, t)]
    if not u.is_polynomial(t):
        return []
    slope = u.diff(t)
    value, first, second = u.subs(t, 0), slope.subs(t, 0), slope.diff(t)
    if second == 0:
        return [(-value / first, sqrt(width**2 / first**2))]
    if t in second.free_symbols:
        return []
    root = sqrt(first**2 - 2 * value * second)  # not real where u never vanishes; quadrature skips those
    return [((side * root - first) / second, width / sqrt(root**2 + abs(second))) for side in (1, -1)]
