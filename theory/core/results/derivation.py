"""A derivation: the steps from a model's definition to a formula, recorded as SymPy takes them."""

import copy
import functools
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from ..printing import latex, terminal
from ..symbolic import Binder, ByName, Root
from . import spoiling


@dataclass(frozen=True)
class Step:
    """A sentence, which may hold $mathematics$, and the equation `lhs = rhs` that it leads to.

    A step that SymPy cannot take names, in `lemma`, the claim that checks it.
    """

    text: str
    lhs: sympy.Expr = None
    rhs: sympy.Expr = None
    lemma: str | None = None
    relation: str = "="

    def __repr__(self) -> str:
        lemma = f" [lemma: {self.lemma}]" if self.lemma else ""
        sentence = textwrap.fill(terminal.prose(self.text) + lemma, 76, break_on_hyphens=False)
        if self.lhs is None:
            return sentence
        return f"{sentence}\n\n{textwrap.indent(terminal.equation(self.lhs, self.rhs, self.relation), '    ')}"


class Derivation:
    """A sequence of steps. The methods that record one return the expression to go on with.

    `topic` tells apart calculations that share their sentences, as the replica ensembles do.
    """

    def __init__(self, topic: str = "") -> None:
        self._topic = topic
        self.steps: list[Step] = []
        self.definitions: dict[sympy.Expr, sympy.Expr] = {}
        self.equations = ByName()
        self.roots: dict[sympy.Symbol, Root] = {}
        self.requirements: list[tuple[sympy.Basic, str]] = []
        self.validity: list[tuple[sympy.Basic, str]] = []
        self.conclusion: sympy.Expr = sympy.nan

    def say(self, text: str) -> None:
        """Record a sentence with no equation."""
        self.steps.append(Step(text))

    def step(self, text: str, lhs: sympy.Expr, rhs: sympy.Expr, relation: str = "=") -> sympy.Expr:
        """Record `lhs = rhs`; the relation may also be <=, >= or ~."""
        return self._record(Step(text, sympy.sympify(lhs), sympy.sympify(rhs), relation=relation))

    def lemma(self, claim: str, text: str, lhs: sympy.Expr, rhs: sympy.Expr, relation: str = "=") -> sympy.Expr:
        """Record a step that SymPy cannot take, and name the claim that checks it."""
        return self._record(Step(text, sympy.sympify(lhs), sympy.sympify(rhs), claim, relation))

    def define(self, text: str, name: sympy.Expr, value: sympy.Expr, lemma: str | None = None) -> sympy.Expr:
        """Name a term, by a symbol or by a function of symbols, and return the name."""
        self.definitions[name] = self._record(Step(text, name, sympy.sympify(value), lemma))
        return name

    def _record(self, step: Step) -> sympy.Expr:
        """Every equation passes here, which is where the coverage experiment spoils one."""
        factor = step.lemma and spoiling.factor_on_lemma(self._topic, step.lemma, step.text, step.lhs, step.relation)
        if factor:
            step = replace(step, rhs=step.rhs * factor if step.rhs != 0 else sympy.sympify(factor))
        self.steps.append(step)
        return step.rhs

    def solve(
        self,
        text: str,
        lhs: sympy.Expr,
        rhs: sympy.Expr,
        unknown: sympy.Symbol,
        between: tuple[sympy.Expr, sympy.Expr],
        *,
        logarithmic: bool = False,
        lemma: str | None = None,
    ) -> sympy.Symbol:
        """Fix `unknown` as the one root of `lhs = rhs` in an interval, whose ends may be earlier unknowns.

        Sides that range over many orders of magnitude are better compared by their `logarithmic` ratio.
        """
        rhs = self._record(Step(text, sympy.sympify(lhs), sympy.sympify(rhs), lemma))
        self.equations[sympy.sympify(lhs)] = self.unfolded(rhs)
        residual = sympy.log(rhs / lhs) if logarithmic else lhs - rhs
        self.roots[unknown] = Root(self.solved(residual), unknown, *map(self.solved, between))
        return unknown

    def require(self, condition: sympy.Basic, otherwise: str) -> None:
        """Where the condition on the arguments fails, the quantity does not exist."""
        self.requirements.append((condition, otherwise))

    def valid_if(self, condition: sympy.Basic, otherwise: str) -> None:
        """Where the condition on the arguments fails, the value comes with a ValidityWarning."""
        self.validity.append((condition, otherwise))

    def use(self, other: Any) -> sympy.Expr:
        """Take over the steps of another result, or derivation, and return its formula."""
        earlier = getattr(other, "derivation", other)
        self.steps += [step for step in earlier.steps if step not in self.steps]
        self.definitions |= earlier.definitions
        self.equations |= earlier.equations
        self.roots |= earlier.roots
        self.requirements += earlier.requirements
        self.validity += earlier.validity
        return earlier.conclusion

    def unfolded(self, expr: sympy.Expr) -> sympy.Expr:
        """`expr` with every named term written out."""
        expr = sympy.sympify(expr)
        for name, value in reversed(self.definitions.items()):
            if isinstance(name, AppliedUndef):
                expr = expr.replace(name.func, functools.partial(_applied, name, value))
            else:
                expr = expr.xreplace({name: value})
        return expr

    def solved(self, expr: sympy.Expr) -> sympy.Expr:
        """`expr` in terms of the arguments alone, ready to evaluate."""
        return self.unfolded(expr).xreplace(self.roots)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> Step:
        return self.steps[index]

    def __repr__(self) -> str:
        numbered = (f"{i:2}. " + textwrap.indent(repr(step), "    ")[4:] for i, step in enumerate(self.steps, 1))
        return "\n\n".join(numbered)

    def _repr_markdown_(self) -> str:
        return latex.markdown(self.steps)


def spoiled(derivation: Derivation, factor: Fraction) -> Derivation:
    """A copy that ends in a wrong conclusion."""
    wrong, right = copy.copy(derivation), derivation.conclusion
    wrong.conclusion = right * factor
    wrong.steps = [replace(x, rhs=wrong.conclusion) if x.rhs == right else x for x in derivation]
    return wrong


def _applied(name: AppliedUndef, value: sympy.Expr, *args: sympy.Expr) -> sympy.Expr:
    """The definition of a named function, at other arguments."""
    pairs = dict(zip(name.args, args, strict=True))
    binds = value.has(Binder, sympy.Integral, sympy.Sum, sympy.Derivative)  # only then is the slow, careful way needed
    return value.subs(pairs, simultaneous=True) if binds else value.xreplace(pairs)
