"""The root of an equation, as a SymPy expression."""

import sympy

from .average import Binder
from .printers import Printer, printed


class Root(Binder):
    """`Root(f, x, low, high)` is the one x between `low` and `high` at which f changes sign.

    Either end may be infinite. If f changes sign never, or more than once, there is no value.
    """

    is_number = False  # or SymPy would solve for it whenever it wonders about a sign

    def __new__(
        cls, residual: sympy.Expr, unknown: sympy.Symbol, low: sympy.Expr | float, high: sympy.Expr | float
    ) -> "Root":
        return sympy.Expr.__new__(cls, residual, unknown, sympy.sympify(low), sympy.sympify(high))

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        residual, unknown = self.args[:2]
        return (-residual.diff(symbol) / residual.diff(unknown)).subs(unknown, self)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        residual, unknown = (printed(printer, arg) for arg in self.args[:2])
        return rf"\left\{{{unknown} : {residual} = 0\right\}}" + (f"^{{{exp}}}" if exp else "")
