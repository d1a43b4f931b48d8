"""A perceptron that learns which of two binary numbers is larger (Engel and Van den Broeck 2001, section 1.2).

Its inputs are the digits of the left number and then of the right one, as +-1, highest first.

>>> from numerics import ranking
>>> ranking.perfect(3)
array([ 4.,  2.,  1., -4., -2., -1.])
>>> ranking.error(ranking.perfect(10))
0.0
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _patterns
from ._estimate import Estimate
from ._inputs import finite, generator, listed, real, whole
from ._search import NotFound
from ._teacher import sgn
from ._trials import repeat_each
from ._workers import require_memory, worker_count

__all__ = ["Curve", "NotFound", "encode", "error", "examples", "learning_curve", "perfect", "scaled", "train"]

MAX_BITS = 1000
MAX_EXACT_BITS = 20
MAX_ENTRIES = 10**8  # of one training set, and of the couplings that a curve keeps
QUESTIONS = 2000  # fresh pairs for one student whose error is not counted exactly


def perfect(bits: int = 10) -> np.ndarray:
    """The couplings that rank every pair rightly (Eq. 1.4)."""
    powers = 2.0 ** np.arange(whole("bits", bits, 1, MAX_BITS))[::-1]
    return np.concatenate([powers, -powers])


def encode(left: int, right: int, bits: int = 10) -> np.ndarray:
    """The input that asks whether left > right."""
    bits = whole("bits", bits, 1, MAX_BITS)
    numbers = whole("left", left, 0, 2**bits - 1), whole("right", right, 0, 2**bits - 1)
    return np.array([2.0 * (number >> k & 1) - 1 for number in numbers for k in reversed(range(bits))])


def examples(rng: np.random.Generator, p: int, bits: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """p random pairs of unequal numbers, one to a row, and their labels: +1 where the left one is larger."""
    bits = whole("bits", bits, 1, MAX_BITS)
    X = _patterns.binary(generator(rng), whole("p", p, 0, MAX_ENTRIES // (2 * bits)), 2 * bits)
    while (tied := (X[:, :bits] == X[:, bits:]).all(axis=1)).any():
        X[tied] = _patterns.binary(rng, int(tied.sum()), 2 * bits)
    return X, X[np.arange(len(X)), (X[:, :bits] != X[:, bits:]).argmax(axis=1)]


def train(X: Any, y: Any, rng: np.random.Generator, variance: float = 50, max_sweeps: int = 10**6) -> np.ndarray:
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


def _trained(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, spread: float, most: int) -> Any:
    from ._ranking_kernels import sweeps

    A, J, total = np.ascontiguousarray(X * y[:, None]), rng.standard_normal(X.shape[1]), 0
    batch = 1 + 10**7 // (1 + X.size)  # Ctrl-C is heard between batches
    for done in range(0, most, batch):
        updates, clean = sweeps(A, J, spread, min(batch, most - done), rng)
        total += updates
        if clean:
            return J, total
    raise NotFound(f"the rule still makes mistakes on the {len(X)} examples after max_sweeps={most} sweeps")


def _couplings(J: Any) -> np.ndarray:
    array = finite("couplings", J)
    if array.ndim not in (1, 2) or not array.size or array.shape[-1] % 2:
        raise ValueError(f"couplings must be 2 x bits numbers, or rows of them, not of shape {array.shape}")
    return array


def error(J: Any) -> Any:
    """The exact share of all unequal pairs that couplings, or each row of them, rank wrongly; sgn 0 = -1.

    No field is misjudged by rounding. The cost grows as 2**bits, not as the 4**bits of the pairs.
    """
    from ._ranking_kernels import negative_fields

    array = _couplings(J)
    rows, bits = np.atleast_2d(array), array.shape[-1] // 2
    if bits > MAX_EXACT_BITS:
        raise ValueError(f"bits={bits}: the exact error is counted for at most {MAX_EXACT_BITS} bits")
    # Rounded to integers whose sums cannot overflow, each coupling moves a field by at most 1/2.
    shift = 62 - (2 * bits).bit_length() - np.frexp(np.abs(rows).max(axis=1, keepdims=True))[1]
    integers, work = np.rint(np.ldexp(rows, shift)).astype(np.int64, order="C"), np.empty((4, 2**bits), np.int64)
    # Negating an input swaps its label and the sign of its field, so mistakes come in pairs unless that is zero.
    wrong = [2 * negative_fields(row, bits, work) for row in integers]
    shares = [(k if k >= 0 else _mistakes_with_ties(rows[i])) / (4**bits - 2**bits) for i, k in enumerate(wrong)]
    return np.array(shares) if array.ndim == 2 else shares[0]


def _mistakes_with_ties(J: np.ndarray) -> int:
    """The count in exact integers, for couplings with a field at or next to zero."""
    ratios, bits = [x.as_integer_ratio() for x in J.tolist()], len(J) // 2
    unit = max(bottom for _, bottom in ratios)
    exact = [top * (unit // bottom) for top, bottom in ratios]
    kind = np.int64 if sum(map(abs, exact)) < 2**63 else object

    def signed_sums(terms: list[int]) -> np.ndarray:
        sums = np.zeros(1, kind)
        for term in terms:
            sums = np.sort(np.concatenate([sums - term, sums + term]), kind="stable")
        return sums

    u, v, wrong = exact[:bits], exact[bits:], 0
    for j in range(bits):
        terms = [u[i] + v[i] for i in range(j)] + u[j + 1 :] + v[j + 1 :]
        left, limits = signed_sums(terms[::2]), signed_sums(terms[1::2]) - (u[j] - v[j])
        wrong += int(np.searchsorted(left, limits, "left").sum()) + int(np.searchsorted(left, limits, "right").sum())
    return wrong


def scaled(J: Any) -> np.ndarray:
    """Couplings, or each row of them, scaled so that the first is 2**(bits - 1), as in Fig. 1.5."""
    array = _couplings(J)
    if (array[..., 0] <= 0).any():
        raise ValueError(
            "the first coupling is not positive, so scaling it to a positive value would change the answers"
        )
    return array / array[..., :1] * perfect(array.shape[-1] // 2)[0]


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
    p: Any,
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
    each, workers = 3 * 8 * 2 * bits * max(sizes), worker_count(jobs, samples * len(sizes))
    require_memory(f"training on {max(sizes)} pairs of {bits} bits", each=each, kept=0, workers=workers)
    trials = [((size,), functools.partial(_trial, size, bits, _spread(variance), most)) for size in sizes]
    table = np.array(repeat_each(trials, samples, seed=seed, jobs=jobs))
    return Curve(bits, np.array(sizes), Estimate.of(table[:, 0]), Estimate.of(table[:, 1]), table[:, 2:].swapaxes(1, 2))


def _trial(p: int, bits: int, spread: float, most: int, rng: np.random.Generator) -> list[float]:
    J, updates = _trained(*examples(rng, p, bits), rng, spread, most)
    if bits <= MAX_EXACT_BITS:
        return [error(J), updates, *J]
    X, y = examples(rng, QUESTIONS, bits)
    return [np.mean(sgn(X @ J) != y), updates, *J]
