"""Non-negative least squares, with the answer checked.

SciPy's `nnls` is quick, but where columns tie, as those of +-1 patterns do, it may stop at a point that is no minimum.
"""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

_ROUNDING = 1e-13  # of a gradient, beside the terms that sum to it


class Unsolved(ValueError):
    """No solver gave an answer that passes its check."""


def minimum(E: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A u >= 0 that minimises |E u - b|."""
    for u in minima(E, b):
        return u
    raise Unsolved(f"no solver reached the minimum of a least-squares problem on these {E.shape[1]} examples")


def minima(E: np.ndarray, b: np.ndarray) -> Iterator[np.ndarray]:
    """The answers of ever slower solvers, as far as they meet the conditions of Karush, Kuhn and Tucker."""
    lengths = np.sqrt(np.einsum("ij,ij->j", E, E))
    for u in _attempts(E, b):
        if u.min() >= 0 and math.isfinite(size := lengths @ u + math.sqrt(b @ b)):
            descent = (b - E @ u) @ E
            if (np.abs(descent, out=descent, where=u > 0) <= _ROUNDING * size * lengths).all():
                yield u


def _attempts(E: np.ndarray, b: np.ndarray) -> Iterator[np.ndarray]:
    from scipy.optimize import lsq_linear, nnls

    most = 30 * sum(E.shape)
    with contextlib.suppress(RuntimeError):  # out of iterations
        yield nnls(E, b, maxiter=most)[0]
    # Stretching the columns unequally breaks the ties, and leaves the problem the same.
    stretch = 2 ** np.sin(np.arange(1, E.shape[1] + 1))
    with contextlib.suppress(RuntimeError):
        yield nnls(E * stretch, b, maxiter=most)[0] * stretch
    with np.errstate(all="ignore"):
        found = lsq_linear(E, b, (0, np.inf), method="bvls", tol=1e-15, max_iter=most)
    yield np.where(found.active_mask == 0, np.maximum(found.x, 0), 0)
