"""A function of the field cut into flat and monotone pieces, and the fields at which it takes given values."""

from collections.abc import Callable

import numpy as np

from ._profile import Function, grid, jumps, values

_FLAT = 1e-11  # the rise across a cell, beside the value, below which doubles no longer tell its fields apart
_INSIDE = 1e-11  # of the reach: how far within a piece its ends are read


class Pieces:
    """`edges` part them, from -reach to reach. `ends` has the two values at the ends of each, and `flat` its kind."""

    def __init__(self, f: Function, reach: float) -> None:
        z = grid(reach)
        table, self._f, self._step = values(f, z), f, 1e-7 * reach
        rises = np.diff(table)
        way = np.sign(rises) * (np.abs(rises) > _FLAT * np.abs(table[1:]))
        level = np.pad(way == 0, 1)
        level[1:-1] &= level[2:] | level[:-2]  # one such cell alone is the top of a fold
        first, last = np.nonzero(np.diff(level))[0].reshape(-1, 2).T
        moving = np.nonzero(way)[0]
        turns = np.nonzero((np.diff(way[moving]) != 0) & (np.diff(moving) < 3))[0]
        found = (
            jumps(f, reach)[0],
            self._flat_until(z[first[first > 0]], z[first[first > 0] - 1]),
            self._flat_until(z[last[last < len(rises)]], z[last[last < len(rises)] + 1]),
            self._turning(z[moving[turns]], z[moving[turns + 1] + 1], way[moving[turns]]),
        )
        edges = np.unique(np.concatenate([[-reach, reach], *found]))
        self.edges = edges[np.diff(edges, prepend=-np.inf) > 10 * _INSIDE * reach]
        self._bounds = np.array([self.edges[:-1] + _INSIDE * reach, self.edges[1:] - _INSIDE * reach])
        self.ends = values(f, self._bounds)
        cells = np.clip(np.searchsorted(z, self._bounds.mean(axis=0)), 1, len(rises))
        self.flat = level[cells] | (self.ends[0] == self.ends[1])

    def _flat_until(self, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        level = values(self._f, inside)
        return bisected(lambda z: values(self._f, z) == level, inside, outside)

    def _turning(self, low: np.ndarray, high: np.ndarray, way: np.ndarray) -> np.ndarray:
        for _ in range(70):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            onward = way * (values(self._f, right) - values(self._f, left)) > 0
            low, high = np.where(onward, left, low), np.where(onward, high, right)
        return low

    def holding(self, y: np.ndarray) -> np.ndarray:
        """Which pieces take each value, one value to a row. A flat piece outweighs any single field."""
        slack = 1e-13 * np.abs(y[:, None]) * self.flat
        holds = (y[:, None] >= self.ends.min(axis=0) - slack) & (y[:, None] <= self.ends.max(axis=0) + slack)
        return holds & (self.flat | ~(holds & self.flat).any(axis=1, keepdims=True))

    def preimages(self, y: np.ndarray, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The field of each value within a monotone piece that holds it, and the size of the slope there."""
        (low, high), way = self._bounds[:, piece], np.sign(self.ends[1] - self.ends[0])[piece]
        z = bisected(lambda z: way * (values(self._f, z) - y) < 0, low, high)
        left, right = np.maximum(z - self._step, low), np.minimum(z + self._step, high)
        return z, np.abs(values(self._f, right) - values(self._f, left)) / (right - left)


def bisected(holds: Callable[[np.ndarray], np.ndarray], inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The last point at which a condition holds, on the way from one end to the other."""
    for _ in range(52 if len(inside) else 0):
        middle = (inside + outside) / 2
        onward = holds(middle)
        inside, outside = np.where(onward, middle, inside), np.where(onward, outside, middle)
    return inside
