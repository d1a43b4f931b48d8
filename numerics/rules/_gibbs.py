"""The Gibbs rule (Van den Broeck 1994, Eq. 8)."""

import numpy as np

from ..core import generator
from ..perceptron._version_space import version_space


def gibbs(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One student drawn uniformly from those on the sphere that make no mistake."""
    return version_space(X, y, generator(rng))[0] * np.sqrt(np.shape(X)[1])
