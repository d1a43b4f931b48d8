"""Whether a solution is locally stable, on a face or inside.

Each unknown gets a margin that is positive if it is stable: a pivot of the Hessian, with the minimised unknowns
eliminated first, or the slope that presses it against its end. Equations with no potential have Hurwitz's minors.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np
import sympy

from ...core.arithmetic.backends import FLOATS, Digits
from ...core.arithmetic.ball import Ball, Tracked
from ...core.arithmetic.protocol import Arithmetic, Array
from ..ends import determinants
from ..system import LOG_EPS
from .faces import Face, Pin

_DEPTHS = (4, 7, 11, 15, 21, 30, 70, 200)  # minus the logarithm of the distances at which a slope is read
_FURTHER = (600, 1e4, 1e8, 1e15)


@dataclass
class Verdict:
    """For a batch of solutions, one to a row, with a column for each unknown."""

    margins: Array
    sure: np.ndarray
    stationary: np.ndarray  # whether the slopes of the held unknowns vanish too
    endless: np.ndarray  # whether the potential grows without bound towards the face
    roots: list[tuple[int, int, float]] = field(default_factory=list)  # (row, unknown, v): a slope turns there

    @property
    def stable(self) -> np.ndarray:
        return np.asarray(self.margins > 0, dtype=bool).all(axis=1)

    @property
    def certain(self) -> np.ndarray:
        return self.sure.all(axis=1) | (self.sure & np.asarray(self.margins < 0, dtype=bool)).any(axis=1)


@np.errstate(all="ignore")
def judged(face: Face, plain: Arithmetic, control: Array, x: Array) -> Verdict:
    """A held unknown at a centre can leave it either way, and must be stable both ways."""
    found = _judged(face, plain, control, x, 1)
    if Pin.CENTRE in face.pins:
        other = _judged(face, plain, control, x, -1)
        worse = np.asarray(other.margins < found.margins, dtype=bool)
        found.margins, found.sure = (
            np.where(worse, other.margins, found.margins),
            np.where(worse, other.sure, found.sure),
        )
        found.roots += other.roots
    return found


def _judged(face: Face, plain: Arithmetic, control: Array, x: Array, side: int) -> Verdict:
    box, count = face.box, len(control)
    held = [k for k, pin in enumerate(face.pins) if pin in (Pin.LOW, Pin.HIGH, Pin.CENTRE)]
    inward = {k: -face.pins[k].value or side for k in held}
    level = [k for k in held if _is_level(face, k)]
    margins, check = (curvatures(face, plain, control, x, side, scale) for scale in (1, 16))
    sure = np.asarray(abs(margins - check) * 4 < abs(margins), dtype=bool)
    found = Verdict(
        margins, sure, np.full(count, all(k in level or _is_far(face, k) for k in held)), np.zeros(count, bool)
    )
    for k in held:
        gains, signs, depths = _ladder(face, k, inward[k], plain, control, x)
        last = np.where(signs.any(axis=1), signs.shape[1] - 1 - np.argmax(signs[:, ::-1] != 0, axis=1), 0)
        rows = np.arange(count)
        deepest, before = signs[rows, last], np.maximum(last - 1, 0)
        ratio = np.asarray(gains[rows, last] * plain.reciprocal(gains[rows, before]), dtype=float)
        exact = depths[last] == np.inf
        for row, rung in zip(*np.nonzero(_turns(signs)), strict=True):
            found.roots += [(row, k, inward_coordinate(face, k, inward[k], d)) for d in _between(depths, rung)]
        if box.potential is not None and face.pins[k] is not Pin.CENTRE:
            # The potential changes by the slope times the distance from one depth to the next.
            steps = depths[last] - depths[before]
            shrinking = np.log(ratio) + (steps if _is_far(face, k) else -steps) < -0.05 * steps
            found.endless |= (deepest < 0) & ~exact & ~shrinking & (steps > 0) & (ratio > 0)
        # A slope that still drifts towards zero, as a logarithm does, may turn further in.
        drifting = (ratio > 0.05) & (ratio < 0.9) & ~exact & (not _is_far(face, k))
        deep = (depths[last] >= 2.3 * plain.digits) | _is_far(face, k)
        near = np.searchsorted(depths, 0.4 * 2.3 * plain.digits)
        if k in level:  # the curvature speaks, unless the slope changes sign nearer to the face
            overruled = (deepest != 0) & ((deepest * signs[:, near] < 0) | (deepest < 0) & ~sure[:, k] & deep)
            overruled |= (deepest > 0) & ~sure[:, k] & deep
            last_word = isinstance(plain, Digits) & ~sure[:, k] & (deepest != 0)
            sure[:, k] = np.where(overruled, ~drifting, sure[:, k]) | last_word
            overruled |= last_word
        else:
            overruled = np.asarray(margins[:, k] * deepest >= 0, dtype=bool) | ~plain.finite(margins[:, k])
            deep |= (np.abs(ratio - 1) < 1e-3) & (last > 1)  # it has reached its limit
            has_limit = depths[-1] == np.inf and not _is_far(face, k)
            sure[:, k] = (deepest != 0) & ~drifting & (exact | (deep & (not has_limit)) | isinstance(plain, Digits))
            if box.potential is None and not _is_far(face, k):  # equations must hold on a face too
                overruled |= exact
                deepest = np.where(exact, 1, deepest)
        size = np.where(plain.finite(margins[:, k]), abs(margins[:, k]), 1) + plain.number(1e-200)
        margins[:, k] = np.where(overruled, -deepest * size, margins[:, k])
    return found


def _is_far(face: Face, k: int) -> bool:
    return face.pins[k] is not Pin.CENTRE and not face.box.axes[k].end(face.pins[k].value).is_finite


def _is_level(face: Face, k: int) -> bool:
    """Whether the slope vanishes at the face, so that the curvature decides."""
    kink = face.pins[k] is Pin.CENTRE and face.box.kinked(k)
    return not (kink or _is_far(face, k)) and face.box.face(face.pins).vanishes(k)


def _turns(signs: np.ndarray) -> np.ndarray:
    """Where the certain sign of a rung is not that of the next one that has a sign."""
    following = np.zeros_like(signs)
    for rung in reversed(range(signs.shape[1] - 1)):
        following[:, rung] = np.where(signs[:, rung + 1], signs[:, rung + 1], following[:, rung + 1])
    return signs * following < 0


def _between(depths: np.ndarray, rung: int) -> np.ndarray:
    """Depths from which Newton's method may reach a root that lies beyond this rung."""
    return np.geomspace(depths[rung], min(depths[rung + 1], depths[rung] * 1e4), 2 + (depths[rung] >= 200) * 6)


