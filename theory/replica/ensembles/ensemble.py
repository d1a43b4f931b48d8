"""An ensemble of students as a saddle point: the replica calculation gives its equations and its formulas."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import oo

from ...core import (
    Argument,
    Derivation,
    Erratum,
    Exact,
    Form,
    Group,
    NoSolution,
    PrecisionError,
    Remarked,
    Result,
    Step,
    alpha,
    latex,
    match_names,
    rename,
    restate,
)
from ...core.results.result import Recipe
from ...saddle import conditions, poor_branch
from ...saddle.events import MEANINGS, Event, located
from ...saddle.points import AtValue, Transition
from ...saddle.printed import Printed
from ...saddle.problem import Problem
from ...saddle.saddle_point import Details, Observable, SaddlePoint
from ...saddle.starts import Starts
from ...saddle.system import Quantity
from ..notation import PHI
from . import asymptotics
from .calculation import SYMBOLS, Calculation
from .expansion import at_large_alpha
from .faces import Faces
from .faces.starts import OnFaces
from .hats import HatForm
from .starts import FromThePrior
from .symmetry import never
from .threshold import starts_of

LOAD_RANGE = sympy.Rational(1, 10**12), sympy.Integer(10**12)
_MEANINGS = {
    "overlap": "Cosine of the angle between student and teacher",
    "mse": "Squared distance to the teacher, per weight",
    "epsilon": "Chance of disagreeing with the teacher's likelier label",
    "test_error": "Chance of missing a fresh, noisy label",
    "nu": "Training error",
    "train_loss": "Mean loss of the training examples, without the penalty",
    "potential": "Log of the students' total weight, per input",
    "entropy": "Entropy in nats per weight",
}
_OF_REAL_LABELS = _MEANINGS | {"test_error": "Mean squared error on a fresh label"}
_NO_EPSILON = "the labels are real, so no answer is simply right or wrong; use test_error, mse or overlap"
_NO_ENTROPY = "the students that fit an exact real label fill no volume; use potential"
_TO_THE_TEACHER = "At the transition the poor branch falls to the level of the teacher itself, which then takes over:"


@dataclass(frozen=True)
class Solution:
    """One solution of the saddle-point equations, which is `stable` or not.

    It has its `epsilon`, `overlap`, `entropy`, `potential` and `mse`, and each unknown by name.
    """

    epsilon: Any
    overlap: Any
    entropy: Any
    potential: Any
    stable: bool


class Ensemble(SaddlePoint):
    """The students that one way of learning gives."""

    _meanings: Mapping[str, str] = _MEANINGS
    _load = "Examples per weight"
    _kinds: Sequence[str] = (*MEANINGS, *poor_branch.MEANINGS)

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
        shared: Callable[[Exact], Starts | None] = lambda _: None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        load: sympy.Symbol = alpha,
        errata: Mapping[str, Sequence[Erratum]] | None = None,
        about: Callable[[str], object] = lambda quantity: None,
        recipe: Recipe | None = None,
        unlisted: Sequence[str] = (),
        events: Sequence[str] = (),
        others: Mapping[str, Result] | None = None,
        symbols: Mapping[str, sympy.Symbol] = SYMBOLS,
        reach: Mapping[str, int] | None = None,
        one_step: Callable[["Ensemble"], Group] | None = None,
        advice: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """`calculate(values)` derives it with those parameters set.

        `about(quantity)` says what a result is, and `recipe` is the call that a pickle repeats. `others` are further
        members, which need no solver. `shared` is as for a `Problem`, and `reach` as in `Details`. `one_step`
        makes that group from the ensemble, and `advice()` says what it offers past each event of the poor branch.
        """
        self._advice = functools.cache(advice)
        self._calculation, self._break = functools.cache(lambda: calculate({})), one_step
        real = "test_error" in quantities and "epsilon" not in quantities
        meanings, undefined = (_OF_REAL_LABELS, {"epsilon": _NO_EPSILON}) if real else (self._meanings, {})
        if real and "potential" in quantities and "entropy" not in quantities:
            undefined = undefined | {"entropy": _NO_ENTROPY}
        if status == "annealed":
            undefined = undefined | {"one_step": never("annealed", True)["instability"]}
        self._listed_at_events = [x for x in ("epsilon", "mse") if x in quantities][:1]
        problem = Problem(
            Argument(load, *LOAD_RANGE, also=(0, oo)),
            [Argument(symbol, *(ranges or {}).get(symbol.name, (-oo, oo))) for symbol in parameters],
            lambda values: self._advised(
                self._starts((calculate(values) if values else self._calculation()).saddle(), values)
            ),
            lambda values: (found := shared(values)) and self._advised(found),
        )
        super().__init__(
            doc,
            problem,
            Observable(load, self._load if load == alpha else f"{self._load}, times beta,", "alpha"),
            {name: Observable(symbols[name], meanings[name], name) for name in quantities},
            Details(source, status, max_digits, errata or {}, about, undefined, reach or {}),
            events=[x for x in ("transition", "spinodal", *events) if x in self._kinds and "potential" in quantities],
            recipe=recipe,
            unlisted=unlisted,
        )
        vars(self).update(others or {})

    def _starts(self, saddle: HatForm | Faces, values: Exact) -> Starts:
        """Of the problem with these values of its parameters."""
        return starts_of(saddle)

    def _advised(self, starts: Starts) -> Starts:
        starts.doubts = [
            dataclasses.replace(x, message=f"{x.message}; {self._advice()[x.beyond]}")
            if x.beyond in self._advice()
            else x
            for x in starts.doubts
        ]
        return starts

    def _others(self) -> dict[str, Callable[[], Result | Group]]:
        return super()._others() | ({"one_step": lambda: self.one_step} if self._break else {})

    def __getattr__(self, name: str) -> Any:
        """`one_step` is made without the derivation that the names of the other members need."""
        if name == "one_step" and name not in self._made and name not in self._undefined and self._break:
            self._made[name] = self._break(self)
            rename(self._made[name], f"{self.name}.{name}")
        return super().__getattr__(name)

    @functools.cached_property
    def _observables(self) -> Mapping[str, Observable]:
        unknowns = {
            x.name: Observable(x, f"The order parameter ${latex.formula(x)}$", x.name)
            for x in self._derived().equations
        }
        return {**self._listed, **unknowns}

    def _derived(self) -> Derivation:
        return self._calculation().derivation

    def _conclude(self, d: Derivation, name: str, event: Event | None) -> sympy.Expr:
        calculation, own = self._calculation(), self._observables.get(name, self._control)
        statement = calculation.statement
        stated = [Step("", restated=statement.summary)]
        if event and event.kind == "where":
            named = {x: self._listed[x.name].symbol for x in event.expr.free_symbols if x.name in self._listed}
            for used in sorted(x.name for x in named):
                stated += self._stated(used, d.use(calculation.endings[used]))
            d.step(conditions.SIGN_CHANGE, event.expr.xreplace(named), 0)
            restate(d, lambda: [conditions.first_zero(statement.reduced(event.expr.xreplace(named)))])
            stated.append(d[-1])
        elif event and event.kind in poor_branch.MEANINGS:
            stated += calculation.symmetry.conclude(d, event.kind, calculation.endings.get("entropy"))
        elif event and (threshold := self._threshold(event.kind)):
            d.use(threshold)
            at = Remarked(threshold.conclusion, "unless the equilibrium has jumped before")
            stated.append(Step("", d[-1].lhs, at if self._problem.parameters else threshold.conclusion))
            if name == self._control.quantity:
                d.summary = stated[::-1]
                return threshold.conclusion
        elif event and calculation.is_an_instability(event.kind):
            calculation.conclude(d, event.kind)
            stated.append(d[-1])
        elif event:
            if event.kind in calculation.endings:
                calculation.conclude(d, event.kind)
            else:
                d.say(conditions.marginal(event.kind, PHI, list(statement.equations)).text)
            stated.append(Step("", restated=lambda: [self._event_step(event.kind)]))
            explicit = event.kind == "spinodal" and not d[-1].lhs.is_Atom  # the same condition, worked out
            restate(d, functools.partial(self._event_steps, event.kind, d[-1] if explicit else None))
        formula = d.use(calculation.endings[name]) if name in self._listed else own.symbol
        d.summary = [*self._stated(name, formula), *stated]
        return formula

    def _threshold(self, kind: str) -> Derivation | None:
        """The derivation of perfect recovery, unless this event is found to lie elsewhere."""
        found = self._calculation().recovery if kind in ("transition", "birth") else None
        if found and not self._problem.parameters:
            phases = self._problem.at({})
            with phases.lock, contextlib.suppress(NoSolution, PrecisionError):
                return found if isinstance(located(phases.starts, Event(kind)), AtValue) else None
        return found

    def _stated(self, name: str, formula: sympy.Expr) -> list[Step]:
        symbol, statement = self._observables.get(name, self._control).symbol, self._calculation().statement
        return [Step("", restated=lambda: [statement.result("", symbol, formula, Form.WRITTEN_OUT)])]

    def _event_steps(self, kind: str, worked_out: Step | None) -> list[Step]:
        step = self._event_step(kind)
        return [step, dataclasses.replace(worked_out, text=step.text)] if worked_out else [step]

    def _event_step(self, kind: str) -> Step:
        statement, load = self._calculation().statement, self._control.symbol
        if kind != "transition":
            return conditions.marginal(kind, statement.name, statement.unknowns)
        if (level := self._level_of_the_teacher()) is None:
            return conditions.equal_potentials(statement.name, load)
        level = (level + (statement.offset or 0)).subs(alpha, conditions.critical(load))
        there = conditions.at_transition(statement.name, load)
        return Step(_TO_THE_TEACHER, there, Remarked(level, "on the poor branch"), form=Form.SIMPLIFIED)

    def _level_of_the_teacher(self) -> sympy.Expr | None:
        """The teacher's potential, if the first jump is found to lead to it and not to another branch."""
        if not self._problem.parameters and self._saddle().perfect:
            phases = self._problem.at({})
            with phases.lock, contextlib.suppress(NoSolution, PrecisionError):
                point = located(phases.starts, Event("transition"))
                if isinstance(point, Transition) and not point.better.unknowns and point.better.formula("overlap") == 1:
                    return point.better.formula("potential")
        return None

    def _saddle(self) -> HatForm | Faces:
        starts = self._problem.at({}).starts
        assert isinstance(starts, FromThePrior | OnFaces)
        return starts.saddle

    def _at_the_limit(self, name: str, series: Callable[[int], sympy.Expr]) -> list[Step]:
        symbol = self._observables[name].symbol
        return [] if self._problem.parameters else at_large_alpha(self._saddle(), name, symbol, series)

    def _expanded(self, starts: Starts, quantity: Quantity, at: sympy.Expr, terms: int) -> sympy.Expr:
        assert isinstance(starts, FromThePrior | OnFaces)
        if isinstance(starts, OnFaces):
            return starts.saddle.series(str(quantity), at, terms)
        return asymptotics.series(starts.saddle, str(quantity), at, terms)

    def _condition(self, expr: sympy.Expr) -> tuple[sympy.Expr, tuple[Argument, ...]]:
        problem, own = self._problem, [a.symbol for a in self._problem.parameters]
        known = {*self._observables, problem.control.name}
        found = match_names(expr, *own, problem.control.symbol)
        others = sorted((x for x in found.free_symbols if x.name not in known and x not in own), key=str)
        return found.subs(problem.control.symbol, alpha), tuple(Argument(x, -oo, oo, "()") for x in others)

    def _printed(self) -> Printed:
        calculation, d = self._calculation(), self._derived()
        formulas = {"potential": calculation.statement.potential, **calculation.formulas}
        residuals = {x: right - x for x, right in d.equations.items()}
        events = {kind: d.unfolded(x) for kind, x in calculation.symmetry.conditions.items()}
        return Printed(residuals, {name: d.unfolded(formula) for name, formula in formulas.items()}, conditions=events)

    def _solution(self, read: Callable[[Quantity], Any], stable: bool) -> Solution:
        def optional(name: str) -> Any:
            with contextlib.suppress(NoSolution):  # a vote has no entropy
                return read(name)

        epsilon = read("epsilon") if "epsilon" in self._listed else None
        found = Solution(epsilon, read("overlap"), optional("entropy"), optional("potential"), stable)
        for name in self._observables.keys() - (self._listed.keys() - {"mse"}):
            with contextlib.suppress(PrecisionError):  # as for a multiplier that happens to be zero
                vars(found)[name] = optional(str(self._observables[name].quantity))
        return found
