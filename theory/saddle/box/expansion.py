"""Equations in a small control, solved exactly and order by order about a known limit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import sympy
from sympy import Rational, S

from ...core.symbolic.average import Average
from ...core.symbolic.constant import Constant
from ...core.symbolic.power_series import NoExpansion, PowerSeries, TooShort, expand, tidy
from ..system import vanishes
from .leading import Guess, leading_root

_X = sympy.Dummy("x", positive=True)
_MAX_CANCELLED = 24
_MAX_SHOWN, _MAX_TIDIED, _MAX_SIZE = 60, 150, 3000  # operations in a coefficient that is printed, simplified, kept
Control = Callable[[sympy.Expr], Mapping[sympy.Symbol, sympy.Expr]]  # the control at a distance from the point
Known = Mapping[sympy.Expr, PowerSeries]
Terms = Mapping[int, sympy.Expr]
NO_VALUE = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, sympy.AccumBounds)


@dataclass(frozen=True)
class Unknown:
    """It is `limit` + distance**`power` y, and y tends to about `guess`."""

    symbol: sympy.Symbol
    limit: sympy.Expr
    power: Rational
    guess: Guess


class Expansion:
    """The equations in x and the y, each divided by its leading power of x, and the series of the y that solve them."""

    def __init__(self, slopes: Sequence[sympy.Expr], unknowns: Sequence[Unknown], control: Control, root: int) -> None:
        guesses = {_signed(u.guess.value): u.guess for u in unknowns}
        self._ys, self._known = list(guesses), 1
        self._hidden, self._hides = dict[sympy.Expr, sympy.Expr](), False
        self._names = {y: guess.name for y, guess in guesses.items()}
        self._places = dict(control(_X**root))
        for y, u in zip(self._ys, unknowns, strict=True):
            self._places[u.symbol] = u.limit + _X ** (u.power * root) * y
        self._rows, leading = list[sympy.Expr](), list[sympy.Expr]()
        for slope in slopes:
            row, lead = self._independent(self._scaled(slope), leading)
            self._rows.append(row)
            leading.append(lead)
        start, self._identities = leading_root(leading, guesses)
        self._terms, self._hides = {y: {0: start[y]} for y in self._ys}, True
        jacobian = sympy.Matrix(len(leading), len(leading), lambda i, j: leading[i].diff(self._ys[j]))
        jacobian = jacobian.xreplace(start)
        if jacobian.has(*NO_VALUE) or (determinant := self._tidy(jacobian.det("berkowitz"))) == 0:
            raise NoExpansion("the leading terms of the equations do not single out one solution")
        self._inverse = jacobian.adjugate() / determinant

    def _scaled(self, expr: sympy.Expr) -> sympy.Expr:
        return expr.xreplace(self._places).replace(sympy.log, lambda u: sympy.expand_log(sympy.log(u)))

    def _tidy(self, coefficient: sympy.Expr) -> sympy.Expr:
        """With what was hidden put back, and in a normal form unless that would take too long."""
        found = coefficient.xreplace({symbol: value for value, symbol in self._hidden.items()})
        found = found.xreplace(self._identities)
        if (size := sympy.count_ops(found)) > _MAX_SIZE:
            raise NoExpansion("its coefficients grow too long; ask for fewer terms")
        if not found.has(sympy.Function, sympy.NumberSymbol, Average):
            found = sympy.expand(sympy.radsimp(tidy(found)))
        elif size < _MAX_TIDIED:
            found = tidy(found)
        return S.Zero if vanishes(found, 60) else found

    def _hide(self, value: sympy.Expr) -> sympy.Expr:
        return value if value.is_Rational else self._hidden.setdefault(value, sympy.Dummy())

    def _expand(self, expr: sympy.Expr, known: Known, order: int) -> PowerSeries:
        """A function about an irrational value has symbols for its Taylor coefficients, whose products would swell."""
        known, u = {_X: PowerSeries.of({1: S.One}, order), **known}, sympy.Dummy("u", real=True)
        for e in sympy.postorder_traversal(expr) if self._hides else ():
            if _is_curved(e) and e not in known and {*known} >= e.free_symbols > set():
                inner = expand(e.args[0], known, order)
                if inner.lowest == 0 < inner.order and not (centre := self._tidy(inner[0])).is_Rational:
                    f, taylor = e.func(u, *e.args[1:]), {}
                    for k in range(inner.order):
                        taylor[k], f = self._hide(f.subs(u, centre)), f.diff(u) / (k + 1)
                    small = PowerSeries.of({**inner.terms, 0: S.Zero}, inner.order)
                    known[e] = PowerSeries.of(taylor, inner.order).at(small)
        return expand(expr, known, order)

    def _to_order(self, expr: sympy.Expr, polynomials: Mapping[sympy.Expr, Terms], order: int) -> PowerSeries:
        """With polynomials in x for the y. What cancels is made up for with more terms."""
        working = order + 1
        while working < order + _MAX_CANCELLED:
            try:
                found = self._expand(expr, {y: PowerSeries.of(own, working) for y, own in polynomials.items()}, working)
                if found.order >= order:
                    return found
                working += order - found.order
            except TooShort:
                working += 1
        raise NoExpansion("too many terms cancel")

    def _independent(self, row: sympy.Expr, earlier: Sequence[sympy.Expr]) -> tuple[sympy.Expr, sympy.Expr]:
        """A row and its value at x = 0. At an onset that may follow from earlier rows, which are then taken off."""
        order = 1
        for _ in range(_MAX_CANCELLED):
            found = self._to_order(row, {y: {0: y} for y in self._ys}, order)
            if not found.terms:
                order += 1
                continue
            row, lead, order = row / _X**found.lowest, found[found.lowest], 1
            if not earlier or not all(x.is_polynomial(*self._ys) for x in (lead, *earlier)):
                return row, lead
            factors, rest = sympy.reduced(lead, earlier, *self._ys, domain="EX")
            if rest != 0:
                return row, lead
            row -= sympy.Add(*(factor * x for factor, x in zip(factors, self._rows, strict=True)))
        raise NoExpansion("the leading terms of the equations do not single out one solution")

    def _extend(self) -> None:
        """The next term of the y solves linear equations, whose matrix is always the same."""
        n = self._known
        errors = [self._tidy(self._to_order(row, self._terms, n + 1)[n]) for row in self._rows]
        for y, step in zip(self._ys, self._inverse * sympy.Matrix(len(errors), 1, errors), strict=True):
            term = _named(f"{self._names[y]}_{n}", self._tidy(-step), _MAX_SHOWN)
            self._terms[y][n] = self._hide(term) if any(p.base.is_Add for p in term.atoms(sympy.Pow)) else term
        self._known += 1

    def leading(self, formula: sympy.Expr, terms: int) -> dict[int, sympy.Expr]:
        expr, found = self._scaled(formula), dict[int, sympy.Expr]()
        while True:
            order, last = self._known + 3, self._known >= 4 * terms + 8
            known = {y: PowerSeries.of(own, self._known) for y, own in self._terms.items()}
            try:
                whole = self._expand(expr, known, order)
                found = {k: c for k, raw in whole.terms.items() if (c := self._tidy(raw)) != 0}
            except TooShort:
                if last:
                    raise
            if last or len(found) >= terms:
                return {k: sympy.factor(_named(f"a_{k}", found[k], _MAX_TIDIED)) for k in list(found)[:terms]}
            self._extend()


def _is_curved(e: sympy.Basic) -> bool:
    """Whether it is a function of its first argument alone, and no polynomial."""
    if e.is_Pow:
        return bool(e.exp.is_Rational and not (e.exp.is_Integer and e.exp > 0))
    return bool(e.is_Function and len(e.args) == 1)


def _named(name: str, coefficient: sympy.Expr, longest: int) -> sympy.Expr:
    return Constant(sympy.Symbol(name), coefficient) if sympy.count_ops(coefficient) > longest else coefficient


def _signed(value: float) -> sympy.Dummy:
    return sympy.Dummy("y", real=True, **{"positive" if value > 0 else "negative": True} if value else {})
