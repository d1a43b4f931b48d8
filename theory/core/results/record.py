"""What a derivation has recorded. `showing` turns it into what a reader sees."""

import enum
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import sympy
from sympy.core.function import AppliedUndef

from ..printing import terminal
from ..printing.passage import Passage
from ..symbolic import Binder, ByName, Root


class Role(enum.Enum):
    """What a step does for the result."""

    COMPUTED = enum.auto()
    STATED = enum.auto()  # it sets up the problem or the notation, and SymPy computes nothing from it
    ABBREVIATED = enum.auto()  # it names a term that is written out for the reader, if that is short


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
    role: Role = Role.COMPUTED
    over: tuple[sympy.Symbol, ...] = ()  # the right side is shown as its extremum in these
    restated: "Callable[[], Sequence[Step]] | None" = field(default=None, compare=False)

    def __repr__(self) -> str:
        rows = () if self.lhs is None else ((self.lhs, self.rhs, self.relation),)
        return terminal.passage(Passage(self.text, rows, self.lemma))


class Record:
    """The steps, and what they have defined, solved and required."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.definitions: dict[sympy.Expr, sympy.Expr] = {}
        self.equations = ByName()
        self.roots: dict[sympy.Symbol, Root] = {}
        self.requirements: list[tuple[sympy.Basic, str]] = []
        self.validity: list[tuple[sympy.Basic, str]] = []
        self.conclusion: sympy.Expr = sympy.nan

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


def _applied(name: AppliedUndef, value: sympy.Expr, *args: sympy.Expr) -> sympy.Expr:
    """The definition of a named function, at other arguments."""
    pairs = dict(zip(name.args, args, strict=True))
    binds = value.has(Binder, sympy.Integral, sympy.Sum, sympy.Derivative)  # only then is the slow, careful way needed
    return value.subs(pairs, simultaneous=True) if binds else value.xreplace(pairs)
