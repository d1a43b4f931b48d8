"""Generalized approximate message passing, for any prior and channel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._definition import Definition, Evidence, Lesson
from ._labels import FiniteLabels, TwoLabels
from ._model import Model, with_examples
from ._weights import Weights

MAX_ITERATIONS = 400
TOLERANCE = 1e-6  # on the squared step of the means, in units of their variance
_NEAR = 0.01  # the variance, beside the prior's, below which beliefs are closing in
_FINE = 1e-5  # and that below which single precision would blur them
EXACT = 1e-13  # the variance, beside the prior's, at which beliefs have closed on the teacher of exact real labels


class Hint(NamedTuple):
    """One look at the teacher through Gaussian noise, whose precision is `strength` times the prior's."""

    teacher: np.ndarray
    strength: float


class Marginals(NamedTuple):
    """The tilted prior of each weight: its moments, its components as `Beliefs` has them, and its log normaliser."""

    mean: np.ndarray
    variance: np.ndarray
    mixture: np.ndarray
    log_weight: np.ndarray


@dataclass(frozen=True)
class Beliefs:
    """The posterior `mean` and `variance` of each weight, and the Bethe estimate of the `potential`.

    `certain` says that the beliefs have closed on one student, of a discrete prior or of real labels with no noise.
    """

    mean: np.ndarray
    variance: np.ndarray
    potential: float
    converged: bool
    certain: bool
    _slope: float  # of the potential in alpha: the mean log chance of a label, given the others
    _mixture: np.ndarray  # the share, mean and variance of each component, for each weight

    def draw(self, rng: np.random.Generator, count: int = 1) -> np.ndarray:
        """Students whose weights follow these marginals independently, one to a row."""
        shares, means, variances = self._mixture
        n = len(self.mean)
        which = (rng.random((count, 1, n)) > np.cumsum(shares, axis=0)[:-1]).sum(axis=1), np.arange(n)
        return means[which] + np.sqrt(variances[which]) * rng.standard_normal((count, n))


def message_passing(
    model: Model, X: ArrayLike, y: ArrayLike, rng: np.random.Generator, start: ArrayLike | None = None
) -> Beliefs:
    """The fixed point reached from the prior, or from the weights `start`. The patterns should be i.i.d.

    It is the posterior for large n, except between a transition and its spinodal, where it stays on the poor branch.
    """
    return fixed_point(*with_examples(model, X, y), rng, start)


def slope_of(beliefs: Beliefs) -> float:
    return beliefs._slope  # noqa: SLF001 - a public attribute would be a promise to users


def fixed_point(
    model: Definition,
    X: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
    start: ArrayLike | None = None,
    hint: Hint | None = None,
) -> Beliefs:
    p, n = X.shape
    A, power, witness = X / np.sqrt(n), model.field_power, model.witness(y)
    inputs = 1.0 if model.white or not p else np.mean(X**2, axis=0)  # their variances
    mean, variance = _first_beliefs(model, n, p, rng, start, hint)
    score, anchor, precision = np.zeros(p), mean.copy(), 0.0
    least = -0.5 / max(model.power, model.variances.max()) / np.max(inputs)  # a lower one could not be normalised
    narrowest = _narrowest(model, n, p)
    scale_free = model.stepped and list(model.cuts) == [0] and not model.means.any()
    # The products take most of the time. Labels +-1 stay in doubles, so that a seed keeps its samples.
    single, trust = A if isinstance(model, TwoLabels) else A.astype(np.float32), 1.0
    for iteration in range(MAX_ITERATIONS):
        spread = max((inputs * variance).sum() / n, narrowest)
        near, matrix = model.pins and p and spread < _NEAR * power, single if spread > _FINE * power else A
        evidence = witness(matrix @ mean.astype(matrix.dtype) - trust * spread * score, spread)
        rate = 1 if iteration < 10 else 0.7 if iteration < 60 or near else 0.4  # small systems can oscillate
        precision += rate * (max(evidence.bend.sum() / n, least) - precision)
        score += rate * (evidence.score - score)
        anchor += rate * (mean - anchor)
        field = score.astype(matrix.dtype) @ matrix + precision * inputs * anchor
        trust = _trust(evidence) if near else 1.0
        previous = mean
        mean, variance, mixture, log_weight = _tilted(model, trust * field, trust * precision * inputs)
        if scale_free and iteration > 5:  # the labels do not fix the length, which would take long to drift into place
            stretch = _stretch(model, mixture)
            mean, anchor, score = mean * stretch, anchor * stretch, score / stretch
            variance, precision = variance * stretch**2, precision / stretch**2
        if found := _closed(model, mixture, A, y):
            return found
        exact = model.pins and np.mean(inputs * variance) < EXACT * power
        step = (inputs * (mean - previous) ** 2).sum() / n
        converged = step <= TOLERANCE * spread * rate**2 and (iteration > 0 or p == 0)
        if converged or exact:
            break
    weights_part = np.sum(log_weight - trust * field * mean + trust * precision * inputs * (mean**2 + variance) / 2)
    potential = (weights_part + np.sum(evidence.log + spread * score**2 / 2)) / n
    slope = evidence.log.sum() / max(p, 1)
    return Beliefs(mean, variance, float(potential), bool(converged or exact), bool(exact), float(slope), mixture)


