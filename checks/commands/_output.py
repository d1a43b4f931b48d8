"""Writing results: a path is checked before the work, and a file is replaced whole or not at all."""

import contextlib
import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any


def writable(text: str | None, suffixes: Sequence[str]) -> Path | None:
    if text is None:
        return None
    path = Path(text)
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"-o {text}: the file's name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise ValueError(f"-o {text}: the folder {path.parent} does not exist")
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"-o {text}: it is a folder, or is not writable")
    try:
        _beside(path).touch()
        _beside(path).unlink()
    except OSError as error:
        raise ValueError(f"-o {text}: cannot write there ({error.strerror})") from None
    return path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if nothing goes wrong."""
    temporary = _beside(path)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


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


def _beside(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}.{path.name}")
