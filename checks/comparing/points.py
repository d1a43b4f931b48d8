"""The points at which `same` compares: evenly spread, on every scale, and wherever a formula changes quickly."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from theory.core import exact
from theory.core.arithmetic.backends import has_doubles
from theory.core.compiler.landmarks import landmarks_in_doubles

POINTS = 64
_DECADES = 6  # either side of 1
_SLICES = 4  # settings of the other symbols at which the features along one are sought
_INSIDE = sympy.Rational(1237, 10**15)  # how near an end is tried; at the end itself a formula may be 0/0
Point = dict[str, sympy.Expr]
Spans = Mapping[str, "Span"]


@dataclass(frozen=True)
class Span:
    """The values of one symbol: an open interval, a single value, or the whole numbers from `low` to `high`."""

    low: sympy.Expr
    high: sympy.Expr
    whole: bool = False

    def __str__(self) -> str:
        low, high = (f"{float(end):.15g}".replace("inf", "oo") for end in (self.low, self.high))
        return low if self.low == self.high else f"({low}, {high})"

    def at(self, share: float) -> sympy.Expr:
        """An endless range is tried out to about a thousand."""
        if self.low == self.high:
            return self.low
        u, ends = exact(share), [end for end in (self.low, self.high) if end.is_finite]
        if len(ends) == 2 and self.whole:
            return sympy.ceiling(self.low) + sympy.floor(u * (sympy.floor(self.high) - sympy.ceiling(self.low) + 1))
        x = self.low + u * (self.high - self.low) if len(ends) == 2 else sum(ends)
        x += (0 if self.high.is_finite else u / (1 - u)) - (0 if self.low.is_finite else (1 - u) / u)
        return self.near(x, min(x - self.low, self.high - x, abs(x) or 1))

    def near(self, x: sympy.Expr, room: sympy.Expr) -> sympy.Expr:
        """A short decimal well within `room` of x. It keeps decimals, since whole numbers hide periodic terms."""
        if self.whole:
            return sympy.Min(sympy.Max(sympy.floor(x), sympy.ceiling(self.low)), sympy.floor(self.high))
        unit = sympy.Rational(10) ** min(math.floor(math.log10(room)) - 3, -3)
        return sympy.floor(x / unit) * unit


def spread(spans: Spans) -> list[Point]:
    """A fixed Latin square inside the ranges, with a point close to each end."""
    rng, columns = np.random.default_rng(0), {}
    for name, span in spans.items():
        shares = (np.arange(POINTS) + rng.uniform(0.2, 0.8, POINTS)) / POINTS
        shares[[0, -1]] = 1.0137e-3, 1 - 1.0137e-3
        columns[name] = [span.at(u) for u in [*rng.permutation(shares[1:-1]), *rng.permutation(shares[[0, -1]])]]
    return _distinct([{name: column[i] for name, column in columns.items()} for i in range(POINTS)])


def scales(spans: Spans, others: Sequence[Point]) -> list[Point]:
    """A point in each decade of the distance from either end and from zero, one symbol at a time."""
    found, rest = [], itertools.cycle(others)
    steps = [sympy.Rational(1237, 1000) * sympy.Rational(10) ** k for k in range(-_DECADES, _DECADES + 1)]
    for name, span in spans.items():
        origins = sorted(x for x in {span.low, span.high, sympy.S.Zero} if x.is_finite and span.low <= x <= span.high)
        for origin, step, side in itertools.product(origins, steps, (1, -1)):
            if span.low < origin + side * step < span.high:
                found.append(next(rest) | {name: span.near(origin + side * step, step)})
    return _distinct(found)


def corners(spans: Spans, others: Sequence[Point]) -> list[Point]:
    """Points just inside the corners of the ranges, and just inside each end at other values of the rest."""
    ends = {}
    for name, span in spans.items():
        room = min(span.high - span.low, 1) * _INSIDE
        ends[name] = [
            (span.near(end + side * room, room) if room else end) if end.is_finite else span.at(0.5 - side * 0.499)
            for end, side in ((span.low, 1), (span.high, -1))
        ]
    some = itertools.islice(itertools.product(*ends.values()), 256)
    found = [dict(zip(spans, corner, strict=True)) for corner in some]
    return _distinct(found + [point | {x: end} for x in spans for end in ends[x] for point in others[:2]])


def features(formulas: Sequence[sympy.Expr], spans: Spans, others: Sequence[Point]) -> list[Point]:
    """A point on each peak or steep step of the formulas, and one between each two of their breakpoints."""
    found = []
    for (name, span), point in itertools.product(spans.items(), others[: _SLICES if len(spans) > 1 else 1]):
        if span.low == span.high:
            continue
        along = {mark for formula in formulas for mark in marks(formula, name, point)}
        # A feature as wide as the spacing of the even points is met by those.
        seen = float(span.high - span.low) / POINTS
        places = [(c + side * w, w) for c, w in sorted(along) if 0 < w < seen for side in (-0.61, 0.37)]
        edges = sorted({c for c, w in along if not w and span.low < c < span.high})
        for a, b in itertools.pairwise([float(span.low), *edges, float(span.high)] if edges else []):
            a, b = (a if a > -np.inf else b - abs(b) - 1), (b if b < np.inf else a + abs(a) + 1)
            places.append((a + 0.437 * (b - a), b - a))
        for x, room in places:
            # Two breakpoints that differ only by rounding are one.
            if room > max(1e-13 * abs(x), 1e-290) and span.low < (near := span.near(exact(x), exact(room))) < span.high:
                found.append(point | {name: near})
    return _distinct(found)


def marks(formula: sympy.Expr, name: str, point: Point) -> Iterator[tuple[float, float]]:
    """The centre and width of each feature along one symbol; a breakpoint has no width."""
    along = formula.subs({x: point[x.name] for x in formula.free_symbols if x.name != name})
    # The search tries thousands of points, too many for a function that only mpmath has. Its argument stands in.
    along = along.replace(_is_slow, lambda call: sympy.Add(*call.args))
    for symbol in along.free_symbols:
        yield from (mark for mark in landmarks_in_doubles(along, symbol) if all(abs(x) < 1e290 for x in mark))


def _is_slow(e: sympy.Basic) -> bool:
    return isinstance(e, sympy.Function) and not (e.is_Piecewise or has_doubles(e.func))


def _distinct(points: Sequence[Point]) -> list[Point]:
    return list({tuple(point.values()): point for point in points}.values())
