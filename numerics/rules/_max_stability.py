"""The optimal perceptron (named in Van den Broeck 1994, section 2.4)."""

import numpy as np

from ..core import examples
from ..perceptron._margins import max_margin


def max_stability(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The unit vector with the widest margin; `numerics.learning.stability` also gives the margin and its proof."""
    X, y = examples(X, y)
    return max_margin(X * y[:, None])[0] if len(y) else rng.standard_normal(X.shape[1:])
