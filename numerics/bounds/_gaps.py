"""How far test errors stray from true ones: for one student, for the best of many, and for the worst of all."""

from typing import Any, NamedTuple

import numpy as np

from ..core import Estimate, real, repeat, whole

MAX_ENTRIES = 10**7  # of one set of questions
_STEPS = 200


class Selection(NamedTuple):
    """`bias` is the true error less the test error of the best student, and `gap` the largest gap of any."""

    bias: Estimate
    gap: Estimate


def deviation(p: int, epsilon: float = 0.5, *, samples: int = 1000, seed: int = 0, jobs: int = 1) -> Estimate:
    """|nu - epsilon| for one perceptron of true error epsilon, tested on p fresh questions."""
    p, epsilon = whole("p", p, 1, MAX_ENTRIES), real("epsilon", epsilon, 0, 1)
    student = np.array([np.cos(np.pi * epsilon), np.sin(np.pi * epsilon)])

    def trial(rng: np.random.Generator) -> float:
        X = rng.standard_normal((p, 2))
        return abs(np.count_nonzero((X @ student > 0) != (X[:, 0] > 0)) - p * epsilon) / p

    return Estimate.of(repeat(trial, samples, seed=seed, jobs=jobs))


def selection(p: int, students: int, *, samples: int = 1000, seed: int = 0, jobs: int = 1) -> Selection:
    """Choose among students by their score on p questions. Each reads its own input, which the teacher ignores.

    The answer holds two estimates. `bias` is the true error less the test error of the best student, and `gap` the
    largest gap of any.
    """
    p = whole("p", p, 1, MAX_ENTRIES)
    students = whole("students", students, 1, MAX_ENTRIES // p)

    def trial(rng: np.random.Generator) -> tuple[float, float]:
        answers = rng.random((students + 1, p)) < 0.5
        luck = p / 2 - np.count_nonzero(answers[1:] != answers[0], axis=1)
        return luck.max() / p, np.abs(luck).max() / p

    return Selection(*map(Estimate.of, repeat(trial, samples, seed=seed, jobs=jobs)))


def threshold_gap(p: int, distribution: Any = None, *, samples: int = 1000, seed: int = 0, jobs: int = 1) -> Estimate:
    """The largest |nu - epsilon| of any threshold classifier on p questions (Eq. 22).

    The questions are uniform on [0, 1], or come from a distribution of `scipy.stats`, which may have jumps.
    """
    p = whole("p", p, 1, MAX_ENTRIES)
    if distribution is not None and not (hasattr(distribution, "rvs") and hasattr(distribution, "cdf")):
        raise ValueError("distribution must have the methods rvs and cdf, as scipy.stats.expon() has")

    def trial(rng: np.random.Generator) -> float:
        if distribution is None:
            return _largest_gap(*[np.sort(rng.random(p))] * 2)
        y = np.asarray(distribution.rvs(size=p, random_state=rng))
        if y.shape != (p,):
            raise ValueError(f"distribution must give one number for each question, not shape {y.shape} for {p}")
        y = np.sort(y)
        if hasattr(distribution, "pmf"):
            return _largest_gap(distribution.cdf(y) - distribution.pmf(y), distribution.cdf(y))
        # A double stands for all that rounds to it, which may be much: a third of beta(0.01, 0.01) rounds to 1.
        return _largest_gap(*(distribution.cdf(np.nextafter(y, side)) for side in (-np.inf, np.inf)))

    return Estimate.of(repeat(trial, samples, seed=seed, jobs=jobs))


def _largest_gap(before: np.ndarray, after: np.ndarray) -> float:
    """From the true errors of the thresholds just before and just after each question, in order."""
    counted = np.arange(len(after) + 1) / len(after)
    return float(max((counted[1:] - after).max(), (before - counted[:-1]).max()))


def worst_gap(n: int, alpha: float, *, starts: int = 8, samples: int = 20, seed: int = 0, jobs: int = 1) -> Estimate:
    """The largest |nu - epsilon| of any perceptron on round(alpha n) Gaussian examples.

    It is exact for n = 2. For larger n it is the worst that a search from `starts` students finds: a lower bound.
    """
    n, starts = whole("n", n, 2, 1000), whole("starts", starts, 1, 1000)
    p = round(real("alpha", alpha, 1 / n, MAX_ENTRIES / (n * max(n, starts))) * n)

    def trial(rng: np.random.Generator) -> float:
        X = rng.standard_normal((p, n))
        aligned = X * np.sign(X[:, :1])  # the teacher is the first axis
        if n > 2:
            return _searched(aligned, rng.standard_normal((n, starts)))
        # Turning the student by pi epsilon, either way, sweeps the examples one by one into its mistakes.
        return _largest_gap(*[np.sort(np.arctan2(aligned[:, 0], -aligned[:, 1])) / np.pi] * 2)

    return Estimate.of(repeat(trial, samples, seed=seed, jobs=jobs))


def _searched(aligned: np.ndarray, students: np.ndarray) -> float:
    """Climb nu - epsilon, with both blurred by a shrinking noise in the field. Negating a student negates its gap."""
    worst = 0.0
    for blur in np.geomspace(1, 0.02, _STEPS):
        students = students / np.linalg.norm(students, axis=0)
        fields, cosines = aligned @ students, np.clip(students[0], -1, 1)
        worst = max(worst, np.abs(np.mean(fields < 0, axis=0) - np.arccos(cosines) / np.pi).max())
        bells = np.exp(-np.minimum((fields / blur) ** 2 / 2, 50))
        slope = -aligned.T @ bells / (len(fields) * blur * np.sqrt(2 * np.pi))
        slope[0] += 1 / (np.pi * np.sqrt(1 + blur**2 - cosines**2))
        slope -= students * (students * slope).sum(axis=0)
        students = students + blur * slope / (np.linalg.norm(slope, axis=0) + 1e-300)
    return float(worst)
