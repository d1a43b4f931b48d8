"""The students who know nothing of the teacher: a solution at every alpha, if labels say nothing at first order.

Their other hats need not vanish. The examples can change their length, and under a skewed prior that moves their
mean, so that they overlap with one another.
"""

import numpy as np
import sympy

from ...core import FLOATS, PrecisionError, Tracked, digits_arithmetic, newton
from ...saddle.branches import Branch
from ...saddle.system import System
from .hat_curves import NO_START
from .hats import HatForm, lines

_LOG_ALPHAS = np.arange(-8, 16, 0.5)  # at which the students' length is tabulated
_HATS = np.linspace(-12, 12, 1201)  # the inverse hyperbolic sine of the hat that sets the length
_LOADS = np.exp(np.arange(-4, 16, 0.02))


def free_hats(saddle: HatForm, start: System) -> list[sympy.Symbol]:
    """The hats that no symmetry holds at zero."""
    others, length = list(saddle.drives)[1:], saddle.length
    pulled = [hat for hat in others if not start.vanishes(f"drive {hat}")]
    if length is None:
        return pulled
    if not pulled:
        return [length]
    system = saddle.uninformed(length)
    return [hat for hat in others if hat == length or hat in pulled or _pulls(system, hat)]


def _pulls(system: System, hat: sympy.Symbol) -> bool:
    """Whether the drive of a hat differs from zero at other lengths than the prior's."""
    drive = system.observables[f"drive {hat}"]
    for tracked in (Tracked(FLOATS), Tracked(digits_arithmetic(40))) if drive != 0 else ():
        loads, lengths = (tracked.rounded(tracked.plain.array(x)) for x in ([1, 1], [-0.125, 0.5]))
        if system.evaluate((drive,), tracked, loads, [lengths])[0].sign().any():
            return True
    return False


def by_length(saddle: HatForm) -> Branch:
    """The branch on which only the students' length is left to solve for."""
    table, branch = [np.zeros((1, 1))], Branch(saddle.uninformed(saddle.length), stable=True)
    for log_alpha in _LOG_ALPHAS:
        x, _, distance = newton.in_doubles(branch.equations(lambda _, at=log_alpha: np.exp([at])), table[-1], 1e-8)  # type: ignore[misc]
        table.append(x if distance[0] < 1e-6 else table[-1])
    branch.guess = lambda log_alpha: np.interp(log_alpha, _LOG_ALPHAS, np.ravel(table[1:])).reshape(-1, 1)
    return branch


def seed(held: HatForm, start: System) -> np.ndarray:
    """A first point where two hats are free. The length's comes first, and the other may only follow from it."""
    system, one = held.system(1), np.ones(1)
    (pull,) = start.evaluate((start.observables[f"drive {held.length}"],), FLOATS, one, [])[0]
    # Not too near the prior: the students' mean is of first order in the hats, and rounding would swamp it.
    load = min(100 * held.smallest_hat / abs(pull), 1e-2)
    point = np.log([load, held.smallest_hat, 1])
    for _ in range(8):
        point[1] -= system.on_curve(FLOATS, point[:, None])[0][0]
        point[2] = np.arcsinh(load * pull / np.exp(point[1]))
    return point


def onset(saddle: HatForm, flat: Branch, smallest: float) -> np.ndarray | None:
    """Roughly where a small first hat begins to grow from zero overlap, or None if it shrinks at every alpha."""
    if not flat.system.unknowns:
        raise PrecisionError(NO_START)
    log_alphas = np.unique(np.minimum(_LOG_ALPHAS, flat.high - 1e-3))
    system, points = saddle.system(1), np.zeros((len(saddle.drives) + 1, len(log_alphas)))
    points[0], points[1] = log_alphas, np.log(smallest)
    held = []
    for row, hat in list(enumerate(saddle.drives, 1))[1:]:
        if hat in flat.system.stages[0]:
            (value,) = flat.system.evaluate((hat,), FLOATS, np.exp(log_alphas), flat.guess(log_alphas).T)
            points[row] = (np.arcsinh if hat == saddle.length else np.log)(value / smallest)
        else:
            held.append(row)
    for row in held * 8:
        points[row] -= np.nan_to_num(system.on_curve(FLOATS, points)[row - 1])
    shrinking = system.on_curve(FLOATS, points)[0]  # NaN where the pull has underflowed
    if not shrinking[0] > 0:
        raise PrecisionError(NO_START)
    return points[:, np.argmax(shrinking <= 0)] if (shrinking <= 0).any() else None


def among_glassy_students(saddle: HatForm, near: np.ndarray) -> np.ndarray:
    """The same where the students overlap with one another before they do with the teacher.

    Their second hat is then of order one at the onset, and up to there zero overlap comes with a warning.
    """
    if list(saddle.drives)[1] == saddle.length:
        return near
    system, point = saddle.system(1), near.copy()
    point[2] = np.log(3e5 * saddle.smallest_hat) - point[1]
    for _ in range(60):
        residuals = np.concatenate(system.on_curve(FLOATS, point[:, None]))
        point[0] += residuals[0] / 2
        point[2] -= residuals[1] / 2
        point[3:] = np.arcsinh(0.7 * np.sinh(point[3:]) + 0.3 * np.sinh(point[3:] - residuals[2:]))
    return point


class Norms:
    """The potential at zero overlap, for a grid of lengths. At each it is linear in alpha.

    With several bands in a symmetric channel, both a short and a long student can avoid the rare label. The solver
    follows only the length that is connected to the prior, so it must know when the other takes over.
    """

    def __init__(self, system: System, dear: bool) -> None:
        hats = _HATS[:: 10 if dear else 1]
        offsets, slopes = lines(system, [hats])
        with np.errstate(all="ignore"):
            # A discrete prior runs out of lengths, and beyond that the values underflow.
            sound = np.abs(np.gradient(offsets)) > 1e-10
        sound[len(hats) // 2] = True  # the prior's own length, where the offset peaks
        self.offsets, self.slopes = offsets[sound], slopes[sound]
        self._allowance = 1e-1 if dear else 1e-3  # as the square of the grid's step

    def highest(self, loads: np.ndarray) -> np.ndarray:
        """A little more than the largest potential at each alpha, to allow for the grid."""
        return np.array([np.max(self.offsets + self.slopes * load) for load in loads]) + self._allowance

    def jump(self) -> float:
        """An alpha just short of the first at which the best length jumps across a valley; else infinity."""
        heights = self.offsets + _LOADS[:, None] * self.slopes
        best = heights.argmax(axis=1)
        for row in np.nonzero(np.diff(best))[0]:
            low, high = sorted(best[row : row + 2])
            if heights[row, low : high + 1].min() < heights[row, best[row + 1]] - 1e-9 * (1 + _LOADS[row]):
                return float(_LOADS[max(row - 1, 0)])
        return np.inf
