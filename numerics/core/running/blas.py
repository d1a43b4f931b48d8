"""One BLAS thread for each trial, so that workers do not fight for cores, and sums round the same way everywhere."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any

_lock = threading.Lock()
_found: dict[object, dict[str, int]] = {}  # by each call in progress: the threads that it is to give back to a library


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Calls may overlap, in any threads. The user's setting is back when the last of them ends."""
    call, libraries = object(), _libraries(len(sys.modules))
    try:
        with _lock:
            _found[call] = {library.filepath: library.num_threads for library in libraries}
            for library in libraries:
                _set(library, 1)
        yield
    finally:
        with _lock:
            ours = _found.pop(call, {})
            for library in libraries:
                if (threads := ours.get(library.filepath) or 1) == 1:
                    continue
                # Some limits belong to a thread and some to the process. A call that found ours still needs it.
                if sharing := [found for found in _found.values() if found.get(library.filepath) == 1]:
                    sharing[0][library.filepath] = threads
                else:
                    _set(library, threads)


def _set(library: Any, threads: int) -> None:
    """From version 3.8, threadpoolctl ignores every thread but the first to set OpenBLAS, until that is cleared."""
    clear = getattr(library, "clear_controlling_thread", lambda force: None)
    clear(force=True)
    library.set_num_threads(threads)
    clear(force=True)


@functools.lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> list[Any]:
    """Looking for them is slow, so it is done again only after an import."""
    import scipy.linalg  # noqa: F401 (its own BLAS would escape the limit if a trial were the first to load it)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().lib_controllers)
