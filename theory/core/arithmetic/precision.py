"""Arb's working precision, which python-flint keeps in one setting for the whole process."""

import contextlib
import threading
from collections.abc import Iterator

import flint

_TURNS = threading.RLock()


@contextlib.contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Every operation on Arb's numbers runs inside this. Threads take turns, and the caller's setting is put back."""
    with _TURNS, flint.ctx.workprec(bits):
        yield
