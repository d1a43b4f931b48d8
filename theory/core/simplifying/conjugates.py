"""Eliminating the conjugates of a potential, where its own slopes can be solved for them."""

from collections.abc import Sequence

import sympy
from sympy import Add, Mul, S

from .signs import is_algebraic
from .size import is_expandable


def solved_conjugates(potential: sympy.Expr, hats: Sequence[sympy.Symbol]) -> dict[sympy.Symbol, sympy.Expr]:
    """Each hat in the other unknowns, if the slopes in the hats are linear in one after another; else nothing."""
    terms = Add(*(term for term in Add.make_args(potential) if term.has(*hats)))
    plain = terms.replace(sympy.log, lambda x: x)
    if not (is_algebraic(plain) and all(map(is_expandable, Add.make_args(plain)))):
        return {}
    found: dict[sympy.Symbol, sympy.Expr] = {}
    for k, hat in enumerate(hats):
        slope = terms.diff(hat).xreplace(found)
        if not slope.is_rational_function(*hats):
            return {}
        top = _reduced(slope).as_numer_denom()[0]
        unknown = next((x for x in (*hats[k:], *hats[:k]) if sympy.degree(top, x) == 1), None)
        if unknown is None:
            return {}
        value = _reduced(-top.xreplace({unknown: S.Zero}) / top.diff(unknown))
        found = {x: _reduced(earlier.xreplace({unknown: value})) for x, earlier in found.items()} | {unknown: value}
    return {hat: found[hat] for hat in hats}


def _reduced(fraction: sympy.Expr) -> sympy.Expr:
    return sympy.cancel(sympy.together(fraction))


def unknowns_left(left: sympy.Expr, right: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """An equation with those algebraic factors moved to its left that hold an unknown of that side."""
    moved = Mul(*(x for x in Mul.make_args(right) if is_algebraic(x) and x.has(*left.free_symbols)))
    return left / moved, right / moved
