"""Numerical code generated from SymPy expressions.

One program runs in doubles, mpmath or Arb, with or without error bounds. `lambdify` cannot serve:
it tracks no errors, and its common-subexpression pass lifts bound variables out of integrals.
"""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import sympy
from sympy.core.function import AppliedUndef

from ..arithmetic import FLOATS, Arithmetic, Array, Numbers, is_native
from ..symbolic import Binder, Constant, H, LogH, LogSumExp, Numeric, Special, by_floor
from ..symbolic.functions import gradient_of

Operation = Callable[..., Numbers]  # (arithmetic, *operands) -> value
_Step = tuple[int, Operation, list[int]]  # its slot, and those of its operands
BINDERS = (Binder, sympy.Integral, sympy.Sum)


class Program:
    """Evaluates `outputs` from `inputs`, computing each shared subexpression once.

    An input is usually a symbol, but any subexpression whose value is at hand will do.
    """

    def __init__(self, inputs: Sequence[sympy.Expr], outputs: Sequence[sympy.Expr], *, inner: bool = False) -> None:
        self.inner, self.runs_on_arb = inner, True
        self.slots: dict[sympy.Basic, int] = {expr: slot for slot, expr in enumerate(inputs)}
        self._inputs, self._groups = len(inputs), dict[tuple[type, sympy.Basic], list[sympy.Expr]]()
        for group in (x for x in inputs if x.is_Add or x.is_Mul):
            self._groups.setdefault((group.func, group.args[-1]), []).append(group)
        self._last_input = list(range(len(inputs)))  # that each slot depends on, or -1 for a constant
        self._constant_steps: list[_Step] = []
        self._steps: list[_Step] = []
        self._in_doubles: dict[bool, list[Numbers]] = {}  # the constants, with and without error bounds
        self.expressions = [sympy.sympify(output) for output in outputs]
        self._outputs = [self.slot(output) for output in self.expressions]
        self.read = {*self._outputs, *(slot for _, _, operands in self._steps for slot in operands)}

    @np.errstate(all="ignore")
    def __call__(self, arithmetic: Arithmetic, *inputs: Numbers) -> list[Numbers]:
        doubles = arithmetic.plain is FLOATS
        if not doubles or (constants := self._in_doubles.get(arithmetic.tracked)) is None:
            constants = _run(self._constant_steps, arithmetic, [None] * len(self._last_input))[self._inputs :]
            if doubles:
                self._in_doubles[arithmetic.tracked] = constants
        values = _run(self._steps, arithmetic, [*inputs, *constants])
        return [values[slot] for slot in self._outputs]

    def slot(self, expr: sympy.Basic) -> int:
        """Where the value of `expr` will be, adding the steps that compute it."""
        if expr not in self.slots:
            self.slots[expr] = self._compile(expr)
        return self.slots[expr]

    def step(self, operation: Operation, operands: Iterable[int]) -> int:
        slots = list(operands)  # first, since computing them adds steps
        last = max((self._last_input[slot] for slot in slots), default=-1)
        (self._steps if last >= 0 else self._constant_steps).append((len(self._last_input), operation, slots))
        self._last_input.append(last)
        return len(self._last_input) - 1

    def _compile(self, expr: sympy.Basic) -> int:
        if isinstance(expr, Constant):
            return self.slot(expr.definition)
        if expr.is_Number or expr.is_NumberSymbol:
            return self.step(lambda arithmetic: arithmetic.number(expr), ())
        if expr.is_Add or expr.is_Mul:
            # Constants and parameters meet each other before they meet the quadrature nodes, which come last.
            slots = sorted(map(self.slot, self._grouped(expr)), key=self._last_input.__getitem__)
            return functools.reduce(lambda *pair: self.step(operator.add if expr.is_Add else operator.mul, pair), slots)
        return self._power(*expr.args) if expr.is_Pow else construct(expr, self)

    def _grouped(self, expr: sympy.Expr) -> Sequence[sympy.Expr]:
        """The terms of a sum or the factors of a product, with an input in place of those that it holds."""
        candidates = (x for arg in expr.args for x in self._groups.get((expr.func, arg), ()))
        parts = (x for x in candidates if not Counter(x.args) - Counter(expr.args))
        group = max(parts, key=lambda x: len(x.args), default=None)
        return expr.args if group is None else [group, *(Counter(expr.args) - Counter(group.args)).elements()]

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> int:
        if exponent.is_Rational and exponent < 0:
            positive = base if exponent == -1 else sympy.Pow(base, -exponent, evaluate=False)
            return self.step(lambda arithmetic, x: arithmetic.reciprocal(x), [self.slot(positive)])
        if exponent.is_Integer:
            whole = int(exponent)
            return self.step(lambda arithmetic, x: arithmetic.integer_power(x, whole), [self.slot(base)])
        if exponent is sympy.S.Half:
            return self.step(lambda arithmetic, x: arithmetic.function("sqrt")(x), [self.slot(base)])
        operands = self.slot(base), self.slot(exponent)
        return self.step(lambda arithmetic, x, y: arithmetic.function("power")(x, y), operands)


