"""Whether a solution is locally stable, on a face or inside.

Each unknown gets a margin that is positive if it is stable: a pivot of the Hessian, with the minimised unknowns
eliminated first, or the slope that presses it against its end. Equations with no potential have Hurwitz's minors.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import sympy

from ...core.arithmetic.backends import FLOATS, Digits
from ...core.arithmetic.ball import Ball, Tracked
from ...core.arithmetic.protocol import Arithmetic, Array
from ...core.solvers import newton
from ..branches import Branch
from ..ends import determinants
from ..system import LOG_EPS
from .faces import Face, Pin

_DEPTHS = (4, 7, 11, 15, 21, 30, 70, 200)  # minus the logarithm of the distances at which a slope is read
_FURTHER = (600, 1e4, 1e8, 1e15)


@dataclass
class Verdict:
    """For a batch of solutions, one to a row. `margins` and `sure` have a column for each unknown."""

    margins: Array
    sure: np.ndarray
    endless: np.ndarray  # whether the potential grows without bound towards the face
    outside: np.ndarray  # whether a free unknown is past a plain end
    touching: np.ndarray  # whether one is within rounding of such an end
    roots: list["Root"] = field(default_factory=list)

    @property
    def stable(self) -> np.ndarray:
        return np.asarray(np.all(self.margins > 0, axis=1), dtype=bool)

    @property
    def certain(self) -> np.ndarray:
        return self.sure.all(axis=1) | (self.sure & np.asarray(self.margins < 0, dtype=bool)).any(axis=1)


class Root(NamedTuple):
    """The slope of a held unknown turns near the coordinate v. If it is `hidden`, a stable solution must be there."""

    row: int
    unknown: int
    v: float
    hidden: bool


@np.errstate(all="ignore")
def judged(face: Face, plain: Arithmetic, control: Array, x: Array, thorough: bool = True) -> Verdict:
    """Unless `thorough`, a slope is not read ever nearer to a face where its limit or its curvature has a formula."""
    found = _judged(face, plain, control, x, 1, thorough)
    if Pin.CENTRE in face.pins:  # an unknown can leave a centre either way
        other = _judged(face, plain, control, x, -1, thorough)
        worse = np.asarray(other.margins < found.margins, dtype=bool)
        found.margins[worse], found.sure[worse] = other.margins[worse], other.sure[worse]
        found.roots += other.roots
    return found


def _judged(face: Face, plain: Arithmetic, control: Array, x: Array, side: int, thorough: bool) -> Verdict:
    margins, check = (_curvatures(face, plain, control, x, side, scale) for scale in (1, 16))
    sure = np.asarray(abs(margins - check) * 4 < abs(margins), dtype=bool)
    room = _room(face, plain, control, x)
    rounding = _rounding(face, control, x, room) if plain is FLOATS else plain.eps**0.7
    outside, touching = (np.asarray(test, dtype=bool) for test in (room < -rounding, abs(room) <= rounding))
    found = Verdict(
        margins, sure, np.zeros(len(x), dtype=bool), np.asarray(outside.any(1)), np.asarray(touching.any(1))
    )
    for k in face.held:
        if thorough or not face.is_level(k):
            _read_slope(found, face, k, _Ladder(face, k, -face.pins[k].value or side, plain, control, x, thorough))
    found.margins[outside], found.sure[outside] = room[outside], True
    return found


def _read_slope(found: Verdict, face: Face, k: int, ladder: "_Ladder") -> None:
    """Let the slope of a held unknown, read ever nearer to its face, confirm or overrule its margin."""
    margin, sure, deepest, plain = found.margins[:, k], found.sure[:, k], ladder.deepest, ladder.plain
    final, far = isinstance(plain, Digits), face.is_far(k)  # many digits have the last word
    found.roots += ladder.roots()
    if face.box.potential is not None and face.pins[k] is not Pin.CENTRE:
        found.endless |= ladder.diverges()
    if face.is_level(k):  # the curvature speaks, unless the slope changes sign nearer to the face
        overruled = (deepest * ladder.sign_near < 0) | ((deepest != 0) & ~sure & (ladder.deep | final))
        certain = sure | overruled
    else:
        overruled = np.asarray(margin * deepest >= 0, dtype=bool) | ~plain.finite(margin)
        certain = (deepest != 0) & (ladder.exact | final | far | (ladder.deep & (not _has_limit(face, k))))
        if face.box.potential is None and not far:  # equations must hold on a face too
            overruled, deepest = overruled | ladder.exact, np.where(ladder.exact, 1, deepest)
    size = np.where(plain.finite(margin), abs(margin), 1) + plain.number(1e-200)
    found.margins[:, k] = np.where(overruled, -deepest * size, margin)
    found.sure[:, k] = certain & (far | ~ladder.drifts())


def inward_coordinate(face: Face, k: int, inward: int, depth: float | Array, plain: Arithmetic = FLOATS) -> Array:
    """The solver's coordinate of a held unknown that has moved in by about exp(-depth)."""
    axis, depth = face.box.axes[k], plain.array(depth)
    if face.pins[k] is not Pin.CENTRE:
        return axis.v_at(plain, -inward * depth)
    return axis.v_at(
        plain, plain.number(axis.unstretched(face.box.centres[k])) + plain.function("exp")(-depth) * inward
    )


