"""The range of the control or of an unknown, and the coordinate over all reals in which the solver moves on it."""

import functools
from dataclasses import dataclass

import numpy as np
import sympy
from sympy import S

from ..core import Arithmetic, Numbers, Program, Sigmoid, compiled

_U = sympy.Dummy("u", real=True)


@dataclass(frozen=True)
class Range:
    """A symbol between two ends. Its coordinate is the logarithm of the distance from a finite end."""

    symbol: sympy.Symbol
    low: sympy.Expr = S.Zero
    high: sympy.Expr = S.Infinity

    def __post_init__(self) -> None:
        vars(self).update(low=sympy.S(self.low), high=sympy.S(self.high))

    def stretched(self, u: sympy.Expr) -> sympy.Expr:
        """The value at the coordinate u."""
        low, high = self.low, self.high
        if low.is_infinite:
            return sympy.sinh(u) if high.is_infinite else high - sympy.exp(-u)
        if high.is_infinite:
            return low + sympy.exp(u)
        return high * sympy.tanh(u / 2) if low == -high else low * Sigmoid(-u) + high * Sigmoid(u)

    def unstretched(self, x: sympy.Expr) -> sympy.Expr:
        """The coordinate of the value x."""
        if self.low.is_infinite and self.high.is_infinite:
            return sympy.asinh(x)
        above = 0 if self.low.is_infinite else sympy.log(x - self.low)
        return above - (0 if self.high.is_infinite else sympy.log(self.high - x))

    def value(self, arithmetic: Arithmetic, coordinate: Numbers) -> Numbers:
        return self._programs[0](arithmetic, coordinate)[0]

    def coordinate(self, arithmetic: Arithmetic, value: Numbers) -> Numbers:
        return self._programs[1](arithmetic, value)[0]

    def shown(self, coordinate: float) -> str:
        """For a message, as in "alpha = 1.245"."""
        return f"{self.symbol} = {float(self.stretched(sympy.Float(np.clip(coordinate, -700, 700)))):.4g}"

    @functools.cached_property
    def _programs(self) -> tuple[Program, Program]:
        return compiled((_U,), self.stretched(_U)), compiled((_U,), self.unstretched(_U))
