"""Panels for a Gaussian average on which nothing can hide, or the reason why there are none."""

import heapq
import itertools

import gmpy2
import sympy

from ...errors import NoSolution
from . import _intervals as iv
from ._cells import Cell, Given, Line
from ._growth import Growth
from ._intervals import INF, NIL, UNIT, Real
from ._nested import NestedEnclosure
from ._tree import NotReal, Unbounded, descendants, node

MAX_CELLS = 12000
_MAX_NESTED_CELLS = 1000  # each costs as much as some thirty
_FIRST_EDGES = (-9, -4.5, 0, 4.5, 9)
_FARTHEST = 1e300
_UNDERFLOW = gmpy2.exp2(-(2**29))


class Divergent(NoSolution, Unbounded):
    """An average that does not exist."""


class Panels:
    """Divides the cell that may hide most, until none hides more than the tolerance times the size of the integral."""

    def __init__(self, integrand: sympy.Expr, t: sympy.Symbol, given: Given, digits: int) -> None:
        weighted = sympy.Mul(integrand, sympy.exp(-(t**2) / 2), evaluate=False)
        self._line, self._integrand, self._t = Line(weighted, t, given, digits + 3), node(integrand), t
        self._given, self._nested = given, [x for x in descendants(self._integrand) if x.kind == "average"]
        self._budget = _MAX_NESTED_CELLS if self._nested else MAX_CELLS
        self._size, self._count = NIL, itertools.count()
        self._waiting: list[tuple[Real, Real, int, Cell | Real]] = []

    def found(self) -> list[tuple[Real, Real]]:
        """From left to right, without the stretches that weigh nothing."""
        edges = [UNIT * edge for edge in _FIRST_EDGES]
        for low, high in itertools.pairwise(edges):
            self._add(low, high)
        for edge in (edges[0], edges[-1]):
            self._add_tail(edge)
        slivers = []
        while self._waiting and -self._waiting[0][0] > self._negligible:
            *_, made, cell = heapq.heappop(self._waiting)
            if made > self._budget:
                raise Unbounded(
                    f"the integrand has too many features to follow, or cannot be bounded, near {self._at(cell)}"
                )
            if not isinstance(cell, Cell):
                self._extend(cell)
            elif self._nested and cell.width < 1e-3 and _doubt(cell) == INF:
                self._refuse_inner(cell)
            elif self._line.is_sliver(cell):
                slivers.append((cell, self._singular_mass(cell)))
            else:
                for low, high in self._line.divided(cell):
                    self._add(low, high)
        if self._waiting and -self._waiting[0][0] > self._size * self._line.tolerance:
            raise Unbounded(f"the average has no weight within the reach of the search, |{self._t.name}| < 25000")
        for cell, mass in slivers:
            if not mass <= self._negligible * 1000:
                raise Unbounded(f"the integrand is too singular for quadrature at {self._at(cell)}")
        cells = (cell for *_, cell in self._waiting if isinstance(cell, Cell))
        return self._merged(sorted((cell for cell in cells if _mass(cell) > self._negligible), key=lambda x: x.low))

    @property
    def _negligible(self) -> Real:
        return max(self._size * self._line.tolerance, _UNDERFLOW)

    def _at(self, where: Cell | Real) -> str:
        return f"{self._t.name} = {float(where.high if isinstance(where, Cell) else where) + 0:.6g}"

    def _cell(self, low: Real, high: Real) -> Cell:
        try:
            return self._line.cell(low, high)
        except NotReal as error:
            raise NotReal(f"{error} at {self._at((low + high) / 2)}") from None

    def _add(self, low: Real, high: Real) -> None:
        cell = self._cell(low, high)
        seen = max(
            (iv.least(end) or iv.most(end) * self._line.tolerance for end in cell.ends if iv.most(end) < INF),
            default=NIL,
        )
        if not cell.maybe_unreal:
            self._size = max(
                self._size, (seen - cell.bounds.hidden) * cell.width / 100, iv.least(cell.bounds.range) * cell.width
            )
        # Of unbounded cells the narrowest goes first, which leads straight to a pole.
        heapq.heappush(self._waiting, (-_doubt(cell), cell.width, next(self._count), cell))

    def _add_tail(self, edge: Real) -> None:
        with self._line.precision():
            growth = Growth.beyond(edge, self._t, NestedEnclosure(self._line.given()))
            if growth.diverges(self._integrand):
                end = "oo" if edge > 0 else "-oo"
                raise Divergent(f"the average diverges: its integrand outgrows the Gaussian as {self._t.name} -> {end}")
            heapq.heappush(self._waiting, (-growth.mass(self._integrand), INF, next(self._count), edge))

    def _extend(self, edge: Real) -> None:
        if abs(edge) > _FARTHEST:
            raise Unbounded("the growth of the integrand cannot be bounded; the average may diverge")
        further = edge + gmpy2.sign(edge) * 4.5 if abs(edge) < 18 else edge * max(2, abs(edge) / 256)
        self._add(min(edge, further), max(edge, further))
        self._add_tail(further)

    def _refuse_inner(self, cell: Cell) -> None:
        """Name the fault of an inner average, if it has one of its own."""
        given = {**self._given, self._t: cell.high}
        for inner in (x.expr for x in self._nested if x.symbols <= given.keys()):
            Panels(inner.args[0], inner.args[1], given, 3).found()
        raise Unbounded(f"an integrand with an average inside it cannot be bounded near {self._at(cell)}")

    def _singular_mass(self, cell: Cell) -> Real:
        """What a sliver weighs, judged by how the unresolved part of the integrand falls off beside it."""
        if _doubt(cell) < INF:
            return _doubt(cell)
        total = NIL
        for side in (1, -1):
            rings = []
            for distance in (cell.width * 4, cell.width * 2**22):
                with self._line.precision(cell.low, cell.high):
                    ends = sorted(cell.low + side * distance * k for k in (1, 64))
                rings.append(self._cell(*ends))
            near, far = (ring.bounds.hidden * ring.width for ring in rings)
            if not near < INF:
                raise Unbounded(f"the integrand cannot be bounded near {self._at(cell)}; the average may diverge")
            if near > far / 2:
                kind = Divergent if iv.least(rings[0].bounds.range) * 2 > iv.most(rings[1].bounds.range) else Unbounded
                raise kind(f"the integrand has a pole at {self._at(cell)}, where the average diverges")
            total += _mass(rings[0])
        if not total < INF:  # the slivers beside it would each fail in the same way
            raise Unbounded(f"the integrand cannot be bounded near {self._at(cell)}; the average may diverge")
        return total

    def _merged(self, cells: list[Cell]) -> list[tuple[Real, Real]]:
        """Closing in on a kink leaves narrow cells that need not stay apart."""
        kept: list[Cell] = []
        for cell in cells:
            while kept and kept[-1].high == cell.low and min(kept[-1].width, cell.width) < 0.25:
                both = self._line.cell(kept[-1].low, cell.high)
                if _doubt(both) > self._negligible:
                    break
                cell = both
                kept.pop()
            kept.append(cell)
        return [(cell.low, cell.high) for cell in kept]


def _mass(cell: Cell) -> Real:
    return iv.most(cell.bounds.range) * cell.width


def _doubt(cell: Cell) -> Real:
    """What quadrature might miss. A cell with a kink is narrowed until it can be left out."""
    if cell.maybe_unreal or not _mass(cell) < INF:
        return INF
    return _mass(cell) if cell.crossing and cell.bounds.hidden else cell.bounds.hidden * cell.width
