"""An ensemble of students as a saddle point: the replica calculation gives its equations and its formulas."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import oo

from ...core import Argument, Derivation, Erratum, Exact, NoSolution, PrecisionError, Result, alpha, match_names
from ...core.results.result import Recipe
from ...saddle.events import Event
from ...saddle.methods import Problem
from ...saddle.saddle_point import Details, Observable, SaddlePoint
from ...saddle.starts import Starts
from ...saddle.system import Quantity
from . import asymptotics
from .recipe import SYMBOLS, Calculation
from .starts import FromThePrior

LOAD_RANGE = sympy.Rational(1, 10**12), sympy.Integer(10**12)
_MEANINGS = {
    "overlap": "Cosine of the angle between student and teacher",
    "epsilon": "Chance of disagreeing with the teacher's likelier label",
    "test_error": "Chance of missing a fresh, noisy label",
    "nu": "Training error",
    "potential": "Log of the students' total weight, per input",
    "entropy": "Entropy in nats per weight",
}
_CONDITIONS = {
    "birth": "At its birth the better branch parts from an unstable one, so the solution there is a double root.",
    "onset": "At the onset a solution with a small overlap parts from the one with none.",
}


@dataclass(frozen=True)
class Solution:
    """One solution of the saddle-point equations. It also has each of their unknowns, by name."""

    epsilon: Any
    overlap: Any
    entropy: Any
    potential: Any
    stable: bool


class Ensemble(SaddlePoint):
    """The students that one way of learning gives. `calculate(values)` derives it with those parameters set.

    `about(quantity)` says what a result is, and `recipe` is the call that a pickle repeats. `others` are further
    members, which need no solver.
    """

    _listed_at_events = ("epsilon",)

    def __init__(
        self,
        doc: str,
        calculate: Callable[[Exact], Calculation],
        quantities: Sequence[str],
        *,
        source: str,
        status: str,
        max_digits: int,
        parameters: Sequence[sympy.Symbol] = (),
        ranges: Mapping[str, tuple[float, float]] | None = None,
        load: sympy.Symbol = alpha,
        errata: Mapping[str, Sequence[Erratum]] | None = None,
        about: Callable[[str], object] = lambda quantity: None,
        recipe: Recipe | None = None,
        unlisted: Sequence[str] = (),
        others: Mapping[str, Result] | None = None,
    ) -> None:
        self._calculation = functools.cache(lambda: calculate({}))
        problem = Problem(
            Argument(load, *LOAD_RANGE, also=(0, oo)),
            [Argument(symbol, *(ranges or {}).get(symbol.name, (-oo, oo))) for symbol in parameters],
            lambda values: FromThePrior((calculate(values) if values else self._calculation()).saddle()),
        )
        super().__init__(
            doc,
            problem,
            Observable(load, "Examples per weight" if load == alpha else "Examples per weight, times beta,", "alpha"),
            {name: Observable(SYMBOLS[name], _MEANINGS[name], name) for name in quantities},
            Details(source, status, max_digits, errata or {}, about),
            events=("transition", "spinodal") if "potential" in quantities else (),
            recipe=recipe,
            unlisted=unlisted,
        )
        vars(self).update(others or {})

    @functools.cached_property
    def _observables(self) -> Mapping[str, Observable]:
        unknowns = {x.name: Observable(x, f"The order parameter {x}", x.name) for x in self._derived().equations}
        return {**self._listed, **unknowns}

    def _derived(self) -> Derivation:
        return self._calculation().derivation

    def _conclude(self, d: Derivation, name: str, event: Event | None) -> sympy.Expr:
        calculation, own = self._calculation(), self._observables.get(name, self._control)
        if event and event.kind == "where":
            named = {x: self._listed[x.name].symbol for x in event.expr.free_symbols if x.name in self._listed}
            for used in sorted(x.name for x in named):
                d.use(calculation.endings[used])
            d.step("Along the equilibrium, find the first change of sign in", event.expr.xreplace(named), 0)
        elif event and event.kind in _CONDITIONS:
            d.say(_CONDITIONS[event.kind])
        elif event:
            calculation.conclude(d, event.kind)
        return d.use(calculation.endings[name]) if name in self._listed else own.symbol

    def _expanded(self, starts: Starts, quantity: Quantity, at: sympy.Expr, terms: int) -> sympy.Expr:
        assert isinstance(starts, FromThePrior)
        return asymptotics.series(starts.saddle, str(quantity), at, terms)

    def _condition(self, expr: sympy.Expr) -> tuple[sympy.Expr, tuple[Argument, ...]]:
        problem, own = self._problem, [a.symbol for a in self._problem.parameters]
        known = {*self._observables, problem.control.name}
        found = match_names(expr, *own, problem.control.symbol)
        others = sorted((x for x in found.free_symbols if x.name not in known and x not in own), key=str)
        return found.subs(problem.control.symbol, alpha), tuple(Argument(x, -oo, oo, "()") for x in others)

    def _solution(self, read: Callable[[Quantity], Any], stable: bool) -> Solution:
        def optional(name: str) -> Any:
            with contextlib.suppress(NoSolution):  # a vote has no entropy
                return read(name)

        found = Solution(read("epsilon"), read("overlap"), optional("entropy"), optional("potential"), stable)
        for name in self._observables.keys() - self._listed.keys():
            with contextlib.suppress(PrecisionError):  # as for a multiplier that happens to be zero
                vars(found)[name] = optional(name)
        return found
