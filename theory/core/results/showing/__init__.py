"""What a reader sees of a derivation: its passages, and the rows that state its result."""

import itertools

import sympy

from ...printing import latex
from ...printing.passage import Passage, Row
from ...symbolic import Extremum
from ..record import Record


def passages(record: Record) -> list[Passage]:
    """The steps as they are shown. Neighbours that share their sentence make one passage."""
    found = []
    for (text, lemma), steps in itertools.groupby(record.steps, lambda step: (step.text, step.lemma)):
        rows = (
            (x.lhs, Extremum(x.rhs, *x.over) if x.over else x.rhs, x.relation) for x in steps if latex.shows_equation(x)
        )
        found.append(Passage(text, tuple(rows), lemma))
    return found


def statement(record: Record, symbol: sympy.Symbol, definitions: bool) -> list[Row]:
    """The result and its equations. A bound or a leading order keeps the sign of its step."""
    rows: list[Row] = [(left, right, "=") for left, right in _sides(record, symbol, definitions)]
    stated = [step for step in record.steps if step.rhs == record.conclusion]
    if stated and stated[-1].relation != "=" and rows[0][0] == symbol:
        rows[0] = (stated[-1].lhs, rows[0][1], stated[-1].relation)
    return rows


def _sides(record: Record, symbol: sympy.Symbol, definitions: bool) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The formula and its equations; short ones are written out unless definitions are wanted."""
    solved = [(step.lhs, step.rhs) for step in record.steps if step.lhs in list(record.equations)]
    rows = [(symbol, record.conclusion), *dict(solved).items()]
    rows = [(left, record.definitions.get(left, right) if left == right else right) for left, right in rows]
    rows = [(left, right) for left, right in rows if left != right] or rows
    if definitions:
        named = dict(rows)
        for name, value in reversed(record.definitions.items()):
            used = (side for row in rows for side in row)
            if name not in named and any(side.has(name if name.is_Symbol else name.func) for side in used):
                rows.append((name, value))
        return [*rows, *((constant.label, constant.definition) for constant in latex.constants(rows))]
    unfolded = [(left, record.unfolded(right)) for left, right in rows]
    return unfolded if sum(sympy.count_ops(right) for _, right in unfolded) < 60 else rows
