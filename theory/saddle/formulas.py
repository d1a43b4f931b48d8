"""A formula as a user gives it: checked, with exact numbers, and with one symbol for each name."""

from collections.abc import Collection

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from ..core.symbolic.arguments import exact, shown


def read_formula(name: str, expr: object, names: Collection[str] = ()) -> sympy.Expr:
    """Where `names` are given, one of them as text will do, and a relation stands for the difference of its sides."""
    if isinstance(expr, str) and expr in names:
        return sympy.Symbol(expr)
    if names and isinstance(expr, Relational):
        expr = expr.lhs - expr.rhs
    if isinstance(expr, bool) or not isinstance(expr, sympy.Expr | int | float) or getattr(expr, "is_Matrix", False):
        raise ValueError(f"{name} must be a SymPy expression, not {shown(repr(expr))}")
    found = sympy.sympify(expr)
    found = found.xreplace({number: exact(number, name) for number in found.atoms(sympy.Float)})
    if found.has(sympy.I):
        raise ValueError(f"{name} is complex, since it holds the imaginary unit")
    if found.has(sympy.nan, sympy.zoo):
        raise ValueError(f"{name} has no value, since it holds nan or zoo")
    if unknown := found.atoms(AppliedUndef):
        raise ValueError(f"{name} holds {min(unknown, key=str)}, a function with no definition")
    if any(limit.has(sympy.oo, -sympy.oo) for total in found.atoms(sympy.Sum) for limit in total.limits):
        raise ValueError(f"{name} holds an infinite sum, which is not evaluated; write it in closed form")
    found = found.replace(lambda e: isinstance(e, sympy.Derivative), lambda e: e.doit(deep=False))
    first: dict[str, sympy.Symbol] = {}
    symbols = sorted(found.free_symbols, key=sympy.default_sort_key)
    return found.xreplace({x: first.setdefault(x.name, x) for x in symbols})
