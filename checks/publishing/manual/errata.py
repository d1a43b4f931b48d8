"""The page of differences between the printed sources and what is computed."""

import itertools

from theory.core import catalogue, plain_formulas

from ..subjects import errata_of
from .text import escaped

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
                found += [f"- **Printed:** {_typeset(x.printed)}\n- **Computed:** {_typeset(x.correct)}"]
                found += [f"{_typeset(x.explanation)} To see it, run `quenched check {x.claim}`."]
    return found


def _typeset(text: str) -> str:
    """Plain text, with its names as code and its formulas, such as 3/(2 alpha), as mathematics."""
    parts = enumerate(plain_formulas.NAME.split(text))
    return "".join(f"`{x.strip('`')}`" if i % 2 else plain_formulas.with_formulas(x, escaped) for i, x in parts)
