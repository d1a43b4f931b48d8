"""Write a PDF of derivations, numbers, figures and verdicts.

It runs the claims as `quenched check` does, and exits as it does. With no TeX it writes the sources.
"""

import argparse
import sys
from pathlib import Path

from . import check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="the folder to write in; it is made if need be")
    check.configure(parser)


def run(options: argparse.Namespace) -> int:
    from numerics import cluster

    from ..publishing.report._typesetting import without_tex
    from ..publishing.report.verification import write_report

    directory = Path(options.directory)
    lab, perturb = check.settings(options)
    with cluster(options.scheduler):
        verdicts, failure = write_report(directory, options.pattern, lab, perturb)
    status = check.announce(verdicts, lab.seed, options)
    if failure:
        raise ChildProcessError(failure)
    print(without_tex(directory) or f"Wrote {directory / 'report.pdf'}", file=sys.stderr)
    return status
