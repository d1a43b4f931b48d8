"""The search of a stretch of the line for whatever a formula does there, however narrowly."""

import collections
import itertools
from collections.abc import Mapping, Sequence

import gmpy2
import sympy

from . import _intervals as iv
from ._cells import Cell, Given, Line, interval
from ._enclosure import Bounds
from ._intervals import INF, NIL, UNIT, Real
from ._nested import NestedEnclosure
from ._tree import NotReal, node

MAX_CELLS = 4000
_FARTHEST = 1e300
_FLOOR = 1e-30  # values this far below the largest one, or below 1, need no relative accuracy


class Survey:
    """The cells of a formula from `low` to `high`, on each of which nothing hides beyond `digits` digits of its size.

    Where a formula oscillates or grows without end, the cells are `lenient` towards that. `complete` tells whether
    the budget sufficed. Sizes are those of `beside`, if given.
    """

    def __init__(
        self,
        expr: sympy.Expr,
        x: sympy.Symbol,
        ends: tuple[sympy.Expr, sympy.Expr],
        given: Given,
        digits: int,
        *,
        beside: sympy.Expr | None = None,
        budget: int = MAX_CELLS,
    ) -> None:
        self._beside = node(expr if beside is None else beside)
        for lenient in (False, True):
            self._line, self._largest = Line(expr, x, given, digits, lenient), NIL
            self.cells: list[Cell] = []
            self.unreal: list[sympy.Rational] = []
            with self._line.precision():
                low, high = max(interval(ends[0])[1], -UNIT * _FARTHEST), min(interval(ends[1])[0], UNIT * _FARTHEST)
                self.complete = self._divide(low, high, budget if lenient else budget // 4)
            if self.complete:
                break
        self.cells.sort(key=lambda cell: cell.low)

    def _divide(self, low: Real, high: Real, budget: int) -> bool:
        edges = [low, *(UNIT * x for x in (-1, 0, 1) if low < x < high), high]
        waiting = collections.deque(itertools.pairwise(edges))
        while waiting:
            ends, budget = waiting.popleft(), budget - 1
            try:
                cell = self._line.cell(*ends)
            except NotReal:
                self.unreal.append(sum(map(iv.to_rational, ends)) / 2)
                continue
            if self._is_resolved(cell) or self._line.is_sliver(cell) or budget < 0:
                self.cells.append(cell)
            else:
                waiting += self._line.divided(cell)
        return budget >= 0

    def _size(self, x: Real) -> Real:
        value = self._line.at(x).range(self._beside)
        return iv.least(value) or (iv.most(value) if iv.most(value) < INF else NIL)

    def _is_resolved(self, cell: Cell) -> bool:
        with self._line.precision(cell.low, cell.high):
            if min(map(iv.most, cell.ends)) == INF:
                inside = self._line.at(cell.low + cell.width * 0.437)
                if iv.most(inside.range(self._line.root)) == INF and not cell.maybe_unreal:
                    return True  # it has overflowed, or lost all its digits, and there is nothing to compare
            sizes = self._size(cell.low), self._size(cell.high)
        self._largest = min(max(self._largest, *sizes), UNIT)
        allowed = max(min(sizes), self._largest * _FLOOR) * self._line.tolerance
        return bool(cell.bounds.hidden <= allowed and not cell.maybe_unreal)

    def away_from_zero(self, digits: int, blur: sympy.Rational) -> list[sympy.Rational]:
        """Points where the formula surely exceeds `digits` digits of the size, over a relative `blur`; worst first."""
        found = []
        for cell in self.cells:
            with self._line.precision(cell.low, cell.high):
                share = iv.least(cell.ends[1]) / (self._size(cell.high) or 1)
                beside = (self._line.at(cell.high * (UNIT + side * float(blur))) for side in (1, -1) if blur)
                if share > 10.0**-digits and all(iv.least(x.range(self._line.root)) for x in beside):
                    found.append((share, cell.high))
        return [iv.to_rational(x) for _, x in sorted(found, reverse=True) if x == 0 or 1e-290 < abs(x) < 1e290]

    def sign_changes(self) -> list[float]:
        signed = [(cell.ends[1][0] > 0, cell.high) for cell in self.cells if iv.least(cell.ends[1])]
        return [float(x + y) / 2 for (a, x), (b, y) in itertools.pairwise(signed) if a != b]

    def narrow_peak(self) -> sympy.Rational | None:
        """Where the formula may be largest, among the cells that are far narrower than the widest."""
        widest = min(max((cell.width for cell in self.cells), default=NIL), 1)
        narrow = [cell for cell in self.cells if cell.width < widest / 16 and iv.most(cell.ends[1]) < INF]
        return iv.to_rational(max(narrow, key=lambda cell: iv.most(cell.ends[1])).high) if narrow else None

    def landmarks(self, widest: float) -> list[tuple[sympy.Rational, sympy.Rational]]:
        """The centre and width of each feature: of each run of cells that is narrower than those beside it."""
        runs: list[list[Cell]] = []
        for cell in self.cells:
            if runs and 0.7 < cell.width / runs[-1][0].width < 1.4:
                runs[-1].append(cell)
            else:
                runs.append([cell])
        widths, found = [INF, *(run[0].width for run in runs), INF], []
        for before, run, after in zip(widths, runs, widths[2:], strict=False):
            if run[0].width < min(before, after, widest):
                for cell in run[len(run) // 2 % 6 :: 6]:
                    jumps = cell.crossing or self._line.is_sliver(cell)
                    width = sympy.Integer(2) ** int(gmpy2.get_exp(cell.width) - 1)
                    centre, unit = iv.to_rational(cell.high), width / 16
                    found.append((centre, sympy.S.Zero) if jumps else (unit * sympy.floor(centre / unit), width))
        return found


def hidden_on(
    exprs: Sequence[sympy.Expr], box: Mapping[sympy.Symbol, tuple[float, float]]
) -> list[tuple[float, float]]:
    """For each formula, how much of it could hide along a path through the box, and its least size there."""
    with iv.precision(320):
        spans = {symbol: interval(ends) for symbol, ends in box.items()}
        moves = {symbol: iv.width(span) for symbol, span in spans.items()}
        inside = NestedEnclosure(
            {s: Bounds(x, (-moves[s], moves[s]) if moves[s] else iv.ZERO) for s, x in spans.items()}
        )
        found = []
        for expr in exprs:
            try:
                bounds = inside(node(expr))
            except NotReal:  # which the values show for themselves
                bounds = Bounds(iv.ZERO)
            found.append((float(bounds.hidden), float(iv.least(bounds.range))))
        return found
