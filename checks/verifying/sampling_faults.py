"""Why a gap between theory and simulation may be the simulation's fault. Each doubt is about one alpha."""

from typing import NamedTuple

import numpy as np

from numerics.core import Estimate, intercept, misfit

from ..judging.evidence import LAWLESS, Equality, Inconclusive, threshold

METASTABLE = (
    "at alpha={load:g}, past the transition and short of any spinodal, every known efficient sampler "
    "stays on the metastable branch"
)
_LEAST_CARRIERS = 4
_SLOWEST = 10  # times its change over the sizes, the furthest that a mean is thought to have still to go
_SERIES_REACH = 8  # the n at which the terms in 1/n and 1/n^2 may be equal


class Doubt(NamedTuple):
    text: str
    too_small: bool = True  # whether larger sizes are the cure


class TooSmall(Inconclusive):
    """There is no evidence at these sizes, and there may be at larger ones."""


def neglected(n: np.ndarray, each: Estimate) -> float:
    """A generous guess at what the term in 1/n^2, which the fit leaves out, does to its constant."""
    if not np.ptp(each.mean) > each.error.min():
        return 0.0
    slope, constant = np.polyfit(1 / n, each.mean, 1)
    return float((_SERIES_REACH * abs(slope) + abs(constant)) / (n.min() * n.max()))


def about_the_fit(
    n: np.ndarray, each: Estimate, expected: float, points: int, counts: np.ndarray | None = None
) -> Doubt | None:
    """A doubt if a + b/n may be the wrong law. The chance of a false alarm is shared among so many `points`."""
    limit = intercept(n, each, counts=counts)
    excess = abs(limit.mean - expected) - threshold(limit, 2 * points) * limit.error
    if misfit(n, each, 0, 1) < 0.01 and excess < _SLOWEST * np.ptp(each.mean):
        return Doubt(LAWLESS)
    root_law = intercept(n, each, (0.5,), counts)
    if misfit(n, each, 0) < 0.01 and Equality(expected, root_law).judge(1).verdict != "fail":
        return Doubt("they would agree if the sizes followed a + b/sqrt(n), as at a critical point; try larger n")
    if excess <= neglected(n, each):
        return Doubt("a term in 1/n^2 could explain that; try larger n")
    return None


def about_the_errors(samples: np.ndarray) -> Doubt | None:
    """A doubt if, at some size, the spread rests on a few rare runs. Then rarer ones have been missed."""
    squares = (samples - samples.mean(axis=1, keepdims=True)) ** 2
    carriers = squares.sum(axis=1) ** 2 / np.maximum(np.sum(squares**2, axis=1), 1e-60)
    if carriers.min() < min(_LEAST_CARRIERS, samples.shape[1] / 5):
        text = "too few runs differ from the rest for the error bars to be trusted; try larger n or more samples"
        return Doubt(text, too_small=False)
    return None
