"""The one loop over sizes, loads and samples."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arguments import listed, real, whole
from .running.trials import repeat_each
from .saving.outcomes import Folder

MAX_INPUTS = 10**6
MAX_POINTS = 10**5


class Grid(NamedTuple):
    """Each size with each load."""

    n: list[int]
    alpha: list[float]

    @classmethod
    def of(
        cls, n: ArrayLike, alpha: ArrayLike, least: int = 1, most: int = MAX_INPUTS, examples: float = math.inf
    ) -> "Grid":
        """The grid that a user asks for, with sizes from `least` to `most` and no more than so many `examples`."""
        sizes = [whole("n", size, least, most) for size in listed("n", n)]
        loads = [real("alpha", load, 0, examples / max(sizes)) for load in listed("alpha", alpha)]
        if len(sizes) * len(loads) > MAX_POINTS:
            raise ValueError(
                f"a run has at most {MAX_POINTS} points, not {len(sizes)} of n times {len(loads)} of alpha"
            )
        return cls(sizes, loads)

    @property
    def size(self) -> int:
        return len(self.n) * len(self.alpha)

    @property
    def points(self) -> np.ndarray:
        """The pair of n and p = round(alpha n), for each size and load."""
        return np.array([[(n, round(n * alpha)) for alpha in self.alpha] for n in self.n])


def sweep(
    trial: Callable[..., ArrayLike], points: ArrayLike, samples: int, seed: int, jobs: int, folder: Folder | None = None
) -> np.ndarray:
    """The outcomes of `trial(*point, rng)`, indexed as the points are, then as an outcome is, and last by sample.

    A point is a row of integers, such as n and p. It keys the seeds, so its samples do not depend on the other points.
    """
    points = np.asarray(points)
    keys = list(map(tuple, points.reshape(-1, points.shape[-1]).tolist()))
    trials = {key: functools.partial(trial, *key) for key in keys}
    outcomes = repeat_each(list(trials.items()), samples, seed=seed, jobs=jobs, folder=folder)
    by_key = dict(zip(trials, outcomes, strict=True))  # a point that is listed twice is run once
    return np.reshape([by_key[key] for key in keys], (*points.shape[:-1], *outcomes[0].shape))
