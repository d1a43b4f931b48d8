"""Formulas and sentences as a terminal shows them. They are set from the LaTeX, so the notation is the same."""

import math
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import sympy
from sympy.core.function import AppliedUndef

from ...symbolic import Label
from .. import latex, plain_formulas
from ..passage import Passage, Row
from ..unescaping import rewritten, visible
from ._breaking import TIE, broken, unmarked, wrapped
from ._characters import columns as columns
from ._characters import in_ascii
from ._parsing import SPACED, TABLE, Node, parse
from ._setting import Setter

WIDTH = 79
INDENT = "    "

_SHORT = 30  # columns of a formula that a sentence keeps on one line
_WORDS = "ln exp sin cos tan cot max min det lim erf mu nu pi xi an as at if in is it"  # that no product may spell
_MEASURE = r"$Dt = dt\, e^{-t^2/2}/\sqrt{2\pi}$, so $\int Dt$ averages over a standard normal $t$."
_TAIL = r"$H(x) = \int_x^\infty Dt$ is the chance that a standard normal variable exceeds $x$."


def equation(left: sympy.Basic | None, right: sympy.Basic, relation: str = "=", width: int = WIDTH) -> str:
    """On one line if it fits, and with a line for each case if it ends in cases."""
    sides = [sympy.sympify(side) for side in (left, right) if side is not None]
    named = (x for side in sides for x in side.atoms(sympy.Symbol, AppliedUndef) if not isinstance(x, Label))
    names = {latex.escaped(x.name): x.name for x in named}
    return _display(f" {latex.RELATIONS.get(relation, relation)} ".join(map(latex.formula, sides)), width, names)


def _display(source: str, width: int, names: Mapping[str, str]) -> str:
    unicode, nodes = _has_unicode(), parse(source)
    setter = _setter(source, unicode, names)
    if nodes and nodes[-1].head == TABLE and nodes[-1].text == "cases" and not nodes[-1].scripts:
        return "\n".join(_with_cases(setter, nodes, width))
    return "\n".join(_lines(setter.text(nodes), width))


def _with_cases(setter: Setter, nodes: list[Node], width: int) -> list[str]:
    """The cases stand beside what leads to them if that is short, and else below it."""
    stand_in = Node("?", gap=SPACED)  # a factor, so that what leads to it gets its brackets
    *head, last = _lines(setter.text([*nodes[:-1], stand_in]), width)
    last = last.removesuffix(stand_in.head)
    beside = columns(last) <= width // 4
    margin = " " * columns(last) if beside else INDENT
    room, lines = width - len(margin) - 2, []
    cases = [(_lines(value, room), " ".join(tests)) for value, *tests in setter.rows(nodes[-1])]
    column = max(columns(value[-1]) for value, _ in cases) + 3
    for value, test in cases:
        if len(condition := _lines(test, max(room - column, 1))) == 1 and column + columns(condition[0]) <= room:
            lines += [*value[:-1], value[-1] + " " * (column - columns(value[-1])) + condition[0]]
        else:
            lines += [*value, *(2 * INDENT + x for x in _lines(test, room - 2 * len(INDENT)))]
    brace = ["⎧", *"⎪" * (len(lines) - 2), "⎩"] if len(lines) > 1 else "{"
    lines = [f"{legible(edge)} {line}".rstrip() for edge, line in zip(brace, lines, strict=True)]
    first = [last + lines[0]] if beside else [last.rstrip(), margin + lines[0]]
    return [*head, *first, *(margin + x for x in lines[1:])]


def _lines(text: str, width: int) -> list[str]:
    return broken(legible(text), width, legible("×"))


def passage(shown: Passage, width: int = WIDTH) -> str:
    lemma = f" [lemma:{TIE}{shown.lemma}]" if shown.lemma else ""
    sentence = _filled(_sentence(shown.text, _has_unicode()) + lemma, width)
    equations = "\n".join(equation(*row, width=width - len(INDENT)) for row in shown.rows)
    return f"{sentence}\n\n{textwrap.indent(equations, INDENT)}".rstrip()


