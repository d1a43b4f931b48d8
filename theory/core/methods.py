"""How a result gets its numbers. The default evaluates the derived formula; a solver may stand in."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import S

from .arithmetic import FLOATS
from .average import Average, Binder
from .ball import Ball, Tracked
from .derivation import Derivation
from .digits import FLOAT_DIGITS, FLOAT_TOLERANCE, confirmed, value_at
from .errors import NoSolution, PrecisionError
from .program import compiled
from .roots import Root

Exact = Mapping[sympy.Symbol, sympy.Expr]
Columns = Mapping[sympy.Symbol, np.ndarray]


class Method:
    """The two paths to a number, and the doubts that go with it."""

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        """Doubles good to 1e-12, with NaN wherever that is not sure; those entries go to `digits`."""
        return np.full(size, np.nan)

    def digits(self, values: Exact, digits: int) -> Any:
        """A confirmed mpmath number, or an exact SymPy one."""
        raise NotImplementedError

    def double(self, values: Exact) -> Any:
        """As `digits`, for a value that will be rounded to a double."""
        return self.digits(values, FLOAT_DIGITS)

    def doubts(self, columns: Columns) -> list[str]:
        """Reasons for a ValidityWarning at any of these points."""
        return []


class Formula(Method):
    """Evaluates a derivation's conclusion, solving for its unknowns on the way."""

    def __init__(self, derivation: Callable[[], Derivation]) -> None:
        self._derivation = derivation
        self.stable_form: Callable[[], sympy.Expr] | None = None
        self.special_values: Callable[..., Any] | None = None
        self.algorithm: Callable[..., Any] | None = None

    @functools.cached_property
    def _expr(self) -> sympy.Expr:
        derivation = self._derivation()
        return derivation.solved(self.stable_form() if self.stable_form else derivation.conclusion)

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        if self.algorithm:
            return super().floats(columns, size)
        expr = self._expr
        for condition, _ in self._derivation().requirements:
            expr = sympy.Piecewise((expr, self._derivation().solved(condition)), (S.NaN, True), evaluate=False)
        return vouched(compiled(tuple(columns), expr)(Tracked(FLOATS), *map(as_ball, columns.values()))[0], size)

    def double(self, values: Exact) -> Any:
        if type(self).digits is not Formula.digits:  # a solver of its own
            return super().double(values)
        return self._value(values, FLOAT_DIGITS, as_double=True)

    def digits(self, values: Exact, digits: int) -> Any:
        return self._value(values, digits, as_double=False)

    def _value(self, values: Exact, digits: int, as_double: bool) -> Any:
        by_name = {symbol.name: value for symbol, value in values.items()}
        if self.special_values and (special := self.special_values(**by_name)) is not None:
            return sympy.sympify(special)
        if self.algorithm:
            algorithm = self.algorithm
            return confirmed(lambda arithmetic: algorithm(arithmetic.ctx, **by_name), digits, as_double=as_double)
        for condition, message in self._derivation().requirements:
            if not self._holds(condition, values):
                raise NoSolution(message)
        expr = _chosen_cases(self._expr, values)
        for symbol, value in values.items():
            if value.is_infinite:
                expr = _limit(expr, symbol, value)
        finite = {symbol: value for symbol, value in values.items() if value.is_finite}
        if any(value in (0, 1) for value in finite.values()) and not expr.atoms(Root, sympy.Sum):
            for symbol, value in finite.items():  # the ends of ranges, where a formula may be 0/0
                expr = _limit(expr, symbol, value) if value in (0, 1) else expr
        if expr.is_Number or expr is S.ComplexInfinity:
            return expr
        try:
            return value_at(expr, finite, digits, as_double)
        except PrecisionError:
            if not expr.atoms(Root, sympy.Sum) and sympy.simplify(expr.subs(finite).doit()) == 0:
                return S.Zero
            raise

    def doubts(self, columns: Columns) -> list[str]:
        found = []
        for condition, message in [] if self.algorithm else self._derivation().validity:
            test = compiled(tuple(columns), sympy.Piecewise((1, condition), (0, True)))
            if not np.all(test(FLOATS, *columns.values())[0]):
                found.append(message)
        return found

    def _holds(self, condition: sympy.Basic, values: Exact) -> bool:
        return bool(_decided(self._derivation().solved(condition), values))


def as_ball(column: np.ndarray) -> Ball:
    """Floats as arguments: each stands for its shortest decimal, half a unit in the last place away."""
    whole = (column == np.round(column)) & (np.abs(column) < 2**53)
    return Ball(column, np.where(whole, 0, np.abs(column) * FLOATS.eps), FLOATS)


def vouched(ball: Ball, size: int) -> np.ndarray:
    """The values of a ball of doubles, with NaN where they may be off by more than 1e-12."""
    with np.errstate(all="ignore"):
        sure = ball.within(FLOAT_TOLERANCE) & (np.abs(ball.value) > 1e-280)
    return np.broadcast_to(np.where(sure, ball.value, np.nan), (size,))


def _decided(condition: sympy.Basic, values: Exact) -> sympy.Basic:
    """True or false; SymPy leaves open a comparison with a root."""
    return condition.subs(values).replace(
        lambda c: c.is_Relational, lambda c: c.func(int(mpmath.sign(value_at(c.lhs - c.rhs, {}, 3))), 0)
    )


def _chosen_cases(expr: sympy.Expr, values: Exact) -> sympy.Expr:
    """Decide exactly, not in floating point, each case that depends on the arguments alone."""

    def decide(*cases: sympy.Tuple) -> sympy.Expr:
        known = [(value, _decided(c, values) if c.free_symbols <= set(values) else c) for value, c in cases]
        return sympy.Piecewise(*known)

    return expr.replace(sympy.Piecewise, decide) if expr.has(sympy.Piecewise) else expr


def _limit(expr: sympy.Expr, symbol: sympy.Symbol, value: sympy.Expr) -> sympy.Expr:
    """`expr` at `value`, as a limit from inside the range if substitution is meaningless."""
    if symbol not in expr.free_symbols:
        return expr
    closed = not expr.atoms(Binder, sympy.Integral, sympy.Sum)
    if not expr.atoms(Root):
        direct = expr.subs(symbol, value)
        direct = direct.replace(lambda e: isinstance(e, Average) and value == 0, lambda e: e.doit())
        bodies = direct.replace(sympy.Integral, lambda body, *limits: body)  # an infinite limit is no fault
        if not bodies.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, sympy.AccumBounds):
            return direct
    found = sympy.limit(expr, symbol, value, "+" if value == 0 else "-") if closed else S.NaN
    if found.has(S.NaN, sympy.Limit, sympy.AccumBounds):
        raise PrecisionError(f"the limit {symbol} = {value} is not known")
    return found
