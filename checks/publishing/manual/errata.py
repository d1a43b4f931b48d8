"""The page of differences between the printed sources and what is computed."""

import itertools

from theory.core import catalogue

from ..subjects import errata_of
from .text import typeset

_OPENING = """This page lists the places where what we compute differs from what is printed in the two
[sources](sources.md), or where a statement needs a condition that the text leaves implicit. Both sources are
introductions, and their conclusions stand. Our copies are conversions to text, so a slip may belong to the conversion.

An entry is listed only if one of the package's checks shows it, and the entry's command runs that check."""


def page() -> list[str]:
    found = ["# Errata", _OPENING]
    for source, errata in itertools.groupby(errata_of(catalogue().values()), lambda x: x.where.partition(", ")[0]):
        found += [f"## {source}"]
        for where, entries in itertools.groupby(errata, lambda x: x.where.partition(", ")[2]):
            found += [f"### {where[0].upper()}{where[1:]}"]
            for x in entries:
                found += [f"- **Printed:** {typeset(x.printed)}\n- **Computed:** {typeset(x.correct)}"]
                found += [f"{typeset(x.explanation)} To see it, run `quenched check {x.claim}`."]
    return found
