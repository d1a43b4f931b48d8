"""What a reader sees of a derivation: its passages, and the rows that state its result.

Formulas that were generated for a model are simplified here, and so only when they are shown.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

import sympy
from sympy.core.function import AppliedUndef

from ... import progress
from ...printing import latex
from ...printing.passage import Passage, Row
from ...simplifying import size, unknowns_left
from ...symbolic import Extremum, Remarked
from ..record import Form, Record, Step, defines, uses
from .letters import ACCENTED, kept_apart
from .names import Names, named
from .terms import Terms

_CANCELS = 3  # the size that moving factors across an equation must save
_WRITTEN_OUT_BELOW = 60  # operations in a subject's formula and equations


def passages(record: Record) -> list[Passage]:
    """The steps as they are shown. Neighbours that share their sentence make one passage."""
    with progress.working("the derivation"), progress.stage("shortening the formulas"):
        steps, _ = named(_in_order(record), record, _summary(record)[1] if record.summary else {})
    found = []
    for text, group in itertools.groupby(kept_apart(steps, record.parameters, record.letters), lambda step: step.text):
        same = list(group)
        rows = tuple(_row(x) for x in same if latex.shows_equation(x))
        found.append(Passage(text, rows, next((x.lemma for x in same if x.lemma), None)))
    return found


def statement(record: Record, symbol: sympy.Symbol, definitions: bool) -> list[Row]:
    """The result and its equations. A bound or a leading order keeps the sign of its step."""
    if record.summary:
        steps, _ = _summary(record)
        apart = sorted(kept_apart(steps, record.parameters), key=lambda x: x.text == ACCENTED)
        return list(dict.fromkeys(_row(x) for x in apart if latex.shows_equation(x)))
    rows: list[Row] = [(left, right, "=") for left, right in _sides(record, symbol, definitions)]
    stated = [step for step in record.steps if step.rhs == record.conclusion]
    if stated and stated[-1].relation != "=" and rows[0][0] == symbol:
        rows[0] = (stated[-1].lhs, rows[0][1], stated[-1].relation)
    return rows


def stated(record: Record, steps: Sequence[Step]) -> list[Step]:
    """These steps as they are shown, and the terms that they leave folded, ready to stand in another derivation."""
    found, _ = _summary(record, steps)
    return [dataclasses.replace(step, form=Form.AS_RECORDED) for step in found]


def _in_order(record: Record) -> list[Step]:
    """The steps, simplified. A generated term is defined just before the passage that first needs it, if any does."""
    terms, waiting, shown = Terms(record), dict[sympy.Expr, Step](), list[Step]()
    for step in _restated(record.steps):
        if defines(record, step):
            waiting[step.lhs] = step
            continue
        step = _simplified(step, terms)
        needed = set(terms.needed([step.lhs, step.rhs]))
        texts = {x.text for name, x in waiting.items() if name in needed and name not in record.abbreviations}
        needed |= {name for name, x in waiting.items() if x.text in texts}
        first = next((i for i in range(len(shown), 0, -1) if shown[i - 1].text != step.text), 0)
        shown[first:first] = [_simplified(waiting.pop(name), terms) for name in list(waiting) if name in needed]
        shown.append(step)
    # They come first, since any step may rest on them.
    return [*terms.conditions(), *shown]


def _summary(record: Record, given: Sequence[Step] = ()) -> tuple[list[Step], Names]:
    """A saddle point's rows, and the definition of each term that they leave folded."""
    terms = Terms(record)
    steps = [_simplified(step, terms) for step in _restated(given or record.summary)]
    for name in terms.needed(side for step in steps for side in (step.lhs, step.rhs)):
        steps.append(Step("", name, terms.body(name), form=Form.SIMPLIFIED))
    return named([*steps, *terms.conditions()], record, {})


def _restated(steps: Iterable[Step]) -> list[Step]:
    return [x for step in steps for x in (step.restated() if step.restated else [step])]


def _simplified(step: Step, terms: Terms) -> Step:
    if step.lhs is None or step.form is Form.AS_RECORDED:
        return step
    if isinstance(step.rhs, Remarked):
        return dataclasses.replace(step, rhs=Remarked(terms.side(step.rhs.args[0], step.form), step.rhs.args[1]))
    left, right = step.lhs, terms.right_side(step)
    if not (left.is_Atom or left.is_Derivative or isinstance(left, AppliedUndef)):
        plain, moved = (
            sympy.Tuple(terms.side(a, step.form), b) for a, b in [(left, right), unknowns_left(left, right)]
        )
        left, right = moved if size(moved) < size(plain) - _CANCELS else plain
    return dataclasses.replace(step, lhs=left, rhs=right)


def _row(step: Step) -> Row:
    if step.lhs == 0 and step.form is not Form.AS_RECORDED:
        return step.rhs, step.lhs, step.relation
    return step.lhs, Extremum(step.rhs, *step.over) if step.over else step.rhs, step.relation


def _sides(record: Record, symbol: sympy.Symbol, definitions: bool) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The formula and its equations; short ones are written out unless definitions are wanted."""
    solved = [(x.lhs, x.rhs) for x in _restated(step for step in record.steps if step.lhs in list(record.equations))]
    rows = [(symbol, record.conclusion), *dict(solved).items()]
    rows = [(left, record.definitions.get(left, right) if left == right else right) for left, right in rows]
    rows = [(left, right) for left, right in rows if left != right] or rows
    if definitions:
        given = dict(rows)
        for name, value in reversed(record.definitions.items()):
            if name not in given and any(uses(side, name) for row in rows for side in row):
                rows.append((name, value))
        return [*rows, *((constant.label, constant.definition) for constant in latex.constants(rows))]
    unfolded = [(left, record.unfolded(right)) for left, right in rows]
    return unfolded if sum(sympy.count_ops(right) for _, right in unfolded) < _WRITTEN_OUT_BELOW else rows
