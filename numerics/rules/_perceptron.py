"""Rosenblatt's perceptron rule."""

import numpy as np

from ..perceptron._rosenblatt import MAX_SWEEPS, trained


def perceptron(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, start: float = 1.0, max_sweeps: int = MAX_SWEEPS
) -> np.ndarray:
    """From Gaussian weights of deviation `start`, add y x / sqrt(n) for each mistake until a sweep has none."""
    return trained(X, y, rng, start, 0, max_sweeps)[0]
