"""Where a formula in one variable switches: the zeros of its conditions, exactly or in brackets."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sympy
from sympy import oo

from ...core.compiler.landmarks import landmarks, sign_changes
from ...core.symbolic import STAIRS, Root, gaps, margin, resolved, switches_in, z
from . import narrow
from .stand_ins import Assumptions, typical

MAX_BREAKPOINTS = 32
TOO_MANY = f"too many breakpoints: a function has at most {MAX_BREAKPOINTS}"
_GRID = np.sinh(np.linspace(-14, 14, 20001)) / 100


@dataclass(frozen=True)
class Piece:
    low: sympy.Expr
    high: sympy.Expr
    expr: sympy.Expr


def smooth_parts(piece: Piece, x: sympy.Symbol, assumed: Assumptions) -> Iterator[Piece]:
    """Resolve the innermost switch on each side of its zeros, and go on with what remains."""
    switch = next(switches_in(piece.expr, x), None)
    if switch is None:
        if piece.expr.has(*STAIRS, sympy.DiracDelta):
            raise ValueError(f"{piece.expr} does not have finitely many smooth pieces; write it as a Piecewise")
        yield piece
        return
    for low, high, side in _signs(Piece(piece.low, piece.high, gaps(switch)[0]), x, assumed):
        yield from smooth_parts(Piece(low, high, piece.expr.xreplace({switch: resolved(switch, side)})), x, assumed)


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
    changes, signs = sign_changes(narrow.by_tails(known.expr, x), x, grid)
    sure, places = np.nonzero(signs)[0], grid[changes[:, 0]]
    if len(changes) > MAX_BREAKPOINTS:
        raise ValueError(f"{u.expr} changes sign more than {MAX_BREAKPOINTS} times: {TOO_MANY}")
    if len(changes) < expected:
        raise ValueError(f"{u.expr} changes sign at points that doubles cannot tell apart")
    brackets = [[sympy.Rational(f"{end:.15g}") for end in ends] for ends in grid[changes]]
    if sure.size and u.expr.free_symbols - {x}:  # the zeros move with the symbols, so give them room
        edges = np.array([grid[sure[0]], *places, grid[sure[-1]]])
        edges = np.clip(edges, min(places, default=0) - 20, max(places, default=0) + 20)
        middles = [sympy.Rational(f"{middle:.3g}") for middle in (edges[1:] + edges[:-1]) / 2]
        if [assumed.sign(u.expr.subs(x, middle)) for middle in middles] == [signs[sure[0]], *signs[changes[:, 1]]]:
            brackets = [list(pair) for pair in itertools.pairwise(middles)]
    found = []
    for low, high in brackets:
        unknown = sympy.Symbol("x", real=True)
        form = narrow.by_tails(u.expr, x).xreplace({x < 0: high < 0}) if low * high > 0 else u.expr
        root = Root(form.subs(x, unknown), unknown, low, high)
        simple = sympy.Rational(0 if low < 0 < high else typical(root, assumed.values)).limit_denominator(1000)
        # SymPy can take gigabytes to simplify a number that is plainly not zero.
        maybe = low <= simple <= high and not sign_changes(known.expr, x, np.array([float(simple)]))[1].any()
        exact = maybe and sympy.simplify(u.expr.subs(x, simple).rewrite(sympy.erfc)) == 0
        found.append(simple if exact else root)
    return found, int(signs[sure[0]]) if sure.size else 0


def grid_of(piece: Piece, others: np.ndarray) -> np.ndarray:
    """Points strictly inside a piece, dense near zero, near its ends and at its features."""
    low, high = typical(piece.low), typical(piece.high)
    near = np.geomspace(1e-9, 1, 60) * min(high - low, 1)
    marks = (mark for x in piece.expr.free_symbols & {z, margin} for mark in landmarks(piece.expr, x))
    with np.errstate(all="ignore"):
        marked = [typical(centre) + typical(width) * np.linspace(-8, 8, 161) for centre, width in marks]
    grid = np.unique(np.concatenate([_GRID, low + near, high - near, *marked, others]))
    return grid[(grid > low) & (grid < high)]
