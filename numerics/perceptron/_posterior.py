"""Students from the posterior of any model, by the most exact method that it allows."""

import enum

import numpy as np
from numpy.typing import ArrayLike

from ..core import generator, whole
from ._definition import Definition
from ._enumeration import some_ising_students
from ._gaussian_posterior import GaussianPosterior, is_gaussian
from ._labels import TwoLabels
from ._margins import NotSeparable
from ._metropolis import DOUBLINGS, tempered
from ._mixing import CannotMix, NoStudent
from ._model import Model, with_examples
from ._version_space import MAX_DRAWN, version_space

MAX_LISTED = 20  # weights, up to which all Ising students are listed


class Sampler(enum.StrEnum):
    GAUSSIAN = "exact linear algebra"
    BILLIARD = "a billiard in the version space"
    ENUMERATION = "enumeration"
    METROPOLIS = "Metropolis"


def sampler_for(model: Definition, n: int = 0) -> Sampler:
    if is_gaussian(model):
        return Sampler.GAUSSIAN
    if model.pins:
        raise CannotMix("real labels with no noise confine the students to a surface, on which no sampler here moves")
    if isinstance(model, TwoLabels) and model.noiseless and model.answers_sign:
        if model.isotropic:
            return Sampler.BILLIARD
        if model.discrete and model.symmetric and len(model.means) == 2 and n <= MAX_LISTED:
            return Sampler.ENUMERATION
    return Sampler.METROPOLIS


def posterior_students(
    model: Model, X: ArrayLike, y: ArrayLike, rng: np.random.Generator, draws: int = 1
) -> np.ndarray:
    """Students from the model's prior times its likelihood, one to a row. The examples may be another model's.

    Raises a ValueError if no student gives these labels, and `CannotMix` if two chains do not meet.
    """
    definition, X, y = with_examples(model, X, y)
    return students_of(definition, X, y, generator(rng), whole("draws", draws, 1, MAX_DRAWN // X.shape[1]))[0]


def students_of(
    model: Definition, X: np.ndarray, y: np.ndarray, rng: np.random.Generator, draws: int, doublings: int = DOUBLINGS
) -> tuple[np.ndarray, float | None]:
    """The students, and the potential if their sampler gives it."""
    n = X.shape[1]
    match sampler_for(model, n):
        case Sampler.GAUSSIAN:
            found = GaussianPosterior(model, X, y)
            return found.draw(rng, draws), found.potential
        case Sampler.BILLIARD:
            try:
                directions = version_space(X, y, rng, draws)
            except NotSeparable as error:
                raise NoStudent(str(error)) from None
            return directions * np.sqrt(n if model.spherical else model.power * rng.chisquare(n, (draws, 1))), None
        case Sampler.ENUMERATION:
            signs, count = some_ising_students(X, y, rng, draws)
            return signs * model.means.max(), float(np.log(count / 2**n)) / n
        case Sampler.METROPOLIS:
            return tempered(model, X, y, rng, 1, draws, doublings), None
