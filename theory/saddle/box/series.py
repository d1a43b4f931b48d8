"""The series of a solution in the control, by expanding the printed equations about it.

The control is `at` + x**root, and each free unknown is a limit + x**power y. The solver's digits suggest the limits
and the powers. Exact algebra then finds a simple root y of the equations at x = 0, and so one series for each y.
"""

import contextlib
import functools
import math
from collections.abc import Mapping

import sympy
from sympy import Rational, S

from ...core.compiler.values import value_at
from ...core.errors import NoSolution, PrecisionError
from ...core.symbolic.functions import plain
from ...core.symbolic.power_series import Fractional, NoExpansion
from ...core.symbolic.switches import STAIRS, SWITCHES, gaps, resolved
from ..phases import Phases
from ..states import State
from ..system import LOG_EPS, Quantity, digits_written
from .expansion import NO_VALUE, Expansion, Unknown
from .faces import Face, Pin
from .forms import Axis
from .leading import Guess
from .starts import Scanned

_RATIO = 1000  # of the distances from `at` of the two points that are solved
_MAX_ROOT, _MAX_POWER = 6, 24


def series(starts: Scanned, quantity: Quantity, at: sympy.Expr, terms: int) -> sympy.Expr:
    try:
        near, box = _Neighbourhood(starts, at), starts.box
        near.require_no_jump(quantity)
        formula = near.on_face(box.plain_potential if quantity == "potential" else quantity)
        free = near.free if formula.free_symbols - {starts.control.symbol} else []
        unknowns, slopes = [near.unknown(box.axes[k]) for k in free], [near.on_face(box.printed[k]) for k in free]
        expansion = functools.partial(Expansion, slopes, unknowns, lambda x: {box.control.symbol: near.control(x)})
        root = math.lcm(*(unknown.power.q for unknown in unknowns))
        try:
            found = expansion(root).leading(formula, terms)
        except Fractional:  # as where q is of first order, and the equations hold its square root
            found = expansion(root := 2 * root).leading(formula, terms)
        near.require_agreement(quantity, found, root)
    except (PrecisionError, NoSolution) as error:
        raise NoExpansion(f"the solution beside it is needed, but {error}") from None
    return sympy.Add(*(c * near.power(Rational(k, root)) for k, c in found.items()))


