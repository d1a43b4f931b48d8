"""Listing an Ising version space, against a matrix product over all students."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

from numerics.perceptron import ising_students

from ._timing import Ratio, seconds

N, P, SETS = 25, 31, 40
CHUNK = 12  # weights that vary within one product, which then stays in the cache


def by_product(X: np.ndarray, y: np.ndarray) -> int:
    A = (X * y[:, None]).astype(np.float32)
    students = np.empty((N, 2**CHUNK), np.float32)
    students[:CHUNK] = 2 * (np.arange(2**CHUNK) >> np.arange(CHUNK)[:, None] & 1) - 1
    count = 0
    for rest in range(2 ** (N - CHUNK)):
        students[CHUNK:] = 2 * (rest >> np.arange(N - CHUNK)[:, None] & 1) - 1
        count += int(np.count_nonzero((A @ students).min(axis=0) > 0))
    return count


def ratios() -> Iterator[Ratio]:
    sets = [(X, np.sign(X.sum(axis=1))) for X in np.random.default_rng(0).standard_normal((SETS, P, N))]
    if len(ising_students(*sets[0])) != by_product(*sets[0]):
        raise AssertionError("the two methods count differently")
    ours = seconds(lambda: [ising_students(X, y) for X, y in sets]) / SETS
    theirs = seconds(lambda: by_product(*sets[0]), repeats=2)
    tracemalloc.start()
    ising_students(*sets[0])
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    if peak > 500:
        raise AssertionError(f"enumeration took {peak:.0f} MB")
    note = f"Mean of {SETS} training sets; {peak:.0f} MB allocated at the peak."
    yield Ratio(
        "Ising version space, n = 25, alpha = 1.25", "a float32 product over all students", ours, theirs, 500, note
    )
