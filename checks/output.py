"""Writing results: a path is checked before the work, and a file is replaced whole or not at all."""

import contextlib
import csv
import errno
import io
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def writable(text: str | None, suffixes: Sequence[str]) -> Path | None:
    """The path of an output file, once it is known that the file can be written."""
    if text is None:
        return None
    from numerics.core.saving.files import require_writable

    path, refusal = Path(text), f"cannot write {text!r}"
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{refusal}: the file's name must end in {' or '.join(suffixes)}")
    try:
        if not path.parent.is_dir():
            raise ValueError(f"{refusal}: the folder {path.parent} does not exist")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"{refusal}: it is read-only, or is not a plain file")
        require_writable(path)
    except OSError as error:
        raise ValueError(f"{refusal}: {error.strerror}") from None
    return path


def emit(text: str, path: Path | None = None) -> None:
    """Whole lines, to the file or else to standard output."""
    text = text.removesuffix("\n") + "\n"
    if path is None:
        return _print(text)
    from numerics.core.saving.files import replacing

    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _print(text: str) -> None:
    """A reader that leaves early, as `head` does, is no error, and must not change the exit status."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        with contextlib.suppress(io.UnsupportedOperation), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:  # as Windows reports a closed pipe
            raise


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()
