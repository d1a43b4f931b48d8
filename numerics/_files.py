"""Files that are replaced whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

_UNFINISHED = ".unfinished-"


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path)) if os.path.islink(path) else path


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
    _beside(_target(path)).unlink(missing_ok=True)


def remove_unfinished(folder: Path, suffix: str) -> None:
    """Delete what killed writers have left."""
    for file in folder.glob(f"{_UNFINISHED}*{suffix}"):
        file.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if nothing goes wrong.

    A link is followed, and an earlier file's permissions are kept.
    """
    path = _target(path)
    temporary = _beside(path)
    try:
        yield temporary
        with temporary.open("rb+") as file:  # else a power cut could keep the name and lose the contents
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):  # no earlier file, or a file system with no permissions
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
