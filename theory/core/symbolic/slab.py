"""The moments of the Gaussian over an interval, about its middle. In closed form they cancel where it is narrow."""

import numpy as np
import sympy
from sympy import S

from ..arithmetic import Arithmetic, Array
from .functions import H, Mass, Special, phi


class Slab(Special):
    """`Slab(k, c, h)` is the integral of x**k phi(c + x) from -h to h, for k = 0, 1 or 2."""

    nargs = 3

    @classmethod
    def eval(cls, order: sympy.Expr, centre: sympy.Expr, half: sympy.Expr) -> sympy.Expr | None:
        return S.Zero if order == 1 and centre == 0 else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        order, centre, half = self.args
        upper, lower = ((side * half) ** order * phi(centre + side * half) for side in (1, -1))
        if argindex == 2:
            return upper - lower - (order * Slab(order - 1, centre, half) if order else 0)
        return upper + lower if argindex == 3 else S.Zero

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        _, centre, half = self.args
        return [(centre - half, S.One), (centre + half, S.One)]

    def _as_plain(self) -> sympy.Expr:
        order, c, h = self.args
        return _closed(int(order), c, h, H(c - h) - H(c + h), phi(c - h), phi(c + h))

    @staticmethod
    def _numeric(arithmetic: Arithmetic, order: Array, centre: Array, half: Array) -> Array:
        k, shape = int(np.ravel(order)[0]), np.broadcast_shapes(np.shape(centre), np.shape(half))
        c, h = (np.broadcast_to(np.asarray(x, dtype=arithmetic.dtype), shape).ravel() for x in (centre, half))
        found, narrow = c * 0, _is_narrow(c, h)
        if narrow.any():
            found[narrow] = _by_series(arithmetic, k, c[narrow], h[narrow])
        if not narrow.all():
            c, h = c[~narrow], h[~narrow]
            ends = (_density(arithmetic, x) for x in (c - h, c + h))
            found[~narrow] = _closed(k, c, h, arithmetic.apply(Mass, c - h, c + h), *ends)
        return found.reshape(shape)[()]

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, order: Array, c: Array, h: Array) -> list[Array]:
        """Bounds, of which that in c also covers what the closed form loses far from the peak."""
        k, mass = int(np.ravel(order)[0]), abs(arithmetic.apply(Slab, 0, c, h))
        ends = h**k * (_density(arithmetic, c - h) + _density(arithmetic, c + h))
        wide = ends + mass * (1 + abs(c)) ** np.where(abs(c) > h, k + 1, max(k - 1, 0)) * np.where(abs(c) > h, 1, k)
        return [mass * 0, np.where(_is_narrow(c, h), mass * h**k * (abs(c) + h), wide), ends]


def _is_narrow(c: Array, h: Array) -> np.ndarray:
    return np.asarray(h * np.maximum(abs(c), 8) < 4, dtype=bool)


def _density(arithmetic: Arithmetic, x: Array) -> Array:
    return arithmetic.function("exp")(x * x / -2) / arithmetic.function("sqrt")(arithmetic.number(sympy.pi) * 2)


def _closed(order: int, c: Array, h: Array, mass: Array, low: Array, high: Array) -> Array:
    """By parts, from the mass and the densities at the ends."""
    return [mass, low - high - c * mass, (1 + c * c) * mass - (c + h) * low - (h - c) * high][order]


def _by_series(arithmetic: Arithmetic, order: int, c: Array, h: Array) -> Array:
    """The Taylor series of phi, whose terms at x = h follow Hermite's recurrence."""
    before, term, total, n = c * 0, c * 0 + 1, c * 0, 0
    while np.any(abs(term) + abs(before) > arithmetic.eps / 64):  # the odd terms share the factor c with their sum
        total = total if (n + order) % 2 else total + term / (n + order + 1)
        n += 1
        before, term = term, (c * term + h * before) * h / -n
    return total * _density(arithmetic, c) * h ** (order + 1) * 2
