"""The definition of a model, in numbers: a prior for the weights and a probability for the label."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..teaching.teacher import Teacher, sgn
from ._profile import Function, Profile


class Model:
    """Weights from a mixture of `components` (weight, mean, variance), where variance 0 is a single value.

    `probability(z)` is P(y = +1) at the field z = w.x / sqrt(n), the sign of z by default. If `spherical`,
    the weights lie on the sphere of squared radius n instead.
    """

    def __init__(
        self,
        components: Iterable[Sequence[float]] = ((1, 0, 1),),
        probability: Function | None = None,
        spherical: bool = False,
    ) -> None:
        table = np.array(list(components), dtype=float)
        if table.ndim != 2 or table.shape[1] != 3 or not np.isfinite(table).all():
            raise ValueError("the components of a prior must be finite triples (weight, mean, variance)")
        if (table[:, ::2] < 0).any() or not table[:, 0].any():
            raise ValueError("the weights and variances of a prior must not be negative, nor its weights all zero")
        weights, self._means, self._variances = np.ascontiguousarray(table[table[:, 0] > 0].T)
        if not (np.ptp(self._means) or self._variances.any()):
            raise ValueError("the prior has no variance: it needs at least two values of non-zero weight")
        self._weights, self._spherical = weights / weights.sum(), spherical
        self._power = float(self._weights @ (self._means**2 + self._variances))
        self._discrete = not self._variances.any()
        self._isotropic = len(weights) == 1 and self._means[0] == 0
        if spherical and not (self._isotropic and self._power == 1):
            raise ValueError("a spherical model takes no components")
        reach = 12 * np.sqrt(self._power)
        self._chance = Profile(probability or (lambda z: z > 0), reach)
        self._decision = Profile(lambda z: self._chance(z) > 0.5, reach)
        z = np.linspace(-reach, reach, 2000) / np.e
        self._answers_sign = bool((self._decision(z) == (z > 0)).all() and list(self._decision.cuts) == [0])
        self._noiseless = self._chance.stepped and bool(np.isin(self._chance(z), (0, 1)).all())
        parts = set(zip(self._weights, self._means, self._variances, strict=True))
        # Then w and -w are equally likely, whatever the examples.
        self._mirrored = parts == {(w, -m, v) for w, m, v in parts} and np.allclose(self._chance(z), self._chance(-z))

    @property
    def teacher(self) -> Teacher:
        """This model's teacher, for `simulate`."""
        return Teacher(self._teacher_weights, None if self._noiseless and self._answers_sign else self._chance)

    def _teacher_weights(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return self._draw(rng, n)[0]

    def _draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Weights from the prior, and the component of each."""
        which = rng.choice(len(self._weights), n, p=self._weights)
        w = self._means[which] + np.sqrt(self._variances[which]) * rng.standard_normal(n)
        return w * (np.sqrt(n / (w @ w)) if self._spherical else 1), which

    def _answer(self, z: np.ndarray) -> np.ndarray:
        return sgn(self._decision(z) - 0.5)

    def _likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (1 - y) / 2 + y * self._chance(z)

    def _surprise(self, w: np.ndarray) -> float:
        """The mean of -ln P(w) for a discrete prior. A continuous one is its own reference, with none."""
        return -float(np.mean(np.log((w[..., None] == self._means) @ self._weights))) if self._discrete else 0.0
