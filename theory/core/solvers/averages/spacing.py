"""The step and the range with which the trapezoid rule starts. Both are only guesses, which its sums then test."""

import math

import numpy as np

from .integrand import Landmarks

_AROUND = 14  # probes about the narrowest landmark, or more if they would lie over _APART apart in the logarithm
_APART = 1.5
_BULK = np.array([-0.7, -0.35, 0, 0.35, 0.7])[:, None]
_OUTWARDS = np.array([[-1], [1]])
_DEEPEST = 16  # times the depth that matters: a double that has underflowed tells no more
_BEYOND = 1.3  # reaches of the Gaussian, from the outermost landmark to the end of the probes


def first_step(marks: Landmarks, pole: float, gaussian: float, far: float) -> np.ndarray:
    """For each entry, 2 pi over a frequency: `pole` over the nearest pole's distance, or `gaussian` over a width."""
    sharpness = np.where(np.abs(marks.centres) < far * (1 + marks.widths), 1 / marks.widths, 0)
    by_poles = np.maximum.reduce(sharpness * (pole / marks.strips[:, None]), initial=0)
    return 2 * math.pi / np.maximum(by_poles, gaussian * np.hypot(1, np.maximum.reduce(sharpness, initial=0)))


def sharp(marks: Landmarks, far: float) -> tuple[np.ndarray, np.ndarray]:
    """Centres and widths, where the Gaussian's own stand in for those that are wider than it or too far."""
    counts = (np.abs(marks.centres) < far) & (marks.widths < 1)
    return np.where(counts, marks.centres, 0), np.where(counts, marks.widths, 1)


def probes(centres: np.ndarray, widths: np.ndarray, reach: float) -> np.ndarray:
    """For each entry, rising points that crowd towards its narrowest landmark, and include every other."""
    count, batch = centres.shape
    narrowest = (widths.argmin(axis=0), np.arange(batch)) if count else None
    centre, scale = (centres[narrowest], widths[narrowest] * (reach / 2)) if count else (np.zeros(batch), reach / 2)
    left = np.arcsinh((np.minimum.reduce(centres, initial=0) - _BEYOND * reach - centre) / scale)
    right = np.arcsinh((np.maximum.reduce(centres, initial=0) + _BEYOND * reach - centre) / scale)
    shares = np.arange(around := max(_AROUND, int((right - left).max() / _APART)))[:, None] / (around - 1)
    points = np.empty((around + len(_BULK) + count, batch))
    points[:around] = centre + scale * np.sinh(left + (right - left) * shares)
    points[around : around + len(_BULK)], points[around + len(_BULK) :] = _BULK * reach, centres
    points.sort(axis=0)
    return points.T


def support(
    points: np.ndarray, logs: np.ndarray, depth: float, from_within: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The range beyond which every integrand stays `depth` below its peak, or NaN if the points do not show one.

    `points` has a column for each entry, and `logs` the logarithm of each integrand, times the Gaussian, at them.
    A floor under a divisor makes a tail fall faster once it is negligible. `from_within` is not misled by that.
    """
    (count, batch), peaks = points.shape, logs.max(axis=1, keepdims=True)
    below = np.fmin.reduce(peaks - logs)  # passing over an integrand that is zero throughout
    matters = below < depth
    first, last = matters.argmax(axis=0), count - 1 - matters[::-1].argmax(axis=0)
    inner = np.array([first, last]) * batch + np.arange(batch)
    near = np.array([inner + k * _OUTWARDS * batch for k in (1, 0, -1)])
    a, b, c = points.take(near, mode="clip")
    # The root of the depth is linear in a Gaussian tail.
    above, within, deeper = np.sqrt(np.fmin(below.take(near, mode="clip") / depth, _DEEPEST)) - 1
    share = within / (within - above)
    if from_within:
        ahead = (b - c) / (a - b) * within / (deeper - within)
        share = np.where(ahead < 1, np.fmax(share, ahead), share)
    shown = (first > 0) & (last < count - 1) & (peaks < np.inf).all(axis=(0, 1))
    low, high = np.where(shown, b + (a - b) * share, np.nan)
    return low, high
