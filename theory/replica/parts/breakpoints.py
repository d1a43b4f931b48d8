"""Where a formula in one variable switches: the zeros of its conditions, exactly or in brackets."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import oo
from sympy.core.relational import Relational

from ...core.arithmetic.backends import FLOATS
from ...core.arithmetic.ball import Tracked
from ...core.compiler.landmarks import landmarks
from ...core.compiler.program import compiled
from ...core.symbolic.root import Root
from ...core.symbolic.symbols import margin, z
from . import narrow
from .stand_ins import Assumptions, typical

MAX_BREAKPOINTS = 32
TOO_MANY = f"too many breakpoints: a function has at most {MAX_BREAKPOINTS}"
_SWITCHES = (Relational, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)
_GRID = np.sinh(np.linspace(-14, 14, 20001)) / 100


@dataclass(frozen=True)
class Piece:
    low: sympy.Expr
    high: sympy.Expr
    expr: sympy.Expr


def switches_in(expr: sympy.Expr, x: sympy.Symbol) -> Iterator[sympy.Basic]:
    """From the innermost on."""
    return (e for e in sympy.postorder_traversal(expr) if isinstance(e, _SWITCHES) and x in e.free_symbols)


def switching(switch: sympy.Basic) -> sympy.Expr:
    """What changes sign where it switches."""
    return switch.args[0] - switch.args[1] if isinstance(switch, Relational | sympy.Max | sympy.Min) else switch.args[0]


def smooth_parts(piece: Piece, x: sympy.Symbol, assumed: Assumptions) -> Iterator[Piece]:
    """Resolve the innermost switch on each side of its zeros, and go on with what remains."""
    switch = next(switches_in(piece.expr, x), None)
    if switch is None:
        if piece.expr.has(sympy.floor, sympy.ceiling, sympy.Mod, sympy.DiracDelta):
            raise ValueError(f"{piece.expr} does not have finitely many smooth pieces; write it as a Piecewise")
        yield piece
        return
    u = switching(switch)
    for low, high, side in _signs(Piece(piece.low, piece.high, u), x, assumed):
        yield from smooth_parts(Piece(low, high, piece.expr.xreplace({switch: _resolved(switch, side)})), x, assumed)


def _resolved(switch: sympy.Basic, side: int) -> sympy.Basic:
    if isinstance(switch, Relational):
        return switch.func(side, 0)
    if isinstance(switch, sympy.Max | sympy.Min):
        first_wins = (side > 0) == isinstance(switch, sympy.Max)
        return switch.func(switch.args[0 if first_wins else 1], *switch.args[2:])
    return side * switch.args[0] if isinstance(switch, sympy.Abs) else switch.func(side, *switch.args[1:])


def is_simple(u: sympy.Expr, x: sympy.Symbol) -> bool:
    return bool(u.is_polynomial(x) and sympy.degree(u, x) <= 2)


def _signs(u: Piece, x: sympy.Symbol, assumed: Assumptions) -> list[tuple[sympy.Expr, sympy.Expr, int]]:
    """The intervals between the zeros of a function, each with its sign there."""
    zeros, side = (_simple_zeros if is_simple(u.expr, x) else _searched_zeros)(u, x, assumed)
    return [(*ends, side * (-1) ** k) for k, ends in enumerate(itertools.pairwise([u.low, *zeros, u.high]))]


def _simple_zeros(u: Piece, x: sympy.Symbol, assumed: Assumptions) -> tuple[list[sympy.Expr], int]:
    """Where a line or a parabola changes sign, and its sign to the left of that."""
    polynomial = sympy.Poly(u.expr, x)
    degree = max(polynomial.degree(), 0)
    side = assumed.sign(polynomial.LC()) * (-1) ** degree
    if degree == 0 or (degree == 2 and assumed.sign(polynomial.discriminant()) <= 0):
        return [], side
    zeros = sorted(sympy.roots(polynomial), key=lambda zero: typical(zero, assumed.values))
    beyond = [zero for zero in zeros if u.low is -oo or assumed.sign(zero - u.low) > 0]
    inside = [zero for zero in beyond if u.high is oo or assumed.sign(u.high - zero) > 0]
    return inside, side * (-1) ** (len(zeros) - len(beyond))


def _searched_zeros(u: Piece, x: sympy.Symbol, assumed: Assumptions) -> tuple[list[sympy.Expr], int]:
    """The same for any function: each zero is a simple fraction, or else a root in a bracket."""
    known = Piece(*(part.subs(assumed.values) for part in (u.low, u.high, u.expr)))
    beside, expected = narrow.sign_points(known.expr, x, typical(known.low), typical(known.high))
    grid = grid_of(known, beside)
    signs = values_on(narrow.by_tails(known.expr, x), x, grid).sign()
    grid, signs = grid[signs != 0], signs[signs != 0]
    changes = np.nonzero(signs[1:] != signs[:-1])[0]
    if len(changes) > MAX_BREAKPOINTS:
        raise ValueError(f"{u.expr} changes sign more than {MAX_BREAKPOINTS} times: {TOO_MANY}")
    if len(changes) < expected:
        raise ValueError(f"{u.expr} changes sign at points that doubles cannot tell apart")
    brackets = [[sympy.Rational(f"{grid[j]:.15g}") for j in (i, i + 1)] for i in changes]
    if grid.size and u.expr.free_symbols - {x}:  # the zeros move with the symbols, so give them room
        edges = np.clip([grid[0], *grid[changes], grid[-1]], -20 + min(grid[changes], default=0), None)
        edges = np.clip(edges, None, 20 + max(grid[changes], default=0))
        middles = [sympy.Rational(f"{middle:.3g}") for middle in (edges[1:] + edges[:-1]) / 2]
        if [assumed.sign(u.expr.subs(x, middle)) for middle in middles] == [signs[0], *signs[changes + 1]]:
            brackets = [list(pair) for pair in itertools.pairwise(middles)]
    found = []
    for low, high in brackets:
        unknown = sympy.Symbol("x", real=True)
        form = narrow.by_tails(u.expr, x).xreplace({x < 0: high < 0}) if low * high > 0 else u.expr
        root = Root(form.subs(x, unknown), unknown, low, high)
        simple = sympy.Rational(0 if low < 0 < high else typical(root, assumed.values)).limit_denominator(1000)
        exact = low <= simple <= high and sympy.simplify(u.expr.subs(x, simple).rewrite(sympy.erfc)) == 0
        found.append(simple if exact else root)
    return found, int(signs[0]) if signs.size else 0


def grid_of(piece: Piece, others: np.ndarray) -> np.ndarray:
    """Points strictly inside a piece, dense near zero, near its ends and at its features."""
    low, high = typical(piece.low), typical(piece.high)
    near = np.geomspace(1e-9, 1, 60) * min(high - low, 1)
    marks = (mark for x in piece.expr.free_symbols & {z, margin} for mark in landmarks(piece.expr, x))
    with np.errstate(all="ignore"):
        marked = [typical(centre) + typical(width) * np.linspace(-8, 8, 161) for centre, width in marks]
    grid = np.unique(np.concatenate([_GRID, low + near, high - near, *marked, others]))
    return grid[(grid > low) & (grid < high)]


def values_on(expr: sympy.Expr, x: sympy.Symbol, grid: np.ndarray) -> Any:
    tracked = Tracked(FLOATS)
    with np.errstate(all="ignore"):
        return compiled((x,), expr)(tracked, tracked.rounded(grid))[0].map(lambda a: np.broadcast_to(a, grid.shape))
