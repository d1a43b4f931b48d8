"""Named numbers that SymPy treats as exact, and evaluates by quadrature."""

import sympy

from ..arithmetic import digits_arithmetic
from . import hook
from .printers import Printer, prettyForm, printed


class Constant(sympy.NumberSymbol):
    """A named number with no closed form, such as an integral in the coefficient of a series."""

    is_real = True
    __slots__ = ("definition", "label")

    def __new__(cls, label: sympy.Symbol, definition: sympy.Expr) -> "Constant":
        constant = sympy.AtomicExpr.__new__(cls)
        constant.label, constant.definition = label, definition
        return constant

    def _hashable_content(self) -> tuple[sympy.Basic, ...]:
        return self.label, self.definition

    __getnewargs__ = _hashable_content

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._hashable_content() == other._hashable_content()

    def __hash__(self) -> int:
        return hash(self._hashable_content())

    def _as_mpf_val(self, prec: int) -> tuple[int, int, int, int]:
        return hook.compiler.constant_value(self.definition, 64 * (prec // 64 + 1))._mpf_

    def _eval_is_positive(self) -> bool:
        return bool(digits_arithmetic(15).number(self) > 0)

    def _eval_is_negative(self) -> bool:
        return bool(digits_arithmetic(15).number(self) < 0)

    def _pretty(self, printer: Printer) -> prettyForm:
        return printed(printer, self.label)

    _latex = _sympystr = _pretty


class Evident(Constant):
    """One whose label says what it is, so that its definition is not shown."""

    __slots__ = ()
