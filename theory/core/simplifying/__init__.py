"""Formulas as an author would write them. This runs only when one is shown, and no number comes from it."""

import functools
from collections.abc import Callable, Sequence

import sympy

from ..symbolic import without_numerical_forms
from .checking import agree
from .conjugates import solved_conjugates, unknowns_left
from .naming import with_names
from .searching import search
from .size import size

__all__ = ["agree", "simplified", "size", "solved_conjugates", "unknowns_left", "with_names"]
MAX_SIZE = 700  # of a formula that is searched at all
Meaning = Callable[[sympy.Expr], sympy.Expr]  # writes out the named terms of a formula


def simplified(
    formula: sympy.Expr, meaning: Meaning = lambda x: x, identities: Sequence[sympy.Expr] = ()
) -> sympy.Expr | None:
    """The shortest equal form that the rules find, or None if none is found within the bound and passes its check.

    Each of `identities` is known to vanish.
    """
    found = _searched(formula, tuple(identities))
    unchanged = found is not None and found == without_numerical_forms(formula)
    return found if unchanged or (found is not None and agree(meaning(formula), meaning(found))) else None


@functools.lru_cache(maxsize=1024)
def _searched(formula: sympy.Expr, identities: tuple[sympy.Expr, ...]) -> sympy.Expr | None:
    plain, *vanishing = map(without_numerical_forms, (formula, *identities))
    return search(plain, vanishing) if size(plain) <= MAX_SIZE else None
