"""Maximal stability with its certificate, against the AdaTron iteration in plain NumPy."""

from collections.abc import Iterator

import numpy as np

from numerics import learning

from ._timing import Ratio, seconds


def adatron(X: np.ndarray, y: np.ndarray, tolerance: float = 1e-4) -> np.ndarray:
    """One example at a time, on the Gram matrix, until the conditions of optimality hold to the tolerance."""
    A = X * y[:, None]
    gram, strengths = A @ A.T, np.zeros(len(A))
    while True:
        for mu, row in enumerate(gram):
            strengths[mu] = max(strengths[mu] + (1 - row @ strengths) / row[mu], 0)
        missing = 1 - gram @ strengths
        if np.where(strengths > 0, np.abs(missing), missing).max() < tolerance:
            return strengths @ A


def ratios() -> Iterator[Ratio]:
    ours = theirs = gap = shortfall = 0.0
    seeds = range(1, 3)
    for seed in seeds:
        X, y, _ = learning.training_set(200, 1000, seed=seed)
        best, found = learning.stability(X, y), []
        ours += seconds(lambda X=X, y=y: learning.stability(X, y))
        theirs += seconds(lambda X=X, y=y, found=found: found.append(adatron(X, y)), repeats=1)
        gap = max(gap, abs(1 - best.kappa / best.ceiling))
        shortfall = max(shortfall, 1 - (y * (X @ found[0])).min() / np.linalg.norm(found[0]) / best.kappa)
    note = f"Our margin is certified to {gap:.0e}; AdaTron's falls short by {shortfall:.0e}."
    work = "maximal stability, n = 200, p = 1000"
    yield Ratio(work, "AdaTron in NumPy", ours / len(seeds), theirs / len(seeds), 50, note)
