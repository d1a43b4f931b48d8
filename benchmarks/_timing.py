"""What a benchmark reports. Each file here has a function `ratios()` that yields these."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """The seconds that we and a baseline take for the same work, and the speed-up aimed for."""

    work: str
    baseline: str
    ours: float
    theirs: float
    target: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Growth:
    """The seconds that some work takes at each of several sizes."""

    work: str
    seconds: dict[int, float]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs, none of which pays for the garbage of earlier work."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
