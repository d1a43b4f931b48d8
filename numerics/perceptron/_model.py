"""The definition of a model, in numbers: a prior for the weights and a channel for the label."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..core import MAX_INPUTS, generator, real_examples, whole
from ..teaching import Teacher
from ._definition import MAX_ENTRIES, Definition
from ._labels import ManyLabels, TwoLabels
from ._profile import Function
from ._real_labels import RealLabels
from ._weights import GAUSSIAN, Components, Spectrum


class Model:
    """Weights from a mixture of `components` (weight, mean, variance), where variance 0 is a single value.

    `probability(z)` is P(y = +1) at the field z = w.x / sqrt(n), the sign of z by default. In its place, give the
    real label `f(z)` with the `variance` of its noise, or the `chances` {y: P(y | z)} of any labels. If `spherical`,
    the weights lie on the sphere of squared radius n. `spectrum` gives each variance of the inputs its share.
    """

    def __init__(
        self,
        components: Components = GAUSSIAN,
        probability: Function | None = None,
        spherical: bool = False,
        *,
        f: Function | None = None,
        variance: float = 0,
        chances: Mapping[float, Function] | None = None,
        spectrum: Spectrum | None = None,
    ) -> None:
        if sum(channel is not None for channel in (probability, f, chances)) > 1:
            raise ValueError("a model has one channel: give only one of probability, f and chances")
        if variance and f is None:
            raise ValueError("variance is the noise of a real label, and needs f")
        self._definition: Definition
        if f is not None:
            self._definition = RealLabels(components, f, variance, spherical, spectrum)
        elif chances is not None:
            self._definition = ManyLabels(components, chances, spherical, spectrum)
        else:
            self._definition = TwoLabels(components, probability, spherical, spectrum)

    @property
    def teacher(self) -> Teacher:
        """This model's teacher, for `simulate`."""
        if not (isinstance(self._definition, TwoLabels) and self._definition.white):
            raise ValueError("simulate takes labels +-1 and no spectrum; this model gives its own examples(n, p, rng)")
        return replace(self._definition.teacher, weights=self._teacher_weights)

    def _teacher_weights(self, rng: np.random.Generator, n: int) -> np.ndarray:  # saved runs know it by this name
        return self._definition.draw(rng, n)[0]

    def examples(self, n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights of a fresh teacher, p Gaussian patterns one to a row, and its labels for them."""
        n = whole("n", n, 1, MAX_INPUTS)
        return self._definition.lesson(n, whole("p", p, 0, MAX_ENTRIES // n), generator(rng))[:3]


def definition_of(model: Model) -> Definition:
    if not isinstance(model, Model):
        raise ValueError(f"the model must be a numerics.perceptron.Model, not a {type(model).__name__}")
    return model._definition  # noqa: SLF001 - a public attribute would be a promise to users


def with_examples(model: Model, X: ArrayLike, y: ArrayLike) -> tuple[Definition, np.ndarray, np.ndarray]:
    """The definition of a model, and examples that are checked against it."""
    definition, (X, y) = definition_of(model), real_examples(X, y)
    return definition, X, definition.read(y)
