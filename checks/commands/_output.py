"""Writing results: a path is checked before the work, and a file is replaced whole or not at all."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any


def writable(text: str | None, suffixes: Sequence[str]) -> Path | None:
    """The path of an output file, once it is known that the file can be written."""
    if text is None:
        return None
    from numerics._files import require_writable

    path = Path(text)
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"-o {text}: the file's name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise ValueError(f"-o {text}: the folder {path.parent} does not exist")
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"-o {text}: it is a folder, or is not writable")
    try:
        require_writable(path)
    except OSError as error:
        raise ValueError(f"-o {text}: cannot write there ({error.strerror})") from None
    return path


def replacing(path: Path) -> AbstractContextManager[Path]:
    """Yields a temporary path, which takes the place of `path` if nothing goes wrong."""
    from numerics import _files

    return _files.replacing(path)


def emit(text: str, path: Path | None) -> None:
    """To the file, or else to standard output."""
    if path is None:
        print(text, end="" if text.endswith("\n") else "\n")
        return
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()
