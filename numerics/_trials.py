"""Independent trials with seeds of their own, so that the numbers do not depend on who runs them."""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ._inputs import MAX_JOBS, MAX_SAMPLES, whole

Trial = Callable[[np.random.Generator], Any]
T = TypeVar("T")
_BLOCKS = 16  # for each trial function: enough to balance workers and move a progress bar
_progress_depth = 0


def repeat(trial: Trial, samples: int, *, seed: int = 0, key: Sequence[int] = (), jobs: int = 1) -> np.ndarray:
    """The outcomes of `trial(rng)`, stacked along a new last axis."""
    return repeat_each([(tuple(key), trial)], samples, seed=seed, jobs=jobs)[0]


def repeat_each(
    trials: Sequence[tuple[tuple[int, ...], Trial]], samples: int, *, seed: int = 0, jobs: int = 1
) -> list[np.ndarray]:
    """`repeat` for several (key, trial) pairs. Sample i of a key always gets the same generator."""
    samples, seed = whole("samples", samples, 1, MAX_SAMPLES), whole("seed", seed, 0, 2**64 - 1)
    length = -(-samples // _BLOCKS)
    spans = [range(start, min(start + length, samples)) for start in range(0, samples, length)]
    blocks = in_parallel(
        [functools.partial(_block, trial, seed, key, span) for key, trial in trials for span in spans], jobs
    )
    return [np.concatenate(blocks[i : i + len(spans)], axis=-1) for i in range(0, len(blocks), len(spans))]


def in_parallel(tasks: Sequence[Callable[[], T]], jobs: int, unit: str = "block") -> list[T]:
    """The results of the tasks in order, with a progress bar on a terminal. jobs=-1 uses every core."""
    global _progress_depth
    jobs = -1 if jobs == -1 else whole("jobs", jobs, 1, MAX_JOBS)
    results: Iterable[T] = (task() for task in tasks)
    if jobs != 1:
        from joblib import Parallel, delayed

        results = Parallel(jobs, return_as="generator")(delayed(_quietly)(task) for task in tasks)
    if not _progress_depth and sys.stderr is not None and sys.stderr.isatty():
        from tqdm import tqdm

        results = tqdm(results, total=len(tasks), unit=unit, leave=False, delay=1, ncols=79)
    _progress_depth += 1
    try:
        return list(results)
    finally:
        _progress_depth -= 1


def _quietly(task: Callable[[], T]) -> T:
    """A worker shares the terminal, but must draw no bar of its own."""
    global _progress_depth
    _progress_depth += 1
    try:
        return task()
    finally:
        _progress_depth -= 1


def _block(trial: Trial, seed: int, key: tuple[int, ...], span: range) -> np.ndarray:
    # One BLAS thread: workers do not fight for cores, and sums round the same way everywhere.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        rngs = (np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*key, i))) for i in span)
        return np.stack([np.asarray(trial(rng), dtype=float) for rng in rngs], axis=-1)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Looking for BLAS libraries is slow, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
