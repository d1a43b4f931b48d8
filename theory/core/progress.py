"""One line on a terminal or in a notebook, which says what long work is doing and is cleared when it ends.

A thread of its own draws it, so the work itself need not stop to report, be it in SymPy, in NumPy or in Arb.
"""

import contextlib
import contextvars
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")
DELAY = 2.0  # seconds before anything is shown
_PERIOD = 0.2


@dataclass(eq=False)
class _Work:
    """A user's call. `stages` go from its name inwards, and a notebook knows its cell by the `context`."""

    stages: list[str]
    stream: TextIO
    counts: dict[object, str] = field(default_factory=dict)
    start: float = field(default_factory=time.monotonic)
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    line: "tqdm | None" = None

    def draw(self) -> None:
        from multiprocessing import parent_process

        from tqdm import tqdm

        if parent_process():  # workers share one terminal
            return
        name, *inner = self.stages
        doing = ", ".join([*inner[-1:], *list(self.counts.values())[:1]]) or "computing"
        width = shutil.get_terminal_size().columns - 1
        text = f"{time.monotonic() - self.start:.0f} s, {doing}: {name}"[:width]
        if self.line is None:
            self.line = tqdm(desc=text, file=self.stream, bar_format="{desc}", leave=False, ncols=width, nrows=20)
        elif text != self.line.desc:
            self.line.set_description_str(text)


class _Display:
    """The work of the main thread, if someone is watching it."""

    def __init__(self) -> None:
        self.work: _Work | None = None
        self._drawing = threading.RLock()
        self._thread: threading.Thread | None = None

    def begin(self, name: str) -> None:
        with self._drawing:
            self.work = _Work([name], sys.stderr)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._watch, name="progress", daemon=True)
                self._thread.start()

    def end(self) -> None:
        work, self.work = self.work, None
        with self._drawing:
            if work and work.line is not None:
                work.line.close()

    def _watch(self) -> None:
        """It outlives a short call, so that a loop of such calls shares one thread."""
        while True:
            time.sleep(_PERIOD)
            with self._drawing:
                if (work := self.work) is None:
                    self._thread = None
                    return
                if time.monotonic() - work.start > DELAY:
                    work.context.run(work.draw)


_display = _Display()


def _watched() -> bool:
    stream = sys.stderr
    notebook = type(stream).__module__.startswith("ipykernel.")
    return notebook or (hasattr(stream, "isatty") and not getattr(stream, "closed", False) and stream.isatty())


def _own_work() -> _Work | None:
    return _display.work if threading.current_thread() is threading.main_thread() else None


@contextlib.contextmanager
def working(name: str) -> Iterator[None]:
    """Around a call of a user's. Only the outermost is shown."""
    if _display.work or threading.current_thread() is not threading.main_thread() or not _watched():
        yield
        return
    try:
        _display.begin(name)
        yield
    finally:
        _display.end()


@contextlib.contextmanager
def stage(doing: str) -> Iterator[None]:
    """Say what is being done meanwhile, as in "solving the equations"."""
    stages = work.stages if (work := _own_work()) else []
    depth = len(stages)
    try:
        stages.append(doing)
        yield
    finally:
        del stages[depth:]


def counted(items: Sequence[T], unit: str) -> Iterator[T]:
    """The items, while the line says which of them is at hand, as in "point 3 of 50"."""
    counts, key = work.counts if (work := _own_work()) and len(items) > 1 else {}, object()
    try:
        for done, item in enumerate(items, 1):
            counts[key] = f"{unit} {done} of {len(items)}"
            yield item
    finally:
        counts.pop(key, None)
