"""Moments of a tail of the Gaussian, by parts. `sympy.integrate` would take longer to load than a subject to derive."""

import sympy

from ..core import H, phi


def tail_moment(order: int, x: sympy.Expr) -> sympy.Expr:
    """The integral of t**order Dt over t > x."""
    if order == 0:
        return H(x)
    return x ** (order - 1) * phi(x) + ((order - 1) * tail_moment(order - 2, x) if order > 1 else 0)


def signed_moment(order: int, signal: sympy.Expr) -> sympy.Expr:
    """The mean of t**order sgn(signal + t). It is written with erf, since two tails would cancel at a small signal."""
    above, below = tail_moment(order, -signal), (-1) ** order * tail_moment(order, signal)
    return sympy.expand((above - below).rewrite(sympy.erf))
