"""The degree of a polynomial as it is written. SymPy's own would multiply it out."""

import math
from collections.abc import Set

import sympy


def written_degree(expr: sympy.Basic, variables: Set[sympy.Symbol]) -> float:
    """In all the variables together, and infinite for what is no polynomial in them."""
    if expr in variables or not expr.free_symbols & variables:
        return int(expr in variables)
    if expr.is_Add or expr.is_Mul:
        degrees = [written_degree(arg, variables) for arg in expr.args]
        return max(degrees) if expr.is_Add else sum(degrees)
    whole = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    return int(expr.exp) * written_degree(expr.base, variables) if whole else math.inf
