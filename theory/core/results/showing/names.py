"""Naming the parts that the steps repeat."""

import dataclasses
from collections.abc import Mapping, Sequence

import sympy

from ...printing import latex
from ...simplifying import agree, with_names
from ..record import Form, Record, Step, unfolded, uses
from .letters import letters_in

Names = Mapping[sympy.Expr, sympy.Expr]


def named(steps: Sequence[Step], record: Record, earlier: Names) -> tuple[list[Step], Names]:
    """The steps with names, each defined after its first use, and those names. `earlier` ones keep their meaning."""
    generated = [i for i, x in enumerate(steps) if x.lhs is not None and x.form is not Form.AS_RECORDED]
    if not generated:
        return list(steps), {}
    used = letters_in([*steps, *record.steps]) | set(map(latex.formula, record.parameters)) | record.letters
    formulas, names = with_names([steps[i].rhs for i in generated], lambda x: latex.formula(x) not in used, earlier)
    if not all(_means(steps[i].rhs, short, names, record) for i, short in zip(generated, formulas, strict=True)):
        return list(steps), {}
    renamed, undefined, found = dict(zip(generated, formulas, strict=True)), dict(names), []
    for i, step in enumerate(steps):
        waiting = [dataclasses.replace(step, rhs=renamed.get(i, step.rhs))]
        for shown in waiting:
            for name in [name for name in undefined if i in renamed and uses(shown.rhs, name)]:
                waiting.append(Step(step.text, name, undefined.pop(name)))
        found += waiting
    return found, names


def _means(formula: sympy.Expr, short: sympy.Expr, names: Names, record: Record) -> bool:
    """Whether a formula is still the same once its parts have names. Those may use one another in any order."""
    for _ in names:
        short = unfolded(short, names)
    return short == formula or agree(record.unfolded(formula), record.unfolded(short))
