"""Learning a truth table from some of its rows. The energy of a network is its number of wrong training bits."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import Estimate, NotFound, listed, real, seeded, sweep, whole
from ._network import MASKS, MAX_GATES, GateSet, Network, as_network, draw_genome, read_gate_set
from ._targets import digits, packed, read_rows, read_table

MIN_MOVES, MAX_MOVES = 10**4, 4 * 10**9
_CALL = 2**13  # rounds times gates times words in one call of the kernel, during which Ctrl-C must wait
_STAGES = 50


@dataclass(frozen=True)
class Posterior:
    """The networks with no training error that the second half of a run met.

    `exhaustive` is the share of them that have the whole table right, `epsilon` their mean share of wrong
    bits, and `network` the last. `trips` counts the replicas that came to them from the hottest level:
    with only a few, the run has not mixed and these are not yet Gibbs averages.
    """

    network: Network
    exhaustive: float
    epsilon: float
    trips: int


@dataclass(frozen=True)
class Curve:
    """Means over the solved runs at each number of examples; they are masked where no run was solved.

    `unsolved` is the share of runs that met no network without training error, and `trips` the median
    of `Posterior.trips` over all runs. `first` is `exhaustive` for the first such network of each run.
    """

    examples: np.ndarray
    fraction: np.ndarray
    exhaustive: Estimate
    epsilon: Estimate
    first: Estimate
    unsolved: np.ndarray
    trips: np.ndarray

    def __repr__(self) -> str:
        lines = [f"{'examples':>8}{'exhaustive':>19}{'epsilon':>19}{'unsolved':>10}{'trips':>7}"]
        for i, m in enumerate(self.examples):
            cells = (
                f"{x.mean[i]:.4f} +- {x.error[i]:.4f}" if self.unsolved[i] < 1 else "no solution"
                for x in (self.exhaustive, self.epsilon)
            )
            lines.append(f"{m:>8}{''.join(f'{x:>19}' for x in cells)}{self.unsolved[i]:>10.0%}{self.trips[i]:>7.0f}")
        return "\n".join(lines)


class _Task:
    """A checked truth table, the networks that may learn it, and the effort allowed."""

    def __init__(self, target: Any, gates: int, gate_set: GateSet, moves: int) -> None:
        self.table, self.codes = read_table(target), read_gate_set(gate_set)
        self.outputs, self.size = self.table.shape
        self.inputs = self.size.bit_length() - 1
        self.gates = whole("gates", gates, self.outputs, MAX_GATES)
        self.moves = whole("moves", moves, MIN_MOVES, MAX_MOVES)

    def words(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes = np.pad(packed(digits(self.inputs)[:, rows]), ((0, 0), (0, self.gates)))
        return nodes, packed(np.vstack([self.table[:, rows], np.ones(len(rows))]))

    def not_found(self, rows: np.ndarray) -> NotFound:
        return NotFound(
            f"no network of {self.gates} gates that gets all {len(rows)} training rows right was found in "
            f"{self.moves} moves; more moves or gates may find one, if these gates can compute it"
        )


class _Replicas:
    """Networks that start at random and move at given inverse temperatures."""

    def __init__(self, task: _Task, rows: np.ndarray, count: int, rng: np.random.Generator) -> None:
        from ._kernels import SWEEP

        self.task, self.rng, self.rounds = task, rng, max(2, task.moves // (SWEEP * count))
        self.genomes = np.array([draw_genome(rng, task.inputs, task.gates, len(task.codes)) for _ in range(count)])
        self.ladder, self.kept = np.arange(count), self.genomes[0].copy()
        self.data = task.words(rows), task.words(np.arange(task.size))

    def run(self, betas: np.ndarray, rounds: int) -> np.ndarray:
        """For each round and level, the replica there, and its wrong bits if it makes no training error, else -1."""
        from ._kernels import temper

        live, trial = np.zeros((2, self.task.inputs + self.task.gates), np.uint8)
        scratch = live, trial, np.zeros(self.task.gates, np.uint16), np.zeros(len(betas), np.int64)
        seen, masks = np.empty((rounds, len(betas), 2), np.int32), MASKS[self.task.codes]
        length = 2 * max(1, _CALL // self.data[0][0].size)  # even, since odd and even neighbours swap in turn
        for start in range(0, rounds, length):
            counter, part = self.rng.integers(2**64, dtype=np.uint64), seen[start : start + length]
            temper(counter, self.genomes, betas, self.ladder, masks, *self.data, scratch, part, self.kept)
        return seen

    def network(self) -> Network:
        return as_network(self.kept, self.task.codes, self.task.inputs, self.task.outputs)


def _ladder(bits: int) -> np.ndarray:
    """From a spread of energies that the prior hardly feels, to a cold at which one wrong bit is rare."""
    bits = max(bits, 1)
    betas = np.geomspace(0.6 / np.sqrt(bits), max(32 / bits, 1), 8)
    return np.append(betas, [beta for beta in (2.5, 6) if beta > 1.5 * betas[-1]])


def _tempered(task: _Task, rows: np.ndarray, rng: np.random.Generator) -> tuple[_Replicas, list[float]]:
    """The replicas after a run, and: trips, solved, exhaustive, epsilon, first."""
    betas = _ladder(len(rows) * task.outputs)
    replicas = _Replicas(task, rows, len(betas), rng)
    who, wrong = np.moveaxis(replicas.run(betas, replicas.rounds), -1, 0)
    half, solved = len(who) // 2, wrong >= 0
    late = wrong[half:][solved[half:]]
    if not late.size:
        return replicas, [0] * 5
    trips = 0
    for replica in range(len(betas)):
        there = who == replica
        hot, arrived = there[:, 0], (there & solved).any(axis=1)
        events = np.flatnonzero(hot | arrived)
        trips += int(np.sum(hot[events[:-1]] & arrived[events[1:]] & (events[1:] >= half)))
    return replicas, [trips, 1, np.mean(late == 0), late.mean() / task.table.size, wrong[solved][0] == 0]


def gibbs(
    target: Any, rows: Any = None, gates: int = 32, gate_set: GateSet = "all", *, moves: int = 10**7, seed: int = 0
) -> Posterior:
    """Sample the networks that get these rows of a truth table right, by parallel tempering.

    At every temperature such networks have the weights of the ensemble, so all of them count.
    Raises NotFound if the second half of the run meets none.
    """
    task = _Task(target, gates, gate_set, moves)
    rows = read_rows(rows, task.size)
    replicas, (trips, solved, exhaustive, epsilon, _) = _tempered(task, rows, seeded(seed))
    if not solved:
        raise task.not_found(rows)
    return Posterior(replicas.network(), float(exhaustive), float(epsilon), int(trips))


def anneal(
    target: Any,
    rows: Any = None,
    gates: int = 32,
    gate_set: GateSet = "all",
    *,
    moves: int = 10**7,
    temperatures: tuple[float, float] = (1.5, 0.15),
    seed: int = 0,
) -> Network:
    """One network that gets these rows right, by cooling a single replica; or NotFound.

    It solves larger tasks than `gibbs`, but its answer is not a Gibbs sample.
    """
    task = _Task(target, gates, gate_set, moves)
    rows = read_rows(rows, task.size)
    if np.shape(temperatures) != (2,):
        raise ValueError("temperatures must be a pair (first, last)")
    first, last = (real("a temperature", x, 1e-6, 1e6) for x in temperatures)
    replicas = _Replicas(task, rows, 1, seeded(seed))
    stages = np.geomspace(1 / first, 1 / last, _STAGES)[:, None]
    if max(replicas.run(beta, replicas.rounds // _STAGES)[..., 1].max() for beta in stages) < 0:
        raise task.not_found(rows)
    return replicas.network()


def learning_curve(
    target: Any,
    examples: ArrayLike,
    gates: int = 32,
    gate_set: GateSet = "all",
    *,
    samples: int = 20,
    moves: int = 10**6,
    seed: int = 0,
    jobs: int = 1,
) -> Curve:
    """`gibbs` on `samples` training sets of each size, whose rows are drawn without replacement."""
    task = _Task(target, gates, gate_set, moves)
    sizes = np.array([whole("examples", m, 0, task.size) for m in listed("examples", examples)])
    table = sweep(functools.partial(_trial, task), sizes[:, None], samples, seed, jobs)
    trips, solved, *observed = np.moveaxis(table, 1, 0)
    exhaustive, epsilon, first = (_over_solved(x, solved > 0) for x in observed)
    return Curve(sizes, sizes / task.size, exhaustive, epsilon, first, 1 - solved.mean(1), np.median(trips, axis=1))


def _trial(task: _Task, examples: int, rng: np.random.Generator) -> list[float]:
    return _tempered(task, rng.choice(task.size, examples, replace=False), rng)[1]


def _over_solved(values: np.ndarray, solved: np.ndarray) -> Estimate:
    if solved.all():
        return Estimate.of(values)
    each = [Estimate.of(row[kept] if kept.any() else [0]) for row, kept in zip(values, solved, strict=True)]
    mean, error = (np.ma.array(x, mask=~solved.any(1)) for x in ([e.mean for e in each], [e.error for e in each]))
    return Estimate(mean, error, np.ma.array(values, mask=~solved), max(1, solved.sum(1).min() - 1))
