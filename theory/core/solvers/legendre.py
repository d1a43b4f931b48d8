"""Gauss-Legendre rules of any order, to any precision. mpmath's own come in only a few orders."""

import functools

import gmpy2
import numpy as np
from flint import arb
from numpy.polynomial import legendre

from ..arithmetic import Arb, Array, Digits, Scalar

_GUARD_BITS = 64
_START_BITS = 48  # that NumPy's nodes are good to
_MAX_KEPT_DIGITS = 100  # longer rules would fill the memory


def gaussian_rule(low: Scalar, high: Scalar, order: int, plain: Digits) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and weights for the Gaussian measure on a panel. Most panels recur, or their mirror images do."""
    if high <= 0 < -low:
        nodes, weights = gaussian_rule(-high, -low, order, plain)
        return -nodes, weights
    make = _on_panel if plain.digits <= _MAX_KEPT_DIGITS else _on_panel.__wrapped__
    return make(plain.number(low), plain.number(high), order, plain)


@functools.lru_cache(maxsize=256)
def _on_panel(low: Scalar, high: Scalar, order: int, plain: Digits) -> tuple[np.ndarray, np.ndarray]:
    ctx, (nodes, weights) = plain.ctx, legendre_rule(order, plain)
    half = (high - low) / 2
    x = (low + half) + half * nodes
    return x, plain.function("exp")(x * x * ctx.mpf(-0.5)) * weights * (half / ctx.sqrt(2 * ctx.pi))


def rule_on_arb(low: Array, high: Array, order: int, balls: Arb) -> tuple[Array, Array]:
    """As `gaussian_rule`, with a row for each panel."""
    nodes, weights = _as_balls(order, _coarse(balls.served.ctx.prec))
    low, high = balls.array(low)[:, None], balls.array(high)[:, None]
    half = (high - low) / 2
    x = (low + half) + half * nodes
    return x, balls.exp(x * x * arb(-0.5)) * weights * (half * (2 * arb.pi()).rsqrt())


@functools.lru_cache(maxsize=512)
def _as_balls(order: int, bits: int) -> tuple[Array, Array]:
    nodes, weights = _fixed_point_rule(order, bits)
    rows = np.concatenate([-nodes, nodes]), np.concatenate([weights, weights])
    return np.array([arb((int(x), -bits)) for x in rows[0]]), np.array([arb((int(x), -bits)) for x in rows[1]])


def _coarse(bits: int) -> int:
    """At least these bits and the guard, in steps so coarse that two passes share a rule."""
    return 128 * ((bits + _GUARD_BITS) // 128 + 1)


@functools.lru_cache(maxsize=512)
def legendre_rule(order: int, plain: Digits) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and weights on (-1, 1), for an even order."""
    bits = _coarse(plain.ctx.prec)
    nodes, weights = (np.array([plain.ctx.ldexp(x, -bits) for x in row]) for row in _fixed_point_rule(order, bits))
    return np.concatenate([-nodes, nodes]) * 1, np.concatenate([weights, weights]) * 1


@functools.lru_cache(maxsize=512)
def _fixed_point_rule(order: int, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The positive nodes and their weights, times 2**bits. Each step of Halley's method triples the bits."""
    start = legendre.leggauss(order)[0][order // 2 :]
    x, known = np.array([gmpy2.mpz(int(node * 2**60)) for node in start], dtype=object), 60
    schedule, lost = [bits], 4 * order.bit_length()  # at each step, since the outer nodes are 1/order**2 apart
    while schedule[0] > 3 * _START_BITS - lost:
        schedule.insert(0, (schedule[0] + lost) // 3 + 8)
    for precision in schedule:
        x, known = x << max(precision - known, 0), max(precision, known)
        value, slope, bend = _polynomial(order, x, known)
        step = (value << known) // slope
        x = x - (value << known) // (slope - (step * bend >> known + 1))
    one, slope = gmpy2.mpz(1) << bits, _polynomial(order, x, bits)[1]
    return x, (2 * one << 3 * bits) // ((one - (x * x >> bits)) * slope * slope)


def _polynomial(order: int, x: np.ndarray, bits: int) -> tuple[np.ndarray, ...]:
    """Legendre's polynomial and its first two derivatives, in fixed point."""
    one = gmpy2.mpz(1) << bits
    previous, current = x * 0 + one, x
    for k in range(2, order + 1):
        previous, current = current, ((2 * k - 1) * (x * current >> bits) - (k - 1) * previous) // k
    sine2 = one - (x * x >> bits)
    slope = (order * (previous - (x * current >> bits)) << bits) // sine2
    return current, slope, ((2 * (x * slope >> bits) - order * (order + 1) * current) << bits) // sine2
