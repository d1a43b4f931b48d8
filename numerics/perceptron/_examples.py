"""The check on a training set that a user hands to a sampler."""

import numpy as np
from numpy.typing import ArrayLike


def examples(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Patterns and labels as float arrays, or a ValueError that says what is wrong with them."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if X.ndim != 2 or X.shape[1] == 0 or y.shape != X.shape[:1]:
        raise ValueError(f"X must have shape (p, n) with n >= 1, and y shape (p,), not {X.shape} and {y.shape}")
    if not np.isfinite(X).all():
        raise ValueError("the patterns X must be finite")
    if (np.abs(y) != 1).any():
        raise ValueError("every label in y must be +1 or -1")
    return X, y
