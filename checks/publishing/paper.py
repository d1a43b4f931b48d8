"""The built-in results as LaTeX for a paper: a whole document, equations to paste, macros or BibTeX."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from theory.core import Result, internals
from theory.core.results.catalogue import subject_of

from . import values
from .bibliography import bibtex, cited_in, with_citations
from .document import Section, document
from .headings import comment, heading, summary
from .sentences import code, number, sentence
from .subjects import group_title, introduction, reading_order, solved_together, title
from .tables import long_table, paragraph
from .writer import Writer

_DIGIT_NAMES = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]
_WORTH_A_TABLE = 3  # constants


def paper(results: Sequence[Result], width: int, steps: bool, digits: int) -> str:
    writer = Writer(width, steps, pasted=False)
    constants = {x: value for x in results if (value := values.constant(x, {}, digits))}

    def written(result: Result) -> str:
        return entry(writer, result, result.name, {}, constants.get(result))

    sections = [section(subject, results, written) for subject in reading_order(x.name for x in results)]
    front = [_constants(writer, constants, digits)]
    return document("Derivations" if steps else "Results", results, sections, front)


def entry(writer: Writer, result: Result, name: str, settings: values.Settings, value: values.Value | None) -> str:
    """A result under its heading, and then its value if it is a constant."""
    stated = [values.stated(result, settings, value)] if value else []
    return "\n".join([heading(result, name), writer.body(result), *stated])


def section(subject: str, results: Sequence[Result], written: Callable[[Result], str]) -> Section:
    """A subject's introduction, and those of the results that belong to it, with a title for each ensemble."""
    parts = [*map(with_citations, introduction(subject).split("\n\n")), r"\introduced"]
    own = (x for x in results if subject_of(x.name) == subject)
    for i, (group, run) in enumerate(itertools.groupby(own, solved_together)):
        if group:
            words, description = group_title(group), " ".join((group.__doc__ or "").split())
            parts.append(rf"\subsection{{{sentence(words)}}}")
            parts += [with_citations(description), r"\introduced"] if description != f"{words}." else []
        elif i:
            parts.append(r"\subsection{Further results}")
        parts += map(written, run)
    return Section(sentence(title(introduction(subject))), parts)


def _constants(writer: Writer, constants: Mapping[Result, values.Value], digits: int) -> str:
    """The numbers at a glance, in the order in which they are derived."""
    rows = []
    for result, label in writer.labels.items():
        if (value := constants.get(result)) and value.found is not None:
            at, mark = values.setting(result, {}), r"$^\dagger$" * bool(value.doubts)
            words = rf"{code(result.name)}\newline {summary(result)}" + f" Here {at}." * bool(at)
            rows.append(f"{words} & ${values.equation(result, value)}${mark} & {writer.reference(label)}")
    if len(rows) < _WORTH_A_TABLE:
        return ""
    room = 2.6 + 0.16 * digits
    notes = r"$\dagger$ See the note under its value." * any(value.doubts for value in constants.values())
    return long_table(
        "The constants", f"{paragraph(14.3 - room)}{paragraph(room)}{paragraph(1)}", "result & value & Eq.", rows, notes
    )


def equations(results: Sequence[Result], width: int, steps: bool) -> str:
    """To paste into a paper of one's own."""
    writer = Writer(width, steps, pasted=True)
    return "\n\n".join(f"{comment(result)}\n{writer.body(result)}" for result in results)


def bibliography(results: Sequence[Result]) -> str:
    """BibTeX for the references of their document."""
    subjects = reading_order(x.name for x in results)
    sections = (section(subject, results, lambda x: heading(x, x.name)) for subject in subjects)
    return bibtex(cited_in("".join(part for x in sections for part in x.parts)))


def macros(results: Sequence[Result], digits: Any) -> Iterator[str]:
    r"""A \newcommand for each constant among them, named as in \hebbNuMaxAlpha."""
    for result in (result for result in results if not values.unset(result, {})):
        first, *rest = re.split(r"[._]", re.sub(r"\d", lambda digit: f"_{_DIGIT_NAMES[int(digit[0])]}_", result.name))
        name = first + "".join(word[:1].upper() + word[1:] for word in rest)
        fixed = ", ".join(f"{argument.name}={argument.default}" for argument in internals(result).arguments)
        note = result.name + (f"({fixed})" if fixed else "")
        yield rf"\newcommand{{\{name}}}{{\ensuremath{{{number(result(digits=digits))}}}}} % {note}"
