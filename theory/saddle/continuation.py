"""Tracing the solutions of a saddle point as a curve, from the prior or through a given point.

A point of the curve is (ln alpha, unknowns...). With one hat, alpha is explicit in it. With more, the
curve is followed by its arc length, which carries it round the folds where alpha turns back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from ..core.arithmetic.backends import FLOATS
from ..core.arithmetic.protocol import Arithmetic
from ..core.errors import PrecisionError
from ..core.solvers import newton
from ..replica.ensembles.hats import HatForm
from .system import Columns, System

_SATURATED = {True: 1e-20, False: 1e-13}  # the variance at which tracing stops, for discrete and other priors
LARGEST_LOG_ALPHA = np.log(1e13)
_STRAIGHT = 1e9  # a first hat beyond which a detached curve is a power law, and rounding makes each step slow
_MAX_POINTS = 600
NO_START = "the saddle-point equations have no solution near the prior"
_LOST = "the solutions of the saddle-point equations cannot be followed"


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


def on_curve(system: System, arithmetic: Arithmetic, point: Columns) -> list[Any]:
    """The residuals of the equations at columns (ln alpha, unknowns...)."""
    return system.evaluate(system.residuals, arithmetic, arithmetic.apply(sympy.exp, point[0]), point[1:])


def unsaturated(saddle: HatForm, system: System, points: np.ndarray) -> np.ndarray:
    """Where the students still differ by enough for doubles to follow them."""
    (spread,) = system.evaluate((saddle.spread,), FLOATS, np.ones(len(points)), points[:, 1:].T)
    return ~(spread < _SATURATED[saddle.discrete] * saddle.finest)


def trace(saddle: HatForm, system: System, seed: np.ndarray) -> Curve:
    """The curve that starts at the prior, from a first point."""
    normal = np.eye(len(seed))[0 if saddle.unbounded else 1]
    points = _follow(saddle, system, seed, normal)
    if saddle.unbounded:
        points = np.vstack([_follow(saddle, system, seed, -normal, until_flat=True)[:0:-1], points])
    if len(points) < 4:
        raise PrecisionError(_LOST)
    return Curve(system, points)


def through(saddle: HatForm, system: System, seed: np.ndarray) -> Curve:
    """The curve through a solution, in the sense in which alpha rises where the Jacobian's determinant is positive."""
    normal = np.eye(len(seed))[1]
    largest = np.log(_STRAIGHT / saddle.finest)
    back, forward = (_follow(saddle, system, seed, s * normal, until_flat=True, until_hat=largest) for s in (-1, 1))
    points = np.vstack([back[:0:-1], forward])
    if len(points) < 4 or max(len(back), len(forward)) == _MAX_POINTS:
        raise PrecisionError(_LOST)
    _, (jacobian,) = newton.linearised(lambda plain, _, x: on_curve(system, plain, x), np.zeros(1, int), seed[None, :])
    ahead = points[min(len(back), len(points) - 1)] - points[max(len(back) - 2, 0)]
    return Curve(system, points if np.linalg.det(np.vstack([ahead, jacobian])) > 0 else points[::-1])