def _moved(face: Face, k: int, x: Array, v: Array) -> list[Array]:
    """The columns of the face on which the unknown k is free too, at the coordinate v."""
    columns, where = list(x.T), sum(j < k for j in face.free)
    return [*columns[:where], np.broadcast_to(v, (len(x),)), *columns[where:]]


class _Ladder:
    """What a held unknown gains by moving further in, from distances exp(-depth) that shrink rung by rung.

    The last depth is infinite if the slope on the face itself has a formula. `deepest` is the last certain sign.
    """

    def __init__(
        self, face: Face, k: int, inward: int, plain: Arithmetic, control: Array, x: Array, thorough: bool
    ) -> None:
        self.face, self.k, self.inward, self.plain = face, k, inward, plain
        tracked, count, limit, reach = Tracked(plain), len(control), _has_limit(face, k), 2.3 * plain.digits
        rungs, found = self._rungs(reach) if thorough or not limit else np.empty(0), []
        if rungs.size:
            v, inner = np.tile(inward_coordinate(face, k, inward, rungs, plain), count), face.released(k)
            control_, *columns = map(
                tracked.rounded, [control.repeat(len(rungs)), *_moved(face, k, x.repeat(len(rungs), 0), v)]
            )
            found += inner.evaluate((inner.slope(k),), tracked, control_, columns)
        if limit:
            found += face.evaluate((face.slope(k),), tracked, tracked.rounded(control), list(map(tracked.rounded, x.T)))
        self.depths = np.append(rungs, [np.inf] * limit)
        direction = inward * face.box.axes[k].sense
        self.gains = np.hstack([ball.value.reshape(count, -1) for ball in found]) * direction
        self.errors = np.hstack([np.broadcast_to(ball.error, ball.value.shape).reshape(count, -1) for ball in found])
        self.signs = Ball(self.gains, 4 * self.errors, plain).sign()
        if limit and face.slope(k).has(sympy.oo, -sympy.oo):  # it has no error bound, but a sign
            self.signs[:, -1] = Ball(self.gains[:, -1], 0, plain).sign()
        last = np.where(self.signs.any(axis=1), len(self.depths) - 1 - np.argmax(self.signs[:, ::-1] != 0, axis=1), 0)
        self._last, self._before = (np.arange(count), last), (np.arange(count), np.maximum(last - 1, 0))
        self.deepest, self.exact = self.signs[self._last], self.depths[last] == np.inf
        self.sign_near = self.signs[:, min(int(np.searchsorted(self.depths, 0.4 * reach)), len(self.depths) - 1)]
        self._ratio = np.asarray(self.gains[self._last] * plain.reciprocal(self.gains[self._before]), dtype=float)
        self._steps = self.depths[last] - self.depths[self._before[1]]
        self.deep = (self.depths[last] >= reach) | ((np.abs(self._ratio - 1) < 1e-3) & (last > 1))

    def _rungs(self, reach: float) -> np.ndarray:
        box, axis = self.face.box, self.face.box.axes[self.k]
        depths = {*_DEPTHS, *(() if box.averaged else _FURTHER), 0.4 * reach}
        if isinstance(self.plain, Digits):
            depths = {d for d in depths if d > 14 and (d < reach or not box.averaged)} | {7, 0.25 * reach, 0.8 * reach}
        pin = self.face.pins[self.k]
        rounded = (
            axis.v_at(FLOATS, float(axis.unstretched(box.centres[self.k])))
            if pin is Pin.CENTRE
            else pin.value in axis.plain
        )
        return np.array(sorted(d for d in depths if d < 0.85 * reach or not rounded), dtype=float)

    def diverges(self) -> np.ndarray:
        """Whether the potential rises towards the face by steps that do not shrink."""
        growth = np.log(self._ratio) + (1 if self.face.is_far(self.k) else -1) * self._steps
        return (self.deepest < 0) & ~self.exact & (growth > -0.05 * self._steps) & (self._steps > 0)

    def drifts(self) -> np.ndarray:
        """Whether the slope or the curvature sinks towards zero as a logarithm does, and may turn further in."""
        level = self.face.is_level(self.k)
        ratio = np.asarray(self.gains[self._last] * self.plain.reciprocal(self.gains[self._before]))
        ratio = np.asarray(ratio * self.plain.function("exp")(self.plain.array(self._steps * level)), dtype=float)
        noise = sum(
            np.asarray(self.errors[at] * self.plain.reciprocal(abs(self.gains[at])), dtype=float)
            for at in (self._last, self._before)
        )
        allowed = 10 * noise + 30 * np.exp(-self.depths[self._before[1]] / 4) + 1e-9
        return (ratio > 0.01) & (ratio < 1 - allowed) & ~self.exact

    def roots(self) -> Iterator[Root]:
        """Where a certain sign is not that of the next rung that has one, and at a plain end that is in doubt."""
        face, k, depths, following = self.face, self.k, self.depths, np.zeros_like(self.signs)
        for rung in reversed(range(len(depths) - 1)):
            following[:, rung] = np.where(self.signs[:, rung + 1], self.signs[:, rung + 1], following[:, rung + 1])
        for row, rung in zip(*np.nonzero(self.signs * following < 0), strict=True):
            hidden = depths[rung] > 14 and self.signs[row, rung] < 0 and not any(face.is_far(j) for j in face.held)
            reach = min(depths[rung + 1], depths[rung] * (1e4 if depths[rung] >= 200 else 3))
            for depth in np.geomspace(depths[rung], reach, 8 if depths[rung] >= 200 else 2):
                yield Root(int(row), k, float(inward_coordinate(face, k, self.inward, depth)), hidden)
        if face.pins[k].value in face.box.axes[k].plain:
            v = float(inward_coordinate(face, k, self.inward, 100))
            yield from (Root(int(row), k, v, False) for row in np.nonzero(~self.exact)[0])


