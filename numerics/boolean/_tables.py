"""How often the ensemble realises each truth table: counted on random networks, or exactly for small ones."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimate import Estimate
from .._inputs import MAX_SEED, listed, whole
from .._search import NotFound
from .._trials import repeat
from .._workers import completed, progress, worker_count
from ._network import MASKS, MAX_GATES, GateSet, apply, read_gate_set
from ._targets import digits, packed, read_rows, read_table

MAX_INPUTS = 6  # a table is one word
MAX_NETWORKS = 10**10
MAX_DISTINCT = 3 * 10**7  # a merge holds about 40 bytes for each
MAX_BRANCHES = 2 * 10**7  # of one step of the exact enumeration
MIN_COUNT = 10  # of the last rank in a fit; rarer tables are ranked by their luck
_CHUNK, _BATCH = 2**20, 8  # networks in a task, and tasks in a merge


@dataclass(frozen=True, repr=False)
class Tables:
    """Truth tables by falling frequency: `counts` of the `networks` realise each of `tables`.

    A table is a number here, whose bit r is the output in row r.
    """

    inputs: int
    networks: int
    tables: np.ndarray
    counts: np.ndarray
    exact: bool

    @property
    def frequencies(self) -> np.ndarray:
        """The share of the networks that realise each table."""
        return self.counts / self.networks

    def frequency(self, target: Any) -> float:
        """The share of the networks that realise one truth table."""
        return float(self.neighbours(target)[0])

    def zipf(self, ranks: tuple[int, int] = (10, 1000)) -> float:
        """The exponent of frequency ~ rank**-exponent in a window of ranks, on which it depends.

        A least-squares line on logarithmic axes, in which each decade of ranks has equal weight.
        """
        if np.shape(ranks) != (2,):
            raise ValueError("ranks must be a pair (first, last)")
        first = whole("the first rank", ranks[0], 1, MAX_DISTINCT)
        last = whole("the last rank", ranks[1], first + 1, MAX_DISTINCT)
        usable = len(self.counts) if self.exact else np.count_nonzero(self.counts >= MIN_COUNT)
        if last > usable:
            cause = "exist" if self.exact else f"were met {MIN_COUNT} times or more; count more networks"
            raise ValueError(f"ranks=({first}, {last}): only {usable} tables {cause}")
        rank = np.arange(first, last + 1)
        return float(-np.polyfit(np.log(rank), np.log(self.counts[rank - 1]), 1, w=rank**-0.5)[0])

    def neighbours(self, target: Any) -> np.ndarray:
        """The share of the networks that differ from a truth table in 0, 1, 2, ... rows."""
        distances = np.bitwise_count(self._differences(target))
        return np.bincount(distances, self.counts, 2**self.inputs + 1) / self.networks

    def survivors(self, target: Any, examples: int) -> np.ndarray:
        """`neighbours`, each times its chance of getting that many distinct random rows right.

        The logarithms of the two factors are the entropy and the energy.
        """
        size = 2**self.inputs
        drawn = np.arange(whole("examples", examples, 0, size))
        right = np.maximum(size - np.arange(size + 1)[:, None] - drawn, 0) / (size - drawn)
        return self.neighbours(target) * right.prod(axis=1)

    def exhaustive(self, target: Any, rows: Any) -> float:
        """The chance that a Gibbs student, trained on these rows, has the whole table right."""
        differences = self._around(target)
        consistent = _consistent(differences, read_rows(rows, 2**self.inputs))
        return float(self.counts[differences == 0].sum() / self.counts[consistent].sum())

    def learning_curve(self, target: Any, examples: Any, *, samples: int = 100, seed: int = 0) -> Estimate:
        """The mean of `exhaustive` over random training sets of each size.

        Its error is that of the training sets alone; counted frequencies add their own.
        """
        size, differences = 2**self.inputs, self._around(target)
        sizes = [whole("examples", m, 0, size) for m in listed("examples", examples)]

        def trial(rng: np.random.Generator) -> list[float]:
            order, left, counts, chances = rng.permutation(size), differences, self.counts, {}
            for m in sorted(set(sizes)):
                kept = _consistent(left, order[:m])
                left, counts = left[kept], counts[kept]
                chances[m] = counts[left == 0].sum() / counts.sum()
            return [chances[m] for m in sizes]

        return Estimate.of(repeat(trial, samples, seed=seed))

    def _differences(self, target: Any) -> np.ndarray:
        table = read_table(target, self.inputs)
        if len(table) != 1:
            raise ValueError(f"the truth table has {len(table)} outputs, and counted networks have one")
        return self.tables ^ packed(table)[0, 0]

    def _around(self, target: Any) -> np.ndarray:
        differences = self._differences(target)
        if differences.all():
            hint = "" if self.exact else "; count more networks, or use gibbs"
            raise NotFound(f"none of the {self.networks} networks realises this truth table{hint}")
        return differences

    def __repr__(self) -> str:
        which = f"all {self.networks}" if self.exact else f"{self.networks} random"
        return f"Tables({len(self.tables)} tables of {self.inputs} inputs, from {which} networks)"


def _consistent(differences: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.flatnonzero(differences & np.uint64(sum(1 << int(row) for row in rows)) == 0)


def count_tables(
    inputs: int, gates: int = 32, gate_set: GateSet = "all", *, networks: int = 10**6, seed: int = 0, jobs: int = 1
) -> Tables:
    """Draw networks and count their truth tables. Memory grows only with the number of distinct tables."""
    inputs, gates = whole("inputs", inputs, 1, MAX_INPUTS), whole("gates", gates, 1, MAX_GATES)
    networks, seed = whole("networks", networks, 1, MAX_NETWORKS), whole("seed", seed, 0, MAX_SEED)
    count = functools.partial(_count_chunk, inputs, gates, read_gate_set(gate_set), networks, seed)
    chunks = range(-(-networks // _CHUNK))
    tables, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    tasks = (functools.partial(count, k) for k in chunks)
    with progress(len(chunks), "block") as advance, completed(tasks, worker_count(jobs, len(chunks))) as finished:
        while parts := list(itertools.islice(finished, _BATCH)):
            tables, counts = _merged(tables, counts, *_totals(*map(np.concatenate, zip(*parts, strict=True))))
            if len(tables) > MAX_DISTINCT:
                raise ValueError(f"networks={networks}: over {MAX_DISTINCT:.0e} distinct tables turned up; count fewer")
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


def _count_chunk(inputs: int, gates: int, codes: np.ndarray, networks: int, seed: int, index: int) -> Any:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    return np.unique(draw_tables(inputs, gates, codes, min(_CHUNK, networks - index * _CHUNK), rng), return_counts=True)


def _totals(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and the sum of the counts of each."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[starts], np.add.reduceat(counts[order], starts)


def _merged(tables: np.ndarray, counts: np.ndarray, more: np.ndarray, more_counts: np.ndarray) -> Any:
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
    nodes, counts = packed(digits(inputs)), np.ones(1, np.int64)
    networks = math.prod(len(masks) * earlier**2 for earlier in range(inputs, inputs + gates))
    for done in range(gates):
        choices = len(masks) * nodes.shape[1] ** 2
        if len(nodes) * choices > MAX_BRANCHES or networks >= 2**63:
            raise ValueError(f"gates={gates}: there are too many such networks to enumerate; use count_tables")
        new = apply(masks.T[:, :, None, None], nodes[:, None, :, None], nodes[:, None, None, :]).reshape(-1, choices)
        new.sort(axis=1)
        parent, column = np.nonzero(np.diff(new, axis=1, prepend=~new[:, :1]))
        new, counts = new[parent, column], counts[parent] * np.diff(parent * choices + column, append=new.size)
        if done < gates - 1:
            grown = np.sort(np.column_stack([nodes[parent], new]), axis=1)
            states, counts = _totals(grown.view(f"V{grown.strides[0]}").ravel(), counts)
            nodes = states.view(np.uint64).reshape(len(states), -1)
    return _ranked(inputs, networks, *_totals(new, counts), exact=True)