def inward_coordinate(face: Face, k: int, inward: int, depth: float | Array, plain: Arithmetic = FLOATS) -> Array:
    """The solver's coordinate of a held unknown that has moved in by about exp(-depth)."""
    axis, depth = face.box.axes[k], plain.array(depth)
    u = -inward * depth
    if face.pins[k] is Pin.CENTRE:
        centre = axis.unstretched(face.box.centres[k])
        u = plain.number(centre) + plain.function("exp")(-depth) * inward
    return plain.function("asinh")(u / 4) * 4


def _moved(face: Face, k: int, x: Array, v: Array) -> list[Array]:
    """The columns of the face on which the unknown k is free too, at the coordinate v."""
    columns, where = list(x.T), sum(j < k for j in face.free)
    return [*columns[:where], np.broadcast_to(v, (len(x),)), *columns[where:]]


def _ladder(
    face: Face, k: int, inward: int, plain: Arithmetic, control: Array, x: Array
) -> tuple[Array, np.ndarray, np.ndarray]:
    """What the unknown gains by moving further in, from ever nearer to its face; the certain signs; and the depths.

    The last depth is infinite if the slope on the face itself has a formula.
    """
    box, tracked, reach = face.box, Tracked(plain), 2.3 * plain.digits
    depths = {*_DEPTHS, *(() if box.averaged else _FURTHER), 0.4 * reach}
    if isinstance(plain, Digits):
        depths = {d for d in depths if d > 14 and (d < reach or not box.averaged)} | {7, 0.25 * reach, 0.8 * reach}
    if face.pins[k] is Pin.CENTRE and box.axes[k].unstretched(box.centres[k]) != 0:
        depths = {d for d in depths if d < 0.85 * reach}
    rungs, count = np.array(sorted(depths), dtype=float), len(control)
    v = np.tile(inward_coordinate(face, k, inward, rungs, plain), count)
    columns = map(tracked.rounded, _moved(face, k, np.repeat(x, len(rungs), axis=0), v))
    inner = face.released(k)
    (slopes,) = inner.evaluate(
        (inner.slope(k),), tracked, tracked.rounded(np.repeat(control, len(rungs))), list(columns)
    )
    values, signs = slopes.value.reshape(count, -1), _signs(slopes).reshape(count, -1)
    if _has_limit(face, k):
        (limit,) = face.evaluate((face.slope(k),), tracked, tracked.rounded(control), list(map(tracked.rounded, x.T)))
        values, signs = np.column_stack([values, limit.value]), np.column_stack([signs, _signs(limit)])
        rungs = np.append(rungs, np.inf)
    direction = inward * box.axes[k].sense
    return values * direction, signs * direction, rungs


def _has_limit(face: Face, k: int) -> bool:
    kink = face.pins[k] is Pin.CENTRE and face.box.kinked(k)
    return not (kink or _is_level(face, k) or face.slope(k).has(LOG_EPS) or face.slope(k) == 0)


def _signs(ball: Ball) -> np.ndarray:
    """An infinite slope has no error bound, but a sign, if its formula says so."""
    infinite = np.asarray(abs(ball.value) == np.inf, dtype=bool) & np.all(abs(ball.value) == np.inf)
    return np.where(infinite, np.where(ball.value > 0, 1, -1), Ball(ball.value, ball.error * 4, ball.plain).sign())


