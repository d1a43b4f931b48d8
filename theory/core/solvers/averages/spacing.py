"""The step and the range with which the trapezoid rule starts. Both are only guesses, which its sums then test."""

import math

import numpy as np

from .integrand import Landmarks

_AROUND = np.linspace(0, 1, 14)[None, :]
_BULK = np.array([-0.7, -0.35, 0, 0.35, 0.7])
_BEYOND = 1.3  # reaches of the Gaussian, from the outermost landmark to the end of the probes


def first_step(marks: Landmarks, pole: float, gaussian: float, far: float) -> np.ndarray:
    """For each entry, 2 pi over a frequency: `pole` over the nearest pole's distance, or `gaussian` over a width."""
    widths = np.where((np.abs(marks.centres) < far * (1 + marks.widths)), marks.widths, np.inf)
    distance = (widths * marks.strips[:, None]).min(axis=0, initial=np.inf)
    return 2 * math.pi / np.maximum(pole / distance, gaussian * np.sqrt(1 + widths.min(axis=0, initial=np.inf) ** -2.0))


def sharp_centres(marks: Landmarks, far: float) -> np.ndarray:
    """The centres of the landmarks that are narrower than the Gaussian, with zero in place of the others."""
    return np.where((np.abs(marks.centres) < far) & (marks.widths < 1), marks.centres, 0)


def probes(marks: Landmarks, reach: float, far: float) -> np.ndarray:
    """For each entry, rising points that crowd towards its narrowest landmark, and include every other."""
    centres, batch = sharp_centres(marks, far), marks.centres.shape[1]
    low = centres.min(axis=0, initial=0)[:, None] - _BEYOND * reach
    high = centres.max(axis=0, initial=0)[:, None] + _BEYOND * reach
    widths = np.vstack([np.ones(batch), np.where(np.abs(marks.centres) < far, np.fmin(marks.widths, 1), 1)])
    narrowest = widths.argmin(axis=0), np.arange(batch)
    centre, scale = np.vstack([np.zeros(batch), centres])[narrowest][:, None], widths[narrowest][:, None] * reach / 2
    left, right = np.arcsinh((low - centre) / scale), np.arcsinh((high - centre) / scale)
    around = centre + scale * np.sinh(left + (right - left) * _AROUND)
    return np.sort(np.hstack([around, np.tile(_BULK * reach, (batch, 1)), centres.T]), axis=1)


def support(points: np.ndarray, logs: np.ndarray, depth: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The range beyond which every integrand stays `depth` below its peak, or NaN if the points do not show one.

    `logs` has the logarithm of each integrand, times the Gaussian, at the points.
    """
    below = np.nan_to_num(logs.max(axis=2, keepdims=True) - logs, nan=np.inf).min(axis=0)
    # The root of that is linear in a Gaussian tail.
    excess = np.sqrt(np.minimum(below / np.reshape(depth, (-1, 1)), 100)) - 1
    rows, ends = np.arange(len(points)), []
    for x, y in ((points, excess), (points[:, ::-1], excess[:, ::-1])):
        inner = np.argmax(y < 0, axis=1)
        (a, b), (above, within) = ((z[rows, inner - 1], z[rows, inner]) for z in (x, y))
        ends.append(np.where(inner > 0, b + (a - b) * within / (within - above), np.nan))
    return ends[0], ends[1]
