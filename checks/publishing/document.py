"""Results as LaTeX for a paper: labelled equations, derivations, and the document around them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Symbol

from theory.core import Argument, Result, internals, latex

from .sentences import code, number, sentence
from .subjects import introduction, reading_order, subject_of
from .writer import Writer

PAGE_WIDTH = 410  # points that an equation may take in our own documents
_DIGIT_NAMES = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[textwidth=16cm,textheight=24cm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,float,graphicx,longtable,multicol}
\setlength{\columnsep}{4em}
\usepackage[hidelinks]{hyperref}
\allowdisplaybreaks
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6ex}
\setlength{\emergencystretch}{6em}
\setcounter{tocdepth}{1}
% A reference to an equation, with the number to print until TeX has seen its label.
\newcommand{\numbered}[2]{\ifcsname r@#1\endcsname\eqref{#1}\else(#2)\fi}
"""
_NOTATION = r"""There are $n$ inputs and $p = \alpha n$ examples. A student $\mathbf{J}$ at the angle $\theta$ to its
teacher $\mathbf{T}$ has the overlap $R = \cos\theta$, the generalization error $\varepsilon$ and the training error
$\nu$. The Gaussian density, measure and tail are
\[ \phi(t) = \frac{e^{-t^2/2}}{\sqrt{2\pi}}, \qquad Dt = \phi(t)\,dt, \qquad H(x) = \int_x^\infty Dt. \]
A step marked as a lemma is one that SymPy cannot take; it names the claim that checks it.

``Eq.''\ and ``Fig.''\ refer to the sources. Eq.~4 is in the lecture: C.~Van den Broeck, \emph{Statistical physics of
learning from examples: a brief introduction} (1994). Eq.~1.4 is in chapter~1 of A.~Engel and C.~Van den Broeck,
\emph{Statistical Mechanics of Learning} (2001)."""


def document(title: str, body: Sequence[str]) -> str:
    """A whole document, which needs no more than TeX Live's recommended packages."""
    start = rf"\begin{{center}}\LARGE {title}\end{{center}}"
    return "\n\n".join([_PREAMBLE + r"\begin{document}", start, _NOTATION, *body, "\\end{document}\n"])


def paper(results: Sequence[Result], width: int, steps: bool) -> str:
    writer = Writer(width, steps, pasted=False)
    body = [section(writer, subject, results) for subject in reading_order(result.name for result in results)]
    return document("Derivations" if steps else "Results", body)


def equations(results: Sequence[Result], width: int, steps: bool) -> str:
    """To paste into a paper of one's own."""
    writer = Writer(width, steps, pasted=True)
    return "\n\n".join(f"{_comment(result)}\n{writer.body(result)}" for result in results)


def macros(results: Sequence[Result], digits: Any) -> Iterator[str]:
    r"""A \newcommand for each constant among them, named as in \hebbNuMaxAlpha."""
    for result in (result for result in results if all(x.default is not None for x in internals(result).arguments)):
        first, *rest = re.split(r"[._]", re.sub(r"\d", lambda digit: f"_{_DIGIT_NAMES[int(digit[0])]}_", result.name))
        name = first + "".join(word[:1].upper() + word[1:] for word in rest)
        fixed = ", ".join(f"{argument.name}={argument.default}" for argument in internals(result).arguments)
        note = result.name + (f"({fixed})" if fixed else "")
        yield rf"\newcommand{{\{name}}}{{\ensuremath{{{number(result(digits=digits))}}}}} % {note}"


def section(writer: Writer, subject: str, results: Sequence[Result]) -> str:
    """A subject's introduction, and those of the results that belong to it."""
    name = subject.upper() if len(subject) == 2 else subject.replace("_", " ").title()  # two letters are initials
    title = rf"\section{{{latex.escaped(name)}}}"
    own = (f"{_heading(x)}\n{writer.body(x)}" for x in results if subject_of(x.name) == subject)
    return "\n\n".join([title, *map(sentence, introduction(subject).split("\n\n")), *own])


def _heading(result: Result) -> str:
    arguments = ", ".join(map(_argument, internals(result).arguments))
    title = code(result.name) + (f"({arguments})" if arguments else "")
    notes = f"Status: {result.status}. Source: {sentence(result.source)}."
    heading = rf"\subsection*{{\raggedright\normalsize\mdseries {title}}}"
    return f"{heading}\n{sentence(internals(result).summary)} {{\\small {notes}\\par}}\\nopagebreak"


def _comment(result: Result) -> str:
    """In place of a heading: the name, and the letter of each argument that has another word as its keyword."""
    letters = (f"{latex.formula(x.symbol)} is {x.name}" for x in internals(result).arguments if _has_own_letter(x))
    return "; ".join([f"% {result.name}", *letters])


def _has_own_letter(argument: Argument) -> bool:
    return latex.formula(argument.symbol) != latex.formula(Symbol(argument.name))


def _argument(argument: Argument) -> str:
    """Its symbol, and its keyword too if that is another word."""
    return f"${latex.formula(argument.symbol)}$" + f"~=~{code(argument.name)}" * _has_own_letter(argument)
