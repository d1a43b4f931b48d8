"""Show a result with its derivation, source and errata."""

import argparse
import re
from collections.abc import Iterator
from typing import Any

from ..output import emit

_NOTATION = {
    r"\bE(_\w|[\u2090-\u209c])|Average\(": "E_t(f), or Average(f, t), is the mean of f over a standard normal t.",
    r"\bH\b": "H(x) is the chance that a standard normal variable exceeds x.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a result, such as hebb.epsilon, or a group, such as hebb.nu_max")


def run(options: argparse.Namespace) -> None:
    from theory.core import find, select

    try:
        results = [find(options.name)]
    except ValueError as unknown:
        try:
            results = select(f"{options.name}.")
        except ValueError:
            raise unknown from None
    text = "\n\n".join(part for result in results for part in _parts(result, whole=len(results) == 1) if part)
    legend = "\n".join(meaning for sign, meaning in _NOTATION.items() if re.search(sign, text))
    emit(f"{text}\n\n{legend}".rstrip())


def _parts(result: Any, whole: bool) -> Iterator[str]:
    from theory.core import internals

    yield from (repr(result), "" if result.arguments else f"Value: {result(digits=15)}")
    if whole:
        defaults = ((x, "" if x.default is None else f"; default {x.default}") for x in internals(result).arguments)
        yield "\n".join(f"{x.name}: {x.allowed}{default}" for x, default in defaults)
        yield from ("Derivation", repr(result.derivation))
