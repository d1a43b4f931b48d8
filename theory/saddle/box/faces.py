"""The faces of a box. On each, some unknowns are held at an end or at a centre, and the rest solve their equations."""

import dataclasses
import enum
import functools
import itertools
from collections.abc import Sequence

import numpy as np
import sympy
from sympy import S

from ...core.arithmetic.backends import FLOATS, digits_arithmetic
from ...core.arithmetic.ball import Ball, Tracked
from ...core.arithmetic.protocol import Arithmetic
from ...core.compiler.landmarks import landmarks
from ...core.compiler.program import compiled
from ...core.compiler.values import numbers
from ...core.errors import NoSolution
from ...core.results.methods import Exact
from ...core.symbolic.average import Average
from ..ranges import Range
from ..signs import OtherForm
from ..system import LOG_EPS, Equation, Quantity, System, digits_written, with_truncation
from .axes import Axis
from .constants import is_ordinary
from .forms import with_distances, with_safe_logarithms, with_safe_ratios
from .substitution import INFINITE, JUMPS, NO_VALUE, substituted

_GENERIC = np.array([[0.37, -0.83], [0.61, 0.29], [-0.47, 0.71], [0.23, -0.53], [-0.31, 0.43]])  # two plain points


class Pin(enum.Enum):
    FREE = "free"
    LOW = -1
    HIGH = 1
    CENTRE = 0  # where a symmetry or a kink may hold it
    IDLE = "idle"  # nothing depends on it


Pins = tuple[Pin, ...]


class Box:
    """A potential, or equations, with every parameter written in or `given`. `printed` has each unknown's slope.

    With no potential, a slope is the right side of an equation less its unknown.
    """

    def __init__(
        self,
        control: Range,
        axes: Sequence[Axis],
        potential: sympy.Expr | None,
        printed: Sequence[sympy.Expr],
        given: Exact,
    ) -> None:
        self.given = given
        safe = None if potential is None else with_safe_logarithms(potential)
        slopes = printed if safe is None else [slope_of(safe, axis.symbol) for axis in axes]
        slopes = [with_safe_ratios(with_safe_logarithms(slope)) for slope in slopes]
        axes = [
            dataclasses.replace(x, plain=_plain_ends(control, axes, k, slopes[k], safe, given))
            for k, x in enumerate(axes)
        ]
        self.control, self.axes, self.printed = control, tuple(axes), tuple(printed)
        self.potential = None if potential is None else self.prepared(potential)
        self.plain_potential = potential
        self.written = digits_written(
            *printed, *given.values(), *(end for axis in axes for end in (axis.low, axis.high))
        )
        self.averaged = any(slope.has(Average, sympy.Integral) for slope in printed)
        self.slopes = tuple(map(self.prepared, slopes))
        self._kinks = [] if potential is None else [_kinks(potential, axis) for axis in axes]
        self._faces: dict[Pins, Face] = {}
        self.inside = self.face((Pin.FREE,) * len(axes))

    @functools.lru_cache(maxsize=1024)  # noqa: B019
    def prepared(self, expr: sympy.Expr) -> sympy.Expr:
        return self.ordinary(with_distances(with_safe_ratios(with_safe_logarithms(expr)), self.axes))

    def ordinary(self, expr: sympy.Expr) -> sympy.Expr:
        if self.given and not is_ordinary(expr, self.given):
            raise OtherForm
        return expr

    def face(self, pins: Pins) -> "Face":
        if pins not in self._faces:
            self._faces[pins] = Face.of(self, pins)
        return self._faces[pins]

    @functools.cached_property
    def centres(self) -> list[sympy.Expr]:
        """For each unknown, the inner value at which it may be held: a kink, or else zero, or else the middle."""
        found = []
        for k, axis in enumerate(self.axes):
            kinks = self._kinks[k] if self._kinks else []
            found.append(kinks[0] if kinks else S.Zero if axis.low < 0 < axis.high else axis.centre)
        return found

    def kinked(self, k: int) -> bool:
        return bool(self._kinks and self._kinks[k])

    @functools.lru_cache(maxsize=1024)  # noqa: B019
    def solvable(self, pins: Pins) -> "Face | None":
        """The face with its idle unknowns marked; None if it has no solutions of its own."""
        held = [k for k, pin in enumerate(pins) if pin is Pin.CENTRE and not self.kinked(k)]
        if not all(self.face(pins).vanishes(k) for k in held):
            return None
        for k in reversed(range(len(pins)) if self.potential is not None else ()):
            if self.face(with_pin(pins, k, Pin.FREE)).vanishes(k, exactly=True):
                pins = with_pin(pins, k, Pin.IDLE)
        # Two faces that meet and are each flat along the other are one solution. The later unknown is the idle one.
        for k, later in itertools.combinations(range(len(pins)), 2):
            if pins[k] is Pin.IDLE and pins[later] in (Pin.LOW, Pin.HIGH):
                others = (with_pin(with_pin(pins, k, end), later, Pin.FREE) for end in (Pin.LOW, Pin.HIGH))
                if any(self.face(other).vanishes(later, exactly=True) for other in others):
                    return None
        return self.face(pins)

    @functools.cached_property
    def mirrors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The orders and signs of the unknowns' coordinates under which the potential stays the same."""
        size, senses = len(self.axes), np.array([axis.sense for axis in self.axes])
        moves = itertools.product(itertools.permutations(range(size)), itertools.product((1, -1), repeat=size))
        found = [(np.array(order), np.array(signs)) for order, signs in moves if (senses[list(order)] == senses).all()]
        for plain in (FLOATS, digits_arithmetic(30 + 2 * self.written)):  # the first move is none at all
            tracked, u = Tracked(plain), np.array([_GENERIC[1:, 0][order] * signs for order, signs in found])
            v = [tracked.rounded(axis.v_at(plain, x), 64) for axis, x in zip(self.axes, u.T, strict=True)]
            control = self.control.value(tracked, tracked.array(np.full(len(u), _GENERIC[0, 0])))
            values = self.inside.read("potential", tracked, control, v)
            same = np.asarray(abs(values.value - values.value[0]) <= 10 * (values.error + values.error[0]), dtype=bool)
            found = [move for k, move in enumerate(found) if same[k] or not k]
        return found


