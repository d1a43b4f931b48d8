"""An ensemble of students as a group of results, all answered by one solver."""

import functools
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import oo

from ..core import symbols
from ..core.arguments import Argument, count, exact
from ..core.derivation import Derivation
from ..core.errors import NoSolution, PrecisionError, ValidityWarning
from ..core.evaluation import bind, evaluate
from ..core.methods import Columns, Exact, Method
from ..core.power_series import NoExpansion
from ..core.result import Group, Result, expansion
from ..core.sources import Erratum
from ..core.symbols import ByName, alpha
from . import asymptotics
from .calculation import PHI, Calculation
from .phases import Phases
from .transitions import Point, Spinodal, Transition

LOAD_RANGE = sympy.Rational(1, 10**12), sympy.Integer(10**12)
_OBSERVABLES = {
    "overlap": (sympy.cos(symbols.theta), "Cosine of the angle between student and teacher", None),
    "epsilon": (symbols.epsilon, "Chance of disagreeing with the teacher's likelier label", "replica.disagreement"),
    "test_error": (sympy.Symbol("epsilon_test"), "Chance of missing a fresh, noisy label", "replica.disagreement"),
    "nu": (sympy.Symbol("nu"), "Training error", None),
    "potential": (PHI, "Log of the students' total weight, for each input", None),
    "entropy": (sympy.Symbol("s"), "Entropy in nats for each weight", None),
}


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
            self._points[kind] = (Transition if kind == "transition" else Spinodal)(self.phases)
        return self._points[kind]


