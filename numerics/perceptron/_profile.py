"""A function of the field, held as its jumps and a table of the continuous rest."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr

Function = Callable[[np.ndarray], Any]
CELLS = 2**14
_STEEPEST = 0.4  # the largest rise between two nodes that they integrate well
_NODES = np.linspace(-6, 6, 41)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_HERMITE = np.column_stack([_WEIGHTS, _WEIGHTS * _NODES, _WEIGHTS * (_NODES**2 - 1)])


def values(f: Function, z: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.full(z.shape, np.asarray(f(z), dtype=float))


def grid(reach: float) -> np.ndarray:
    return (np.arange(CELLS) - CELLS / 2 + 0.382) * (2 * reach / CELLS)  # off the round numbers where jumps sit


def jumps(f: Function, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The places and sizes of the jumps of f in [-reach, reach]."""
    z = grid(reach)
    with np.errstate(invalid="ignore"):
        steps = np.diff(values(f, z))
        cells = 1 + np.nonzero(np.abs(steps[1:-1]) > 1.5 * np.maximum(np.abs(steps[2:]), np.abs(steps[:-2])) + 1e-9)[0]
    low, high = z[cells], z[cells + 1]
    for _ in range(40):
        middle = (low + high) / 2
        left = np.abs(values(f, middle) - values(f, low)) > np.abs(values(f, high) - values(f, middle))
        low, high = np.where(left, low, middle), np.where(left, middle, high)
    sizes = values(f, high) - values(f, low)
    real = np.abs(sizes) > 1e-9  # a steep slope shrinks with its interval
    return np.round(high[real], 12), sizes[real]


class Profile:
    """A probability as a function of the field, constant beyond `reach`. It is plain data, so workers can have it."""

    def __init__(self, f: Function, reach: float) -> None:
        z = grid(reach)
        table = values(f, z)
        known = ~(np.isnan(table) & (np.abs(z) > reach / 3))  # a formula may overflow far out
        if not ((table[known] >= -1e-12) & (table[known] <= 1 + 1e-12)).all():
            raise ValueError("the probability of a label must lie in [0, 1] at every field")
        self.cuts, self.sizes = jumps(f, reach)
        self._rest = np.interp(z, z[known], table[known]) - (z[:, None] > self.cuts) @ self.sizes
        self._start, self._step, self.reach = z[0], z[1] - z[0], reach
        self.stepped = bool(np.ptp(self._rest) < 1e-12)
        self._steepness = float(np.abs(np.diff(self._rest)).max() / self._step)

    def __call__(self, z: np.ndarray) -> np.ndarray:
        return np.clip(self._continuous(z) + (z[..., None] > self.cuts) @ self.sizes, 0, 1)

    def _continuous(self, z: np.ndarray) -> Any:
        if self.stepped:
            return self._rest[0]
        place = np.clip((z - self._start) / self._step, 0, CELLS - 1.001)
        cell = place.astype(np.intp)
        below = self._rest[cell]
        return below + (place - cell) * (self._rest[cell + 1] - below)

    def blurred(self, centre: np.ndarray, variance: float) -> np.ndarray:
        """Its mean under Gaussians of these centres, and the first two derivatives in the centre."""
        width = np.sqrt(variance)
        u = (centre[..., None] - self.cuts) / width
        density = np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
        found = np.array([ndtr(u), density, -u * density]) @ self.sizes
        if self.stepped:
            found[0] += self._rest[0]
        elif self._steepness * width * (_NODES[1] - _NODES[0]) > _STEEPEST and width > 3 * self._step:
            found += self._convolved(centre, width)
        else:
            found += np.moveaxis(self._continuous(centre[..., None] + width * _NODES) @ _HERMITE, -1, 0)
        found[1] /= width
        found[2] /= variance
        return found

    def _convolved(self, centre: np.ndarray, width: float) -> np.ndarray:
        """As the nodes would give, for a rise so steep that it falls between them: each cell is a small jump."""
        size, spread = 2 * CELLS, width / self._step
        k = 2 * np.pi * np.fft.rfftfreq(size)
        damped = self._rises * np.exp(-((k * spread) ** 2) / 2)
        rises, bends = np.fft.irfft([damped, 1j * k * damped], size)
        cells, place = np.arange(size), (centre - self._start) / self._step + CELLS // 2 - 0.5
        value = np.interp(place - 0.5, cells, self._rest[0] + np.cumsum(rises))
        return np.array([value, spread * np.interp(place, cells, rises), spread**2 * np.interp(place, cells, bends)])

    @functools.cached_property
    def _rises(self) -> np.ndarray:
        """The spectrum of the rise across each cell, with room on either side to spread into."""
        return np.fft.rfft(np.pad(np.diff(self._rest), (CELLS // 2, CELLS // 2 + 1)))
