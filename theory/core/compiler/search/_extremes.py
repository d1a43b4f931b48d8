"""Where the arguments of a formula's functions are largest and least in a box.

A feature that is narrow in several symbols at once lies around such a point, and a line through the box would miss it.
"""

import heapq
import itertools
from collections.abc import Iterator, Mapping

import sympy

from . import _intervals as iv
from ._cells import Given, interval
from ._enclosure import Bounds
from ._intervals import INF, NIL, Interval, Real
from ._nested import NestedEnclosure
from ._tree import Node, NotReal, descendants, node

MAX_BOXES = 400  # that are divided, for each argument and direction
_CLOSE = 1e-3  # of the extreme value, which is near enough to it
_AT_THE_END = 2.0**-20  # of a range
Box = tuple[Interval, ...]


def extremes(
    expr: sympy.Expr, ranges: Mapping[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]], given: Given
) -> Iterator[dict[sympy.Symbol, sympy.Rational]]:
    """The points, of the symbols with finite `ranges` that each argument holds. Corners are left out."""
    for argument in dict.fromkeys(filter(None, map(_telling, descendants(node(expr))))):
        symbols = sorted(argument.symbols & ranges.keys(), key=str)
        for side in (1, -1) if symbols[1:] else ():
            with iv.precision(320):
                still = {x: Bounds(interval(value)) for x, value in given.items()}
                found = _highest(argument, side, {x: interval(ranges[x]) for x in symbols}, still)
            if found:
                yield {x: iv.to_rational(value) for x, value in zip(symbols, found, strict=True)}


def _telling(part: Node) -> Node | None:
    """A function's argument; or a product of functions or a joint condition, which peaks where two ridges cross."""
    if part.kind in ("function", "extreme", "relation", "step"):
        return part.parts[-1]
    if part.kind == "logic" and part.parts[1:]:
        return node(sympy.Piecewise((1, part.expr), (0, True)))
    if part.kind == "product" and sum(len(x.symbols) > 1 and not x.expr.is_polynomial() for x in part.parts) > 1:
        return part
    return None


def _highest(
    part: Node, side: int, ranges: Mapping[sympy.Symbol, Interval], still: Mapping[sympy.Symbol, Bounds]
) -> list[Real] | None:
    """Branch and bound on `side` times the part: the box that may reach highest is halved."""
    whole, count = tuple(ranges.values()), itertools.count()

    def over(box: Box, along: sympy.Symbol | None = None) -> Bounds:
        spans = zip(ranges, box, strict=True)
        given = {x: Bounds(span, (iv.width(span),) * 2 if x == along else iv.ZERO) for x, span in spans}
        return NestedEnclosure({**still, **given})(part)

    def judged(box: Box) -> tuple[Real, int, Real, Box]:
        """Minus how high it may reach; its turn, so that of equals the largest goes first; its central value."""
        try:
            bounds, centre = [over(box, x) for x in ranges], over(tuple((x, x) for x in _centre(box))).range
        except NotReal:
            return INF, 0, -INF, box
        top, value = max(side * x for x in bounds[0].range), min(side * x for x in centre)
        if value > -INF and not any(x.hidden for x in bounds):  # the slopes then bound it more tightly
            top = min(top, value + sum(iv.most(x.slope) for x in bounds) / 2)
        return -top, next(count), value, box

    waiting, best, where = [judged(whole)], -INF, whole
    for _ in range(MAX_BOXES):
        reach, _, value, box = heapq.heappop(waiting)
        if value > best:
            best, where = value, box
        if _is_corner(box, whole):
            return None
        if -reach - best <= _CLOSE * (abs(best) if best > -INF else NIL) and box is not whole:
            break
        k = max(range(len(box)), key=lambda k: iv.width(box[k]) / iv.width(whole[k]))
        for half in itertools.pairwise((box[k][0], _centre(box)[k], box[k][1])):
            heapq.heappush(waiting, judged((*box[:k], half, *box[k + 1 :])))
    return None if best == -INF or _is_corner(where, whole, 0.1) else _centre(where)


def _centre(box: Box) -> list[Real]:
    return [(low + high) / 2 for low, high in box]


def _is_corner(box: Box, whole: Box, share: float = _AT_THE_END) -> bool:
    pairs = zip(box, whole, strict=True)
    return all((a[0] == b[0] or a[1] == b[1]) and iv.width(a) < share * iv.width(b) for a, b in pairs)
