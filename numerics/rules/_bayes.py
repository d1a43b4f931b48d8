"""The Bayes rule (Van den Broeck 1994, Eq. 9)."""

from typing import Any

import numpy as np

from ..core import generator, whole
from ..perceptron._version_space import version_space
from ..teaching.student import ScoredByOverlap

_LAG = 4  # draws this far apart are independent


class Centre(ScoredByOverlap, np.lib.mixins.NDArrayOperatorsMixin):
    """The mean of some draws, scored as the mean of endlessly many. It computes like its array of weights.

    The scatter of a finite mean lengthens it, and so lowers its cosine with the teacher. The overlap between
    different draws gives the squared length without that scatter.
    """

    def __init__(self, draws: np.ndarray) -> None:
        super().__init__(draws.mean(axis=0))
        earlier = np.cumsum(draws, axis=0)[:-_LAG]
        pairs = len(earlier) * (len(earlier) + 1) / 2
        # With almost no examples the length is lost in the scatter; the floor keeps the ratio bounded.
        self._length = np.sqrt(max(np.sum(draws[_LAG:] * earlier) / pairs, self.weights @ self.weights / 4))

    def overlap(self, teacher: np.ndarray) -> float:
        return float(np.clip(self.weights @ teacher / np.linalg.norm(teacher) / self._length, -1, 1))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options)

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, index: Any) -> Any:
        return self.weights[index]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape


def bayes(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, draws: int = 200) -> Centre:
    """The centre of mass of the version space, which for large n answers as the majority of its students do."""
    students = version_space(X, y, generator(rng), whole("draws", draws, 4 * _LAG, 10**6))
    return Centre(students if len(y) else np.tile(students[0], (2 * _LAG, 1)))  # with no examples, a guess
