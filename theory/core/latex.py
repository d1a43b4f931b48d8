"""Formulas and derivations as LaTeX, in the field's notation."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

RELATIONS = {"=": "=", "<=": r"\le", ">=": r"\ge", "~": r"\simeq"}
_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def escaped(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    return re.sub(r"[\\~^&%$#_{}]", lambda match: _SPECIAL.get(match[0], "\\" + match[0]), text)


class _Printer(LatexPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        name = symbol.name
        if not re.fullmatch(r"[A-Za-z]+[0-9]*(_[A-Za-z0-9]+)*", name):
            return rf"\text{{{escaped(name)}}}"
        if name.endswith("_hat"):
            return rf"\hat{{{self._print_Symbol(sympy.Symbol(name[:-4]))}}}"
        return str(super()._print_Symbol(symbol, style)).replace(r"\epsilon", r"\varepsilon")

    _print_Dummy = _print_Symbol


def formula(expr: Any) -> str:
    return str(_Printer({"ln_notation": True, "inv_trig_style": "full"}).doprint(expr))


def aligned(rows: Sequence[tuple[Any, Any, str]]) -> str:
    """Equations (left, right, relation), one under another, with no math delimiters."""
    if len(rows) == 1:
        lhs, rhs, relation = rows[0]
        return f"{formula(lhs)} {RELATIONS[relation]} {formula(rhs)}"
    lines = (f"{formula(lhs)} &{RELATIONS[relation]} {formula(rhs)}" for lhs, rhs, relation in rows)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def with_steps(steps: Iterable[Any]) -> str:
    """A derivation as one piece of mathematics, sentences included."""
    lines = []
    for step in steps:
        lines.append(rf"&\text{{{step.text}}}")
        if step.lhs is not None:
            lines.append(rf"&\qquad {aligned([(step.lhs, step.rhs, step.relation)])}")
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def markdown(steps: Iterable[Any]) -> str:
    """A derivation for a notebook."""
    paragraphs = []
    for step in steps:
        paragraphs.append(step.text + (f" (Lemma `{step.lemma}`.)" if step.lemma else ""))
        if step.lhs is not None:
            paragraphs.append(f"$${aligned([(step.lhs, step.rhs, step.relation)])}$$")
    return "\n\n".join(paragraphs)
