"""The weights' side of a model: their prior, and the variances of the inputs that they multiply."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..core import finite
from ..core.saving.fingerprint import Inlined

Components = Iterable[Sequence[float]]
Spectrum = Mapping[float, float]  # the share of the inputs that has each variance
GAUSSIAN = ((1, 0, 1),)


class Weights(Inlined):
    """A new or renamed attribute, here or in `TwoLabels`, would stop saved runs from resuming."""

    input_variances, input_shares = np.ones(1), np.ones(1)  # only a model with a spectrum has its own

    def __init__(
        self, components: Components = GAUSSIAN, spherical: bool = False, spectrum: Spectrum | None = None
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
        if spectrum is not None:
            self._read(spectrum)

    def _read(self, spectrum: Spectrum) -> None:
        if not (isinstance(spectrum, Mapping) and spectrum):
            raise ValueError("the spectrum must be a dict from each variance of the inputs to its share")
        variances, shares = finite("the spectrum", list(spectrum.items())).T
        if (variances < 0).any() or (shares < 0).any() or not variances @ shares:
            raise ValueError("the variances and shares of a spectrum must not be negative, nor all zero")
        if (variances[shares > 0] != 1).any():
            self.input_variances, self.input_shares = variances[shares > 0], shares[shares > 0] / shares.sum()

    @property
    def white(self) -> bool:
        """Whether every input has the variance one."""
        return bool((self.input_variances == 1).all())

    @property
    def field_power(self) -> float:
        """The variance of the teacher's field."""
        return self.power * float(self.input_variances @ self.input_shares)

    @property
    def symmetric(self) -> bool:
        """Whether the prior is the same for w and -w."""
        parts = set(zip(self.weights, self.means, self.variances, strict=True))
        return parts == {(w, -m, v) for w, m, v in parts}

    def draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Weights from the prior, and the component of each."""
        which = rng.choice(len(self.weights), n, p=self.weights)
        w = self.means[which] + np.sqrt(self.variances[which]) * rng.standard_normal(n)
        return w * (np.sqrt(n / (w @ w)) if self.spherical else 1), which

    def typical(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Weights, and the standard deviation of each input, with every share and variance as near its mean as can be.

        This takes most of the scatter out of a simulation, and moves its mean only by a term in 1/n.
        """
        shares = np.outer(self.input_shares, self.weights).ravel()
        cell = rng.permutation(np.searchsorted(np.cumsum(shares)[:-1], (np.arange(n) + rng.random()) / n))
        noise = rng.standard_normal(n)
        noise *= np.sqrt(np.bincount(cell)[cell] / np.bincount(cell, noise**2)[cell])
        kind, which = np.divmod(cell, len(self.weights))
        return self.means[which] + np.sqrt(self.variances[which]) * noise, np.sqrt(self.input_variances[kind])

    def surprise(self, w: np.ndarray) -> float:
        """The mean of -ln P(w) for a discrete prior. A continuous one is its own reference, with none."""
        return -float(np.mean(np.log((w[..., None] == self.means) @ self.weights))) if self.discrete else 0.0
