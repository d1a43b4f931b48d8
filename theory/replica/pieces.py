"""A function of one variable, cut into smooth pieces at its kinks and jumps."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import S, oo, sqrt
from sympy.core.relational import Relational

from ..core.arithmetic import FLOATS
from ..core.average import Average
from ..core.ball import Tracked
from ..core.landmarks import landmarks
from ..core.program import compiled
from ..core.roots import Root
from ..core.special import H, Mass, Sigmoid, overflow_safe, phi
from ..core.symbols import margin, z

MAX_PIECES = 32
s = sympy.Symbol("s", real=True)
_SWITCHES = (Relational, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)
_GRID = np.sinh(np.linspace(-14, 14, 20001)) / 100
_TYPICAL = sympy.Rational(37, 101)  # stands for an unset symbol when breakpoints are put in order


@dataclass(frozen=True)
class Piece:
    low: sympy.Expr
    high: sympy.Expr
    expr: sympy.Expr


@dataclass(frozen=True)
class Pieces:
    """Smooth pieces that cover the real line, from left to right."""

    x: sympy.Symbol
    parts: tuple[Piece, ...]

    @staticmethod
    def of(expr: sympy.Expr, x: sympy.Symbol) -> "Pieces":
        merged: list[Piece] = []
        for piece in _cut(Piece(-oo, oo, expr), x):
            same = merged and merged[-1].expr == piece.expr
            merged.append(Piece(merged.pop().low, piece.high, piece.expr) if same else piece)
        return Pieces(x, tuple(merged)).map(lambda e: _tamed(e, x))

    def map(self, change: Any) -> "Pieces":
        return Pieces(self.x, tuple(Piece(p.low, p.high, change(p.expr)) for p in self.parts))

    def complement(self) -> "Pieces":
        """One minus the function, with no subtraction left where a tail can be mirrored."""

        def mirrored(expr: sympy.Expr) -> sympy.Expr:
            flipped = expr.replace(lambda e: isinstance(e, H | Sigmoid), lambda e: 1 - e.func(-e.args[0]))
            return sympy.expand_mul(1 - flipped, deep=False) if flipped != expr else 1 - expr

        return self.map(mirrored)

    def above(self, level: sympy.Expr) -> "Pieces":
        """One where the function exceeds `level`, and else zero. An unset symbol is taken to be small."""
        flags = self.map(lambda e: _indicator(e > level) if e.has(self.x) else S(int(typical(e - level) > 0)))
        return Pieces.of(flags.at(self.x), self.x)

    def at(self, x: sympy.Expr) -> sympy.Expr:
        cases = [(p.expr.xreplace({self.x: x}), True if p.high is oo else x < p.high) for p in self.parts]
        return sympy.Piecewise(*cases)

    @property
    def steps(self) -> bool:
        """Whether every piece is a constant."""
        return not any(piece.expr.has(self.x) for piece in self.parts)

    @functools.cached_property
    def jumps(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """Where the function jumps, and by how much."""
        pairs = itertools.pairwise(self.parts)
        sizes = [(a.high, self.side(b, a.high, "+") - self.side(a, a.high, "-")) for a, b in pairs]
        return [(at, size) for at, size in sizes if size != 0 and (size.free_symbols or abs(typical(size)) > 1e-14)]

    def side(self, piece: Piece, at: sympy.Expr, direction: str) -> sympy.Expr:
        value = piece.expr.subs(self.x, at)
        return sympy.limit(piece.expr, self.x, at, direction) if value.has(S.NaN, S.ComplexInfinity) else value

    def mirrors(self, other: "Pieces") -> bool:
        """Whether this function at -x is `other` at x."""
        return len(self.parts) == len(other.parts) and all(
            -a.high == b.low and sympy.expand(a.expr.subs(self.x, -self.x) - b.expr) == 0
            for a, b in zip(reversed(self.parts), other.parts, strict=True)
        )

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The function on a fine grid, from left to right."""
        grids = [_grid(piece) for piece in self.parts]
        values = [_values(piece.expr, self.x, grid).value for piece, grid in zip(self.parts, grids, strict=True)]
        return np.concatenate(grids), np.concatenate(values)

    def smoothed(self, order: int, mean: sympy.Symbol, variance: sympy.Symbol) -> sympy.Expr:
        """The average over a Gaussian x, differentiated `order` times with respect to its mean.

        The derivative acts on the Gaussian kernel, so jumps count. It is then moved back by parts
        where that is possible, since the kernel's own derivative cancels as the variance vanishes.
        """
        width = sqrt(variance)
        closed = [p for p in self.parts if p.expr.is_polynomial(self.x)]
        flat = [_polynomial_average(p, self.x, mean, width) for p in closed]
        curved = self.map(lambda e: S.Zero if e.is_polynomial(self.x) else e).at(mean + width * s)
        rest = Average(curved, s)
        if len(self.parts) == 1 and curved.has(H, sympy.exp) and not (whole := rest.doit()).has(Average):
            return whole.replace(H, lambda u: H(_standardised(u, mean))).diff(mean, order)
        if order == 0:
            return sympy.Add(*flat, rest)
        slope = self.map(lambda e: e.diff(self.x))
        if not all(
            slope.side(p, end, d).is_finite is not False
            for p in slope.parts
            for end, d in ((p.low, "+"), (p.high, "-"))
            if end.is_finite is not False
        ):
            hermite = sympy.hermite_prob(order, s)
            return Average(hermite * self.at(mean + width * s), s) / width**order
        kernels = (size * phi((at - mean) / width) / width for at, size in self.jumps)
        return sympy.Add(*kernels).diff(mean, order - 1) + slope.smoothed(order - 1, mean, variance)


