"""Following a curve of solutions by its arc length, which carries it round the folds where the control turns back.

A point of the curve is (coordinate of the control, unknowns...).
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import FLOATS, Arithmetic, PrecisionError, newton
from .system import Columns, System

MAX_POINTS = 600
_NOISE = 1e-8  # in the residuals; their slopes, by differences, are then off by a hundredth
_FLAT = 0.15  # the control's share of the tangent, below which it may be about to turn
_STUMBLES = 4  # steps that may fail in such noise
LOST = "the solutions of the saddle-point equations cannot be followed"
Until = Callable[[list[np.ndarray], np.ndarray], bool]  # whether to stop, from the points so far and the tangent


@dataclass(frozen=True)
class Curve:
    """Points that solve the equations of a system, one to a row."""

    system: System
    points: np.ndarray

    def passes(self, point: np.ndarray) -> bool:
        """Whether the point is as near to a chord as the curve between two traced points can be."""
        chords, offsets = np.diff(self.points, axis=0), point - self.points[:-1]
        lengths = np.linalg.norm(chords, axis=1)
        along = np.clip((offsets * chords).sum(axis=1) / lengths**2, 0, 1)
        return bool((np.linalg.norm(offsets - along[:, None] * chords, axis=1) < 0.01 + 0.06 * lengths).any())


def jacobians(system: System, points: np.ndarray) -> np.ndarray:
    """The slopes of the residuals at each point, against the control's coordinate and then the unknowns."""
    return newton.linearised(lambda plain, _, x: system.on_curve(plain, x), np.arange(len(points)), points)[1]


def corrected(
    system: System, guess: np.ndarray, normal: np.ndarray, rounds: int, reach: float = np.inf
) -> tuple[np.ndarray, np.ndarray] | None:
    """The point of the curve in the plane through `guess`, and the tangent there. It is sought within `reach`."""

    def equations(arithmetic: Arithmetic, rows: np.ndarray, point: Columns) -> Columns:
        offsets = np.column_stack(point) - guess
        if np.linalg.norm(offsets[0]) > reach:
            return list(offsets.T * np.nan)
        return [*system.on_curve(arithmetic, point), offsets @ normal]

    if not np.isfinite(guess).all():
        return None
    x, inverse, distance = newton.in_doubles(equations, guess[None, :], 1e-8, rounds)
    tangent = inverse[0][:, -1]
    return (x[0], tangent / np.linalg.norm(tangent)) if distance[0] < 1e-6 else None


def _next_point(
    system: System, guess: np.ndarray, tangent: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """`corrected` after a step along a curve. Where the control plainly moves, no fold must be told from rounding.

    A point good to 1e-6 will then do, and Newton's method squares its error, so it need not see its last move.
    """
    reach, x = 3 * _allowed(step), guess
    if not (system.separable and abs(tangent[0]) > _FLAT):
        return corrected(system, guess, tangent, 6, reach)
    for _ in range(4):
        (residuals,), (slopes,) = newton.linearised(
            lambda plain, rows, u, x=x: system.on_curve(plain, [x[rows], *u]),  # type: ignore[misc]
            np.zeros(1, dtype=int),
            x[None, 1:],
        )
        (inverse,) = FLOATS.inverse(np.vstack([np.column_stack([-np.eye(len(slopes))[0], slopes]), tangent])[None])
        x = x - (move := inverse[:, :-1] @ residuals)
        if not np.linalg.norm(x - guess) < reach:
            break
        if np.linalg.norm(move) < min(7e-4, 2e-3 * step):
            return x, inverse[:, -1] / np.linalg.norm(inverse[:, -1])
    return None


def _allowed(step: float) -> float:
    """How far the curve may be from where a step predicts it."""
    return 0.1 * min(step, 1)


def follow(
    system: System,
    seed: np.ndarray,
    normal: np.ndarray,
    until: Until,
    avoid: Callable[[np.ndarray], bool] = lambda _: False,
) -> np.ndarray:
    """Points from the seed on, to the side of `normal`, for as long as doubles can find them, and none to `avoid`."""
    start = corrected(system, seed, normal, 30)
    if start is None:
        raise PrecisionError(LOST)
    points, tangent, bend, step = [start[0]], start[1], 0 * seed, 1.0
    noise, stumbles = functools.cache(lambda k: _noise(system, points[k])), 0
    while len(points) < MAX_POINTS and step > 1e-3 and stumbles < _STUMBLES:
        guess = points[-1] + step * tangent + step**2 * bend / 2
        found = _next_point(system, guess, tangent, step)
        miss = np.inf if found is None else np.linalg.norm(found[0] - guess)
        if (
            found is None
            or avoid(found[0])
            or miss > _allowed(step)
            or not _is_smooth(found[0] - points[-1], tangent, found[1])
        ):
            step /= 2
            # A curve may start in rounding noise and leave it. Once it runs into noise, ever shorter steps gain little.
            if step < 0.5 and (here := noise(len(points) - 1)) > _NOISE:
                stumbles += here > 30 * min(noise(0), noise(len(points) // 3))
            continue
        points.append(found[0])
        tangent, bend = found[1], (found[1] - tangent) / step
        flat = abs(tangent[0]) < _FLAT and abs(bend[0]) > 0.01  # a fold may be near
        step = min(step * np.clip((0.01 / (miss + 1e-9)) ** (1 / 3), 0.7, 1.6), 0.3 if flat else 3)
        if until(points, tangent):
            break
    return _without_false_turns(np.array(points), noise)


def _without_false_turns(points: np.ndarray, noise: Callable[[int], float]) -> np.ndarray:
    """Where the control has all but stopped at the end of a curve, rounding makes it go to and fro."""
    rises = np.diff(points[:, 0]) > 0
    for turn in np.nonzero(rises[1:] != rises[:-1])[0][::-1] + 1:
        extent = np.ptp(points[turn:, 0])
        if turn < 4 or extent > 1e-3 or extent > 30 * noise(len(points) - 1) + 1e-7:
            break
        points = points[: turn + 1]
    return points


def _noise(system: System, point: np.ndarray) -> float:
    """The rounding error of the residuals, from their second differences over steps too short for any curvature."""
    residuals = np.column_stack(system.on_curve(FLOATS, point[:, None] + 1e-7 * np.arange(4)))
    return float(np.abs(np.diff(residuals, 2, axis=0)).max() / 2)


def _is_smooth(chord: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a chord lies between the tangents at its ends. It does not after a step onto another curve."""
    length = np.linalg.norm(chord)
    gap = chord - length * (before + after) / np.linalg.norm(before + after)
    noise = 1e-6 * max(float(length), 1)  # where the unknowns have all but stopped, the tangents are mostly rounding
    return bool(before @ after >= 0.9 and np.linalg.norm(gap[1:]) < 0.08 * np.linalg.norm(chord[1:]) + noise)


def coarse(along: np.ndarray, control: np.ndarray, allowed: float) -> np.ndarray:
    """The intervals to halve: where the slope changes by much, relative to itself, since a fold may hide there."""
    slopes, steps = np.diff(control) / np.diff(along), np.diff(along)
    change = np.abs(np.diff(slopes))
    bend = np.maximum(np.append(change, 0), np.append(0, change))
    return np.nonzero((bend * steps**3 > allowed) | ((bend > 0.3 * np.abs(slopes)) & (bend > 1e-3) & (steps > 0.02)))[0]
