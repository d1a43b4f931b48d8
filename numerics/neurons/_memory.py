"""Associative memory: storing patterns as attractors, and recalling them from cues."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import MAX_SAMPLES, Estimate, affordable_jobs, listed, one_of, real, sweep, switch, whole
from ..teaching import binary
from ._arrays import TIE, finite, signs
from ._dynamics import MAX_ENTRIES, MAX_NEURONS, UPDATES, Network

Storage = str | Callable[[np.ndarray], ArrayLike]
RETRIEVED = 0.9  # the overlap with a pattern above which it counts as recalled


def _hebb(patterns: np.ndarray) -> np.ndarray:
    return patterns.T @ patterns / patterns.shape[1]


def _projection(patterns: np.ndarray) -> np.ndarray:
    _, sizes, directions = np.linalg.svd(patterns, full_matrices=False)
    span = directions[sizes > 1e-10 * sizes[0]]
    projector = span.T @ span
    return np.where(np.abs(projector) > TIE, projector, 0)


_RULES = {"hebb": _hebb, "projection": _projection}
_read_rule = functools.partial(one_of, "rule", known=_RULES, function="f(patterns) -> couplings")


def store(patterns: ArrayLike, rule: Storage = "hebb") -> Network:
    """A network for these patterns, one to a row, with no neuron coupled to itself.

    "hebb" sums their outer products, over n. "projection" projects on their span, which leaves no crosstalk.
    """
    X = np.atleast_2d(signs("patterns", patterns))
    if X.ndim != 2 or not X.size:
        raise ValueError(f"patterns must have shape (p, n), not {X.shape}")
    n = whole("neurons", X.shape[1], 1, MAX_NEURONS)
    build = _read_rule(rule)
    J = build(X) if build in (_hebb, _projection) else finite("the rule's couplings", build(X))
    if J.shape != (n, n):
        raise ValueError(f"the rule must give couplings of shape {(n, n)}, not {J.shape}")
    np.fill_diagonal(J, 0)
    return Network(J)


@dataclass(frozen=True)
class Recall:
    """Each estimate has shape (len(alpha), len(cue)), and p = round(alpha n).

    `overlap` is that of the final state with the pattern, `retrieved` the share of cues for which it
    exceeds 0.9, and `first_step` the overlap after one parallel step.
    """

    n: int
    alpha: np.ndarray
    p: np.ndarray
    cue: np.ndarray
    overlap: Estimate
    retrieved: Estimate
    first_step: Estimate

    def __repr__(self) -> str:
        names = ("first_step", "overlap", "retrieved")
        lines = [f"{'alpha':>8}{'cue':>8}" + "".join(f"{name:>19}" for name in names)]
        for i, j in np.ndindex(len(self.alpha), len(self.cue)):
            cells = (f"{x.mean[i, j]:.4f} +- {x.error[i, j]:.4f}" for x in (getattr(self, name) for name in names))
            lines.append(f"{self.alpha[i]:>8g}{self.cue[j]:>8g}" + "".join(f"{cell:>19}" for cell in cells))
        return "\n".join(lines)


def recall(
    n: int,
    alpha: ArrayLike,
    cue: ArrayLike = 1,
    *,
    rule: Storage = "hebb",
    update: str = "sequential",
    partial: bool = False,
    patterns: int = 10,
    samples: int = 10,
    seed: int = 0,
    jobs: int = 1,
) -> Recall:
    """Store random patterns in `samples` networks, and try to recall up to `patterns` of them in each.

    `cue` is the overlap of the start with the pattern, to the nearest neuron; a list of them maps the basin.
    The spoiled neurons are flipped, or left unknown if `partial`.
    """
    n, tried = whole("n", n, 2, MAX_NEURONS), whole("patterns", patterns, 1, MAX_ENTRIES)
    partial = switch("partial", partial)
    loads = np.array([real("alpha", x, 1 / n, MAX_ENTRIES / n**2) for x in listed("alpha", alpha)])
    cues = np.array([real("cue", x, 0 if partial else -1, 1) for x in listed("cue", cue)])
    sizes = np.round(loads * n).astype(int)
    count = whole("samples", samples, 1, MAX_SAMPLES) * len(sizes)
    jobs = affordable_jobs(f"a network of {n} neurons", jobs, count, each=32.0 * n * (n + sizes.max()))
    trial = functools.partial(_trial, cues, _read_rule(rule), one_of("update", update, UPDATES), partial, tried)
    found = sweep(trial, [(n, p) for p in sizes], samples, seed, jobs)
    return Recall(n, loads, sizes, cues, *(Estimate.of(x) for x in np.moveaxis(found, 2, 0)))


def _trial(
    cues: np.ndarray, rule: Storage, update: str, partial: bool, tried: int, n: int, p: int, rng: np.random.Generator
) -> list[np.ndarray]:
    patterns = binary(rng, p, n)
    network = store(patterns, rule)

    def attempt(pattern: np.ndarray, cue: float) -> list[float]:
        start = pattern.copy()
        start[rng.choice(n, round(n * (1 - cue) / (1 if partial else 2)), replace=False)] *= 0 if partial else -1
        overlap = network.run(start, update).final @ pattern / n
        return [overlap, overlap > RETRIEVED, network.step(start, "parallel") @ pattern / n]

    return [np.mean([attempt(pattern, cue) for pattern in patterns[:tried]], axis=0) for cue in cues]
