"""Results as LaTeX for a paper: labelled equations, derivations, macros, and the document around them."""

import importlib.util
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

from sympy import Symbol
from sympy.core.function import AppliedUndef

from theory.core import latex
from theory.core.arguments import Argument
from theory.core.derivation import Step
from theory.core.result import Result
from theory.core.sources import Erratum

from ._sentences import code, sentence

PAGE_WIDTH = 410  # points that an equation may take in our own documents
_WORTH_A_REFERENCE = 3  # steps
_FIRST = ("hebb", "spherical", "ising", "transitions", "replica", "committee", "bounds", "storage", "online")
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
_NOTATION = r"""There are $n$ inputs and $p = \alpha n$ examples. The Gaussian measure and its tail are
\[ Dt = \frac{dt}{\sqrt{2\pi}} \, e^{-t^2/2}, \qquad H(x) = \int_x^\infty Dt. \]
A step marked as a lemma is one that SymPy cannot take; it names the claim that checks it."""
_DIGIT_NAMES = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


def document(title: str, body: Sequence[str]) -> str:
    """A whole document, which needs no more than TeX Live's recommended packages."""
    start = rf"\begin{{center}}\LARGE {title}\end{{center}}"
    return "\n\n".join([_PREAMBLE + r"\begin{document}", start, _NOTATION, *body, "\\end{document}\n"])


def subject_of(name: str) -> str:
    return name.partition(".")[0]


def reading_order(names: Iterable[str]) -> list[str]:
    """The subjects of these names: first those that the others build on."""
    return sorted(set(map(subject_of, names)), key=lambda x: (_FIRST.index(x) if x in _FIRST else len(_FIRST), x))


def errata_of(results: Iterable[Result]) -> list[Erratum]:
    return sorted({erratum for result in results for erratum in result.errata}, key=_place)


def _place(erratum: Erratum) -> tuple[object, ...]:
    """Sources by year; in each, equations, then figures, then sections, by number."""
    source, _, where = erratum.where.partition(", ")
    kind = next((i for i, word in enumerate(("Eq", "Fig")) if word in where), 2)
    return source[-6:], source, kind, [int(x) for x in re.findall(r"\d+", where)], str(erratum)


def introduction(subject: str) -> str:
    """The docstring of a subject's theory, or else of its claims, as plain paragraphs."""
    modules = (importlib.util.find_spec(f"{package}.{subject}") for package in ("theory", "checks.claims"))
    found = next((importlib.import_module(spec.name).__doc__ for spec in modules if spec), None) or ""
    return "\n\n".join(" ".join(part.split()) for part in found.partition(">>>")[0].strip().split("\n\n"))


def section(subject: str) -> str:
    paragraphs = map(sentence, introduction(subject).split("\n\n"))
    return "\n\n".join([rf"\section{{{latex.escaped(subject.replace('_', ' ').title())}}}", *paragraphs])


