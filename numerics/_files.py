"""Files that are replaced whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


def _beside(path: Path) -> Path:
    """A hidden name in the same folder, with the same suffix."""
    return path.with_name(f".{os.getpid()}.{path.name}")


def require_writable(path: Path) -> None:
    """Raise the OSError now that `replacing` would raise after the work."""
    _beside(path).touch()
    _beside(path).unlink()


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