def explicit(saddle: HatForm, smallest: float) -> Curve:
    """With one hat, every solution from the `smallest` hat on."""
    system = saddle.system(1)

    def at(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_alpha, spread = system.evaluate((system.residuals[0], saddle.spread), FLOATS, np.ones(len(u)), [u])
        return log_alpha, spread / saddle.finest

    floor = _SATURATED[saddle.discrete]
    u, log_alpha, spread = (np.empty(0) for _ in range(3))
    while len(u) < 200 and (spread > floor).all() and np.isfinite(log_alpha).all():
        more = np.log(smallest) + len(u) + np.arange(12 if len(u) else 24)
        u, log_alpha, spread = (
            np.append(*pair) for pair in zip((u, log_alpha, spread), (more, *at(more)), strict=True)
        )
    for _ in range(8):
        sound = np.logical_and.accumulate(np.isfinite(log_alpha) & (spread > floor))
        end = int(sound.sum())
        if end < 4:
            raise PrecisionError("the saddle-point equations cannot be evaluated near the prior")
        u, log_alpha, spread = u[: end + 1], log_alpha[: end + 1], spread[: end + 1]
        coarse = _coarse(u[:end], log_alpha[:end])
        if end < len(u) and spread[end - 1] > floor * 1e3:
            coarse = np.append(coarse, end - 1)
        if not coarse.size:
            break
        middle = (u[coarse] + u[coarse + 1]) / 2
        u, log_alpha, spread = (
            np.insert(x, coarse + 1, y) for x, y in zip((u, log_alpha, spread), (middle, *at(middle)), strict=True)
        )
    sound = np.logical_and.accumulate(np.isfinite(log_alpha) & (spread > floor))
    return Curve(system, np.column_stack([log_alpha, u])[sound])


def _coarse(u: np.ndarray, log_alpha: np.ndarray) -> np.ndarray:
    """The intervals to halve: where the slope changes by much, relative to itself, since a fold may hide there."""
    slopes, steps = np.diff(log_alpha) / np.diff(u), np.diff(u)
    change = np.abs(np.diff(slopes))
    bend = np.maximum(np.append(change, 0), np.append(0, change))
    return np.nonzero((bend * steps**3 > 2e-4) | ((bend > 0.3 * np.abs(slopes)) & (bend > 1e-3) & (steps > 0.02)))[0]


def seed_near_prior(saddle: HatForm, smallest: float) -> tuple[System, np.ndarray] | None:
    """A first point, by plain iteration: near the prior, or for a loss with no ridge at a large alpha."""
    for direction in (1, -1):
        system = saddle.system(direction)
        for log_alpha in np.log([10.0, 1e3, 1e5]) if saddle.unbounded else [None]:
            point = np.zeros(len(system.unknowns) + 1)
            point[:2] = (0, np.log(smallest)) if log_alpha is None else (log_alpha, 0)
            for _ in range(8 if log_alpha is None else 40):
                if log_alpha is None:  # the first hat is held, and alpha follows it
                    point[0] += on_curve(system, FLOATS, point[:, None])[0][0]
                residuals = np.concatenate(on_curve(system, FLOATS, point[:, None]))
                point[1:] -= residuals * ([0] + [1] * (len(residuals) - 1) if log_alpha is None else 0.5)
            held = np.eye(len(point))[1 if log_alpha is None else 0]
            found = corrected(system, point, held, 30)
            if found is not None:
                return system, found[0]
    return None


def corrected(
    system: System, guess: np.ndarray, normal: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The point of the curve in the plane through `guess`, and the tangent there."""

    def equations(arithmetic: Arithmetic, rows: np.ndarray, point: Columns) -> list[Any]:
        return [*on_curve(system, arithmetic, point), (np.column_stack(point) - guess) @ normal]

    if not np.isfinite(guess).all():
        return None
    x, inverse, distance = newton.in_doubles(equations, guess[None, :], 1e-8, rounds)
    tangent = inverse[0][:, -1]
    return (x[0], tangent / np.linalg.norm(tangent)) if distance[0] < 1e-6 else None


def settled(chord: np.ndarray) -> bool:
    """Whether alpha grows while the hats stay. The drives then cancel, and rounding makes each step slow."""
    return bool(np.linalg.norm(chord[1:]) < 1e-5 * chord[0])


def _follow(
    saddle: HatForm,
    system: System,
    seed: np.ndarray,
    normal: np.ndarray,
    until_flat: bool = False,
    until_hat: float = np.inf,
) -> np.ndarray:
    """Points from the seed on, to the side of `normal`.

    `until_flat` stops where the hats run off at a fixed alpha, and `until_hat` at that logarithm of the first hat.
    """
    start = corrected(system, seed, normal, 30)
    if start is None:
        raise PrecisionError(_LOST)
    points, tangent, bend, step = [start[0]], start[1], 0 * seed, 1.0
    while len(points) < _MAX_POINTS and step > 1e-3:
        guess = points[-1] + step * tangent + step**2 * bend / 2
        found = corrected(system, guess, tangent, 6)
        miss = np.inf if found is None else np.linalg.norm(found[0] - guess)
        if found is None or miss > 0.1 * min(step, 1) or found[1] @ tangent < 0.9:
            step /= 2
            continue
        points.append(found[0])
        tangent, bend = found[1], (found[1] - tangent) / step
        flat = abs(tangent[0]) < 0.15 and abs(bend[0]) > 0.01  # a fold may be near
        step = min(step * np.clip((0.01 / (miss + 1e-9)) ** (1 / 3), 0.7, 1.6), 0.3 if flat else 3)
        runaway = (until_flat and abs(tangent[0]) < 1e-6) or points[-1][1] > until_hat
        far = abs(points[-1][0]) > LARGEST_LOG_ALPHA + (points[-1][0] < 0) * 30
        far |= until_hat < np.inf and settled(points[-1] - points[-2])
        if runaway or far or not unsaturated(saddle, system, points[-1][None, :])[0]:
            break
    return np.array(points)
