"""How long a formula is on the page, by which the shortest of equal forms is chosen."""

import functools
import math
from collections.abc import Iterable

import sympy
from sympy import S

from ..symbolic import Average

_MINUS = 0.25  # more than a plus, so that a mirrored form with fewer of them wins
_STACKED = 4  # for a fraction in an argument, an exponent or a root, which makes the whole line tall
_MAX_TERMS = 120  # that multiplying out may give


@functools.lru_cache(maxsize=8192)
def size(expr: sympy.Basic) -> float:
    """About the number of letters, signs and brackets."""
    if expr.is_Rational:
        return _digits(expr.p) + (expr.q != 1) * (1 + _digits(expr.q)) + (expr.p < 0) * (1 + _MINUS)
    if expr.is_Add:
        negative = [bool(x.as_coeff_Mul()[0].is_negative) for x in expr.args]
        return sum(map(size, expr.args)) + len(negative) - sum(negative) - (not all(negative))
    if expr.is_Mul or expr.is_Pow:
        return _product_size(expr)
    if isinstance(expr, Average):
        return 3 + _bracketed(expr.args[0])
    if expr.func is sympy.exp:
        return 1 + size(expr.exp) + _STACKED * _divides(expr.exp)
    return 1 + sum(1 + size(x) + _STACKED * _divides(x) for x in expr.args)


def _divides(expr: sympy.Basic) -> bool:
    powers = (x for x in sympy.Mul.make_args(expr) if x.is_Pow)
    return any(x.exp.is_negative if x.base.is_Add else _divides(x.base) for x in powers)


def _digits(whole: int) -> int:
    return 1 + int(math.log10(abs(whole) or 1))


def _bracketed(expr: sympy.Basic) -> float:
    return size(expr) + 1.5 * expr.is_Add


def _product_size(expr: sympy.Expr) -> float:
    number, factors = expr.as_coeff_mul()
    total = (abs(number.p) != 1) * _digits(number.p) + (number.q != 1) * _digits(number.q)
    divides = number.q != 1
    for factor in factors:
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        total += _STACKED * _holds_fraction(base, power)
        if power.is_Rational and power < 0:
            divides, power = True, -power
        total += size(base) + 1 if power is S.Half else _bracketed(base) + (power != 1) * size(power)
    return float(total + divides + (number.p < 0) * (1 + _MINUS))


def _holds_fraction(base: sympy.Expr, power: sympy.Expr) -> bool:
    """Whether a root holds a fraction of numbers, or a denominator a fraction of letters."""
    if not (base.is_Add and power.is_Rational):
        return False
    divided = any(
        x.is_Pow and x.exp == -1 and x.base.is_Symbol for term in base.args for x in sympy.Mul.make_args(term)
    )
    return bool((power.q != 1 and base.as_coeff_Add(rational=True)[0].q != 1) or (power < 0 and divided))


def shortest(forms: Iterable[sympy.Expr]) -> sympy.Expr:
    """The first of the shortest."""
    return min(forms, key=size)


def is_expandable(expr: sympy.Basic) -> bool:
    """Whether it may be multiplied out or factored, which for a high power would take without end."""
    return _terms(expr) <= _MAX_TERMS


@functools.lru_cache(maxsize=8192)
def _terms(expr: sympy.Basic) -> float:
    """A bound on their number, once it is over one denominator."""
    if expr.is_Add:
        below = {x.base for term in expr.args for x in sympy.Mul.make_args(term) if x.is_Pow and x.exp.is_negative}
        return float(sum(map(_terms, expr.args)) * math.prod(map(_terms, below)) ** 0.5)
    if expr.is_Mul:
        return math.prod(map(_terms, expr.args))
    if expr.is_Pow and expr.exp.is_Rational:
        return (
            math.inf if max(abs(expr.exp.p), expr.exp.q) > 12 else min(_terms(expr.base), 1e9) ** float(abs(expr.exp))
        )
    return 1
