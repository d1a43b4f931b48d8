"""How often the ensemble realises each truth table: counted on random networks, or exactly for small ones."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from ..core import MAX_SEED, completed, progress, whole, worker_count
from ._network import MASKS, MAX_GATES, GateSet, apply, read_gate_set
from ._tables import MAX_DISTINCT, Tables
from ._targets import digits, packed

Counted = tuple[np.ndarray, np.ndarray]  # distinct tables in order, and the count of each
MAX_INPUTS = 6  # a table is one word
MAX_NETWORKS = 10**10
MAX_BRANCHES = 2 * 10**7  # of one step of the exact enumeration
_CHUNK, _BATCH = 2**20, 8  # networks in a task, and tasks in a merge
_WAVE = 16  # tasks for each worker, between waits for the merges
_PIECE = 2**19  # branches of the exact enumeration that are followed at once


def count_tables(
    inputs: int, gates: int = 32, gate_set: GateSet = "all", *, networks: int = 10**6, seed: int = 0, jobs: int = 1
) -> Tables:
    """Draw networks and count their truth tables. Memory grows only with the number of distinct tables."""
    inputs, gates = whole("inputs", inputs, 1, MAX_INPUTS), whole("gates", gates, 1, MAX_GATES)
    networks, seed = whole("networks", networks, 1, MAX_NETWORKS), whole("seed", seed, 0, MAX_SEED)
    count = functools.partial(_count_chunk, inputs, gates, read_gate_set(gate_set), networks, seed)
    chunks = range(-(-networks // _CHUNK))
    tables, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    workers = worker_count(jobs, len(chunks))
    with progress(len(chunks), "block") as advance:
        # joblib does not wait for its results to be taken, and many workers would outrun the merges.
        for start in chunks[:: _WAVE * workers]:
            tasks = (functools.partial(count, k) for k in chunks[start : start + _WAVE * workers])
            with completed(tasks, workers) as finished:
                while parts := list(itertools.islice(finished, _BATCH)):
                    tables, counts = _merged(tables, counts, *_totals(*map(np.concatenate, zip(*parts, strict=True))))
                    if len(tables) > MAX_DISTINCT:
                        raise ValueError(f"networks={networks}: over {MAX_DISTINCT:.0e} distinct tables; count fewer")
                    advance(len(parts))
    return _ranked(inputs, networks, tables, counts, exact=False)


def draw_tables(inputs: int, gates: int, codes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The truth tables of `size` fresh networks."""
    from ._kernels import BLOCK, random_tables

    nodes = np.repeat(np.pad(packed(digits(inputs))[0], (0, gates)), BLOCK)
    draws, tables = np.empty(3 * BLOCK, np.uint64), np.empty(size, np.uint64)
    random_tables(rng.integers(2**64, dtype=np.uint64), _masks(codes, inputs), nodes, inputs, draws, tables)
    return tables


def _masks(codes: np.ndarray, inputs: int) -> np.ndarray:
    return MASKS[codes] & np.uint64(2**2**inputs - 1)


def _count_chunk(inputs: int, gates: int, codes: np.ndarray, networks: int, seed: int, index: int) -> Counted:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    return np.unique(draw_tables(inputs, gates, codes, min(_CHUNK, networks - index * _CHUNK), rng), return_counts=True)


def _totals(keys: np.ndarray, counts: np.ndarray) -> Counted:
    """The distinct keys in order, and the sum of the counts of each."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[starts], np.add.reduceat(counts[order], starts)


def _merged(tables: np.ndarray, counts: np.ndarray, more: np.ndarray, more_counts: np.ndarray) -> Counted:
    if not len(tables):
        return more, more_counts
    place = np.searchsorted(tables, more)
    known = tables[np.minimum(place, len(tables) - 1)] == more
    counts[place[known]] += more_counts[known]
    return np.insert(tables, place[~known], more[~known]), np.insert(counts, place[~known], more_counts[~known])


def _ranked(inputs: int, networks: int, tables: np.ndarray, counts: np.ndarray, exact: bool) -> Tables:
    order = np.argsort(-counts, kind="stable")
    return Tables(inputs, networks, tables[order], counts[order], exact)


def exact_tables(inputs: int, gates: int, gate_set: GateSet = "all") -> Tables:
    """Count every network of a few gates. Those whose gates compute the same tables, in any order, go on as one."""
    inputs, gates = whole("inputs", inputs, 1, MAX_INPUTS), whole("gates", gates, 1, MAX_GATES)
    masks = _masks(read_gate_set(gate_set), inputs)
    networks = math.prod(len(masks) * earlier**2 for earlier in range(inputs, inputs + gates))
    refusal = ValueError(f"gates={gates}: there are too many such networks to enumerate; use count_tables")
    if networks >= 2**63:
        raise refusal
    # The states never get fewer, so too many for the last step are too many at any step.
    most = MAX_BRANCHES // (len(masks) * (inputs + gates - 1) ** 2)
    nodes, counts = packed(digits(inputs)), np.ones(1, np.int64)
    for done in range(gates):
        found: Any = (), ()
        length = max(_PIECE // (len(masks) * nodes.shape[1] ** 2), 1)
        for start in range(0, len(nodes), length):
            part = slice(start, start + length)
            parents, new, weights = _grown(masks, nodes[part], counts[part])
            if done < gates - 1:
                states = np.sort(np.column_stack([parents, new]), axis=1)
                new = states.view(f"V{states.strides[0]}").ravel()
            found = _merged(found[0], found[1], *_totals(new, weights))
            if done < gates - 1 and len(found[0]) > most:
                raise refusal
        nodes, counts = found[0].view(np.uint64).reshape(len(found[0]), -1), found[1]
    return _ranked(inputs, networks, nodes.ravel(), counts, exact=True)


def _grown(masks: np.ndarray, nodes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each state and each table that one more gate can compute from it: the two, and their number of networks."""
    new = apply(masks.T[:, :, None, None], nodes[:, None, :, None], nodes[:, None, None, :]).reshape(len(nodes), -1)
    new.sort(axis=1)
    parent, column = np.nonzero(np.diff(new, axis=1, prepend=~new[:, :1]))
    ways = np.diff(parent * new.shape[1] + column, append=new.size)
    return nodes[parent], new[parent, column], counts[parent] * ways
