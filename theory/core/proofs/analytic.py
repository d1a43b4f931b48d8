"""A formula as an analytic one that equals it all over a box.

Exact arguments go in, and numerical forms give way to what they stand for. Every case, kink and step is decided, with
a sign that is proved over the whole box. An integral is cut where its integrand switches.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import sympy
from sympy import S, cos, cosh, log, pi, sin, sinh, sqrt
from sympy.core.relational import Relational

from ..errors import PrecisionError
from ..symbolic import Average, Constant, H, Mass, Root, Special, by_floor, exact, in_plain_terms, phi, shown
from .balls import CONSTANTS, FUNCTIONS, Between
from .effort import Undecided
from .evaluation import Evaluation
from .formulas import VARIABLE, Total

MAX_TERMS = 200_000
_WRITTEN_OUT = 200  # the terms of a sum that SymPy adds exactly
_LARGEST_EXACT = 2000  # in an exponent or a factorial, which SymPy would work out in full
_REWRITTEN: dict[type, Callable[..., sympy.Expr]] = {
    sympy.erfc: lambda x: 2 * H(sqrt(2) * x),
    sympy.erfcinv: lambda x: sympy.erfinv(1 - x),
    sympy.tan: lambda x: sin(x) / cos(x),
    sympy.cot: lambda x: cos(x) / sin(x),
    sympy.sec: lambda x: 1 / cos(x),
    sympy.csc: lambda x: 1 / sin(x),
    sympy.sech: lambda x: 1 / cosh(x),
    sympy.csch: lambda x: 1 / sinh(x),
    sympy.coth: lambda x: 1 / sympy.tanh(x),
    sympy.acot: lambda x: sympy.atan(1 / x),
    sympy.acosh: lambda x: log(x + sqrt(x - 1) * sqrt(x + 1)),
    sympy.atanh: lambda x: (log(1 + x) - log(1 - x)) / 2,
    sympy.factorial: lambda x: sympy.gamma(x + 1),
    sympy.ceiling: lambda x: -sympy.floor(-x, evaluate=False),
    Mass: lambda a, b: H(a) - H(b),
}


class _Switch(Exception):
    """The integrand switches at this point inside its range."""


class _Range(NamedTuple):
    low: sympy.Expr
    high: sympy.Expr


class Analytic:
    """`values` replace symbols. `box` evaluates over the box, and `root` gives what stands for a root."""

    def __init__(
        self,
        values: Mapping[sympy.Symbol, sympy.Expr],
        box: Evaluation,
        root: Callable[[Root], sympy.Expr],
        within: _Range | None = None,
    ) -> None:
        self._values, self._box, self._root, self._within = values, box, root, within
        self._done: dict[sympy.Basic, sympy.Expr] = {}

    def __call__(self, expr: sympy.Expr) -> sympy.Expr:
        if expr not in self._done:
            found = self._done[expr] = self._rewritten(expr)
            if found.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit):
                del self._done[expr]
                raise PrecisionError(f"{shown(expr)} has no finite real value here")
        return self._done[expr]

    def holds(self, condition: sympy.Basic) -> bool:
        if isinstance(condition, Relational):
            gap = condition.lhs - condition.rhs
            return bool(condition.func(self.sign(self(gap)), 0))
        if isinstance(condition, sympy.And | sympy.Or):
            return (all if isinstance(condition, sympy.And) else any)(map(self.holds, condition.args))
        if isinstance(condition, sympy.Not):
            return not self.holds(condition.args[0])
        if condition in (sympy.true, sympy.false):
            return bool(condition)
        raise PrecisionError(f"the condition {shown(condition)} cannot be decided")

    def sign(self, gap: sympy.Expr) -> int:
        """Of an analytic formula, all over the box and the range of integration."""
        if gap.is_Rational:
            return int(sympy.sign(gap))
        if gap.has(VARIABLE):
            return self._sign_on_range(gap)
        (ball,) = self._box([gap])
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if sympy.cancel(gap) == 0:
            return 0
        raise Undecided("the point could not be told from a kink or a jump of the formula")

    def _sign_on_range(self, gap: sympy.Expr) -> int:
        if gap.is_Mul:
            return functools.reduce(lambda sign, factor: sign * self.sign(factor), gap.args, 1)
        if gap.func in (sympy.tanh, sinh, sympy.atan, sympy.asinh):
            return self.sign(gap.args[0])
        if gap.func in (sympy.exp, cosh, H):
            return 1
        slope = self._box.formulas.slope(gap, VARIABLE)
        if self._within is None or slope.has(VARIABLE) or not gap.is_polynomial(VARIABLE):
            raise PrecisionError("an integrand or a long sum switches at a point that is not known in closed form")
        offset, rising = gap.xreplace({VARIABLE: S.Zero}), self.sign(slope)
        if not rising:
            return self.sign(offset)
        at, (low, high) = -offset / slope, self._within
        if not low.is_infinite and self.sign(low - at) >= 0:
            return rising
        if not high.is_infinite and self.sign(at - high) >= 0:
            return -rising
        raise _Switch(at)

    def _rewritten(self, expr: sympy.Expr) -> sympy.Expr:
        if expr.is_Symbol:
            return self._values.get(expr, expr)
        if expr.is_Rational or expr in CONSTANTS:
            return expr
        if expr.is_Float:
            return exact(expr)
        if isinstance(expr, Constant):
            return self._with({})(expr.definition)
        if isinstance(expr, Root):
            self._require_outermost(expr)
            return self._root(expr)
        if isinstance(expr, Average | sympy.Integral | sympy.Sum):
            return self._total(expr)
        if (decided := self._decided(expr)) is not None:
            return decided
        if expr.func in _REWRITTEN:
            return self(_REWRITTEN[expr.func](*expr.args))
        if expr.func in FUNCTIONS:
            return self._applied(expr.func, [self(arg) for arg in expr.args])
        if isinstance(expr, Special):
            return self(in_plain_terms(expr))
        if hasattr(expr, "written_out"):
            first, *counts = expr.args
            return self(expr.func(first, *map(self, counts)).written_out())
        raise PrecisionError(f"no bounds are known on {shown(expr.func.__name__ if expr.args else expr)}")

    def _applied(self, function: type, args: list[sympy.Expr]) -> sympy.Expr:
        if function in (sympy.Pow, sympy.exp, sympy.gamma, sympy.loggamma, sympy.binomial):
            keep = int(function is sympy.Pow)
            if function is not sympy.exp or args[0].has(log):
                args = [*args[:keep], *map(self._tamed, args[keep:])]
        if function is sympy.erf and args[0].has(VARIABLE):
            return 1 - 2 * H(sqrt(2) * args[0])
        found = function(*args)
        return _without_cancelling(found) if found.is_Add else found

    def _tamed(self, expr: sympy.Expr) -> sympy.Expr:
        large = (x for x in expr.atoms(sympy.Rational) if max(abs(x.p), x.q) > _LARGEST_EXACT)
        return expr.xreplace({x: self._box.formulas.constant(x) for x in large})

    def _decided(self, expr: sympy.Expr) -> sympy.Expr | None:
        """The one branch of a switch that applies; None if it is no switch."""
        if isinstance(expr, sympy.Piecewise):
            return self(next((case.expr for case in expr.args if self.holds(case.cond)), S.NaN))
        if isinstance(expr, sympy.Abs | sympy.sign | sympy.Heaviside):
            sign = self.sign(inner := self(expr.args[0]))
            return sign * inner if isinstance(expr, sympy.Abs) else self(expr.func(sign, *expr.args[1:]))
        if isinstance(expr, sympy.Max | sympy.Min):
            side = 1 if isinstance(expr, sympy.Max) else -1
            return functools.reduce(lambda a, b: a if side * self.sign(a - b) >= 0 else b, map(self, expr.args))
        if isinstance(expr, sympy.atan2):
            y, x = map(self, expr.args)
            if side := self.sign(y):
                return side * pi / 2 - sympy.atan(x / y)
            return sympy.atan2(0, self.sign(x))
        if isinstance(expr, sympy.Mod | sympy.frac):
            return self(by_floor(expr))
        if isinstance(expr, sympy.floor):
            return self._floor(self(expr.args[0]))
        return None

    def _floor(self, x: sympy.Expr) -> sympy.Expr:
        if x.is_Rational:
            return sympy.floor(x)
        if x.has(VARIABLE):
            raise PrecisionError("an integrand has steps without end")
        mantissa, exponent = self._box([x])[0].mid().man_exp()
        near = sympy.floor(int(mantissa) * S(2) ** int(exponent))
        if self.sign(x - near) < 0 or self.sign(x - near - 1) >= 0:
            raise Undecided("the point could not be told from a step of the formula")
        return near

    def _with(self, values: Mapping[sympy.Symbol, sympy.Expr], within: _Range | None = None) -> "Analytic":
        return Analytic({**self._values, **values}, self._box, self._root, within)

    def _require_outermost(self, expr: sympy.Expr) -> None:
        if any(self(x).has(VARIABLE) for x in expr.free_symbols):
            raise PrecisionError("no bounds are known on an integral, a long sum or a root inside another")

    def _total(self, expr: sympy.Expr) -> sympy.Expr:
        if isinstance(expr, Average):
            self._require_outermost(expr)
            return self._average(*expr.args)
        *inner, (x, *ends) = expr.limits
        if len(ends) != 2:
            raise PrecisionError(f"{shown(expr)} has no limits")
        body = expr.func(expr.function, *inner) if inner else expr.function
        low, high = (end if end.is_infinite else self(end) for end in ends)
        if isinstance(expr, sympy.Sum):
            return self._sum(expr, body, x, low, high)
        self._require_outermost(expr)
        finite = not (low.is_infinite or high.is_infinite)
        side = self.sign(high - low) if finite else 0 if low == high else 1 if S.Infinity in (high, -low) else -1
        return side * self._integral(body, x, _Range(*(low, high)[::side]), S.One) if side else S.Zero

    def _average(self, body: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
        found = self._integral(body, x, _Range(-S.Infinity, S.Infinity), phi(VARIABLE))
        if total := self._box.formulas.totals.get(found):
            inner = total.body / phi(VARIABLE)
            if total.low.is_infinite and total.high.is_infinite and not inner.has(VARIABLE):
                return inner
            if total.low == -total.high and inner.xreplace({VARIABLE: -VARIABLE}) == -inner:
                self._box([found])  # an odd integrand has the mean zero, if it has one
                return S.Zero
        return found

    def _integral(self, body: sympy.Expr, x: sympy.Symbol, within: _Range, weight: sympy.Expr) -> sympy.Expr:
        try:
            return self._box.formulas.total(Total(weight * self._with({x: VARIABLE}, within)(body), *within))
        except _Switch as switch:
            (at,) = switch.args
        parts = _Range(within.low, at), _Range(at, within.high)
        return sympy.Add(*(self._integral(body, x, part, weight) for part in parts))

    def _sum(self, expr: sympy.Sum, body: sympy.Expr, k: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> sympy.Expr:
        if low.has(VARIABLE) or high.has(VARIABLE):
            self._require_outermost(expr)
        if not (low.is_Integer and high.is_Integer and -1 <= high - low < MAX_TERMS):
            raise PrecisionError(f"a sum is bounded only if it has a known number of terms, at most {MAX_TERMS}")
        if high - low < _WRITTEN_OUT:
            return sympy.Add(*(self._with({k: S(j)}, self._within)(body) for j in range(low, high + 1)))
        self._require_outermost(expr)
        return self._box.formulas.total(Total(self._with({k: VARIABLE})(body), low, high, discrete=True))


def _without_cancelling(total: sympy.Expr) -> sympy.Expr:
    """1 - H(x) and H(a) - H(b), which lose every digit far out in an integral."""
    if len(total.args) == 2 and total.has(VARIABLE):
        (c, first), (d, second) = (term.as_coeff_Mul() for term in total.args)
        if c == -d and isinstance(second, H):
            (b,) = second.args
            if first == 1:
                return c * H(-b)
            if isinstance(first, H) and not (width := sympy.expand_mul(b - first.args[0])).has(VARIABLE):
                return c * Between(first.args[0], b, width)
    return total
