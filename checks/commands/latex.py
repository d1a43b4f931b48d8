"""Print results as labelled LaTeX equations, as a document, as macros, or their sources as BibTeX."""

import argparse

from ..output import emit, writable
from ._parsing import whole


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, alias, prefix or glob")
    parser.add_argument("--steps", action="store_true", help="the whole derivation")
    parser.add_argument("--document", action="store_true", help="a whole document, ready for pdflatex")
    parser.add_argument("--macros", action="store_true", help=r"a \newcommand for the value of each constant")
    parser.add_argument("--bibtex", action="store_true", help="the works that the results cite")
    parser.add_argument("--digits", metavar="D", help="confirmed significant digits of the values (default 6)")
    parser.add_argument("--width", metavar="W", help="break lines at W points (default 310; 220 suits two columns)")
    parser.add_argument("-o", dest="output", metavar="FILE", help="a .tex file, or .bib with --bibtex (default: print)")


def run(options: argparse.Namespace) -> None:
    from theory.core import latex, select

    from ..publishing import paper, values
    from ..publishing.document import PAGE_WIDTH

    if options.bibtex and (options.steps or options.document or options.macros or options.width or options.digits):
        raise ValueError("--bibtex goes with none of --steps, --document, --macros, --digits and --width")
    if options.macros and (options.steps or options.document or options.width):
        raise ValueError("--macros goes with none of --steps, --document and --width")
    if options.digits is not None and not (options.macros or options.document):
        raise ValueError("--digits sets the digits of --macros or --document, and neither is given")
    path, results = writable(options.output, (".bib" if options.bibtex else ".tex",)), select(options.pattern)
    width = whole("width", options.width, 170, 10**5)
    if options.bibtex:
        text = paper.bibliography(results)
        if not text:
            raise ValueError(f"{options.pattern} matches no result that cites a work")
    elif options.macros:
        text = "\n".join(paper.macros(results, values.DIGITS if options.digits is None else options.digits))
        if not text:
            raise ValueError(f"{options.pattern} matches no constant, only results that take arguments")
    elif options.document:
        digits = whole("digits", options.digits, 1, values.MAX_DIGITS) or values.DIGITS
        text = paper.paper(results, width or PAGE_WIDTH, options.steps, digits)
    else:
        text = paper.equations(results, width or latex.WIDTH, options.steps)
    emit(text, path)
