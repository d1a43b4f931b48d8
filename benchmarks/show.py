"""`quenched show` for every result of the catalogue, each in a fresh process, beside the three seconds allowed."""

import statistics
import tempfile
from collections.abc import Iterator

from theory.core import catalogue

from ._timing import Ratio, process_seconds

ALLOWED = 3.0
_SLOWEST = 5


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as cache:

        def shown(name: str) -> float:
            return process_seconds(["-m", "checks", "show", name], cache)

        times = {name: shown(name) for name in catalogue()}
        # The first runs wrote the bytecode, so the slowest are timed again, until the head of the list is settled.
        again: set[str] = set()
        while fresh := set(slowest := sorted(times, key=times.__getitem__, reverse=True)[:_SLOWEST]) - again:
            times |= {name: min(times[name], shown(name)) for name in fresh}
            again |= fresh
    limit = "the limit"
    yield Ratio(f"quenched show, the median of {len(times)} results", limit, statistics.median(times.values()), ALLOWED)
    yield from (Ratio(f"quenched show {name}", limit, times[name], ALLOWED, 1) for name in slowest)
