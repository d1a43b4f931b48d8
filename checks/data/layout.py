"""Finding the table among the rows of a file: its header, its separator, and what is no part of it."""

import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .cells import Cells, is_number, parted
from .columns import VALUE, Wanted, key

MAX_PREAMBLE = 100  # lines among which the header is sought
_SEPARATORS = ("\t", ";", ",", " ")
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/[AV])|%|!|//)[#%!/\s]*")  # a spreadsheet's #DIV/0! or #N/A is none
_OF_A_TITLE = {"vs", "versus", "against", "and", "of", "is", "the", "for", "with"}
Row = tuple[int, list[str]]  # its number in the file, and its cells


class Header(NamedTuple):
    """The data begin after `start` rows. `remarks` tell of rows above them that may have been data."""

    start: int
    cells: list[str]
    remarks: tuple[str, ...] = ()


def of_text(lines: Iterator[str], wanted: Wanted, names: Sequence[str] | None) -> Cells:
    """The header and the rows may differ in their separators, as they often do from `numpy.savetxt`."""
    top = list(itertools.islice(lines, MAX_PREAMBLE + 20))
    above = [_split(line, _separator([line], len(names or ()))) for line in top[:MAX_PREAMBLE]]
    header = header_of(above, wanted, names)
    rest = top[header.start :]
    separator = _separator([line for line in rest if not _COMMENT.match(line)], _width(header.cells))
    return below(header, _rows(itertools.chain(rest, lines), separator, header.start), wanted)


def header_of(top: Sequence[list[str]], wanted: Wanted, names: Sequence[str] | None) -> Header:
    """The header among the first rows, or the place where rows as wide as the `names` begin."""
    numeric = [i for i, cells in enumerate(top) if _is_data(cells)]
    if names:
        start = next((i for i, cells in enumerate(top) if _has_numbers(cells) and _width(cells) == len(names)), None)
        if start is None:
            raise ValueError(f"{len(names)} names are given, but no row of numbers has {len(names)} cells")
        if numeric and numeric[0] < start:
            raise ValueError(f"row {numeric[0] + 1} has {_width(top[numeric[0]])} cells for {len(names)} names")
        return Header(start, list(names))
    best = _likeliest(top, wanted)
    if best is None:  # then a row of words only serves to say which columns there are
        words = (i for i, cells in enumerate(top) if _width(cells) and not _has_numbers(cells))
        best = max((i for i in words if numeric and i < numeric[0]), default=None)
    if early := [i for i in numeric if best is None or (i < best and _width(top[i]) == _width(top[best]))]:
        raise ValueError(f"row {early[0] + 1} has no header above it; add one, or give them with --names or names=")
    if best is None:
        raise ValueError("it holds no table" + f" that begins in its first {MAX_PREAMBLE} rows" * any(map(_width, top)))
    several = [i for i in range(best) if sum(map(is_number, top[i])) > 1]
    alike = [i for i, j in itertools.pairwise(several) if _width(top[i]) == _width(top[j])]
    alike += [i for i in several if all(map(is_number, top[i]))]
    remarks = (f"rows above the header are left out, though some hold numbers, such as row {i + 1}" for i in alike[:1])
    return Header(best + 1, top[best], tuple(remarks))


def _likeliest(top: Sequence[list[str]], wanted: Wanted) -> int | None:
    """A title may name the columns too. So a header should be as wide as the numbers below, and the nearest to them."""
    merits = {}
    for i, cells in enumerate(top):
        if (known := wanted.known(cells)) and not _has_numbers(cells):
            first = next((j for j in range(i, len(top)) if _has_numbers(top[j])), i)
            plain = _OF_A_TITLE.isdisjoint(map(key, cells))
            merits[i] = (plain and _width(top[first]) == _width(cells), plain, known), first
    if not merits:
        return None
    best, first = max(merits.values(), key=lambda pair: pair[0])
    return max(i for i, (merit, below) in merits.items() if below == first and (merit[0] or merit == best))


def below(header: Header, rows: Iterable[Row], wanted: Wanted) -> Cells:
    """Blank rows, comments and repeats of the header hold no data. Every other row is kept or refused."""
    places, least, most = wanted.places(header.cells), _width(header.cells), len(header.cells)
    repeated = functools.lru_cache(functools.partial(_as_header, list(map(key, header.cells[:least]))))
    columns: dict[str, list[str]] = {role: [] for role in places}
    taken, numbers, commented = [(columns[role].append, i) for role, i in places.items()], [], []
    for number, cells in rows:
        comment = cells and not cells[0][:1].isalnum() and _COMMENT.match(cells[0])
        if comment or len(cells) < least or not is_number(cells[places[VALUE]]):
            if (same := repeated(tuple(cells))) is False:
                raise ValueError(f"row {number} repeats the header with its columns in another order")
            if comment and sum(is_number(cell.lstrip("#%!/ ")) for cell in cells) >= len(places):
                commented.append(number)
            if same or comment or not _width(cells):
                continue
        if len(cells) < least or (len(cells) > most and _width(cells) > most and not _COMMENT.match(cells[most])):
            cut = len(cells) > least and not any("." in cell or "," in cell for cell in cells)
            hint = "; decimal commas need semicolons or tabs between cells" * cut
            raise ValueError(f"the header has {least} cells, but row {number} has {_width(cells)}{hint}")
        numbers.append(number)
        for append, i in taken:
            append(cells[i])
    remarks = (f"rows left out as comments: {len(commented)}, of which the first is row {x}" for x in commented[:1])
    return Cells(*parted(header.cells, places), columns, np.array(numbers), (*header.remarks, *remarks))


def _as_header(keys: list[str], cells: Sequence[str]) -> bool | None:
    """Whether a row that repeats the header, as where files were joined, keeps its order; None for any other row."""
    line = _uncommented(" ".join(cells))
    if abs(len(key(line)) - len("".join(keys))) > len(keys):  # quickly, since a file may have a million comments
        return None
    forms = cells[: _width(cells)], *(_split(line, separator) for separator in _SEPARATORS)
    return next((found == keys for form in forms if sorted(found := list(map(key, form))) == sorted(keys)), None)


def _uncommented(line: str) -> str:
    return line[mark.end() :] if (mark := _COMMENT.match(line)) else line


def _rows(lines: Iterable[str], separator: str, before: int) -> Iterator[Row]:
    tidy = (" ".join(line.split()) + "\n" for line in lines) if separator == " " else lines
    reader, last = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True), before
    try:
        for cells in reader:
            if before + reader.line_num > last + 1 and any(_holds_rows(cell, separator) for cell in cells):
                raise csv.Error("it encloses the rows below")
            yield last + 1, cells
            last = before + reader.line_num
    except csv.Error as error:
        raise ValueError(f"row {last + 1} has a stray quotation mark or an endless cell ({error})") from None


def _holds_rows(cell: str, separator: str) -> bool:
    """As between two ditto marks."""
    return any(separator in line and _has_numbers(line.split(separator)) for line in cell.splitlines()[1:])


def _split(line: str, separator: str) -> list[str]:
    """One line by itself. A comment may be the header, but its numbers keep the mark, since they are no data."""
    if _COMMENT.match(line):
        cells = _split(_uncommented(line), separator)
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
