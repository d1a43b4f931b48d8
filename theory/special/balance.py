"""An equation that sets a sum to zero, shown as the balance of its terms."""

from dataclasses import replace

import sympy

from ..core import Derivation, Step


def balanced(total: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The two sides of `total = 0`, with no minus sign in front of any term."""
    terms = sympy.Add.make_args(total)
    left = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    return left, total + left


def solve_balance(
    d: Derivation,
    text: str,
    total: sympy.Expr,
    unknown: sympy.Symbol,
    between: tuple[sympy.Expr, sympy.Expr],
    factor: sympy.Expr = sympy.S.One,
) -> sympy.Symbol:
    """Fix `unknown` by `total = 0`. The reader sees it multiplied out by `factor`, which must not vanish."""
    d.solve(text, 0, total, unknown, between)
    step = d.steps[-1]
    sides = balanced(sympy.Add(*(term * factor for term in sympy.Add.make_args(step.rhs))))
    d.steps[-1] = replace(step, restated=lambda: [Step(text, *sides)])
    return unknown
