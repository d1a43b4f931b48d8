"""Formulas and sentences as a terminal shows them."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterable

import sympy
from sympy.printing.pretty.pretty import PrettyPrinter
from sympy.printing.pretty.pretty_symbology import pretty_use_unicode
from sympy.printing.pretty.stringpict import prettyForm

from ..symbolic import Label, plain
from ..symbolic.printers import printed
from .passage import Passage

WIDTH = 72

_SPELLINGS = {"varepsilon": "epsilon", "infty": "oo", "to": "->", "cdot": ".", "times": "x", "pm": "+-", "!": ""}
_SPELLINGS |= {"le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "!=", "neq": "!=", "langle": "<", "rangle": ">"}
_SPELLINGS |= dict.fromkeys(("sim", "simeq", "approx"), "~") | dict.fromkeys(("dots", "ldots", "cdots"), "...")
_SPELLINGS |= dict.fromkeys((",", ";", "quad", "qquad"), " ") | {"mid": "|", "prime": "'", "varphi": "phi"}
_ARGUMENT = r"\s*(?:\{([^{}]*)\}|(\\[A-Za-z]+|\w))"
_STRUCTURES: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (rf"\\(hat|bar|tilde){_ARGUMENT}", lambda m: f"{m[2] or m[3]}_{m[1]}"),
    (rf"\\sqrt{_ARGUMENT}", lambda m: f"\\sqrt({m[1] or m[2]})"),
    (rf"\\[td]?frac{_ARGUMENT}{_ARGUMENT}", lambda m: f"({_grouped(m[1] or m[2])}/{_grouped(m[3] or m[4])})"),
    (r"([_^])\{([^{}]*)\}", lambda m: m[1] + _grouped(m[2])),
]


class _Printer(PrettyPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, bold_name: bool = False) -> prettyForm:
        verbatim = isinstance(symbol, Label) or symbol.name.endswith("_hat")
        return prettyForm(symbol.name) if verbatim else super()._print_Symbol(symbol, bold_name)

    _print_Dummy = _print_Symbol


def equation(lhs: sympy.Expr, rhs: sympy.Expr, relation: str = "=") -> str:
    """Two-dimensional if that fits the width, and else on wrapped lines."""
    lhs, rhs = (plain(sympy.sympify(side)) for side in (lhs, rhs))
    if sympy.count_ops(rhs) < 60:
        unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        printer = _Printer({"use_unicode": unicode})
        previous = pretty_use_unicode(unicode)
        try:
            picture = printed(printer, lhs).right(f" {relation} ", printed(printer, rhs))[0]
        finally:
            pretty_use_unicode(previous)
        lines = [line.rstrip() for line in picture.splitlines()]
        if max(map(len, lines)) <= WIDTH:
            return "\n".join(lines)
    return textwrap.fill(f"{lhs} {relation} {rhs}", WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def passage(shown: Passage) -> str:
    lemma = f" [lemma: {shown.lemma}]" if shown.lemma else ""
    sentence = textwrap.fill(prose(shown.text) + lemma, 76, break_on_hyphens=False)
    return "\n\n".join([sentence, *(textwrap.indent(equation(*row), "    ") for row in shown.rows)])


def numbered(passages: Iterable[Passage]) -> str:
    return "\n\n".join(f"{i:2}. " + textwrap.indent(passage(x), "    ")[4:] for i, x in enumerate(passages, 1))


def prose(text: str) -> str:
    """A step's sentence without its LaTeX markup."""
    text = re.sub(r"\\(mathbf|mathrm|mathcal|boldsymbol|operatorname|text|left|right|[bB]igg?[lr]?)(?![a-z])", "", text)
    previous = None
    while text != previous:  # from the innermost braces outwards
        previous = text
        for pattern, spelling in _STRUCTURES:
            text = re.sub(pattern, spelling, text)
    text = re.sub(r"(?<=[A-Za-z])\\(?=[A-Za-z])(?!cdot|rangle|prime)", r" \\", text)
    text = re.sub(r"\\langle +", "<", text)
    text = re.sub(r"\\([A-Za-z]+|.)|[${}]", lambda match: _SPELLINGS.get(match[1], match[1] or ""), text)
    return re.sub(" +", " ", text)


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"\\?[A-Za-z]+|[\d.]+|\*", text.strip()) else f"({text})"
