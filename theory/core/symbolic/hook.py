"""How `sympy.N` and `lambdify` reach the compiler, which is built on the symbolic classes and so cannot be imported."""

import pickle
from collections.abc import Callable
from typing import NamedTuple

import sympy

from ..arithmetic import Mpf
from .printers import Printer, imported, printed


class Compiler(NamedTuple):
    evalf: Callable[[sympy.Expr, int], sympy.Float | None]
    constant_value: Callable[[sympy.Expr, int], Mpf]
    can_bound: Callable[[sympy.Expr], bool]
    converges: Callable[[sympy.Expr, sympy.Symbol, bool], bool | None]


compiler: Compiler


def install(given: Compiler) -> None:
    """The compiler calls this as it is imported, which `theory.core` does before any use."""
    global compiler
    compiler = given


def generated_call(expr: sympy.Expr, printer: Printer, function: str) -> str:
    """Code that calls a function of `results.lambdified`. The expression travels in it, as nothing else can."""
    symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)
    arguments = [repr(pickle.dumps((expr, symbols))), *(printed(printer, symbol) for symbol in symbols)]
    return f"{imported(printer, f'theory.core.results.lambdified.{function}')}({', '.join(arguments)})"
