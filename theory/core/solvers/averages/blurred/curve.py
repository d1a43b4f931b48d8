"""The function that is blurred, cut into cells on which it is monotone and like a low polynomial."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import legendre

from ....arithmetic import FLOATS, Arithmetic, Array, Ball, Numbers, Tracked
from ...roots import bracketed
from .rule import Panels

Function = Callable[[Arithmetic, Numbers], Numbers]
_NODES, _WEIGHTS = legendre.leggauss(20)
_TAIL = legendre.legvander(_NODES, 19)[:, 18:] * _WEIGHTS[:, None] * 19
_MAX_CELLS = 2000
_HALVINGS = 44  # towards a point at which f is not analytic


class Curve:
    """A function and its slope. `kinks(arithmetic)` gives the ends of its pieces; `marks` are centres and widths."""

    def __init__(
        self,
        value: Function,
        slope: Function,
        kinks: Callable[[Arithmetic], Sequence[Numbers]],
        marks: Sequence[tuple[float, float]],
    ) -> None:
        self._value, self._slope, self.exact_kinks, self._marks = value, slope, kinks, marks
        self.kinks = FLOATS.array(kinks(FLOATS))
        self._edges = functools.cache(self._find_edges)

    def value(self, using: Arithmetic, x: Array) -> Array:
        return np.broadcast_to(self._value(using, x), x.shape)

    def slope(self, using: Arithmetic, x: Array) -> Array:
        return np.broadcast_to(self._slope(using, x), x.shape)

    def beside(self, x: np.ndarray, side: np.ndarray | int, scale: np.ndarray | float = 0) -> np.ndarray:
        """The value just to one side of points that were rounded at this `scale`."""
        return self.value(FLOATS, x + side * (8 * FLOATS.eps * (np.abs(x) + scale) + 1e-300))

    @functools.cached_property
    def regular(self) -> bool:
        """Whether it is the integral of a bounded slope."""
        left, right = self.beside(self.kinks, -1), self.beside(self.kinks, 1)
        jumps = np.abs(right - left) > 1e-13 * (np.abs(left) + self.typical_slope * (np.abs(self.kinks) + 1e-200))
        places, sizes = self.edges(8)
        near, far = (np.abs(self.slope(FLOATS, np.add.outer(places[sizes < 1e-9], [-h, h]))) for h in (1e-13, 1e-7))
        return not (jumps.any() or (near > 1.01 * far + 1e-3).any())

    @functools.cached_property
    def typical_slope(self) -> float:
        return float(np.nanmean(np.abs(self.slope(FLOATS, _NODES * 2))))

    def edges(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The ends of its cells up to this size, each with the narrower cell's width; zero at a kink or an extreme."""
        return self._edges(2.0 ** math.ceil(math.log2(max(reach, 16))))

    def scale_at(self, x: np.ndarray) -> np.ndarray:
        """The width of the cell about each point."""
        places = np.unique(self.edges(np.abs(x).max() + 1)[0])
        return np.diff(places)[np.clip(np.searchsorted(places, x) - 1, 0, len(places) - 2)]

    def _find_edges(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        marked = [centre + width * k for centre, width in self._marks if width < 0.25 for k in (-9, -3, 0, 3, 9)]
        octaves = 2.0 ** np.arange(2, math.log2(reach) + 1)
        first = np.array([*-octaves, 0, *octaves, *self.kinks, *marked])
        cells, done = Panels.between(first[np.abs(first) <= reach][None]), []
        for _ in range(_HALVINGS):
            values = self.value(FLOATS, _nodes(cells))
            tails = np.abs(values @ _TAIL).sum(axis=1)
            rough = tails > 1e-10 * np.ptp(values, axis=1) + 1e-13 * np.abs(values).max(axis=1)
            rough &= ~(tails < 20 * self._rounding(_nodes(cells)).min(axis=1))
            done.append(cells.of(~rough))
            cells = cells.of(rough).split(2)
            if not 0 < len(cells.low) < _MAX_CELLS:
                break
        cells = Panels.joined([*done, cells])
        cells = cells.of(np.argsort(cells.low))
        # Where halving found nothing, f is smooth on the scale of any panel, unless a mark says otherwise.
        widths, places = cells.high - cells.low, cells.low[1:]
        sizes = np.where(np.isin(places, [*-octaves, *octaves]), 2, 1) * np.minimum(widths[1:], widths[:-1])
        corners = np.concatenate([self.kinks, self._extremes(_nodes(cells).ravel())])
        return np.concatenate([places, corners]), np.concatenate([sizes, corners * 0])

    def _rounding(self, x: np.ndarray) -> np.ndarray:
        """The error of its value in doubles, which is all that is left where terms cancel, as in 1 + erf(x)."""
        return np.broadcast_to(self._value(Tracked(FLOATS), Ball(x, x * 0, FLOATS)).error, x.shape)

    def _extremes(self, grid: np.ndarray) -> np.ndarray:
        slopes, piece = self.slope(FLOATS, grid), np.searchsorted(self.kinks, grid)
        (k,) = np.nonzero((slopes[1:] * slopes[:-1] < 0) & (piece[1:] == piece[:-1]))
        if not k.size:
            return np.empty(0)
        return bracketed(lambda x, _: self.slope(FLOATS, x), (grid[k], grid[k + 1]), (slopes[k], slopes[k + 1]), 1e-15)


def _nodes(cells: Panels) -> np.ndarray:
    half = (cells.high - cells.low)[:, None] / 2
    return cells.low[:, None] + half * (1 + _NODES)
