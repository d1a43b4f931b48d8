"""What a result of a model is about. `checks` chooses its experiment by this."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import sympy

from .parts.losses import Convex

Model = TypeVar("Model")  # a Perceptron, which is built on this module


@dataclass(frozen=True)
class Posterior:
    """One student from the posterior, or with `vote` the majority of them all."""

    vote: bool


@dataclass(frozen=True)
class Annealed:
    """The posterior's weight, averaged over the examples before its logarithm is taken."""


@dataclass(frozen=True)
class Thermal:
    """One student from the prior times exp(-beta mistakes)."""

    beta: sympy.Expr


@dataclass(frozen=True)
class Minimum:
    """The student that minimises the summed loss plus the ridge's penalty."""

    loss: Convex
    ridge: sympy.Expr


Learning = Posterior | Annealed | Thermal | Minimum


@dataclass(frozen=True)
class About(Generic[Model]):
    """`quantity` is the result's path within its ensemble, such as "transition.alpha" or "uninformed.epsilon"."""

    model: Model
    ensemble: Learning
    quantity: str
