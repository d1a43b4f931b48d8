"""A chance that is one exponential over a sum of them, in the form that quadrature needs."""

import itertools

import numpy as np
import sympy

from .stand_ins import typical


def divided_through(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """A softmax with one as its numerator, since the quotient rule would cancel where it is near one."""
    size, rest = expr.as_independent(x, as_Add=False)
    sums = [p.base for p in sympy.Mul.make_args(rest) if p.is_Pow and p.exp == -1 and p.base.is_Add]
    if len(sums) != 1 or (top := sympy.powsimp(rest * sums[0])).func is not sympy.exp:
        return expr
    return size / sympy.Add(*(sympy.powsimp(term / top) for term in sums[0].args))


def crossovers(expr: sympy.Expr, x: sympy.Symbol) -> list[tuple[sympy.Expr, sympy.Expr]] | None:
    """Where the lead passes from one term of a softmax to another, and how fast. Its steep tails are smooth."""
    terms = sympy.Add.make_args(1 / expr.as_independent(x, as_Add=False)[1])
    if len(terms) < 3 or expr.free_symbols != {x}:
        return None
    lines = [(term.subs(x, 0), sympy.powsimp(term.diff(x) / term)) for term in terms]
    if any(slope.has(x) or not size.is_positive for size, slope in lines):
        return None
    levels, slopes = np.array([(typical(sympy.log(size)), typical(slope)) for size, slope in lines]).T
    found: dict[tuple[sympy.Expr, sympy.Expr], None] = {}
    for i, j in itertools.combinations(range(len(lines)), 2):
        if gap := slopes[i] - slopes[j]:
            heights = levels + slopes * (at := (levels[j] - levels[i]) / gap)
            if heights[i] > heights.max() - 1e-9:
                found[sympy.Rational(f"{at:.6f}"), sympy.Rational(f"{1 / abs(gap):.2g}")] = None
    return list(found)
