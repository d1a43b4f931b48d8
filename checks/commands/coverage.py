"""Spoil each result and lemma in turn, and report which claims notice.

A result is multiplied and divided by 3 before every claim that reads it, and a lemma before the claim that it names.
The status is 1 if something can be wrong unnoticed, or if a claim lists a result that it does not notice.
"""

import argparse
import json
import textwrap
from typing import TYPE_CHECKING

from ..output import emit
from ._parsing import add_run_options, add_scheduler, run_options

if TYPE_CHECKING:
    from ..judging.coverage import Coverage

_DIGITS = 15  # of the second methods; a factor of 3 needs no more


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob, of claims or of results")
    add_run_options(parser, jobs="-1")
    add_scheduler(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a list")
    parser.add_argument(
        "--record", action="store_true", help="store what was found, for check, verify and the catalogue"
    )


def run(options: argparse.Namespace) -> int:
    from numerics import cluster

    from ..judging.caught import RECORD, as_text
    from ..judging.claim import Lab
    from ..judging.coverage import measure
    from ..output import writable

    lab = Lab(**run_options(options), digits=_DIGITS)  # type: ignore[arg-type]
    path = writable(str(RECORD), [".json"]) if options.record else None
    with cluster(options.scheduler):
        found = measure(options.pattern, lab)
    if path:
        emit(as_text(found.record), path)
    emit(json.dumps(_as_json(found, lab.seed), indent=1) if options.json else _as_text(found))
    return int(bool(found.gaps))


def _noticing(found: "Coverage", result: str) -> dict[str, list[str]]:
    return {claim: caught.results[result] for claim, caught in found.record.items() if result in caught.results}


def _as_json(found: "Coverage", seed: int) -> dict[str, object]:
    from ..judging.coverage.lemmas import label

    lemmas = [
        {"lemma": label(x), "text": x.text, "claim": x.claim, "noticed": seen} for x, seen in found.lemmas.items()
    ]
    results = [{"result": name, "noticed": _noticing(found, name)} for name in found.results]
    return {"format": 1, "seed": seed, "results": results, "lemmas": lemmas, "gaps": found.gaps}


def _as_text(found: "Coverage") -> str:
    from ..judging.coverage.lemmas import label

    lines = []
    for name in found.results:
        rows = [f"  {claim:<43} {', '.join(noticed)}" for claim, noticed in _noticing(found, name).items()]
        lines += [name, *(rows or ["  no claim notices"])]
    for lemma, seen in found.lemmas.items():
        lines += [f"lemma {label(lemma)}", f"  {lemma.claim:<43} {'notices' if seen else 'DOES NOT NOTICE'}"]
    lines += ["-" * 79, *(textwrap.fill(gap, 79, subsequent_indent="  ") for gap in found.gaps)]
    counts = f"results: {len(found.results)}; lemmas: {len(found.lemmas)}; gaps: {len(found.gaps)}"
    return "\n".join([*lines, f"Spoiled {counts}."])
