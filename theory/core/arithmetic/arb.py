"""Arrays of Arb's balls, on which the integrands of many-digit quadrature run.

A ball covers rounding alone, not the error of a quadrature rule, so nothing here is a proof.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import sympy
from flint import arb, fmpq
from mpmath import libmp

from .backends import Digits, Plain, digits_arithmetic
from .precision import working_precision
from .progression import Progression, upper_tail
from .protocol import Array, Gradient, Mpf, Numbers, Scalar

Found = TypeVar("Found")
_GUARD_BITS = 48  # for the recurrences, whose rounding grows with the square of their length
_METHODS = "exp expm1 log log1p sqrt sin cos tan sinh cosh tanh sech asin acos atan asinh acosh atanh erf erfc"
_UNARY = {name: np.frompyfunc(getattr(arb, name), 1, 1) for name in _METHODS.split()}
_larger, _smaller = np.frompyfunc(arb.max, 2, 1), np.frompyfunc(arb.min, 2, 1)
midpoints = np.frompyfunc(arb.mid, 1, 1)
_FUNCTIONS: dict[str, Callable[..., Numbers]] = {
    **_UNARY,
    "power": operator.pow,
    "Abs": abs,
    "Max": lambda *args: functools.reduce(_larger, args),
    "Min": lambda *args: functools.reduce(_smaller, args),
    "sign": np.frompyfunc(arb.sgn, 1, 1),
}


class Imprecise(ArithmeticError):
    """Balls have grown too wide, or have no value."""


class Arb(Plain):
    """Balls with some bits to spare, at work for one `Digits`. Use it through `on_arb`, which sets the precision."""

    dtype: np.dtype = np.dtype(object)

    def __init__(self, served: Digits, spare: int) -> None:
        self.served, self.digits, self.bits = served, served.digits, served.ctx.prec + spare
        self.eps, self.tiny = arb((1, -served.ctx.prec)), arb(0)
        self.number = functools.lru_cache(maxsize=1024, typed=True)(self._number)
        self._convert = np.frompyfunc(lambda x: x if isinstance(x, arb) else arb(x), 1, 1)
        self._finite = np.frompyfunc(arb.is_finite, 1, 1)

    @property
    def finer(self) -> Digits:
        return digits_arithmetic(libmp.prec_to_dps(self.bits))

    def _number(self, value: sympy.Expr | Scalar) -> arb:
        if isinstance(value, sympy.Rational):
            return arb(fmpq(int(value.p), int(value.q)))
        if value is sympy.pi:
            return arb.pi()
        return arb(self.finer.number(value)) * arb(1, fmpq(16, 2**self.bits))

    def array(self, values: object) -> Array:
        return np.asarray(self._convert(np.asarray(values, dtype=object)), dtype=object)

    def finite(self, x: Numbers) -> np.ndarray:
        return np.asarray(self._finite(written_out(x)), dtype=bool)

    def reciprocal(self, x: Numbers) -> Numbers:
        return arb(1) / written_out(x)

    def integer_power(self, x: Numbers, exponent: int) -> Numbers:
        """By products, since Arb's power of a ball around zero has no value."""
        if exponent < 2:
            return x if exponent else arb(1)
        root = self.integer_power(x, exponent // 2)
        return root * root * x if exponent % 2 else root * root

    def exp(self, x: Numbers) -> Numbers:
        return x.exp() if isinstance(x, Progression) else _UNARY["exp"](x)

    def upper_tail(self, x: Numbers) -> Numbers:
        return upper_tail(x)

    def log_upper_tail(self, x: Numbers) -> Numbers:
        """Far out, the ball of H holds zero. There two terms of its asymptotic series are exact."""
        found, edge = _UNARY["log"](upper_tail(x)), arb((1, self.bits // 4 + 1))

        def mended(value: arb, x: arb) -> arb:
            return -x * x / 2 - (x * (2 * arb.pi()).sqrt()).log() - 1 / (x * x) if x > edge else value

        return found if self.finite(found).all() else np.frompyfunc(mended, 2, 1)(found, written_out(x))

    def function(self, name: str) -> Callable[..., Numbers]:
        if name == "exp":
            return self.exp
        if name in _FUNCTIONS:
            return lambda *args: _FUNCTIONS[name](*map(written_out, args))
        return lambda *args: self.by_mpmath(lambda *given: [self.finer.function(name)(*given)], args)[0]

    def apply(self, func: sympy.FunctionClass, *args: Numbers, gradient: Gradient | None = None) -> Numbers:
        if hasattr(func, "_on_arb"):
            return func._on_arb(self, *args)  # noqa: SLF001 - a hook of our functions, hidden as SymPy's are
        if hasattr(func, "_numeric"):
            return self.by_mpmath(lambda *given: [self.finer.apply(func, *given)], args)[0]
        return self.function(func.__name__)(*args)

    def by_mpmath(self, work: Callable[..., Sequence[Numbers]], args: Sequence[Numbers]) -> list[Numbers]:
        """What Arb lacks. The radii are lost on the way, so they must be negligible."""

        def midpoint(x: arb) -> Mpf:
            if not x.rad() <= self.eps * (abs(x.mid()) + 1):
                raise Imprecise
            return to_mpmath(x, finer)

        finer = self.finer
        given = [np.frompyfunc(midpoint, 1, 1)(written_out(x)) for x in args]
        return [self.array(x)[()] for x in work(*given)]

    def inverse(self, matrices: Array) -> Array:
        return self.by_mpmath(lambda given: [self.finer.inverse(given)], [matrices])[0]

    def rounded_off(self, total: arb, size: arb) -> Mpf:
        """A sum of terms of this total size, as a number of the `Digits` served."""
        if not total.rad() <= 4 * self.eps * abs(size.mid()):
            raise Imprecise
        return to_mpmath(total, self.served)


def on_arb(plain: Digits, work: Callable[[Arb], Found]) -> Found | None:
    """What `work` gives, with more bits if it cancels; or None, and then mpmath must do it."""
    for spare in (_GUARD_BITS, 2 * _GUARD_BITS + plain.ctx.prec) if plain.uses_arb else ():
        balls = _serving(plain, spare)
        try:
            with working_precision(balls.bits):
                return work(balls)
        except Imprecise:
            continue
    return None


_serving = functools.lru_cache(maxsize=256)(Arb)


def written_out(x: Numbers) -> Numbers:
    """A ball or an array of them, also for a progression."""
    return x.values if isinstance(x, Progression) else x


def to_mpmath(x: arb, plain: Digits) -> Mpf:
    """The midpoint."""
    if not x.is_finite():
        return plain.ctx.nan
    mantissa, exponent = x.mid().man_exp()
    return plain.ctx.make_mpf(libmp.from_man_exp(int(mantissa), int(exponent), plain.ctx.prec, "n"))


def log_sizes(balls: Iterable[arb]) -> list[float]:
    """The logarithm of the most that each can be in size, which a double holds where it cannot hold the ball."""
    with working_precision(53):
        found = [-math.inf if x.is_zero() else float(x.abs_upper().log()) for x in balls]
    if not all(x < math.inf for x in found):
        raise Imprecise
    return found
