"""The folder in which a run is resumed: one run's own, and in use by one call at a time."""

import contextlib
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from .files import NotReplaced, remove, remove_unfinished, replacing, require_writable
from .header import HEADER, Header, location, read_header
from .outcomes import Folder

_MADE_BY_THE_SYSTEM = ("desktop.ini", "thumbs.db", "ehthumbs.db", "icon\r", "@eadir", "lost+found")


@contextlib.contextmanager
def opened(resume: object, ours: Header) -> Iterator[Folder | None]:
    """The folder of the run with this header: made if it is new, and refused if it is another's."""
    if resume is None:
        yield None
        return
    path = location("resume", resume)
    header = path / HEADER
    with contextlib.ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            require_writable(header)
            others = (x.name for x in path.iterdir() if x.name[0] != "." and x.name.lower() not in _MADE_BY_THE_SYSTEM)
            if (other := min(others, default=None)) and not header.exists():
                raise ValueError(f"resume={path}: the folder holds other files, such as {other}, and no {HEADER}")
            lock = stack.enter_context((path / ".lock").open("a"))
        except OSError as error:
            raise ValueError(f"resume={path}: cannot write in a folder there ({error.strerror})") from None
        _take(lock, path)
        if not header.exists():
            _begin(header, ours)
        theirs = read_header(header)
        if differing := _differences(*(x["parameters"] | {"seed": x["seed"]} for x in (theirs, ours))):
            raise ValueError(f"resume={path}: the folder is from another run: {differing}")
        if differing := _differences(theirs["versions"], ours["versions"]):
            message = f"resume={path}: new trials may differ from those of the first setup: {differing}"
            warnings.warn(message, stacklevel=4)
        yield Folder(path, theirs["id"])


def _begin(header: Path, ours: Header) -> None:
    try:
        with replacing(header) as temporary:
            temporary.write_text(json.dumps(ours, indent=1) + "\n", encoding="utf-8")
    except NotReplaced as error:
        remove(error.kept)  # it holds no work, and would make the folder look like another's
        raise ValueError(f"resume={header.parent}: cannot write {header}; another program may hold it") from None


def _take(lock: TextIO, path: Path) -> None:
    """The system lifts the lock when its file is closed or its holder is killed."""
    try:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ValueError(f"resume={path}: another run is using the folder") from None
    except (ImportError, OSError):  # Windows, and some network file systems; the ids still keep runs apart
        return
    remove_unfinished(path, ".npz")


def _differences(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    names = (name for name in theirs | ours if theirs.get(name) != ours.get(name))
    return "; ".join(f"{name} was {theirs.get(name)}, and is now {ours.get(name)}" for name in names)
