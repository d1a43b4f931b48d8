"""What a user asks a report of, read and checked before any work."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

from theory import Perceptron, Storage
from theory.core import Group, NoSolution, Result, internals, select, shown, suggestions
from theory.core.results.catalogue import at_path, subject_of, subjects
from theory.core.results.result import results_in
from theory.saddle import poor_branch
from theory.saddle.events import MEANINGS
from theory.saddle.methods import AtControl, AtEvent
from theory.saddle.saddle_point import SaddlePoint

from .. import values
from ..subjects import reading_order


@dataclass(frozen=True)
class Topic:
    """One section of a report: results, perhaps of a `group`, and the events to try."""

    results: Sequence[Result]
    group: Group | None = None
    events: tuple[Group, ...] = ()

    @property
    def subject(self) -> str | None:
        """None for a user's own."""
        found = subject_of(self.results[0].name)
        return found if found in subjects() else None

    def name(self, result: Result) -> str:
        """A user's model is named once, in the title."""
        return result.name.removeprefix(f"{self.group.name}.") if self.group and not self.subject else result.name


def topics(things: Sequence[object]) -> list[Topic]:
    """Each result is kept where it is first named. Neighbours from one subject share a section."""
    if not things:
        raise ValueError("report needs something to report after its folder, such as hebb.epsilon or model.quenched")
    found, seen = list[Topic](), set[Result]()
    for topic in [topic for thing in things for topic in _read(thing)]:
        new = [x for x in dict.fromkeys(topic.results) if x not in seen]
        if not new and set(topic.events) - {event for earlier in found for event in earlier.events}:
            new = [topic.results[0]]  # its events are still to be tried
        seen.update(new)
        if (
            new
            and found
            and topic.subject
            and found[-1].subject == topic.subject
            and not topic.events + found[-1].events
        ):
            found[-1] = Topic([*found[-1].results, *new])
        elif new:
            found.append(Topic(new, topic.group, topic.events))
    return found


def _read(thing: object) -> list[Topic]:
    if isinstance(thing, str) and thing:
        return _named(thing)
    if isinstance(thing, Result):
        return [Topic([thing])]
    if isinstance(thing, SaddlePoint):
        events = tuple(getattr(thing, kind) for kind in _events_of(thing))
        results = [x for x in results_in(thing) if not is_event(x)]
        results += [thing.capacity, thing.least_error] if isinstance(thing, Storage) else []
        return [Topic(results, thing, events)]
    if isinstance(thing, Group):
        if results := list(results_in(thing)):
            return [Topic(results, thing, (thing,) if all(map(is_event, results)) else ())]
        made = (getattr(thing, name) for name in thing._names)  # noqa: SLF001 - a group that lists none of its members
        return [Topic([x for x in made if isinstance(x, Result)], thing)]
    if isinstance(thing, ModuleType) and thing.__name__ in [f"theory.{name}" for name in subjects()]:
        return [Topic(list(results_in(thing)))]
    if isinstance(thing, Perceptron):
        raise ValueError("a model has several ensembles; give report one of them, such as model.quenched")
    hint = "; give them one by one, as in report(folder, *things)" * isinstance(thing, list | tuple | set)
    raise ValueError(
        f"report takes results, events, ensembles, potentials, subjects or their names, not {shown(repr(thing))}{hint}"
    )


def _events_of(thing: SaddlePoint) -> list[str]:
    """A potential may use the names of a model's events for its own observables."""
    kinds = (kind for kind in (*MEANINGS, *poor_branch.MEANINGS) if kind in dir(thing))
    return [kind for kind in kinds if isinstance(getattr(thing, kind), Group)]


def _named(name: str) -> list[Topic]:
    """What has this name in `theory`, or else the results that match it as a pattern."""
    if found := at_path(name):
        return _read(found)
    results = select(name)
    return [Topic([x for x in results if subject_of(x.name) == s]) for s in reading_order(x.name for x in results)]


def is_event(result: Result) -> bool:
    return isinstance(internals(result).method, AtEvent)


def require_settings(results: Sequence[Result], settings: values.Settings) -> None:
    """Each must be an argument of some result, and one number that its model allows."""
    known = list(dict.fromkeys(name for x in results for name in x.arguments))
    if unknown := [name for name in settings if name not in known]:
        hint = suggestions(unknown[0], [*known, "title", "digits"]) or f"; they take {', '.join(known) or 'none'}"
        raise ValueError(f"no result of the report has the argument {shown(unknown[0])}{hint}")
    for result in results:
        fixed, method = values.fixed(result, settings), internals(result).method
        exact = {x.symbol: x.read(fixed[x.name]) for x in internals(result).arguments if x.name in fixed}
        if isinstance(method, AtControl | AtEvent) and all(x.symbol in exact for x in method.problem.parameters):
            with contextlib.suppress(NoSolution):  # the report says so
                method.problem.at(exact)
