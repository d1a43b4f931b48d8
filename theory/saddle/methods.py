"""How the results of an ensemble get their numbers, and their warnings, from the solver."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import NoSolution, PrecisionError
from ..core.results.calling import evaluate
from ..core.results.methods import Columns, Exact, Method
from ..replica.ensembles.recipe import Calculation
from .phases import Phases
from .states import State
from .transitions import Point, Spinodal, Transition


@dataclass(frozen=True)
class Solution:
    """One solution of the saddle-point equations."""

    epsilon: Any
    overlap: Any
    entropy: Any
    potential: Any
    stable: bool


class Solved:
    """The phases of an ensemble at one setting of its parameters. Solvers keep state, so threads take turns."""

    def __init__(self, calculation: Calculation) -> None:
        self.phases, self.lock = Phases(calculation.saddle()), threading.RLock()
        self._points: dict[str, Point] = {}

    def point(self, kind: str) -> Point:
        if kind not in self._points:
            point = (Transition if kind == "transition" else Spinodal)(self.phases)
            point.require_equations(*self.phases.saddle.events[kind])
            self._points[kind] = point
        return self._points[kind]


def solution(name: str, state: Any, digits: int | None) -> Solution:
    quantities = ("epsilon", "overlap", "entropy", "potential")
    values = {x: evaluate(name, _OfState(state, x), (), (), digits) for x in quantities}
    return Solution(**values, stable=state.branch.stable)


def doubts_about(rough: Callable[[str], Any], solved: Solved, stable: bool = True) -> list[str]:
    """An unstable branch is marked so already, and is judged by its entropy alone."""
    saddle, found = solved.phases.saddle, []
    if "replicon" in saddle.observables:
        if stable and np.any(rough("replicon") > 1 + 1e-9):
            found.append("replica symmetry is unstable here (de Almeida-Thouless), so the value is an approximation")
        if saddle.discrete and np.any(rough("entropy") < -1e-9):
            found.append("the entropy is negative, so replica symmetry is broken and the value is an approximation")
    return found


def doubts_about_branches(states: Sequence[State], solved: Solved) -> list[str]:
    return [
        f"on branch {index}, {doubt}" if index else doubt
        for index, state in enumerate(states)
        for doubt in doubts_about(state.rough, solved, state.branch.stable)
    ]


@dataclass
class AtEquilibrium(Method):
    ensemble: Any  # an Ensemble
    name: str

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        values, loads = np.full(size, np.nan), columns[self.ensemble._load.symbol]
        for solved, rows in self.ensemble._settings(columns, size):
            with solved.lock:
                try:
                    values[rows] = solved.phases.floats(self.name, loads[rows])
                except PrecisionError:
                    continue  # raised again, with its arguments, by `digits`
        return values

    def digits(self, values: Exact, digits: int) -> Any:
        solved = self.ensemble._at(values)
        with solved.lock:
            return solved.phases.states(values[self.ensemble._load.symbol], stable_only=True)[0].value(
                self.name, digits
            )

    def doubts(self, columns: Columns) -> list[str]:
        loads, found = columns[self.ensemble._load.symbol], []
        for solved, rows in self.ensemble._settings(columns, len(loads)):
            finite = loads[rows][(loads[rows] > 0) & np.isfinite(loads[rows])]
            with solved.lock:
                found += doubts_about(lambda name: solved.phases.rough(name, finite), solved) if finite.size else []  # noqa: B023
        return list(dict.fromkeys(found))


@dataclass
class AtPoint(Method):
    ensemble: Any  # an Ensemble
    kind: str
    name: str

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        values = np.full(size, np.nan)
        for point, _, rows in self._points(columns, size):
            values[rows] = point.double(self.name)
        return values

    def digits(self, values: Exact, digits: int) -> Any:
        solved = self.ensemble._at(values)
        with solved.lock:
            return solved.point(self.kind).value(self.name, digits)

    def doubts(self, columns: Columns) -> list[str]:
        size = max(map(len, columns.values()), default=1)
        found = (doubts_about(point.on_each_branch, solved) for point, solved, _ in self._points(columns, size))
        return list(dict.fromkeys(doubt for doubts in found for doubt in doubts))

    def _points(self, columns: Columns, size: int) -> Iterator[tuple[Point, Solved, np.ndarray]]:
        for solved, rows in self.ensemble._settings(columns, size):
            with solved.lock:
                try:
                    point = solved.point(self.kind)
                except (NoSolution, PrecisionError):
                    continue  # raised again, with its arguments, by `digits`
            yield point, solved, rows


@dataclass
class _OfState(Method):
    state: Any
    name: str

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        return np.array([self.state.double(self.name)])

    def digits(self, values: Exact, digits: int) -> Any:
        return self.state.value(self.name, digits)
