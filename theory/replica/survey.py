"""Every branch of a saddle point: the curve from the prior, zero overlap, stray curves, and the teacher itself."""

import dataclasses

import numpy as np

from ..core.arithmetic import FLOATS
from ..core.errors import PrecisionError
from . import newton
from .branches import Bifurcation, Branch, cut
from .curve import Curve, explicit, on_curve, seed_near_prior, trace
from .saddle import Saddle, Sheet, vanishes
from .strays import attracts, strays

_LOG_ALPHAS = np.arange(-8, 16, 0.5)  # at which the solution of zero overlap is tabulated
_RESOLVED = 1e-8  # the least step in ln alpha that doubles follow beside a bifurcation
_NO_START = "the saddle-point equations have no solution near the prior"


def survey(saddle: Saddle, start: Sheet) -> list[Branch]:
    """The branches, from the least informed to the teacher itself. `start` is the state at alpha = 0."""
    if all(drive == 0 for drive in saddle.drives.values()):
        return [Branch(start, stable=True)]
    with np.errstate(all="ignore"):
        symmetric = not saddle.convex and vanishes(start.observables[f"drive {next(iter(saddle.drives))}"])
        curve, found = _from_the_prior(saddle, start, symmetric)
        at_teacher = curve is not None and not found[-1].stable
        if len(saddle.drives) > 1 and not saddle.convex:
            # Under a symmetry the negative first hats only mirror the positive.
            sheets = [saddle.sheet(direction) for direction in ((1,) if symmetric else (1, -1))]
            for stray in strays(saddle, sheets, [curve] if curve else []):
                found += _stray_branches(saddle, stray)
    if saddle.perfect and (saddle.cusp or at_teacher):
        found.append(Branch(saddle.perfect(), stable=True))
    return found


def _from_the_prior(saddle: Saddle, start: Sheet, symmetric: bool) -> tuple[Curve | None, list[Branch]]:
    curve, power = _traced(saddle, start, symmetric)
    if curve is None:
        return None, [_uninformed(saddle, start)]
    points = curve.points
    if power == 0:  # alpha leaves its limit so slowly that rounding would make folds among the first points
        points = points[np.argmax(np.abs(np.diff(points[:, 0])) > _RESOLVED) :]
    found = cut(curve.sheet, points, saddle.convex)
    _extend(saddle, found[-1], points)
    if power == 0:
        found = _from_bifurcation(_uninformed(saddle, start), found, points)
    elif power < 0:  # the curve comes in from infinite alpha, and zero overlap never loses its stability
        found[0].high = np.inf
        found.insert(0, _uninformed(saddle, start))
    elif not saddle.unbounded:
        found[0].low = -np.inf
    return curve, found


def _traced(saddle: Saddle, start: Sheet, symmetric: bool) -> tuple[Curve | None, int]:
    """The curve, from so near the prior that alpha goes as a whole power of the first hat; and that power.

    The power is 1 unless a symmetry makes the first drive exactly zero. A nearly symmetric model
    only looks like a symmetric one until the hat is small enough.
    """
    for smallest in saddle.smallest_hat * 1e-4 ** np.arange(5):
        curve = _curve(saddle, start, symmetric, smallest)
        if curve is None and saddle.convex:
            break
        if saddle.convex or (curve is None and symmetric):
            return curve, 1
        if curve is not None:
            slope = (curve.points[1, 0] - curve.points[0, 0]) / (curve.points[1, 1] - curve.points[0, 1])
            if abs(slope - round(slope)) < 0.02 and (round(slope) <= 0 if symmetric else round(slope) == 1):
                return curve, round(slope)
    if curve is None:
        raise PrecisionError(saddle.unbounded or _NO_START)
    raise PrecisionError("the model is too nearly symmetric for its solutions to be followed from the prior")


def _curve(saddle: Saddle, start: Sheet, symmetric: bool, smallest: float) -> Curve | None:
    """The curve that leaves zero overlap, if one does, from a first hat of the size `smallest`."""
    if len(saddle.drives) == 1:
        return explicit(saddle, smallest)
    if found := seed_near_prior(saddle, smallest):
        return trace(saddle, *found)
    onset = _onset(saddle, _uninformed(saddle, start), smallest) if symmetric else None
    return None if onset is None else trace(saddle, saddle.sheet(1), onset)


