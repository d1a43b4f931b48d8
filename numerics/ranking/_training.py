"""The randomized perceptron rule, and its learning curve."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..core import Estimate, NotFound, affordable_jobs, finite, generator, listed, real, sweep, whole
from ..teaching import sgn
from ._error import MAX_EXACT_BITS, error
from ._task import MAX_BITS, MAX_ENTRIES, examples

QUESTIONS = 2000  # fresh pairs for one student whose error is not counted exactly


def train(X: ArrayLike, y: ArrayLike, rng: Generator, variance: float = 50, max_sweeps: int = 10**6) -> np.ndarray:
    """The randomized perceptron rule, from a Gaussian start, until every example is right; or NotFound.

    A mistake adds y x_i (1 + r_i) / sqrt(n) to each coupling, with a fresh Gaussian r_i of this variance.
    A variance of 0 gives the plain perceptron rule.
    """
    X, y = finite("X", X), finite("y", y)
    if X.ndim != 2 or not X.shape[1] or X.shape[1] % 2 or y.shape != X.shape[:1]:
        raise ValueError(f"X must have shape (p, 2 bits) and y shape (p,), not {X.shape} and {y.shape}")
    if not ((np.abs(X) == 1).all() and (np.abs(y) == 1).all()):
        raise ValueError("digits and labels must be +1 or -1")
    return _trained(X, y, generator(rng), _spread(variance), whole("max_sweeps", max_sweeps, 1, 10**12))[0]


def _spread(variance: float) -> float:
    return math.sqrt(real("variance", variance, 0, 1e6))


def _trained(X: np.ndarray, y: np.ndarray, rng: Generator, spread: float, most: int) -> tuple[np.ndarray, int]:
    from ..perceptron._rosenblatt_kernel import corrected

    A, J, total = np.ascontiguousarray(X * y[:, None]), rng.standard_normal(X.shape[1:]), 0
    batch = 1 + 10**7 // (1 + X.size)  # Ctrl-C is heard between batches
    for done in range(0, most, batch):
        updates, clean = corrected(A, J, len(J) ** -0.5, spread, min(batch, most - done), rng)
        total += updates
        if clean:
            return J, total
    raise NotFound(f"the rule still makes mistakes on the {len(X)} examples after max_sweeps={most} sweeps")


@dataclass(frozen=True)
class Curve:
    """The error and the number of updates at each p. `couplings` has shape (len(p), samples, 2 bits)."""

    bits: int
    p: np.ndarray
    epsilon: Estimate
    updates: Estimate
    couplings: np.ndarray

    def __repr__(self) -> str:
        rows = zip(self.p, self.epsilon.mean, self.epsilon.error, self.updates.mean, strict=True)
        lines = (f"{p:>6}{f'{mean:.5f} +- {spread:.5f}':>21}{updates:>10.0f}" for p, mean, spread, updates in rows)
        return "\n".join([f"{'p':>6}{'epsilon':>21}{'updates':>10}", *lines])


def learning_curve(
    p: ArrayLike,
    bits: int = 10,
    *,
    variance: float = 50,
    max_sweeps: int = 10**6,
    samples: int = 1000,
    seed: int = 0,
    jobs: int = 1,
) -> Curve:
    """Train afresh on `samples` training sets of each size (Fig. 1.4).

    Up to 20 bits each student's error is exact. Beyond, it is counted on fresh pairs, which has no bias.
    """
    bits, most = whole("bits", bits, 1, MAX_BITS), whole("max_sweeps", max_sweeps, 1, 10**12)
    sizes = [whole("p", size, 0, MAX_ENTRIES // (2 * bits)) for size in listed("p", p)]
    samples = whole("samples", samples, 1, MAX_ENTRIES // (2 * bits * len(sizes)))
    work = f"training on {max(sizes)} pairs of {bits} bits"
    jobs = affordable_jobs(work, jobs, samples * len(sizes), each=3 * 8 * 2 * bits * max(sizes))
    table = sweep(functools.partial(_trial, bits, _spread(variance), most), np.c_[sizes], samples, seed, jobs)
    return Curve(bits, np.array(sizes), Estimate.of(table[:, 0]), Estimate.of(table[:, 1]), table[:, 2:].swapaxes(1, 2))


def _trial(bits: int, spread: float, most: int, p: int, rng: Generator) -> list[float]:
    J, updates = _trained(*examples(rng, p, bits), rng, spread, most)
    if bits <= MAX_EXACT_BITS:
        return [error(J), updates, *J]
    X, y = examples(rng, QUESTIONS, bits)
    return [np.mean(sgn(X @ J) != y), updates, *J]
