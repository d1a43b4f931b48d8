"""An unknown on its range, and the coordinate in which the solver moves it."""

import functools
from dataclasses import dataclass

import sympy
from sympy import S, exp, log

from ...core.arithmetic import Arithmetic, Array
from ...core.compiler.program import compiled
from ...core.symbolic.functions import LogSumExp, Sigmoid
from ..ranges import Range

_U = sympy.Dummy("u", real=True)
Places = dict[sympy.Symbol, sympy.Expr]


@functools.cache
def _own(unknown: sympy.Symbol, name: str, side: int = 0, positive: bool = False) -> sympy.Symbol:
    """Equal axes have the same symbols, so that their formulas are made once."""
    return sympy.Dummy(name, positive=True) if positive else sympy.Dummy(name, real=True)


@dataclass(frozen=True)
class Axis(Range):
    """`sense` is 1 if the unknown is maximised, and -1 if it is minimised. A side is -1 for low and 1 for high.

    Formulas hold its distances from the ends, and their logarithms, as symbols of their own. The solver's coordinate
    v is stretched once more than the range's own, so that a distance of exp(-1e6) is a few steps away. At a `plain`
    end nothing is singular, and doubles could not tell such a distance from zero. There v runs a little past the end.
    """

    sense: int = 1
    plain: tuple[int, ...] = ()

    @functools.cached_property
    def v(self) -> sympy.Symbol:
        return _own(self.symbol, f"v_{self.symbol.name}")

    @functools.cached_property
    def u(self) -> sympy.Symbol:
        """It stands for the `depth`."""
        return _own(self.symbol, "u")

    @functools.cached_property
    def distances(self) -> dict[int, tuple[sympy.Symbol, sympy.Symbol]]:
        """The distance and its logarithm, for each finite end."""
        sides = (side for side in (-1, 1) if self.end(side).is_finite)
        return {side: (_own(self.symbol, "d", side, True), _own(self.symbol, "ln_d", side)) for side in sides}

    def end(self, side: int) -> sympy.Expr:
        return self.low if side < 0 else self.high

    @property
    def centre(self) -> sympy.Expr:
        return self.stretched(S.Zero)

    @property
    def unit(self) -> sympy.Expr:
        """The width of the range, if it has one."""
        return self.high - self.low if (self.high - self.low).is_finite else S.One

    def overhang(self, side: int) -> sympy.Expr:
        """How far v would run past a plain end."""
        return (self.unit if len(self.distances) == 2 else abs(self.end(side))) / 16

    @functools.lru_cache(maxsize=1024)  # noqa: B019
    def at_coordinate(self, u: sympy.Expr) -> Places:
        """The unknown and its distances, where the range's own coordinate is u."""
        return self._on(self, u)

    @functools.lru_cache(maxsize=1024)  # noqa: B019
    def at_depth(self, w: sympy.Expr) -> Places:
        """Likewise where w = `depth`."""
        wide = Range(self.symbol, *(self.end(s) + (s * self.overhang(s) if s in self.plain else 0) for s in (-1, 1)))
        found = self._on(wide, w)
        for side in self.plain:
            distance, logarithm = self.distances[side]
            found[distance] -= self.overhang(side)
            found[logarithm] = log(found[distance])
        return found

    def _on(self, span: Range, u: sympy.Expr) -> Places:
        found, width = {self.symbol: span.stretched(u)}, span.high - span.low
        for side, (distance, logarithm) in self.distances.items():
            found[distance] = width * Sigmoid(-side * u) if width.is_finite else exp(-side * u)
            found[logarithm] = log(width) - LogSumExp(0, side * u) if width.is_finite else -side * u
        return found

    def at_value(self, x: sympy.Expr) -> Places:
        """The logarithm of a distance of zero stays a symbol, so that its product with the distance is zero."""
        found = {self.symbol: x}
        for side, (distance, logarithm) in self.distances.items():
            found[distance] = side * (self.end(side) - x)
            found[logarithm] = log(found[distance]) if found[distance] != 0 else logarithm
        return found

    @property
    def depth(self) -> sympy.Expr:
        """The range's own coordinate, or that of the range with its overhangs."""
        return 4 * sympy.sinh(self.v / 4)

    def v_at(self, plain: Arithmetic, u: Array | float) -> Array:
        """The solver's coordinate, from the range's own."""
        return compiled((_U,), self._v_of_u())(plain, plain.array(u))[0]

    @functools.lru_cache(maxsize=1024)  # noqa: B019
    def _v_of_u(self) -> sympy.Expr:
        places = self.at_coordinate(_U)
        parts = (
            -side * (log(places[d] + self.overhang(side)) if side in self.plain else places[ln_d])
            for side, (d, ln_d) in self.distances.items()
        )
        return 4 * sympy.asinh((sympy.Add(*parts) if self.plain else _U) / 4)

    @property
    def share(self) -> sympy.Expr:
        """How far along its range the unknown is, from 0 to 1."""
        below, above = (self.distances[side][0] if side in self.distances else None for side in (-1, 1))
        if below is None:
            return Sigmoid(sympy.asinh(self.symbol)) if above is None else 1 / (1 + above)
        return below / (1 + below if above is None else self.unit)
