"""The lengths of the students who know nothing of the teacher.

With several bands in a symmetric channel, both a short and a long student can avoid the rare label. The solver
follows only the length that is connected to the prior, so it must know when the other takes over.
"""

from dataclasses import dataclass

import numpy as np

from ...saddle.system import System
from .hats import lines

_HATS = np.linspace(-12, 12, 1201)  # the inverse hyperbolic sine of the hat that sets the length
_LOADS = np.exp(np.arange(-4, 16, 0.02))


@dataclass(frozen=True)
class Norms:
    """The potential at zero overlap, for a grid of lengths. At each it is linear in alpha."""

    offsets: np.ndarray
    slopes: np.ndarray

    @classmethod
    def on(cls, system: System) -> "Norms":
        offsets, slopes = lines(system, [_HATS])
        with np.errstate(all="ignore"):
            # A discrete prior runs out of lengths, and beyond that the values underflow.
            sound = np.abs(np.gradient(offsets)) > 1e-10
        sound[len(_HATS) // 2] = True  # the prior's own length, where the offset peaks
        return cls(offsets[sound], slopes[sound])

    def highest(self, loads: np.ndarray) -> np.ndarray:
        """A little more than the largest potential at each alpha, to allow for the grid."""
        return np.array([np.max(self.offsets + self.slopes * load) for load in loads]) + 1e-3

    def jump(self) -> float:
        """An alpha just short of the first at which the best length jumps across a valley; else infinity."""
        lines = self.offsets + _LOADS[:, None] * self.slopes
        best = lines.argmax(axis=1)
        for row in np.nonzero(np.diff(best))[0]:
            low, high = sorted(best[row : row + 2])
            if lines[row, low : high + 1].min() < lines[row, best[row + 1]] - 1e-9 * (1 + _LOADS[row]):
                return float(_LOADS[max(row - 1, 0)])
        return np.inf
