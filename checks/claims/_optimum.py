"""Showing by simulation that an optimum is one."""

import numpy as np

from numerics import Estimate

from ..judging.evidence import Trend


def optimum(below: np.ndarray, best: np.ndarray, above: np.ndarray, *, largest: bool = False) -> Trend:
    """That `best` is the least of three, or the largest. They are samples, at best from the same examples."""
    return Trend(Estimate.of([below - best, 0 * best, best - above]), rising=largest)