class Writer:
    """Writes results one after another. Where one starts as an earlier one did, it only refers to that."""

    def __init__(self, width: int, steps: bool, notation: bool) -> None:
        self.width, self.steps, self.notation = width, steps, notation
        self._earlier: list[Result] = []
        self._defined: set[Any] = set()

    def heading(self, result: Result) -> str:
        arguments = ", ".join(map(_argument, result._arguments))
        title = code(result.name) + (f"({arguments})" if arguments else "")
        notes = f"Status: {result.status}. Source: {sentence(result.source)}."
        return rf"\subsection*{{\raggedright\normalsize\mdseries {title}}}" + (
            f"\n{sentence(result._summary)} {{\\small {notes}\\par}}"
        )

    def body(self, result: Result) -> str:
        label, rows = f"eq:{result.name}", result._rows(definitions=True)
        if not self.steps:
            return self._display(rows, label, self.notation)
        steps, found, i, labelled = list(result.derivation), [], 0, False
        solved = result.derivation.conclusion == result._symbol and result._symbol not in result.derivation.definitions
        while i < len(steps):
            count, reference = max((_borrowed(steps, i, x) for x in self._earlier), key=itemgetter(0), default=(0, ""))
            step, i = steps[i], i + max(count, 1)
            if count:
                found.append(reference)
                continue
            closes = i == len(steps) and (step.rhs == rows[0][1] or solved)
            equation = latex.shows_equation(step)
            labelled = closes and equation
            display = self._display([(step.lhs, step.rhs, step.relation)], label * labelled) if equation else ""
            parts = [latex.prose(step.text), display]
            if step.lemma:  # after the sentence, which may end in the equation
                note = rf"{{\small(lemma {code(step.lemma)})}}"
                if step.text.endswith((".", ":")):
                    parts[0] = f"{parts[0][:-1]} {note}{parts[0][-1]}"
                else:
                    parts.append(note + ("" if i < len(steps) and steps[i].text[:1].islower() else "."))
            found += filter(None, parts)
        if not labelled:
            found += ["The result follows from" if rows[0][0] != result._symbol else "The result is"]
            own = [row for row in rows if latex.formula(result._symbol) in latex.formula(row[0])]
            found += [self._display((own or rows)[:1], label)]
        self._earlier.append(result)
        return "\n".join(found)

    def _display(self, rows: list[latex.Row], label: str, notation: bool = False) -> str:
        """Only a result's own equation has a number, on its last line."""
        self._defined.update(row[:2] for row in rows)
        new = [x for x in latex.constants(rows) if not {(x, x.definition), (x.label, x.definition)} & self._defined]
        self._defined.update((x, x.definition) for x in new)
        own, *others = latex.lines([*rows, *((c.label, c.definition, "=") for c in new)], notation, self.width)
        star, tag = ("", rf" \label{{{label}}}") if label else ("*", "")
        if len(own) == 1 and not others:
            return f"\\begin{{equation{star}}}{tag.strip()}\n{latex.stacked(own)}\n\\end{{equation{star}}}"
        lines = [*own, *(line for block in others for line in block)]
        marked = (line + (tag if i == len(own) - 1 else r" \notag" * bool(label)) for i, line in enumerate(lines))
        ends = (" \\\\*\n" if line.startswith(r"&\quad") else " \\\\\n" for line in lines[1:])  # * keeps to one page
        text = "".join(line + end for line, end in zip(marked, [*ends, ""], strict=True))
        return f"\\begin{{align{star}}}\n" + text + f"\n\\end{{align{star}}}"


def _argument(argument: Argument) -> str:
    """Its symbol, and its keyword too if that is another word."""
    symbol = latex.formula(argument.symbol)
    return f"${symbol}$" + ("" if symbol == latex.formula(Symbol(argument.name)) else f"~=~{code(argument.name)}")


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


def number(value: Any) -> str:
    """Every digit of a value, for math mode."""
    text = str(value)
    if "oo" in text or "inf" in text:
        return r"-\infty" if text[0] == "-" else r"\infty"
    mantissa, _, exponent = text.partition("e")
    if exponent and -4 <= int(exponent) < 0:
        return f"{Decimal(text):f}"
    return mantissa.rstrip(".") + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")


def is_constant(result: Result) -> bool:
    return all(argument.default is not None for argument in result._arguments)


def macro(result: Result, digits: Any) -> str:
    r"""A \newcommand for a constant, named as in \hebbNuMaxAlpha."""
    first, *rest = re.split(r"[._]", re.sub(r"\d", lambda digit: f"_{_DIGIT_NAMES[int(digit[0])]}_", result.name))
    name = first + "".join(word[:1].upper() + word[1:] for word in rest)
    fixed = ", ".join(f"{argument.name}={argument.default}" for argument in result._arguments)
    note = result.name + (f"({fixed})" if fixed else "")
    return rf"\newcommand{{\{name}}}{{\ensuremath{{{number(result(digits=digits))}}}}} % {note}"
