"""Write a PDF of derivations, numbers, figures and verdicts.

It runs the claims as `quenched check` does, and exits as it does. With no TeX it writes the sources.
"""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from . import check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="the folder to write in; it is made if need be")
    check.configure(parser)


def run(options: argparse.Namespace) -> int:
    from numerics import cluster

    from ..publishing.report import write_report

    directory = Path(options.directory)
    lab, perturb = check.settings(options)
    with cluster(options.scheduler):
        verdicts, failure = write_report(directory, options.pattern, lab, perturb)
    status = check.announce(verdicts, lab.seed, options)
    if failure:
        raise ChildProcessError(f"pdflatex failed on {directory / 'report.tex'} (see report.log): {failure}")
    written: object = directory / "report.pdf"
    if not shutil.which("pdflatex"):
        written = (
            f"{directory / 'report.tex'} and its figures. There is no pdflatex here. To compile them, install "
            f"TeX (on Debian, texlive-latex-recommended) and run three times:\n"
            f"  (cd {shlex.quote(str(directory))} && pdflatex report.tex)"
        )
    print(f"Wrote {written}", file=sys.stderr)
    return status
