"""The teacher: a random weight vector, and a way of labelling patterns with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import real
from .patterns import Patterns, drawn

Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]
NAMED_WEIGHTS: dict[str, Callable[[np.random.Generator, int], ArrayLike]] = {
    "gaussian": lambda rng, n: rng.standard_normal(n),
    "ising": lambda rng, n: 2 * rng.integers(0, 2, n) - 1,
}


def sgn(x: ArrayLike) -> np.ndarray:
    """+1 where x > 0, and else -1."""
    return np.where(np.asarray(x) > 0, 1.0, -1.0)


@dataclass(frozen=True)
class Teacher:
    """`weights(rng, n)` draws the weights; or name them "gaussian", the default, or "ising" (+-1).

    `probability(z)` is P(y = +1) at the field z = w.x / sqrt(n) - threshold; by default the label is the sign of z.
    """

    weights: Callable[[np.random.Generator, int], ArrayLike] | str | None = None
    probability: Callable[[np.ndarray], ArrayLike] | None = None
    threshold: float = 0.0

    def __post_init__(self) -> None:
        named = isinstance(self.weights, str) and self.weights in NAMED_WEIGHTS
        if not (self.weights is None or named or callable(self.weights)):
            raise ValueError(f"the teacher's weights must be {', '.join(NAMED_WEIGHTS)} or a function f(rng, n)")
        if not (self.probability is None or callable(self.probability)):
            raise ValueError("the teacher's probability must be a function f(z)")
        object.__setattr__(self, "threshold", real("threshold", self.threshold, -np.inf))


def draw_weights(teacher: Teacher, rng: np.random.Generator, n: int) -> np.ndarray:
    draw = teacher.weights if callable(teacher.weights) else NAMED_WEIGHTS[teacher.weights or "gaussian"]
    for _ in range(100):  # a small sparse teacher may be all zeros, which is no teacher
        w = np.asarray(draw(rng, n), dtype=float)
        if w.shape != (n,) or not np.isfinite(w).all():
            raise ValueError(f"the teacher's weights(rng, n) must give {n} finite numbers, not shape {w.shape}")
        if w.any():
            return w
    raise ValueError("the teacher's weights(rng, n) gives only zeros")


def chance_of_yes(teacher: Teacher, z: np.ndarray) -> np.ndarray:
    z = z - teacher.threshold
    if teacher.probability is None:
        return (z > 0).astype(float)
    chance = np.asarray(teacher.probability(z), dtype=float)
    if chance.shape not in (z.shape, ()) or not ((chance >= 0) & (chance <= 1)).all():
        raise ValueError("the teacher's probability(z) must lie in [0, 1], and have the shape of z")
    return np.broadcast_to(chance, z.shape)


def lesson(teacher: Teacher, patterns: Patterns, n: int, p: int, rng: np.random.Generator) -> Lesson:
    """Fresh weights for the teacher, p patterns, and its labels for them."""
    weights, X = draw_weights(teacher, rng, n), drawn(patterns, rng, p, n)
    chance = chance_of_yes(teacher, X @ weights / np.sqrt(n))
    return weights, X, sgn(chance - (0.5 if teacher.probability is None else rng.random(p)))
