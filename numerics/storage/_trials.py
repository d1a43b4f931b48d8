"""One set of random examples, and what is counted on the students that store it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..perceptron._metropolis import beyond_margin
from ..perceptron._mixing import CannotMix, NoStudent
from . import _discrete, _sphere
from ._task import Task

_ATTEMPTS = 16  # sets of examples, until one has a student
_DRAWS = 16
_HARD = 1e6  # a beta at which no mistake is ever accepted
_STRATA, _DECAY = 4, 4.0  # of the integral over beta: its nodes, and the beta over which they thin out by a factor e
_Found = tuple[float, float, float, np.ndarray]  # q, Q, the log of the students' number or share, and some of them


class Stored(NamedTuple):
    """`stabilities` has a row for each of some students. `replaced` says that the first set gave none."""

    replaced: bool
    q: float  # the overlap of two students
    Q: float  # that of one with itself
    entropy: float
    stabilities: np.ndarray

    @property
    def overlap(self) -> float:
        return self.q / self.Q


def stored(task: Task, n: int, p: int, rng: Generator, entropy: bool = True) -> Stored:
    """On the sphere the `entropy` takes most of the time, and may be left out."""
    stuck = False
    for attempt in range(_ATTEMPTS):
        A = task.examples(p, n, rng)
        try:
            found = _listed(task, A, rng) if task.values else _sampled(task, A, rng, entropy)
        except CannotMix:  # a set that is barely stored leaves a sliver that no chain can cross, but seldom twice
            if stuck:
                raise
            found, stuck = None, True
        if found:
            q, Q, log_count, students = found
            return Stored(attempt > 0, q, Q, log_count / n, students @ A.T / np.sqrt(n))
    how = "a descent finds a student for" if task.kappa < 0 and not task.values else "a student stores"
    raise NoStudent(f"at n={n}, p={p} {how} none of {_ATTEMPTS} sets of examples; try a smaller alpha or a larger n")


def _listed(task: Task, A: np.ndarray, rng: Generator) -> _Found | None:
    _, students = _discrete.sifted(task, A.shape[1], [A])
    if not len(students.i):
        return None
    q, Q = np.mean(students.moment(1) ** 2), students.moment(2).mean()
    return q, Q, np.log(len(students.i)), students.draw(rng, _DRAWS)


def _sampled(task: Task, A: np.ndarray, rng: Generator, entropy: bool) -> _Found | None:
    """The log of the students' share of the sphere is minus the integral over beta of the mistakes at that beta."""
    n, kappa = A.shape[1], task.kappa
    if (first := _sphere.found(A, kappa, rng)) is None:
        return None
    # Where the students are no convex set, chains from one start could agree within one of several parts.
    second = _sphere.found(A, kappa, rng) if kappa < 0 else None
    starts = np.sqrt(n) * np.array([first, first if second is None else second])

    def students(beta: float) -> np.ndarray:
        return beyond_margin(A, kappa, starts, rng, beta, _DRAWS)

    one, other = students(_HARD), students(_HARD)  # draws of one chain are a little too alike for an overlap
    log_share = np.nan
    if entropy:
        # The nodes are random, so that what they miss is noise and no bias. Mirrored pairs cancel a steady slope.
        nodes = (np.arange(_STRATA) + np.resize([u := rng.random(), 1 - u], _STRATA)) / _STRATA
        mistakes = [np.sum(students(-_DECAY * np.log(x)) @ A.T <= kappa * np.sqrt(n)) / _DRAWS for x in nodes]
        log_share = -_DECAY * np.mean(mistakes / nodes)
    return one.mean(axis=0) @ other.mean(axis=0) / n, 1, log_share, np.vstack([one, other])


def summed_up(task: Task, levels: Sequence[float], entropy: bool, n: int, p: int, rng: Generator) -> list[float]:
    found = stored(task, n, p, rng, entropy)
    each = [found.stabilities, *(found.stabilities < x for x in levels)]
    return [found.replaced, found.overlap, found.entropy, *(x.mean() if p else np.nan for x in each)]


def least_error(task: Task, n: int, p: int, rng: Generator) -> float:
    A = task.examples(p, n, rng)
    if task.values:
        return (p - _discrete.best(task.values, A, task.kappa * np.sqrt(n))[0]) / max(p, 1)
    return (p - _sphere.most_stored(A, task.kappa, rng)) / max(p, 1)


def capacity(task: Task, n: int, rng: Generator) -> float:
    """On the sphere with a negative margin, only what a descent finds."""
    on_sphere = _sphere.stored_in_turn if task.kappa >= 0 else _sphere.stored_by_descent
    return (_discrete.stored_in_turn if task.values else on_sphere)(task, n, rng) / n


def separable(task: Task, n: int, p: int, rng: Generator) -> bool:
    A = task.examples(p, n, rng)
    return _discrete.sifted(task, n, [A])[0] == p if task.values else _sphere.found(A, task.kappa, rng) is not None