def with_pin(pins: Pins, k: int, pin: Pin) -> Pins:
    return (*pins[:k], pin, *pins[k + 1 :])


@functools.lru_cache(maxsize=4096)
def slope_of(potential: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """The derivative, with the delta function of a jump inside an average taken out."""
    real = {y: sympy.Dummy(y.name, real=True) for y in potential.free_symbols if not y.is_real}
    found = potential.xreplace(real).diff(real.get(x, x)).xreplace({dummy: y for y, dummy in real.items()})
    found = found.replace(lambda e: isinstance(e, Average) and e.has(sympy.DiracDelta), lambda e: e.doit())
    if found.has(sympy.DiracDelta, sympy.Derivative):
        raise ValueError(f"the potential has no slope in {x} that can be computed: it jumps, or SymPy knows none")
    return found


def _plain_ends(
    control: Range, axes: Sequence[Axis], k: int, slope: sympy.Expr, potential: sympy.Expr | None, given: Exact
) -> tuple[int, ...]:
    """The ends of one range, other than zero, at which the slope does not vanish and past which it goes on."""
    tracked, ranges, found = Tracked(FLOATS), (control, *axes), []
    program = compiled((*(x.symbol for x in ranges), *given), slope, *([] if potential is None else [potential]))
    for side in (side for side in axes[k].distances if axes[k].end(side) != 0):
        columns = [np.tile(x.value(FLOATS, row), 3) for x, row in zip(ranges, _GENERIC, strict=False)]
        columns[k + 1] = float(axes[k].end(side)) + np.repeat([0, 0.01, 1], 2) * float(side * axes[k].overhang(side))
        values = program(tracked, *map(tracked.rounded, columns), *numbers(list(given.values()), tracked))
        if all(np.isfinite(x.error).all() for x in values) and np.broadcast_to(values[0].sign(), 6)[:2].any():
            found.append(side)
    return tuple(found)


@functools.lru_cache(maxsize=4096)
def _kinks(potential: sympy.Expr, axis: Axis) -> list[sympy.Expr]:
    outer = potential.replace(lambda e: isinstance(e, Average), lambda e: sympy.Dummy())
    if not outer.has(sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise):
        return []
    found = {at for at, width in landmarks(outer, axis.symbol) if width == 0 and at.is_comparable}
    return sorted((at for at in found if axis.low < at < axis.high), key=abs)


def _is_rounding(ball: Ball) -> bool:
    """Whether every entry with a value is zero within its error, and there is one."""
    known = ball.plain.finite(ball.value) & ball.plain.finite(ball.error)
    return bool(known.any() and not Ball(ball.value, ball.error * 10, ball.plain).sign().any())


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Face(System):
    """Its unknowns are the solver's coordinates of those that are free."""

    box: Box
    pins: Pins

    @staticmethod
    def of(box: Box, pins: Pins) -> "Face":
        free = [axis for axis, pin in zip(box.axes, pins, strict=True) if pin is Pin.FREE]
        depths = {axis.u: axis.depth for axis in free}
        places = {x: at for axis, u in zip(free, depths, strict=True) for x, at in axis.at_depth(u).items()}
        unknowns = tuple(axis.v for axis in free)
        return Face(
            unknowns, (depths, places), (), {}, (), box.control, stable_forms=False, given=box.given, box=box, pins=pins
        )

    @functools.cached_property
    def system(self) -> "Face":
        """This face with its equations, which only one that may hold a solution needs."""
        if self is not self.box.face(self.pins):
            return self
        held = {axis.symbol: self.held_at(k) for k, axis in enumerate(self.box.axes) if k not in self.free}
        terms = {k: [x.xreplace(held) for x in sympy.Add.make_args(self.box.printed[k])] for k in self.free}
        printed = [
            Equation(self.box.axes[k].symbol.name, tuple(found))
            for k, found in terms.items()
            if not sympy.Tuple(*found).has(*NO_VALUE, *INFINITE)
        ]
        return dataclasses.replace(self, residuals=tuple(map(self._residual, self.free)), equations=tuple(printed))

    @functools.cached_property
    def free(self) -> list[int]:
        return [k for k, pin in enumerate(self.pins) if pin is Pin.FREE]

    @functools.cached_property
    def held(self) -> list[int]:
        return [k for k, pin in enumerate(self.pins) if pin not in (Pin.FREE, Pin.IDLE)]

    @functools.cached_property
    def written(self) -> int:
        return self.box.written

    def released(self, *unknowns: int) -> "Face":
        return self.box.face(tuple(Pin.FREE if k in unknowns else pin for k, pin in enumerate(self.pins)))

    def _residual(self, k: int) -> sympy.Expr:
        """The slope, less its root at an end, which belongs to another face and would draw Newton's method."""
        found = with_truncation(self.slope(k))
        for side, (distance, _) in self.box.axes[k].distances.items():
            if side not in self.box.axes[k].plain and self.box.face(with_pin(self.pins, k, Pin(side))).vanishes(k):
                found /= distance / (1 + distance)
        return found

    def slope(self, k: int) -> sympy.Expr:
        return self.box.face(self.pins).restricted(self.box.slopes[k], True)

    @functools.lru_cache(maxsize=4096)  # noqa: B019
    def vanishes(self, k: int, exactly: bool = False) -> bool:
        """Whether a slope is zero all over the face, at every control. Unless `exactly`, it may be so as a limit."""
        slope = self.slope(k)
        if slope.is_Number or slope.has(LOG_EPS, *INFINITE):
            return bool(slope == 0) or (not exactly and slope.has(LOG_EPS) and self._fades(slope))
        for plain in (FLOATS, digits_arithmetic(25 + 2 * self.box.written)):
            if not _is_rounding(self.evaluate((slope,), Tracked(plain), *self.generic(Tracked(plain)))[0]):
                return False
        return True

    def _fades(self, expr: sympy.Expr) -> bool:
        near, far = (expr.xreplace({LOG_EPS: S(depth)}) for depth in (-24, -12))
        sizes = np.abs(self.evaluate((near, far), FLOATS, *self.generic(FLOATS)))
        return bool((sizes[0] < 0.01 * sizes[1]).all())

    def generic(self, arithmetic: Arithmetic) -> tuple[Ball, list[Ball]]:
        """Two points of the face, each with a control, at which nothing special should happen."""
        control, *x = (arithmetic.array(row) for row in _GENERIC[: 1 + len(self.free)])
        return self.control.value(arithmetic, control), x

    @functools.lru_cache(maxsize=8192)  # noqa: B019
    def formula(self, quantity: Quantity) -> sympy.Expr:
        """A quantity is "potential", the control's name, the index of an unknown as text, or a formula in them."""
        box, own = self.box, self.box.face(self.pins)
        if quantity == "potential" and box.potential is not None:
            return with_truncation(own.restricted(box.potential))
        if isinstance(quantity, str):
            return self._share(int(quantity)) if quantity.isdigit() else self.control.symbol
        for axis, pin in zip(box.axes, self.pins, strict=True):
            if pin is Pin.IDLE and quantity.has(axis.symbol) and own.depends(quantity, axis):
                raise NoSolution(f"{axis.symbol} has no value here, since the potential does not depend on it")
        return with_truncation(own.restricted(box.prepared(quantity)))

    def is_far(self, k: int) -> bool:
        """Whether an unknown is held at infinity."""
        return self.pins[k] is not Pin.CENTRE and not self.box.axes[k].end(self.pins[k].value).is_finite

    def is_level(self, k: int) -> bool:
        """Whether the slope of a held unknown vanishes, so that the curvature decides."""
        kink = self.pins[k] is Pin.CENTRE and self.box.kinked(k)
        return not (kink or self.is_far(k)) and self.box.face(self.pins).vanishes(k)

    def is_solution(self, stable: bool) -> bool:
        """One that its slope pushes off the face does not."""
        return stable or all(map(self.is_level, self.held))

    def bounds(self, quantity: Quantity) -> tuple[float, float]:
        return next(((float(x.low), float(x.high)) for x in self.box.axes if x.symbol == quantity), (-np.inf, np.inf))

    def depends(self, quantity: sympy.Expr, axis: Axis) -> bool:
        inner = self.released(self.box.axes.index(axis))
        return inner.restricted(self.box.prepared(quantity)).has(*axis.at_coordinate(axis.v))

    def _share(self, k: int) -> sympy.Expr:
        axis, pin = self.box.axes[k], self.pins[k]
        if pin in (Pin.FREE, Pin.CENTRE):
            return axis.share if pin is Pin.FREE else axis.share.xreplace(axis.at_value(self.box.centres[k]))
        return S.NaN if pin is Pin.IDLE else S(int(pin is Pin.HIGH))

    def held_at(self, k: int) -> sympy.Expr:
        axis, pin = self.box.axes[k], self.pins[k]
        return {Pin.CENTRE: self.box.centres[k], Pin.IDLE: axis.centre}.get(
            pin, axis.low if pin is Pin.LOW else axis.high
        )

    @functools.lru_cache(maxsize=8192)  # noqa: B019
    def restricted(self, expr: sympy.Expr, is_slope: bool = False) -> sympy.Expr:
        """A formula on the face: exactly if substitution gives its limit, and else at a distance that shrinks."""
        near: list[int] = []
        held = [k for k, pin in enumerate(self.pins) if pin is not Pin.FREE]
        for k in sorted(held, key=lambda k: -self.box.axes[k].sense):
            axis, at = self.box.axes[k], self.held_at(k)
            jumps = is_slope and any(part.has(axis.symbol) for part in _outer(expr).atoms(*JUMPS))
            found = substituted(expr, axis, at) if not (jumps and self.pins[k] in (Pin.LOW, Pin.HIGH)) else None
            # An infinite value is no limit unless every other unknown has reached its own.
            if found is not None:
                self.box.ordinary(found)
            if found is None or (found.has(*INFINITE) and (near or (is_slope and at.is_infinite))):
                near.append(k)
            else:
                expr = found
        return self._approached(expr, near) if near else expr

    def _approached(self, expr: sympy.Expr, near: Sequence[int]) -> sympy.Expr:
        """The nearest distance that rounding allows. An infinite end is often reached exponentially fast."""

        def at(finite: sympy.Expr, infinite: sympy.Expr) -> sympy.Expr:
            places: dict[sympy.Symbol, sympy.Expr] = {}
            for k in near:
                axis, pin = self.box.axes[k], self.pins[k]
                if pin in (Pin.LOW, Pin.HIGH):
                    places |= axis.at_coordinate(pin.value * (finite if axis.end(pin.value).is_finite else infinite))
                else:
                    places |= axis.at_value(self.held_at(k) + sympy.exp(LOG_EPS / 2))
            return expr.xreplace(places)

        tracked, deep, shallow = Tracked(FLOATS), -5 * LOG_EPS / 2, -LOG_EPS / 2
        options = [at(deep, far) for far in (sympy.log(-3 * LOG_EPS), 2 * sympy.log(-LOG_EPS), shallow)]
        for option in dict.fromkeys(options):
            pair = tuple(option.xreplace({LOG_EPS: S(depth)}) for depth in (-37, -45))
            one, other = self.evaluate(pair, tracked, *self.generic(tracked))
            settled = option == options[-1] or (abs(one.value - other.value) < 1e-13 + 4 * one.error).all()
            if settled and (one.error < 1e-6 * abs(one.value) + 1e-10).any():
                return option
        return at(shallow, shallow)


def _outer(expr: sympy.Expr) -> sympy.Expr:
    """Without its averages, which smooth a jump."""
    return expr.xreplace(dict.fromkeys(expr.atoms(Average), S.One))
