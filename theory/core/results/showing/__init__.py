"""What a reader sees of a derivation: its passages, and the rows that state its result.

Formulas that were generated for a model are simplified here, and so only when they are shown.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence

import sympy
from sympy.core.function import AppliedUndef

from ...printing import latex
from ...printing.passage import Passage, Row
from ...simplifying import agree, size, unknowns_left, with_names
from ...symbolic import Extremum, Remarked
from ..record import Form, Record, Step, defines, unfolded, uses
from .terms import Terms

_CANCELS = 3  # the size that moving factors across an equation must save
_WRITTEN_OUT_BELOW = 60  # operations in a subject's formula and equations


def passages(record: Record) -> list[Passage]:
    """The steps as they are shown. Neighbours that share their sentence make one passage."""
    found = []
    for text, group in itertools.groupby(_with_names(_in_order(record), record), lambda step: step.text):
        same = list(group)
        rows = tuple(_row(x) for x in same if latex.shows_equation(x))
        found.append(Passage(text, rows, next((x.lemma for x in same if x.lemma), None)))
    return found


def statement(record: Record, symbol: sympy.Symbol, definitions: bool) -> list[Row]:
    """The result and its equations. A bound or a leading order keeps the sign of its step."""
    if record.summary:
        return _summary(record)
    rows: list[Row] = [(left, right, "=") for left, right in _sides(record, symbol, definitions)]
    stated = [step for step in record.steps if step.rhs == record.conclusion]
    if stated and stated[-1].relation != "=" and rows[0][0] == symbol:
        rows[0] = (stated[-1].lhs, rows[0][1], stated[-1].relation)
    return rows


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
    return shown


def _summary(record: Record) -> list[Row]:
    """A saddle point's rows, and the definition of each term that they leave folded."""
    terms = Terms(record)
    steps = [_simplified(step, terms) for step in _restated(record.summary)]
    for name in terms.needed(side for step in steps for side in (step.lhs, step.rhs)):
        steps.append(Step("", name, terms.body(name), form=Form.SIMPLIFIED))
    return list(dict.fromkeys(_row(x) for x in _with_names(steps, record) if latex.shows_equation(x)))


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


def _with_names(steps: Sequence[Step], record: Record) -> list[Step]:
    """With names for repeated parts, each defined after its first use."""
    generated = [i for i, x in enumerate(steps) if x.lhs is not None and x.form is not Form.AS_RECORDED]
    sides = sympy.Tuple(*(side for x in (*steps, *record.steps) if x.lhs is not None for side in (x.lhs, x.rhs)))
    taken = {x.name for x in sides.atoms(sympy.Symbol, AppliedUndef)}
    formulas, names = with_names([steps[i].rhs for i in generated], taken)
    if not all(_means(steps[i].rhs, named, names, record) for i, named in zip(generated, formulas, strict=True)):
        return list(steps)
    renamed, found = dict(zip(generated, formulas, strict=True)), []
    for i, step in enumerate(steps):
        waiting = [dataclasses.replace(step, rhs=renamed.get(i, step.rhs))]
        for shown in waiting:
            for name in [name for name in names if i in renamed and uses(shown.rhs, name)]:
                waiting.append(Step(step.text, name, names.pop(name)))
        found += waiting
    return found


def _means(formula: sympy.Expr, named: sympy.Expr, names: Mapping[sympy.Expr, sympy.Expr], record: Record) -> bool:
    """Whether a formula is still the same once its parts have names. Those may use one another in any order."""
    for _ in names:
        named = unfolded(named, names)
    return named == formula or agree(record.unfolded(formula), record.unfolded(named))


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
        named = dict(rows)
        for name, value in reversed(record.definitions.items()):
            if name not in named and any(uses(side, name) for row in rows for side in row):
                rows.append((name, value))
        return [*rows, *((constant.label, constant.definition) for constant in latex.constants(rows))]
    unfolded = [(left, record.unfolded(right)) for left, right in rows]
    return unfolded if sum(sympy.count_ops(right) for _, right in unfolded) < _WRITTEN_OUT_BELOW else rows
