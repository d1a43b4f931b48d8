"""Truth tables. Row r holds the output for the binary digits of r, the first input being the highest."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs import switch, whole

MAX_INPUTS = 16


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
        lines = [table] if isinstance(table, str) or (np.ndim(table[0]) == 0 and not _texts(table)) else table
        if isinstance(table, Mapping):
            raise TypeError
        rows = max(map(len, lines))
        array = np.array([[float(x) for x in itertools.islice(line, 2**MAX_INPUTS + 1)] for line in lines])
    except (TypeError, ValueError, LookupError):
        raise ValueError(
            "a truth table is a list of 0 and 1, or one such list for each output, of one length"
        ) from None
    if not np.isin(array, (0, 1)).all():
        raise ValueError("a truth table holds only 0 and 1")
    if inputs is not None and rows != 2**inputs:
        raise ValueError(f"the truth table has {rows} rows, but {inputs} inputs need {2**inputs}")
    if rows & (rows - 1) or not 2 <= rows <= 2**MAX_INPUTS:
        raise ValueError(f"the truth table has {rows} rows; it needs 2**inputs, for 1 to {MAX_INPUTS} inputs")
    return array.astype(np.uint8)


def _texts(table: Any) -> bool:
    return isinstance(table[0], str) and len(table[0]) > 1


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