def starts_blind(model: Definition) -> bool:
    """Whether zero overlap is a fixed point: neither the prior nor any single label prefers a side."""
    z = np.linspace(-3, 3.1, 101) * np.sqrt(model.field_power)
    y = model.labels if isinstance(model, FiniteLabels) else model.answer(z)
    score = model.witness(y)(np.zeros(len(y)), model.field_power).score
    centred = abs(model.weights @ model.means) < 1e-12 * np.sqrt(model.power)
    return bool(model.mirrored or (centred and np.abs(score).max() * np.sqrt(model.field_power) < 1e-3))


def first_gain(model: Definition, given: Lesson) -> float:
    """The factor by which one step from the prior multiplies a faint overlap. Its direction is the one that grows."""
    teacher, _, y, scales = given
    witness, n = model.witness(y), len(teacher)
    mean = teacher * scales**2
    # To first order in the overlap, a label's score is minus its bend times its field.
    bend = witness(np.zeros(len(y)), model.field_power).bend
    pull = -(bend * given.fields(mean)) @ given.fields(mean) + np.sum(bend) / n * np.sum((scales * mean) ** 2)
    return float(model.power * pull / (mean @ mean))


def _first_beliefs(
    model: Definition, n: int, p: int, rng: np.random.Generator, start: ArrayLike | None, hint: Hint | None
) -> tuple[np.ndarray, np.ndarray]:
    if hint:
        precision = hint.strength / model.power
        field = precision * hint.teacher + np.sqrt(precision) * rng.standard_normal(n)
        return _tilted(model, field, precision)[:2]
    mean, variance = _tilted(model, np.zeros(n), 0.0)[:2]
    if start is not None:
        if np.shape(start) != (n,) or not np.isfinite(start).all():
            raise ValueError(f"start must be {n} finite weights")
        return np.asarray(start, dtype=float), variance / 100
    if model.mirrored and p:  # zero is then a fixed point, stable or not
        mean = 0.1 * np.sqrt(model.power) * rng.standard_normal(n)
    return mean, variance


def _narrowest(model: Definition, n: int, p: int) -> float:
    """The least variance that the beliefs give to a field."""
    if model.real and (not len(model.cuts) or (model.pins and not model.discrete)):
        return EXACT * model.field_power / 10
    narrowest = model.field_power * (3 / (p + n)) ** 2  # below this, a jump of the channel would be felt by no example
    if model.discrete and len(model.cuts):
        # Allow for one wrong weight to the end, or the beliefs can freeze on a neighbour of the teacher.
        wrong = np.diff(np.unique(model.means)).min() ** 2 * model.input_variances.max()
        narrowest = max(narrowest, wrong / n / (1 if model.noiseless else 6))
    return narrowest


def _trust(evidence: Evidence) -> float:
    """Below one where the labels miss their fields by more than the beliefs allow.

    In a finite system the variance would else shrink faster than the error, and close on the wrong student.
    """
    return float(np.clip(np.sum(evidence.bend) / (np.sum(evidence.score**2) or 1), 0.01, 1))


def _tilted(model: Weights, field: np.ndarray, precision: np.ndarray | float) -> Marginals:
    """The prior times exp(field w - precision w^2 / 2)."""
    from ._prior_kernel import tilted

    return Marginals(*tilted(model.weights, model.means, model.variances, field, np.full(len(field), precision, float)))


def _stretch(model: Definition, mixture: np.ndarray) -> float:
    """The factor on all weights that suits a prior of zero means best. It is 1 at a fixed point."""
    wide = model.variances > 0
    shares, means, variances = mixture[:, wide]
    return float(np.sqrt(shares.sum() / np.sum(shares * (means**2 + variances) / model.variances[wide, None])))


def _closed(model: Definition, mixture: np.ndarray, A: np.ndarray, y: np.ndarray) -> Beliefs | None:
    """Beliefs in a single student, once hardly a weight is in doubt and that student fits the examples."""
    if not (model.discrete and (len(model.cuts) or model.pins) and len(y)):
        return None
    if (1 - mixture[0].max(axis=0)).sum() > (2 if model.noiseless else 0.2):
        return None
    which = mixture[0].argmax(axis=0)
    w = model.means[which]
    if not np.isfinite(logs := model.log_likelihood(y, A @ w)).all():
        return None
    mixture[0] = np.arange(len(model.means))[:, None] == which
    potential = float(logs.sum()) / len(w) - model.surprise(w)
    return Beliefs(w, np.zeros(len(w)), potential, True, True, float(logs.mean()), mixture)