def _extend(saddle: Saddle, last: Branch, points: np.ndarray) -> None:
    """Let the last branch of a curve go on without end, if alpha was still on its way there."""
    rise = (points[-1] - points[-2])[0] / np.linalg.norm(points[-1] - points[-2])
    if rise > 0.2 and last.stable and not (saddle.perfect and saddle.cusp):
        last.high = np.inf
    elif rise < -0.2 and not last.stable:
        last.low = -np.inf


def _stray_branches(saddle: Saddle, curve: Curve) -> list[Branch]:
    found = cut(curve.sheet, curve.points, convex=False)
    for branch in found:
        middle = np.array([(branch.low + branch.high) / 2])
        branch.stable &= attracts(branch.sheet, np.append(middle, branch.guess(middle)))
        branch.stray = True
    _extend(saddle, found[0], curve.points[::-1])
    _extend(saddle, found[-1], curve.points)
    return found


def _from_bifurcation(flat: Branch, found: list[Branch], points: np.ndarray) -> list[Branch]:
    """Where the labels say nothing at first order, zero overlap is a solution at every alpha."""
    steps, rises = np.diff(points[:3, 1]), np.diff(points[:3, 0])
    power = max(round(np.log(rises[1] / rises[0] * steps[0] / steps[1]) / steps.mean()), 1) if rises.prod() > 0 else 1
    slope = (points[1] - points[0]) / steps[0]
    slope[0] = power * rises[0] / np.expm1(power * steps[0])
    fork, first = Bifurcation(found[0].sheet, points[0], slope, power), found[0]
    traced_guess, edge = first.guess, points[0, 0]

    def guess(log_alpha: np.ndarray) -> np.ndarray:
        untraced = np.abs(log_alpha - fork.log_alpha) < abs(edge - fork.log_alpha)
        return np.where(untraced[:, None], fork.near(log_alpha - fork.log_alpha), traced_guess(log_alpha))

    first.guess = guess
    if first.stable:
        first.low, first.ends = fork.log_alpha, (fork, first.ends[1])
    else:
        first.high, first.ends = fork.log_alpha, (first.ends[0], fork)
    before = dataclasses.replace(flat, high=fork.log_alpha, ends=(None, fork))
    return [before, dataclasses.replace(flat, stable=False, low=fork.log_alpha, ends=(fork, None)), *found]


def _uninformed(saddle: Saddle, start: Sheet) -> Branch:
    """Zero overlap at every alpha. Only the students' length, if it is free, is left to solve for."""
    free = next((hat for hat in saddle.signed if hat in saddle.drives), None)
    if free is None:
        return Branch(start, stable=True)
    table, branch = [np.zeros((1, 1))], Branch(saddle.uninformed(free), stable=True)
    for log_alpha in _LOG_ALPHAS:
        x, _, distance = newton.in_doubles(branch.equations(lambda _, at=log_alpha: np.exp([at])), table[-1], 1e-8)  # type: ignore[misc]
        table.append(x if distance[0] < 1e-6 else table[-1])
    branch.guess = lambda log_alpha: np.interp(log_alpha, _LOG_ALPHAS, np.ravel(table[1:])).reshape(-1, 1)
    return branch


def _onset(saddle: Saddle, flat: Branch, smallest: float) -> np.ndarray | None:
    """Roughly where a small first hat begins to grow from zero overlap, or None if it shrinks at every alpha."""
    if not flat.sheet.unknowns:
        raise PrecisionError(_NO_START)
    sheet, points = saddle.sheet(1), np.zeros((len(saddle.drives) + 1, len(_LOG_ALPHAS)))
    points[0], points[1] = _LOG_ALPHAS, np.log(smallest)
    points[-1] = np.arcsinh(np.sinh(flat.guess(_LOG_ALPHAS)[:, 0]) / smallest)
    for _ in range(8 * (len(points) - 3)):  # the hats between the first and the length's
        points[2:-1] -= np.nan_to_num(on_curve(sheet, FLOATS, points)[1:-1])
    shrinking = on_curve(sheet, FLOATS, points)[0]  # NaN where the pull has underflowed
    if not shrinking[0] > 0:
        raise PrecisionError(_NO_START)
    return points[:, np.argmax(shrinking <= 0)] if (shrinking <= 0).any() else None
