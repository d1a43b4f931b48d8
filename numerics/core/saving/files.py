"""Files that are replaced whole or not at all."""

import contextlib
import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_UNFINISHED = ".unfinished-"
_KEPT = ".kept-"
_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7)  # seconds


class NotReplaced(PermissionError):
    """The new contents are whole, but had to stay in the file `kept`."""

    kept: Path


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses a file for as long as another program, such as a virus scanner, has it open."""
    for wait in _WAITS:
        try:
            return action()
        except OSError as error:
            if not isinstance(error, PermissionError) and error.errno != errno.EBUSY:
                raise
        time.sleep(wait)
    return action()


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
    remove(_beside(_target(path)))


def remove_unfinished(folder: Path, suffix: str) -> None:
    """Delete what killed writers have left."""
    for file in folder.glob(f"{_UNFINISHED}*{suffix}"):
        remove(file)


def remove(file: Path) -> None:
    """Delete a file that is of no more use, unless another program holds it."""
    with contextlib.suppress(OSError):
        file.unlink()


def kept_in(folder: Path, suffix: str) -> list[Path]:
    """The files in which `replacing` left what it could not put in its place."""
    return sorted(folder.glob(f"[!.]*{_KEPT}*{suffix}"))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if nothing goes wrong.

    A link is followed, and an earlier file's permissions are kept. If `path` stays locked, the new contents are kept
    beside it, and `NotReplaced` says where.
    """
    target = _target(path)
    temporary = _beside(target)
    try:
        yield temporary
        with patiently(lambda: temporary.open("rb+")) as file:  # else a power cut could keep only the name
            os.fsync(file.fileno())
    except BaseException as error:
        remove(temporary)
        if isinstance(error, OSError) and error.errno and str(error.filename) in ("None", str(temporary)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    with contextlib.suppress(OSError):  # no earlier file, or a file system with no permissions
        shutil.copymode(target, temporary)
    try:
        patiently(lambda: os.replace(temporary, target))
    except IsADirectoryError as error:
        remove(temporary)
        raise OSError(error.errno, error.strerror, str(path)) from None
    except OSError as error:
        with contextlib.suppress(OSError):
            temporary = temporary.rename(target.with_stem(f"{target.stem}{_KEPT}{os.urandom(4).hex()}"))
        cause = f"cannot replace {path} ({error.strerror or error}); is it open in another program?"
        refusal = NotReplaced(f"{cause} The new contents are kept in {temporary}")
        refusal.kept = temporary
        raise refusal from None
