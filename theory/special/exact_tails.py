"""Exact tails of the binomial and Kolmogorov-Smirnov laws, in an mpmath context and at any size of the answer."""

import gmpy2
import numpy as np
import sympy

from ..core import Arithmetic, Array, Context, Digits, Mpf, Special, value_at

_GUARD_BITS = 64


def _number(ctx: Context, exact: sympy.Expr) -> Mpf:
    if exact.is_Rational:
        return ctx.mpf(exact.p) / exact.q
    return ctx.mpf(value_at(exact, {}, ctx.dps))


def binomial_upper(ctx: Context, p: int, chance: sympy.Expr, first: int) -> Mpf:
    """The chance of `first` or more successes in p trials, where `first` is at least the mean."""
    if first > p:
        return ctx.zero
    with ctx.extraprec(_GUARD_BITS + p.bit_length()):
        yes, no = _number(ctx, chance), _number(ctx, 1 - chance)
        total = term = ctx.one
        for k in range(first, p):
            term = term * (p - k) * yes / ((k + 1) * no)
            if ctx.mag(term) < -ctx.prec:
                break
            total += term
        return total * ctx.binomial(p, first) * yes**first * no ** (p - first)


def expected_minimum(ctx: Context, p: int, copies: int) -> Mpf:
    """The mean of the least of `copies` independent counts of heads in p tosses."""
    with ctx.extraprec(_GUARD_BITS):
        term, at_most = ctx.ldexp(1, -p), [ctx.zero]
        for k in range(p):
            at_most.append(at_most[-1] + term)
            term = term * (p - k) / (k + 1)
        # ln P(count >= k), from whichever tail is the smaller
        logs = (ctx.log1p(-at_most[k]) if 2 * k <= p else ctx.log(at_most[p - k + 1]) for k in range(1, p + 1))
        return ctx.fsum(ctx.exp(copies * x) for x in logs if copies * x > -ctx.prec)


class Subsets(Special):
    """Subsets(p, d): how many subsets of p things have at most d members."""

    nargs = 2

    def _as_plain(self) -> sympy.Expr:
        (p, d), k = self.args, sympy.Symbol("k", integer=True, nonnegative=True)
        return sympy.Sum(sympy.binomial(p, k), (k, 0, d))

    @staticmethod
    def _numeric(arithmetic: Arithmetic, p: Array, d: Array) -> Array:
        if not isinstance(arithmetic, Digits):
            return (p + d) * np.nan  # left to digits, where nothing overflows
        ctx = arithmetic.ctx

        def subsets(p: int, d: int) -> Mpf:
            few = 2 * d < p
            tail = binomial_upper(ctx, p, sympy.S.Half, p - d if few else d + 1)
            return ctx.ldexp(tail if few else 1 - tail, p)

        return arithmetic.elementwise(lambda p, d: subsets(int(p), int(d)))(p, d)

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, p: Array, d: Array) -> list[Array | int]:
        return [2 * value * np.minimum(p, d) * arithmetic.reciprocal(p), 0]


def kolmogorov_smirnov(ctx: Context, p: int, mu: sympy.Expr) -> Mpf:
    """The chance that the empirical distribution of p points strays more than mu < 1 from the true one."""
    decay = float(2 * p * mu**2)
    # Straying both ways is impossible past 1/2, and else no likelier than if the two were independent.
    if 2 * mu >= 1 or decay > 0.7 * ctx.prec:
        return 2 * _one_sided(ctx, p, mu)
    # Room for the cancellation in 1 - P, and for that between the coefficients of W, which alternate.
    bits = ctx.prec + _GUARD_BITS + int(2 * decay + 8 * p * mu)
    with ctx.workprec(bits + int(4 * p * mu) + _GUARD_BITS):
        inner, outer = (_scale_function(ctx, width * p * mu, bits) for width in (1, 2))
        coefficient = ctx.ldexp(int(_coefficient(_product(inner, inner, bits), outer, p, bits)), -bits)
    with ctx.extraprec(_GUARD_BITS + int(2 * decay)):
        return 1 - coefficient * ctx.factorial(p) * (ctx.e / p) ** p


def _one_sided(ctx: Context, p: int, mu: sympy.Expr) -> Mpf:
    """Smirnov's sum over the last place at which the bound is crossed. Its terms are positive."""
    with ctx.extraprec(_GUARD_BITS):
        gap, rest = _number(ctx, p * mu), _number(ctx, p - p * mu)
        total, ways = ctx.zero, ctx.one
        for j in range(int(sympy.ceiling(p - p * mu))):
            total += ways * (rest - j) ** (p - j) * (gap + j) ** (j - 1)
            ways = ways * (p - j) / (j + 1)
        return gap * total / ctx.mpf(p) ** p


def _scale_function(ctx: Context, width: sympy.Expr, bits: int) -> list[gmpy2.mpz]:
    """The coefficients of W(width) at z/e, in fixed point."""
    x, weight, found = _number(ctx, width), ctx.ldexp(1, bits), []
    for j in range(int(width) + 1):
        found.append(gmpy2.mpz(int(weight * (j - x) ** j)))
        weight /= ctx.e * (j + 1)
    return found


def _coefficient(top: list[gmpy2.mpz], bottom: list[gmpy2.mpz], order: int, bits: int) -> gmpy2.mpz:
    """A Taylor coefficient of top / bottom, where bottom(0) = 1. Making the bottom even halves the order."""
    while order:
        mirrored = [-c if j % 2 else c for j, c in enumerate(bottom)]
        top, bottom = _product(top, mirrored, bits)[order % 2 :: 2] or [0], _product(bottom, mirrored, bits)[::2]
        order //= 2
        top, bottom = top[: order + 1], bottom[: order + 1]
    return top[0]


def _product(a: list[gmpy2.mpz], b: list[gmpy2.mpz], bits: int) -> list[gmpy2.mpz]:
    """The product of two fixed-point polynomials, by one multiplication of long integers."""
    slot = sum(max(abs(c) for c in x).bit_length() for x in (a, b)) + len(a).bit_length() + 2
    length, offset = len(a) + len(b) - 1, gmpy2.mpz(1) << (slot - 1)

    def packed(x: list[gmpy2.mpz]) -> gmpy2.mpz:
        return gmpy2.pack([c + offset for c in x], slot) - gmpy2.pack([offset] * len(x), slot)

    product = packed(a) * packed(b) + gmpy2.pack([offset] * length, slot)
    found = [(c - offset) >> bits for c in gmpy2.unpack(product, slot)]
    while len(found) > 1 and abs(found[-1]) <= 1:
        found.pop()
    return found
