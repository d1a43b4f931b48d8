"""A table of values, with a column for each result."""

import re
from collections.abc import Mapping, Sequence

from theory.core import Result, internals, latex

from ..sentences import code
from ..tables import long_table, paragraph
from ..values import Value
from ._numbers import cell, legend

_PAGE, _CHARACTER, _GAP = 15.8, 0.16, 0.29  # centimetres
_LONGEST_HEADING = 24  # characters on one of its lines


def value_table(
    title: str,
    places: Sequence[str],
    columns: Mapping[Result, Sequence[Value]],
    names: Mapping[Result, str],
    remark: str = "",
) -> str:
    """`places` are the first column, with its heading. Columns that do not fit on the page go on in another table."""
    short = {x: names[x].rpartition(".")[2] for x in columns}  # the section's title has the rest
    names = short if len(set(short.values())) == len(short) else names
    first = _width(places[1:], len("transition"))
    widths = {x: _width([*map(cell, values)], len(names[x])) for x, values in columns.items()}
    parts: list[list[Result]] = [[]]
    for result in columns:
        if parts[-1] and first + sum(widths[x] + _GAP for x in (*parts[-1], result)) > _PAGE:
            parts.append([])
        parts[-1].append(result)
    tables = []
    for part in parts:
        cells = ([_heading(x, names[x]), *map(cell, columns[x])] for x in part)
        head, *rows = map(" & ".join, zip(places, *cells, strict=True))
        doubts = [rf"$\dagger$ Note that {doubt}." for x in part for value in columns[x] for doubt in value.doubts]
        notes = " ".join(filter(None, [remark, legend(rows, doubts)]))
        layout = "".join(map(paragraph, (first, *(widths[x] for x in part))))
        tables.append(long_table(title, layout, head, rows, notes, whole=True))
    return "\n".join(tables)


def _width(cells: Sequence[str], heading: int) -> float:
    """Enough for the longest, in which a command counts as two characters."""
    longest = max(len(re.sub(r"[${}^ ]|\\rlap", "", re.sub(r"-|\\(?!rlap)[a-z]+", "00", text))) for text in cells)
    return round(_CHARACTER * max(longest, min(heading, _LONGEST_HEADING), 6), 2)


def _heading(result: Result, name: str) -> str:
    """Its name and its symbol, or one of them if the other only spells it again."""
    own = internals(result).symbol
    symbol = latex.formula(own)
    if re.search(r"^\\(mathrm|text)|.{30}", symbol):
        return code(name)
    return f"${symbol}$" if name == own.name else rf"{code(name)}\newline ${symbol}$"
