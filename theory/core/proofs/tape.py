"""Formulas in one variable as a list of steps, which runs on balls, on ellipses and on tails alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import sympy

from ..errors import PrecisionError

Value = TypeVar("Value")


class Tape:
    """`constants` are the largest parts that do not hold the variable."""

    def __init__(self, formulas: Sequence[sympy.Expr], variable: sympy.Symbol) -> None:
        varies: dict[sympy.Expr, bool] = {variable: True}

        def visit(expr: sympy.Expr) -> bool:
            if expr not in varies:
                varies[expr] = sum(map(visit, expr.args)) > 0
            return varies[expr]

        for formula in formulas:
            visit(formula)
        steps = [expr for expr, moving in varies.items() if moving and expr != variable]
        parts = (*formulas, *(arg for step in steps for arg in step.args))
        self.constants = list(dict.fromkeys(part for part in parts if not varies[part]))
        slots = {expr: k for k, expr in enumerate((*self.constants, variable, *steps))}
        self._steps = [(step.func, [slots[arg] for arg in step.args]) for step in steps]
        self._outputs = [slots[formula] for formula in formulas]

    def run(self, functions: Mapping[type, Callable[..., Value]], constants: Sequence[Value], x: Value) -> list[Value]:
        values = [*constants, x]
        for function, slots in self._steps:
            if function not in functions:
                raise PrecisionError(f"no bounds are known on {function.__name__} inside an integral or a long sum")
            values.append(functions[function](*[values[k] for k in slots]))
        return [values[k] for k in self._outputs]
