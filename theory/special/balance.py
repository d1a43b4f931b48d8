"""An equation that sets a sum to zero, shown as the balance of its terms."""

import sympy

from ..core import Derivation, Step, restate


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
    terms = [term * factor for term in sympy.Add.make_args(d[-1].rhs)]
    left = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    restate(d, lambda: [Step(text, left, sympy.factor_terms(sympy.Add(*terms) + left))])
    return unknown
