"""The kernel that integrates the likelihood of a noisy real label over a Gaussian field."""

import numpy as np

from ..core.jit import kernel

_WINDOW = 6.0  # standard deviations on either side
_FINEST = 256  # nodes to a standard deviation, at most


@kernel(fastmath=True)
def _window(
    y: float, low: float, high: float, noise: float, blocks: np.ndarray, reach: float
) -> tuple[float, float, float]:
    """The part of the fields from `low` to `high` in which f comes near to y, if it does, and its steepest slope."""
    size, gap = 2 * reach / len(blocks), _WINDOW * np.sqrt(noise)
    first, last, steepest, anywhere = high, low, 1e-30, 1e-30
    for k in range(max(int((low + reach) / size), 0), min(int((high + reach) / size) + 1, len(blocks))):
        anywhere = max(anywhere, blocks[k, 2])
        if blocks[k, 0] - gap <= y <= blocks[k, 1] + gap:
            first, last, steepest = min(first, k * size - reach), (k + 1) * size - reach, max(steepest, blocks[k, 2])
    return (max(first, low), min(last, high), steepest) if first < last else (low, high, anywhere)


@kernel(fastmath=True)
def blurred(
    y: np.ndarray,
    centres: np.ndarray,
    width: float,
    noise: float,
    table: np.ndarray,
    blocks: np.ndarray,
    reach: float,
    coarsest: int,
) -> np.ndarray:
    """The three rows of an `Evidence`, by the trapezoid rule on nodes that resolve both the field and the noise.

    `table` has f from -reach to reach, and `blocks` its least value, largest value and steepest slope in each of
    some equal stretches.
    """
    found, exponents = np.empty((3, len(y))), np.empty(int(4 * _WINDOW * _FINEST) + 4)
    per_cell = (len(table) - 1) / (2 * reach)
    for mu in range(len(y)):
        centre = min(max(centres[mu], -1e3 * reach), 1e3 * reach)
        low, high, steepest = _window(y[mu], centre - _WINDOW * width, centre + _WINDOW * width, noise, blocks, reach)
        # A power of two, so that the nodes stay in place from one iteration to the next.
        step = 2.0 ** np.floor(np.log2(max(min(width / coarsest, np.sqrt(noise) / steepest), width / _FINEST)))
        # Far less noise than the nodes resolve is raised to that; beside the field's own variance it is still slight.
        variance, start = max(noise, (step * steepest) ** 2 / 2), (np.floor(low / step) + 0.5) * step
        count, largest = int((high - low) / step) + 2, -1e300
        for k in range(count):
            place = min(max((start + k * step + reach) * per_cell, 0.0), len(table) - 1.001)
            cell = int(place)
            gap = y[mu] - table[cell] - (place - cell) * (table[cell + 1] - table[cell])
            u = (start + k * step - centre) / width
            exponents[k] = -(gap * gap / variance + u * u) / 2
            largest = max(largest, exponents[k])
        total = first = second = 0.0
        for k in range(count):
            if exponents[k] > largest - 20:
                weight, u = np.exp(exponents[k] - largest), (start + k * step - centre) / width
                total, first, second = total + weight, first + weight * u, second + weight * u * u
        mean = first / total
        found[0, mu] = largest + np.log(total * step / (2 * np.pi * width * np.sqrt(variance)))
        found[1, mu], found[2, mu] = mean / width, (1 - second / total + mean * mean) / width**2
    return found
