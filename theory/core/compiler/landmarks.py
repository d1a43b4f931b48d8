"""Where an integrand changes quickly, read off its formula.

Quadrature cannot find a step of width 1e-6 by itself. But a step is a function whose argument passes
through zero, and the formula says where that happens and how fast.
"""

import functools
import math
from collections.abc import Mapping

import numpy as np
import sympy
from sympy import S, sqrt
from sympy.core.relational import Relational

from ..arithmetic import FLOATS, Ball, Tracked
from ..symbolic import KINKS, SWITCHES, Average, H, LogSumExp, Mass, Numeric, Root, Sigmoid, gaps
from ..symbolic.functions import features_of
from .program import BINDERS, compiled

Landmark = tuple[sympy.Expr, sympy.Expr]  # centre and width; a kink has width zero
_Feature = tuple[sympy.Expr, sympy.Expr, float]
_STEPS = (H, Sigmoid, sympy.erf, sympy.erfc, sympy.tanh)
# How many widths from the real line a singularity lies. A wrong figure costs only time.
_STRIP, _STRIP_OF_SUMS = 2.8, 1.3  # the zeros of H, and those of a constant plus H
_STRIPS = {sympy.exp: math.inf, Mass: _STRIP_OF_SUMS, sympy.atan: 1.0, sympy.Pow: 1.0, sympy.log: 1.0}
_STRIPS |= dict.fromkeys([sympy.tanh, sympy.sech, sympy.cosh], 1.4)
MODERATE = 10**6  # a factor that cannot lift the Gaussian's far tail into sight
_MAX_CROSSINGS = 64
_REACH = 100  # of a search for zeros; the Gaussian has fallen by over 2000 digits there


@functools.lru_cache(maxsize=4096)
def landmarks(integrand: sympy.Expr, t: sympy.Symbol) -> frozenset[Landmark]:
    """The centres and widths of the features of `integrand`, as a function of t."""
    return frozenset(strips(integrand, t))


@functools.lru_cache(maxsize=4096)
def strips(integrand: sympy.Expr, t: sympy.Symbol) -> Mapping[Landmark, float]:
    """Each landmark, with a guess at the strip about the real line in which the integrand is analytic, in widths."""
    found: dict[Landmark, float] = {}
    for u, width, strip in _arguments(integrand, t, {}):
        found |= {mark: min(strip, found.get(mark, strip)) for mark in _zeros(u, width, t) or ()}
    return found


def landmarks_in_doubles(expr: sympy.Expr, t: sympy.Symbol) -> list[tuple[float, float]]:
    """Those that are real numbers, of a formula with no other symbol."""
    marks = (sympy.Tuple(*mark) for mark in landmarks(expr, t))
    real = (mark for mark in marks if not (mark.free_symbols or mark.has(sympy.I, sympy.zoo, sympy.nan)))
    return [(float(centre), float(width)) for centre, width in (compiled((), *mark)(FLOATS) for mark in real)]


def landmarks_suffice(expr: sympy.Expr, t: sympy.Symbol, given: Mapping[sympy.Symbol, object]) -> bool:
    """Whether a search would find nothing more at these values of its other symbols, which may be arrays."""
    if not _has_only_landmarks(expr, t):
        return False
    sizes = compiled(tuple(given), *_coefficients(expr, t))(FLOATS, *map(FLOATS.array, given.values()))
    return all(np.all(abs(size) < MODERATE) for size in sizes)


