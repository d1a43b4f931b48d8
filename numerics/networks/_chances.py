"""The chance of a label when the hidden fields are Gaussian, and its slope in their means."""

import functools
import itertools

import numpy as np
from scipy.special import erf, ndtr

from ._network import Network
from ._output import Output

MAX_CORRELATED = 3  # units of a committee, beyond which they must all be alike
_ROOTS, _MASSES = np.polynomial.legendre.leggauss(8)
# For an integral from 0 to 1, crowded towards 1, where the correlations may be nearly singular.
_NODES, _WEIGHTS = 1 - ((1 + _ROOTS) / 2) ** 2, _MASSES * (1 + _ROOTS) / 2


def chances(network: Network, y: np.ndarray, means: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`spread` has the covariance of the fields of each block."""
    if network.K // network.blocks > MAX_CORRELATED:
        return _alike(y, means, spread[0])
    widths = np.sqrt(np.diagonal(spread, axis1=1, axis2=2))[..., None]
    u = (means / widths).reshape(network.K, -1)
    if network.blocks == network.K:
        chance, swing = _independent(network.output, y, u)
    else:
        chance, swing = _correlated(network.K, y, u, spread[0] / (widths[0] * widths[0].T))
    return chance, (swing * np.exp(-u * u / 2)).reshape(means.shape) / (np.sqrt(2 * np.pi) * widths)


def _independent(output: Output, y: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chance, and for each unit what it gains if that says +1 and not -1: up the output's diagram, and down."""
    lesser, negative = ndtr(-np.abs(u)), u < 0
    # A maximum picks the likelier side without the branches of `where`, which random signs make slow.
    sides = np.maximum(lesser[:, None], (1 - lesser)[:, None] * np.stack([negative, ~negative], axis=1))
    chance, gaps = 1.0 * (output.values[:, None] == y), []
    for layer, (minus, plus) in zip(output.layers[::-1], sides[::-1], strict=True):
        low, high = chance[layer]
        gaps.append(high - low)
        chance = minus * low + plus * high
    reach, swing = np.ones((1, len(y))), np.empty_like(u)
    for k, (leads, gap) in enumerate(zip(output.leads, gaps[::-1], strict=True)):
        swing[k] = (reach * gap).sum(axis=0)
        if k + 1 < len(u):
            reach = leads @ (sides[k][:, None] * reach).reshape(leads.shape[1], len(y))
    return chance[0], swing


def _correlated(K: int, y: np.ndarray, u: np.ndarray, C: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `_independent`, for a committee of two or three. A unit's sign changes where its field is zero."""
    alone, whole = erf(u / np.sqrt(2)).sum(axis=0), _product(u, C)
    others = np.array([_product(*_at_zero(u, C, k)) for k in range(K)])
    if K == 2:
        share = np.where(y == 0, -1 / 2, 1 / 4)  # of the product of both signs, in the indicator of the label
        return np.abs(share) + y * alone / 4 + share * whole, y / 2 + 2 * share * others
    return 1 / 2 + y * (alone - whole) / 4, y * (1 - others) / 2


def _alike(y: np.ndarray, means: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a committee whose fields all have one mean. It says +1 if the middle one is positive, the lower of two."""
    K, (places, masses) = len(spread), _middle(len(spread))
    along, across = np.sqrt(spread.mean()), np.sqrt(spread[0, 0] - spread[0, 1])
    grid = np.linspace(-1, 1, 257) * (across * np.abs(places).max() + 7 * along)
    u, common = (grid[:, None] + across * places) / along, means[0].mean(axis=0)
    tables = ndtr(u) @ masses, np.exp(-u * u / 2) @ masses / (np.sqrt(2 * np.pi) * along)
    (yes, no), (rise, fall) = (np.interp([common, -common], grid, table) for table in tables)
    chance, slope = (np.choose(y + 1, x) for x in ([no, 1 - yes - no, yes], [-fall, fall - rise, rise]))
    return chance, np.broadcast_to(slope / K, means.shape)


@functools.cache
def _middle(K: int) -> tuple[np.ndarray, np.ndarray]:
    """A histogram of the middle one of K normal numbers, less their mean."""
    numbers = np.sort(np.random.default_rng(0).standard_normal((10**6 // K, K)))
    middles = numbers[:, [(K - 1) // 2, K // 2]] - numbers.mean(axis=1, keepdims=True)
    counts, edges = np.histogram(middles * [1, -1], 96)
    return (edges[1:] + edges[:-1]) / 2, counts / counts.sum()


def _product(u: np.ndarray, C: np.ndarray) -> np.ndarray:
    """The mean product of the signs of fields with means u and correlations C, which are turned up from zero."""
    total = erf(u / np.sqrt(2)).prod(axis=0)
    for i, j in itertools.combinations(range(len(u)), 2):
        r = C[i, j] * _NODES[:, None]
        density = np.exp((r * (u[i] * u[j]) - (u[i] ** 2 + u[j] ** 2) / 2) / (1 - r * r))
        if len(u) == 3:
            k = 3 - i - j
            first, second = C[i, k] * _NODES[:, None], C[j, k] * _NODES[:, None]
            a, b = (first - r * second) / (1 - r * r), (second - r * first) / (1 - r * r)
            density *= erf((u[k] - a * u[i] - b * u[j]) / np.sqrt(2 * (1 - a * first - b * second)))
        total += (2 / np.pi * C[i, j] * _WEIGHTS / np.sqrt(1 - r[:, 0] ** 2)) @ density
    return total


def _at_zero(u: np.ndarray, C: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The means and correlations of the other fields, given that field k is zero."""
    rest = np.arange(len(u)) != k
    pull = C[rest, k, None]
    widths = np.sqrt(1 - pull**2)
    return (u[rest] - pull * u[k]) / widths, (C[rest][:, rest] - pull * pull.T) / (widths * widths.T)
