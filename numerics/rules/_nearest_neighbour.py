"""The nearest-neighbour rule (named in Van den Broeck 1994, section 2.4)."""

import numpy as np

from ..core import directions, examples, real
from ..teaching import Student, sgn
from ._hebb import hebb

_BLOCK = 2**20  # cosines held at once


class Neighbours(Student):
    """The vote of the examples nearest in angle. Its `weights`, and so its overlap, are those of their Hebb sum."""

    def __init__(self, X: np.ndarray, y: np.ndarray, voters: int, weights: np.ndarray) -> None:
        super().__init__(weights)
        self._directions, self._labels, self._voters = directions(X), y, voters

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = np.array_split(X, len(X) * len(self._labels) // _BLOCK + 1)
        return np.concatenate([self._vote(block @ self._directions.T) for block in blocks])

    def _vote(self, cosines: np.ndarray) -> np.ndarray:
        nearest = self._labels[cosines.argmax(axis=1)]
        if self._voters == 1:
            return nearest
        voters = np.argpartition(cosines, -self._voters, axis=1)[:, -self._voters :]
        return sgn(self._labels[voters].sum(axis=1) + nearest / 2)  # the nearest breaks a tie


def nearest_neighbour(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, fraction: float = 0.0) -> Student:
    """Answer as the example at the least angle does, or as the majority of the nearest `fraction` of them."""
    X, y = examples(X, y)
    voters, weights = max(round(real("fraction", fraction, 0, 1) * len(y)), 1), hebb(X, y, rng)
    return Neighbours(X, y, voters, weights) if len(y) else Student(weights)
