"""Making one result or one lemma wrong on purpose, to learn which claims would notice.

It holds in the calling thread alone. Theory that reads a result in the course of its own work gets the true one, so
no cache keeps a spoiled value. A spoiled lemma does stay in its derivation, which must then be thrown away.
"""

import contextlib
import inspect
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple


class Part(NamedTuple):
    """What a result gives: its "value", its printed "formula" or its "series"."""

    result: str
    part: str


class Lemma(NamedTuple):
    """A lemma, known by the place where it is typed and by what else does not depend on the model."""

    module: str
    line: int
    topic: str
    claim: str
    text: str
    lhs: str
    relation: str


@dataclass
class Watch:
    """`spoiled` is multiplied by `factor`. `read` gathers all that could have been spoiled, in order."""

    spoiled: Part | Lemma | None = None
    factor: Fraction = Fraction(1)
    read: dict[Part | Lemma, None] = field(default_factory=dict)


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)
_within_theory = ContextVar("within_theory", default=False)


@contextlib.contextmanager
def watching(spoiled: Part | Lemma | None = None, factor: Fraction = Fraction(1)) -> Iterator[Watch]:
    token = _watch.set(watch := Watch(spoiled, factor))
    try:
        yield watch
    finally:
        _watch.reset(token)


def factor_on(target: Part | Lemma) -> Fraction | None:
    """Note that `target` is read; returns its factor if it is the one to spoil."""
    if (watch := _watch.get()) is None:
        return None
    watch.read[target] = None
    return watch.factor if target == watch.spoiled else None


def factor_on_lemma(topic: str, claim: str, text: str, lhs: object, relation: str) -> Fraction | None:
    """`factor_on` for the lemma that a subject is now recording."""
    if _watch.get() is None:
        return None
    places = ((frame.f_globals["__name__"], line) for frame, line in traceback.walk_stack(inspect.currentframe()))
    module, line = next(place for place in places if not place[0].startswith("theory.core."))
    return factor_on(Lemma(module, line, topic, claim, text, str(lhs), relation))


@contextlib.contextmanager
def reading(result: str, part: str) -> Iterator[Fraction | None]:
    """Around the work that gives a part of a result; yields the factor that spoils it, if any."""
    factor = None if _within_theory.get() else factor_on(Part(result, part))
    token = _within_theory.set(True)
    try:
        yield factor
    finally:
        _within_theory.reset(token)
