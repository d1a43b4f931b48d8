"""Print results as labelled LaTeX equations, as a document, or as macros."""

import argparse

from ..output import emit, writable
from ._parsing import whole


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob")
    parser.add_argument("--steps", action="store_true", help="the whole derivation")
    parser.add_argument("--document", action="store_true", help="a whole document, ready for pdflatex")
    parser.add_argument("--macros", action="store_true", help=r"a \newcommand for the value of each constant")
    parser.add_argument("--digits", metavar="D", help="confirmed significant digits of the macros (default 6)")
    parser.add_argument("--width", metavar="W", help="break lines at W points (default 310; 220 suits two columns)")
    parser.add_argument("-o", dest="output", metavar="FILE", help="a .tex file (default: print)")


def run(options: argparse.Namespace) -> None:
    from theory.core import latex, select

    from ..publishing.document import PAGE_WIDTH, equations, macros, paper

    if options.macros and (options.steps or options.document or options.width):
        raise ValueError("--macros goes with none of --steps, --document and --width")
    if options.digits is not None and not options.macros:
        raise ValueError("--digits sets the digits of --macros, which is not given")
    path, results = writable(options.output, (".tex",)), select(options.pattern)
    if not options.macros:
        width = whole("width", options.width, 170, 10**5) or (PAGE_WIDTH if options.document else latex.WIDTH)
        emit((paper if options.document else equations)(results, width, options.steps), path)
    elif lines := list(macros(results, "6" if options.digits is None else options.digits)):
        emit("\n".join(lines), path)
    else:
        raise ValueError(f"{options.pattern} matches no constant, only results that take arguments")
