"""A weight of many values, tilted by exp(B w - A w^2 / 2). One softmax gives all its cumulants."""

import functools
import itertools
from typing import ClassVar

import numpy as np
import sympy
from sympy import S, log

from ...core import FLOATS, Arithmetic, Array, Numbers, Program, plain
from ...core.compiler.program import construct
from ...core.symbolic import LogSumExp
from ...core.symbolic.functions import Staircase


class Cumulant(Staircase):
    """Its arguments are B and A, and then the chance and the value of each of the prior's values in turn."""

    order: ClassVar[int]

    @classmethod
    def eval(cls, field: sympy.Expr, stiffness: sympy.Expr, *table: sympy.Expr) -> sympy.Expr | None:
        exact = field.is_number and (stiffness.is_number or cls.order == 1)  # a symmetry may cancel the mean's terms
        return cls.formula(field, stiffness, *table) if exact else None

    @classmethod
    def formula(cls, field: sympy.Expr, stiffness: sympy.Expr, *table: sympy.Expr) -> sympy.Expr:
        """The variance is a sum of positive terms, which keeps its digits when tiny."""
        logs = _exponents(field, stiffness, *table)
        total = LogSumExp(*logs)
        if cls.order == 0:
            return total
        parts = [(sympy.exp(e - total), value) for e, value in zip(logs, table[1::2], strict=True)]
        if cls.order == 1:
            return sympy.Add(*(share * value for share, value in parts))
        return sympy.Add(*(a[0] * b[0] * (a[1] - b[1]) ** 2 for a, b in itertools.combinations(parts, 2)))

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        if argindex == 1 and self.order < 2:
            return CUMULANTS[self.order + 1](*self.args)
        x, args = sympy.Dummy(real=True), list(self.args)
        at, args[argindex - 1] = args[argindex - 1], x
        return self.formula(*args).diff(x).xreplace({x: at})

    def _as_plain(self) -> sympy.Expr:
        return plain(self.formula(*self.args))

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        return [(a - b, S.One) for a, b in itertools.pairwise(_exponents(*self.args))]


class TiltedLog(Cumulant):
    order = 0


class TiltedMean(Cumulant):
    order = 1


class TiltedVariance(Cumulant):
    order = 2


CUMULANTS = TiltedLog, TiltedMean, TiltedVariance


def _exponents(field: sympy.Expr, stiffness: sympy.Expr, *table: sympy.Expr) -> list[sympy.Expr]:
    return [log(w) + value * field - stiffness * value**2 / 2 for w, value in zip(table[::2], table[1::2], strict=True)]


@construct.register
def _cumulant(expr: Cumulant, program: Program) -> int:
    """Plain doubles take the softmax. Error bounds and digits come from the formula, which is compiled once."""
    field, stiffness, *table = expr.args
    symbols = sorted(sympy.Tuple(*table).free_symbols, key=sympy.default_sort_key)
    given = [program.slot(x) for x in (field, stiffness, *symbols)]
    wanted = [kind for kind in CUMULANTS if any(e.has(kind(*expr.args)) for e in program.expressions)]
    wanted = list(dict.fromkeys([type(expr), *wanted]))
    numbers = None if symbols else FLOATS.array([float(x) for x in table])

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        if arithmetic is FLOATS and numbers is not None:
            return _softmax([kind.order for kind in wanted], args[0], args[1], numbers[::2], numbers[1::2])
        return _by_formula(tuple(wanted), tuple(symbols), tuple(table), arithmetic.plain is FLOATS)(arithmetic, *args)

    together = program.step(run, given)
    for index, kind in enumerate(wanted):
        program.slots[kind(*expr.args)] = program.step(lambda _, values, index=index: values[index], [together])
    return program.slots[expr]


@functools.lru_cache(maxsize=256)
def _by_formula(
    kinds: tuple[type[Cumulant], ...], symbols: tuple[sympy.Symbol, ...], table: tuple[sympy.Expr, ...], doubles: bool
) -> Program:
    field, stiffness = sympy.symbols("B A", real=True, cls=sympy.Dummy)
    if doubles:
        return Program([field, stiffness, *symbols], [kind.formula(field, stiffness, *table) for kind in kinds])
    # Nothing else overflows, so each exponential is taken once.
    parts = list(zip(map(sympy.exp, _exponents(field, stiffness, *table)), table[1::2], strict=True))
    total, mean = sympy.Add(*(share for share, _ in parts)), sympy.Add(*(share * value for share, value in parts))
    pairs = (a[0] * sympy.Add(*(b[0] * (a[1] - b[1]) ** 2 for b in parts[:k])) for k, a in enumerate(parts))
    forms = log(total), mean / total, sympy.Add(*pairs) / total**2
    return Program([field, stiffness, *symbols], [forms[kind.order] for kind in kinds])


def _softmax(orders: list[int], field: Array, stiffness: Array, chances: Array, values: Array) -> list[Array]:
    shape = np.broadcast_shapes(np.shape(field), np.shape(stiffness))
    chance, value = (x.reshape(-1, *[1] * len(shape)) for x in (chances, values))
    logs = value * np.broadcast_to(field, shape)
    logs += np.log(chance) - value**2 / 2 * stiffness
    logs = logs.reshape(len(values), -1)
    top = logs.max(axis=0)
    logs -= top
    shares = np.exp(logs, out=logs)
    total = shares.sum(axis=0)

    def cumulant(order: int) -> Array:
        if order == 0:
            return top + np.log(total)
        if order == 1:
            return values @ shares / total
        return np.einsum("in,in->n", (values[:, None] - values) ** 2 / 2 @ shares, shares) / total**2

    return [cumulant(order).reshape(shape) for order in orders]
