"""The definition of a model, in numbers: a prior for the weights and a probability for the label."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..core.saving.fingerprint import Inlined
from ..teaching import Teacher, sgn
from ._profile import Function, Profile

Components = Iterable[Sequence[float]]
GAUSSIAN = ((1, 0, 1),)


class Model:
    """Weights from a mixture of `components` (weight, mean, variance), where variance 0 is a single value.

    `probability(z)` is P(y = +1) at the field z = w.x / sqrt(n), the sign of z by default. If `spherical`,
    the weights lie on the sphere of squared radius n instead.
    """

    def __init__(
        self, components: Components = GAUSSIAN, probability: Function | None = None, spherical: bool = False
    ) -> None:
        self._definition = Definition(components, probability, spherical)

    @property
    def teacher(self) -> Teacher:
        """This model's teacher, for `simulate`."""
        return replace(self._definition.teacher, weights=self._teacher_weights)

    def _teacher_weights(self, rng: np.random.Generator, n: int) -> np.ndarray:  # saved runs know it by this name
        return self._definition.draw(rng, n)[0]


def definition_of(model: Model) -> "Definition":
    return model._definition  # noqa: SLF001 - a public attribute would be a promise to users


class Definition(Inlined):
    """What the samplers know of a `Model`. A new or renamed attribute would stop saved runs from resuming."""

    def __init__(
        self, components: Components = GAUSSIAN, probability: Function | None = None, spherical: bool = False
    ) -> None:
        table = np.array(list(components), dtype=float)
        if table.ndim != 2 or table.shape[1] != 3 or not np.isfinite(table).all():
            raise ValueError("the components of a prior must be finite triples (weight, mean, variance)")
        if (table[:, ::2] < 0).any() or not table[:, 0].any():
            raise ValueError("the weights and variances of a prior must not be negative, nor its weights all zero")
        weights, self.means, self.variances = np.ascontiguousarray(table[table[:, 0] > 0].T)
        if not (np.ptp(self.means) or self.variances.any()):
            raise ValueError("the prior has no variance: it needs at least two values of non-zero weight")
        self.weights, self.spherical = weights / weights.sum(), spherical
        self.power = float(self.weights @ (self.means**2 + self.variances))
        self.discrete = not self.variances.any()
        self.isotropic = len(weights) == 1 and self.means[0] == 0
        if spherical and not (self.isotropic and self.power == 1):
            raise ValueError("a spherical model takes no components")
        reach = 12 * np.sqrt(self.power)
        self.chance = Profile(probability or (lambda z: z > 0), reach)
        self.decision = Profile(lambda z: self.chance(z) > 0.5, reach)
        z = np.linspace(-reach, reach, 2000) / np.exp(1)
        self.answers_sign = bool((self.decision(z) == (z > 0)).all() and list(self.decision.cuts) == [0])
        self.noiseless = self.chance.stepped and bool(np.isin(self.chance(z), (0, 1)).all())
        parts = set(zip(self.weights, self.means, self.variances, strict=True))
        # Then w and -w are equally likely, whatever the examples.
        self.mirrored = parts == {(w, -m, v) for w, m, v in parts} and np.allclose(self.chance(z), self.chance(-z))

    @property
    def teacher(self) -> Teacher:
        probability = None if self.noiseless and self.answers_sign else self.chance
        return Teacher(lambda rng, n: self.draw(rng, n)[0], probability)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Weights from the prior, and the component of each."""
        which = rng.choice(len(self.weights), n, p=self.weights)
        w = self.means[which] + np.sqrt(self.variances[which]) * rng.standard_normal(n)
        return w * (np.sqrt(n / (w @ w)) if self.spherical else 1), which

    def answer(self, z: np.ndarray) -> np.ndarray:
        return sgn(self.decision(z) - 0.5)

    def likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (1 - y) / 2 + y * self.chance(z)

    def surprise(self, w: np.ndarray) -> float:
        """The mean of -ln P(w) for a discrete prior. A continuous one is its own reference, with none."""
        return -float(np.mean(np.log((w[..., None] == self.means) @ self.weights))) if self.discrete else 0.0
