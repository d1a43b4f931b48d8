"""What priors, channels and losses share: parameters that are numbers, or symbols to be set later."""

from collections.abc import Mapping
from typing import Any, TypeVar

import sympy

from ...core.symbolic.arguments import Argument, exact, shown
from ...core.symbolic.symbols import Label

# Names that results take as arguments, or that the derivations use.
_TAKEN = "alpha digits z margin t s q q_hat R R_hat Q V V_hat W chi chi_hat omega theta Delta B A m r u"
RESERVED = frozenset(_TAKEN.split())


def parameter(name: str, value: object, low: float = -sympy.oo, high: float = sympy.oo, ends: str = "()") -> sympy.Expr:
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
            other = f"rename it, for example to {symbol.name}_0"
            raise ValueError(f"{name} cannot use the symbol {symbol.name}: the theory needs that name; {other}")
        elif not isinstance(symbol, Label):  # a subject's own, with its typography
            symbols[symbol] = sympy.Symbol(symbol.name, real=True)
    return expr.xreplace(symbols | {number: exact(number, name) for number in expr.atoms(sympy.Float)})


class Part:
    """A part of a model. `_parameters` are what its constructor was given."""

    _parameters: tuple[object, ...] = ()
    _variable: sympy.Symbol | None = None  # of its formula, if other parts may use that name for a parameter

    def __repr__(self) -> str:
        texts = (str(list(x) if isinstance(x, tuple) else x) for x in self._parameters)
        return f"{type(self).__name__}({', '.join(texts)})"


SomePart = TypeVar("SomePart", bound=Part)


def _given(part: Part) -> sympy.Tuple:
    return sympy.Tuple(*part._parameters)  # noqa: SLF001 - a public attribute would be a promise to users


def unset_symbols(part: Part) -> set[sympy.Symbol]:
    return {symbol for symbol in _given(part).free_symbols if symbol.name not in RESERVED} - {part._variable}  # noqa: SLF001


def with_values(part: SomePart, values: Mapping[sympy.Symbol, sympy.Expr]) -> SomePart:
    """The same part with its symbols set, checked as a new one would be."""
    return type(part)(*_given(part).subs(values)) if values and unset_symbols(part) else part
