"""Symbols that formulas share, and symbols that carry their own typography."""

import sympy

from .printers import Printer

alpha = sympy.Symbol("alpha", positive=True)
z = sympy.Symbol("z", real=True)
margin = sympy.Symbol("margin", real=True)
t = sympy.Symbol("t", real=True)
q = sympy.Symbol("q", positive=True)
q_hat = sympy.Symbol("q_hat", positive=True)
R = sympy.Symbol("R", real=True)
epsilon = sympy.Symbol("epsilon", positive=True)
theta = sympy.Symbol("theta", positive=True)


class Label(sympy.Symbol):
    """A symbol with LaTeX of its own, such as J.T. Never built from a user's text."""

    def __new__(cls, name: str, latex: str = "", **assumptions: bool) -> "Label":
        label = super().__xnew__(cls, name, **assumptions)
        label.latex = latex
        return label

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, bool]]:
        return (self.name, self.latex), self._assumptions_orig

    def _hashable_content(self) -> tuple[object, ...]:
        return (*super()._hashable_content(), self.latex)

    def _latex(self, printer: Printer) -> str:
        return str(self.latex)


residual = Label("residual", r"\mathrm{residual}", real=True)  # a loss of the margin may have a parameter of that name


class ByName(dict[sympy.Basic, sympy.Basic]):
    """A mapping whose keys also answer to their name, or to any symbol of that name."""

    def __missing__(self, key: object) -> sympy.Basic:
        for own, value in self.items():
            if str(own) == str(key):
                return value
        raise KeyError(f"{key} is not one of {', '.join(map(str, self))}")

    def __contains__(self, key: object) -> bool:
        return any(str(own) == str(key) for own in self)


def match_names(expr: sympy.Expr, *symbols: sympy.Symbol) -> sympy.Expr:
    """Replace each symbol of `expr` by the one of `symbols` that has its name."""
    known = {symbol.name: symbol for symbol in symbols}
    return expr.xreplace({s: known[s.name] for s in expr.atoms(sympy.Symbol) if s.name in known})
