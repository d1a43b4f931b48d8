"""The Hebb rule (Van den Broeck 1994, Eq. 1)."""

import numpy as np

from ..core import examples


def hebb(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sum of the patterns, each times its label; a random guess if that is zero."""
    X, y = examples(X, y)
    w: np.ndarray = y @ X
    return w if w.any() else rng.standard_normal(X.shape[1:])