def typical(expr: sympy.Expr) -> float:
    """The value of a constant; unset symbols take a typical value."""
    expr = sympy.sympify(expr).subs(dict.fromkeys(sympy.sympify(expr).free_symbols, _TYPICAL))
    return float(expr) if expr.is_Number else float(compiled((), expr)(FLOATS)[0])


def _polynomial_average(piece: Piece, x: sympy.Symbol, mean: sympy.Expr, width: sympy.Expr) -> sympy.Expr:
    """By Taylor's formula about the mean, and the recurrence of truncated Gaussian moments."""
    ends = [(side, (end - mean) / width) for side, end in ((1, piece.low), (-1, piece.high)) if not end.is_infinite]
    limits = (end if end.is_infinite else (end - mean) / width for end in (piece.low, piece.high))
    moments = [S.Zero, Mass(*limits) if ends else S.One]
    total, derivative = S.Zero, piece.expr
    while derivative != 0:
        k = len(moments) - 1
        total += derivative.subs(x, mean) * width ** (k - 1) / sympy.factorial(k - 1) * moments[-1]
        moments.append((k - 1) * moments[-2] + sum(side * u ** (k - 1) * phi(u) for side, u in ends))
        derivative = derivative.diff(x)
    return total


def _standardised(u: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """A linear function as a distance over one square root, in which the variances add."""
    slope = u.diff(x)
    number, rest = slope.as_coeff_Mul()
    if slope.has(x) or not all(factor.is_Pow and abs(factor.exp) == S.Half for factor in sympy.Mul.make_args(rest)):
        return u  # its sign may depend on a parameter
    return sympy.sign(number) * (x + sympy.cancel(u.subs(x, 0) / slope)) / sqrt(sympy.expand(slope**-2))


def _indicator(condition: sympy.Basic) -> sympy.Expr:
    return sympy.Piecewise((1, condition), (0, True))


def _tamed(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """Write sigmoidal functions by their tails, so that a probability near zero keeps its digits."""
    if not expr.has(x):
        return expr
    tails = expr.replace(sympy.erf, lambda u: 2 * H(-sqrt(2) * u) - 1).replace(sympy.erfc, lambda u: 2 * H(sqrt(2) * u))
    tails = overflow_safe(tails.replace(sympy.tanh, lambda u: 2 * Sigmoid(2 * u) - 1))
    return sympy.expand_mul(tails, deep=False) if tails != expr else expr


def _cut(piece: Piece, x: sympy.Symbol) -> list[Piece]:
    """Resolve the innermost switch on each side of its zeros, and go on with what remains."""
    switches = [e for e in sympy.postorder_traversal(piece.expr) if isinstance(e, _SWITCHES) and x in e.free_symbols]
    if not switches:
        if piece.expr.has(sympy.floor, sympy.ceiling, sympy.Mod, sympy.DiracDelta):
            raise ValueError(f"{piece.expr} does not have finitely many smooth pieces; write it as a Piecewise")
        return [piece]
    switch = switches[0]
    binary = isinstance(switch, Relational | sympy.Max | sympy.Min)
    u = switch.args[0] - switch.args[1] if binary else switch.args[0]
    edges = [piece.low, *_zeros(u, x, piece), piece.high]
    found = []
    for low, high in itertools.pairwise(edges):
        values = _values(u, x, _grid(Piece(low, high, u)))
        side = int(np.sign(values.sign().sum()))
        found += _cut(Piece(low, high, piece.expr.xreplace({switch: _resolved(switch, side)})), x)
    return found


def _resolved(switch: sympy.Basic, side: int) -> sympy.Basic:
    if isinstance(switch, Relational):
        return switch.func(side, 0)
    if isinstance(switch, sympy.Max | sympy.Min):
        first_wins = (side > 0) == isinstance(switch, sympy.Max)
        return switch.func(switch.args[0 if first_wins else 1], *switch.args[2:])
    return side * switch.args[0] if isinstance(switch, sympy.Abs) else switch.func(side, *switch.args[1:])


def _zeros(u: sympy.Expr, x: sympy.Symbol, within: Piece) -> list[sympy.Expr]:
    """Where u changes sign: in closed form if it has a simple one, and else as a root in a bracket."""
    if u.is_polynomial(x) and sympy.degree(u, x) <= 2:
        low, high = typical(within.low), typical(within.high)
        real = [r for r in sympy.roots(sympy.Poly(u, x)) if not r.has(sympy.I)]
        return sorted((r for r in real if low < typical(r) < high), key=typical)
    grid = _grid(Piece(within.low, within.high, u))
    signs = _values(u, x, grid).sign()
    grid, signs = grid[signs != 0], signs[signs != 0]
    changes = np.nonzero(signs[1:] != signs[:-1])[0]
    if len(changes) > MAX_PIECES:
        raise ValueError(f"{u} changes sign more than {MAX_PIECES} times: too many breakpoints")
    found = []
    for i in changes:
        unknown = sympy.Symbol("x", real=True)
        low, high = (sympy.Rational(f"{grid[j]:.15g}") for j in (i, i + 1))
        root = Root(u.subs(x, unknown), unknown, low, high)
        simple = sympy.Rational(0 if low < 0 < high else typical(root)).limit_denominator(1000)
        found.append(simple if sympy.simplify(u.subs(x, simple).rewrite(sympy.erfc)) == 0 else root)
    return found


def _grid(piece: Piece) -> np.ndarray:
    """Points strictly inside a piece, dense near zero, near its ends and at its features."""
    low, high = typical(piece.low), typical(piece.high)
    near = np.geomspace(1e-9, 1, 60) * min(high - low, 1)
    marks = (mark for x in piece.expr.free_symbols & {z, margin} for mark in landmarks(piece.expr, x))
    with np.errstate(all="ignore"):
        narrow = [typical(centre) + typical(width) * np.linspace(-8, 8, 161) for centre, width in marks]
    grid = np.unique(np.concatenate([_GRID, low + near, high - near, *narrow]))
    return grid[(grid > low) & (grid < high)]


def _values(expr: sympy.Expr, x: sympy.Symbol, grid: np.ndarray) -> Any:
    expr = expr.subs(dict.fromkeys(expr.free_symbols - {x}, _TYPICAL))
    tracked = Tracked(FLOATS)
    with np.errstate(all="ignore"):
        return compiled((x,), expr)(tracked, tracked.rounded(grid))[0].map(lambda a: np.broadcast_to(a, grid.shape))