def curvatures(face: Face, plain: Arithmetic, control: Array, x: Array, side: int = 1, scale: int = 1) -> Array:
    """The margins by differences alone. As the precision rises their error falls as eps**0.4."""
    box, count, size = face.box, len(control), len(face.pins)
    depth = -float(np.log(scale)) + 0.4 * 2.3 * plain.digits
    held = [k for k, pin in enumerate(face.pins) if pin in (Pin.LOW, Pin.HIGH, Pin.CENTRE)]
    active = sorted(
        [*face.free, *(k for k in held if _is_level(face, k))], key=lambda k: (box.axes[k].sense, k in held)
    )
    inward = {k: (-face.pins[k].value or side) if k in held else 1 for k in range(size) if face.pins[k] is not Pin.IDLE}
    directions = np.array(
        [-inward[k] * box.axes[k].sense for k in active], dtype=object if plain.dtype == object else int
    )
    margins = np.full((count, size), plain.number(1), dtype=plain.dtype)

    def losses(on: Face, columns: list[Array]) -> Array:
        return np.column_stack(on.evaluate(tuple(map(on.slope, active)), plain, control, columns)) * directions

    for k in set(held) - set(active):
        on = face if _has_limit(face, k) else face.released(k)
        columns = list(x.T) if on is face else _moved(face, k, x, inward_coordinate(face, k, inward[k], depth, plain))
        margins[:, k] = on.evaluate((on.slope(k),), plain, control, columns)[0] * (-inward[k] * box.axes[k].sense)
    if not active:
        return margins
    matrix = np.empty((count, len(active), len(active)), dtype=plain.dtype)
    base, step = losses(face, list(x.T)) if set(active) & set(held) else 0, plain.eps ** (1 / 3) * 4 * scale
    for j, k in enumerate(active):
        if k in held:
            inner, columns = face.released(k), _moved(face, k, x, inward_coordinate(face, k, inward[k], depth, plain))
            rise = losses(inner, columns) - base * np.array([i in face.free for i in active])
            run = plain.function("exp")(plain.array(-depth)) * plain.number(_scale(face, k))
        else:
            ahead, behind = (
                list((x + np.eye(x.shape[1], dtype=int)[face.free.index(k)] * (step * s)).T) for s in (1, -1)
            )
            rise, run = losses(face, ahead) - losses(face, behind), plain.array(2 * step)
            if box.potential is None:  # eigenvalues, unlike the signs of pivots, need the unknown's own scale
                run = run * face.evaluate((_stretch(face, k),), plain, control, list(x.T))[0][:, None]
        matrix[:, :, j] = rise * plain.reciprocal(run)
    one_sided = [face.pins[k] in (Pin.LOW, Pin.HIGH) for k in active]
    senses = [box.axes[k].sense for k in active]
    margins[:, active] = _hurwitz(matrix, plain) if box.potential is None else _pivots(matrix, one_sided, senses, plain)
    return margins


def _scale(face: Face, k: int) -> sympy.Expr:
    """The distance of a held unknown from its face, over exp(-depth)."""
    axis, u = face.box.axes[k], sympy.Dummy(real=True)
    if face.pins[k] is Pin.CENTRE:
        return axis.stretched(u).diff(u).subs(u, axis.unstretched(face.box.centres[k]))
    return axis.high - axis.low if (axis.high - axis.low).is_finite else sympy.S.One


def _stretch(face: Face, k: int) -> sympy.Expr:
    """The slope of an unknown against the solver's coordinate."""
    axis = face.box.axes[k]
    return axis.stretched(axis.depth(axis.v)).diff(axis.v)


def _pivots(matrix: Array, one_sided: list[bool], senses: list[int], plain: Arithmetic) -> Array:
    """Gaussian elimination. An unknown at an end responds to another only by moving into its range."""
    for k, j in itertools.combinations(range(matrix.shape[1]), 2):
        response = -matrix[:, k, j] * plain.reciprocal(matrix[:, k, k])
        if one_sided[k]:
            inside = np.asarray(response > 0, dtype=bool) if one_sided[j] else senses[k] == senses[j]
            response = np.where(inside, response, 0)
        response = np.where(np.asarray(matrix[:, k, j] == 0, dtype=bool), 0, response)
        matrix[:, k + 1 :, j] += matrix[:, k + 1 :, k] * response[:, None]
    return np.einsum("bii->bi", matrix)


def _hurwitz(matrix: Array, plain: Arithmetic) -> Array:
    """Numbers that are all positive just if every eigenvalue has a positive real part (Lienard and Chipart)."""
    size = matrix.shape[1]
    minors = (
        [matrix[:, i][:, :, i] for i in map(list, itertools.combinations(range(size), k + 1))] for k in range(size)
    )
    a = [np.sum([determinants(part) for part in parts], axis=0) for parts in minors]
    if size == 3:
        a[1] = a[0] * a[1] - a[2]
    elif size == 4:
        a[1] = (a[0] * a[1] - a[2]) * a[2] - a[0] ** 2 * a[3]
    return np.column_stack(a)
