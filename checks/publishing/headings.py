"""What is said of a result beside its mathematics: its heading, its name and arguments, and its source."""

import re

from sympy import Symbol

from theory.core import Argument, Result, internals, latex

from .bibliography import citation, named_in, with_citations
from .sentences import code, listed, sentence
from .subjects import solved_together

# Where a summary quotes a user's expression as Python prints it. The derivation has it as mathematics.
_QUOTED = {
    r"(?<=where )(?!\w+ first).*(?= first changes sign)": "the given expression",
    r" On-line learning with the modulation .*": "",
}


def heading(result: Result, name: str) -> str:
    """Its summary, and under that how to call it, its status and its source."""
    arguments = ", ".join(map(_argument, internals(result).arguments))
    call = code(name) + (rf"\allowbreak({arguments})" if arguments else "")
    source = with_citations(result.source)
    if others := named_in(f"{internals(result).summary} {result.source}"):
        source += f"; see also {listed([citation(work) for work in others])}"
    return rf"\result{{{summary(result)}}}{{{call}. Status: {result.status}. Source: {source}.}}"


def summary(result: Result) -> str:
    """A symbol's name that is more than letters is set as that symbol, and never read as LaTeX."""
    text = internals(result).summary
    if group := solved_together(result):  # whose own title and description stand above
        text = text.removesuffix(" " + " ".join((group.__doc__ or "").split()))
    for quoted, words in _QUOTED.items():
        text = re.sub(quoted, words, text)
    known = internals(result)
    symbols = {x.name: x for x in (known.symbol, *(x.symbol for x in known.arguments))}
    names = sorted((x for x in symbols if not re.fullmatch("[A-Za-z]*", x)), key=len, reverse=True)
    parts = re.split(rf"(?<![\w$`\\{{])({'|'.join(map(re.escape, names))})(?![\w}}])", text) if names else [text]
    return "".join(f"${latex.formula(symbols[x])}$" if i % 2 else sentence(x) for i, x in enumerate(parts))


def comment(result: Result) -> str:
    """In place of a heading: the name, and the letter of each argument that has another word as its keyword."""
    letters = (f"{latex.formula(x.symbol)} is {x.name}" for x in internals(result).arguments if _has_own_letter(x))
    return "; ".join([f"% {result.name}", *letters])


def _has_own_letter(argument: Argument) -> bool:
    return latex.formula(argument.symbol) != latex.formula(Symbol(argument.name))


def _argument(argument: Argument) -> str:
    """Its symbol, and its keyword too if that is another word."""
    return f"${latex.formula(argument.symbol)}$" + f"~=~{code(argument.name)}" * _has_own_letter(argument)
