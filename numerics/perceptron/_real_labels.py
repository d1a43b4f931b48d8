"""The channel whose label is any function of the field, plus Gaussian noise or none."""

import numpy as np
from scipy.special import ndtr

from ..core import real
from ._definition import REACH, Definition, Evidence, Witness
from ._preimages import Pieces
from ._profile import Function, jumps, values
from ._weights import Components, Spectrum

_BLOCKS, _CELLS = 256, 64  # of the table of f, and cells to a block
_NODES = np.linspace(-5.5, 5.5, 111)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_MOST_ROUNDED = 1e-3  # share of the labels whose field may be lost in rounding


class Unresolved(ValueError):
    """A channel that doubles cannot simulate."""


class RealLabels(Definition):
    """The label is `f(z)` plus noise of this `variance`. `line` is the slope and the intercept of a straight f."""

    real = True

    def __init__(
        self,
        components: Components,
        f: Function,
        variance: float = 0,
        spherical: bool = False,
        spectrum: Spectrum | None = None,
    ) -> None:
        super().__init__(components, spherical, spectrum)
        if not callable(f):
            raise ValueError("f must be a function f(z)")
        self.f, self.variance = f, real("variance", variance)
        self.noiseless = not self.variance
        z = np.linspace(-self.reach, self.reach, _BLOCKS * _CELLS + 1)
        table = self.answer(z)
        known = np.isfinite(table)  # a formula may overflow far out, or be 0/0 at a single field
        if np.mean(known[np.abs(z) < self.reach / 2]) < 0.999:
            raise Unresolved("f must be finite at every field")
        self._table = np.interp(z, z[known], table[known])
        if not np.ptp(self._table):
            raise Unresolved(f"f is constant within {REACH} standard deviations of the field")
        slope, intercept = np.polyfit(z, self._table, 1)
        straight = np.abs(self._table - slope * z - intercept).max() < 1e-12 * np.abs(self._table).max()
        self.line = (float(slope), float(intercept)) if straight else None
        self.mirrored = self.symmetric and np.allclose(self.answer(self.survey()), self.answer(-self.survey()), atol=0)
        self._pieces, self._cuts = Pieces(f, self.reach), jumps(f, self.reach)[0]
        slopes = np.abs(np.diff(self._table)) / (z[1] - z[0])
        slopes[np.clip(np.searchsorted(z, self._cuts)[:, None] - [0, 1, 2], 0, len(slopes) - 1)] = 0
        sides = np.hstack([self._table[:-1].reshape(_BLOCKS, _CELLS), self._table[_CELLS::_CELLS, None]])
        self._blocks = np.column_stack([sides.min(axis=1), sides.max(axis=1), slopes.reshape(_BLOCKS, -1).max(axis=1)])
        if self.noiseless:
            self._without_noise()

    def _without_noise(self) -> None:
        pieces = self._pieces
        self.pins, self._cuts = not pieces.flat.all(), pieces.edges[1:-1][pieces.flat[1:] | pieces.flat[:-1]]
        rounded = pieces.flat & ~np.isclose(pieces.ends[0], pieces.ends[1], rtol=1e-13, atol=1e-300)
        if np.diff(ndtr(pieces.edges / np.sqrt(self.field_power))) @ rounded > _MOST_ROUNDED:
            raise Unresolved("f is so nearly flat that, with no noise, its labels lose the field in rounding")

    @property
    def cuts(self) -> np.ndarray:
        return self._cuts

    @property
    def stepped(self) -> bool:
        return bool(self._pieces.flat.all())

    def read(self, y: np.ndarray) -> np.ndarray:
        return y

    def answer(self, z: np.ndarray) -> np.ndarray:
        return values(self.f, z)

    def label(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.answer(z) + np.sqrt(self.variance) * rng.standard_normal(z.shape)

    def log_likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        if self.noiseless:
            return np.where(np.isclose(y, self.answer(z), rtol=1e-9, atol=1e-12 * np.abs(y).max(initial=0)), 0, -np.inf)
        return -((y - self.answer(z)) ** 2 / self.variance + np.log(2 * np.pi * self.variance)) / 2

    def miss(self, answers: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (answers - self.answer(z)) ** 2 + self.variance

    def vote(self, spread: float, z: np.ndarray) -> np.ndarray:
        return self.answer(z[..., None] + np.sqrt(spread) * _NODES) @ _WEIGHTS

    def witness(self, y: np.ndarray) -> Witness:
        if self.line:
            return self._linear(y, *self.line)
        return self._exact(y) if self.noiseless else self._noisy(y)

    def _linear(self, y: np.ndarray, slope: float, intercept: float) -> Witness:
        def evidence(centre: np.ndarray, variance: float) -> Evidence:
            gap, total = y - intercept - slope * centre, slope**2 * variance + self.variance
            log = -(gap**2 / total + np.log(2 * np.pi * total)) / 2
            return Evidence(log, slope * gap / total, np.full(len(y), slope**2 / total))

        return evidence

    def _noisy(self, y: np.ndarray) -> Witness:
        from ._noisy_kernel import blurred

        y, rest = np.array(y), (self.variance, self._table, self._blocks, self.reach, 12 if len(self.cuts) else 2)
        return lambda centre, variance: Evidence(*blurred(y, centre, np.sqrt(variance), *rest))

    def _exact(self, y: np.ndarray) -> Witness:
        """A sum over the fields that give each label, or over the flat pieces that do."""
        pieces, holds = self._pieces, self._pieces.holding(y)
        sharp = (holds & ~pieces.flat).any(axis=1)
        row, piece = np.nonzero(holds[sharp])
        place = np.arange(len(row)) - np.searchsorted(row, row), row
        fields, log_weights = np.zeros(shape := (place[0].max(initial=0) + 1, sharp.sum())), np.full(shape, -np.inf)
        fields[place], slopes = pieces.preimages(y[sharp][row], piece)
        log_weights[place] = -np.log(np.maximum(slopes, 1e-300))
        steps = -np.diff(np.pad(1.0 * holds[~sharp], ((0, 0), (1, 1))), axis=1)
        edges, steps, endless = pieces.edges[1:-1], steps[:, 1:-1], steps[:, -1]  # the outer pieces have no end

        def evidence(centre: np.ndarray, variance: float) -> Evidence:
            found, width = np.empty((3, len(y))), np.sqrt(variance)
            u = (fields - centre[sharp]) / width
            exponents = log_weights - u * u / 2
            largest = exponents.max(axis=0)
            shares = np.exp(exponents - largest)
            total = shares.sum(axis=0)
            mean = (shares * u).sum(axis=0) / total
            scatter = (shares * (u - mean) ** 2).sum(axis=0) / total
            found[:, sharp] = largest + np.log(total / (np.sqrt(2 * np.pi) * width)), mean, 1 - scatter
            u = (edges - centre[~sharp, None]) / width
            density = np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
            chance, first, second = (np.array([ndtr(u), -density, -u * density]) * steps).sum(axis=2)
            found[:, ~sharp] = Evidence.of(chance + endless, first, second)
            return Evidence(found[0], found[1] / width, found[2] / variance)

        return evidence