class Ensemble(Group):
    """The students that one way of learning gives. `calculate(values)` derives it with those parameters set."""

    def __init__(
        self,
        doc: str,
        calculate: Callable[[Exact], Calculation],
        quantities: Sequence[str],
        *,
        parameters: Sequence[sympy.Symbol] = (),
        ranges: Mapping[str, tuple[Any, Any]] | None = None,
        load: sympy.Symbol = alpha,
        errata: Mapping[str, Sequence[Erratum]] | None = None,
        **details: Any,
    ) -> None:
        super().__init__(doc)
        self._calculate = functools.lru_cache(256)(
            lambda values: calculate(dict(zip(parameters, values, strict=False)))
        )
        self._solved = functools.lru_cache(256)(lambda values: Solved(self._calculate(values)))
        self._parameters = [Argument(symbol, *(ranges or {}).get(symbol.name, (-oo, oo))) for symbol in parameters]
        self._load, self._errata, self._details = Argument(load, *LOAD_RANGE, also=(0, oo)), errata or {}, details
        for name in quantities:
            symbol, text, _ = _OBSERVABLES[name]
            setattr(self, name, self._result(name, symbol, text, _AtEquilibrium(self, name)))
            expansion(getattr(self, name))(functools.partial(self._series, name))
        if "potential" in quantities:
            self.transition = self._point("transition", "at the first jump of the equilibrium")
            self.spinodal = self._point("spinodal", "where the poor branch ends")

    @property
    def equations(self) -> ByName:
        """The saddle-point equations, as {unknown: right-hand side}."""
        return ByName(self._calculate(()).derivation.equations)

    def branches(self, /, *args: Any, digits: int | None = None, **kwargs: Any) -> list[Solution]:
        """Every solution at one alpha, stable or not, with the equilibrium first."""
        if "transition" not in vars(self):
            raise ValueError(f"{self.name} has no branches of its own")
        arguments = [self._load, *self._parameters]
        wanted = None if digits is None else count("digits", digits, 1, self._details["max_digits"])
        given = bind(f"{self.name}.branches", arguments, args, kwargs)
        load, *values = (argument.read(x) for argument, x in zip(arguments, given, strict=True))
        solved = self._solved(tuple(values))
        with solved.lock:
            states = solved.phases.states(load)
            found = [_solution(self.name, state, wanted) for state in states]
            for doubt in _doubts(states[0].rough, solved):
                warnings.warn(f"{self.name}: {doubt}", ValidityWarning, stacklevel=2)
        return found

    def _result(self, quantity: str, symbol: sympy.Expr, text: str, method: Method) -> Result:
        kind, _, name = quantity.rpartition(".")
        arguments = self._parameters if kind else [self._load, *self._parameters]
        symbol = symbol if symbol.is_Symbol else symbols.Label("cos(theta)", r"\cos\theta")
        derive = functools.partial(self._derive, kind, name, symbol)
        found: Any = Result(
            derive,
            symbol,
            arguments,
            method=method,
            errata=self._errata.get(quantity, ()),
            doc=f"{text}.\n\n{self.__doc__}",
            **self._details,
        )
        found._ensemble, found._quantity = self, quantity
        return found

    def _point(self, kind: str, where: str) -> Group:
        load = self._load.symbol
        members = {
            load.name: self._result(
                f"{kind}.alpha", load, f"Examples for each weight {where}", _AtPoint(self, kind, "alpha")
            ),
            "epsilon": self._result(
                f"{kind}.epsilon", symbols.epsilon, f"The error just before, {where}", _AtPoint(self, kind, "epsilon")
            ),
        }
        return Group(f"The {kind}, {where}.", **members)

    def _derive(self, kind: str, name: str, symbol: sympy.Symbol, d: Derivation) -> sympy.Expr:
        calculation = self._calculate(())
        d.use(calculation.derivation)
        if kind:
            calculation.conclude(d, kind)
        if name == "alpha":
            return self._load.symbol
        _, text, lemma = _OBSERVABLES[name]
        value, sentence = calculation.formulas[name], f"{text}, on the {'poor' if kind else 'equilibrium'} branch:"
        return d.lemma(lemma, sentence, symbol, value) if lemma else d.step(sentence, symbol, value)

    def _series(self, name: str, at: sympy.Expr, terms: int, /, **arguments: sympy.Expr) -> sympy.Expr:
        load, *values = arguments.values()
        if not load.is_Symbol or any(value.free_symbols for value in values):
            raise NoExpansion(f"it is derived in {self._load.name}, with every other parameter set by keyword")
        return asymptotics.series(self._solved(tuple(values)).phases.saddle, name, at, terms).subs(alpha, load)

    def _settings(self, columns: Columns, size: int) -> Iterator[tuple[Solved, np.ndarray]]:
        """The rows of each setting of the parameters at which the model exists."""
        table = np.column_stack([np.zeros(size), *(columns[a.symbol] for a in self._parameters)])
        settings, which = (
            np.unique(table, axis=0, return_inverse=True) if self._parameters else (table[:1], np.zeros(size))
        )
        for k, setting in enumerate(settings):
            try:
                yield self._solved(tuple(map(exact, setting[1:]))), np.nonzero(which.ravel() == k)[0]
            except NoSolution:
                continue

    def _at(self, values: Exact) -> Solved:
        return self._solved(tuple(values[argument.symbol] for argument in self._parameters))


def _solution(name: str, state: Any, digits: int | None) -> Solution:
    quantities = ("epsilon", "overlap", "entropy", "potential")
    values = {x: evaluate(name, _OfState(state, x), (), (), digits) for x in quantities}
    return Solution(**values, stable=state.branch.stable)


def _doubts(rough: Callable[[str], Any], solved: Solved, entropy: bool = True) -> list[str]:
    saddle, found = solved.phases.saddle, []
    if "replicon" in saddle.observables:
        if np.any(rough("replicon") > 1 + 1e-9):
            found.append("replica symmetry is unstable here (de Almeida-Thouless), so the value is an approximation")
        if entropy and saddle.discrete and np.any(rough("entropy") < -1e-9):
            found.append("the entropy is negative, so replica symmetry is broken and the value is an approximation")
    return found


@dataclass
class _AtEquilibrium(Method):
    ensemble: Ensemble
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
                found += _doubts(lambda name: solved.phases.rough(name, finite), solved) if finite.size else []  # noqa: B023
        return list(dict.fromkeys(found))


@dataclass
class _AtPoint(Method):
    ensemble: Ensemble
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
        found = (
            _doubts(point.rough, solved, self.kind == "transition") for point, solved, _ in self._points(columns, size)
        )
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
