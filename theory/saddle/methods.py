"""How results get their numbers, and their warnings, from the solver."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from ..core import Argument, Columns, Exact, Method, Mpf, NoSolution, Numbers, PrecisionError, exact
from .events import Event, located
from .phases import Phases
from .points import Point
from .starts import Starts
from .states import State
from .system import Quantity


class Problem:
    """A control, other parameters, and the `starts` at each setting of those."""

    def __init__(self, control: Argument, parameters: Sequence[Argument], starts: Callable[[Exact], Starts]) -> None:
        self.control, self.parameters = control, tuple(parameters)
        symbols = [parameter.symbol for parameter in parameters]
        self._phases = functools.lru_cache(256)(lambda values: Phases(starts(dict(zip(symbols, values, strict=True)))))

    def at(self, values: Exact) -> Phases:
        return self._phases(tuple(values[parameter.symbol] for parameter in self.parameters))

    def settings(self, columns: Columns, size: int) -> Iterator[tuple[Phases, Exact, np.ndarray]]:
        """The rows of each setting of all but the control, unless the problem fails there. `digits` then says why."""
        symbols = [symbol for symbol in columns if symbol != self.control.symbol]
        table = np.column_stack([np.zeros(size), *(columns[symbol] for symbol in symbols)])
        settings, which = np.unique(table, axis=0, return_inverse=True) if symbols else (table[:1], np.zeros(size))
        for k, setting in enumerate(settings):
            values = dict(zip(symbols, map(exact, setting[1:]), strict=True))
            try:
                yield self.at(values), values, np.nonzero(which.ravel() == k)[0]
            except NoSolution:
                continue


def doubts_about(rough: Callable[[Quantity], Numbers], starts: Starts, stable: bool = True) -> list[str]:
    return [x.message for x in starts.doubts if (stable or x.if_unstable) and np.any(rough(x.excess) > 1e-9)]


def with_values(quantity: Quantity, values: Mapping[sympy.Symbol, sympy.Expr], control: Argument) -> Quantity:
    """A quantity with every parameter set."""
    known = {symbol: value for symbol, value in values.items() if symbol != control.symbol}
    return quantity if isinstance(quantity, str) else quantity.xreplace(known)


@dataclass
class AtControl(Method):
    """A quantity at equilibrium, or on the branch that is `followed` from the lowest control."""

    problem: Problem
    quantity: Quantity
    followed: bool = False

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        found, control = np.full(size, np.nan), self.problem.control
        for phases, values, rows in self.problem.settings(columns, size):
            with phases.lock:
                try:
                    quantity = with_values(self.quantity, values, control)
                    found[rows] = phases.floats(quantity, columns[control.symbol][rows], self.followed)
                except (NoSolution, PrecisionError):
                    continue  # raised again, with its arguments, by `digits`
        return found

    def digits(self, values: Exact, digits: int) -> Mpf | sympy.Expr:
        phases, control = self.problem.at(values), self.problem.control
        with phases.lock:
            state = phases.state(values[control.symbol], digits, self.followed)
            return state.value(with_values(self.quantity, values, control), digits)

    def doubts(self, columns: Columns) -> list[str]:
        controls, found = columns[self.problem.control.symbol], []
        for phases, _, rows in self.problem.settings(columns, len(controls)):
            inside = controls[rows][(controls[rows] > float(phases.control.low)) & np.isfinite(controls[rows])]
            with phases.lock:
                rough = functools.partial(phases.rough, values=inside, followed=self.followed)
                found += doubts_about(rough, phases.starts) if inside.size else []
        return list(dict.fromkeys(found))


@dataclass
class AtEvent(Method):
    problem: Problem
    event: Event
    quantity: Quantity

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        found = np.full(size, np.nan)
        for point, phases, values, rows in self._points(columns, size):
            with phases.lock, np.errstate(all="ignore"):
                try:
                    found[rows] = point.double(with_values(self.quantity, values, self.problem.control))
                except NoSolution:
                    continue
        return found

    def digits(self, values: Exact, digits: int) -> Mpf | sympy.Expr:
        phases = self.problem.at(values)
        with phases.lock:
            return self.point(phases, values).value(with_values(self.quantity, values, self.problem.control), digits)

    def doubts(self, columns: Columns) -> list[str]:
        points = self._points(columns, max(map(len, columns.values()), default=1))
        found = (doubts_about(point.on_each_branch, phases.starts) for point, phases, _, _ in points)
        return list(dict.fromkeys(doubt for doubts in found for doubt in doubts))

    def point(self, phases: Phases, values: Exact) -> Point:
        return located(phases.starts, Event(self.event.kind, self.event.expr.xreplace(values)))

    def _points(self, columns: Columns, size: int) -> Iterator[tuple[Point, Phases, Exact, np.ndarray]]:
        for phases, values, rows in self.problem.settings(columns, size):
            with phases.lock:
                try:
                    point = self.point(phases, values)
                except (NoSolution, PrecisionError):
                    continue  # raised again, with its arguments, by `digits`
            yield point, phases, values, rows


@dataclass
class OfState(Method):
    state: State
    quantity: Quantity

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        return np.array([self.state.double(self.quantity)])

    def digits(self, values: Exact, digits: int) -> Mpf | sympy.Expr:
        return self.state.value(self.quantity, digits)
