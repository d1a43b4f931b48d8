"""H to many digits, by Taylor's series about the nearest quarter.

mpmath's erfc starts afresh at every point, and would take most of the time of a quadrature.
"""

import functools

from mpmath import libmp

from .backends import Digits, digits_arithmetic
from .protocol import Mpf

_TABULATED = 6  # up to 2**6; beyond, erfc's asymptotic series is quick
_GUARD_BITS = 48


def upper_tail(x: Mpf, arithmetic: Digits) -> Mpf:
    ctx = arithmetic.ctx
    negative, mantissa, exponent, length = x._mpf_
    if not mantissa or exponent + length > _TABULATED:
        if x > 0 and ctx.mag(x) > ctx.prec // 2 + 2:  # where the first asymptotic term is exact
            return arithmetic.exp(-x * x / 2) / (x * ctx.sqrt(2 * ctx.pi))
        return ctx.one if x < -ctx.prec else ctx.erfc(x * ctx.sqrt(0.5)) / 2
    bits = 64 * ((ctx.prec + _GUARD_BITS) // 64 + 1)
    eighths = libmp.to_fixed((0, mantissa, exponent, length), bits + 3)
    quarter = int(((eighths >> bits) + 1) >> 1)
    offset, total = eighths - (quarter << (bits + 1)), 0
    (_, scale, power, _), coefficients = _taylor(quarter, bits)
    for coefficient in coefficients:
        total = coefficient + (total * offset >> bits)
    value = libmp.from_man_exp(total * scale, power - bits, ctx.prec, "n")
    return ctx.make_mpf(libmp.mpf_sub(libmp.fone, value, ctx.prec, "n") if negative else value)


@functools.lru_cache(maxsize=4096)
def _taylor(quarter: int, bits: int) -> tuple[tuple[int, int, int, int], list[int]]:
    """H at quarter/4, and the series of H(quarter/4 + d/8) over that, highest power first, times 2**bits."""
    ctx = digits_arithmetic(libmp.prec_to_dps(bits) + 5).ctx
    x = ctx.mpf(quarter) / 4
    value = ctx.erfc(x * ctx.sqrt(0.5)) / 2
    before, term = 0, libmp.to_fixed((-ctx.npdf(x) / value / 8)._mpf_, bits)
    coefficients = [libmp.MPZ(1) << bits]
    while abs(term) + abs(before) > 8:  # the density obeys phi' = -x phi
        order = len(coefficients)
        coefficients.append(term // order)
        before, term = term, -(2 * quarter * term + before) // (64 * order)
    return value._mpf_, coefficients[::-1]
