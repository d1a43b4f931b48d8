"""The perceptron of maximal stability, or the proof that there is none, by non-negative least squares.

The rows of A are patterns times their labels. No margin exceeds the length of a convex combination of them. So a
combination as short as the margin found proves it the widest, and one of no length proves that no perceptron fits.
"""

import math
from typing import NamedTuple

import numpy as np

from ._nonnegative import Unsolved, minima

MAX_GAP = 1e-3  # a larger one leaves the margin lost in rounding
_NO_LENGTH = 1e-13  # beside the numbers that are combined


class NotSeparable(ValueError):
    """No perceptron through the origin gets every example right."""


class Margin(NamedTuple):
    """The widest margin lies in [kappa, kappa / (1 - gap)], as the convex combination `multipliers` shows."""

    weights: np.ndarray
    kappa: float
    gap: float
    multipliers: np.ndarray


def max_margin(A: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The unit vector w that maximises kappa = min(A @ w), with kappa and its gap. With no rows, kappa is infinite."""
    p, n = A.shape
    return certified_margin(A)[:3] if p else (np.full(n, n**-0.5), np.inf, 0.0)


def certified_margin(A: np.ndarray) -> Margin:
    """Raises `NotSeparable` only with a proof, and `Unsolved` if rounding hides the answer."""
    if isinstance(found := _solved(A), Margin):
        return found
    p, n = A.shape
    none = NotSeparable(f"no perceptron with {n} weights gets all {p} examples right")
    # Units do not decide whether examples are separable, but a short pattern or a small input may pass for zero.
    balanced = A / np.where((inputs := np.abs(A).max(axis=0)) > 0, inputs, 1)
    lengths = np.abs(balanced).max(axis=1)
    if found is not None and np.abs(found @ balanced).max() < _NO_LENGTH * (found @ lengths):
        raise none
    if not A.any(axis=1).all():
        raise none
    found = _solved(balanced / lengths[:, None]) if lengths.all() else None
    if isinstance(found, np.ndarray):
        raise none
    if found is None:
        raise Unsolved(f"rounding hides whether a perceptron with {n} weights gets all {p} examples right")
    raise Unsolved(f"the {p} examples are separable, but their margin is lost in rounding; rescale the patterns")


def _solved(A: np.ndarray) -> Margin | np.ndarray | None:
    """The widest margin, or else a combination of no length, or else nothing."""
    p, n = A.shape
    if not math.isfinite(scale := float(np.abs(A).max()) or 1.0):
        raise ValueError("the patterns must be finite")
    E = np.concatenate([A.T / scale, np.ones((1, p))])
    for u in minima(E, np.eye(1, n + 1, n)[0]):
        w, total = E[:-1] @ u, u.sum()
        if (length := math.sqrt(w @ w)) <= _NO_LENGTH * total:
            return u
        ceiling = scale * (length / total)
        w /= length
        if (kappa := float((A @ w).min())) < ceiling * (1 - 1e-10):
            # In a narrow cone the sum above cancels; the support vectors alone fix w more sharply.
            w = np.linalg.lstsq(A[u > 0] / 2.0 ** (math.frexp(scale)[1] - 1), np.ones(np.count_nonzero(u)))[0]
            w /= np.linalg.norm(w) or 1.0
            kappa = float((A @ w).min())
        if (gap := max(1 - kappa / ceiling, 0.0)) <= MAX_GAP:
            return Margin(w, kappa, float(gap), u / total)
    return None
