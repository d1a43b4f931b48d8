"""One trial of each: a teacher, real patterns, the direction that they give, and what is counted."""

import numpy as np
from numpy.random import Generator

from .._message_passing import Hint
from .._scores import Counts
from .estimators import Beliefs, first_gain, has_died_out, message_passing, metropolis, principal_component
from .source import Sample, Source

_DRAWS = 16
_FAINT_HINT, _WEAK_HINT, _STRONG_HINT = 0.02, 0.1, 100.0


def posterior(source: Source, n: int, p: int, rng: Generator, *, vote: bool, faint: bool = False) -> Counts:
    """Message passing. A `faint` start does not carry it over a low barrier."""
    given = source.sample(n, p, rng)
    return _from_beliefs(source, _uninformed(source, given, rng, faint), given, vote)


def coexistence(source: Source, n: int, p: int, rng: Generator) -> Counts:
    """The poor branch, and by how much the branch near the teacher outweighs it."""
    given = source.sample(n, p, rng)
    poor = _uninformed(source, given, rng, faint=True)
    good = message_passing(source, given.X, rng, Hint(given.teacher, _STRONG_HINT))
    lead = {"lead": good.potential - poor.potential, "lead_slope": good.slope - poor.slope}
    return (
        _from_beliefs(source, poor, given, vote=False) | lead | {"merged": float(poor.variance < 1.2 * good.variance)}
    )


def growth(source: Source, n: int, p: int, rng: Generator) -> Counts:
    """The `gain` of a faint overlap in one step of message passing, which is one at the onset of learning."""
    teacher, X, _ = source.sample(n, p, rng)
    return {"gain": first_gain(source, X, teacher)}


def component(source: Source, n: int, p: int, rng: Generator) -> Counts:
    """The principal component, whose best multiple leaves the `mse`."""
    teacher, X, _ = source.sample(n, p, rng)
    overlap = abs(_cosine(principal_component(source, X), teacher)) if p else 0.0
    return {"overlap": overlap, "mse": source.power * (1 - overlap**2)}


def sampled(source: Source, n: int, p: int, rng: Generator, *, vote: bool, doublings: int) -> Counts:
    """Metropolis. The teacher is itself a draw, so single students are twice as far from it as their mean is."""
    teacher, X, _ = source.sample(n, p, rng)
    cosines = np.array([_cosine(w, teacher) for w in metropolis(source, X, rng, _DRAWS, doublings)])
    overlap = float(np.mean(np.abs(cosines) if source.mirrored else cosines))
    distance = source.power * (1 - overlap)
    return (
        {"overlap": float(np.sqrt(max(overlap, 0))), "mse": distance}
        if vote
        else {"overlap": overlap, "mse": 2 * distance}
    )


def _uninformed(source: Source, given: Sample, rng: Generator, faint: bool) -> Beliefs:
    """Where zero overlap is a solution, a hint spares the many steps that it takes to grow out of the noise."""
    hint = Hint(given.teacher, _FAINT_HINT if faint else _WEAK_HINT) if source.blind and len(given.X) else None
    return message_passing(source, given.X, rng, hint)


def _from_beliefs(source: Source, beliefs: Beliefs, given: Sample, vote: bool) -> Counts:
    teacher, n = given.teacher, len(given.teacher)
    mean = beliefs.mean * (-1 if source.mirrored and beliefs.mean @ teacher < 0 else 1)
    mean = mean * (not has_died_out(source, mean, beliefs.variance))
    spread = 0.0 if vote else beliefs.variance
    # The teacher is itself a draw from the posterior, so its energy is the posterior's.
    energy = source.surprise(teacher) - source.log_likelihood(given.z).sum() / n
    return {
        "overlap": _cosine(mean, teacher, spread),
        "mse": float(np.mean((mean - teacher) ** 2)) + spread,
        "potential": beliefs.potential,
        "entropy": beliefs.potential + float(energy),
        "unconverged": float(not beliefs.converged),
    }


def _cosine(mean: np.ndarray, teacher: np.ndarray, spread: float = 0.0) -> float:
    """Between the teacher and a student whose weights scatter about this mean with this variance."""
    return float(np.mean(mean * teacher) / (np.sqrt((np.mean(mean**2) + spread) * np.mean(teacher**2)) or 1))
