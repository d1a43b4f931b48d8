"""Where a solution passes smoothly through zero overlap, as it can under a biased prior.

The first hat keeps one sign along a curve, so one curve ends there and another begins.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ...core import FLOATS
from ...saddle.branches import Branch
from ...saddle.ends import Passage
from .hats import HatForm

_STEP = 4e-3  # in ln alpha: so near to the passage the first hat is linear in it, and rounding is still small


def join_at_passages(saddle: HatForm, branches: Sequence[Branch]) -> None:
    """Let a stable branch whose first hat dies out go on into one on which it grows with the other sign."""
    stable = [branch for branch in branches if branch.stable and branch.system.unknowns and not branch.symmetric]
    for before, after in itertools.permutations(stable, 2):
        loose = before.ends[1] is None and after.ends[0] is None and before.system is not after.system
        if not (loose and abs(before.high - after.low) < _STEP):
            continue
        left, right = _approach(before, before.high, -1), _approach(after, after.low, 1)
        (a, b), (c, d) = np.exp(left[:, 1]), np.exp(right[:, 1])
        spreads = [
            branch.system.evaluate((saddle.spread,), FLOATS, np.exp(x[:1, 0]), x[:1, 1:].T)[0][0]
            for branch, x in ((before, left), (after, right))
        ]
        # The hat, with its sign, must lie on one line through all four points.
        if abs((b - a) / (d - c) - 1) < 0.3 and 0.3 < a / b < 0.7 and abs(spreads[0] / spreads[1] - 1) < 0.05:
            at = float(np.polyfit(np.array([-a, -b, c, d]) / b, np.append(left[:, 0], right[:, 0]), 3)[-1])
            passage = Passage(before.system, np.append(at, left[0, 1:]))
            before.high, before.ends = at, (before.ends[0], passage)
            after.low, after.ends, after.detached = at, (passage, after.ends[1]), before.detached
            _guess_up_to(at, before, left)
            _guess_up_to(at, after, right)


def _approach(branch: Branch, end: float, side: int) -> np.ndarray:
    """Two points of a branch, one and two steps from its end."""
    at = end + side * _STEP * np.array([1, 2])
    return np.column_stack([at, branch.guess(at)])


def _guess_up_to(at: float, branch: Branch, points: np.ndarray) -> None:
    """Beside the passage each unknown is a logarithm of the distance to it."""
    traced, (near, far) = branch.guess, points
    powers = np.round((far - near)[1:] / (far - near)[1])

    def guess(log_alpha: np.ndarray) -> np.ndarray:
        share = np.abs((log_alpha - at) / (near[0] - at))[:, None]
        return np.where(share < 1, near[1:] + np.log(share + 1e-300) * powers, traced(log_alpha))

    branch.guess = guess
