"""The teacher: a random weight vector, and a way of labelling patterns with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


def sgn(x: Any) -> np.ndarray:
    """+1 where x > 0, and else -1."""
    return np.where(np.asarray(x) > 0, 1.0, -1.0)


@dataclass(frozen=True)
class Teacher:
    """`weights(rng, n)` draws the weights, Gaussian by default.

    `probability(z)` is P(y = +1) at the field z = w.x / sqrt(n); by default the label is the sign of z.
    """

    weights: Callable[[np.random.Generator, int], Any] | None = None
    probability: Callable[[np.ndarray], Any] | None = None

    def _draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        if self.weights is None:
            return rng.standard_normal(n)
        for _ in range(100):  # a small sparse teacher may be all zeros, which is no teacher
            w = np.asarray(self.weights(rng, n), dtype=float)
            if w.shape != (n,) or not np.isfinite(w).all():
                raise ValueError(f"the teacher's weights(rng, n) must give {n} finite numbers, not shape {w.shape}")
            if w.any():
                return w
        raise ValueError("the teacher's weights(rng, n) gives only zeros")

    def _chance(self, z: np.ndarray) -> np.ndarray:
        if self.probability is None:
            return (z > 0).astype(float)
        chance = np.broadcast_to(np.asarray(self.probability(z), dtype=float), z.shape)
        if not ((chance >= 0) & (chance <= 1)).all():
            raise ValueError("the teacher's probability(z) must lie in [0, 1]")
        return chance

    def _labels(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return sgn(z) if self.probability is None else sgn(self._chance(z) - rng.random(z.shape))
