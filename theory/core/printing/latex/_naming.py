"""Giving a name to a long sum that a formula repeats, as an author would."""

import collections
import itertools
from collections.abc import Iterable

import sympy
from sympy.core.function import AppliedUndef

from ..passage import Row
from ._measure import width
from ._printer import Printer, textbook

_LONG_FORMULA, _LONG_SUM = 900, 70  # points
_REPEATS = 3


def with_named_sums(row: Row, taken: set[str]) -> list[Row]:
    """The equation, and then the definition of each sum named in it. New names are added to `taken`."""
    left, right, relation = row
    printer, definitions = Printer(float("inf")), []
    while isinstance(right, sympy.Expr) and width(printer.marked(right)) > _LONG_FORMULA:
        right = textbook(right)
        sums = collections.Counter(x for x in sympy.preorder_traversal(right) if x.is_Add and x.free_symbols)
        sizes = {x: width(printer.marked(x)) for x, count in sums.items() if count >= _REPEATS}
        longest = max(sizes, key=sizes.__getitem__, default=None)
        if longest is None or sizes[longest] < _LONG_SUM:
            break
        name = next(name for k in itertools.count(1) if (name := f"S_{k}") not in taken)
        taken.add(name)
        # A function of all its symbols, since some may be variables of integration.
        term = sympy.Function(name)(*sorted(longest.free_symbols, key=str))
        right = right.xreplace({longest: term})
        definitions.append((term, longest, "="))
    return [(left, right, relation), *definitions]


def names_in(rows: Iterable[Row]) -> set[str]:
    sides = (side for row in rows for side in row[:2] if isinstance(side, sympy.Basic))
    return {x.name for side in sides for x in side.atoms(sympy.Symbol, AppliedUndef)}
