"""Generalized approximate message passing, for any prior and channel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import examples
from ._model import Definition, Model, definition_of

MAX_ITERATIONS = 400
TOLERANCE = 1e-6  # on the squared step of the means, in units of their variance
_FLOOR = 1e-10  # of a label's chance, which rounding could make negative


@dataclass(frozen=True)
class Beliefs:
    """The posterior `mean` and `variance` of each weight, and the Bethe estimate of the `potential`.

    `certain` says that the beliefs have closed on one student of a discrete prior.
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
    return fixed_point(definition_of(model), *examples(X, y), rng, start)


def slope_of(beliefs: Beliefs) -> float:
    return beliefs._slope  # noqa: SLF001 - a public attribute would be a promise to users


def fixed_point(
    model: Definition, X: np.ndarray, y: np.ndarray, rng: np.random.Generator, start: ArrayLike | None = None
) -> Beliefs:
    p, n = X.shape
    A, power = X / np.sqrt(n), model.power
    mixture = _tilted(model, np.zeros(n), 0.0)[0]
    mean, variance = _moments(mixture)
    if start is not None:
        if np.shape(start) != (n,) or not np.isfinite(start).all():
            raise ValueError(f"start must be {n} finite weights")
        mean, variance = np.asarray(start, dtype=float), variance / 100
    elif model.mirrored and p:  # zero is then a fixed point, stable or not
        mean = 0.1 * np.sqrt(power) * rng.standard_normal(n)
    score, anchor, precision = np.zeros(p), mean.copy(), 0.0
    least = -0.5 / max(power, model.variances.max())  # a lower precision could not be normalised
    narrowest = power * (3 / (p + n)) ** 2  # below this, a jump of the channel would be felt by no example
    if model.discrete and len(model.chance.cuts):
        # Allow for one wrong weight to the end, or the beliefs can freeze on a neighbour of the teacher.
        narrowest = max(narrowest, np.diff(np.unique(model.means)).min() ** 2 / n / (1 if model.noiseless else 6))
    scale_free = model.chance.stepped and list(model.chance.cuts) == [0] and not model.means.any()
    for iteration in range(MAX_ITERATIONS):
        spread = max(variance.mean(), narrowest)
        chance, first, second = model.chance.blurred(A @ mean - spread * score, spread)
        evidence = np.maximum((1 - y) / 2 + y * chance, 0) + _FLOOR
        fresh = y * first / evidence
        rate = 1 if iteration < 10 else 0.7 if iteration < 60 else 0.4  # small systems can oscillate
        precision += rate * (max(np.sum(fresh**2 - y * second / evidence) / n, least) - precision)
        score += rate * (fresh - score)
        anchor += rate * (mean - anchor)
        field = score @ A + precision * anchor
        mixture, log_weight = _tilted(model, field, precision)
        previous, (mean, variance) = mean, _moments(mixture)
        if scale_free and iteration > 5:  # the labels do not fix the length, which would take long to drift into place
            stretch = _stretch(model, mixture)
            mean, anchor, score = mean * stretch, anchor * stretch, score / stretch
            variance, precision = variance * stretch**2, precision / stretch**2
        if found := _closed(model, mixture, A, y):
            return found
        converged = np.mean((mean - previous) ** 2) <= TOLERANCE * spread * rate**2 and (iteration > 0 or p == 0)
        if converged:
            break
    weights_part = np.sum(log_weight - field * mean + precision * (mean**2 + variance) / 2)
    potential = (weights_part + np.sum(np.log(evidence) + spread * score**2 / 2)) / n
    slope = np.log(evidence).sum() / max(p, 1)
    return Beliefs(mean, variance, float(potential), bool(converged), False, float(slope), mixture)


def _tilted(model: Definition, field: np.ndarray, precision: float) -> tuple[np.ndarray, np.ndarray]:
    """The prior times exp(field w - precision w^2 / 2), as a mixture, and the log of its total weight."""
    weights, means, variances = (x[:, None] for x in (model.weights, model.means, model.variances))
    shrink = 1 / (1 + precision * variances)
    exponent = shrink * (field * (2 * means + variances * field) - precision * means**2) / 2
    exponent += np.log(weights * np.sqrt(shrink))
    largest = exponent.max(axis=0)
    mixture = np.empty((3, *exponent.shape))
    mixture[0] = np.exp(exponent - largest)
    mixture[1], mixture[2] = shrink * (means + variances * field), shrink * variances
    total = mixture[0].sum(axis=0)
    mixture[0] /= total
    return mixture, largest + np.log(total)


def _moments(mixture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares, means, variances = mixture
    mean = (shares * means).sum(axis=0)
    return mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0)


def _stretch(model: Definition, mixture: np.ndarray) -> float:
    """The factor on all weights that suits a prior of zero means best. It is 1 at a fixed point."""
    wide = model.variances > 0
    shares, means, variances = mixture[:, wide]
    return float(np.sqrt(shares.sum() / np.sum(shares * (means**2 + variances) / model.variances[wide, None])))


def _closed(model: Definition, mixture: np.ndarray, A: np.ndarray, y: np.ndarray) -> Beliefs | None:
    """Beliefs in a single student, once hardly a weight is in doubt and that student fits the examples."""
    if not (model.discrete and len(model.chance.cuts) and len(y)):
        return None
    if np.sum(1 - mixture[0].max(axis=0)) > (2 if model.noiseless else 0.2):
        return None
    which = mixture[0].argmax(axis=0)
    w = model.means[which]
    if not (likelihood := model.likelihood(y, A @ w)).all():
        return None
    mixture[0] = np.arange(len(model.means))[:, None] == which
    potential = float(np.log(likelihood).sum()) / len(w) - model.surprise(w)
    return Beliefs(w, np.zeros(len(w)), potential, True, True, float(np.log(likelihood).mean()), mixture)
