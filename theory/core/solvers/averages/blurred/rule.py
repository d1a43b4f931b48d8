"""Gauss-Legendre panels that are good to a number of digits."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from ....arithmetic import FLOATS, Arb, Arithmetic, Array, digits_arithmetic
from ...legendre import legendre_rule


class Unresolved(ArithmeticError):
    """Doubles cannot place the panels."""


class Panels(NamedTuple):
    """Intervals, each of which belongs to a group of values of t."""

    group: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def of(self, which: np.ndarray) -> "Panels":
        return Panels(self.group[which], self.low[which], self.high[which])

    def split(self, counts: np.ndarray | int) -> "Panels":
        """Each in so many equal parts, whose outer ends stay exactly as they are."""
        counts = np.broadcast_to(counts, self.low.shape)
        parent, k = ranges(counts)
        (group, low, high), n = self.of(parent), counts[parent]
        return Panels(
            group, low + (high - low) * (k / n), np.where(k + 1 < n, low + (high - low) * ((k + 1) / n), high)
        )

    @staticmethod
    def between(edges: np.ndarray) -> "Panels":
        """From a row of edges for each group, in any order and with repeats."""
        edges = np.sort(edges, axis=1)
        group, k = np.nonzero(edges[:, 1:] > edges[:, :-1])
        return Panels(group, edges[group, k], edges[group, k + 1])

    @staticmethod
    def joined(parts: "list[Panels]") -> "Panels":
        return Panels(*map(np.concatenate, zip(*parts, strict=True)))


def ranges(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, k) with k below counts[i]."""
    parent = np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]


def within_groups(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of places in two lists of groups at which they agree. The second list rises."""
    start = np.searchsorted(second, first)
    i, k = ranges(np.searchsorted(second, first, "right") - start)
    return i, start[i] + k


@dataclass(frozen=True)
class Rule:
    digits: int

    @property
    def order(self) -> int:
        return 2 * math.ceil(self.digits * 2 / 3)

    @property
    def depth(self) -> float:
        """The exponent beyond which a Gaussian is negligible."""
        return self.digits * math.log(10) + 3

    @property
    def width(self) -> float:
        """Of a panel that resolves a Gaussian, in its standard deviations. Three of them span it."""
        return 0.67 * math.sqrt(2 * self.depth)

    def on(self, low: Array, high: Array, using: Arithmetic) -> tuple[Array, Array]:
        """A row of nodes and of weights for each panel."""
        nodes, weights = _standard(self.order, using)
        low, high = using.array(low)[:, None], using.array(high)[:, None]
        half = (high - low) / 2
        return (low + half) + half * nodes, half * weights

    def errors(self, terms: np.ndarray, sizes: np.ndarray, noise: float) -> np.ndarray:
        """Of the sums of `terms` along their last axis, from the decay of their Legendre coefficients.

        Coefficients that have stopped falling are taken for rounding, up to this relative `noise`.
        """
        found = np.abs(terms @ _projections(self.order))
        middle, tail = found[..., 0] + found[..., 1], found[..., 2] + found[..., 3]
        decay = np.fmin(tail / middle, 1)
        rounding = (tail < 2e-14 * sizes) | ((decay > 0.1) & (tail < (1e-12 + noise) * sizes))
        return np.where(rounding, 0, tail * decay**3)


@functools.lru_cache(maxsize=64)
def _standard(order: int, using: Arithmetic) -> tuple[Array, Array]:
    """With rising nodes. NumPy's own weights lose two digits."""
    nodes, weights = legendre_rule(order, using.finer if isinstance(using, Arb) else digits_arithmetic(20))
    rising = np.argsort(nodes)
    return using.array(nodes[rising]), using.array(weights[rising])


@functools.lru_cache(maxsize=64)
def hermite(order: int, using: Arithmetic) -> tuple[Array, Array]:
    """One row of nodes for the standard Gaussian measure, and one of weights."""
    ctx = (using.finer if isinstance(using, Arb) else digits_arithmetic(20)).ctx
    nodes, weights = (np.array(list(x)) for x in ctx.gauss_quadrature(order, "hermite"))
    return using.array([(nodes - nodes[::-1]) / ctx.sqrt(2)]), using.array([weights / ctx.sqrt(ctx.pi)])


@functools.cache
def _projections(order: int) -> np.ndarray:
    degrees = np.array([2 * order // 3 - 1, 2 * order // 3, order - 2, order - 1])
    return legendre.legvander(_standard(order, FLOATS)[0], order - 1)[:, degrees] * (degrees + 0.5)
