"""The two calls that a class which prints itself makes on SymPy's printer."""

import sympy
from sympy.printing.pretty.stringpict import prettyForm
from sympy.printing.printer import Printer

__all__ = ["Printer", "imported", "prettyForm", "printed"]


def printed(printer: Printer, expr: sympy.Basic) -> prettyForm:
    """A part of the expression that is being printed: a picture, or from most printers a string."""
    return printer._print(expr)  # noqa: SLF001 - SymPy's protocol for printing


def imported(printer: Printer, path: str) -> str:
    """The name of a function in generated code, which `lambdify` will then import."""
    return str(printer._module_format(path))  # noqa: SLF001 - SymPy's protocol for printing code
