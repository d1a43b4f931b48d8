"""An ensemble of students as a group of results, all answered by one solver."""

import functools
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from sympy import oo

from ...core.errors import NoSolution, ValidityWarning
from ...core.results.calling import bind
from ...core.results.derivation import Derivation
from ...core.results.methods import Columns, Exact, Method
from ...core.results.result import Group, Result
from ...core.results.sources import Erratum
from ...core.symbolic import symbols
from ...core.symbolic.arguments import Argument, count, exact
from ...core.symbolic.power_series import NoExpansion
from ...core.symbolic.symbols import ByName, alpha
from ...saddle.methods import AtEquilibrium, AtPoint, Solution, Solved, doubts_about_branches, solution
from . import asymptotics
from .recipe import SYMBOLS, Calculation

LOAD_RANGE = sympy.Rational(1, 10**12), sympy.Integer(10**12)
_MEANINGS = {
    "overlap": "Cosine of the angle between student and teacher",
    "epsilon": "Chance of disagreeing with the teacher's likelier label",
    "test_error": "Chance of missing a fresh, noisy label",
    "nu": "Training error",
    "potential": "Log of the students' total weight, per input",
    "entropy": "Entropy in nats per weight",
}


class Ensemble(Group):
    """The students that one way of learning gives. `calculate(values)` derives it with those parameters set.

    `about(quantity)` says what a result is, and `recipe` is the call that a pickle repeats. `others` are further
    members, which need no solver.
    """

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
        about: Callable[[str], object] = lambda quantity: None,
        recipe: tuple[Callable[..., "Ensemble"], tuple[object, ...]] | None = None,
        unlisted: Sequence[str] = (),
        others: Mapping[str, Result] | None = None,
        **details: Any,
    ) -> None:
        super().__init__(doc, recipe=recipe, unlisted=unlisted)
        self._about = about
        self._calculate = functools.lru_cache(256)(
            lambda values: calculate(dict(zip(parameters, values, strict=False)))
        )
        self._solved = functools.lru_cache(256)(lambda values: Solved(self._calculate(values)))
        self._parameters = [Argument(symbol, *(ranges or {}).get(symbol.name, (-oo, oo))) for symbol in parameters]
        self._load, self._errata, self._details = Argument(load, *LOAD_RANGE, also=(0, oo)), errata or {}, details
        for name in quantities:
            setattr(self, name, self._result(name, SYMBOLS[name], _MEANINGS[name], AtEquilibrium(self, name)))
        if "potential" in quantities:
            self.transition = self._point("transition", "at the first jump of the equilibrium")
            self.spinodal = self._point("spinodal", "where the poor branch ends")
        vars(self).update(others or {})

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
            found = [solution(self.name, state, wanted) for state in states]
            for doubt in doubts_about_branches(states, solved):
                warnings.warn(f"{self.name}: {doubt}", ValidityWarning, stacklevel=2)
        return found

    def _result(self, quantity: str, symbol: sympy.Expr, text: str, method: Method) -> Result:
        kind, _, name = quantity.rpartition(".")
        arguments = self._parameters if kind else [self._load, *self._parameters]
        derive = functools.partial(self._derive, kind, name)
        return Result(
            derive,
            symbol,
            arguments,
            method=method,
            errata=self._errata.get(quantity, ()),
            doc=f"{text}.\n\n{self.__doc__}",
            about=self._about(quantity),
            series=None if kind else functools.partial(self._series, name),
            recipe=(operator.attrgetter(f"{kind}.{symbol.name}" if kind else name), (self,)),
            **self._details,
        )

    def _point(self, kind: str, where: str) -> Group:
        load = self._load.symbol
        meaning = "Examples per weight" if load == alpha else "Examples per weight, times beta,"
        members = {
            load.name: self._result(f"{kind}.alpha", load, f"{meaning} {where}", AtPoint(self, kind, "alpha")),
            "epsilon": self._result(
                f"{kind}.epsilon", symbols.epsilon, f"The error just before the {kind}", AtPoint(self, kind, "epsilon")
            ),
        }
        return Group(f"The {kind}, {where}.", recipe=(getattr, (self, kind)), unlisted=(), **members)

    def _derive(self, kind: str, name: str, d: Derivation) -> sympy.Expr:
        calculation = self._calculate(())
        d.use(calculation.derivation)
        if kind:
            calculation.conclude(d, kind)
        else:
            d.say("The equilibrium is the stable branch of largest potential.")
        return self._load.symbol if name == "alpha" else d.use(calculation.endings[name])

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
