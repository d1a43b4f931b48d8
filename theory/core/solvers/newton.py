"""Newton's method in several unknowns: in doubles with an error bound, or to many digits.

`iterate` is the method. Its callers differ only in where their Jacobians come from.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arithmetic import FLOATS, Arithmetic, Array, Ball, Digits, Numbers, Scalar, Tracked, digits_arithmetic

Columns = Sequence[Numbers]
# (arithmetic, which problems of the batch, a column for each unknown) -> a column for each equation
Equations = Callable[[Arithmetic, np.ndarray, Columns], Columns]
_MAX_STEP = 1.0
_FEW = 50  # points, which cost less than a batch of their own
_FEW_DIGITS = 60  # which the secant method reaches from doubles as cheaply as anything
_AHEAD = 25  # digits that the Jacobian in hand can add


class Progress(NamedTuple):
    """The steps so far, and for each problem the length of its last one, and that over the length before it."""

    steps: int
    length: Array
    shrink: Array


class Outcome(NamedTuple):
    """`distance` estimates how far off each point is. `stalled` ones were left with nothing but rounding noise."""

    x: Array
    distance: Array
    shrink: Array
    stalled: np.ndarray
    settled: np.ndarray  # stalled, or within the tolerance


@np.errstate(all="ignore")
def iterate(
    correction: Callable[[np.ndarray, Array, Progress], tuple[Array, Array]],
    start: Array,
    tolerance: Scalar,
    rounds: int,
    *,
    first_shrink: Scalar | Array = 1,
    noise: Scalar = 0,
    stall: float = 0.5,
) -> Outcome:
    """Solve a batch, one problem to a row. `correction(rows, x, progress)` gives what to subtract, and its length.

    A problem is done when its next step is expected to be within `tolerance`, or when a step below `noise` is more
    than `stall` times the one before. It is given up at a length of NaN.
    """
    x, rows = start.copy(), np.arange(len(start))
    lengths, distance, shrinks = np.full((3, len(x)), np.inf, dtype=x.dtype)
    stalled = np.zeros(len(x), dtype=bool)
    for steps in range(rounds):
        if not rows.size:
            break
        move, length = correction(rows, x[rows], Progress(steps, lengths[rows], shrinks[rows]))
        shrink = np.minimum(length / lengths[rows], 1) if steps else first_shrink
        x[rows] -= move
        lengths[rows], shrinks[rows], distance[rows] = length, shrink, length * shrink
        if steps:
            stalled[rows] = (shrink > stall) & (length < noise)
        rows = rows[(distance[rows] > tolerance) & ~stalled[rows]]
    return Outcome(x, distance, shrinks, stalled, stalled | (distance <= tolerance))


def _limited(move: Array) -> tuple[Array, Array]:
    """Steps cut down to the longest that is allowed, and their lengths before."""
    length = np.abs(move).max(axis=1)
    return move / np.maximum(length / _MAX_STEP, 1)[:, None], length


def linearised(
    f: Equations, rows: Array, x: Array, step: Scalar = 1e-6, plain: Arithmetic = FLOATS, central: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The residuals at points x (one to a row), and their Jacobians by differences, in one batch."""
    count, size = x.shape
    shifts = np.vstack([np.zeros(size, dtype=int), np.eye(size, dtype=int), -np.eye(size, dtype=int)[: size * central]])
    points = (x[:, None, :] + shifts * step).reshape(-1, size)
    values = np.column_stack(f(plain, np.repeat(rows, len(shifts)), list(points.T))).reshape(count, len(shifts), -1)
    behind = values[:, size + 1 :] if central else values[:, :1]
    return values[:, 0], ((values[:, 1 : size + 1] - behind) / (step * (1 + central))).transpose(0, 2, 1)


def inverse_at(f: Equations, x: np.ndarray) -> np.ndarray:
    """The inverse Jacobian at one point, to about ten digits: each step at many digits then gains as many."""
    with np.errstate(all="ignore"):
        return FLOATS.inverse(linearised(f, np.zeros(1, dtype=int), x[None, :], 1e-5, central=True)[1])[0]


