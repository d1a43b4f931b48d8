"""Cutting a curve of solutions at its folds, into branches on which the control fixes the solution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import Arithmetic, Numbers, newton
from ..core.arithmetic import rearranged
from .ends import End, Fold, fold
from .system import Columns, System


@dataclass(eq=False)
class Branch:
    """Solutions where the control's coordinate is between `low` and `high`. `guess` maps it to rough unknowns."""

    system: System
    stable: bool
    low: float = -np.inf
    high: float = np.inf
    guess: Callable[[np.ndarray], np.ndarray] = lambda at: np.empty((len(at), 0))
    ends: tuple[End | None, End | None] = (None, None)  # at `low` and at `high`, unless the branch goes on or was lost
    traced: tuple[float, float] = (-np.inf, np.inf)  # beyond this, `guess` extrapolates
    detached: bool = False  # whether it lies on a curve that is not connected to the first branch
    symmetric: bool = False  # whether a symmetry holds the first unknown at zero on it

    def equations(self, controls: Callable[[Arithmetic], Numbers]) -> newton.Equations:
        """The equations at fixed values of the control, for the batch that `controls(arithmetic)` gives."""

        def residuals(arithmetic: Arithmetic, rows: np.ndarray, u: Columns) -> Columns:
            control = rearranged(controls(arithmetic), lambda x: x[rows])
            return self.system.evaluate(self.system.residuals, arithmetic, control, u)

        return residuals


def turns_of(points: np.ndarray) -> list[int]:
    """The rows at which the control turns back."""
    rises = np.diff(points[:, 0]) > 0
    return [int(i) + 1 for i in np.nonzero(rises[1:] != rises[:-1])[0]]


def cut(system: System, points: np.ndarray, locate: Callable[[System, np.ndarray], Fold] = fold) -> list[Branch]:
    """The branches along a traced curve, in order. Those on which the control rises are marked stable."""
    turns = turns_of(points)
    folds = [locate(system, points[i - 1 : i + 2]) for i in turns]
    branches = []
    for k in range(len(folds) + 1):
        first, last = (folds[k - 1] if k else None), (folds[k] if k < len(folds) else None)
        inner = points[(turns[k - 1] + 1 if first else 0) : (turns[k] if last else None)]
        rows = [*([first.point] if first else []), *inner, *([last.point] if last else [])]
        branches.append(_branch(system, np.array(rows), first, last))
    return branches


def _branch(system: System, points: np.ndarray, first: Fold | None, last: Fold | None) -> Branch:
    stable = bool(points[-1, 0] > points[0, 0])
    if not stable:
        points, first, last = points[::-1], last, first
    low, high = points[0, 0], points[-1, 0]

    def straightened(at: np.ndarray) -> np.ndarray:
        """A coordinate in which the unknowns are smooth: they go as a square root at a fold."""
        left, right = (np.sqrt(np.maximum(x, 0)) for x in (at - low, high - at))
        return np.arctan2(left, right) if first and last else left if first else -right if last else at

    nodes, index = np.unique(straightened(points[:, 0]), return_index=True)
    interpolated = _interpolant(nodes, points[index, 1:])

    def guess(at: np.ndarray) -> np.ndarray:
        inside = np.clip(at, low, high)
        found = interpolated(straightened(inside))
        if (inside != at).any():
            for end, beyond in ((points[:2], np.minimum(at - low, 0)), (points[-2:], np.maximum(at - high, 0))):
                found += np.outer(beyond, (end[1, 1:] - end[0, 1:]) / (end[1, 0] - end[0, 0]))
        return found

    return Branch(system, stable, low, high, guess, (first, last), (low, high))


@np.errstate(all="ignore")
def _interpolant(nodes: np.ndarray, table: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The polynomial through the nearest nodes, or a chord where that leaves its interval."""
    order, intervals = min(10, len(nodes)), np.arange(len(nodes) - 1)
    window = np.clip(intervals - order // 2 + 1, 0, len(nodes) - order) + np.arange(order)[:, None]
    # Newton's form, from an interval's own ends outwards, so that its first two terms are the chord.
    window = np.take_along_axis(window, np.argsort(np.abs(window - intervals - 0.4), axis=0), axis=0)
    near, differences = nodes[window][:, :, None], table[window]
    for k in range(1, order):
        differences[k:] = (differences[k:] - differences[k - 1]) / (near[k:] - near[k - 1])
    steepest = np.abs(differences[1:2]).max(axis=(0, 2), initial=0) / np.diff(nodes)

    def at(x: np.ndarray) -> np.ndarray:
        interval = np.searchsorted(nodes[1:-1], x)
        gaps, terms = x[:, None] - near.take(interval, axis=1), differences.take(interval, axis=1)
        bend = (terms[2:] * np.cumprod(np.concatenate([np.ones((1, len(x), 1)), gaps[2:-1]]), axis=0)).sum(axis=0)
        bend[np.abs(bend).max(axis=1, initial=0) > steepest[interval]] = 0
        return terms[0] + gaps[0] * (terms[1] + gaps[1] * bend)

    return at
