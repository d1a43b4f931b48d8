"""A file, a DataFrame or a `Run` as the cells of a table."""

import io
import os
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas

from numerics import Estimate, Run, load
from numerics.core import location

from . import layout
from .cells import Cells, Column, parted
from .columns import VALUE, Wanted, printable, quoted

MAX_BYTES, MAX_ROWS = 500 * 10**6, 5 * 10**6
_WORKBOOKS, _ARRAYS = (".xlsx", ".xlsm", ".xls", ".ods"), (".npz", ".npy")
_AS_WRITTEN = {"header": None, "dtype": object, "na_filter": False, "engine": "calamine"}
Names = Sequence[str] | None  # headers that stand in for those of the table


def read(data: object, wanted: Wanted, names: Names) -> Cells:
    if isinstance(data, str | os.PathLike):
        return _of_file(location("data", data), wanted, names)
    if isinstance(data, Run):
        return _of_run(data, wanted, names)
    if isinstance(data, pandas.DataFrame):
        named = [x for x in data.index.names if x is not None and x not in data.columns]  # as groupby leaves them
        frame = data.reset_index(named, allow_duplicates=True) if named else data
        headers = (" ".join(map(str, x)).strip() if isinstance(x, tuple) else str(x) for x in frame.columns)
        columns = [(header, frame.iloc[:, i].to_numpy()) for i, header in enumerate(headers)]
        cells, labelled = _of_columns(columns, wanted, names), frame.index.dtype.kind == "i" and frame.index.is_unique
        return replace(cells, rows=frame.index.to_numpy()) if labelled else cells
    raise ValueError(f"the data must be a path, a pandas DataFrame or a Run, not a {type(data).__name__}")


