"""List the results, or search them by their common names.

A word is sought in names, aliases, keywords, descriptions and sources, as in `quenched list gardner`.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..output import emit

if TYPE_CHECKING:
    from theory.core import Result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="words to search for; or a name, prefix or glob")
    parser.add_argument("--all", action="store_true", help="describe every result that is found, not just the best")
    parser.add_argument("--json", action="store_true", help="print JSON, with each result's source")


def run(options: argparse.Namespace) -> None:
    from theory import search
    from theory.core.results.finding.names import matching

    query = " ".join(options.words)
    selected = matching(query)
    if selected and not options.all and (not query or set(query) & set(".*?[")):
        return emit(_records(selected) if options.json else _names(selected))
    found = search(query, all=options.all)
    if not found:
        raise ValueError(repr(found))
    if not options.json:
        return emit(repr(found))
    results = found if options.all or not selected else selected  # a program that gives a prefix gets just that
    if more := len(found) - len(results):
        print(f"quenched: these names begin with {query}; --all adds {more} that the word describes", file=sys.stderr)
    emit(_records(results))


def _names(results: Sequence["Result"]) -> str:
    calls = [f"{result.name}({', '.join(result.arguments)})" for result in results]
    return "\n".join(f"{call:<61} {result.status}" for call, result in zip(calls, results, strict=True))


def _records(results: Sequence["Result"]) -> str:
    from theory.core import internals, spelt

    fields = ("name", "arguments", "status", "source")
    records = [{key: getattr(x, key) for key in fields} | {"description": spelt(internals(x).summary)} for x in results]
    return json.dumps(records, indent=1)
