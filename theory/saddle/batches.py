"""Solving at many settings of the parameters at once, since a large batch costs far less for each point.

The work on one setting is a generator, which yields what it wants computed. `in_step` gathers the wishes of many.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ..core import NoSolution, PrecisionError, progress
from .branches import Branch
from .signs import OtherForm
from .states import BranchInDoubles
from .system import Quantity, System

_ROWS = 400  # of one batch; a larger one leaves the processor's cache
# Once glibc has freed a block of so many bytes, it stops giving smaller ones back to the system. Else a fifth of a
# sweep's time goes into mapping the same pages again for each batch.
_HEAP = 30 * 2**20
Wish = TypeVar("Wish")
Reply = TypeVar("Reply")
Found = TypeVar("Found")
Refusal: TypeAlias = NoSolution | PrecisionError | OtherForm


class Reading(NamedTuple):
    """A quantity on a branch, as that method of `BranchInDoubles` gives it."""

    solved: BranchInDoubles
    quantity: Quantity
    method: Literal["estimated", "rough", "vouched"]


Work: TypeAlias = Generator[list[Reading], list[np.ndarray], Found]


class Stacked(BranchInDoubles):
    """Branches of one system at several settings, whose values are one more column for each parameter."""

    def __init__(self, parts: Sequence[BranchInDoubles]) -> None:
        system, self._parts = parts[0].system.stacked, parts
        assert system is not None
        super().__init__(Branch(system, stable=True), np.vstack([table(x.system, x.values) for x in parts]))

    def guess(self) -> np.ndarray:
        return np.vstack([part.guess() for part in self._parts])

    def only(self, rows: np.ndarray) -> "Stacked":
        each = zip(self._parts, split(rows, [part.values for part in self._parts]), strict=True)
        return Stacked([part.only(own) for part, own in each if own.any()])

    def on_the_curve(self) -> tuple[np.ndarray, np.ndarray]:
        x, slopes = zip(*(part.on_the_curve() for part in self._parts), strict=True)
        return np.vstack(x), np.vstack(slopes)


def table(system: System, controls: np.ndarray) -> np.ndarray:
    """What `system.stacked` takes in place of these controls."""
    return np.column_stack([controls, np.tile([float(x) for x in system.given.values()], (len(controls), 1))])


def split(rows: np.ndarray, like: Sequence[np.ndarray]) -> list[np.ndarray]:
    ends = itertools.accumulate(map(len, like), initial=0)
    return [rows[start:end] for start, end in itertools.pairwise(ends)]


def batches(keys: Sequence[Hashable], sizes: Sequence[int], rows: int = _ROWS) -> Iterator[list[int]]:
    """The indices of equal keys, in runs whose sizes add up to about so many rows."""
    waiting, filled = defaultdict[Hashable, list[int]](list), defaultdict[Hashable, int](int)
    for index, (key, size) in enumerate(zip(keys, sizes, strict=True)):
        waiting[key].append(index)
        filled[key] += size
        if filled[key] >= rows:
            del filled[key]
            yield waiting.pop(key)
    yield from waiting.values()


def in_step(
    works: Sequence[Generator[Wish, Reply, Found]], grant: Callable[[list[Wish]], Sequence[Reply | Refusal]]
) -> list[Found | Refusal]:
    """What each work returns, or else why it failed. `grant` answers the wishes of all that still run."""
    if works[1:]:
        np.empty(_HEAP, dtype=np.uint8)
    found: dict[int, Found | Refusal] = {}
    replies: dict[int, Reply | Refusal | None] = dict.fromkeys(range(len(works)))
    while replies:
        wishes = {}
        for k, reply in progress.counted(list(replies.items()), "setting"):
            try:
                wishes[k] = works[k].throw(reply) if isinstance(reply, Exception) else works[k].send(reply)  # type: ignore[arg-type]
            except StopIteration as end:
                found[k] = end.value
            except (NoSolution, PrecisionError, OtherForm) as error:
                found[k] = error
        replies = dict(zip(wishes, grant(list(wishes.values())), strict=True)) if wishes else {}
    return [found[k] for k in range(len(works))]


def alone(work: Generator[Wish, Reply, Found], grant: Callable[[list[Wish]], Sequence[Reply | Refusal]]) -> Found:
    (found,) = in_step([work], grant)
    if isinstance(found, Exception):
        raise found
    return found


def read(wishes: list[list[Reading]]) -> list[list[np.ndarray] | Refusal]:
    """Grant the wishes of `Work`, with one batch for the readings that share their code."""
    readings = [(k, reading) for k, wish in enumerate(wishes) for reading in wish]
    keys = [(x.solved.system.stacked or i, x.quantity, x.method) for i, (_, x) in enumerate(readings)]
    found, failed = dict[int, np.ndarray](), dict[int, Refusal]()
    for batch in batches(keys, [len(x.solved.values) for _, x in readings]):
        parts, (_, quantity, method) = [readings[i][1].solved for i in batch], readings[batch[0]][1]
        solved = Stacked(parts) if parts[1:] else parts[0]
        try:
            values = getattr(solved, method)(quantity)
            found.update(zip(batch, split(values, [part.values for part in parts]), strict=True))
        except (NoSolution, PrecisionError, OtherForm) as error:
            failed.update((readings[i][0], error) for i in batch)
    each = (found.get(i, np.empty(0)) for i in range(len(readings)))
    replies = [[next(each) for _ in wish] for wish in wishes]
    return [failed.get(k, reply) for k, reply in enumerate(replies)]
