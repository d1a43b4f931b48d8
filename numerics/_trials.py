"""Independent trials with seeds of their own, so that the numbers do not depend on who runs them."""

import collections
import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _memory
from ._imports import Imports, OtherCode, imports_of, require_same
from ._inputs import MAX_SAMPLES, MAX_SEED, whole
from ._outcomes import Folder, Key, Outcomes
from ._replay import replayable
from ._workers import completed, in_parallel, on_cluster, progress, worker_count

__all__ = ["Trial", "in_parallel", "repeat", "repeat_each"]

Trial = Callable[[np.random.Generator], Any]
Block = tuple[int, np.ndarray, np.ndarray, float]  # which trial, which samples, their outcomes, seconds taken
_BLOCK_SECONDS = 0.5  # long beside the cost of sending a task, short beside what a kill may lose
_GROWTH = 16


def repeat(trial: Trial, samples: int, *, seed: int = 0, key: Sequence[int] = (), jobs: int = 1) -> np.ndarray:
    """The outcomes of `trial(rng)`, stacked along a new last axis."""
    return repeat_each([(tuple(key), trial)], samples, seed=seed, jobs=jobs)[0]


@replayable
def repeat_each(
    trials: Sequence[tuple[Key, Trial]], samples: int, *, seed: int = 0, jobs: int = 1, folder: Folder | None = None
) -> list[np.ndarray]:
    """`repeat` for several (key, trial) pairs. Sample i of a key always gets the same generator.

    With a folder, the outcomes in it are not computed again, and new ones are added to it.
    """
    samples, seed = whole("samples", samples, 1, MAX_SAMPLES), whole("seed", seed, 0, MAX_SEED)
    total = samples * len(trials)
    workers = worker_count(jobs, total)
    _memory.require(f"keeping {total} trials", kept=32 * total)
    tables = [Outcomes(key, samples, folder) for key, _ in trials]
    functions = [trial for _, trial in trials]
    try:
        try:
            _fill(tables, functions, samples, seed, workers)
        except OtherCode:  # joblib keeps its workers from call to call, but starts new ones after an error
            _fill(tables, functions, samples, seed, workers)
    finally:
        for table in tables:
            table.save()
    return [table.first(samples) for table in tables]


def _fill(tables: list[Outcomes], trials: list[Trial], samples: int, seed: int, workers: int) -> None:
    total, done = samples * len(tables), sum(int(table.done[:samples].sum()) for table in tables)
    if done == total:
        return
    imports = imports_of(trials) if workers > 1 or on_cluster() else None
    tasks, largest = _blocks(trials, tables, seed, workers, imports), 0
    with progress(total, "trial", done) as advance, completed(tasks, workers) as blocks:
        for which, indices, outcomes, seconds in blocks:
            if tables[which].values is None and outcomes[..., 0].nbytes > largest:
                largest = outcomes[..., 0].nbytes
                _memory.require(f"keeping {total} trials", kept=3.0 * largest * total)
            tables[which].add(indices, outcomes, seconds)
            advance(len(indices))


def _blocks(
    trials: list[Trial], tables: list[Outcomes], seed: int, workers: int, imports: Imports | None
) -> Iterator[Callable[[], Block]]:
    """Tasks for the missing samples, each trial function in turn, sized by the pace of those finished so far."""
    queue = collections.deque((which, table.missing()) for which, table in enumerate(tables))
    while queue:
        which, missing = queue.popleft()
        if not missing.size:
            continue
        count, seconds = tables[which].latest
        length = min(count * _BLOCK_SECONDS / seconds, count * _GROWTH)
        if workers > 1:  # shorter towards the end, so that the workers finish together
            length = min(length, max(missing.size * (len(queue) + 1) / (2 * workers), count * 0.02 / seconds))
        now, later = np.split(missing, [max(int(length), 1)])
        queue.append((which, later))
        yield functools.partial(_block, which, trials[which], seed, tables[which].key, now, imports)


def _block(which: int, trial: Trial, seed: int, key: Key, indices: np.ndarray, imports: Imports | None) -> Block:
    if imports:
        require_same(imports)
    with _one_blas_thread():
        start = time.perf_counter()
        rngs = (np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*key, i))) for i in indices.tolist())
        outcomes = np.stack([np.array(trial(rng), dtype=float) for rng in rngs], axis=-1)
        return which, indices, outcomes, max(time.perf_counter() - start, 1e-6)


_lock = threading.Lock()
_limits: list[Any] = []


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Workers do not fight for cores, and sums round the same way everywhere.

    The setting belongs to the process, so limits are lifted newest first, whichever thread ends first.
    """
    with _lock:
        _limits.append(_thread_pools(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Looking for BLAS libraries is slow, so it is done again only after an import."""
    import scipy.linalg  # noqa: F401 (its own BLAS would escape the limit if a trial were the first to load it)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
