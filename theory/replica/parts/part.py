"""What priors, channels and losses share: parameters that are numbers, or symbols to be set later."""

from collections.abc import Mapping
from typing import Any, Self

import sympy

from ...core.symbolic.arguments import Argument, exact, shown

# Names that results take as arguments, or that the derivations use.
_TAKEN = "alpha digits z margin t s q q_hat R R_hat Q V V_hat W chi chi_hat omega theta Delta B A m r u"
RESERVED = frozenset(_TAKEN.split())


def parameter(name: str, value: Any, low: Any = -sympy.oo, high: Any = sympy.oo, ends: str = "()") -> sympy.Expr:
    """An exact number in its range, or an expression in symbols, which is checked once they are set."""
    if isinstance(value, sympy.Expr) and value.free_symbols:
        return formula(name, value)
    return Argument(sympy.Symbol(name), low, high, ends).read(value)


def formula(name: str, expr: Any, variable: sympy.Symbol | None = None) -> sympy.Expr:
    """A user's expression with exact numbers, and its symbols matched by name."""
    if isinstance(expr, str) or not isinstance(expr, sympy.Expr | int | float):
        example = f" in theory.{variable}" if variable is not None else ""
        raise ValueError(f"{name} must be a SymPy expression{example}, not {shown(repr(expr))}")
    expr = sympy.sympify(expr)
    symbols = {}
    for symbol in expr.free_symbols:
        if variable is not None and symbol.name == variable.name:
            symbols[symbol] = variable
        elif symbol.name in RESERVED:
            raise ValueError(f"{name} cannot use the symbol {symbol.name}: the theory needs that name; rename it")
        else:
            symbols[symbol] = sympy.Symbol(symbol.name, real=True)
    return expr.xreplace(symbols | {number: exact(number, name) for number in expr.atoms(sympy.Float)})


class Part:
    """A part of a model. `_parameters` are what its constructor was given."""

    _parameters: tuple[Any, ...] = ()

    @property
    def _symbols(self) -> set[sympy.Symbol]:
        return {symbol for symbol in sympy.Tuple(*self._parameters).free_symbols if symbol.name not in RESERVED}

    def _at(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Self:
        """The same part with its symbols set, checked as a new one would be."""
        return type(self)(*sympy.Tuple(*self._parameters).subs(values)) if self._symbols else self

    def __repr__(self) -> str:
        texts = (str(list(x) if isinstance(x, tuple) else x) for x in self._parameters)
        return f"{type(self).__name__}({', '.join(texts)})"
