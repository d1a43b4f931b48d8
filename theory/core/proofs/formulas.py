"""Analytic formulas as a proof holds them: each integral, long sum and known ball is a symbol, defined here."""

from typing import NamedTuple

import sympy
from flint import arb
from sympy import S

from ..errors import PrecisionError
from .balls import FUNCTIONS

VARIABLE = sympy.Dummy("t", real=True)  # of every integral and sum, since none lies inside another


class Total(NamedTuple):
    """The integral of `body` over VARIABLE, or its sum over the integers, from `low` to `high`."""

    body: sympy.Expr
    low: sympy.Expr
    high: sympy.Expr
    discrete: bool = False


class Formulas:
    def __init__(self) -> None:
        self.totals: dict[sympy.Symbol, Total] = {}
        self.constants: dict[sympy.Symbol, arb | sympy.Rational] = {}
        self._names: dict[Total | sympy.Rational, sympy.Symbol] = {}
        self._slopes: dict[tuple[sympy.Expr, sympy.Symbol], sympy.Expr] = {}

    def total(self, total: Total) -> sympy.Expr:
        if total.body == 0:
            return S.Zero
        if total not in self._names:
            self._names[total] = sympy.Dummy("I", real=True)
            self.totals[self._names[total]] = total
        return self._names[total]

    def constant(self, value: arb | sympy.Rational) -> sympy.Symbol:
        """A name for a number, which also keeps SymPy from working with it."""
        name = sympy.Dummy("c", real=True)
        name = name if isinstance(value, arb) else self._names.setdefault(value, name)
        self.constants[name] = value
        return name

    def slope(self, expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
        """The derivative. It is the true one wherever it and the formula itself both evaluate to finite balls."""
        if (expr, x) not in self._slopes:
            self._slopes[expr, x] = self._slope(expr, x)
        return self._slopes[expr, x]

    def _slope(self, expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
        if expr in self.totals:
            return self._by_leibniz(self.totals[expr], x)
        if not expr.args:
            return S.One if expr == x else S.Zero
        inner = {k: slope for k, arg in enumerate(expr.args) if (slope := self.slope(arg, x)) != 0}
        return sympy.Add(*(slope * _partial(expr, k) for k, slope in inner.items()))

    def _by_leibniz(self, total: Total, x: sympy.Symbol) -> sympy.Expr:
        found = self.total(total._replace(body=self.slope(total.body, x)))
        for end, side in ((total.low, -1), (total.high, 1)):
            if (rate := self.slope(end, x)) != 0:
                found += side * rate * total.body.xreplace({VARIABLE: end})
        return found


def _partial(expr: sympy.Expr, k: int) -> sympy.Expr:
    """The derivative in one of its arguments."""
    if expr.is_Add:
        return S.One
    if expr.is_Mul:
        return sympy.Mul(*expr.args[:k], *expr.args[k + 1 :])
    if expr.is_Pow:
        return expr * sympy.log(expr.base) if k else expr.exp * expr.base ** (expr.exp - 1)
    if expr.func is sympy.tanh:  # 1 - tanh^2 would cancel
        return sympy.cosh(expr.args[0]) ** -2
    found = expr.fdiff(k + 1)
    if any(part.func not in FUNCTIONS for part in found.atoms(sympy.Function)):
        raise PrecisionError(f"no bounds are known on the slope of {expr.func.__name__}")
    return found
