"""Finding the table among the rows of a file: its header, its separator, and what is no part of it."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .cells import Cells, is_number
from .columns import VALUE, Wanted, key

MAX_PREAMBLE = 100  # lines among which the header is sought
_SEPARATORS = ("\t", ";", ",", " ")
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/[AV])")  # a spreadsheet's #DIV/0! or #N/A is no comment
Row = tuple[int, list[str]]  # its number in the file, and its cells


def of_text(lines: Iterator[str], wanted: Wanted, names: Sequence[str] | None) -> Cells:
    """The header and the rows may differ in their separators, as they often do from `numpy.savetxt`."""
    top = list(itertools.islice(lines, MAX_PREAMBLE + 20))
    above = [_split(line, _separator([line], len(names or ()))) for line in top[:MAX_PREAMBLE]]
    start, headers = header_of(above, wanted, names)
    sample = [line for line in top[start:] if not _COMMENT.match(line)]
    rows = _rows(itertools.chain(top[start:], lines), _separator(sample, _width(headers)), start)
    return below(headers, rows, wanted)


def header_of(top: Sequence[list[str]], wanted: Wanted, names: Sequence[str] | None) -> tuple[int, list[str]]:
    """How many rows come before the data, and the headers: the row that has most of those that are wanted."""
    numeric = [i for i, cells in enumerate(top) if _is_data(cells)]
    if names:
        start = next((i for i, cells in enumerate(top) if _has_numbers(cells) and _width(cells) == len(names)), None)
        if start is None:
            raise ValueError(f"{len(names)} names are given, but no row of numbers has {len(names)} cells")
        if numeric and numeric[0] < start:
            raise ValueError(f"row {numeric[0] + 1} has {_width(top[numeric[0]])} cells for {len(names)} names")
        return start, list(names)
    words = [i for i, cells in enumerate(top) if _width(cells) and not _has_numbers(cells)]
    best = max(words, key=lambda i: wanted.known(top[i]), default=None)
    if best is None or not wanted.known(top[best]):  # then it only serves to say which columns there are
        best = max((i for i in words if not numeric or i < numeric[0]), default=None)
    if early := [i for i in numeric if best is None or (i < best and _width(top[i]) == _width(top[best]))]:
        raise ValueError(f"row {early[0] + 1} has no header above it; add one, or give them with --names or names=")
    if best is None:
        raise ValueError("it holds no table with a header")
    return best + 1, top[best]


def below(headers: list[str], rows: Iterable[Row], wanted: Wanted) -> Cells:
    """Blank rows, comments and repeats of the header hold no data. Every other row is kept or refused."""
    places, least, keys = wanted.places(headers), _width(headers), list(map(key, headers))[: _width(headers)]
    columns: dict[str, list[str]] = {role: [] for role in places}
    taken, numbers, commented = [(columns[role].append, i) for role, i in places.items()], [], []
    for number, cells in rows:
        if len(cells) < least or cells[0][:1] == "#" or not is_number(cells[places[VALUE]]):
            if not _width(cells) or _repeats(keys, cells, number):
                continue
            if _COMMENT.match(cells[0]):
                commented += [number] * (sum(is_number(cell.lstrip("# ")) for cell in cells) >= len(places))
                continue
        if len(cells) < least or (len(cells) > len(headers) and _width(cells) > len(headers)):
            hint = "; decimal commas need semicolons or tabs between cells" * (len(cells) > least)
            raise ValueError(f"the header has {least} cells, but row {number} has {_width(cells)}{hint}")
        numbers.append(number)
        for append, i in taken:
            append(cells[i])
    remarks = [f"rows left out as comments: {len(commented)}, of which the first is row {x}" for x in commented[:1]]
    return Cells({role: headers[i] for role, i in places.items()}, columns, np.array(numbers), tuple(remarks))


def _repeats(keys: list[str], cells: list[str], number: int) -> bool:
    """Whether the header comes again, as where files were joined."""
    line = " ".join(cells).lstrip("# ")
    for found in list(map(key, cells[: _width(cells)])), list(map(key, _split(line, _separator([line], len(keys))))):
        if found != keys and sorted(found) == sorted(keys):
            raise ValueError(f"row {number} repeats the header with its columns in another order")
        if found == keys:
            return True
    return False


def _rows(lines: Iterable[str], separator: str, before: int) -> Iterator[Row]:
    tidy = (" ".join(line.split()) for line in lines) if separator == " " else lines
    reader, last = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True), before
    try:
        for cells in reader:
            yield last + 1, cells
            last = before + reader.line_num
    except csv.Error as error:
        raise ValueError(f"row {last + 1} has a stray quotation mark or an endless cell ({error})") from None


def _split(line: str, separator: str) -> list[str]:
    """One line by itself. The first cell of a comment keeps a mark only if it is a number, which is then no data."""
    if _COMMENT.match(line):
        cells = _split(line.lstrip("# \t"), separator)
        return [f"#{cell}" if is_number(cell) else cell for cell in cells]
    text = " ".join(line.split()) if separator == " " else line
    return next(csv.reader([text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def _separator(lines: Sequence[str], width: int) -> str:
    """The one that gives most rows this `width`, and then most numbers. Spaces serve only if no other is there."""

    def merit(separator: str) -> tuple[int, int, bool]:
        rows = [_split(line, separator) for line in lines]
        numbers = sum(is_number(cell) for cells in rows for cell in cells)
        words = separator == " " and not numbers
        fits = sum(len(cells) == width or _width(cells) == width for cells in rows if _width(cells))
        return fits, numbers * (bool(width) or _is_data(rows[0])), not words and any(len(x) > 1 for x in rows)

    return max(_SEPARATORS, key=merit) if any(x in line for line in lines for x in "\t;,") else " "


def _width(cells: Sequence[str]) -> int:
    """Without the blank cells at the end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells))


def _is_data(cells: Sequence[str]) -> bool:
    """Several numbers, and more of them than words. A title or a line of settings has fewer."""
    count = sum(map(is_number, cells))
    return count > 1 and 2 * count > sum(bool(cell.strip()) for cell in cells)
