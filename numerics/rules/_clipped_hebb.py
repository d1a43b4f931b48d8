"""The clipped Hebb rule (named in Van den Broeck 1994, section 2.4)."""

import numpy as np

from ..core import examples, generator


def clipped_hebb(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The signs of the Hebb weights; a coin decides where one is zero."""
    X, y = examples(X, y)
    w = np.sign(y @ X)
    w[w == 0] = generator(rng).choice([-1.0, 1.0], np.count_nonzero(w == 0))
    return w
