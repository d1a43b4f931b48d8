"""Newton's method from a point of the traced curve: in doubles with an error bound, or to many digits."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arithmetic.backends import FLOATS, Digits, digits_arithmetic
from ..arithmetic.ball import Ball, Tracked
from ..arithmetic.protocol import Arithmetic, Numbers

Columns = Sequence[Numbers]
# (arithmetic, which problems of the batch, a column for each unknown) -> a column for each equation
Equations = Callable[[Arithmetic, np.ndarray, Columns], Columns]
_MAX_STEP = 1.0


def linearised(
    f: Equations, rows: np.ndarray, x: np.ndarray, step: Any = 1e-6, plain: Arithmetic = FLOATS, central: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The residuals at points x (one to a row), and their Jacobians by differences, in one batch."""
    count, size = x.shape
    shifts = np.vstack([np.zeros(size, dtype=int), np.eye(size, dtype=int), -np.eye(size, dtype=int)[: size * central]])
    points = (x[:, None, :] + shifts * step).reshape(-1, size)
    values = np.column_stack(f(plain, np.repeat(rows, len(shifts)), list(points.T))).reshape(count, len(shifts), -1)
    behind = values[:, size + 1 :] if central else values[:, :1]
    return values[:, 0], ((values[:, 1 : size + 1] - behind) / (step * (1 + central))).transpose(0, 2, 1)


def inverses(jacobians: np.ndarray) -> np.ndarray:
    """The inverse of each matrix; NaN for a singular one."""
    good = np.isfinite(jacobians).all(axis=(1, 2))
    good[good] = np.linalg.det(jacobians[good]) != 0
    found = np.full(jacobians.shape, np.nan)
    found[good] = np.linalg.inv(jacobians[good])
    return found


def inverse_at(f: Equations, x: np.ndarray) -> np.ndarray:
    """The inverse Jacobian at one point, to about ten digits: each step at many digits then gains as many."""
    with np.errstate(all="ignore"):
        return inverses(linearised(f, np.zeros(1, dtype=int), x[None, :], 1e-5, central=True)[1])[0]