@functools.lru_cache(maxsize=1024)
def _has_only_landmarks(expr: sympy.Basic, t: sympy.Symbol) -> bool:
    """Whether it is a low polynomial in steps and kinks of linear arguments."""

    def is_linear(u: sympy.Expr) -> bool:
        return bool(u.is_polynomial(t) and not u.diff(t).has(t) and _has_only_landmarks(u, t))

    if t not in expr.free_symbols or expr == t:
        return True
    if isinstance(expr, Relational | sympy.Max | sympy.Min) or (isinstance(expr, LogSumExp) and len(expr.args) == 2):
        return all(map(is_linear, expr.args))
    if isinstance(expr, (*KINKS, *_STEPS)):
        return is_linear(expr.args[0])
    if isinstance(expr, sympy.log):
        return isinstance(expr.args[0], sympy.cosh | H) and is_linear(expr.args[0].args[0])
    low_power = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= 8
    joins = isinstance(expr, sympy.Add | sympy.Mul | sympy.Piecewise | sympy.Tuple | sympy.And | sympy.Or)
    return bool(joins or low_power) and all(_has_only_landmarks(arg, t) for arg in expr.args)


@functools.lru_cache(maxsize=1024)
def _coefficients(expr: sympy.Basic, t: sympy.Symbol) -> list[sympy.Expr]:
    """Its largest parts that do not depend on t."""
    if isinstance(expr, sympy.Expr) and t not in expr.free_symbols:
        return [expr]
    return [part for arg in expr.args for part in _coefficients(arg, t)]


def _arguments(expr: sympy.Basic, t: sympy.Symbol, seen: dict[sympy.Basic, set[_Feature]]) -> set[_Feature]:
    """Triples (u, w, strip): something happens as u(t) crosses the range from -w to w."""
    if expr in seen or not expr.has(t):
        return seen.get(expr, set())
    found: set[_Feature] = set()
    if isinstance(expr, Average):
        inner, s = expr.args
        for u, width, strip in _arguments(inner, t, seen) if s != t else ():
            found.add((u.subs(s, 0), sqrt(width**2 + u.diff(s).subs(s, 0) ** 2), min(strip, _STRIP_OF_SUMS * 1.5)))
    else:
        found.update(*(_arguments(arg, t, seen) for arg in expr.args))
        found.update((u, width, _STRIPS.get(expr.func, _STRIP)) for u, width in _own_arguments(expr))
        if expr.is_Add:
            tails = (x for term in expr.args for x in sympy.Mul.make_args(term) if isinstance(x, H) and x.has(t))
            found.update((x.args[0], S.One, _STRIP_OF_SUMS) for x in tails)
    seen[expr] = found
    return found


def _own_arguments(expr: sympy.Basic) -> list[Landmark]:
    if isinstance(expr, Numeric):
        return features_of(expr)
    if isinstance(expr, SWITCHES):
        return [(u, S.Zero) for u in gaps(expr)]
    if isinstance(expr, sympy.exp):
        return _bumps(expr.exp)
    if isinstance(expr, sympy.log) or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0)):
        return _vertex(expr.args[0])
    if isinstance(expr, sympy.Function) and not isinstance(expr, sympy.Piecewise):
        return [(u, S.One) for u in expr.args]
    return []


def _bumps(exponent: sympy.Expr) -> list[Landmark]:
    """A Gaussian exp(-c u**2) sits where u vanishes. Any other exponential is searched only if it has no parameter."""
    squares = [f for f in sympy.Mul.make_args(exponent) if f.is_Pow and f.exp == 2]
    found = [(f.base, 1 / sqrt(abs(2 * exponent / f))) for f in squares]
    if len(exponent.free_symbols) != 1 or any(width.is_number for _, width in found):
        return found
    return _vertex(exponent, height=S.Half) or [(exponent, S.One)]


def _vertex(u: sympy.Expr, height: sympy.Expr | None = None) -> list[Landmark]:
    """Where a parabola with no parameter is within `height` of its vertex; by default, of its own size there."""
    x = next(iter(u.free_symbols), None)
    if u.free_symbols != {x} or not u.is_polynomial(x) or sympy.degree(u, x) != 2:
        return []
    slope, bend = u.diff(x), u.diff(x, 2)
    return [(slope, sqrt(abs(2 * bend * (height or u.subs(x, -slope.subs(x, 0) / bend)))))]