@functools.singledispatch
def construct(expr: sympy.Basic, program: Program) -> int:
    """Add the steps for a function. The parts that hold a formula of their own are registered elsewhere."""
    if isinstance(expr, sympy.log) and isinstance(expr.args[0], H):
        return program.slot(LogH(*expr.args[0].args))
    if isinstance(expr, sympy.log) and isinstance(expr.args[0], sympy.cosh):
        x = expr.args[0].args[0]
        return program.slot(LogSumExp(x, -x) - sympy.log(2))
    if isinstance(expr, sympy.Mod | sympy.frac):
        return program.slot(by_floor(expr))
    if not is_native(expr.func) and expr.is_comparable:  # such as zeta(3), which SymPy evaluates
        return program.step(lambda arithmetic: arithmetic.number(expr), ())
    if isinstance(expr, sympy.Function | sympy.Max | sympy.Min) and not isinstance(expr, AppliedUndef):
        func, slopes = expr.func, gradient_of(expr.func) or functools.partial(_derived_slopes, expr.func)
        operands = map(program.slot, expr.args)
        # Other functions of ours may call a solver, which must not wait for its turn while Arb's precision is held.
        program.runs_on_arb &= isinstance(expr, Special) or not isinstance(expr, Numeric)
        return program.step(lambda arithmetic, *args: arithmetic.apply(func, *args, gradient=slopes), operands)
    raise ValueError(f"{expr} has no numerical value")


def _derived_slopes(func: sympy.FunctionClass, plain: Arithmetic, value: Array, *args: Array) -> list[Array]:
    if func is sympy.log:
        return [plain.reciprocal(*args)]
    return [value] if func is sympy.exp else _derivatives(func, len(args))(plain, *args)


@functools.cache
def _derivatives(func: sympy.FunctionClass, arity: int) -> Program:
    args = sympy.symbols(f"x:{arity}", real=True)
    if func in (sympy.Max, sympy.Min):
        return Program(args, [sympy.S.One] * arity)
    if func is sympy.LambertW:  # the second argument names the branch
        w = func(*args, evaluate=False)
        return Program(args, [w / (args[0] * (1 + w)), sympy.S.Zero][:arity])
    slopes = [func(*args).diff(arg) for arg in args]
    if func in (sympy.besseli, sympy.besselk, sympy.polygamma):  # SymPy has no slope in the order; this bounds it
        slopes[0] = (20 + abs(sympy.log(abs(args[1]) + sympy.Integer(10) ** -200))) * func(*args)
    if any(slope.has(sympy.Derivative) for slope in slopes):
        raise ValueError(f"{func} is not supported: SymPy lacks a derivative that would bound its rounding error")
    return Program(args, slopes)


def _run(steps: Sequence[_Step], arithmetic: Arithmetic, values: list[Numbers]) -> list[Numbers]:
    for slot, operation, operands in steps:
        if operation is operator.mul or operation is operator.add:
            values[slot] = operation(values[operands[0]], values[operands[1]])
        else:
            values[slot] = operation(arithmetic, *[values[operand] for operand in operands])
    return values


@functools.lru_cache(maxsize=512)
def compiled(inputs: tuple[sympy.Symbol, ...], *outputs: sympy.Expr) -> Program:
    """The program for these expressions, generated on first use."""
    return Program(inputs, outputs)
