"""Results as LaTeX for a paper: labelled equations, derivations, and the document around them."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from sympy import Symbol
from sympy.core.function import AppliedUndef

from theory.core import Argument, Result, Step, internals, latex
from theory.core.results.result import shown_rows

from .sentences import code, number, sentence
from .subjects import introduction, reading_order, subject_of

PAGE_WIDTH = 410  # points that an equation may take in our own documents
_DIGIT_NAMES = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]
_WORTH_A_REFERENCE = 3  # steps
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
    writer = Writer(width, steps, notation=False)
    body = [writer.section(subject, results) for subject in reading_order(result.name for result in results)]
    return document("Derivations" if steps else "Results", body)


def equations(results: Sequence[Result], width: int, steps: bool) -> str:
    """To paste into a paper of one's own."""
    writer = Writer(width, steps, notation=True)
    return "\n\n".join(f"{writer.comment(result)}\n{writer.body(result)}" for result in results)


def macros(results: Sequence[Result], digits: Any) -> Iterator[str]:
    r"""A \newcommand for each constant among them, named as in \hebbNuMaxAlpha."""
    for result in (result for result in results if all(x.default is not None for x in internals(result).arguments)):
        first, *rest = re.split(r"[._]", re.sub(r"\d", lambda digit: f"_{_DIGIT_NAMES[int(digit[0])]}_", result.name))
        name = first + "".join(word[:1].upper() + word[1:] for word in rest)
        fixed = ", ".join(f"{argument.name}={argument.default}" for argument in internals(result).arguments)
        note = result.name + (f"({fixed})" if fixed else "")
        yield rf"\newcommand{{\{name}}}{{\ensuremath{{{number(result(digits=digits))}}}}} % {note}"


class Writer:
    """Writes results one after another. Where one starts as an earlier one did, it only refers to that."""

    def __init__(self, width: int, steps: bool, notation: bool) -> None:
        self.width, self.steps, self.notation = width, steps, notation
        self._earlier: list[Result] = []
        self._defined: set[tuple[object, ...]] = set()

    def section(self, subject: str, results: Sequence[Result]) -> str:
        """A subject's introduction, and those of the results that belong to it."""
        name = subject.upper() if len(subject) == 2 else subject.replace("_", " ").title()  # two letters are initials
        title = rf"\section{{{latex.escaped(name)}}}"
        own = (f"{self.heading(x)}\n{self.body(x)}" for x in results if subject_of(x.name) == subject)
        return "\n\n".join([title, *map(sentence, introduction(subject).split("\n\n")), *own])

    def heading(self, result: Result) -> str:
        arguments = ", ".join(map(_argument, internals(result).arguments))
        title = code(result.name) + (f"({arguments})" if arguments else "")
        notes = f"Status: {result.status}. Source: {sentence(result.source)}."
        heading = rf"\subsection*{{\raggedright\normalsize\mdseries {title}}}"
        return f"{heading}\n{sentence(internals(result).summary)} {{\\small {notes}\\par}}\\nopagebreak"

    def comment(self, result: Result) -> str:
        """In place of a heading: the name, and the letter of each argument that has another word as its keyword."""
        letters = (f"{latex.formula(x.symbol)} is {x.name}" for x in internals(result).arguments if _has_own_letter(x))
        return "; ".join([f"% {result.name}", *letters])

    def body(self, result: Result) -> str:
        rows = shown_rows(result, definitions=True)
        if self.steps:
            return self._derivation(result, rows)
        return self._display(rows, f"eq:{result.name}", self.notation)

    def _derivation(self, result: Result, rows: list[latex.Row]) -> str:
        """Sentences and equations. The last is labelled if it is the result, and else the result is added."""
        label, steps, found, i, labelled = f"eq:{result.name}", list(result.derivation), [], 0, False
        symbol = internals(result).symbol
        solved = result.derivation.conclusion == symbol and symbol not in result.derivation.definitions
        while i < len(steps):
            count, reference = max((_borrowed(steps, i, x) for x in self._earlier), key=itemgetter(0), default=(0, ""))
            step, i = steps[i], i + max(count, 1)
            found.append(reference if count else _words(step))
            if not count and latex.shows_equation(step):
                labelled = i == len(steps) and (step.rhs == rows[0][1] or solved)
                stop = "," if i < len(steps) and steps[i].text[:1].islower() else "."
                found.append(self._display([(step.lhs, step.rhs, step.relation)], label * labelled, stop=stop))
        if not labelled:
            found.append("The result follows from" if rows[0][0] != symbol else "The result is")
            own = [row for row in rows if latex.formula(symbol) in latex.formula(row[0])]
            found.append(self._display((own or rows)[:1], label, stop="."))
        self._earlier.append(result)
        return "\n".join(filter(None, found))

    def _display(self, rows: list[latex.Row], label: str, notation: bool = False, stop: str = "") -> str:
        """Only a result's own equation has a number, on its last line."""
        self._defined.update(row[:2] for row in rows)
        new = [x for x in latex.constants(rows) if not {(x, x.definition), (x.label, x.definition)} & self._defined]
        self._defined.update((x, x.definition) for x in new)
        own, *others = latex.lines([*rows, *((c.label, c.definition, "=") for c in new)], notation, self.width)
        last = (others or [own])[-1]
        last[-1] = re.sub(r"( \\end\{cases\})?$", rf"{stop}\1", last[-1], count=1)
        star, tag = ("", rf" \label{{{label}}}") if label else ("*", "")
        if len(own) == 1 and not others:
            return f"\\begin{{equation{star}}}{tag.strip()}\n{latex.stacked(own)}\n\\end{{equation{star}}}"
        lines = [*own, *(line for block in others for line in block)]
        marked = (line + (tag if i == len(own) - 1 else r" \notag" * bool(label)) for i, line in enumerate(lines))
        ends = (" \\\\*\n" if line.startswith(r"&\quad") else " \\\\\n" for line in lines[1:])  # * keeps to one page
        text = "".join(line + end for line, end in zip(marked, [*ends, ""], strict=True))
        return f"\\begin{{align{star}}}\n" + text + f"\n\\end{{align{star}}}"


def _words(step: Step) -> str:
    """A step's sentence, with its lemma before any closing punctuation."""
    text = latex.prose(step.text)
    if not step.lemma:
        return text
    words = text.rstrip(".,:")
    return rf"{words} {{\small(lemma {code(step.lemma)})}}{text[len(words) :]}"


def _has_own_letter(argument: Argument) -> bool:
    return latex.formula(argument.symbol) != latex.formula(Symbol(argument.name))


def _argument(argument: Argument) -> str:
    """Its symbol, and its keyword too if that is another word."""
    return f"${latex.formula(argument.symbol)}$" + f"~=~{code(argument.name)}" * _has_own_letter(argument)


def _borrowed(steps: list[Step], start: int, earlier: Result) -> tuple[int, str]:
    """How many steps from `start` on repeat an earlier derivation from its beginning, and a sentence that says so."""
    end, best = start, (0, "")
    for step in earlier.derivation:
        if steps[end : end + 1] == [step]:
            end += 1
        elif step not in steps[:end]:
            return best
        if end - start >= _WORTH_A_REFERENCE and isinstance(step.lhs, Symbol | AppliedUndef):
            unique = sum(other.lhs == step.lhs for other in earlier.derivation) == 1
            text = f"Proceed as for {code(earlier.name)}, up to the equation for ${latex.formula(step.lhs)}$."
            best = (end - start, text) if unique else best
    return end - start, f"Take the steps for {code(earlier.name)}."