@functools.lru_cache(maxsize=4096)
def _zeros(u: sympy.Expr, width: sympy.Expr, t: sympy.Symbol) -> list[Landmark] | None:
    """The landmarks at which u vanishes, or None if they are not known."""
    if t not in u.free_symbols or t in width.free_symbols:
        return []
    for absolute in u.atoms(sympy.Abs):
        if t in absolute.free_symbols:
            one, other = (_zeros(u.xreplace({absolute: side * absolute.args[0]}), width, t) for side in (1, -1))
            return None if one is None or other is None else one + other
    if not u.is_polynomial(t):
        return _searched(u, width, t) if u.free_symbols | width.free_symbols == {t} else _of_each_case(u, width, t)
    slope = u.diff(t)
    value, first, second = u.subs(t, 0), slope.subs(t, 0), slope.diff(t)
    if second == 0:
        return [(-value / first, sqrt(width**2 / first**2))]
    if t in second.free_symbols:
        return _searched(u, width, t)
    root = sqrt(first**2 - 2 * value * second)  # not real where u never vanishes; quadrature skips those
    if root.has(sympy.I):
        return []
    return [((side * root - first) / second, width / sqrt(root**2 + abs(second))) for side in (1, -1)]


def _of_each_case(u: sympy.Expr, width: sympy.Expr, t: sympy.Symbol) -> list[Landmark] | None:
    """The zeros of each formula that u switches between, whether or not it is the one in force there."""
    kinds = sympy.Piecewise, sympy.Max, sympy.Min, sympy.sign, sympy.Heaviside
    switch = next((x for x in sympy.preorder_traversal(u) if isinstance(x, kinds) and t in x.free_symbols), None)
    if switch is None:
        return None
    steps = {sympy.sign: (-S.One, S.One), sympy.Heaviside: (S.Zero, S.One)}
    cases = [case.expr for case in switch.args] if switch.is_Piecewise else steps.get(switch.func, switch.args)
    found = [_zeros(u.xreplace({switch: case}), width, t) for case in cases]
    return [mark for marks in found for mark in marks or ()] or None


def _searched(u: sympy.Expr, width: sympy.Expr, t: sympy.Symbol) -> list[Landmark] | None:
    """Where u crosses -width and width, from its signs on a grid; u may have no parameter."""
    if u.free_symbols | width.free_symbols != {t} or u.has(*BINDERS):
        return None
    slope = u.diff(t).replace(sympy.DiracDelta, lambda *_: S.Zero) if width else S.One
    if slope.has(sympy.Derivative):
        return None
    right = np.union1d(np.geomspace(1e-12, 0.01, 100), np.linspace(0, _REACH, 200 * _REACH + 1))
    grid, found = np.union1d(-right, right), []
    # A feature wider than the Gaussian itself needs no landmark.
    steep = abs(values_on(slope, t, grid).value) > float(width)
    for level in {width, -width}:
        crossings = [ends for ends in sign_changes(u - level, t, grid)[0] if steep[ends].any()]
        if len(crossings) > _MAX_CROSSINGS:
            return None
        for ends in crossings:
            centre = Root(u - level, t, *map(sympy.Rational, grid[ends]))
            found.append((centre, width / sqrt(slope.subs(t, centre) ** 2)))
    return found


def sign_changes(u: sympy.Expr, x: sympy.Symbol, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of places in the grid between which the certain sign of u changes; and its signs, 0 if in doubt."""
    signs = values_on(u, x, grid).sign()
    sure = np.nonzero(signs)[0]
    return np.c_[sure[:-1], sure[1:]][np.diff(signs[sure]) != 0], signs


@np.errstate(all="ignore")
def values_on(expr: sympy.Expr, x: sympy.Symbol, grid: np.ndarray) -> Ball:
    tracked = Tracked(FLOATS)
    return compiled((x,), expr)(tracked, tracked.rounded(grid))[0].map(lambda a: np.broadcast_to(a, grid.shape))
