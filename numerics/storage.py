"""Storing random labels of Gaussian patterns, with real perceptrons."""

import bisect
import functools

import numpy as np

from .core import Estimate, one_of, real, repeat, whole
from .perceptron._margins import NotSeparable, max_margin

__all__ = ["capacity", "separable"]
__dir__ = __all__.copy  # so that dir() lists the public names alone
_MAX_REAL, _MAX_ISING = 2000, 24  # weights


def separable(p: int, n: int, *, samples: int = 1000, seed: int = 0, jobs: int = 1) -> Estimate:
    """The share of the sets of p random examples that a perceptron with n weights can store."""
    n, p = whole("n", n, 1, _MAX_REAL), whole("p", p, 1, 10 * _MAX_REAL)
    stored = repeat(lambda rng: _fits(rng.standard_normal((p, n))), samples, seed=seed, key=(n, p), jobs=jobs)
    return Estimate.of(stored)


def capacity(
    n: int, kappa: float = 0, weights: str = "spherical", *, samples: int = 100, seed: int = 0, jobs: int = 1
) -> Estimate:
    """The examples, for each weight, that are stored with a margin above kappa before the first that cannot be.

    The weights are "spherical", or "ising" (+-1), where all 2**n students are tried.
    """
    kinds = {"spherical": (_stored_on_sphere, _MAX_REAL), "ising": (_stored_by_signs, _MAX_ISING)}
    stored, most = one_of("weights", weights, kinds)
    n, kappa = whole("n", n, 1, most), real("kappa", kappa)
    return Estimate.of(repeat(functools.partial(stored, n, kappa), samples, seed=seed, key=(n,), jobs=jobs) / n)


def _fits(A: np.ndarray, kappa: float = 0) -> bool:
    """The rows are patterns times random labels, which are Gaussian again."""
    try:
        return max_margin(A)[1] > kappa
    except NotSeparable:
        return False


def _stored_on_sphere(n: int, kappa: float, rng: np.random.Generator) -> int:
    known, A = 0, rng.standard_normal((n, n))
    while _fits(A, kappa):
        known, A = len(A), np.vstack([A, rng.standard_normal((n, n))])
    return bisect.bisect(range(len(A)), False, lo=known + 1, key=lambda p: not _fits(A[:p], kappa)) - 1


def _stored_by_signs(n: int, kappa: float, rng: np.random.Generator) -> int:
    """A student is a pair of halves, so that its field is the sum of two entries of small tables."""
    left, right = (2.0 * (np.arange(2**k)[:, None] >> np.arange(k) & 1) - 1 for k in (n // 2, n - n // 2))
    i, j = np.arange(len(left))[:, None], np.arange(len(right))
    stored = 0
    while True:
        x = rng.standard_normal(n) / np.sqrt(n)
        kept = (left @ x[: n // 2])[i] + (right @ x[n // 2 :])[j] > kappa
        if not kept.any():
            return stored
        i, j = (i[kept], j[kept]) if stored else np.nonzero(kept)
        stored += 1