def _has_limit(face: Face, k: int) -> bool:
    kink = face.pins[k] is Pin.CENTRE and face.box.kinked(k)
    return not (kink or face.is_level(k) or face.slope(k).has(LOG_EPS) or face.slope(k) == 0)


def _room(face: Face, plain: Arithmetic, control: Array, x: Array) -> Array:
    """For each unknown, how far inside its plain ends it is."""
    found = np.full((len(x), len(face.pins)), plain.number(np.inf), dtype=plain.dtype)
    for k in face.free:
        axis = face.box.axes[k]
        for room in face.evaluate(
            tuple(axis.distances[s][0] / axis.overhang(s) / 16 for s in axis.plain), plain, control, list(x.T)
        ):
            found[:, k] = np.minimum(found[:, k], room)
    return found


def _rounding(face: Face, control: Array, x: Array, room: Array) -> Array:
    """How far off doubles may put each solution. It matters only for those that are very near to a plain end."""
    found, rows = np.full(room.shape, 3e-14), np.nonzero((np.abs(room) < 1e-6).any(axis=1))[0]
    if rows.size:
        equations = Branch(face.system, True).equations(lambda arithmetic: arithmetic.rounded(control[rows]))
        inverse = FLOATS.inverse(newton.linearised(equations, np.arange(len(rows)), x[rows])[1])
        found[rows[:, None], face.free] += np.column_stack(
            [u.error for u in newton.enclosed(equations, x[rows], inverse)]
        )
    return np.fmin(found, 1e-6)


def margins(face: Face, plain: Arithmetic, control: Array, x: Array, side: int) -> Array:
    """Margins that are continuous in the control, and pass through zero where stability changes."""
    return np.minimum(_curvatures(face, plain, control, x, side, 1), _room(face, plain, control, x))


def _curvatures(face: Face, plain: Arithmetic, control: Array, x: Array, side: int, scale: int) -> Array:
    """The margins by differences alone. As the precision rises their error falls as eps**0.4."""
    box, count, size = face.box, len(control), len(face.pins)
    depth = -float(np.log(scale)) + 0.4 * 2.3 * plain.digits
    held = face.held
    active = sorted([*face.free, *(k for k in held if face.is_level(k))], key=lambda k: (box.axes[k].sense, k in held))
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


@functools.lru_cache(maxsize=1024)
def _scale(face: Face, k: int) -> sympy.Expr:
    """The distance of a held unknown from its face, over exp(-depth)."""
    axis, u = face.box.axes[k], sympy.Dummy(real=True)
    if face.pins[k] is Pin.CENTRE:
        return axis.stretched(u).diff(u).subs(u, axis.unstretched(face.box.centres[k]))
    return axis.unit


@functools.lru_cache(maxsize=1024)
def _stretch(face: Face, k: int) -> sympy.Expr:
    """The slope of an unknown against the solver's coordinate."""
    axis = face.box.axes[k]
    return axis.at_depth(axis.depth)[axis.symbol].diff(axis.v)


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
