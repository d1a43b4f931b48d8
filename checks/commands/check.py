"""Set every result against its evidence."""

import argparse
from typing import Any

from ..output import emit
from ._parsing import add_run_options, run_options, whole

MAX_CHECK_DIGITS = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob, of claims or of results")
    add_run_options(parser, jobs="-1")
    parser.add_argument("--digits", default="20", metavar="D", help="digits for the second methods (default 20)")
    parser.add_argument("--thorough", action="store_true", help="take more samples")
    parser.add_argument("--perturb", default="0", metavar="X", help="multiply every theoretical value by 1+X")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--summary", action="store_true", help="print the headline numbers, then one line a subject")
    form.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(options: argparse.Namespace) -> int:
    from numerics import cluster

    from ..judging import judge_all, select

    lab, perturb = settings(options)
    claims = select(options.pattern)
    with cluster(options.scheduler):
        return announce(judge_all(claims, lab, perturb), lab.seed, options)


def settings(options: argparse.Namespace) -> tuple[Any, Any]:
    """The lab that the options describe, and the perturbation."""
    import sympy

    from theory.core import Argument

    from ..judging import Lab

    digits = whole("digits", options.digits, 5, MAX_CHECK_DIGITS)
    lab = Lab(**run_options(options), digits=digits, thorough=options.thorough)
    return lab, Argument(sympy.Symbol("perturb"), -1, 1000, "(]").read(options.perturb)


def announce(verdicts: list[Any], seed: int, options: argparse.Namespace) -> int:
    """Print the verdicts, and return the exit status."""
    from ..judging import as_json
    from ..judging.table import table
    from ..publishing.summary import summary

    emit((as_json if options.json else summary if options.summary else table)(verdicts, seed))
    return int(not all(verdict.passed for verdict in verdicts))
