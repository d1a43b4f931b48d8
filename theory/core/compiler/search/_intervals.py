"""Interval arithmetic on pairs of MPFR numbers, whose exponents reach 1e9 and whose precision is free.

All of it runs inside `precision(bits)`, which rounds up; a lower end is the negative of an upper one.
"""

import functools
from collections.abc import Callable
from typing import Any

import gmpy2
import sympy
from gmpy2 import mpfr
from mpmath import libmp

from ...arithmetic import Mpf, digits_arithmetic

Real = Any  # gmpy2 has no annotations
Interval = tuple[Real, Real]
INF, NIL, UNIT = mpfr("inf"), mpfr(0), mpfr(1)
ZERO, ONE, LINE, SIGNS = (NIL, NIL), (UNIT, UNIT), (-INF, INF), (-UNIT, UNIT)


def precision(bits: int) -> gmpy2.context:
    return gmpy2.context(precision=bits, round=gmpy2.RoundUp)


def bits() -> int:
    return int(gmpy2.get_context().precision)


def point(x: Real) -> Interval:
    """Around a rational, a float or an MPFR number."""
    return -mpfr(-x), mpfr(x)


def from_mpmath(x: Mpf) -> Real:
    """Exactly, as far as the exponent allows."""
    sign, mantissa, exponent, length = x._mpf_
    if not mantissa:
        return mpfr(float(x))
    with precision(max(length, 2)):
        return gmpy2.mul_2exp(mpfr(-mantissa if sign else mantissa), max(-(2**30), min(int(exponent), 2**30)))


def to_rational(x: Real) -> sympy.Rational:
    return sympy.Rational(*map(int, x.as_integer_ratio()))


def to_mpmath(x: Real) -> Mpf:
    """Exactly."""
    exact = libmp.from_man_exp(*map(int, x.as_mantissa_exp())) if gmpy2.is_regular(x) else libmp.from_float(float(x))
    return digits_arithmetic(15).ctx.make_mpf(exact)


def add(a: Interval, b: Interval) -> Interval:
    return -(-a[0] - b[0]), a[1] + b[1]


def negative(a: Interval) -> Interval:
    return -a[1], -a[0]


def product(x: Real, y: Real) -> Real:
    """An infinite end stands for large finite numbers, so zero wins."""
    return x * y if x and y else NIL


def times(a: Interval, b: Interval) -> Interval:
    (p, q), (r, s) = a, b
    if p >= 0 and r >= 0:
        return -product(-p, r), product(q, s)
    if q <= 0 and p < 0:
        return negative(times((-q, -p), b))
    if s <= 0 and r < 0:
        return negative(times(a, (-s, -r)))
    return -max(product(-p, s), product(q, -r)), max(product(p, r), product(q, s))


def reciprocal(a: Interval) -> Interval:
    low, high = a
    if low < 0 < high or low == high == 0:
        return LINE
    return -(-1 / high) if high else -INF, 1 / low if low else INF


def absolute(a: Interval) -> Interval:
    return least(a), most(a)


def most(a: Interval) -> Real:
    """The largest size in the interval."""
    return max(-a[0], a[1])


def least(a: Interval) -> Real:
    return max(a[0], -a[1], NIL)


def width(a: Interval) -> Real:
    return a[1] - a[0]


def hull(*parts: Interval) -> Interval:
    return min(part[0] for part in parts), max(part[1] for part in parts)


def meet(a: Interval, b: Interval) -> Interval:
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return (low, high) if low <= high else (high, low)


def around(rounded_up: Real) -> Interval:
    return gmpy2.next_below(rounded_up) if rounded_up.rc else rounded_up, rounded_up


@functools.lru_cache(maxsize=4096)
def _at(f: Callable[[Real], Real], x: Real, bits: int) -> Interval:
    """Remembered, since neighbouring cells share their ends."""
    return around(f(x))


def monotone(f: Callable[[Real], Real], a: Interval) -> Interval:
    """The range of an MPFR function that only rises or only falls."""
    return hull(_at(f, a[0], bits()), _at(f, a[1], bits()))


def exp(a: Interval) -> Interval:
    return monotone(gmpy2.exp, a)


def power(a: Interval, exponent: gmpy2.mpq) -> Interval:
    """To a rational power. Unless that is whole, the interval must not be negative."""
    if exponent < 0:
        return reciprocal(power(a, -exponent))
    if exponent.denominator > 2**20:
        return exp(times(monotone(gmpy2.log, a), point(exponent)))
    if exponent.denominator > 1:
        a = hull(*(around(gmpy2.rootn(x, int(exponent.denominator))) for x in a))
    whole = int(exponent.numerator)
    low, high = a if whole % 2 else absolute(a)
    return around(low**whole)[0], high**whole


def wave(f: Callable[[Real], Real], crest: float, a: Interval) -> Interval:
    """The range of the sine or the cosine, which is 1 at `crest` turns."""
    if not width(a) < 7 or most(a) > 2 ** (bits() - 8):
        return SIGNS
    pi = around(gmpy2.const_pi())
    turns = add(times(a, reciprocal(add(pi, pi))), point(-crest))
    low, high = monotone(f, a)
    has_crest, has_trough = (gmpy2.rint_ceil(x[0]) <= x[1] for x in (turns, add(turns, point(0.5))))
    return -UNIT if has_trough else low, UNIT if has_crest else high


def by_mpmath(name: str, *first: int) -> Callable[[Interval], Interval]:
    """The range of a monotone function that MPFR lacks."""

    def at(x: Real) -> Interval:
        arithmetic = digits_arithmetic(bits() // 3 + 10)
        value = from_mpmath(arithmetic.ctx.mpf(arithmetic.function(name)(*first, arithmetic.number(to_mpmath(x)))))
        if gmpy2.is_nan(value):
            return LINE
        return (gmpy2.next_below(-mpfr(-value)), gmpy2.next_above(mpfr(value))) if value else ZERO

    return lambda a: hull(at(a[0]), at(a[1]))
