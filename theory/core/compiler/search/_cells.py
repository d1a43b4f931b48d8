"""Cells of a line, and how one is divided."""

import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import gmpy2
import sympy

from . import _intervals as iv
from ._enclosure import Bounds, Enclosure
from ._intervals import INF, NIL, UNIT, Interval, Real
from ._nested import NestedEnclosure
from ._tree import Node, descendants, node

_MAX_SCALE_BITS = 4000
Given = Mapping[sympy.Symbol, object]  # for each other symbol a number, or a pair between which it ranges


@dataclass
class Cell:
    """`crossing`, if known, is a narrower stretch that holds every point at which some switch flips."""

    low: Real
    high: Real
    width: Real
    bounds: Bounds
    ends: tuple[Interval, Interval]
    crossing: Interval | None
    maybe_unreal: bool


class Line:
    """A formula along the variable x, to be followed to `digits` digits."""

    def __init__(self, expr: sympy.Expr, x: sympy.Symbol, given: Given, digits: int, lenient: bool = False) -> None:
        self.root, self.x, self._given, self._lenient = node(expr), x, given, lenient
        self.tolerance = UNIT / gmpy2.mpz(10) ** digits
        self._points: dict[tuple[Real, int], Enclosure] = {}
        self._base = math.ceil(digits * math.log2(10))
        self._scales = _scale_bits(self.root, given)
        # Fine enough for the inverse square root to weigh nothing, on the least scale that its numbers can set.
        self._finest = gmpy2.exp2(-(5 * self._base // 2 + 2 * self._scales + 32))

    def precision(self, low: Real = NIL, high: Real = UNIT) -> gmpy2.context:
        """More bits for a narrower cell, since (1 - cos x) / x**2 loses twice those of x."""
        span = high - low
        depth = max(0, max(gmpy2.get_exp(max(-low, high)), 0) - gmpy2.get_exp(span)) if 0 < span < INF else 0
        return iv.precision(64 * ((self._base + self._scales + max(3 * depth - 48, 0)) // 64 + 2))

    def given(self) -> dict[sympy.Symbol, Bounds]:
        return {symbol: Bounds(interval(value)) for symbol, value in self._given.items()}

    def at(self, x: Real) -> Enclosure:
        key = x, iv.bits()
        if key not in self._points:
            self._points[key] = NestedEnclosure({**self.given(), self.x: Bounds(iv.point(x))}, at_point=True)
        return self._points[key]

    def cell(self, low: Real, high: Real) -> Cell:
        with self.precision(low, high):
            ends, span = (self.at(low), self.at(high)), iv.add(iv.point(high), iv.negative(iv.point(low)))
            along = Bounds(iv.hull(iv.point(low), iv.point(high)), span)
            inside = NestedEnclosure({**self.given(), self.x: along}, ends, lenient=self._lenient)
            bounds, crossing = inside(self.root), None
            for switch, threshold in inside.flips[:1]:  # one step of the interval Newton method
                slope, gap = inside(switch).slope, iv.add(iv.point(threshold), iv.negative(ends[0].range(switch)))
                if iv.least(slope):
                    crossing = iv.add(iv.point(low), iv.times(iv.times(gap, iv.reciprocal(slope)), span))
            values = ends[0].range(self.root), ends[1].range(self.root)
            return Cell(low, high, span[1], bounds, values, crossing, inside.maybe_unreal)

    def is_sliver(self, cell: Cell) -> bool:
        """Whether it is too narrow to divide: what is unresolved there is a jump or a singularity."""
        return bool(cell.width <= self._finest * max(1, -cell.low, cell.high))

    def divided(self, cell: Cell) -> list[tuple[Real, Real]]:
        low, high = cell.low, cell.high
        with self.precision(low, high):
            cuts = [(low + high) / 2]
            if low * high > 0 and max(low / high, high / low) > 16 and cell.width > 64:
                cuts = [gmpy2.sign(low) * gmpy2.sqrt(low * high)]
            elif low < 0 < high:
                cuts = [NIL]
            if cell.crossing and iv.width(cell.crossing) < cell.width / 4:
                margin = cell.width * 2.0**-48
                near = (cell.crossing[0] - margin, cell.crossing[1] + margin)
                cuts = [x for x in near if low < x < high] or cuts
        return list(itertools.pairwise([low, *cuts, high]))


def interval(value: object) -> Interval:
    if isinstance(value, tuple):
        return interval(value[0])[0], interval(value[1])[1]
    if isinstance(value, sympy.Expr):
        return iv.point(float(value)) if value.is_infinite else NestedEnclosure({}).range(node(value))
    return iv.point(iv.from_mpmath(value) if type(value).__name__ == "mpf" else value)


def _scale_bits(root: Node, given: Given) -> int:
    """How far from 1 its numbers are, in bits."""
    with iv.precision(64):
        sizes = [iv.most(interval(value)) for value in given.values()]
        return min(max([_own_scale_bits(root), *map(_bits_from_one, sizes)]), _MAX_SCALE_BITS)


@functools.lru_cache(maxsize=1024)
def _own_scale_bits(root: Node) -> int:
    constants = (part for part in descendants(root) if not part.symbols and isinstance(part.expr, sympy.Expr))
    found = [0]
    for part in constants:
        found.append(_bits_from_one(iv.most(NestedEnclosure({}).range(part))))
        found.append(int(part.expr.q).bit_length() if part.expr.is_Rational else 0)
    return max(found)


def _bits_from_one(size: Real) -> int:
    return abs(gmpy2.get_exp(size)) if gmpy2.is_regular(size) else 0
