"""Set every result against its evidence."""

import argparse
import json

from ._parsing import add_run_options, add_scheduler, run_options, whole

MAX_CHECK_DIGITS = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob, of claims or of results")
    add_run_options(parser, jobs="-1")
    add_scheduler(parser)
    parser.add_argument("--digits", default="20", metavar="D", help="digits for the second methods (default 20)")
    parser.add_argument("--thorough", action="store_true", help="take more samples")
    parser.add_argument("--perturb", default="0", metavar="X", help="multiply every theoretical value by 1+X")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(options: argparse.Namespace) -> int:
    import sympy

    from numerics import cluster
    from theory.core.arguments import Argument

    from .._claim import Lab, select
    from .._table import table
    from .._verdicts import judge_all

    digits = whole("digits", options.digits, 5, MAX_CHECK_DIGITS)
    lab = Lab(**run_options(options), digits=digits, thorough=options.thorough)
    perturb = Argument(sympy.Symbol("perturb"), -1, 1000, "(]").read(options.perturb)
    claims = select(options.pattern)
    with cluster(options.scheduler):
        verdicts = judge_all(claims, lab, perturb)
    if options.json:
        print(json.dumps({"format": 1, "seed": lab.seed, "claims": [v.as_json() for v in verdicts]}, indent=1))
    else:
        print(table(verdicts, lab.seed))
    return int(not all(verdict.passed for verdict in verdicts))