def in_doubles(
    f: Equations, start: np.ndarray, tolerance: float = 1e-14, rounds: int = 25, step: float = 1e-6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Solve a batch. Gives the points, their inverse Jacobians, and an estimate of how far off each is."""
    x = np.array(start, dtype=float)
    count, size = x.shape
    inverse, last = np.full((count, size, size), np.nan), np.full(count, np.inf)
    distance = np.full(count, np.inf if size else 0.0)
    rows = np.arange(count if size else 0)
    for _ in range(rounds):
        if not rows.size:
            break
        if (last[rows] > 1e-4).any():
            residuals, jacobians = linearised(f, rows, x[rows], step, central=step > 1e-6)
            inverse[rows] = inverses(jacobians)
        else:
            residuals = np.column_stack(f(FLOATS, rows, list(x[rows].T)))
        move = np.einsum("bij,bj->bi", inverse[rows], residuals)
        length = np.abs(move).max(axis=1)
        x[rows] -= move * np.minimum(1, _MAX_STEP / (length + 1e-300))[:, None]
        shrink = np.where(np.isfinite(last[rows]), np.minimum(length / last[rows], 1), 1)
        stalled = (shrink > 0.5) & (length < 1e-5) & np.isfinite(last[rows])  # rounding noise is all that is left
        distance[rows], last[rows] = length * shrink, length
        rows = rows[(distance[rows] > tolerance) & ~stalled]
    return x, inverse, np.nan_to_num(distance, nan=np.inf)


def enclosed(f: Equations, x: np.ndarray, inverse: np.ndarray, from_curve: bool = False) -> list[Ball]:
    """The solutions as balls: one more Newton step, and the effect of rounding on the equations.

    The slope of an interpolated curve is taken to be good to 2e-3 where the curve itself is good to 1e-10.
    """
    if not x.size:
        return []
    residuals = f(Tracked(FLOATS), np.arange(len(x)), [Ball(column, column * 0, FLOATS) for column in x.T])
    move = np.einsum("bij,jb->bi", inverse, np.array([r.value for r in residuals]))
    spread = np.einsum("bij,jb->bi", np.abs(inverse), np.array([r.error for r in residuals]))
    errors = spread + np.abs(move) * (2e-3 if from_curve else 0.25) + np.abs(x) * FLOATS.eps
    errors[np.abs(move).max(axis=1) > 1e-6] = np.inf  # too far for anything linear to hold
    return [Ball(value, error, FLOATS) for value, error in zip((x - move).T, errors.T, strict=True)]


def read(f: Callable[[Arithmetic, Columns], Any], unknowns: Sequence[Ball]) -> Ball:
    """A function of the solutions. Their errors enter by its true slope, which a running bound overstates."""
    values = [u.value for u in unknowns]
    found: Ball = f(Tracked(FLOATS), [Ball(u, u * 0, FLOATS) for u in values])
    for i, u in enumerate(unknowns):
        moved = f(FLOATS, [*values[:i], u.value + 1e-6, *values[i + 1 :]])
        found.error = found.error + np.abs(moved - found.value) / 1e-6 * u.error
    return found


class ManyDigits:
    """One solution, refined at whatever precision is asked; each pass starts from the last.

    `start` is a point, in doubles or mpmath numbers. An inverse Jacobian in doubles saves the first one.
    """

    def __init__(self, f: Equations, start: Any, inverse: np.ndarray | None = None) -> None:
        self._f, self._x, self._shrink = f, np.array(start, dtype=object), 1e-3
        self._inverse = inverse if inverse is not None and np.isfinite(inverse).all() else None
        self._ramp, self._reached = self._inverse is not None, 20

    @property
    def latest(self) -> np.ndarray:
        """The best point so far, in doubles."""
        return self._x.astype(float)

    def __call__(self, plain: Digits) -> np.ndarray | None:
        """The solution at this precision, or None if Newton's method does not settle."""
        if self._ramp and self._reached * 2 < plain.digits:  # the early steps need only half the digits
            self(digits_arithmetic(plain.digits // 2 + 5))
        self._reached = max(self._reached, plain.digits)
        x, size, row = plain.array(self._x), len(self._x), np.zeros(1, dtype=int)
        if not size:
            return x
        inverse = None if self._inverse is None else plain.array(self._inverse)
        tolerance, last, before = plain.eps * 1000, None, None
        for _ in range(60):
            if inverse is None:
                residual, inverse = self._linearised(x, plain)
                before = None
            else:
                residual = np.concatenate(self._f(plain, row, [x[i : i + 1] for i in range(size)]))
            if inverse is None or not plain.finite(residual).all():
                return None
            if before is not None:  # Broyden's update, which in one dimension is the secant method
                moved, predicted = x - before[0], inverse @ (residual - before[1])
                if moved @ predicted and max(abs(moved)) > plain.eps**0.6:
                    inverse = inverse + np.outer(moved - predicted, moved @ inverse) / (moved @ predicted)
            move = inverse @ residual
            length, before = max(abs(move)), (x, residual)
            x = x - move * min(1, _MAX_STEP / length if length else 1)
            shrink = self._shrink if last is None else min(length / last, 1)
            stalled = last is not None and shrink > 0.1 and length < plain.eps**0.5
            if length * shrink <= tolerance or stalled:
                self._x, self._inverse, self._shrink = x, inverse, self._shrink if stalled else max(shrink, 1e-12)
                return x
            slow = last is not None and size > 1 and length * shrink ** (2 * size) > tolerance
            if slow or (last is not None and shrink > 0.01):
                inverse = None
            last = length
        return None

    def _linearised(self, x: np.ndarray, plain: Digits) -> tuple[np.ndarray, np.ndarray | None]:
        residuals, jacobians = linearised(self._f, np.zeros(1, dtype=int), x[None, :], plain.ctx.sqrt(plain.eps), plain)
        if not plain.finite(jacobians).all():
            return residuals[0], None
        try:
            return residuals[0], np.array(
                plain.ctx.inverse(plain.ctx.matrix(jacobians[0].tolist())).tolist(), dtype=object
            )
        except ZeroDivisionError:
            return residuals[0], None
