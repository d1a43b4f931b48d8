"""The numbers of an on-line rule: its equations, integrated from the start."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from sympy import atan, cos, cosh, cot, exp, pi, sin, sinh, tan, tanh

from ..core import ode
from ..core.arithmetic import FLOATS, Digits, Floats
from ..core.average import Average
from ..core.digits import confirmed, numbers
from ..core.errors import PrecisionError
from ..core.methods import Columns, Exact, Method
from ..core.program import compiled
from ..core.special import phi
from ..core.symbols import Label, alpha, margin, theta
from .equations import C, Flow, length

START_OVERLAP = Label("start_overlap", "R_0", real=True)
START_LENGTH = Label("start_length", r"\ell_0", positive=True)
QUADRATURE_DIGITS = 30
_QUADRATURE_REACH = 80  # -ln(theta); quadrature slows as the angle shrinks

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
_START = (sympy.atanh(START_OVERLAP), sympy.log(START_LENGTH))
_AT_START = {theta: sympy.acos(START_OVERLAP), length: START_LENGTH}


class Trajectory(Method):
    """Evaluates `observable`, a function of theta and the length, along the solution of a flow."""

    def __init__(self, flow: Callable[[], Flow], observable: sympy.Expr, final_angle: Callable[[Exact], Any]) -> None:
        self._flow, self._observable, self._final_angle = flow, observable, final_angle
        self._read = compiled((_y, _z), observable.xreplace(_COORDINATES))

    @functools.cached_property
    def _rates(self) -> list[sympy.Expr]:
        flow = self._flow()
        rates = (-flow.angle / sin(theta), flow.length / length)
        return [
            sympy.expand_mul(rate.xreplace(flow.averages), deep=False).xreplace(_COORDINATES)
            for rate in map(sympy.expand, rates)
        ]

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

    def digits(self, values: Exact, digits: int) -> Any:
        if values[alpha] == 0:
            return self._observable.subs(_AT_START).subs(values)
        if values[alpha] == sympy.oo:
            if self._observable.has(length) or (angle := self._final_angle(values)) is None:
                raise PrecisionError("its limit is not known; ask for a large alpha, up to 1e30")
            return self._observable.subs(theta, angle)
        if digits > QUADRATURE_DIGITS and self._needs_quadrature:
            raise ValueError(f"digits={digits}: a rule that needs quadrature gives at most {QUADRATURE_DIGITS}")
        symbols = tuple(symbol for symbol in values if symbol != alpha)
        given = functools.cache(lambda arithmetic: numbers([values[symbol] for symbol in symbols], arithmetic))
        rates = self._bound(symbols, given)

        def compute(arithmetic: Digits) -> Any:
            def vouch(time: Any, state: Any) -> None:
                if not self._converges(symbols, given(FLOATS), FLOATS.array([time]), FLOATS.array(state)[:, None]):
                    raise PrecisionError("the mean square of the modulation diverges, or defeats the quadrature")

            start = compiled(symbols, *_START)(arithmetic, *given(arithmetic))
            (time,) = numbers([values[alpha]], arithmetic)
            vouch(0, start)
            end = ode.in_digits(rates, start, time, arithmetic)
            vouch(time, end)
            return self._read(arithmetic, *end)[0]

        return confirmed(compute, digits, max_extra=45)

    def _bound(self, symbols: tuple[sympy.Symbol, ...], given: Callable[[Floats], Sequence[Any]]) -> ode.Rates:
        program = compiled((alpha, _y, _z, *symbols), *self._rates)

        def rates(arithmetic: Floats, time: Any, y: Any, z: Any) -> Sequence[Any]:
            if self._needs_quadrature and not np.abs(y).max() < _QUADRATURE_REACH:
                return [y * np.nan] * 2
            return program(arithmetic, time, y, z, *given(arithmetic))

        return rates

    def _in_floats(
        self, symbols: tuple[sympy.Symbol, ...], row: np.ndarray, times: np.ndarray, second_opinion: bool
    ) -> np.ndarray:
        start = compiled(symbols, *_START)(FLOATS, *row)
        if not self._converges(symbols, row, np.zeros(1), FLOATS.array(start)[:, None]):
            return times * np.nan
        states = ode.in_floats(self._bound(symbols, lambda _: list(row)), start, times, second_opinion)
        sound = second_opinion or self._converges(symbols, row, times, states)
        return self._read(FLOATS, *states)[0] if sound else times * np.nan

    def _converges(self, symbols: tuple[sympy.Symbol, ...], row: Any, times: np.ndarray, states: np.ndarray) -> bool:
        """Quadrature gives a number even for a divergent average, but then another one on stretched nodes."""
        reached, stretch = np.isfinite(states).all(axis=0), sympy.Rational(11, 10)
        weight = sympy.powsimp(phi(stretch * margin) / phi(margin))
        for integral in self._flow().averages[C].xreplace(_COORDINATES).atoms(Average) if reached.any() else ():
            stretched = stretch * integral.args[0].subs(margin, stretch * margin) * weight
            program = compiled((alpha, _y, _z, *symbols), integral, Average(stretched, margin))
            one, other = program(FLOATS, times[reached], *states[:, reached], *row)
            if not np.allclose(one, other, rtol=1e-12, atol=1e-250):
                return False
        return True