class _Neighbourhood:
    """The solution at two points beside `at`, nearer than exact input is likely to put any other special point."""

    def __init__(self, starts: Scanned, at: sympy.Expr) -> None:
        self.box, self._at, self._phases, control = starts.box, at, Phases(starts), starts.control
        self._side = -1 if at == control.high else 1
        depth = 3 + 2 * max(self.box.written, digits_written(at, control.low, control.high))
        try:
            self._solve(depth)
        except PrecisionError:  # doubles may be undecided where many digits, nearer still, are not
            self._solve(depth + 7)
        face, other = (state.system for state in self._states)
        assert isinstance(face, Face)
        assert isinstance(other, Face)
        if face.pins != other.pins:
            raise NoExpansion("the solution changes branch too near that point")
        for k in range(len(face.pins)):
            self._require_pressed(face, k)
        self.free = face.free
        self._held = {
            axis.symbol: axis.centre if pin is Pin.IDLE else face.formula(axis.symbol)
            for axis, pin in zip(self.box.axes, face.pins, strict=True)
            if pin is not Pin.FREE
        }

    def _solve(self, depth: int) -> None:
        self._distances, self._digits = (S(10) ** -depth, S(10) ** -depth / _RATIO), 2 * depth + 12
        self._states = [self._state(distance) for distance in self._distances]

    def _require_pressed(self, face: Face, k: int) -> None:
        """The solver also rests an unknown at an end when it is nearer to it than any digit can tell."""
        axis, pin = self.box.axes[k], face.pins[k]
        if pin in (Pin.LOW, Pin.HIGH) and not face.slope(k).has(LOG_EPS, *NO_VALUE) and not face.vanishes(k):
            with contextlib.suppress(PrecisionError):
                if self._values(self.box.printed[k], 3)[1] * axis.sense * pin.value > 0:
                    return
            raise NoExpansion(f"{axis.symbol} nears {axis.end(pin.value)} faster than any power")

    def power(self, exponent: Rational) -> sympy.Expr:
        """Of the distance from `at`, in terms of the control."""
        x = self.box.control.symbol
        return (self._side * (x - self._at)) ** exponent if self._at.is_finite else (-self._side * x) ** -exponent

    def control(self, distance: sympy.Expr) -> sympy.Expr:
        return self._at + self._side * distance if self._at.is_finite else -self._side / distance

    def _state(self, distance: sympy.Expr) -> State:
        return self._phases.state(self.control(distance), 20, followed=self.box.potential is None)

    def _values(self, quantity: Quantity, digits: int) -> list[sympy.Expr]:
        return [sympy.Float(state.value(quantity, digits), digits) for state in self._states]

    def on_face(self, expr: sympy.Expr) -> sympy.Expr:
        """With the held unknowns in place, where 0 ln 0 is 0, and each kink on the side that the solution takes."""

        def side(switch: sympy.Basic) -> sympy.Basic:
            if not switch.free_symbols <= own:
                raise NoExpansion("an average has a kink or a jump that moves with the solution")
            return resolved(switch, int(sympy.sign(self._values(gaps(switch)[0], 3)[1])))

        own, infinite = {self.box.control.symbol, *(self.box.axes[k].symbol for k in self.free)}, sympy.Dummy()
        expr = plain(expr).replace(sympy.log, lambda u: infinite if u.xreplace(self._held) == 0 else sympy.log(u))
        expr = expr.xreplace(self._held)
        if expr.has(infinite, *NO_VALUE, *STAIRS):
            raise NoExpansion("a formula is singular where the solution lies")
        while (bent := expr.replace(lambda e: isinstance(e, SWITCHES) and e.has(*own), side)) != expr:
            expr = bent
        return expr

    def unknown(self, axis: Axis) -> Unknown:
        """A limit is taken out if it is an end or a simple fraction. Any other is left for y to find."""
        values, name = self._values(axis.symbol, self._digits), axis.symbol.name
        fractions = (Rational(values[1]).limit_denominator(10**k) for k in (0, 1, 2) if 1e-9 < abs(values[1]) < 1e3)
        for limit in (*(end for end in (axis.low, axis.high) if end.is_finite), *fractions, None):
            far, close = (value - sympy.N(limit or 0, self._digits) for value in values)
            if limit is not None and abs(close) <= abs(values[1]) / 10 ** (
                self._digits - 5
            ):  # any power will do, since y starts at zero
                return Unknown(axis.symbol, limit, S.One, Guess(f"c_{name}", 0, 1e-9))
            slope = float(sympy.log(far / close)) / math.log(_RATIO) if far * close > 0 else math.inf
            power = Rational(slope).limit_denominator(_MAX_ROOT) if abs(slope) < _MAX_POWER else S.Zero
            if abs(power - slope) < 0.01 and (limit is None or power > 0):
                far, y = (x / d**power for x, d in zip((far, close), self._distances, strict=True))
                guess = Guess(name if power == 0 else f"c_{name}", float(y), float(abs(far - y) + abs(y) / 1000))
                return Unknown(axis.symbol, limit or S.Zero, power, guess)
        raise NoExpansion(f"{axis.symbol} does not vary as a power there")

    def require_no_jump(self, quantity: Quantity) -> None:
        if self.box.control.low < self._at < self.box.control.high:
            far, close = self._values(quantity, 15)
            before, just = (sympy.Float(self._state(-d).value(quantity, 15)) for d in self._distances)
            if abs(close - just) > 100 * (abs(far - close) + abs(before - just)) + 1e-12 * abs(close):
                raise NoExpansion("it jumps there")

    def require_agreement(self, quantity: Quantity, found: Mapping[int, sympy.Expr], root: int) -> None:
        """The error, as a share of the last term, must fall at least as fast as x does."""
        first, last = min(found, default=0), max(found, default=0)
        digits = int((last - first) / root * -sympy.log(self._distances[1], 10)) + 12
        numbers = {k: sympy.Float(value_at(c, {}, digits), digits) for k, c in found.items()}
        shares = []
        for distance, value in zip(self._distances, self._values(quantity, digits), strict=True):
            parts = [c * sympy.N(distance ** Rational(k, root), digits) for k, c in numbers.items()]
            shares.append(abs((value - sum(parts)) / (parts[-1] if parts else 1)))
        if shares[1] > 1.5 * shares[0] * _RATIO ** (-1 / root) + 1e-8:
            raise NoExpansion("the series that the equations give is not confirmed by their numerical solution")
