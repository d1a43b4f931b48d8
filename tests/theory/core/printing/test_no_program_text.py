"""No result or derivation of the catalogue shows program text, in any medium."""

import re

import pytest
import sympy

from theory.core import catalogue, latex, terminal

_GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|lamda|mu|nu|pi|sigma|phi|psi|Phi|oo"
_CALLS = "sqrt|log|acos|asin|atan|sign|floor|binomial|[A-Z][a-z]{2,}[A-Za-z]*"
_PROGRAM = rf"\*\*|<=|>=|->|(?<![\\\w])(?:{_CALLS})\(|\b(?:Piecewise|Average)\(|_hat|(?:Phi|Φ)_(?:poor|better)"
IN_TERMINAL = re.compile(rf"{_PROGRAM}|[\\$]|[_^]\{{|\b(?:{_GREEK})\b(?!\s+function)")
IN_LATEX = re.compile(
    rf"{_PROGRAM}|\\_|\\(?:operatorname|mathrm)\{{(?:[A-Z][a-z]{{2,}}[A-Za-z]*|{_CALLS}|poor|better)\}}"
)
# What one types is a name: a signature, a claim, and anything in backticks.
TYPED = re.compile(r"\A[\w.]+\(.*?\):|\[lemma: \S+\]|`[^`]+`|\b[a-z_]+(?:\.[a-z_]\w+)+", re.DOTALL)


def program_text(text, pattern):
    return [x[0] for x in pattern.finditer(TYPED.sub("", text))]


@pytest.mark.slow
def test_the_catalogue_shows_none():
    found = {}
    for name, result in catalogue().items():
        derivation = result.derivation
        shown = f"{result!r}\n{derivation!r}"
        source = f"{result._repr_latex_()}\n{result.latex()}\n{derivation._repr_markdown_()}"
        long = [line for line in shown.splitlines() if terminal.columns(line) > terminal.WIDTH]
        found[name] = program_text(shown, IN_TERMINAL) + program_text(source, IN_LATEX) + long
    steps = {step for result in catalogue().values() for step in result.derivation}
    found |= {step.text: words for step in steps if (words := program_text(repr(step), IN_TERMINAL))}
    assert {name: x for name, x in found.items() if x} == {}


@pytest.mark.parametrize("expr", [sympy.Function("Lead")(1), sympy.Symbol("Phi_poor"), sympy.Symbol("q__hat")])
def test_it_would_be_noticed(expr):
    assert program_text(str(expr), IN_TERMINAL) and program_text(terminal.equation(None, expr), IN_TERMINAL)
    assert program_text(latex.formula(expr), IN_LATEX)
