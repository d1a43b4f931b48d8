"""Bounds on an integrand over a whole half line, and so on the part of an integral that quadrature leaves out.

With t = edge + u, each part of the formula is held, at every u >= 0, by exp(P(u)) G(u), where P and G are polynomials
whose coefficients are intervals. A step that cannot show its part to be real and smooth all the way gives up.
"""

import itertools
from collections.abc import Callable, Sequence

import sympy
from flint import arb

from ..symbolic import H
from .balls import ARITHMETIC, Between, repeated, upper_tail, whole
from .tape import Tape

Interval = tuple[arb, arb]  # exact ends, since a ball from 0 to 1 would reach a little below 0
Polynomial = list[Interval]  # from the constant term on
_MAX_DEGREE = 64
_ZERO, _ONE = arb(0), arb(1)
_NOUGHT, _SHARE = (_ZERO, _ZERO), (_ZERO, _ONE)


class _Unbounded(ArithmeticError):
    """No bound is known on this half line."""


def _span(*balls: arb) -> Interval:
    if not all(x.is_finite() for x in balls):
        raise _Unbounded
    return min(x.lower() for x in balls), max(x.upper() for x in balls)


def _pairs(p: Polynomial, q: Polynomial) -> list[tuple[Interval, Interval]]:
    return list(itertools.zip_longest(p, q, fillvalue=_NOUGHT))


def _sum(p: Polynomial, q: Polynomial) -> Polynomial:
    return [_span(a[0] + b[0], a[1] + b[1]) for a, b in _pairs(p, q)]


def _hull(p: Polynomial, q: Polynomial) -> Polynomial:
    return [_span(*a, *b) for a, b in _pairs(p, q)]


def _negative(p: Polynomial) -> Polynomial:
    return [_span(-low, -high) for low, high in p]


def _product(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) + len(q) > _MAX_DEGREE:
        raise _Unbounded
    rows = ([_NOUGHT] * k + [_span(*(x * y for x in a for y in b)) for b in q] for k, a in enumerate(p))
    found = next(rows)
    for row in rows:
        found = _sum(found, row)
    return found


def _falls(p: Polynomial) -> bool:
    return all(high <= 0 for _, high in p)


def _rises(p: Polynomial) -> bool:
    return all(low >= 0 for low, _ in p)


def _rate(p: Polynomial) -> arb:
    """A k for which the upper ends, none negative, stay below their constant term times exp(k u)."""
    rates = ((arb.fac_ui(j) * high / p[0][1]).root(j) for j, (_, high) in enumerate(p) if j and high > 0)
    return _span(_ZERO, *rates)[1]


class _OnTail:
    """exp(exponent) factor, where the exponent has no constant term."""

    def __init__(self, factor: Polynomial, exponent: Sequence[Interval] = (), constant: arb | None = None) -> None:
        self.factor, self.exponent, self.constant = factor, list(exponent), constant

    def __add__(self, other: "_OnTail") -> "_OnTail":
        for large, small in ((self, other), (other, self)):
            if _falls(gap := _sum(small.exponent, _negative(large.exponent))):
                part = small.factor if _rises(gap) else _product([_SHARE], small.factor)
                return _OnTail(_sum(large.factor, part), large.exponent)
        both, total = _hull(self.exponent, other.exponent), self.factor + other.factor
        if _rises(total) or _falls(total):  # a weighted mean of two exponentials lies between them
            return _OnTail(_sum(self.factor, other.factor), both)
        parts = (_product([_SHARE], x.factor) for x in (self, other))
        return _OnTail(_sum(*parts), [(high, high) for _, high in both])

    def __mul__(self, other: "_OnTail") -> "_OnTail":
        return _OnTail(_product(self.factor, other.factor), _sum(self.exponent, other.exponent))

    def __neg__(self) -> "_OnTail":
        return _OnTail(_negative(self.factor), self.exponent)

    def polynomial(self) -> Polynomial:
        if not _falls(self.exponent):
            raise _Unbounded
        return self.factor if _rises(self.exponent) else _product([_SHARE], self.factor)

    def ends(self) -> tuple[arb | None, arb | None]:
        """Bounds on all its values; None where there is none."""
        if not _falls(self.exponent):
            return (_ZERO if _rises(self.factor) else None), (_ZERO if _falls(self.factor) else None)
        (low, high), *rest = self.polynomial()
        return (low if _rises(rest) else None), (high if _falls(rest) else None)

    def exp(self) -> "_OnTail":
        if not _falls(self.exponent) and _falls(self.factor):
            return _OnTail([_SHARE])
        (low, high), *rest = self.polynomial()
        least, most = _span(low.exp(), high.exp())
        return _OnTail([(max(least, _ZERO), most)], [_NOUGHT, *rest])

    def log(self) -> "_OnTail":
        (low, high), *rest = self.factor
        if not (low > 0 and _rises(rest)):
            raise _Unbounded
        growth = [(_ZERO, _rate(self.factor))] if rest else []
        return _OnTail(_sum(self.exponent, [_span(low.log(), high.log()), *growth]))

    def reciprocal(self) -> "_OnTail":
        return -(-(-self).log()).exp() if self.factor[0][1] < 0 else (-self.log()).exp()

    def integral(self) -> arb:
        """A bound on the integral of its size."""
        sizes = [(_ZERO, max(low.abs_upper(), high.abs_upper())) for low, high in self.factor]
        if _falls(sizes):
            return _ZERO
        sizes[0] = _ZERO, max(high for _, high in sizes)
        _, (_, slope), *bends = _sum(self.exponent, [_NOUGHT, (_ZERO, _rate(sizes))])
        if not (slope < 0 and _falls(bends)):
            raise _Unbounded
        return (sizes[0][1] / -slope).upper()


