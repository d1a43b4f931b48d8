"""Three ways to the hidden direction: message passing, a principal component, and Metropolis on the posterior."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._message_passing import MAX_ITERATIONS, TOLERANCE, Hint, _tilted
from .._mixing import stride_that_mixes
from .source import Source

_NEWTON_STEPS = 6
_CELLS, _REACH = 2**14, 8.0  # of the table of the likelihood, in standard deviations of a field
_PILOT, _DISCARDED = 4, 4  # states of a chain


class Beliefs(NamedTuple):
    """The posterior mean of each weight, their mean variance, and the Bethe potential with its slope in alpha."""

    mean: np.ndarray
    variance: float
    potential: float
    slope: float
    converged: bool


def message_passing(source: Source, X: np.ndarray, rng: np.random.Generator, hint: Hint | None = None) -> Beliefs:
    """The likelihood sees only a student's direction, so the curvature on each weight is set by the length."""
    (p, n), power = X.shape, source.power
    A, curvature, score = X / np.sqrt(n), hint.strength / power if hint else 0.0, np.zeros(p)
    field = curvature * hint.teacher + np.sqrt(curvature) * rng.standard_normal(n) if hint else np.zeros(n)
    mean, variances, logs, curvature = _of_its_length(source, field, curvature)
    if not p:
        return Beliefs(mean, float(variances.mean()), 0.0, 0.0, True)
    anchor, precision = mean.copy(), 0.0
    for iteration in range(MAX_ITERATIONS):
        spread = max(float(variances.mean()), source.finest)
        evidence = source.evidence(A @ mean - spread * score, spread)
        rate = 1 if iteration < 5 else 0.7 if iteration < 60 else 0.4  # small systems can oscillate
        precision += rate * (evidence.bend.sum() / n - precision)
        score += rate * (evidence.score - score)
        anchor += rate * (mean - anchor)
        field, previous = score @ A + precision * anchor, mean
        mean, variances, logs, curvature = _of_its_length(source, field, curvature)
        settled = np.mean((mean - previous) ** 2) <= TOLERANCE * spread * rate**2
        if converged := bool(iteration and (settled or has_died_out(source, mean, 0.1 * spread))):
            break
    weights_part = np.sum(logs - field * mean + curvature * (mean**2 + variances) / 2)
    potential = (weights_part + np.sum(evidence.log + spread * score**2 / 2)) / n
    return Beliefs(mean, float(variances.mean()), float(potential), float(evidence.log.mean()), converged)


def has_died_out(source: Source, mean: np.ndarray, variance: float) -> bool:
    """Whether the beliefs are back at zero overlap, where that is a solution."""
    return bool(source.blind and np.mean(mean**2) < 1e-3 * variance)


def _of_its_length(
    source: Source, field: np.ndarray, curvature: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The means, variances and log weights at the curvature that gives the teacher's length; from a guess at that."""
    least = -1 / source.variances.max() if source.variances.any() else -np.inf
    for step in range(_NEWTON_STEPS):
        mean, variance, (shares, means, variances), logs = _tilted(source, field, curvature)
        squares = (shares * (means**2 + variances)).sum(axis=0)
        fourth = (shares * (means**4 + 6 * means**2 * variances + 3 * variances**2)).sum(axis=0)
        excess, give = squares.mean() - source.power, np.mean(fourth - squares**2) / 2
        # Weights that are all but certain no longer answer to the curvature.
        if (
            abs(excess) < 1e-6 * source.power
            or give < 1e-3 * source.power**2 / (1 + curvature**2)
            or step == _NEWTON_STEPS - 1
        ):
            break
        reach = abs(curvature) + 1 / source.power
        move = excess / give * squares.mean() / source.power  # Newton's method on the reciprocal of the length
        curvature = max(curvature + float(np.clip(move, -reach, 4 * reach)), (curvature + least) / 2)
    return mean, variance, logs, curvature


def first_gain(source: Source, X: np.ndarray, teacher: np.ndarray) -> float:
    """The factor by which one step from the prior multiplies a faint mean along the teacher."""
    n, fields = len(teacher), X @ teacher / np.sqrt(len(teacher))
    bend = source.evidence(np.zeros(1), source.power).bend[0]
    return float(source.power * bend * (len(X) / n - fields @ fields / (teacher @ teacher)))


def principal_component(source: Source, X: np.ndarray) -> np.ndarray:
    """The direction in which the patterns vary most; or least, if they are squeezed along the teacher."""
    which = X.shape[1] - 1 if source.field_variance > source.power else 0
    return np.asarray(linalg.eigh(X.T @ X, subset_by_index=(which, which))[1][:, 0])


def metropolis(source: Source, X: np.ndarray, rng: np.random.Generator, draws: int, doublings: int) -> np.ndarray:
    """Students from the posterior, one to a row; `CannotMix` if two chains do not meet."""
    from .sweeps import sweeps

    (p, n), prior = X.shape, np.array([np.cumsum(source.weights), source.means, np.sqrt(source.variances)])
    columns = np.ascontiguousarray(X.T * np.sqrt(source.power))
    chains = [functools.partial(sweeps, source.typical(rng, n)[0], prior, columns, *_table(source), rng) for _ in "ab"]

    def pair(stride: float) -> tuple[np.ndarray, np.ndarray]:
        first, second = (chain(int(stride), _PILOT) for chain in chains)
        return first, -second if source.mirrored and first[-1] @ second[-1] < 0 else second

    for chain in chains:  # two chains that both still wander at random would pass for mixed
        chain(16, _PILOT)
    stride = int(stride_that_mixes(pair, 4, doublings, f"Metropolis at n={n}, p={p}"))
    return np.asarray(chains[0](stride, _DISCARDED + draws)[_DISCARDED:])


@functools.lru_cache(maxsize=4)
def _table(source: Source) -> tuple[np.ndarray, float]:
    reach = abs(source.field_mean) + _REACH * np.sqrt(max(source.field_variance, source.power))
    return source.log_likelihood((np.arange(_CELLS) + 0.5 - _CELLS / 2) * (2 * reach / _CELLS)), float(reach)
