"""A function of the field, cut where it turns, and again wherever another field begins to share its values."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sympy
from sympy import S

from ...core import Mpf, Root, compiled, digits_arithmetic, plain, shown, z
from ...core.compiler.landmarks import values_on
from .breakpoints import Piece, grid_of, smooth_parts
from .pieces import Pieces
from .stand_ins import Assumptions, typical

MAX_RUNS = 8
_DIGITS, _SAME = 80, 60  # two values are taken to be one if so many of their digits agree


@dataclass(frozen=True)
class Run:
    """Where a function is smooth and strictly monotone. It goes from the value `first` to the value `last`."""

    low: sympy.Expr
    high: sympy.Expr
    expr: sympy.Expr
    first: sympy.Expr
    last: sympy.Expr

    @property
    def slope(self) -> sympy.Expr:
        """With its steps written by their tails, so that it keeps its digits where it is tiny."""
        return _slope(self.expr)

    def takes(self, value: sympy.Expr) -> bool:
        """Whether it does so strictly between its ends."""
        return _compared(self.first, value) * _compared(value, self.last) > 0

    def covers(self, other: "Run") -> bool:
        return all(_compared(self.first, x) * _compared(x, self.last) >= 0 for x in (other.first, other.last))

    def cut(self, levels: list[sympy.Expr]) -> Iterator["Run"]:
        """At each of these values that it takes."""
        inside = sorted(filter(self.takes, levels), key=_number, reverse=_compared(self.first, self.last) > 0)
        places = [self.low, *map(self._field_of, inside), self.high]
        for ends, values in zip(*map(itertools.pairwise, (places, [self.first, *inside, self.last])), strict=True):
            yield Run(ends[0], ends[1], self.expr, *values)

    def _field_of(self, value: sympy.Expr) -> sympy.Expr:
        if not (slope := self.expr.diff(z)).has(z):
            return (value - self.expr.subs(z, 0)) / slope
        if typical(self.low) < 0 < typical(self.high) and not _compared(self.expr.subs(z, 0), value):
            return S.Zero
        unknown = sympy.Dummy("x", real=True)  # the value may hold a root of its own
        return Root(self.expr.subs(z, unknown) - value, unknown, self.low, self.high)

    def mirrored_in(self, other: "Run") -> sympy.Expr | None:
        """The field of equal value on another run, if that is a linear function of z."""
        slope = other.expr.diff(z)
        if not (slope.has(z) or self.expr.diff(z).has(z)):
            return sympy.expand((self.expr - other.expr.subs(z, 0)) / slope)
        turns = (end for run in (self, other) for end in (run.low, run.high) if end.is_finite and not end.has(Root))
        images = (2 * centre - z for centre in dict.fromkeys([S.Zero, *turns]))
        fitting = (x for x in images if sympy.expand(other.expr.subs(z, x) - self.expr) == 0)
        middle = {z: sympy.Rational(_middle(self))}
        return next((x for x in fitting if typical(other.low) < typical(x, middle) < typical(other.high)), None)


@functools.lru_cache(maxsize=64)
def sharing(f: Pieces) -> list[tuple[Run, tuple[Run, ...]]]:
    """The parts of the line on which f is not constant, each with the other runs that take all of its values."""
    runs = runs_of(f)
    found = []
    for run in runs:
        others = [other for other in runs if other is not run]
        levels: list[sympy.Expr] = []
        for level in (x for other in others for x in (other.first, other.last)):
            levels += [level] if all(_compared(level, known) for known in levels) else []
        found += [(part, tuple(other for other in others if other.covers(part))) for part in run.cut(levels)]
    return found


def runs_of(f: Pieces) -> list[Run]:
    found = []
    for piece in (part for part in f.parts if part.expr.has(z)):
        for low, high in itertools.pairwise([piece.low, *_cuts(piece), piece.high]):
            found.append(Run(low, high, piece.expr, _value(piece.expr, low, "+"), _value(piece.expr, high, "-")))
            _require_monotone(found[-1])
    if len(found) > MAX_RUNS and not all(piece.expr.diff(z).is_number for piece in f.parts):
        raise _too_many(f.at(z))
    return found


@functools.lru_cache(maxsize=256)
def _slope(expr: sympy.Expr) -> sympy.Expr:
    return Pieces.of(expr, z).parts[0].expr.diff(z)


def _too_many(expr: sympy.Expr) -> ValueError:
    return ValueError(
        f"with no noise, f may have {MAX_RUNS} monotone branches at most, and {shown(plain(expr))} has more"
    )


def _cuts(piece: Piece) -> list[sympy.Expr]:
    """Where it has a pole, or its slope vanishes or has one."""
    slope = _slope(piece.expr)
    watched = [x.base for x in slope.atoms(sympy.Pow) if x.has(z) and x.exp.is_negative]
    watched += [x for x, _ in sympy.sqf_list(slope, z)[1]] if slope.is_polynomial(z) else [slope]
    found = [S.Zero] if typical(piece.low) < 0 < typical(piece.high) and slope.subs(z, 0) == 0 else []
    for u in dict.fromkeys(watched):
        try:
            parts = list(smooth_parts(Piece(piece.low, piece.high, sympy.sign(u, evaluate=False)), z, Assumptions({})))
        except ValueError:
            raise _too_many(piece.expr) from None
        found += [part.high for part in parts[:-1] if all(_compared(part.high, known) for known in found)]
    return sorted(found, key=_number)


def _value(expr: sympy.Expr, at: sympy.Expr, side: str) -> sympy.Expr:
    if at.is_infinite or (value := expr.subs(z, at)).has(S.NaN, S.ComplexInfinity):
        value = sympy.limit(plain(expr), z, at, side)
    if value.has(sympy.Limit, sympy.AccumBounds, S.NaN, S.ComplexInfinity, sympy.I):
        raise ValueError(f"with no noise, f needs a real limit at z = {shown(at)}, and {shown(plain(expr))} has none")
    return value


def _require_monotone(run: Run) -> None:
    """A pole that no cut has found, as in tan z, shows as a step back."""
    values = values_on(run.expr, z, grid_of(Piece(run.low, run.high, run.expr), np.empty(0)))
    steps, errors = np.diff(values.value) * _compared(run.last, run.first), values.error[1:] + values.error[:-1]
    if not _compared(run.first, run.last) or (steps < -10 * errors).any():
        raise _too_many(run.expr)


def _middle(run: Run) -> float:
    low, high = typical(run.low), typical(run.high)
    return (low + high) / 2 if np.isfinite(high - low) else float(np.clip(0, low + 1, high - 1))


@functools.lru_cache(maxsize=1024)
def _number(constant: sympy.Expr) -> Mpf:
    return compiled((), constant)(digits_arithmetic(_DIGITS))[0]


def _compared(a: sympy.Expr, b: sympy.Expr) -> int:
    """The sign of a - b, for constants that may be infinite."""
    x, y = _number(a), _number(b)
    if x == y or (not (a.is_infinite or b.is_infinite) and abs(x - y) * 10**_SAME < max(abs(x), abs(y))):
        return 0
    return 1 if x > y else -1
