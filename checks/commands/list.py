"""List the results."""

import argparse
import json

from ..output import emit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob")
    parser.add_argument("--json", action="store_true", help="print JSON, with each result's source")


def run(options: argparse.Namespace) -> None:
    from theory.core import internals, select, spelt

    results = select(options.pattern)
    if options.json:
        fields = ("name", "arguments", "status", "source")
        records = [
            {key: getattr(x, key) for key in fields} | {"description": spelt(internals(x).summary)} for x in results
        ]
        emit(json.dumps(records, indent=1))
        return
    calls = [f"{result.name}({', '.join(result.arguments)})" for result in results]
    emit("\n".join(f"{call:<61} {result.status}" for call, result in zip(calls, results, strict=True)))
