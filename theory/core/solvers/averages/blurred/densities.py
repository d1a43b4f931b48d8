"""A blurred density and its derivatives, at rows of y and at the columns of t that make up each group."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from ....arithmetic import FLOATS, Arb, Arithmetic, Array, Numbers
from .curve import Curve
from .rule import Panels, Rule, Unresolved, hermite, ranges, within_groups

_AT_ONCE = 2**17  # entries of the noise's matrices, which then stay in the cache
_SHARES = np.linspace(0, 1, 5)[:, None]
_MAX_PARTS = 8  # into which a cell is split at once
_MAX_PAIRS = 2 * 10**6
_SPARSE = 4  # panels of the noise's width, beyond which each y is better off with cells of its own


class Kernel(NamedTuple):
    """x has the mean offset + slope t and the deviation `width`. So many `orders` are wanted, from the density up."""

    curve: Curve
    orders: int
    misfit: bool  # whether the density times the square of the standardised noise is wanted after those
    offset: Numbers
    slope: Numbers
    width: Numbers
    noise: Numbers  # its standard deviation

    def converted(self, using: Arithmetic) -> "Kernel":
        return Kernel(self.curve, self.orders, self.misfit, *using.array(self[3:]))

    @property
    def by_parts(self) -> bool:
        """Whether f hardly varies over the width, so that the derivatives of the Gaussian in x would cancel."""
        return bool(self.curve.regular and float(self.width) * self.curve.typical_slope < 0.05 * float(self.noise))


@dataclass
class Window:
    """The values of x that matter to each group, a row of `t`. They are counted in widths from its centre.

    What is below the exponential of minus its `depth` is left out.
    """

    kernel: Kernel
    t: Array
    depth: np.ndarray
    rule: Rule
    using: Arithmetic

    def __post_init__(self) -> None:
        kernel, middle = self.kernel, (self.t[:, 0] + self.t[:, -1]) / 2
        self._centre = kernel.offset + kernel.slope * middle
        self._means = (self.t - middle[:, None]) * (kernel.slope / kernel.width)
        self.centre, self.spread = FLOATS.array(self._centre), np.abs(FLOATS.array(self._means[:, 0]))
        self.width, self.noise = float(kernel.width), float(kernel.noise)
        # Deeper in its tails a Gaussian is steeper.
        self.panel = self.rule.width * min(1.1 * self.rule.depth / self.depth.max(), 1) ** (1 / 3)

    @functools.cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reach of each group, the edges of f that its cells must respect, and which of those are corners."""
        reach = self.spread + np.sqrt(2 * self.depth)
        low, high = (self.centre - self.width * reach).min(), (self.centre + self.width * reach).max()
        places, sizes = self.kernel.curve.edges(max(-low, high))
        wanted = (places >= low) & (places <= high) & (sizes < 1.5 * self.panel * self.width)
        wanted &= ~np.isin(places, self.kernel.curve.kinks)
        edges = np.hstack([FLOATS.array(self._kinks), (places[wanted] - self.centre[:, None]) / self.width])
        return reach[:, None], edges, np.append(np.ones(self._kinks.shape[1], dtype=bool), sizes[wanted] == 0)

    @functools.cached_property
    def _kinks(self) -> Array:
        """A row for each group."""
        return (self.using.array(self.kernel.curve.exact_kinks(self.using)) - self._centre[:, None]) / self.kernel.width

    @functools.cached_property
    def _hermite(self) -> tuple[np.ndarray, int]:
        """The groups over whose window f hardly varies, and the nodes of Gauss and Hermite that suffice for them."""
        reach, edges, _ = self._edges
        if self.t.shape[1] > 1 or not self.noise:
            return np.zeros(len(reach), dtype=bool), 0
        ends = self.ends(Panels(np.arange(len(reach)), -reach[:, 0], reach[:, 0]))
        rise = 2 * np.abs(np.diff(ends, axis=0)).max(axis=0) / self.noise  # of the noise's exponent, over one width
        rise += 30 * self.width / self.kernel.curve.scale_at(self.centre)
        orders = np.arange(3, self.rule.order + 1)
        enough = (0.7 * rise[:, None] ** 2 / orders) ** orders < 10.0 ** -(self.rule.digits + 1)
        flat = enough[:, -1] & (np.abs(edges) >= reach).all(axis=1)
        return flat, int(orders[enough[flat].all(axis=0).argmax()]) + 1

    @functools.cached_property
    def cells(self) -> Panels:
        reach, edges, _ = self._edges
        parts = Panels.between(np.hstack([-reach, reach, np.clip(edges, -reach, reach)]))
        return parts.split(np.ceil((parts.high - parts.low) / self.panel).astype(int))

    @property
    def corners(self) -> Panels:
        """Each side of the kinks and extremes of f, as a cell of no width."""
        reach, edges, corner = self._edges
        group, k = np.nonzero((np.abs(edges) < reach) & corner)
        at = edges[group, k]
        return Panels(group, at, at)

    def ends(self, cells: Panels) -> np.ndarray:
        """Rows of f at evenly spaced points of the cells, from just inside one end to just inside the other."""
        centre = self.centre[cells.group]
        x = centre + self.width * (cells.low + (cells.high - cells.low) * _SHARES)
        return self.kernel.curve.beside(x, np.sign(0.5 - _SHARES), np.abs(centre) + np.abs(x - centre).max(axis=0))

    def room(self, cells: Panels) -> np.ndarray:
        """How far from f the noise can carry y, before the two Gaussians together are negligible."""
        away = np.maximum(np.maximum(cells.low, -cells.high) - self.spread[cells.group], 0)
        return self.noise * np.sqrt(np.maximum(2 * self.depth[cells.group] - away**2, 0))

    def nodes(self, cells: Panels) -> tuple[Array, Array, Array]:
        """x and the weights; and with a further axis for t, the distance from the mean in widths."""
        low, high = self._exact(cells.group, cells.low), self._exact(cells.group, cells.high)
        s, weights = self.rule.on(low, high, self.using)
        x = self._centre[cells.group, None] + s * self.kernel.width
        return x, weights, s[:, :, None] - self._means[cells.group, None, :]

    def _exact(self, group: np.ndarray, ends: np.ndarray) -> Array:
        """With many digits, an end at a kink of f must be there to all of them."""
        found = self.using.array(ends)
        for kink in self._kinks[group].T if self.using is not FLOATS else ():
            found = np.where(ends == FLOATS.array(kink), kink, found)
        return found

    def gaussians(self, weights: Array, distances: Array, orders: int) -> list[Array]:
        """The weighted Gaussian in x, and its derivatives in the mean, by Hermite's recurrence."""
        using, width = self.using, self.kernel.width
        found = [using.function("exp")(distances * distances * -0.5) * (weights * _density(using))[:, :, None]]
        for k in range(1, orders):
            found.append((distances * found[-1] - (found[-2] * ((k - 1) / width) if k > 1 else 0)) / width)
        return found

    def densities(self, group: np.ndarray, y: Array) -> Array:
        """For each order, an array with an axis for the rows of y, one along them, and one for t."""
        rough, flat = FLOATS.array(y), self._hermite[0][group]
        wide = (np.ptp(rough, axis=1) > _SPARSE * self.panel * self.noise) & ~flat
        found = np.empty((self.kernel.orders + self.kernel.misfit, *y.shape, self.t.shape[1]), dtype=y.dtype)
        if flat.any():
            found[:, flat] = self._by_hermite(group[flat], y[flat])
        if wide.any():
            apart = self._by_cells(
                np.repeat(group[wide], y.shape[1]), y[wide].reshape(-1, 1), rough[wide].reshape(-1, 1)
            )
            found[:, wide] = apart.reshape(len(found), -1, *found.shape[2:])
        if (rest := ~(flat | wide)).any():
            found[:, rest] = self._by_cells(group[rest], y[rest], rough[rest])
        return found

    def _by_hermite(self, group: np.ndarray, y: Array) -> Array:
        used, cell = np.unique(group, return_inverse=True)
        s, weights = (np.repeat(x, len(used), axis=0) for x in hermite(self._hermite[1], self.using))
        x = self._centre[used, None] + s * self.kernel.width
        return self._summed(y, np.arange(len(y)), cell, x, weights / normal(self.using, s), s[:, :, None])

    def _by_cells(self, group: np.ndarray, y: Array, rough: np.ndarray) -> Array:
        row, cell, cells = self._pairs(group, rough.min(axis=1), rough.max(axis=1))
        return self._summed(y, row, cell, *self.nodes(cells))

    def _pairs(self, group: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, Panels]:
        """The rows and the cells that meet, in the order of the rows. Cells are split until they resolve the noise."""
        cells = self.cells
        row, cell = within_groups(group, cells.group)
        for _ in range(60):
            ends, room = self.ends(cells), self.room(cells)
            meet = (low[row] <= (ends.max(axis=0) + room)[cell]) & (high[row] >= (ends.min(axis=0) - room)[cell])
            used, cell = np.unique(cell[meet], return_inverse=True)
            row, cells, rise = row[meet], cells.of(used), 4 * np.abs(np.diff(ends[:, used], axis=0)).max(axis=0)
            rise *= rise > 1000 * FLOATS.eps * np.abs(ends[0, used])  # else it is the rounding of a huge f, far out
            needed = np.hypot(cells.high - cells.low, rise / self.noise) / (1.2 * self.panel)
            if not (needed > 1).any():
                break
            counts = np.ceil(np.fmin(needed, _MAX_PARTS)).astype(int)
            if counts[cell].sum() > _MAX_PAIRS:
                raise Unresolved
            pair, k = ranges(counts[cell])
            row, cell, cells = row[pair], (np.cumsum(counts) - counts)[cell[pair]] + k, cells.split(counts)
        return row, cell, cells

    def _summed(self, y: Array, row: np.ndarray, cell: np.ndarray, x: Array, weights: Array, distances: Array) -> Array:
        """Over the nodes of each cell that a row meets."""
        kernel, using, columns = self.kernel, self.using, self.t.shape[1]
        found = np.full((*y.shape, (kernel.orders + kernel.misfit) * columns), using.number(0), dtype=y.dtype)
        if row.size:
            unit, by_parts = 1 / (kernel.noise * using.function("sqrt")(using.number(2))), kernel.by_parts
            weights = weights * (_density(using) / kernel.noise)
            right = self.gaussians(weights, distances, max(kernel.orders - by_parts, 1))
            direct, moved = np.concatenate(right[:1] if by_parts else right, axis=2), None
            if by_parts and kernel.orders > 1:
                moved = np.concatenate(right, axis=2) * (kernel.curve.slope(using, x) * (2 * unit))[:, :, None]
            f, y = kernel.curve.value(using, x) * unit, y * unit
            for start in range(0, len(row), step := max(_AT_ONCE // (y.shape[1] * max(x.shape[1], columns)), 1)):
                rows, own = row[start : start + step], cell[start : start + step]
                u = y[rows, :, None] - f[own, None, :]
                noise = using.function("exp")(-(u * u))
                terms = _products(noise, direct, own)
                if moved is not None:
                    terms = np.concatenate([terms, _products(noise * u, moved, own)], axis=2)
                if kernel.misfit:
                    terms = np.concatenate([terms, _products(noise * (u * u * 2), right[0], own)], axis=2)
                firsts = np.flatnonzero(np.diff(rows, prepend=-1))
                found[rows[firsts]] += np.add.reduceat(terms, firsts)
        return np.moveaxis(found.reshape(*y.shape, kernel.orders + kernel.misfit, columns), 2, 0)


def _products(left: Array, right: Array, which: np.ndarray) -> Array:
    """Each matrix on the left times the one on the right that `which` names."""
    if left.dtype != object:
        return left @ right[which]
    matrices = {k: arb_mat(right[k].tolist()) for k in set(which.tolist())}
    found = np.empty((len(left), left.shape[1] * right.shape[2]), dtype=object)
    for i, k in enumerate(which.tolist()):
        found[i] = np.fromiter((arb_mat(left[i].tolist()) * matrices[k]).entries(), object)
    return found.reshape(len(left), left.shape[1], -1)


def _density(using: Arithmetic) -> Numbers:
    """The standard normal one, at zero."""
    return (2 * arb.pi()).rsqrt() if isinstance(using, Arb) else 1 / math.sqrt(2 * math.pi)


def normal(using: Arithmetic, x: Array) -> Array:
    return using.function("exp")(x * x * -0.5) * _density(using)
