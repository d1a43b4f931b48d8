"""Trying every student whose weights take a few values. The rows of A are patterns times their labels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..core.halves import halves
from ._task import Task, Values

MAX_STUDENTS = 2**24
_SPARSE = 16  # a list of the survivors is quicker than a table of all, once they are fewer by this factor
_TIE = 1e-14  # of the largest field: a smaller one is zero
_BLOCK = 2**19  # comparisons made at once, so that they stay in the cache


class Survivors(NamedTuple):
    """Student k is row `i[k]` of `left` and then row `j[k]` of `right`."""

    left: np.ndarray
    right: np.ndarray
    i: np.ndarray
    j: np.ndarray

    def moment(self, power: int) -> np.ndarray:
        """The mean of this power of each weight."""
        sides = (self.left, self.i), (self.right, self.j)
        return np.concatenate([np.bincount(k, minlength=len(half)) @ half**power for half, k in sides]) / len(self.i)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        k = rng.integers(len(self.i), size=count)
        return np.hstack([self.left[self.i[k]], self.right[self.j[k]]])


def sifted(task: Task, n: int, batches: Iterable[np.ndarray]) -> tuple[int, Survivors]:
    """How many examples come before the first that no student stores with them, and who stores them all."""
    left, right = halves(task.values, n)
    blocks = (A[start : start + n] for A in batches for start in range(0, len(A), n))
    tables = ((A[:, : n // 2] @ left.T, task.kappa * np.sqrt(n) - A[:, n // 2 :] @ right.T) for A in blocks)
    fields = (pair for table in tables for pair in zip(*table, strict=True))
    alive, stored = np.ones((len(left), len(right)), bool), 0
    for own, needed in fields:
        alive &= own[:, None] > needed
        stored += bool(count := np.count_nonzero(alive))
        if count * _SPARSE < alive.size:
            break
    i, j = np.divmod(np.flatnonzero(alive), len(right))
    for own, needed in fields if len(i) else ():
        kept = (own[i] > needed[j]).nonzero()[0]
        i, j = i[kept], j[kept]
        if not len(i):
            break
        stored += 1
    return stored, Survivors(left, right, i, j)


def stored_in_turn(task: Task, n: int, rng: np.random.Generator) -> int:
    return sifted(task, n, task.supply(n, rng))[0]


def best(values: Values, A: np.ndarray, needed: np.ndarray | float) -> tuple[int, Survivors]:
    """The most examples at which one student's A @ w exceeds what is `needed`, and the students that do so well."""
    (p, n), (left, right) = A.shape, halves(values, A.shape[1])
    own, rest = A[:, : n // 2] @ left.T, np.reshape(needed, (-1, 1)) - A[:, n // 2 :] @ right.T
    counts = np.empty((len(left), len(right)), np.min_scalar_type(p))
    step = max(_BLOCK // max(rest.size, 1), 1)
    for start in range(0, len(left), step):
        stored = own[:, start : start + step, None] > rest[:, None]
        stored.view(np.uint8).sum(axis=0, dtype=counts.dtype, out=counts[start : start + step])
    most = counts.max()
    return int(most), Survivors(left, right, *np.divmod(np.flatnonzero(counts == most), len(right)))


def fewest(values: Values, X: np.ndarray, y: np.ndarray) -> Survivors:
    """The students that make the fewest mistakes on the labels y, with sgn 0 = -1."""
    zero = _TIE * np.abs(X).sum(axis=1) * np.abs(values).max() + np.finfo(float).tiny
    return best(values, X * y[:, None], y * zero)[1]
