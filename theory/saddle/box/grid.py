"""A grid over the whole box: where the slopes change sign, and whether any point beats a solution."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
import sympy

from ...core.arithmetic.backends import FLOATS, digits_arithmetic
from ...core.arithmetic.ball import Ball, Tracked
from ...core.compiler.landmarks import landmarks
from ...core.compiler.program import compiled
from ...core.symbolic.average import Average
from .axes import Axis
from .faces import Box, Face, Pin, Pins, with_pin

_NODES = {False: (400, 64, 22, 12), True: (64, 20, 10, 8)}  # on each axis, by whether there are averages and how many
_REACH = 20.0  # of the outermost nodes, as a logarithm of the distance from the end


@functools.lru_cache(maxsize=256)
def nodes(box: Box, fineness: int = 1) -> list[np.ndarray]:
    """The solver's coordinates on each axis: even in the middle of a range, and geometric towards its ends."""
    count, reach = (
        int(_NODES[box.averaged][len(box.axes) - 1] * fineness ** (2 / max(len(box.axes), 2))),
        np.arcsinh(_REACH),
    )
    even = np.sinh(np.linspace(-reach, reach * 1.003, count))
    extra = (
        [*_features(box, axis), *_about_zero(axis, count // 6 * (len(box.axes) < 3 or fineness > 1))]
        for axis in box.axes
    )
    return [axis.v_at(FLOATS, np.union1d(even, more)) for axis, more in zip(box.axes, extra, strict=True)]


def _about_zero(axis: Axis, count: int) -> np.ndarray:
    """An order parameter may be small, so the nodes crowd towards a zero inside its range too."""
    if not (count and axis.low < 0 < axis.high):
        return np.empty(0)
    sizes = float(min(-axis.low, axis.high, 1)) * np.exp(
        -1.5 - 14 * (np.arange(1, count + 1) / count) ** 1.5 * min(count / 12, 1)
    )
    return axis.coordinate(FLOATS, np.append(-sizes, 1.01 * sizes))


@functools.lru_cache(maxsize=256)
def _features(box: Box, axis: Axis) -> np.ndarray:
    """Coordinates about each narrow feature whose place the formula states."""
    outer = sympy.Add(*(x.xreplace({mean: sympy.Dummy() for mean in x.atoms(Average)}) for x in box.printed))
    marks = [mark for mark in landmarks(outer.xreplace(box.given), axis.symbol) if not sympy.Tuple(*mark).free_symbols]
    places = [compiled((), at, width)(FLOATS) for at, width in marks[:8]]
    x = np.array([at + width * k for at, width in places if 0 < width < 0.05 for k in (-3, -1.5, -0.5, 0.5, 1.5, 3)])
    found = axis.coordinate(FLOATS, x) if x.size else x
    return found[np.abs(found) < _REACH]


class Grid:
    """The slopes and the potential at every node, for a batch of controls. The control is the first axis."""

    def __init__(self, box: Box, controls: np.ndarray, fineness: int = 1) -> None:
        self.box, self.controls, self.nodes = box, controls, nodes(box, fineness)
        self.mesh = np.meshgrid(controls, *self.nodes, indexing="ij")
        tracked, inside, shape = Tracked(FLOATS), box.inside, self.mesh[0].shape
        outputs = (*box.slopes, *(() if box.potential is None else (box.potential,)))
        control, *columns = (tracked.rounded(axis.ravel()) for axis in self.mesh)
        found = [x.map(lambda x: x.reshape(shape)) for x in inside.evaluate(outputs, tracked, control, columns)]
        self.slopes, self.potential = found[: len(box.axes)], found[-1]
        self.signs = [Ball(slope.value, slope.error * 4, FLOATS).sign() for slope in self.slopes]

    def unreal(self, row: int) -> np.ndarray | None:
        """A node well inside the box at which the formula has no real value, even with no overflow."""
        inner = np.all([np.abs(axis[row]) < 6 for axis in self.mesh[1:]], axis=0)
        failed = np.argwhere(np.isnan(self.potential.value[row]) & inner)
        plain, inside = digits_arithmetic(30), self.box.inside
        for index in failed[:: len(failed) // 4 + 1]:
            v = np.array([axis[i] for axis, i in zip(self.nodes, index, strict=True)])
            outputs = self.box.slopes if self.box.potential is None else (self.box.potential,)
            found = inside.evaluate(outputs, plain, plain.array(self.controls[row : row + 1]), plain.array(v[:, None]))
            if any(plain.ctx.isnan(x[0]) for x in found):
                return v
        return None

    def seeds(self) -> Iterator[tuple[Face, np.ndarray, np.ndarray]]:
        """For each face, the rows and the coordinates of the cells in which every free slope changes sign."""
        ends = (Pin.FREE, Pin.LOW, Pin.HIGH, Pin.CENTRE)
        for pins in itertools.product(ends, repeat=len(self.box.axes)):
            if Pin.CENTRE in pins:
                found = self._at_centre(pins)
            elif (possible := self._possible(pins)).any() and (face := self.box.solvable(pins)):
                found = self._cells(face, [self._layer(sign, pins) for sign in self.signs], possible)
            else:
                continue
            if found:
                yield found

    def _layer(self, array: np.ndarray, pins: Pins, inset: int | None = None) -> np.ndarray:
        """The nodes nearest to a face; for the unknown `inset`, the next nearest."""
        index = [
            {Pin.LOW: int(k == inset), Pin.HIGH: -1 - (k == inset)}.get(pin, slice(None)) for k, pin in enumerate(pins)
        ]
        return array[(slice(None), *index)]

    def _possible(self, pins: Pins) -> np.ndarray:
        """The nodes of a face at which no held unknown is pushed off it by a slope that lasts up to the face."""
        found = np.ones(self._layer(self.signs[0], pins).shape, dtype=bool)
        held = [k for k, pin in enumerate(pins) if pin is not Pin.FREE]
        for k in held if len(pins) > 1 else ():  # with one unknown, trying an end costs little
            if self.box.face(with_pin(self.box.inside.pins, k, pins[k])).is_level(k):
                continue
            ratios = {
                j: self._layer(self.slopes[k].value, pins) / self._layer(self.slopes[k].value, pins, j) for j in held
            }
            own = ratios.pop(k)
            lasts = (own > 0.9) | self.box.axes[k].end(pins[k].value).is_infinite
            for ratio in ratios.values():  # in a corner, it may hang on which unknown is nearer to its end
                lasts &= np.abs(ratio - 1) < 0.1
            found &= ~(lasts & (self._layer(self.signs[k], pins) * pins[k].value * self.box.axes[k].sense < 0))
        return found

    def _at_centre(self, pins: Pins) -> tuple[Face, np.ndarray, np.ndarray] | None:
        """No node lies on such a face, so it is read afresh."""
        axes, held = self.box.axes, [k for k, pin in enumerate(pins) if pin is Pin.CENTRE]
        if not all(
            (axes[k].low.is_finite == axes[k].high.is_finite) or self.box.centres[k] != axes[k].centre for k in held
        ):
            return None
        if not self._symmetric(tuple(held)):
            return None
        if not (face := self.box.solvable(pins)):
            return None
        tracked, mesh = Tracked(FLOATS), np.meshgrid(self.controls, *(self.nodes[k] for k in face.free), indexing="ij")
        control, *columns = (tracked.rounded(axis.ravel()) for axis in mesh)
        slopes = face.evaluate(tuple(map(face.slope, face.free)), tracked, control, columns)
        signs = {k: slope.sign().reshape(mesh[0].shape) for k, slope in zip(face.free, slopes, strict=True)}
        return self._changes(face, signs, np.ones(mesh[0].shape, dtype=bool))

    def _symmetric(self, held: tuple[int, ...]) -> bool:
        """Whether these unknowns can rest at their centres while all others are free."""
        face = self.box.face(tuple(Pin.CENTRE if k in held else Pin.FREE for k in range(len(self.box.axes))))
        return all(self.box.kinked(k) or face.vanishes(k) for k in held)

    def _cells(
        self, face: Face, signs: list[np.ndarray], possible: np.ndarray
    ) -> tuple[Face, np.ndarray, np.ndarray] | None:
        """`signs` may still have axes for unknowns that turned out to be idle. The middle node stands for those."""
        spanned = [k for k, pin in enumerate(face.pins) if pin in (Pin.FREE, Pin.IDLE)]
        if possible.ndim - 1 != len(spanned):  # the same face is reached with the idle unknown free
            return None
        index = (slice(None), *(slice(None) if k in face.free else len(self.nodes[k]) // 2 for k in spanned))
        return self._changes(face, {k: signs[k][index] for k in face.free}, possible[index])

    def _changes(
        self, face: Face, signs: dict[int, np.ndarray], possible: np.ndarray
    ) -> tuple[Face, np.ndarray, np.ndarray] | None:
        cells = _at_a_corner(possible)
        for sign in signs.values():
            above, below, unknown = (_at_a_corner(x) for x in (sign > 0, sign < 0, sign == 0))
            cells &= (above & below) | (unknown & (above | below))
        rows, *index = np.nonzero(cells)
        middles = [(self.nodes[k][i] + self.nodes[k][i + 1]) / 2 for k, i in zip(face.free, index, strict=True)]
        return (face, rows, np.array(middles).reshape(len(middles), len(rows)).T) if rows.size else None

    def heights(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The least potential over the minimised unknowns, less its error, at each node of the others; and where."""
        least = np.nan_to_num((self.potential.value + self.potential.error)[row], nan=np.inf, posinf=np.inf)
        order = np.argsort([-axis.sense for axis in self.box.axes], kind="stable")
        outer = int(np.prod([len(self.nodes[k]) for k in order if self.box.axes[k].sense > 0]))
        table, index = (
            x.transpose(order).reshape(outer, -1) for x in (least, np.arange(least.size).reshape(least.shape))
        )
        chosen = index[np.arange(outer), table.argmin(axis=1)]
        value, error = (x[row].ravel()[chosen] for x in (self.potential.value, self.potential.error))
        return value - 4 * error, np.column_stack([axis[row].ravel()[chosen] for axis in self.mesh[1:]])


def _at_a_corner(mask: np.ndarray) -> np.ndarray:
    """For each cell, whether the mask holds at any of its corners."""
    for axis in range(1, mask.ndim):
        mask = np.delete(mask, 0, axis) | np.delete(mask, -1, axis)
    return mask.copy()


def descended(face: Face, control: float, points: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """Lower the potential over the minimised unknowns by a pattern search, at each point until it is below `floor`."""
    inner = [i for i, k in enumerate(face.free) if face.box.axes[k].sense < 0]
    moves = np.zeros((3 ** len(inner), points.shape[1]))
    moves[:, inner] = list(itertools.product((0, -1, 1), repeat=len(inner)))
    points, steps, values = points.copy(), np.full(len(points), 0.5), np.full(len(points), np.inf)
    rows, tracked = np.arange(len(points)), Tracked(FLOATS)
    ends = np.array([face.box.axes[k].v_at(FLOATS, np.array([-1e3, 1e3])) for k in face.free]).T
    for _ in range(70 if inner else 1):
        trial = (points[rows, None, :] + steps[rows, None, None] * moves).reshape(-1, points.shape[1])
        trial = np.clip(trial, *ends)
        columns = list(map(tracked.rounded, trial.T))
        found = face.read("potential", tracked, tracked.rounded(np.full(len(trial), control)), columns)
        upper = np.nan_to_num(found.value + found.error, nan=np.inf, posinf=np.inf).reshape(len(rows), -1)
        best = np.arange(len(rows)) * len(moves) + upper.argmin(axis=1)
        points[rows], values[rows] = trial[best], (found.value - 4 * found.error)[best]
        steps[rows] *= np.where(upper.argmin(axis=1) == 0, 0.3, 1)
        rows = rows[(values[rows] > floor) & (steps[rows] > 1e-8)]
        if not rows.size:
            break
    return points, values
