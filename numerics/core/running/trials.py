"""Independent trials with seeds of their own, so that the numbers do not depend on who runs them."""

import collections
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arguments import MAX_SAMPLES, MAX_SEED, whole
from ..saving.outcomes import Folder, Key, Outcomes
from . import blas, generators, memory
from .replay import replayable
from .same_code import Imports, OtherCode, imports_of, require_same
from .workers import completed, on_cluster, progress, worker_count

Trial = Callable[[np.random.Generator], Any]
_BLOCK_SECONDS = 0.5  # long beside the cost of sending a task, short beside what a kill may lose
_GROWTH = 16
_REPLAYS = 8  # blocks of a key that must come out the same twice, before the use of another generator is let be


class Block(NamedTuple):
    which: int  # of the trial functions
    indices: np.ndarray  # of the samples
    outcomes: np.ndarray
    seconds: float
    replayed: bool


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
    memory.require(f"keeping {total} trials", kept=32 * total)
    tables = [Outcomes(key, samples, folder) for key, _ in trials]
    functions = [trial for _, trial in trials]
    try:
        try:
            _fill(tables, functions, samples, seed, workers, folder is not None)
        except OtherCode:  # joblib keeps its workers from call to call, but starts new ones after an error
            _fill(tables, functions, samples, seed, workers, folder is not None)
    finally:
        for table in tables:
            table.save()
    return [table.first(samples) for table in tables]


def _fill(tables: list[Outcomes], trials: list[Trial], samples: int, seed: int, workers: int, resumable: bool) -> None:
    total, done = samples * len(tables), sum(int(table.done[:samples].sum()) for table in tables)
    if done == total:
        return
    shared = workers > 1 or on_cluster()
    replays = [_REPLAYS if shared or resumable else 0] * len(tables)
    tasks, largest = _blocks(trials, tables, seed, workers, imports_of(trials) if shared else None, replays), 0
    with progress(total, "trial", done) as advance, completed(tasks, workers) as blocks:
        for which, indices, outcomes, seconds, replayed in blocks:
            replays[which] -= replayed
            if tables[which].values is None and outcomes[..., 0].nbytes > largest:
                largest = outcomes[..., 0].nbytes
                memory.require(f"keeping {total} trials", kept=3.0 * largest * total)
            tables[which].add(indices, outcomes, seconds)
            advance(len(indices))


def _blocks(
    trials: list[Trial], tables: list[Outcomes], seed: int, workers: int, imports: Imports | None, replays: list[int]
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
        yield functools.partial(_block, which, trials[which], seed, tables[which].key, now, imports, replays[which] > 0)


def _streams(seed: int, key: Key, indices: np.ndarray) -> Iterator[np.random.Generator]:
    """Those of SeedSequence(seed, spawn_key=(*key, i)). Cutting that into words anew would rival a small trial."""
    own = [word for x in key for word in _words(x, 1)]
    head = np.array([*_words(seed, 4), *own], dtype=np.uint32)
    return map(np.random.default_rng, np.column_stack([np.tile(head, (len(indices), 1)), indices.astype(np.uint32)]))


def _words(number: int, least: int) -> list[int]:
    return [int(number) >> shift & 0xFFFFFFFF for shift in range(0, max(int(number).bit_length(), 32 * least), 32)]


def _block(
    which: int, trial: Trial, seed: int, key: Key, indices: np.ndarray, imports: Imports | None, watched: bool
) -> Block:
    def run() -> np.ndarray:
        return np.stack([np.array(trial(rng), dtype=float) for rng in _streams(seed, key, indices)], axis=-1)

    if imports:
        require_same(imports)
    with blas.one_thread():
        before = generators.states(trial) if watched else {}
        start = time.perf_counter()
        outcomes, seconds = run(), max(time.perf_counter() - start, 1e-6)
        # Another generator may have moved harmlessly: in another thread, or after being seeded from rng.
        moved = generators.moved(trial, before) if watched else set()
        if moved and not np.array_equal(run(), outcomes, equal_nan=True):
            names = ", ".join(sorted(moved))
            raise ValueError(
                f"a function of yours draws from a global or captured random generator ({names}) instead of the rng "
                "that it is given. Workers and resumed runs would repeat its numbers: draw only from rng"
            )
    return Block(which, indices, outcomes, seconds, bool(moved))
