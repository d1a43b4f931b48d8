"""The columns of a user's table as numbers. A cell that is not plainly one is refused by its row and column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from .columns import SIZE, quoted

Column = list[str] | np.ndarray  # text, or what a library has already read as numbers
_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")  # as 1,250, which may be a thousand or one


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    try:
        float(_plain(cell))
    except ValueError:
        return False
    return True


def _plain(cell: str) -> str:
    return cell.replace(",", ".").replace("−", "-").replace("D", "e")  # as Fortran writes an exponent


@dataclass(frozen=True)
class Cells:
    """The `columns` that are read and their `headers`, by role. `rows` has the user's own number for each row."""

    headers: Mapping[str, str]
    unread: Sequence[str]  # the other headers
    columns: Mapping[str, Column]
    rows: np.ndarray
    remarks: tuple[str, ...] = ()

    def where(self, role: str, i: int) -> str:
        return f"row {self.rows[i]}, column {quoted(self.headers[role])}"

    def numbers(self, role: str) -> np.ndarray:
        """A column of finite numbers."""
        column = self.columns[role]
        try:
            found = np.array(list(map(_plain, column)) if isinstance(column, list) else column, dtype=float)
        except ValueError:
            self._refuse(role, self._first(role, lambda cell: not is_number(cell)) or 0, "is not a number")
        self.require(role, np.isfinite(found), "is not a finite number")
        return found

    def require(self, role: str, good: np.ndarray, otherwise: str) -> None:
        if not good.all():
            self._refuse(role, int(np.argmin(good)), otherwise)

    def require_one_decimal_mark(self, roles: list[str]) -> None:
        """Refuse commas or points that may mark thousands."""
        commas, points = ({role: i for role in roles if (i := self._marked(role, x)) is not None} for x in ",.")
        if commas and points:
            both = [role for role in commas if role in points]
            if both or any(self._first(role, _GROUPED.fullmatch) is not None for role in roles):
                comma, point = (both or [*commas])[0], (both or [*points])[0]
                other = f"{self.where(point, points[point])} has a point; use one decimal mark, and none for thousands"
                self._refuse(comma, commas[comma], f"has a comma, while {other}")
        unclear = "is ambiguous, since its mark may be decimal or set off thousands; write it with no such mark"
        if commas and all(self._first(role, _has_decimal_comma) is None for role in commas):
            self._refuse(*next(iter(commas.items())), f"{unclear}, or with a decimal point")
        grouped = self._first(SIZE, _GROUPED.fullmatch) if SIZE in roles else None
        if grouped is not None and self._first(SIZE, lambda cell: cell.strip().isdigit()) is not None:
            self._refuse(SIZE, grouped, unclear)

    def _marked(self, role: str, mark: str) -> int | None:
        return self._first(role, lambda cell: mark in cell)

    def _first(self, role: str, test: Callable[[str], object]) -> int | None:
        column = self.columns[role]
        return next((i for i, cell in enumerate(column) if test(cell)), None) if isinstance(column, list) else None

    def _refuse(self, role: str, i: int, fault: str) -> NoReturn:
        cell = str(self.columns[role][i]).strip()
        raise ValueError(f"{self.where(role, i)}: {f'{quoted(cell)} {fault}' if cell else 'the cell is empty'}")


def parted(headers: Sequence[str], places: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """The headers that are read, by role, and the others."""
    unread = [header for i, header in enumerate(headers) if header.strip() and i not in places.values()]
    return {role: headers[i] for role, i in places.items()}, unread


def _has_decimal_comma(cell: str) -> bool:
    return "," in cell and not _GROUPED.fullmatch(cell)
