"""Where unlabelled patterns come from: a prior for the teacher, and the density of their field along it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...teaching import gaussian
from .._definition import Evidence
from .._profile import Function, values
from .._weights import Components, Weights

_CELLS, _NODES = 2**16, 256
_CENTRES = 96  # at which the evidence is computed, and between which it is interpolated
_RARE = 1e-12  # the mass of a tail that is left out
FORBIDDEN = 25.0  # the cost of a field that the density does not allow


class Sample(NamedTuple):
    """A teacher, its patterns in rows, and their fields."""

    teacher: np.ndarray
    X: np.ndarray
    z: np.ndarray


class Source(Weights):
    """`density` is known up to a factor. `marks` are the places where it has a kink or a narrow peak."""

    real = True  # its errors are squared distances

    def __init__(self, components: Components, spherical: bool, density: Function, marks: Sequence[float] = ()) -> None:
        super().__init__(components, spherical)
        self._density = density
        near = np.sinh(np.linspace(-21, 21, _CELLS // 8)) / 1000
        edges = np.unique(np.add.outer([0, *marks], near))
        # A second table is laid between the quantiles of a first.
        low, left, middle, right, high = self._quantiles(edges, [_RARE, 0.1, 0.5, 0.9, 1 - _RARE])
        first, last = np.arcsinh((np.array([low, high]) - middle) / (right - left))
        even = middle + (right - left) * np.sinh(np.linspace(first, last, _CELLS + 1))
        self._edges = np.union1d(even, np.clip(marks, low, high))
        masses = self._masses(self._edges)
        self._norm, self._below = masses.sum(), np.append(0, np.cumsum(masses)) / masses.sum()
        # Nodes for the posterior of a field: half of them evenly spaced, and half where the mass is.
        centres, shares = (self._edges[1:] + self._edges[:-1]) / 2, masses / masses.sum()
        node = (_NODES * (self._below[:-1] + np.linspace(0, 1, len(shares)))).astype(int)
        mass = np.bincount(node, shares)
        self._mass, self._nodes = mass[mass > 0], np.bincount(node, shares * centres)[mass > 0] / mass[mass > 0]
        self.field_mean = float(shares @ centres)
        self.field_variance = float(shares @ (centres - self.field_mean) ** 2)
        self.kurtosis = float(shares @ (centres - self.field_mean) ** 4) / self.field_variance**2
        heights = self.density(self._nodes)
        self.mirrored = self.symmetric and bool(np.allclose(self.density(-self._nodes), heights, rtol=1e-9, atol=0))

    def _masses(self, edges: np.ndarray) -> np.ndarray:
        return self._heights((edges[1:] + edges[:-1]) / 2) * np.diff(edges)

    def _heights(self, z: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.maximum(np.nan_to_num(values(self._density, z), posinf=0), 0)

    def _quantiles(self, edges: np.ndarray, shares: Sequence[float]) -> np.ndarray:
        below = np.append(0, np.cumsum(self._masses(edges)))
        return np.asarray(edges[np.searchsorted(below, np.multiply(shares, below[-1])) - (np.array(shares) < 0.01)])

    def density(self, z: np.ndarray) -> np.ndarray:
        return np.asarray(self._heights(z) / self._norm)

    @property
    def blind(self) -> bool:
        """Whether zero overlap is a fixed point: neither the prior nor a single pattern prefers a side."""
        return bool(max(abs(self.weights @ self.means), abs(self.field_mean)) < 1e-5 * np.sqrt(self.power))

    @property
    def spiked(self) -> bool:
        """Whether the patterns and the teacher are centred Gaussians, so that only the covariance tells."""
        z = np.sqrt(self.field_variance) * np.linspace(-3, 3, 13)
        normal = np.exp(-(z**2) / (2 * self.field_variance)) / np.sqrt(2 * np.pi * self.field_variance)
        return self.isotropic and bool(np.allclose(self.density(z), normal, rtol=1e-5, atol=0))

    def sample(self, n: int, p: int, rng: np.random.Generator) -> Sample:
        """One field comes from each p-th of the density, which takes out scatter and moves means only as 1/n."""
        teacher, X = self.typical(rng, n)[0], gaussian(rng, p, n)
        z = np.interp((np.arange(p) + rng.random(p)) / max(p, 1), self._below, self._edges)
        unit = teacher / (np.linalg.norm(teacher) or 1)
        return Sample(teacher, X + np.outer(z / np.sqrt(self.power) - X @ unit, unit), z)

    def log_likelihood(self, z: np.ndarray) -> np.ndarray:
        """Of the field of a student as long as the teacher, against the normal density that it would have by chance."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.density(z) * np.sqrt(2 * np.pi * self.power)) + z**2 / (2 * self.power)
        return np.asarray(np.maximum(logs, -FORBIDDEN))

    def evidence(self, centres: np.ndarray, spread: float) -> Evidence:
        """What the density says of Gaussian fields with these centres and this variance."""
        grid = np.unique(np.append(np.sort(centres)[:: len(centres) // _CENTRES + 1], centres.max()))
        gaps = self._nodes - grid[:, None]
        logs = np.log(self._mass) + self._nodes**2 / (2 * self.power) - gaps**2 / (2 * spread)
        top = logs.max(axis=1)
        shares = np.exp(logs - top[:, None])
        total = shares.sum(axis=1)
        first, second = ((shares * gaps**k).sum(axis=1) / total for k in (1, 2))
        table = (
            top + np.log(total * np.sqrt(self.power / spread)),
            first / spread,
            (spread + first**2 - second) / spread**2,
        )
        return Evidence(*(np.interp(centres, grid, column) for column in table))

    @property
    def finest(self) -> float:
        """The least variance of a field that its nodes resolve."""
        return float(np.average(np.diff(self._nodes) ** 2, weights=np.minimum(self._mass[1:], self._mass[:-1])))
