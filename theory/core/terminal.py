"""Formulas and sentences as a terminal shows them."""

import re
import sys
import textwrap
from typing import Any

import sympy
from sympy.printing.pretty.pretty import PrettyPrinter
from sympy.printing.pretty.pretty_symbology import pretty_use_unicode
from sympy.printing.pretty.stringpict import prettyForm

from .special import plain
from .symbols import Label

WIDTH = 72


class _Printer(PrettyPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, bold_name: bool = False) -> prettyForm:
        verbatim = isinstance(symbol, Label) or symbol.name.endswith("_hat")
        return prettyForm(symbol.name) if verbatim else super()._print_Symbol(symbol, bold_name)

    _print_Dummy = _print_Symbol


def equation(lhs: Any, rhs: Any, relation: str = "=") -> str:
    """Two-dimensional if that fits the width, and else on wrapped lines."""
    lhs, rhs = (plain(sympy.sympify(side)) for side in (lhs, rhs))
    if sympy.count_ops(rhs) < 60:
        unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        printer = _Printer({"use_unicode": unicode})
        previous = pretty_use_unicode(unicode)
        try:
            picture = printer._print(lhs).right(f" {relation} ", printer._print(rhs))[0]
        finally:
            pretty_use_unicode(previous)
        lines = [line.rstrip() for line in picture.splitlines()]
        if max(map(len, lines)) <= WIDTH:
            return "\n".join(lines)
    return textwrap.fill(f"{lhs} {relation} {rhs}", WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def prose(text: str) -> str:
    """A step's sentence without its LaTeX markup."""
    text = re.sub(r"\\hat\s*\{?(\w)\}?", r"\1_hat", text)
    text = re.sub(r"\\(mathbf|mathrm|operatorname|text)", "", text)
    for command, spelling in {
        "varepsilon": "epsilon",
        "infty": "oo",
        "to": "->",
        "cdot": ".",
        ",": " ",
    }.items():
        text = re.sub(rf"\\{command}(?![a-z])" if command.isalpha() else rf"\\{command}", spelling, text)
    return re.sub(r"[${}\\]", "", text)
