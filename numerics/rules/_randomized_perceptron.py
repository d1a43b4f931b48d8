"""Our reading of the randomized perceptron rule (named in Engel and Van den Broeck 2001, chapter 1, note 2)."""

import numpy as np

from ..perceptron._rosenblatt import MAX_SWEEPS, trained


def randomized_perceptron(
    X: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
    variance: float = 50.0,
    start: float = 1.0,
    max_sweeps: int = MAX_SWEEPS,
) -> np.ndarray:
    """The perceptron rule, with each component of each step times 1 + r for a fresh Gaussian r of this variance."""
    return trained(X, y, rng, start, variance, max_sweeps)[0]
