"""Uniform draws from the spherical version space, by a billiard that is never shown the teacher."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import examples, whole
from ._margins import max_margin
from ._mixing import CannotMix, stride_that_mixes

MAX_DRAWN = 10**8  # numbers returned by one call
_GRAM_ENTRIES = 2**25
_PILOT = 10  # paths of each chain in the mixing check


def version_space(X: ArrayLike, y: ArrayLike, rng: np.random.Generator, draws: int = 1) -> np.ndarray:
    """Nearly independent unit vectors, one to a row, uniform among those that get every example right.

    Raises a ValueError if there are none, and `CannotMix` if the billiard cannot cross the space.
    """
    X, y = examples(X, y)
    draws = whole("draws", draws, 1, MAX_DRAWN // X.shape[1])
    return Billiard(X, y, rng).draw(draws)


class Billiard:
    """A chain that starts at the perceptron of maximal stability, and is in equilibrium once built."""

    def __init__(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        A = (X * y[:, None])[X.any(axis=1) | (y > 0)]  # every student calls the zero pattern -1
        A = A / np.maximum(np.abs(A).max(axis=1, keepdims=True), 1e-300)
        self._A = np.ascontiguousarray(A / np.maximum(np.linalg.norm(A, axis=1, keepdims=True), 1))
        self._rng, (p, n) = rng, A.shape
        self._w, kappa, _ = max_margin(self._A)
        if p == 0 or n == 1:
            return
        width = -(-p // 32) * 32  # whole vector registers
        self._gram = np.zeros((min(p, _GRAM_ENTRIES // width) + 1, width), np.float32)
        self._slots = np.full(p, -1)
        if p <= 10 * n and p < len(self._gram):  # most walls will be hit, and one product is quickest
            self._gram[:p, :p], self._slots = self._A @ self._A.T, np.arange(p)
        ends = [self._w, self._w]

        def pair(angle: float) -> tuple[np.ndarray, np.ndarray]:
            first, second = (self._fly(w, angle, _PILOT + 2)[2:] for w in ends)
            ends[:] = first[-1], second[-1]
            return first, second

        # For isotropic patterns the space is about as wide as the margin times sqrt(n).
        self._angle = stride_that_mixes(pair, min(4 * kappa * np.sqrt(n), 4.0), 12, "the billiard")
        self._w = ends[0]

    def draw(self, count: int) -> np.ndarray:
        p, n = self._A.shape
        if p == 0:
            free = self._rng.standard_normal((count, n))
            return free / np.linalg.norm(free, axis=1, keepdims=True)
        path = self._fly(self._w, self._angle, count) if n > 1 else np.tile(self._w, (count, 1))
        self._w = path[-1].copy()
        return path

    def _fly(self, w: np.ndarray, angle: float, count: int) -> np.ndarray:
        from ._billiard import fly

        # A path ends after a random length. Ending it after so many bounces would favour the corners.
        path = fly(self._A, self._gram, self._slots, w, angle * self._rng.uniform(0.5, 1.5, count), self._rng)
        if not len(path):
            raise CannotMix("the billiard does not mix: the version space is too thin to cross")
        return path
