"""Roots of one equation in one unknown, found with no starting guess."""

from collections.abc import Callable

import numpy as np
import sympy

from ..arithmetic import FLOATS, Arithmetic, Array, Ball, Digits, Numbers, Scalar, Tracked, value_of

_LADDER = [0.0, *(side * 2.0**k for k in range(-1, 12) for side in (1, -1))]


def bracketed(
    f: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ends: tuple[np.ndarray, np.ndarray],
    values: tuple[np.ndarray, np.ndarray],
    tolerance: Scalar,
    plain: Arithmetic = FLOATS,
) -> np.ndarray:
    """Chandrupatla's method on a batch of brackets; `f(x, rows)` evaluates those still open.

    SciPy has this method for doubles only.
    """
    (a, b), (fa, fb) = ends, values
    root = np.where(abs(fa) < abs(fb), a, b)
    rows = np.nonzero((fa != 0) & (fb != 0) & (a != b))[0]
    a, b, fa, fb = a[rows], b[rows], fa[rows], fb[rows]
    step = np.clip(np.nan_to_num(np.asarray(fa * plain.reciprocal(fa - fb), dtype=float), nan=0.5), 0.01, 0.99)
    for _ in range(100 + 4 * plain.digits):
        if not rows.size:
            return root
        x = a + step * (b - a)
        fx = f(x, rows)
        same = (fx > 0) == (fa > 0)
        c, fc = np.where(same, a, b), np.where(same, fa, fb)
        a, fa, b, fb = x, fx, np.where(same, b, a), np.where(same, fb, fa)
        root[rows] = np.where(plain.finite(fx), np.where(abs(fa) < abs(fb), a, b), plain.number(sympy.nan))
        least = (abs(a) + 1) * tolerance * plain.reciprocal(abs(b - a))
        over = plain.reciprocal
        xi, ratio = (a - b) * over(c - b), (fa - fb) * over(fc - fb)
        quadratic = fa * fc * over((fb - fa) * (fb - fc)) + (c - a) * fa * fb * over((b - a) * (fc - fa) * (fc - fb))
        step = np.where((ratio * ratio < xi) & ((1 - ratio) ** 2 < 1 - xi), quadratic, 0.5)
        step = np.minimum(np.maximum(step, least), 1 - least)
        going = (least < 0.5) & (fa != 0) & plain.finite(fx)
        rows, a, b, fa, fb, step = (array[going] for array in (rows, a, b, fa, fb, step))
    root[rows] = plain.number(sympy.nan)
    return root


def only_root(
    residual: Callable[[Arithmetic, np.ndarray, Numbers], Numbers], low: Numbers, high: Numbers, arithmetic: Arithmetic
) -> Numbers:
    """The root between `low` and `high` for each entry of a batch, or NaN.

    The search runs along a coordinate that stretches both ends of the interval, so a root at 1e-100
    is as easy as one at 1. The error bound rests on opposite, certain signs on either side.
    """
    plain, tracked = arithmetic.plain, Tracked(arithmetic.plain)
    low, high = value_of(low), value_of(high)
    rows = np.arange(len(low))

    def ball(base: Arithmetic, u: np.ndarray, rows: np.ndarray) -> Ball:
        x = _stretched(base.array(u), base.array(low[rows]), base.array(high[rows]), base)
        return residual(Tracked(base), rows, Tracked(base).rounded(x))

    left, right = _scan(lambda u, rows: ball(FLOATS, u, rows), len(rows), _LADDER[:-4])
    if isinstance(plain, Digits) and np.isnan(left).any():
        left, right = _scan(lambda u, rows: ball(plain, u, rows), len(rows), _LADDER)
    found = ~np.isnan(left)
    ends = plain.array(np.where(found, left, 0)), plain.array(np.where(found, right, 0))

    def f(u: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return value_of(residual(plain, rows, _stretched(u, low[rows], high[rows], plain))) + u * 0

    u = bracketed(f, ends, (f(ends[0], rows), f(ends[1], rows)), plain.eps * 4, plain)
    x = np.where(found, _stretched(u, low, high, plain), plain.number(sympy.nan))
    if not arithmetic.tracked:
        return x
    gap = plain.eps ** (1 / 3)
    before, at, after = (ball(plain, u + side * gap, rows) for side in (-1, 0, 1))
    span = abs(_stretched(u + gap, low, high, plain) - _stretched(u - gap, low, high, plain))
    error = (abs(at.value) + at.error) * span * plain.reciprocal(abs(after.value - before.value))
    certain = before.sign() * after.sign() < 0
    return Ball(x, np.where(certain, error + tracked.rounded(x).error, plain.number(sympy.oo)), plain)


def _stretched(u: np.ndarray, low: np.ndarray, high: np.ndarray, plain: Arithmetic) -> np.ndarray:
    grown = plain.function("exp")(u)
    shrunk = plain.reciprocal(grown)
    has_low, has_high = plain.finite(low), plain.finite(high)
    between = np.where(u < 0, low + (high - low) * (grown / (grown + 1)), high - (high - low) * (shrunk / (shrunk + 1)))
    one_sided = np.where(has_low, low + grown, np.where(has_high, high - shrunk, grown - shrunk))
    return np.where(has_low & has_high, between, one_sided)


def _scan(ball: Callable[[np.ndarray, np.ndarray], Ball], batch: int, ladder: list[float]) -> tuple[Array, Array]:
    """A bracket for each entry whose certain signs change exactly once; the far rungs only if needed."""
    left, right = np.full(batch, np.nan), np.full(batch, np.nan)
    rows = np.arange(batch)
    for rungs in (np.sort(ladder[:9]), np.sort(ladder)):
        signs = ball(np.tile(rungs, len(rows)), np.repeat(rows, len(rungs))).sign().reshape(len(rows), -1)
        last = np.maximum.accumulate(np.where(signs != 0, np.arange(len(rungs)), 0), axis=1)[:, :-1]
        changes = np.take_along_axis(signs, last, axis=1) * signs[:, 1:] < 0
        once, where = changes.sum(axis=1) == 1, changes.argmax(axis=1)
        left[rows[once]] = rungs[last[np.arange(len(rows)), where]][once]
        right[rows[once]] = rungs[where + 1][once]
        rows = rows[~changes.any(axis=1)]
        if not rows.size:
            break
    return left, right
