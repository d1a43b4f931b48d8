"""Judge whether your own data agree with a result.

FILE is a table with a column for the measured quantity, one for each argument that varies, and perhaps one for the
size n. Its rows are single samples, or means if it has a column of standard errors. It is only read. The exit status
is 0 for a pass, 1 for any other verdict, and 2 if the file cannot be read.
"""

import argparse
import os

from ..output import emit, writable
from ._parsing import add_arguments, assignments


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a result, such as hebb.epsilon")
    parser.add_argument("file", help="a table as text, .xlsx or .npz, or a saved run")
    add_arguments(parser, "name=value", "arguments that are the same in every row, such as kappa=0")
    parser.add_argument("--column", metavar="C", help="the header of the measured values (default: the quantity)")
    parser.add_argument("--error", metavar="C", help="the header of their standard errors, if it is an unusual one")
    parser.add_argument("--names", metavar="A,B,...", help="all the headers in order, for a table that has none")
    parser.add_argument("-o", dest="output", metavar="PLOT", help="draw data and residuals in a .png, .pdf or .svg")


def run(options: argparse.Namespace) -> int:
    from theory.core import find

    from ..data.compare import compare

    given, path = assignments(options.arguments), writable(options.output, (".png", ".pdf", ".svg"))
    if path and path.exists() and os.path.exists(options.file) and path.samefile(options.file):
        raise ValueError(f"-o {options.output}: that is the file of data, which is never written to")
    if taken := sorted(given.keys() & {"column", "error", "names"}):
        raise ValueError(f"give {taken[0]} as --{taken[0]}")
    columns = {"column": options.column, "error": options.error, "names": options.names}
    verdict = compare(find(options.name), options.file, **columns, **given)
    emit(repr(verdict))
    if path:
        from ..figures._canvas import Canvas, save, styled

        with styled():
            fig = Canvas(figsize=(5.2, 4.4), layout="constrained")
            verdict.plot(*fig.subplots(2, sharex=True, height_ratios=(3, 1)))
        save(fig, path)
    return int(not verdict.passed)