def _number(x: arb) -> _OnTail:
    return _OnTail([_span(x)], constant=x)


def _power(x: _OnTail, exponent: _OnTail) -> _OnTail:
    p = exponent.constant
    if n := whole(p):
        return repeated(x if n > 0 else x.reciprocal(), abs(n))
    logarithm = x.log()
    if p is not None and 0 < p < 1 and not x.exponent:  # a root is concave, and so stays below its tangent
        (low, high), *rest = x.factor
        rise = _product([(_ZERO, _span(p * low ** (p - 1))[1])], [_NOUGHT, *rest])
        return _OnTail(_sum([_span(low**p, high**p)], rise))
    return (logarithm * exponent).exp()


def _density(x: _OnTail) -> _OnTail:
    return (x * x * _number(arb(-0.5))).exp() * _number((2 * arb.pi()).rsqrt())


def _rising(function: Callable[[arb], arb], limit: Callable[[], arb]) -> Callable[[_OnTail], _OnTail]:
    """An odd function that rises to a limit."""

    def apply(x: _OnTail) -> _OnTail:
        low, high = x.ends()
        return _OnTail([_span(-limit() if low is None else function(low), limit() if high is None else function(high))])

    return apply


def _tail(x: _OnTail) -> _OnTail:
    """For x >= 0, the density over H(x) lies between 3/4 and x + 1."""
    low, high = x.ends()
    if high is None and _falls(x.exponent) and _rises(x.factor):
        hazard = _sum(_product([_SHARE], x.polynomial()), [(arb(0.75), _ONE)])
        return _density(x) * _OnTail(hazard).reciprocal()
    return _OnTail([_span(_ZERO if high is None else upper_tail(high), _ONE if low is None else upper_tail(low))])


def _between(a: _OnTail, b: _OnTail, width: _OnTail) -> _OnTail:
    """By the mean value theorem."""
    return width * _density(_OnTail(_hull(a.polynomial(), b.polynomial())))


def _arc(function: Callable[[arb], arb]) -> Callable[[_OnTail], _OnTail]:
    def apply(x: _OnTail) -> _OnTail:
        low, high = x.ends()
        if low is None or high is None or not (low > -1 and high < 1):
            raise _Unbounded
        return _OnTail([_span(function(low), function(high))])

    return apply


_FUNCTIONS: dict[type, Callable[..., _OnTail]] = ARITHMETIC | {
    sympy.Pow: _power,
    sympy.exp: _OnTail.exp,
    sympy.log: _OnTail.log,
    H: _tail,
    Between: _between,
    sympy.cosh: lambda x: (x.exp() + (-x).exp()) * _number(arb(0.5)),
    sympy.sinh: lambda x: (x.exp() + -(-x).exp()) * _number(arb(0.5)),
    sympy.tanh: _rising(arb.tanh, lambda: _ONE),
    sympy.atan: _rising(arb.atan, lambda: arb.pi() / 2),
    sympy.asinh: lambda x: x * _OnTail([_SHARE]),
    sympy.sin: lambda x: _OnTail([(-_ONE, _ONE)]),
    sympy.cos: lambda x: _OnTail([(-_ONE, _ONE)]),
    sympy.asin: _arc(arb.asin),
    sympy.acos: _arc(arb.acos),
}


def beyond(tape: Tape, constants: Sequence[arb], edge: arb, side: int) -> list[arb] | None:
    """Bounds on each integral from the edge to the infinity on this side, or None if one has none."""
    try:
        t = _OnTail([_span(edge), _span(arb(side))])
        return [f.integral() for f in tape.run(_FUNCTIONS, [_number(x) for x in constants], t)]
    except _Unbounded:
        return None
