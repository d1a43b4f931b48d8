"""Bounds on a Gaussian average that stands inside the formula being searched."""

import functools
import itertools

import gmpy2
import sympy

from . import _intervals as iv
from ._enclosure import Bounds, Enclosure
from ._growth import Growth
from ._intervals import INF, LINE, NIL, UNIT, ZERO, Interval
from ._tree import Node, descendants, node

_EDGES = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 9, *(round(13 * 1.4**k) for k in range(20))]
_MAX_SHIFT = 3  # of the Gaussian, in standard deviations, along one cell
_MAX_SPLITS = 40
Sliding = tuple[Bounds, Bounds, frozenset[Node]] | None  # the slope and offset of an argument, and what it fixes


class NestedEnclosure(Enclosure):
    """The enclosure of any formula, which may hold averages."""

    def _average(self, part: Node) -> Bounds:
        """A feature that slides along the inner variable is smoothed, so that variable may slide with it."""
        found = _summed(self, part, None)
        for line, frozen in _lines(part) if found.hidden else ():
            scale, shift = map(self, line)
            if iv.most(scale.slope) + iv.most(shift.slope) <= _MAX_SHIFT * iv.least(scale.range) > 0:
                found = min(found, _summed(self, part, (scale, shift, frozen)), key=lambda bounds: bounds.hidden)
        return found


@functools.lru_cache(maxsize=256)
def _lines(part: Node) -> list[tuple[tuple[Node, Node], frozenset[Node]]]:
    """Each linear argument, by its slope and offset, with the parts that stay fixed while it does."""
    s = part.expr.args[1]
    linear = {
        x: (x.expr.diff(s), x.expr.subs(s, 0))
        for x in descendants(part.parts[0])
        if x.kind in ("sum", "product") and x.symbols > {s} and x.expr.is_polynomial(s) and not x.expr.diff(s).has(s)
    }
    found = {}
    for a, b in linear.values():
        along = (x for x, (c, d) in linear.items() if (c / a).is_number and sympy.expand(d - b * c / a).is_number)
        found[frozenset(along)] = (node(a), node(b))
    return [(line, frozen) for frozen, line in found.items()]


def _summed(outer: Enclosure, part: Node, sliding: Sliding) -> Bounds:
    body, s = part.parts[0], part.expr.args[1]

    def share(low: float, high: float) -> Bounds:
        value, rise, lost = _on(outer, body, s, (UNIT * low, UNIT * high), sliding)
        weight = _weight(*sorted((abs(low), abs(high))), iv.bits())
        return Bounds(iv.times(value, weight), iv.times(rise, weight), iv.product(lost, weight[1]))

    shares: dict[tuple[float, float], Bounds] = {}
    tails = []
    for side in (1, -1):
        for near, far in itertools.pairwise(_EDGES):
            ends = (near, far) if side > 0 else (-far, -near)
            shares[ends] = share(*ends)
            if far**2 > min(iv.bits(), 1000):
                growth = Growth.beyond(UNIT * side * far, s, outer)
                rest = growth.mass(body)
                if rest <= max(iv.most(x.range) for x in shares.values()) * gmpy2.exp2(40 - iv.bits()):
                    break
        low, high = growth(body).factor
        tails.append(Bounds((-rest if low < 0 else NIL, rest if high > 0 else NIL), ZERO, 2 * rest))
    # A logarithm or a quotient of the average needs its lower bound to be of the right size.
    for _ in range(_MAX_SPLITS if part.detail and all(x.range[0] >= 0 for x in shares.values()) else 0):
        (low, high), worst = max(shares.items(), key=lambda x: iv.width(x[1].range) * (x[0][1] - x[0][0] > 0.2))
        if high - low <= 0.2 or not sum(x.range[0] for x in shares.values()) < iv.width(worst.range) < INF:
            break
        del shares[low, high]
        shares |= {half: share(*half) for half in itertools.pairwise((low, (low + high) / 2, high))}
    ranges, slopes, lost = zip(*shares.values(), *tails, strict=True)
    total, hidden = functools.reduce(iv.add, ranges), sum(lost)
    if all(outer.given[symbol].slope is ZERO for symbol in part.symbols):
        return Bounds(total)
    return Bounds(total, functools.reduce(iv.add, slopes) if hidden < INF else LINE, hidden)


def _on(outer: Enclosure, body: Node, s: sympy.Symbol, cell: Interval, sliding: Sliding) -> Bounds:
    inner = outer.within(s, Bounds(cell))
    if sliding is None:
        found: Bounds = inner(body)
        outer.maybe_unreal |= inner.maybe_unreal
        return found
    scale, shift, frozen = sliding
    over, size = iv.reciprocal(scale.range), 1 + iv.most(cell)
    drift = iv.negative(iv.times(iv.add(shift.slope, iv.times(scale.slope, cell)), over))
    moved = iv.product(shift.hidden + scale.hidden * size, iv.most(over))
    value, rise, lost = outer.within(s, Bounds(cell, drift, moved), frozen)(body)
    # The density changes too, and the width of the cell.
    thinning = iv.negative(iv.add(iv.times(cell, drift), iv.times(scale.slope, over)))
    return Bounds(value, iv.add(rise, iv.times(value, thinning)), lost + iv.product(iv.most(value), moved * size))


@functools.lru_cache(maxsize=1024)
def _weight(near: float, far: float, bits: int) -> Interval:
    root = iv.power(iv.point(0.5), gmpy2.mpq(1, 2))
    first, last = (iv.monotone(gmpy2.erfc, iv.times(iv.point(x), root)) for x in (near, far))
    return iv.times(iv.add(first, iv.negative(last)), iv.point(0.5))
