"""Equal forms of a user's formula that neither overflow nor cancel, above all beside the ends of a range."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
import sympy
from scipy import special
from sympy import S, cosh, exp, log, sinh, sqrt, tanh

from ...core.arithmetic import Arb, Arithmetic, Array, Digits, Mpf, Numbers
from ...core.symbolic.average import Average
from ...core.symbolic.functions import H, LogSumExp, Special, phi
from .axes import Axis

_MAX_TERMS = 64


class Hazard(Special):
    """The normal density over its upper tail, which is near x where both underflow."""

    nargs = 1

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self * (self - self.args[0])

    def _as_plain(self) -> sympy.Expr:
        return phi(self.args[0]) / H(self.args[0])

    @staticmethod
    def _numeric(arithmetic: Arithmetic, x: Array) -> Array:
        if not isinstance(arithmetic, Digits):
            return np.sqrt(2 / np.pi) / special.erfcx(x / np.sqrt(2))
        ctx = arithmetic.ctx

        def scalar(x: Mpf) -> Mpf:
            if x > 0 and x**6 * arithmetic.eps > 1:
                return x + 1 / x - 2 / x**3
            return ctx.npdf(x) / arithmetic.apply(H, x)

        return arithmetic.elementwise(scalar)(x)

    @staticmethod
    def _on_arb(balls: Arb, x: Numbers) -> Numbers:
        density = balls.exp(x * x * balls.number(-S.Half)) * balls.number(1 / sympy.sqrt(2 * sympy.pi))
        return density * balls.reciprocal(balls.upper_tail(x))

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, x: Array) -> list[Array]:
        return [np.where(x > 0, arithmetic.number(1), value * (value - x))]


class LogSum(LogSumExp):
    """The logarithm of a sum of exponentials, any two of which may cross."""

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        return [(a - b, S.One) for a, b in itertools.combinations(self.args, 2)]


@functools.lru_cache(maxsize=4096)
def with_safe_logarithms(expr: sympy.Expr) -> sympy.Expr:
    """Logarithms of sums of exponentials, in a form whose derivatives do not overflow either."""

    def rewritten(argument: sympy.Expr) -> sympy.Expr:
        factor, rest = argument.as_independent(*argument.free_symbols, as_Add=False)
        if rest.func is cosh and factor.is_positive:
            return log(factor) + log(rest)
        exponents = _exponents(argument) if argument.has(exp, cosh) else None
        return LogSum(*exponents) if exponents and len(exponents) <= _MAX_TERMS else log(argument)

    def is_short(e: sympy.Basic) -> bool:
        return isinstance(e, sympy.Sum) and all((b - a).is_Integer and b - a < _MAX_TERMS for _, a, b in e.limits)

    def written_out(total: sympy.Sum) -> sympy.Expr:
        found = total.function
        for k, low, high in total.limits:
            found = sympy.Add(*(found.subs(k, low + i) for i in range(high - low + 1)))
        return found

    return expr.replace(is_short, written_out).replace(log, rewritten)


def _exponents(expr: sympy.Expr) -> list[sympy.Expr] | None:
    """The logarithms of its terms, if each is a product of exponentials and positive factors."""
    if expr.func is exp:
        return [expr.exp]
    if expr.func is cosh:
        return [side * expr.args[0] - log(2) for side in (1, -1)]
    if expr.is_Pow and expr.exp == 2 and expr.base.func is cosh:
        return _exponents((cosh(2 * expr.base.args[0]) + 1) / 2)
    if not (expr.has(exp, cosh) and expr.free_symbols):
        return [log(expr)] if expr.is_positive else None
    if not (expr.is_Add or expr.is_Mul):
        return None
    parts = [part for arg in expr.args if (part := _exponents(arg))]
    if len(parts) < len(expr.args):
        return None
    return [x for part in parts for x in part] if expr.is_Add else [sympy.Add(*x) for x in itertools.product(*parts)]


@functools.lru_cache(maxsize=4096)
def with_safe_ratios(expr: sympy.Expr) -> sympy.Expr:
    """sinh/cosh as tanh, 1/cosh as sech, and a Gaussian over its own tail as one function."""

    def rewritten(product: sympy.Expr) -> sympy.Expr:
        for base, power in (factor.as_base_exp() for factor in product.args):
            if base.func is cosh and power.is_negative and product.has(sinh(*base.args)):
                product = product.xreplace({sinh(*base.args): tanh(*base.args) * base})
            elif base.func is H and power.is_negative:
                gaussians = [factor for factor in product.args if factor.func is exp]
                left = sympy.factor(sum(x.exp for x in gaussians) - power * base.args[0] ** 2 / 2)
                if gaussians and (left == 0 or _cancels(gaussians, -power * base.args[0] ** 2 / 2)):
                    rest = sympy.Mul(*(factor for factor in product.args if factor not in gaussians)) / base**power
                    others = sympy.Add(*(x.exp for x in gaussians if not _cancels([x], -power * base.args[0] ** 2 / 2)))
                    product = rest * (sqrt(2 * sympy.pi) * Hazard(*base.args)) ** -power * exp(others if left else 0)
        return product

    expr = expr.replace(lambda e: e.is_Mul, rewritten)
    return expr.replace(
        lambda e: e.is_Pow and e.base.func is cosh and e.exp.is_negative, lambda e: sympy.sech(*e.base.args) ** -e.exp
    )


def _cancels(gaussians: Sequence[sympy.Expr], exponent: sympy.Expr) -> bool:
    return any(sympy.factor(x.exp + exponent) == 0 for x in gaussians)


@functools.lru_cache(maxsize=4096)
def with_distances(expr: sympy.Expr, axes: tuple[Axis, ...]) -> sympy.Expr:
    """Each polynomial that vanishes at an end of a range, as a multiple of the distance from that end."""
    unknowns = [axis.symbol for axis in axes]
    logarithms = dict(pair for axis in axes for pair in axis.distances.values())

    def angle(e: sympy.Expr) -> sympy.Expr:
        x = e.args[0]
        if e.func is sympy.atanh:
            return (log(1 + x) - log(1 - x)) / 2
        return 2 * sympy.atan2(sqrt(1 - x), sqrt(1 + x)) if e.func is sympy.acos else sympy.atan2(x, sqrt(1 - x**2))

    def reaches_one(e: sympy.Basic) -> bool:
        if e.func not in (sympy.acos, sympy.asin, sympy.atanh):
            return False
        return any(e.args[0].subs(a.symbol, a.end(side)) in (1, -1) for a in axes for side in a.distances)

    @functools.cache
    def factored(total: sympy.Expr) -> sympy.Expr:
        factor = S.One
        for axis in axes:
            for side, (distance, _) in axis.distances.items():
                x, end = axis.symbol, axis.end(side)
                while end != 0 and total.has(x) and total.is_polynomial(x) and sympy.expand(total.subs(x, end)) == 0:
                    total, factor = sympy.quo(total, side * (end - x), x), factor * distance
        return factor * (total if factor == 1 else sympy.factor_terms(total))

    def split(argument: sympy.Expr) -> sympy.Expr:
        at_zero = {a.symbol: -side * pair[0] for a in axes for side, pair in a.distances.items() if a.end(side) == 0}
        powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(argument.xreplace(at_zero))]
        if not any(base in logarithms for base, _ in powers):
            return log(argument)
        rest = sympy.Mul(*(base**power for base, power in powers if base not in logarithms))
        whole = sympy.Add(*(power * logarithms[base] for base, power in powers if base in logarithms))
        return log(argument) if rest.is_negative else whole + log(rest)

    def is_small_sum(e: sympy.Basic) -> bool:
        return bool(e.is_Add and e.has(*unknowns) and not e.has(Average, sympy.Function) and sympy.count_ops(e) < 40)

    expr = expr.replace(reaches_one, angle).replace(is_small_sum, factored)
    return expr.replace(log, split)
