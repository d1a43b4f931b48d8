"""What the rules for Gaussian averages are told of an integrand."""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from flint import arb

from ...arithmetic import Arb, Arithmetic, Array, Ball, Numbers, Progression


class Landmarks(NamedTuple):
    """A row for each landmark, and a column for each entry of the batch. A kink has width zero."""

    centres: Array
    widths: Array
    strips: np.ndarray  # for each landmark, about how many widths from the real line its nearest singularity lies

    def of(self, entries: np.ndarray | slice) -> "Landmarks":
        return Landmarks(self.centres[:, entries], self.widths[:, entries], self.strips)

    def in_doubles(self) -> "Landmarks":
        return Landmarks(self.centres.astype(float), self.widths.astype(float), self.strips)


@dataclass
class Grid:
    """The nodes step (first + k), for k below `size`. Doubles have a row of them for each step; Arb has one."""

    step: np.ndarray | arb
    first: np.ndarray | int
    size: int

    def nodes(self, arithmetic: Arithmetic) -> Numbers:
        if isinstance(arithmetic, Arb):
            return Progression([arb(0), self.step], int(self.first), self.size)
        x = self._doubles
        return Ball(x, abs(x) * arithmetic.eps, arithmetic.plain) if arithmetic.tracked else x

    @functools.cached_property
    def _doubles(self) -> np.ndarray:
        # NumPy broadcasts fastest when the longer axis is the contiguous one.
        counts = np.arange(self.size, dtype=float)
        x = np.add(np.asarray(self.first)[:, None], counts, order="F" if self.size < 30 else "C")
        return np.multiply(x, self.step[:, None], out=x)


Rows = np.ndarray | int  # the entry of the batch that each row of nodes belongs to


class Integrand(Protocol):
    """Several functions of one variable, for a batch of parameters."""

    @property
    def runs_on_arb(self) -> bool: ...

    @property
    def smooth(self) -> bool:
        """Whether its formula has no jump or kink."""

    @property
    def even(self) -> bool:
        """Whether its formula is the same at -t."""

    @property
    def nests(self) -> bool:
        """Whether it holds averages, which make each node dear."""

    @property
    def convolves(self) -> bool:
        """Whether some of those cost far less on a grid than elsewhere."""

    def __call__(self, using: Arithmetic, rows: Rows, x: Numbers) -> list[Numbers]: ...

    def on_grid(self, using: Arithmetic, rows: Rows, grid: Grid) -> list[Numbers]: ...
