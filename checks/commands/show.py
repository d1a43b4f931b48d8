"""Show a result with its derivation, source and errata."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..output import emit

if TYPE_CHECKING:
    from theory.core import Result


def configure(parser: argparse.ArgumentParser) -> None:
    text = "a result, such as hebb.epsilon; an alias, such as gibbs; or a group, such as hebb.nu_max"
    parser.add_argument("name", nargs="+", help=text)


def run(options: argparse.Namespace) -> None:
    from theory.core.results.finding.ranking import hints

    name = " ".join(options.name)
    emit("\n\n".join(_parts(_meant(name))))
    for hint in hints(name) if "." not in name else ():
        print(f"quenched: {hint}", file=sys.stderr)


def _meant(name: str) -> list["Result"]:
    """A result; or else the members of a group; or else the only result that the words describe."""
    from theory.core import find
    from theory.core.results.finding.names import announce, matching
    from theory.core.results.finding.ranking import as_name, ranked

    try:
        return [find(name)]
    except ValueError:
        if group := matching(f"{name}.") or matching(f"{as_name(name)}."):
            return group
        if "." in name or len(found := ranked(name)) != 1:
            raise
    announce(name, found[0])
    return found


def _parts(results: Sequence["Result"]) -> Iterator[str]:
    """A group has no derivations, since its members share most of theirs."""
    from theory.core import internals, terminal
    from theory.core.results.result import shown_rows
    from theory.core.results.showing import passages

    rows = [row for result in results for row in shown_rows(result, True)]
    for result in results:
        yield repr(result)
        if not result.arguments:
            yield f"Value: {result(digits=min(15, internals(result).usual_digits))}"
    if len(results) == 1:
        if arguments := internals(results[0]).arguments:
            notes = ("" if x.default is None else f"; default {x.default}" for x in arguments)
            yield _section(
                "Arguments",
                "\n".join(f"    {x.name}: {x.allowed}{note}" for x, note in zip(arguments, notes, strict=True)),
            )
        steps = passages(results[0].derivation)
        rows += [row for step in steps for row in step.rows]
        yield _section("Derivation", terminal.numbered(steps))
    if legend := terminal.legend(rows):
        yield _section("Notation", legend)


def _section(title: str, body: str) -> str:
    return f"{title}\n{'-' * len(title)}\n{body}"
