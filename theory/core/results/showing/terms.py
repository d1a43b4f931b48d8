"""The named terms of a derivation: which are short enough to write out, and how the others are defined."""

import functools
from collections.abc import Iterable

import sympy
from sympy.core.function import AppliedUndef

from ...simplifying import agree, simplified, size
from ...symbolic import Average, Blurred, H, Remarked, Special, without_numerical_forms
from ..record import Form, Record, Step, defines, unfolded, uses

_SHORT_FUNCTION, _SHORT_SYMBOL = 85, 260  # in `size`
_COPIES = 2  # of its field, that writing out a function may make
_ASSUMED = "The form of these formulas depends on the parameters. They are shown for this case:"


class Terms:
    """Shows the formulas of one derivation."""

    def __init__(self, record: Record) -> None:
        self._record, self._bodies = record, dict[sympy.Expr, sympy.Expr]()
        self._conditions: dict[sympy.Basic, None] = {}

    def conditions(self) -> list[Step]:
        """What the formulas shown so far assume of the parameters."""
        return [
            Step(_ASSUMED, x.lhs, Remarked(x.rhs, "is assumed"), relation=x.rel_op.replace("==", "="))
            for x in self._conditions
        ]

    def _unconditional(self, expr: sympy.Expr) -> sympy.Expr:
        """A formula that has a value only for some values of its parameters, with that said once and apart."""

        def is_conditional(e: sympy.Basic) -> bool:
            if not (isinstance(e, sympy.Piecewise) and len(e.args) == 1):
                return False
            parts = sympy.And.make_args(e.args[0].cond)
            return all(x.is_Relational and x.free_symbols <= set(self._record.parameters) for x in parts)

        def value(e: sympy.Piecewise) -> sympy.Expr:
            self._conditions |= dict.fromkeys(sympy.ordered(sympy.And.make_args(e.args[0].cond)))
            return e.args[0].expr

        return expr.replace(is_conditional, value)

    def side(self, expr: sympy.Expr, form: Form) -> sympy.Expr:
        """One side of an equation. If it does not simplify, it stays folded."""
        if form is Form.AS_RECORDED:
            return expr
        opened = self._opened(expr := self._unconditional(expr), form)
        identities = (self._opened(x, form) for x in self._record.identities)
        related = [x for x in identities if x.atoms(Average) & opened.atoms(Average)]
        found = simplified(opened, self._record.unfolded, related)
        return expr if found is None else found

    def right_side(self, step: Step) -> sympy.Expr:
        return self.body(step.lhs) if defines(self._record, step) else self.side(step.rhs, step.form)

    def body(self, name: sympy.Expr) -> sympy.Expr:
        """The definition of a term as it is shown."""
        if name not in self._bodies:
            value = self._bodies[name] = self._unconditional(self._record.definitions[name])
            self._bodies[name] = self._derivative(name) or self._simplified(name, value)
        return self._bodies[name]

    def needed(self, formulas: Iterable[sympy.Basic | None]) -> list[sympy.Expr]:
        """The terms that these formulas use, and those that their definitions use, in the order of the derivation."""
        used, found = list(formulas), []
        for name in reversed(self._record.definitions):
            if any(uses(x, name) for x in used):
                found.append(name)
                used.append(self._outside_arguments(name))
        return found[::-1]

    def _outside_arguments(self, name: sympy.Expr) -> sympy.Expr:
        body = self.body(name)
        return body if body.is_Derivative else body.xreplace({x: sympy.Dummy() for x in name.args if x.is_Symbol})

    def _simplified(self, name: sympy.Expr, value: sympy.Expr) -> sympy.Expr:
        opened = self._opened(value, Form.SIMPLIFIED, name.args)
        found = simplified(opened, self._record.unfolded)
        return value if found is None else found

    def _derivative(self, name: sympy.Expr) -> sympy.Expr | None:
        """The derivative of a simplified function is shorter than a form that was written for the numerics."""
        if not (isinstance(name, AppliedUndef) and name.args[0].is_Symbol):
            return None
        value, x = self._bodies[name], name.args[0]
        lower = next((f for f in self._record.definitions if f.args == name.args and f.diff(x) == name), None)
        if lower is None or (value.has(sympy.Piecewise) and not value.has(Blurred)):
            return None
        recorded, parent = size(without_numerical_forms(value)), self.body(lower)
        if not (parent.has(Average, Blurred, sympy.Derivative) or _has_solver(parent)):
            found = simplified(parent.diff(x), self._record.unfolded)
            if found is not None and size(found) < min(recorded, _SHORT_FUNCTION) and agree(value, found):
                return found
        long = recorded > _SHORT_FUNCTION or _has_solver(value) or value.has(Blurred)
        return sympy.Derivative(lower, x, evaluate=False) if long else None

    def _opened(self, expr: sympy.Expr, form: Form, bound: tuple[sympy.Expr, ...] = ()) -> sympy.Expr:
        """With the short terms written out."""
        for name in reversed(self._record.definitions):
            wanted = name in self._record.abbreviations or (form is Form.WRITTEN_OUT and name not in self._record.kept)
            if wanted and name not in bound and uses(expr, name) and self._is_short(name, expr):
                expr = unfolded(expr, {name: self.body(name)})
        return expr

    def _is_short(self, name: sympy.Expr, formula: sympy.Expr) -> bool:
        body = self.body(name)
        if body.has(sympy.Piecewise, sympy.Derivative) or _has_solver(body):
            return False
        if name.is_Symbol:
            return size(body) <= _SHORT_SYMBOL
        few = body.count(name.args[0]) <= _COPIES or all(call.args[0].is_Atom for call in formula.atoms(name.func))
        return size(body) <= _SHORT_FUNCTION and few and not body.has(Average, Blurred)


@functools.lru_cache(maxsize=256)
def _has_solver(body: sympy.Expr) -> bool:
    """Whether it holds a function with no formula, such as the proximal point of a loss."""
    return any(not isinstance(x, H) for x in without_numerical_forms(body).atoms(Special))
