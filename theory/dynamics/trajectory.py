"""The numbers of an on-line rule: its equations, integrated from the start."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import sympy
from sympy import atan, cos, cosh, cot, exp, pi, sin, sinh, tan, tanh

from ..core import Average, Columns, Exact, Method, PrecisionError, Program, alpha, compiled, numbers, ode, phi, theta
from ..core.arithmetic import FLOATS, Arithmetic, Array, Digits, Mpf, Numbers, Scalar, confirmed
from .equations import C, Flow
from .variables import START_LENGTH, START_OVERLAP, length
from .watch import Values, Watch

QUADRATURE_DIGITS = 30
_QUADRATURE_REACH = 80  # -ln(theta); quadrature slows as the angle shrinks
_LENGTH_REACH = 230  # |ln(length)|; beyond, its square times a small average may underflow unnoticed

# With y = atanh(R) and z = ln(length), an absolute error is a relative one in both epsilon and the length.
_y, _z = sympy.Dummy("y", real=True), sympy.Dummy("z", real=True)
_COORDINATES = {
    sin(theta): 1 / cosh(_y),
    cos(theta): tanh(_y),
    cot(theta): sinh(_y),
    tan(theta): 1 / sinh(_y),
    pi - theta: 2 * atan(exp(_y)),
    theta: 2 * atan(exp(-_y)),
    length: exp(_z),
}
_START = (sympy.atanh(START_OVERLAP), sympy.log(START_LENGTH), sympy.S.Zero)
_AT_START = {theta: sympy.acos(START_OVERLAP), length: START_LENGTH}


class Trajectory(Method):
    """Evaluates `observable`, a function of theta and the length, along the solution of a flow.

    A user's rule has a `watch`. Its feature rate, unless zero, drives a third variable that shortens the steps.
    """

    def __init__(
        self,
        flow: Callable[[], Flow],
        observable: Callable[[], sympy.Expr],
        final_angle: Callable[[Exact], sympy.Expr | None],
        watch: Watch | None,
    ) -> None:
        self._flow, self._observable, self._final_angle, self._watch = flow, observable, final_angle, watch

    @functools.cached_property
    def _read(self) -> Program:
        return compiled((_y, _z), self._observable().xreplace(_COORDINATES))

    @functools.cached_property
    def _rates(self) -> list[sympy.Expr]:
        flow = self._flow()

        def term_by_term(rate: sympy.Expr, factor: sympy.Expr) -> Iterator[sympy.Expr]:
            """So that powers of the length cancel before they can overflow."""
            for term in sympy.Add.make_args(rate):
                name = next((name for name in flow.averages if term.has(name)), sympy.S.One)
                yield from (term / name * factor * x for x in sympy.Add.make_args(flow.averages.get(name, name)))

        rates = [sympy.Add(*term_by_term(*x)) for x in ((flow.angle, -1 / sin(theta)), (flow.length, 1 / length))]
        if self._watch and self._watch.feature_rate != 0:
            rates.append(self._watch.feature_rate / (1 + alpha))
        return [rate.xreplace(_COORDINATES) for rate in rates]

    def _start(self, symbols: tuple[sympy.Symbol, ...], arithmetic: Arithmetic, row: Sequence[Scalar]) -> list[Scalar]:
        return compiled(symbols, *_START[: len(self._rates)])(arithmetic, *row)

    @functools.cached_property
    def _needs_quadrature(self) -> bool:
        return any(rate.has(Average) for rate in self._rates)

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        symbols = tuple(symbol for symbol in columns if symbol != alpha)
        rows, which = np.unique(np.column_stack([columns[s] for s in symbols]), axis=0, return_inverse=True)
        found = np.full(size, np.nan)
        for index, row in enumerate(rows):
            chosen = which.ravel() == index
            times = columns[alpha][chosen]
            first = self._in_floats(symbols, row, times, second_opinion=False)
            if np.isfinite(first).any():
                # Moving the arguments by more than their rounding also exposes a sensitive solution.
                moved = row * (1 + FLOATS.eps * np.resize([4, -4, 8, -8, 12, -12], len(row)))
                second = self._in_floats(symbols, moved, np.where(np.isnan(first), times.min(), times), True)
                with np.errstate(invalid="ignore"):
                    sure = (np.abs(first - second) <= 2e-13 * np.abs(first)) & (np.abs(first) > 1e-280)
                found[chosen] = np.where(sure & np.isfinite(first), first, np.nan)
        return found

    def digits(self, values: Exact, digits: int) -> Mpf | sympy.Expr:
        if values[alpha] == 0:
            return self._observable().subs(_AT_START).subs(values)
        if values[alpha] == sympy.oo:
            if self._observable().has(length) or (angle := self._final_angle(values)) is None:
                raise PrecisionError("its limit is not known; ask for a large alpha, up to 1e30")
            return self._observable().subs(theta, angle)
        if digits > QUADRATURE_DIGITS and self._needs_quadrature:
            raise ValueError(f"digits={digits}: a rule that needs quadrature gives at most {QUADRATURE_DIGITS}")
        symbols = tuple(symbol for symbol in values if symbol != alpha)
        given = functools.cache(lambda arithmetic: numbers([values[symbol] for symbol in symbols], arithmetic))
        rates = self._bound(symbols, given)

        def compute(arithmetic: Digits) -> Mpf:
            def vouch(time: Scalar, state: Array | list[Scalar]) -> None:
                if not self._sound(symbols, given(FLOATS), FLOATS.array([time]), FLOATS.array(state)[:, None]):
                    raise PrecisionError(
                        "an average of the modulation is not real, diverges, or defeats the quadrature"
                    )

            start = self._start(symbols, arithmetic, given(arithmetic))
            (time,) = numbers([values[alpha]], arithmetic)
            vouch(self._soon(float(time)), start)
            end = ode.in_digits(rates, start, time, arithmetic, self._hazards(values, arithmetic.digits, float(time)))
            vouch(time, end)
            return self._read(arithmetic, *end[:2])[0]

        if self._observable() == cos(theta) and self._stays_across(values):
            # No precision can confirm a zero. But the solution must exist.
            Trajectory(self._flow, lambda: theta, self._final_angle, self._watch).digits(values, 1)
            return sympy.S.Zero
        return confirmed(compute, digits, max_extra=25 if self._needs_quadrature else 45)

    def _stays_across(self, values: Exact) -> bool:
        """Whether the overlap starts at zero and has no reason to leave, as when the modulation is odd."""
        fixed = {symbol: value for symbol, value in values.items() if symbol != alpha}
        return bool(values[START_OVERLAP] == 0 and self._rates[0].subs({**fixed, _y: 0}) == 0)

    def _hazards(self, values: Values, digits: int, until: float) -> ode.Hazards:
        return self._watch.hazards(values, digits, until) if self._watch else ode.NO_HAZARDS

    def _soon(self, end: float) -> float:
        """The start, or just after it if a schedule may be singular there."""
        return min(end, 1) * 1e-9 if self._watch and self._watch.has_schedule else 0

    def _marked(self, formula: sympy.Expr, symbols: tuple[sympy.Symbol, ...], row: Numbers) -> sympy.Expr:
        """With the marks that the search finds for these parameters."""
        if not (self._watch and formula.has(Average)):
            return formula
        marks = self._watch.marks(dict(zip(symbols, map(float, row), strict=True))).xreplace(_COORDINATES)
        return formula if marks == 1 else formula.replace(Average, lambda f, x: Average(f * marks, x))

    def _bound(self, symbols: tuple[sympy.Symbol, ...], given: Callable[[Arithmetic], Sequence[Scalar]]) -> ode.Rates:
        marked = (self._marked(rate, symbols, given(FLOATS)) for rate in self._rates)
        program = compiled((alpha, _y, _z, *symbols), *marked)
        widest = _QUADRATURE_REACH if self._needs_quadrature else np.inf
        longest = _LENGTH_REACH if any(rate.has(_z) for rate in self._rates) else np.inf

        def rates(arithmetic: Arithmetic, time: Numbers, y: Numbers, z: Numbers, *_: Numbers) -> Sequence[Array]:
            if not (np.abs(y).max() < widest and np.abs(z).max() < longest):
                return [y * np.nan] * len(self._rates)
            return program(arithmetic, time, y, z, *given(arithmetic))

        return rates

    def _in_floats(
        self, symbols: tuple[sympy.Symbol, ...], row: np.ndarray, times: np.ndarray, second_opinion: bool
    ) -> np.ndarray:
        start = self._start(symbols, FLOATS, list(row))
        soon = np.array([self._soon(times.min())])
        if not (second_opinion or self._sound(symbols, row, soon, FLOATS.array(start)[:, None])):
            return times * np.nan
        hazards = self._hazards(dict(zip(symbols, row.tolist(), strict=True)), 15, times.min())
        states = ode.in_floats(self._bound(symbols, lambda _: list(row)), start, times, second_opinion, hazards)
        sound = second_opinion or self._sound(symbols, row, times, states)
        return self._read(FLOATS, *states[:2])[0] if sound else times * np.nan

    def _sound(self, symbols: tuple[sympy.Symbol, ...], row: Numbers, times: np.ndarray, states: np.ndarray) -> bool:
        """Whether the averages converge at these states; a ValueError if the drift or the decay is negative there."""
        flow, inputs, reached = self._flow(), (alpha, _y, _z, *symbols), np.isfinite(states).all(axis=0)
        if not reached.any():
            return True

        def there(*formulas: sympy.Expr) -> list[Scalar]:
            program = compiled(inputs, *(x.xreplace(_COORDINATES) for x in formulas))
            return program(FLOATS, times[reached], *states[:2, reached], *row)

        for name, rate in zip(("drift", "decay"), there(flow.drift, flow.decay), strict=True):
            if np.min(rate) < -1e-14:
                raise ValueError(f"{name} must not be negative, but with these arguments it reaches {np.min(rate):.3g}")
        if not self._needs_quadrature:
            return True
        # Quadrature gives a number even for a divergent average, but then another one on stretched nodes.
        averages = [x / length ** (2 if name == C else 1) for name, x in flow.averages.items()]  # lest they overflow
        averages = [self._marked(x, symbols, row) for x in averages]
        one, other = (
            np.array([np.broadcast_to(value, reached.sum()) for value in there(*formulas)])
            for formulas in (averages, (x.replace(Average, _stretched) for x in averages))
        )
        size = dict(zip(flow.averages, one, strict=True))[C] ** 0.5  # which bounds V and B, where those cancel
        allowed = 1e-12 * abs(one) + 1e-250 + 1e-14 * np.outer([name != C for name in flow.averages], size)
        # Neither sees a pole or a mass far out, nor a feature that has left its mark behind.
        points = np.column_stack([times[reached], *states[:2, reached]])
        for i in np.unique(np.argsort(points[:, 0])[[len(points) // 2, -1]]):
            point = [*points[i].tolist(), *map(float, row)]
            found = self._watch and self._watch.searched(averages, _COORDINATES, inputs, point)
            if found and not np.all(abs(one[:, i] - found) <= allowed[:, i]):
                return False
        return bool(np.all(abs(one - other) <= allowed))


def _stretched(integrand: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """The same average, after a change of variable."""
    stretch = sympy.Rational(11, 10)
    return Average(stretch * integrand.subs(x, stretch * x) * sympy.powsimp(phi(stretch * x) / phi(x)), x)
