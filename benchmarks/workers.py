"""A long run on two workers, by the wall clock and with their start included. It needs two idle cores."""

import time
from collections.abc import Iterator

import numpy as np

from numerics import rules, simulate

from ._timing import Ratio

SAMPLES = 1500


def ratios() -> Iterator[Ratio]:
    seconds, samples = {}, {}
    for jobs in (1, 2):
        start = time.perf_counter()
        samples[jobs] = simulate(rules.hebb, n=400, alpha=[1, 4], samples=SAMPLES, jobs=jobs).epsilon.samples
        seconds[jobs] = time.perf_counter() - start
    if not np.array_equal(samples[1], samples[2]):
        raise AssertionError("the samples depend on the number of workers")
    work = f"{2 * SAMPLES} Hebb trials at n = 400 on two workers"
    yield Ratio(work, "one process", seconds[2], seconds[1], 1.7, "Wall clock; identical samples.")