def statement(rows: Sequence[Row]) -> str:
    """Equations one under another, and then the meaning of any function of our own that they use."""
    room = WIDTH - len(INDENT)
    meanings = (_display(latex.unmarked(" ".join(x)), room, {}) for x in _after_printing(rows).own_notation.values())
    return textwrap.indent("\n".join([*(equation(*row, width=room) for row in rows), *meanings]), INDENT)


def legend(rows: Sequence[Row]) -> str:
    """What Dt and H stand for, if these equations use them."""
    printer = _after_printing(rows)
    used = [_MEASURE] * (printer.uses_measure or printer.uses_tail) + [_TAIL] * printer.uses_tail
    return textwrap.indent("\n".join(_filled(_sentence(x, _has_unicode()), WIDTH - len(INDENT)) for x in used), INDENT)


def _after_printing(rows: Sequence[Row]) -> latex.Printer:
    printer = latex.Printer(math.inf)
    for side in (side for row in rows for side in row[:2] if side is not None):
        printer.marked(side)
    return printer


def numbered(passages: Iterable[Passage]) -> str:
    texts = (textwrap.indent(passage(x, WIDTH - len(INDENT)), INDENT) for x in passages)
    return "\n\n".join(f"{i:2}. {text.removeprefix(INDENT)}" for i, text in enumerate(texts, 1))


def prose(text: str) -> str:
    """A sentence that may hold $mathematics$, on one line and in Unicode whatever the terminal."""
    return unmarked(_sentence(text, True))


def line(text: str, width: int) -> str:
    """The same for this terminal, cut short at a word if it is longer than `width`."""
    whole = legible(_sentence(text, _has_unicode()))
    return unmarked(whole) if columns(unmarked(whole)) <= width else f"{wrapped(whole, width - 4)[0]} ..."


def paragraph(text: str, lead: str = "") -> str:
    """A docstring or an erratum, whose formulas are $mathematics$ or plain, as 1/sqrt(2 pi alpha) is.

    `lead` comes first, as it stands.
    """
    found = rewritten(text, _plain, _inline) if text.count("$") > 1 else _plain(visible(text))
    return _filled(visible(lead) + found, WIDTH)


def _plain(text: str) -> str:
    """Without Unicode its formulas are best left as they were written."""
    parts = plain_formulas.NAME.split(text)
    if _has_unicode():
        parts[::2] = (_sentence(plain_formulas.with_formulas(x, _protected), True) for x in parts[::2])
    return "".join(parts)


def _inline(source: str) -> str:
    return _sentence(f"${source}$", _has_unicode())


def _protected(words: str) -> str:
    return words.replace("\\", r"\textbackslash{}").replace("$", r"\$")


def _sentence(text: str, unicode: bool) -> str:
    def mathematics(source: str) -> str:
        apart = " ".join(source) if source in _WORDS.split() else source  # with no italics, $at$ would read as a word
        found = _setter(source, unicode, {}).text(parse(apart))
        return found.replace(" ", TIE) if columns(unmarked(found)) <= _SHORT else found

    return rewritten(text, str, mathematics)


def _filled(text: str, width: int) -> str:
    return "\n".join(wrapped(legible(text), width))


def _setter(source: str, unicode: bool, names: Mapping[str, str]) -> Setter:
    return Setter(
        unicode, names, {*_WORDS.split(), *re.findall(r"(?<!_)(?<!_\{)\\(?:mathrm|operatorname)\{(\w\w+)\}", source)}
    )


def _has_unicode() -> bool:
    """A stream with no encoding, such as a StringIO, takes any text."""
    return (getattr(sys.stdout, "encoding", None) or "utf").lower().startswith("utf")


def legible(text: str) -> str:
    """Text that standard output can encode."""
    return text if _has_unicode() else in_ascii(text)
