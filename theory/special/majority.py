"""The majority of 2N+1 voters as SymPy functions, accurate both near a fair guess and near no error.

An error e <= 1/2 travels with its lead 1/2 - e, since either may be too small to recover from the other.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
import sympy
from scipy import special
from sympy.polys.ring_series import rs_mul, rs_trunc

from ..core import Arithmetic, Array, Context, Digits, H, Mpf, Numbers, Numeric, Printer, digits_arithmetic, printed
from ..core.errors import PrecisionError

Vote = tuple[Numbers, ...]  # the lead, the error, and their slope with respect to the members' own
FIXED_ERRORS = (sympy.S.Zero, sympy.S.Half, sympy.S.One)  # which no vote changes
_GUARD_BITS = 40
_MAX_WRITTEN = 400  # copies of a member's error in a formula


class Central(Numeric):
    """binomial(2N, N) / 4^N, which does not overflow."""

    @staticmethod
    def _numeric(arithmetic: Arithmetic, N: Array) -> Array:
        if isinstance(arithmetic, Digits):
            return arithmetic.elementwise(lambda N: _central(arithmetic.ctx, int(N), arithmetic.ctx.prec))(N)
        ctx = digits_arithmetic(20).ctx
        values, places = np.unique(N, return_inverse=True)
        return np.array([float(_central(ctx, int(x), ctx.prec)) for x in values])[places].reshape(np.shape(N))

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, N: Array) -> list[Numbers]:
        return [0]


class Majority(Numeric):
    """Majority(e, N, levels): the error of `levels` nested votes whose members err with probability e."""

    @classmethod
    def eval(cls, e: sympy.Expr, N: sympy.Expr, levels: sympy.Expr) -> sympy.Expr | None:
        return e if e in FIXED_ERRORS else None

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        if hasattr(printer, "own_notation"):
            _define_majority(printer, nested=self.args[2] != 1)
        e, N, levels = (printed(printer, arg) for arg in self.args)
        text = rf"M_{{{N}}}{'' if self.args[2] == 1 else f'^{{({levels})}}'}\!\left({e}\right)"
        return rf"\left[{text}\right]^{{{exp}}}" if exp else text

    def written_out(self) -> sympy.Expr:
        """By its printed definition, for a proof."""
        e, N, levels = self.args
        if float(levels) * math.log(2 * N + 2) > math.log(_MAX_WRITTEN):
            raise PrecisionError(f"{levels} levels of {2 * N + 1} voters are too many to write out")
        for _ in range(levels):
            e = _majority(e, N)
        return e

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        e, N, levels = self.args
        return [(e.args[0], (N + 1) ** (-levels / 2))] if isinstance(e, H) else []

    @staticmethod
    def _numeric(arithmetic: Arithmetic, e: Array, N: Array, levels: Array) -> Array:
        outside = np.asarray((e < 0) | (e > 1))
        if isinstance(arithmetic, Digits) and outside.any():
            raise ValueError("the curve leaves [0, 1], so it is no probability of error")
        error = _votes(arithmetic, abs(e - 0.5), np.minimum(e, 1 - e), N, levels)[1]
        return np.where(outside, np.nan, np.where(e > 0.5, 1 - error, error))

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, e: Array, N: Array, levels: Array) -> list[Numbers]:
        slope = _votes(arithmetic, abs(e - 0.5), np.minimum(e, 1 - e), N, levels)[2]
        steepest = (arithmetic.apply(Central, N) * (2 * N + 1)) ** levels
        # Where the votes magnify mere rounding into a lead, the local slope says nothing.
        slope = np.where(steepest * arithmetic.eps ** (1 / 3) < 1, slope, steepest)
        return [slope * (1 + abs(e - 0.5) * (2 * levels + 8)), 0, 0]


def _majority(x: sympy.Expr, N: sympy.Expr) -> sympy.Expr:
    k = sympy.Symbol("k", integer=True, positive=True)
    return sympy.Sum(sympy.binomial(2 * N + 1, k) * x**k * (1 - x) ** (2 * N + 1 - k), (k, N + 1, 2 * N + 1))


def _define_majority(printer: Printer, nested: bool) -> None:
    total = _majority(sympy.Symbol("x"), sympy.Symbol("N", integer=True, positive=True))
    printer.own_notation["vote"] = "M_{N}(x)", f"= {printer.marked(total)}"
    if nested:
        printer.own_notation["votes"] = "M_{N}^{(L)}(x)", r"= M_{N}(M_{N}^{(L - 1)}(x)), \quad M_{N}^{(0)}(x) = x"


class GaussianMajority(Numeric):
    """Majority(H(x), N, levels) for x >= 0, with no digit lost where H(x) rounds to 1/2."""

    @staticmethod
    def _numeric(arithmetic: Arithmetic, x: Array, N: Array, levels: Array) -> Array:
        lead = arithmetic.function("erf")(np.minimum(x, 1e9) / arithmetic.function("sqrt")(arithmetic.number(2))) / 2
        return _votes(arithmetic, lead, arithmetic.apply(H, x), N, levels)[1]

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, x: Array, N: Array, levels: Array) -> list[Numbers]:
        decay = 1 + abs(arithmetic.function("log")(value + arithmetic.tiny))  # the tail is at most Gaussian
        return [value * decay * arithmetic.reciprocal(x) * (2 * levels + 8), 0, 0]


class _Settled(Numeric):
    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, u: Array, N: Array) -> list[Numbers]:
        return [_settled(arithmetic, u, N)[2] * 6, 0]  # widened for the rounding at every level


class Lead(_Settled):
    """Lead(u, N): the f with f(u) = u + O(u^3) in which one more vote multiplies u by the gain."""

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        u, N = (printed(printer, arg) for arg in self.args)
        return rf"f_{{{N}}}{f'^{{{exp}}}' if exp else ''}\!\left({u}\right)"

    @staticmethod
    def _numeric(arithmetic: Arithmetic, u: Array, N: Array) -> Array:
        return _settled(arithmetic, u, N)[0]


class Shortfall(_Settled):
    """1/2 - Lead(u, N)."""

    @staticmethod
    def _numeric(arithmetic: Arithmetic, u: Array, N: Array) -> Array:
        return _settled(arithmetic, u, N)[1]


def odd_solution(taylor: Sequence[sympy.Rational], terms: int) -> list[sympy.Rational]:
    """The coefficients of u, u^3, ... in the f = u + ... with f(taylor[0] u) = taylor[0] f + taylor[1] f^3 + ..."""
    ring, x = sympy.ring("x", sympy.QQ)
    F = ring.one  # f = u F(u^2)
    for order in range(1, terms):
        square, image = rs_trunc(x * F**2, x, order + 1), ring.zero
        for coefficient in reversed(taylor):
            image = rs_mul(image, square, x, order + 1) + coefficient
        F += x**order * (image * F).coeff(x**order) / ring.domain.from_sympy(taylor[0] ** (2 * order + 1) - taylor[0])
    return [ring.domain.to_sympy(F[j,]) for j in range(terms)]


def _settled(arithmetic: Arithmetic, u: Array, N: Array) -> Vote:
    """Divide u by the gain until the cubic term is below rounding, and then vote as many times."""
    log, gain = arithmetic.function("log"), arithmetic.apply(Central, N) * (2 * N + 1)
    needed = (log(abs(u) + arithmetic.eps) - log(arithmetic.eps / 16) / 2) / log(gain)
    levels = np.ceil(np.maximum(np.nan_to_num(np.asarray(needed, dtype=float), posinf=0), 0))
    growth = gain ** arithmetic.array(levels)
    lead, error, slope = _votes(arithmetic, abs(u) / growth, 0.5 - abs(u) / growth, N, levels)
    return np.where(u < 0, -lead, lead), np.where(u < 0, 1 - error, error), slope / growth


def _votes(arithmetic: Arithmetic, lead: Array, error: Array, N: Array, levels: Array) -> Vote:
    if isinstance(arithmetic, Digits):
        return np.frompyfunc(functools.partial(_votes_in_digits, arithmetic.ctx), 4, 3)(lead, error, N, levels)
    gain, slope = arithmetic.apply(Central, N) * (2 * N + 1), np.ones_like(lead)
    for level in range(int(np.max(levels))):
        x, close = 4 * lead**2, lead < 0.25
        steeper = slope * gain * np.where(close, np.exp(N * np.log1p(-x)), (4 * error * (1 - error)) ** N)
        ahead = np.where(lead < 1e-12, gain * lead, special.betainc(0.5, N + 1, x) / 2)
        tail = np.where(close, special.betaincc(0.5, N + 1, x) / 2, special.betainc(N + 1, N + 1, error))
        after = ahead, np.where(ahead < 0.25, 0.5 - ahead, tail), steeper
        lead, error, slope = (np.where(level < levels, *pair) for pair in zip(after, (lead, error, slope), strict=True))
    return lead, error, slope


@functools.lru_cache(maxsize=16)  # a value and its slope are asked for in turn
def _votes_in_digits(ctx: Context, lead: Mpf, error: Mpf, N: Mpf, levels: Mpf) -> Vote:
    if not ctx.isfinite(lead):
        return ctx.nan, ctx.nan, ctx.nan
    N = int(N)
    with ctx.extraprec(_GUARD_BITS):
        gain, slope = (2 * N + 1) * _central(ctx, N, ctx.prec), ctx.one
        for _ in range(int(levels)):
            x = 4 * lead**2
            if x * (N + 1) < 1:  # integrate the slope, gain (1 - x)^N, term by term
                steepness = gain * (1 - x) ** N
                lead *= gain * _hypergeometric(ctx, N, -x, lambda j: (2 * j + 1, (j + 1) * (2 * j + 3)))
                error = 0.5 - lead
            else:  # sum the binomial tail from its largest term
                steepness = gain * (4 * error * (1 - error)) ** N
                tail = _hypergeometric(ctx, N, error / (1 - error), lambda j: (1, N + 2 + j))
                error *= steepness * tail / (N + 1)
                lead = 0.5 - error
            slope *= steepness
    return +lead, +error, +slope


def _hypergeometric(ctx: Context, N: int, x: Mpf, ratio: Callable[[int], tuple[int, int]]) -> Mpf:
    """The sum of falling terms from 1, in which term j+1 over term j is (N - j) x times the fraction `ratio(j)`."""
    total = term = ctx.one
    for j in range(N):
        top, bottom = ratio(j)
        term = term * x * ((N - j) * top) / bottom
        if not term or ctx.mag(term) < -ctx.prec:
            break
        total += term
    return total


@functools.lru_cache(maxsize=256)
def _central(ctx: Context, N: int, precision: int) -> Mpf:
    return ctx.ldexp(ctx.binomial(2 * N, N), -2 * N)
