"""Truth tables. Row r holds the output for the binary digits of r, the first input being the highest."""

import itertools
import re
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from ..core.arguments import shown, switch, whole

MAX_INPUTS = 16
_FORM = "a truth table is a list of 0 and 1, or one such list for each output, of one length"
_WORDS = {"false": 0, "f": 0, "true": 1, "t": 1}


def digits(inputs: int) -> np.ndarray:
    """The value of each input in each row, with shape (inputs, 2**inputs)."""
    return (np.arange(2**inputs) >> np.arange(inputs)[::-1, None] & 1).astype(np.uint8)


def parity(inputs: int) -> np.ndarray:
    """The table that is 1 where an odd number of inputs are 0."""
    return ((1 - digits(whole("inputs", inputs, 1, MAX_INPUTS))).sum(axis=0) % 2).astype(np.uint8)


def addition(bits: int, carry: bool = False) -> np.ndarray:
    """One table for each digit of a + b, highest first; the sum is modulo 2**bits unless `carry`."""
    bits = whole("bits", bits, 1, MAX_INPUTS // 2)
    a, b = np.divmod(np.arange(4**bits), 2**bits)
    return ((a + b) >> np.arange(bits + switch("carry", carry))[::-1, None] & 1).astype(np.uint8)


def read_table(table: Any, inputs: int | None = None) -> np.ndarray:
    """Text such as "0110", zeros and ones, or one such table an output, as an array (outputs, rows)."""
    try:
        lines = _lines(table)
        rows = max(map(len, lines))
        entries = [[_entry(x) for x in itertools.islice(line, 2**MAX_INPUTS + 1)] for line in lines]
    except (TypeError, LookupError, OverflowError):
        raise ValueError(_FORM) from None
    if any(len(line) != rows for line in lines):
        raise ValueError(_FORM)
    array = np.array(entries)
    if rows == 1:  # a column, since no table has a single row
        array, rows = array.T, len(array)
    if not np.isin(array, (0, 1)).all():
        raise ValueError("a truth table holds only 0 and 1")
    if inputs is not None and rows != 2**inputs:
        raise ValueError(f"the truth table has {rows} rows, but {inputs} inputs need {2**inputs}")
    if rows & (rows - 1) or not 2 <= rows <= 2**MAX_INPUTS:
        raise ValueError(f"the truth table has {rows} rows; it needs 2**inputs, for 1 to {MAX_INPUTS} inputs")
    return array.astype(np.uint8)


def _lines(table: Any) -> Any:
    if hasattr(table, "to_numpy") and (table := table.to_numpy()).ndim == 2 and min(table.shape) > 1:
        raise ValueError("a truth table in a DataFrame must have one column; for several outputs, list the columns")
    if isinstance(table, Mapping | Set):
        raise TypeError
    if isinstance(table, str | bytes):
        return [_split(table)]
    if np.ndim(table[0]) == 0 and not isinstance(table[0], str | bytes):
        return [table]
    return [_split(line) if isinstance(line, str | bytes) else line for line in table]


def _split(text: str | bytes) -> list[str]:
    """The entries of one output. Digits may stand alone, or in groups with spaces between them."""
    text = (text.decode(errors="replace") if isinstance(text, bytes) else text).strip("\ufeff \t\r\n")
    if re.fullmatch(r"[\d _]+|[TF ]+", text):
        return list(re.sub("[ _]", "", text))
    items = r"[^\s,;|()\[\]{}'\"]+"
    entries, lines = re.findall(items, text), [re.findall(items, line) for line in re.split(r"[\r\n\])]", text)]
    if len(entries) == 1 and entries[0].isdigit():
        return list(entries[0])
    several = sum(map(bool, lines)) > 1 and max(map(len, lines)) > 1
    if several or any(entry.isdigit() and len(entry) > 1 for entry in entries):
        raise ValueError("a truth table in text is one output, in one row or one column; list the texts of several")
    return entries


def _entry(x: Any) -> float:
    try:
        return float(_WORDS.get(x.strip().lower(), x) if isinstance(x, str) else x)
    except ValueError:
        raise ValueError(f"a truth table holds only 0 and 1, not {shown(repr(x))}") from None


def read_rows(rows: Any, size: int) -> np.ndarray:
    """The distinct row numbers of a training set; None means every row."""
    if rows is None:
        return np.arange(size)
    array = np.asarray(rows)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= size)):
        raise ValueError(f"rows must be a flat list of integers in [0, {size - 1}]")
    return np.unique(array).astype(np.int64)


def packed(bits: np.ndarray) -> np.ndarray:
    """Lines of zeros and ones as 64-bit words, with shape (words, lines). Column r is bit r."""
    padded = np.zeros((len(bits), 64 * max(1, -(-bits.shape[1] // 64))), dtype=np.uint8)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1, bitorder="little").view("<u8").T.astype(np.uint64, order="C")
