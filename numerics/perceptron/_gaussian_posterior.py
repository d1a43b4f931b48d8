"""The posterior of Gaussian weights under linear labels, which linear algebra gives exactly."""

import numpy as np

from ._definition import Definition
from ._mixing import NoStudent
from ._real_labels import RealLabels


def is_gaussian(model: Definition) -> bool:
    return isinstance(model, RealLabels) and bool(model.line) and len(model.weights) == 1 and not model.spherical


class GaussianPosterior:
    """`potential` is the log of the labels' density, per weight. Exact labels may leave the weights `certain`."""

    def __init__(self, model: Definition, X: np.ndarray, y: np.ndarray) -> None:
        assert isinstance(model, RealLabels) and model.line
        (p, n), (slope, intercept), noise = X.shape, model.line, model.variance
        self._width = np.sqrt(model.variances[0])
        A = X * (slope / np.sqrt(n))
        gap = y - intercept - model.means[0] * A.sum(axis=1)
        left, gains, right = np.linalg.svd(A * self._width, full_matrices=False)
        seen = gains > 1e-12 * gains.max(initial=0)
        left, gains, self._axes = left[:, seen], gains[seen], right[seen]
        along, totals, spare = gap @ left, gains**2 + noise, p - len(gains)
        rest = np.sum((gap - left @ along) ** 2)
        if not noise and rest > 1e-16 * (gap @ gap):
            raise NoStudent(f"no student with {n} weights gives all {p} labels exactly")
        self.mean = model.means[0] + self._width * (along * gains / totals) @ self._axes
        self._shrink = np.sqrt(noise / totals)
        self.certain = not noise and len(gains) == n
        self.variance = self._width**2 * np.maximum(1 - (gains**2 / totals) @ self._axes**2, 0) * (not self.certain)
        self.potential = -float(np.sum(along**2 / totals + np.log(2 * np.pi * totals))) / (2 * n)
        if spare:
            self.potential -= (rest / noise + spare * np.log(2 * np.pi * noise)) / (2 * n) if noise else -np.inf

    def draw(self, rng: np.random.Generator, count: int = 1) -> np.ndarray:
        free = rng.standard_normal((count, len(self.mean)))
        return self.mean + self._width * (free - (free @ self._axes.T * (1 - self._shrink)) @ self._axes)
