"""The projection rule (named in Van den Broeck 1994, section 2.4)."""

import numpy as np

from ..core import examples


def pseudo_inverse(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The shortest w that fits X w = y by least squares; a random guess if that is zero."""
    from scipy.linalg import lstsq

    X, y = examples(X, y)
    if not (y @ X).any():
        return rng.standard_normal(X.shape[1:])
    # The cut-off tells the dependent rows that +-1 patterns often have from merely small singular values.
    return lstsq(X, y, cond=1e-12, lapack_driver="gelsy", check_finite=False)[0]
