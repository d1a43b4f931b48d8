"""The frequencies of truth tables in the ensemble, and what they imply for learning."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Estimate, NotFound, listed, repeat, whole
from ._targets import packed, read_rows, read_table

MAX_DISTINCT = 3 * 10**7  # a merge holds about 40 bytes for each
MIN_COUNT = 10  # of the last rank in a fit; rarer tables are ranked by their luck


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