def polished(f: Equations, x: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """A point that is already within 1e-8, after one more step, and its `inverse_at`; or None if it is not."""
    with np.errstate(all="ignore"):
        (residual,), jacobians = linearised(f, np.zeros(1, dtype=int), x[None, :], 1e-5, central=True)
        move = (inverse := FLOATS.inverse(jacobians)[0]) @ residual
    return (x - move, inverse) if np.abs(move).max() * (1 + np.abs(inverse).max()) < 1e-8 else None


def in_doubles(
    f: Equations, start: np.ndarray, tolerance: float = 1e-14, rounds: int = 25, step: float = 1e-6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Solve a batch. Gives the points, their inverse Jacobians, and an estimate of how far off each is."""
    x = np.array(start, dtype=float)
    count, size = x.shape
    inverse, first_shrink = np.full((count, size, size), np.nan), np.ones(count)

    def correction(rows: np.ndarray, x: np.ndarray, last: Progress) -> tuple[np.ndarray, np.ndarray]:
        far, residuals = last.length > 1e-4, np.empty_like(x)
        if far.any() and size * (~far).sum() < _FEW:
            far[:] = True
        if far.any():
            residuals[far], jacobians = linearised(f, rows[far], x[far], step, central=step > 1e-6)
            inverse[rows[far]] = FLOATS.inverse(jacobians)
        if not far.all():
            residuals[~far] = np.column_stack(f(FLOATS, rows[~far], list(x[~far].T)))
        move, length = _limited(np.einsum("bij,bj->bi", inverse[rows], residuals))
        if not last.steps:  # a step leaves what the Jacobian is wrong by, here and on the way, so a tiny one may do
            first_shrink[:] = np.fmin(10 * (step + 10 * length) * (1 + np.abs(inverse).max(axis=(1, 2))), 1)
        return move, length

    if not size:
        return x, inverse, np.zeros(count)
    found = iterate(correction, x, tolerance, rounds, first_shrink=first_shrink, noise=1e-5)
    return found.x, inverse, np.nan_to_num(found.distance, nan=np.inf)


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


def read(f: Callable[[Arithmetic, Columns], Numbers], unknowns: Sequence[Ball]) -> Ball:
    """A function of the solutions. Their errors enter by its true slope, which a running bound overstates."""
    values = [u.value for u in unknowns]
    found: Ball = f(Tracked(FLOATS), [Ball(u, u * 0, FLOATS) for u in values])
    for i, u in enumerate(unknowns):
        moved = f(FLOATS, [*values[:i], u.value + 1e-6, *values[i + 1 :]])
        found = Ball(found.value, found.error + np.abs(moved - found.value) / 1e-6 * u.error, FLOATS)
    return found


class ManyDigits:
    """One solution, refined at whatever precision is asked; each pass starts from the last.

    `start` is a point, in doubles or mpmath numbers. An inverse Jacobian in doubles saves the first one.
    """

    def __init__(self, f: Equations, start: Sequence[Scalar] | Array, inverse: np.ndarray | None = None) -> None:
        self._f, self._x, self._shrink = f, np.array(start, dtype=object), 1e-3
        self._inverse = inverse if inverse is not None and np.isfinite(inverse).all() else None
        self._ramp, self._reached = self._inverse is not None, 20

    @property
    def latest(self) -> np.ndarray:
        """The best point so far, in doubles."""
        return self._x.astype(float)

    def __call__(self, plain: Digits) -> np.ndarray | None:
        """The solution at this precision, or None if Newton's method does not settle."""
        sharpened = self._ramp and plain.digits > max(_FEW_DIGITS, self._reached + _AHEAD) and self._sharpen(plain)
        self._reached = max(self._reached, plain.digits)
        x, size = plain.array(self._x), len(self._x)
        if not size:
            return x
        inverse = None if self._inverse is None else plain.array(self._inverse)
        tolerance, before = plain.eps * 1000, list[Array]()

        def correction(row: np.ndarray, points: Array, last: Progress) -> tuple[Array, Array]:
            nonlocal inverse
            (x,), (length,), (shrink,) = points, last.length, last.shrink
            slow = last.steps > 1 and (shrink > 0.01 or (size > 1 and length * shrink ** (2 * size) > tolerance))
            if inverse is None or slow:
                (residual,), jacobians = linearised(self._f, row, points, plain.ctx.sqrt(plain.eps), plain)
                inverse = plain.inverse(jacobians)[0]
            else:
                residual = np.concatenate(self._f(plain, row, list(points.T)))
                if before:  # Broyden's update, which in one dimension is the secant method
                    moved, predicted = x - before[0], inverse @ (residual - before[1])
                    if moved @ predicted and max(abs(moved)) > plain.eps**0.6:
                        inverse = inverse + np.outer(moved - predicted, moved @ inverse) / (moved @ predicted)
            before[:] = x, residual
            move = inverse @ residual
            return _limited(move[None]) if plain.finite(move).all() else (points * 0, np.array([np.nan]))

        found = iterate(
            correction, x[None], tolerance, 60, first_shrink=sharpened or self._shrink, noise=plain.eps**0.5, stall=0.1
        )
        if not found.settled[0]:
            return None
        self._x, self._inverse = found.x[0], inverse
        self._shrink = self._shrink if found.stalled[0] else max(found.shrink[0], 1e-30 if sharpened else 1e-12)
        return self._x

    def _sharpen(self, plain: Digits) -> Scalar:
        """Get two thirds of the digits, and a Jacobian with the other third, so that one step at `plain` suffices.

        Gives the factor by which that step is expected to shrink the error, or zero if it failed.
        """
        coarse = digits_arithmetic(2 * plain.digits // 3 + 12)
        if self._reached < coarse.digits and self(digits_arithmetic(coarse.digits * 2 // 3 + 8)) is None:
            return 0
        x, shift = coarse.array(self._x), coarse.ctx.sqrt(coarse.eps)
        (residual,), jacobians = linearised(self._f, np.zeros(1, dtype=int), x[None], shift, coarse)
        inverse = coarse.inverse(jacobians)[0]
        move = inverse @ residual
        if not (coarse.finite(move).all() and max(abs(move)) < shift):
            return 0
        self._x, self._inverse = x - move, inverse
        return shift * 1000 * (1 + abs(inverse).max())
