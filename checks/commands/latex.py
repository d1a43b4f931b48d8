"""Print results as labelled LaTeX equations, as a document, or as macros."""

import argparse
import re
from typing import Any

from ..output import emit, writable
from ._parsing import whole

_DIGIT_NAMES = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob")
    parser.add_argument("--steps", action="store_true", help="the whole derivation")
    parser.add_argument("--document", action="store_true", help="a whole document, ready for pdflatex")
    parser.add_argument("--macros", action="store_true", help=r"a \newcommand for the value of each constant")
    parser.add_argument("--digits", metavar="D", help="confirmed significant digits of the macros (default 6)")
    parser.add_argument("--width", metavar="W", help="break lines at W points (default 310; 220 suits two columns)")
    parser.add_argument("-o", dest="output", metavar="FILE", help="a .tex file (default: print)")


def run(options: argparse.Namespace) -> None:
    from theory.core import select

    if options.macros and (options.steps or options.document or options.width):
        raise ValueError("--macros goes with none of --steps, --document and --width")
    if options.digits is not None and not options.macros:
        raise ValueError("--digits sets the digits of --macros, which is not given")
    path, results = writable(options.output, (".tex",)), select(options.pattern)
    emit(_macros(results, options) if options.macros else _equations(results, options), path)


def _macros(results: list[Any], options: argparse.Namespace) -> str:
    from theory.core import internals

    constants = [result for result in results if all(x.default is not None for x in internals(result).arguments)]
    if not constants:
        raise ValueError(f"{options.pattern} matches no constant, only results that take arguments")
    return "".join(_macro(result, "6" if options.digits is None else options.digits) + "\n" for result in constants)


def _macro(result: Any, digits: Any) -> str:
    r"""A \newcommand for a constant, named as in \hebbNuMaxAlpha."""
    from theory.core import internals

    from ..publishing.sentences import number

    first, *rest = re.split(r"[._]", re.sub(r"\d", lambda digit: f"_{_DIGIT_NAMES[int(digit[0])]}_", result.name))
    name = first + "".join(word[:1].upper() + word[1:] for word in rest)
    fixed = ", ".join(f"{argument.name}={argument.default}" for argument in internals(result).arguments)
    note = result.name + (f"({fixed})" if fixed else "")
    return rf"\newcommand{{\{name}}}{{\ensuremath{{{number(result(digits=digits))}}}}} % {note}"


def _equations(results: list[Any], options: argparse.Namespace) -> str:
    from theory.core.printing.latex import WIDTH

    from ..publishing.document import PAGE_WIDTH, Writer, document, section
    from ..publishing.subjects import reading_order, subject_of

    width = whole("width", options.width, 170, 10**5) or (PAGE_WIDTH if options.document else WIDTH)
    writer = Writer(width, options.steps, notation=not options.document)
    if not options.document:
        return "\n\n".join(f"{writer.comment(result)}\n{writer.body(result)}" for result in results) + "\n"
    body = []
    for subject in reading_order(result.name for result in results):
        members = [result for result in results if subject_of(result.name) == subject]
        body += [section(subject), *(f"{writer.heading(result)}\n{writer.body(result)}" for result in members)]
    return document("Derivations" if options.steps else "Results", body)
