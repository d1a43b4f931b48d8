"""Bounds on an integrand over a patch of the complex plane, which also show that it is analytic there.

Plain balls would do, but only on tiny patches: H and cosh wind about zero, and Gaussians cancel. So the polynomial
part of every exponent is kept apart, where it cancels as a polynomial.
"""

from collections.abc import Callable, Sequence

import sympy
from flint import acb, arb, arb_poly

from ..symbolic import H
from .balls import ARITHMETIC, Between, plus_or_minus, repeated, upper_tail, whole
from .tape import Tape

_MAX_DEGREE = 8
_NONE, _ZERO = arb_poly([]), acb(0)


class _Singular(ArithmeticError):
    """A pole or a branch cut may touch the patch."""


class _OnPatch:
    """exp(exponent(s)) (polynomial(s) + rest(s)) for s in `patch`, with real polynomials.

    The rest is analytic, real for real s, and known only by a ball that holds all its values.
    """

    __slots__ = ("constant", "exponent", "patch", "polynomial", "rest")

    def __init__(self, patch: acb, polynomial: arb_poly, rest: acb = _ZERO, exponent: arb_poly = _NONE) -> None:
        if polynomial.degree() > _MAX_DEGREE:
            polynomial, rest = _NONE, polynomial(patch) + rest
        if not rest.is_finite():
            raise _Singular
        self.patch, self.polynomial, self.rest, self.exponent = patch, polynomial, rest, exponent
        self.constant: arb | None = None

    def number(self, x: arb | float) -> "_OnPatch":
        found = _OnPatch(self.patch, arb_poly([x]))
        found.constant = arb(x)
        return found

    def factor(self) -> acb:
        return self.polynomial(self.patch) + self.rest

    def ball(self) -> acb:
        return self.exponent(self.patch).exp() * self.factor() if self.exponent.length() else self.factor()

    def size(self) -> arb:
        return (self.exponent(self.patch).real.upper().exp() * self.factor().abs_upper()).upper()

    def is_left(self) -> bool:
        """Whether it is mostly negative. This only chooses between two forms that both hold."""
        return bool(self.factor().real.mid() < 0)

    def __add__(self, other: "_OnPatch") -> "_OnPatch":
        if not (self.exponent.length() or other.exponent.length()):
            return _OnPatch(self.patch, self.polynomial + other.polynomial, self.rest + other.rest)
        gap = other.exponent - self.exponent
        mine, theirs = self.factor(), other.factor()
        if mine.is_zero() or gap[0].mid() > (mine.abs_upper() / theirs.abs_upper()).log().mid():
            self, gap, theirs = other, -gap, mine
        return _OnPatch(self.patch, self.polynomial, self.rest + gap(self.patch).exp() * theirs, self.exponent)

    def __mul__(self, other: "_OnPatch") -> "_OnPatch":
        rest = _ZERO if self.rest.is_zero() else self.rest * other.factor()
        if not other.rest.is_zero():
            rest += self.polynomial(self.patch) * other.rest
        return _OnPatch(self.patch, self.polynomial * other.polynomial, rest, self.exponent + other.exponent)

    def __neg__(self) -> "_OnPatch":
        return _OnPatch(self.patch, -self.polynomial, -self.rest, self.exponent)

    def reciprocal(self) -> "_OnPatch":
        return _OnPatch(self.patch, _NONE, 1 / self.factor(), -self.exponent)

    def exp(self) -> "_OnPatch":
        if self.exponent.length():
            return _OnPatch(self.patch, _NONE, self.ball().exp())
        middle = self.rest.real.mid()
        return _OnPatch(self.patch, _NONE, (self.rest - middle).exp(), self.polynomial + middle)

    def log(self) -> "_OnPatch":
        return _OnPatch(self.patch, self.exponent, self.factor().log(analytic=True))


