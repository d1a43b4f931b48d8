"""Spoil each result and lemma in turn, and report which claims notice.

A result is multiplied and divided by 3 before every claim that reads it, and a lemma before the claim that it names.
The status is 1 if something can be wrong unnoticed, or if a claim lists a result that it does not notice.
"""

import argparse

from ..output import emit, writable
from ._parsing import add_run_options, run_options

_DIGITS = 15  # of the second methods; a factor of 3 needs no more


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob, of claims or of results")
    add_run_options(parser, jobs="-1")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a list")
    parser.add_argument(
        "--record", action="store_true", help="store what was found, for check, verify and the catalogue"
    )


def run(options: argparse.Namespace) -> int:
    from numerics import cluster

    from ..judging import Lab
    from ..judging.caught import RECORD, as_text
    from ..judging.coverage import measure

    lab = Lab(**run_options(options), digits=_DIGITS)
    path = writable(str(RECORD), [".json"]) if options.record else None
    with cluster(options.scheduler):
        found = measure(options.pattern, lab)
    if path:
        emit(as_text(found.record), path)
    emit(found.as_json(lab.seed) if options.json else found.as_text())
    return int(bool(found.gaps))
