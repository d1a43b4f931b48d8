"""Storing random labels of Gaussian patterns, with real perceptrons."""

import bisect
import functools

import numpy as np

from .core.arguments import real, whole
from .core.estimate import Estimate
from .core.running.trials import repeat
from .perceptron._margins import NotSeparable, max_margin

__all__ = ["capacity", "separable"]
_MAX_REAL, _MAX_ISING = 2000, 24  # weights


def __dir__() -> list[str]:
    return __all__


def separable(p: int, n: int, *, samples: int = 1000, seed: int = 0, jobs: int = 1) -> Estimate:
    """The share of the sets of p random examples that a perceptron with n weights can store."""
    n, p = whole("n", n, 1, _MAX_REAL), whole("p", p, 1, 10 * _MAX_REAL)
    return Estimate.of(repeat(functools.partial(_stores, p, n), samples, seed=seed, key=(n, p), jobs=jobs))


def capacity(
    n: int, kappa: float = 0, weights: str = "spherical", *, samples: int = 100, seed: int = 0, jobs: int = 1
) -> Estimate:
    """The examples, for each weight, that are stored with a margin above kappa before the first that cannot be.

    The weights are "spherical", or "ising" (+-1), where all 2**n students are tried.
    """
    if weights not in ("spherical", "ising"):
        raise ValueError(f"weights={weights!r}: it must be spherical or ising")
    stored, most = (_stored_by_signs, _MAX_ISING) if weights == "ising" else (_stored_on_sphere, _MAX_REAL)
    n, kappa = whole("n", n, 1, most), real("kappa", kappa)
    return Estimate.of(repeat(functools.partial(stored, n, kappa), samples, seed=seed, key=(n,), jobs=jobs) / n)


def _examples(p: int, n: int, rng: np.random.Generator) -> np.ndarray:
    """Patterns times random labels, which are Gaussian again."""
    return rng.standard_normal((p, n))


def _fits(A: np.ndarray, kappa: float = 0) -> bool:
    try:
        return max_margin(A)[1] > kappa
    except NotSeparable:
        return False


def _stores(p: int, n: int, rng: np.random.Generator) -> bool:
    return _fits(_examples(p, n, rng))


def _stored_on_sphere(n: int, kappa: float, rng: np.random.Generator) -> int:
    known, A = 0, _examples(n, n, rng)
    while _fits(A, kappa):
        known, A = len(A), np.vstack([A, _examples(n, n, rng)])
    return bisect.bisect(range(len(A)), False, lo=known + 1, key=lambda p: not _fits(A[:p], kappa)) - 1


def _stored_by_signs(n: int, kappa: float, rng: np.random.Generator) -> int:
    """A student is a pair of halves, so that its field is the sum of two entries of small tables."""
    left, right = (2.0 * (np.arange(2**k)[:, None] >> np.arange(k) & 1) - 1 for k in (n // 2, n - n // 2))
    i, j = np.arange(len(left))[:, None], np.arange(len(right))
    stored = 0
    while True:
        x = _examples(1, n, rng)[0] / np.sqrt(n)
        kept = (left @ x[: n // 2])[i] + (right @ x[n // 2 :])[j] > kappa
        if not kept.any():
            return stored
        i, j = (i[kept], j[kept]) if stored else np.nonzero(kept)
        stored += 1
