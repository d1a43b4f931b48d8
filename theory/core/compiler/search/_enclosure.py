"""Bounds on a formula over one cell: its range, its slope, and how much of it could hide between samples.

A function is *resolved* on a cell if its argument moves by less than the function's own scale there, and a switch if
it does not flip. A formula is then a resolved one plus a remainder, whose size is carried along as `hidden`.
"""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import gmpy2
import sympy

from ...symbolic import shown
from . import _functions
from . import _intervals as iv
from ._functions import BETWEEN, Function, X
from ._intervals import INF, LINE, NIL, UNIT, ZERO, Interval, Real
from ._tree import Node, NotReal, node, number

_RELATIONS: dict[str, Callable[[int, int], bool]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne},
}


class Bounds(NamedTuple):
    """`slope` is per width of the cell. It is the very object ZERO for what does not vary along the cell."""

    range: Interval
    slope: Interval = ZERO
    hidden: Real = NIL


def _is_far(f: Function, u: Interval) -> bool:
    """Whether the argument keeps far from 1 in size, on one side, and within the square of that distance."""
    small, large = iv.least(u), iv.most(u)
    return bool((small > 30 and large < small**2) or (not f.entire and large < 1e-3 and small > large**2))


class Enclosure:
    """The bounds of each part of a formula with no average in it, given those of its symbols.

    `ends` are the enclosures at the two ends of the cell. With `at_point`, a switch that is exactly at its
    threshold takes both sides. `lenient` lets an argument that is far out, and moves one way, take long strides.
    """

    def __init__(
        self,
        given: Mapping[sympy.Symbol, Bounds],
        ends: tuple["Enclosure", "Enclosure"] | None = None,
        *,
        at_point: bool = False,
        lenient: bool = False,
        inside: tuple["Enclosure | None", sympy.Symbol | None] = (None, None),
        frozen: frozenset[Node] = frozenset(),
    ) -> None:
        self.given, self._ends, self._at_point, self.lenient = given, ends, at_point, lenient
        (self._outer, self._bound), self._frozen = inside, frozen
        self._known: dict[Node, Any] = {}
        self.flips: list[tuple[Node, Real]] = []  # the arguments of switches that may flip, with their thresholds
        self.maybe_unreal = False

    def __call__(self, part: Node) -> Any:
        found = self._known.get(part, self)
        if found is self:
            shared = self._outer and self._bound not in part.symbols and BETWEEN not in part.symbols
            found = self._outer(part) if self._outer and shared else getattr(self, "_" + part.kind)(part)
            self._known[part] = found = Bounds(found.range) if part in self._frozen else found
        return found

    def _symbol(self, part: Node) -> Bounds:
        return Bounds((NIL, UNIT)) if part.expr is BETWEEN else self.given[part.expr]

    def _number(self, part: Node) -> Bounds:
        return Bounds(number(part.expr, iv.bits()))

    def _sum(self, part: Node) -> Bounds:
        (total, slope, hidden), *others = map(self, part.parts)
        for term in others:
            total, hidden = iv.add(total, term.range), hidden + term.hidden
            if term.slope is not ZERO:
                slope = iv.add(slope, term.slope)
        if part.other:
            total = iv.meet(total, self(part.other).range)
        return self._tightened(part, total, slope, hidden)

    def _product(self, part: Node) -> Bounds:
        (total, slope, hidden), *others = map(self, part.parts)
        for factor, rise, lost in others:
            if slope is not ZERO:
                slope = iv.times(slope, factor)
            if rise is not ZERO:
                slope = iv.add(slope, iv.times(total, rise))
            if hidden or lost:
                hidden = iv.product(hidden, iv.most(factor)) + iv.product(lost, iv.most(total))
            total = iv.times(total, factor)
        return self._tightened(part, total, slope, hidden)

    def _tightened(self, part: Node, total: Interval, slope: Interval, hidden: Real) -> Bounds:
        """By the mean value theorem from each end, which is exact for what is monotone."""
        if part.repeats and self._ends and slope is not ZERO and iv.most(slope) < INF:
            first, last = (end.range(part) for end in self._ends)
            if slope[0] < 0 < slope[1]:
                half = slope[0] / 2, slope[1] / 2
                first, last = iv.add(first, half), iv.add(last, iv.negative(half))
            total = iv.meet(total, iv.hull(first, last))
        return Bounds(total, slope, hidden and min(hidden, iv.width(total)))

    def range(self, part: Node) -> Interval:
        """The whole line where there is no real value."""
        try:
            return self(part).range
        except NotReal:
            return LINE

    def _function(self, part: Node) -> Bounds:
        return self._applied(part, part.detail, self(part.parts[0]))

    def _power(self, part: Node) -> Bounds:
        base, exponent, by_logarithm = part.parts
        (low, high), slope, _ = self(exponent)
        if slope is ZERO and low == high and gmpy2.is_integer(low) and abs(low) < 2**53:
            return self._applied(part, _functions.power(sympy.Integer(int(low))), self(base)) if low else Bounds(iv.ONE)
        return self(by_logarithm)

    def _applied(self, part: Node, f: Function, argument: Bounds) -> Bounds:
        u, rise, hidden = argument
        if u[0] < f.domain[0] or u[1] > f.domain[1]:
            if u[1] < f.domain[0] or u[0] > f.domain[1]:
                raise NotReal(f"{shown(part.expr)} is not real")
            u, self.maybe_unreal = iv.meet(u, f.domain), True
        value = f.range(u)
        if not (value[0] < INF and value[1] > -INF):  # as the logarithm of zero
            value = LINE
        if rise is ZERO:
            return Bounds(value)
        steepness = value if part.expr.func is sympy.exp else Enclosure({X: Bounds(u)}).range(node(f.slope))
        if f.domain is LINE and u[0] < 0 < u[1] and value == LINE:  # it jumps across a pole
            steepness = LINE
        slope, stride = iv.times(steepness, rise), f.stride(u)
        if self.lenient and iv.least(rise) and _is_far(f, u):
            stride = INF
        if min(iv.width(u), iv.most(rise)) <= stride and iv.most(value) < INF:
            return Bounds(value, slope, hidden and min(iv.product(hidden, iv.most(steepness)), iv.width(value)))
        return Bounds(value, slope, min(iv.width(value), iv.most(slope)))

    def _sign(self, part: Node, threshold: Real = NIL) -> int | None:
        """The sign of a switch's argument, if it has only one. What is resolved touches zero only at points."""
        (low, high), slope, hidden = self(part)
        if low > threshold or high < threshold:
            return 1 if low > threshold else -1
        if low == high and not self._at_point:
            return 0
        if slope is not ZERO and not hidden and threshold in (low, high):
            return 1 if low == threshold else -1
        if slope is not ZERO:
            self.flips.append((part, threshold))
        return None

    def _either(self, ways: list[Bounds], switches: tuple[Node, ...]) -> Bounds:
        """One of several values; it jumps between them unless the switches stand still along the cell."""
        value = iv.hull(*(way.range for way in ways))
        if any(map(self._moves, switches)):
            return Bounds(value, LINE, iv.width(value))
        slopes = [way.slope for way in ways]
        slope = ZERO if all(x is ZERO for x in slopes) else iv.hull(*slopes)
        return Bounds(value, slope, max(way.hidden for way in ways))

    def _moves(self, switch: Node) -> bool:
        if switch.kind in ("logic", "relation"):
            return self(switch) is None and any(map(self._moves, switch.parts))
        return self(switch).slope is not ZERO

    def _step(self, part: Node) -> Bounds:
        side = self._sign(part.parts[0])
        return (
            self._either(list(map(Bounds, part.detail)), part.parts) if side is None else Bounds(part.detail[side + 1])
        )

    def _floor(self, part: Node) -> Bounds:
        low, high = self(part.parts[0]).range
        bottom, top = gmpy2.rint_floor(low), gmpy2.rint_floor(high)
        if self._at_point and bottom == low:
            bottom -= 1
        if bottom == top or (top - bottom == 1 and self._sign(part.parts[0], top) == -1):
            return Bounds((bottom, bottom))
        return self._either([Bounds((bottom, top))], part.parts)

    def _extreme(self, part: Node) -> Bounds:
        *ways, gap = part.parts
        if (side := self._sign(gap)) is not None:
            return self(ways[(side > 0) != part.detail])
        a, b = map(self, ways)
        value: Any = tuple(map(max if part.detail else min, a.range, b.range))
        value = iv.absolute(a.range) if isinstance(part.expr, sympy.Abs) else value
        if self(gap).slope is ZERO:
            return self._either([a, b], ())._replace(range=value)
        return Bounds(value, iv.hull(a.slope, b.slope), iv.width(value))

    def _relation(self, part: Node) -> bool | None:
        side = self._sign(part.parts[0])
        return None if side is None else _RELATIONS[part.detail](side, 0)

    def _logic(self, part: Node) -> bool | None:
        if not part.parts:
            return bool(part.expr)
        verdicts = set(map(self, part.parts))
        if isinstance(part.expr, sympy.Not):
            return None if None in verdicts else False in verdicts
        decisive = isinstance(part.expr, sympy.Or)
        return decisive if decisive in verdicts else None if None in verdicts else not decisive

    def possible(self, part: Node) -> list[Node]:
        """The cases that may apply."""
        found = []
        for value, condition in zip(part.parts[::2], part.parts[1::2], strict=True):
            if self(condition) is not False:
                found.append(value)
            if self(condition):
                return found
        if not found:
            raise NotReal(f"no case of {shown(part.expr)} applies")
        self.maybe_unreal = True
        return found

    def _cases(self, part: Node) -> Bounds:
        cases, ways = self.possible(part), []
        if len(cases) == 1:
            return self(cases[0])
        for case in cases:
            try:
                ways.append(self(case))
            except NotReal:
                self.maybe_unreal = True
        last = 2 * part.parts[::2].index(cases[-1])
        return self._either(ways or [Bounds(LINE)], part.parts[1 : max(last, 2) : 2])

    def within(self, variable: sympy.Symbol, bounds: Bounds, frozen: frozenset[Node] = frozenset()) -> Self:
        """The enclosure of an integrand, with bounds on its variable too. The parts in `frozen` have no slope."""
        given = {**self.given, variable: bounds}
        return type(self)(given, lenient=self.lenient, inside=(self, variable), frozen=self._frozen | frozen)
