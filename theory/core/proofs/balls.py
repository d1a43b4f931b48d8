"""The functions that a proof knows, on real balls. Outside its domain each gives a ball that is not finite."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import sympy
from flint import arb

from ..symbolic import H, phi

Factor = TypeVar("Factor", bound=Any)


class Between(sympy.Function):
    """`Between(a, b, b - a)` is H(a) - H(b). The difference is given too, since balls would not cancel in it."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return (-phi(self.args[0]), phi(self.args[1]), sympy.S.Zero)[argindex - 1]


def plus_or_minus(size: arb) -> arb:
    return size * arb(0, 1)


def whole(x: arb | None) -> int | None:
    """The integer that a ball is exactly, if any."""
    return int(x.unique_fmpz()) if x is not None and x.is_exact() and x.is_integer() else None


def repeated(x: Factor, times: int) -> Factor:
    """A positive power by products, since Arb's own has no value on a ball that holds zero."""
    if times == 1:
        return x
    half = repeated(x, times // 2)
    return half * half * x if times % 2 else half * half


def _power(x: arb, exponent: arb) -> arb:
    if (n := whole(exponent)) is None:
        return x**exponent if x > 0 else x if x.is_zero() and exponent > 0 else arb.nan()
    if abs(n) > 4 and not x.contains(0):
        return x**n
    return repeated(x if n > 0 else 1 / x, abs(n)) if n else arb(1)


def upper_tail(x: arb) -> arb:
    if x > 1000:  # where Arb's erfc would only say that it is tiny
        square = x * x / 2
        return (-square).exp() * square.hypgeom_u(0.5, 0.5) * arb.pi().rsqrt() / 2
    return (x * arb(2).rsqrt()).erfc() / 2


def _between(a: arb, b: arb, width: arb) -> arb:
    return upper_tail(-b) - upper_tail(-a) if a + b < 0 else upper_tail(a) - upper_tail(b)


def _binomial(n: arb, k: arb) -> arb:
    top, bottom = whole(n), whole(k)
    if top is not None and bottom is not None and 0 <= bottom <= top < 2**60:
        return arb.bin_uiui(top, bottom)
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _inside(function: Callable[[arb], arb], low: float, high: float) -> Callable[[arb], arb]:
    """The function on an open interval, where it is real and analytic."""
    return lambda x: function(x) if x > low and (high == float("inf") or x < high) else arb.nan()


ARITHMETIC: dict[type, Callable[..., Any]] = {
    sympy.Add: lambda *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda *factors: functools.reduce(operator.mul, factors),
}
FUNCTIONS: dict[type, Callable[..., arb]] = ARITHMETIC | {
    sympy.Pow: _power,
    sympy.exp: arb.exp,
    sympy.log: arb.log,
    H: upper_tail,
    Between: _between,
    sympy.erf: arb.erf,
    sympy.sin: arb.sin,
    sympy.cos: arb.cos,
    sympy.sinh: arb.sinh,
    sympy.cosh: arb.cosh,
    sympy.tanh: arb.tanh,
    sympy.atan: arb.atan,
    sympy.asinh: arb.asinh,
    sympy.asin: _inside(arb.asin, -1, 1),
    sympy.acos: _inside(arb.acos, -1, 1),
    sympy.erfinv: _inside(arb.erfinv, -1, 1),
    sympy.gamma: arb.gamma,
    sympy.loggamma: _inside(arb.lgamma, 0, float("inf")),
    sympy.binomial: _binomial,
}
CONSTANTS: dict[sympy.Expr, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
}