def _power(x: _OnPatch, exponent: _OnPatch) -> _OnPatch:
    if n := whole(exponent.constant):
        return repeated(x if n > 0 else x.reciprocal(), abs(n))
    return (x.log() * exponent).exp()


def _mills(x: arb) -> arb:
    """H(x) over the normal density, which is the integral of exp(-x s - s^2/2) over s > 0."""
    if x > 8:
        return (1 / x).union(1 / (x + 1 / x))
    return upper_tail(x) * (x * x / 2).exp() * (2 * arb.pi()).sqrt()


def _tail(x: _OnPatch) -> _OnPatch:
    """By that integral, the slope of Mills' ratio is largest in size on the real axis, at the left end of the patch."""
    if x.is_left():
        return x.number(1) + -_right_tail(-x)
    return _right_tail(x)


def _right_tail(x: _OnPatch) -> _OnPatch:
    ball = x.ball()
    middle, left = ball.real.mid(), ball.real.lower()
    slope = 1 / (left * left) if left > 4 else 1 - left * _mills(left)
    reach = plus_or_minus(slope * (ball - middle).abs_upper())
    ratio = acb(_mills(middle) + reach, reach) * (2 * arb.pi()).rsqrt()
    return (x * x * x.number(-0.5)).exp() * _OnPatch(x.patch, _NONE, ratio)


def _between(a: _OnPatch, b: _OnPatch, width: _OnPatch) -> _OnPatch:
    return _tail(-b) + -_tail(-a) if (a + b).is_left() else _tail(a) + -_tail(b)


def _tanh(x: _OnPatch) -> _OnPatch:
    side = -1 if x.is_left() else 1
    return x.number(2 * side) * (x.number(1) + (x * x.number(-2 * side)).exp()).reciprocal() + x.number(-side)


def _plainly(function: Callable[[acb], acb], analytic: Callable[[acb], bool]) -> Callable[[_OnPatch], _OnPatch]:
    def apply(x: _OnPatch) -> _OnPatch:
        if not ((ball := x.ball()).is_finite() and analytic(ball)):
            raise _Singular
        return _OnPatch(x.patch, _NONE, function(ball))

    return apply


def _off_the_imaginary_cuts(z: acb) -> bool:
    return bool(z.imag.abs_upper() < 1 or not z.real.contains(0))


_FUNCTIONS: dict[type, Callable[..., _OnPatch]] = ARITHMETIC | {
    sympy.Pow: _power,
    sympy.exp: _OnPatch.exp,
    sympy.log: _OnPatch.log,
    H: _tail,
    Between: _between,
    sympy.cosh: lambda x: (x.exp() + (-x).exp()) * x.number(0.5),
    sympy.sinh: lambda x: (x.exp() + -(-x).exp()) * x.number(0.5),
    sympy.tanh: _tanh,
    sympy.sin: _plainly(acb.sin, lambda z: True),
    sympy.cos: _plainly(acb.cos, lambda z: True),
    sympy.atan: _plainly(acb.atan, _off_the_imaginary_cuts),
    sympy.asinh: _plainly(acb.asinh, _off_the_imaginary_cuts),
    sympy.asin: _plainly(acb.asin, lambda z: z.real.abs_upper() < 1),
    sympy.acos: _plainly(acb.acos, lambda z: z.real.abs_upper() < 1),
}


def sizes_on_ellipse(tape: Tape, constants: Sequence[arb], centre: arb, half: arb, rho: int) -> list[arb] | None:
    """Bounds on the Bernstein ellipse of a panel, or None unless every integrand is real and analytic in it."""
    patch = acb(plus_or_minus((rho + 1 / arb(rho)) / 2), plus_or_minus((rho - 1 / arb(rho)) / 2))
    t = _OnPatch(patch, arb_poly([centre, half]))
    try:
        sizes = [f.size() for f in tape.run(_FUNCTIONS, [t.number(x) for x in constants], t)]
    except _Singular:
        return None
    return sizes if all(size.is_finite() for size in sizes) else None
