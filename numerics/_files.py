"""Files that are replaced whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_UNFINISHED = ".unfinished-"


def _beside(path: Path) -> Path:
    """A new, empty, hidden file in the same folder, with the same suffix."""
    temporary = path.with_name(f"{_UNFINISHED}{os.urandom(6).hex()}{path.suffix}")
    try:
        with contextlib.suppress(FileNotFoundError):
            path.lstat()  # fails if the name is too long
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    return temporary


def require_writable(path: Path) -> None:
    """Raise the OSError now that `replacing` would raise after the work."""
    _beside(path).unlink(missing_ok=True)


def remove_unfinished(folder: Path, suffix: str) -> None:
    """Delete what killed writers have left."""
    for file in folder.glob(f"{_UNFINISHED}*{suffix}"):
        file.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if nothing goes wrong."""
    temporary = _beside(path)
    try:
        yield temporary
        with temporary.open("rb+") as file:  # else a power cut could keep the name and lose the contents
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