def _of_file(path: Path, wanted: Wanted, names: Names) -> Cells:
    suffix = path.suffix.lower()
    try:
        _require_bytes(path.stat().st_size)
        if suffix == ".json" or path.is_dir():
            return _of_run(load(path), wanted, names)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)  # a pipe has no size beforehand
    except OSError as error:
        raise ValueError(f"it cannot be opened: {error.strerror}") from None
    _require_bytes(len(content))
    if suffix in _WORKBOOKS:
        return _of_workbook(_unpacked(content, suffix), wanted, names)
    if suffix in _ARRAYS:
        return _of_arrays(_unpacked(content, suffix), wanted, names)
    if b"\0" in content:
        raise ValueError(f"it is not UTF-8 text, and its name ends in none of {', '.join(_WORKBOOKS + _ARRAYS)}")
    _require_rows(max(content.count(b"\n"), content.count(b"\r")) - layout.MAX_PREAMBLE)
    # A byte that is not UTF-8 does no harm in a title, and a cell that has one is no number.
    return layout.of_text(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"), wanted, names)


def _unpacked(content: bytes, suffix: str) -> dict[str, np.ndarray]:
    """The sheets of a workbook, or the arrays of an archive, by name."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _require_bytes(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        if suffix in _ARRAYS:
            found = np.load(io.BytesIO(content), allow_pickle=False)
            return {k: np.asarray(x) for k, x in (found if isinstance(found, Mapping) else {"": found}).items()}
        with warnings.catch_warnings(action="ignore"):  # calamine tells pandas of its changing defaults
            sheets = pandas.read_excel(io.BytesIO(content), None, **_AS_WRITTEN)
    except _TooLarge:
        raise
    except Exception as error:  # each reader has errors of its own for a damaged file
        raise ValueError(f"it cannot be read as {suffix}: {printable(str(error))[:200]}") from None
    return {name: sheet.to_numpy() for name, sheet in sheets.items()}


def _of_workbook(sheets: dict[str, np.ndarray], wanted: Wanted, names: Names) -> Cells:
    """The one sheet that has the table; others may hold notes."""
    tops = {name: [list(map(str, row)) for row in sheet[: layout.MAX_PREAMBLE]] for name, sheet in sheets.items()}
    found, refusals = {}, []
    for name in [name for name, top in tops.items() if top] or tops:
        try:
            found[name] = layout.header_of(tops[name], wanted, names)
            wanted.places(found[name].cells)
        except ValueError as refusal:
            found.pop(name, None)
            refusals.append((max(map(wanted.known, tops[name]), default=0), refusal))
    if not found:
        raise max(refusals, key=lambda pair: pair[0])[1]
    if len(found) > 1:
        raise ValueError(f"the sheets {' and '.join(map(quoted, list(found)[:2]))} both hold a table; keep only one")
    ((name, header),) = found.items()
    start = header.start
    _require_rows(len(sheets[name]) - start)
    rows = enumerate((list(map(str, row)) for row in sheets[name][start:].tolist()), start + 1)
    return layout.below(header, rows, wanted)


def _of_arrays(arrays: dict[str, np.ndarray], wanted: Wanted, names: Names) -> Cells:
    """Each array is a column, unless there is only one, which is then the table."""
    if len(arrays) == 1:
        (table,) = arrays.values()
        if table.dtype.names:
            arrays = {name: table[name] for name in table.dtype.names}
        elif table.ndim == 2:
            if not names:
                raise ValueError("its one array has no header; name the columns with --names or names=")
            arrays = {str(i): column for i, column in enumerate(table.T)}
    return _of_columns(list(arrays.items()), wanted, names)


def _of_run(run: Run, wanted: Wanted, names: Names) -> Cells:
    """One row for each sample."""
    columns = {"n": run.n[:, None, None], "alpha": run.alpha[None, :, None], "p": run.p[..., None]}
    columns["run"] = np.arange(run.samples)[None, None]
    estimates = ((name, x.samples) for name, x in vars(run).items() if isinstance(x, Estimate))
    columns |= {name: samples for name, samples in estimates if not np.isnan(samples).all()}
    return _of_columns(list(columns.items()), wanted, names)


def _of_columns(columns: Sequence[tuple[str, np.ndarray]], wanted: Wanted, names: Names) -> Cells:
    """Rows count from 0, as in NumPy. The columns may also be the axes of a grid, or single numbers."""
    if names and len(names) != len(columns):
        raise ValueError(f"{len(names)} names are given for {len(columns)} columns")
    headers = list(names or (header for header, _ in columns))
    places = wanted.places(headers)
    header, values, cells = headers[places[VALUE]], columns[places[VALUE]][1], dict[str, Column]()
    _require_rows(values.size)
    for role, i in places.items():
        if (array := _aligned(columns[i][1], values.shape)) is None:
            other = f"{quoted(header)} has {values.shape}; give it as many axes, with length 1 where it is constant"
            raise ValueError(f"column {quoted(headers[i])} has the shape {columns[i][1].shape}, but {other}")
        flat = np.broadcast_to(array, values.shape).ravel()
        # A narrow float stands for its own shortest decimal, so it goes by way of text too.
        cells[role] = flat if flat.dtype == float or flat.dtype.kind in "biu" else flat.astype(str).tolist()
    return Cells(*parted(headers, places), cells, np.arange(values.size))


def _aligned(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """An array that broadcasts to a grid of values, unless it is unclear along which axis it runs."""
    if array.ndim == 1 and len(shape) > 1 and array.size > 1 and shape.count(array.size) == 1:
        return array.reshape([length if length == array.size else 1 for length in shape])
    fits = array.ndim == len(shape) and all(x in (1, length) for x, length in zip(array.shape, shape, strict=True))
    return array.reshape(()) if array.size == 1 else array if fits else None


class _TooLarge(ValueError):
    pass


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise _TooLarge(f"it holds more than the limit of {MAX_BYTES // 10**6} MB; give means with standard errors")


def _require_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise _TooLarge(f"it has more than the limit of {MAX_ROWS} rows; give means with standard errors")
