"""Averages of one function in several Gaussian fields, as for each value of a prior, taken as one batch.

The function is then compiled once, and one quadrature serves all the fields.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from ..arithmetic import FLOATS, Arithmetic, Ball, Numbers, flattened, rearranged
from ..symbolic import Average
from .program import BINDERS, Program

_FEWEST = 3  # fields


class _Form(NamedTuple):
    """An average as a `template` in which t enters by one field, and the values of its blanks.

    The first two blanks are the mean and the spread of the field. The others are terms of sums.
    """

    template: sympy.Expr
    blanks: tuple[sympy.Expr, ...]


@functools.cache
def _blank(*key: int) -> sympy.Dummy:
    return sympy.Dummy(f"p{'_'.join(map(str, key))}", real=True)


@functools.lru_cache(maxsize=4096)
def _form(mean: Average) -> _Form | None:
    integrand, t = mean.args
    if type(mean) is not Average or integrand.has(*BINDERS, sympy.Piecewise):
        return None
    fields, terms = set[tuple[sympy.Expr, sympy.Expr]](), list[sympy.Expr]()

    def blanked(e: sympy.Expr) -> sympy.Expr:
        if len(fields) > 1 or not e.has(t):
            return e
        constant, rest = e.as_independent(t, as_Add=True)
        spread, variable = rest.as_independent(t, as_Add=False)
        if variable == t:
            fields.add((constant, spread))
            return _blank(0) + _blank(1) * t
        if constant == 0:
            return e.func(*map(blanked, e.args))
        terms.append(constant)
        return _blank(len(terms) + 1) + blanked(rest)

    template = blanked(integrand)
    return _Form(template, (*fields.pop(), *terms)) if len(fields) == 1 else None


def _forms(means: Sequence[Average]) -> dict[Average, _Form]:
    """Those that have one. A lone average whose terms happen to be zero takes the template of its fellows."""
    found = {mean: form for mean in means if (form := _form(mean))}
    for template, size in dict.fromkeys((form.template, len(form.blanks)) for form in found.values()):
        bare = template.xreplace({_blank(i): sympy.S.Zero for i in range(2, size)})
        lone = [mean for mean, form in found.items() if form.template == bare]
        if size > 2 and len(lone) == 1:
            found[lone[0]] = _Form(template, (*found[lone[0]].blanks, *[sympy.S.Zero] * (size - 2)))
    return found


def add_alike(mean: Average, others: Sequence[Average], program: Program) -> bool:
    """If enough of the `others` are like `mean`, add the steps for them and for other averages in their fields."""
    if len(others) < _FEWEST or _form(mean) is None:
        return False
    t = mean.args[1]
    forms = _forms([x for x in (mean, *others) if x.args[1] == t and x not in program.slots])
    own = forms[mean]
    known = {form.blanks[:2] for form in forms.values() if form.template == own.template}
    if len(known) < _FEWEST:
        return False
    templates = list(dict.fromkeys(form.template for form in forms.values() if form.blanks[:2] in known))
    table = {(form.template, form.blanks[:2]): x for x, form in reversed(forms.items()) if form.template in templates}
    fields = sorted({field for _, field in table}, key=sympy.default_sort_key)

    columns: dict[sympy.Symbol, list[sympy.Expr]] = {}  # the blanks that differ from field to field
    outputs = []
    for k, template in enumerate(templates):
        spare = next(form.blanks for form in forms.values() if form.template == template)
        rows = [forms[table[template, f]].blanks if (template, f) in table else (*f, *spare[2:]) for f in fields]
        filled = {}
        for i, column in enumerate(zip(*rows, strict=True)):
            filled[_blank(i)] = column[0] if len(set(column)) == 1 else _blank(i, k * (i > 1))
            if len(set(column)) > 1:
                columns[filled[_blank(i)]] = list(column)
        outputs.append(Average(template.xreplace(filled), t))
    shared = sorted(sympy.Tuple(*outputs).free_symbols - set(columns), key=sympy.default_sort_key)
    body, size = Program([*shared, *columns], outputs), len(fields)

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        shape, values = flattened(arithmetic, args)
        common, own = values[: len(shared)], values[len(shared) :]
        if arithmetic.plain is FLOATS:
            found = body(arithmetic, *common, *(_stacked(own[i : i + size]) for i in range(0, len(own), size)))
        else:  # digits gain nothing from a batch
            found = list(
                map(_stacked, zip(*(body(arithmetic, *common, *own[i::size]) for i in range(size)), strict=True))
            )
        return [rearranged(x, lambda x: x.reshape(size, *shape)) for x in found]

    together = program.step(run, map(program.slot, itertools.chain(shared, *columns.values())))
    for (template, field), member in table.items():
        pick = functools.partial(_entry, templates.index(template), fields.index(field))
        program.slots[member] = program.step(pick, [together])
    return True


def _stacked(rows: Sequence[Numbers]) -> Numbers:
    if isinstance(rows[0], Ball):
        return Ball(np.stack([x.value for x in rows]), np.stack([x.error for x in rows]), rows[0].plain)
    return np.stack(rows)


def _entry(output: int, row: int, arithmetic: Arithmetic, found: list[Numbers]) -> Numbers:
    return rearranged(found[output], lambda x: x[row, ...])
