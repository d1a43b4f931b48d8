"""Running the same work again without repeating its trials, for when only the theory beside it has changed."""

import contextlib
import copy
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

import numpy as np

from ..saving.fingerprint import described

P = ParamSpec("P")
Outcomes = TypeVar("Outcomes", bound=Sequence[np.ndarray])
Recording = dict[Hashable, Sequence[np.ndarray]]
_current: ContextVar[tuple[Recording, Iterator[int]] | None] = ContextVar("recording", default=None)


@contextlib.contextmanager
def replaying(recording: Recording) -> Iterator[None]:
    """Inside, trials that `recording` holds are not run again, and the others are added to it."""
    token = _current.set((recording, itertools.count()))
    try:
        yield
    finally:
        _current.reset(token)


def replayable(run: Callable[P, Outcomes]) -> Callable[P, Outcomes]:
    """A call is known by its arguments and by its place in the work, which tells two lambdas apart."""

    @functools.wraps(run)
    def replayed(*args: P.args, **options: P.kwargs) -> Outcomes:
        if (current := _current.get()) is None:
            return run(*args, **options)
        recording, places = current
        key = next(places), described([args, options])
        if key not in recording:
            token = _current.set(None)  # a trial may run trials of its own
            try:
                recording[key] = run(*args, **options)
            finally:
                _current.reset(token)
        return copy.deepcopy(recording[key])  # type: ignore[return-value]

    return replayed
