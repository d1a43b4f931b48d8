"""A user's own free energy, or fixed-point equations, as a group of results."""

import types
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from ..core.errors import NoSolution
from ..core.printing.latex import formula as latex_of
from ..core.results.derivation import Derivation, restate
from ..core.results.record import Step
from ..core.results.result import Recipe, rename
from ..core.symbolic.arguments import Argument, shown
from ..core.symbolic.average import Average
from ..core.symbolic.symbols import match_names
from . import conditions
from .box import series
from .box.axes import Axis
from .box.definition import PHI, Definition, Model
from .box.starts import Scanned
from .events import Event
from .printed import Printed
from .reading import Ranges, Reading, as_parameters, read_axes
from .saddle_point import Details, Observable, SaddlePoint
from .starts import PHI_BETTER, PHI_POOR, Doubt, Starts
from .system import Quantity

__all__ = ["PHI", "Axis", "Definition", "Details", "Doubt", "Equations", "Observable", "OnRanges", "Potential"]


class Solution(types.SimpleNamespace):
    """One solution: each unknown and observable by name, its `potential`, and whether it is `stable`."""


class OnRanges(SaddlePoint):
    """A saddle point whose solutions are found by scanning the ranges of its unknowns."""

    def __init__(
        self,
        doc: str,
        definition: Definition,
        observables: Mapping[str, Observable],
        details: Details,
        recipe: Recipe | None = None,
    ) -> None:
        self._definition, control = definition, definition.problem.control.symbol
        listed = {
            x.symbol.name: Observable(x.symbol, f"The unknown ${latex_of(x.symbol)}$", x.symbol)
            for x in definition.axes
        }
        if "transition" in self._kinds:
            listed["potential"] = Observable(PHI, "The potential", "potential")
        own = Observable(control, f"The value of {control}", control.name)
        super().__init__(doc, definition.problem, own, {**listed, **observables}, details, recipe=recipe)

    def _derived(self) -> Derivation:
        return self._definition.derivation

    @property
    def _rule(self) -> str:
        largest = any(axis.sense > 0 for axis in self._definition.axes)
        return f"The equilibrium is the stable solution of {'largest' if largest else 'least'} potential."

    def _conclude(self, d: Derivation, name: str, event: Event | None) -> sympy.Expr:
        definition, own = self._definition, self._listed.get(name, self._control)
        stated = list(definition.summary)
        if event:
            self._record_event(d, event)
            stated.append(d[-1])
        if name == "potential":
            d.summary = stated
            return d.step("There the potential has the value", PHI, definition.potential)
        known = own.quantity in (own.symbol, name)
        formula = own.symbol if known else d.step("There the result is", own.symbol, own.quantity)
        shown = self._by_observables(own.symbol, formula)
        if not known:
            restate(d, lambda: shown)
        d.summary = [*shown, *stated]
        return formula

    def _by_observables(self, symbol: sympy.Symbol, formula: sympy.Expr) -> list[Step]:
        """A formula with the name of each other observable that it holds, if that needs an average, and then those."""
        others = (x for x in self._listed.values() if x.symbol != symbol and _is_averaged(x.quantity))
        named = {x.quantity: x.symbol for x in others if formula.has(x.quantity)}
        pairs = [(symbol, formula.xreplace(named)), *((name, mean) for mean, name in named.items())]
        return [Step("There the result is", *pair) for pair in pairs]

    def _record_event(self, d: Derivation, event: Event) -> None:
        unknowns, control = [axis.symbol for axis in self._definition.axes], self._control.symbol
        if event.kind == "transition":
            shown = conditions.equal_potentials(PHI, control)
            d.equations[PHI] = self._definition.potential
            d.equations[PHI_POOR] = d.step(shown.text, PHI_POOR, PHI_BETTER)
        elif event.kind == "where":
            shown = conditions.first_zero(event.expr)
            d.say(self._rule)
            d.equations[event.expr] = d.step(shown.text, event.expr, 0)
        else:
            if self._definition.potential is None:
                shown = conditions.marginal_iteration(event.kind, unknowns)
            else:
                shown = conditions.marginal(event.kind, PHI, unknowns, bounded=True)
            d.say(shown.text)
        restate(d, lambda: [shown])

    def _expanded(self, starts: Starts, quantity: Quantity, at: sympy.Expr, terms: int) -> sympy.Expr:
        assert isinstance(starts, Scanned)
        return series.series(starts, quantity, at, terms)

    def _condition(self, expr: sympy.Expr) -> tuple[sympy.Expr, tuple[Argument, ...]]:
        problem, named = self._problem, self._listed
        meanings = {
            name: self._definition.potential if name == "potential" else x.quantity for name, x in named.items()
        }
        found = expr.xreplace({x: meanings[x.name] for x in expr.free_symbols if x.name in meanings})
        known = [
            problem.control.symbol,
            *(a.symbol for a in problem.parameters),
            *(x.symbol for x in self._definition.axes),
        ]
        found = match_names(found, *known, *(a.symbol for x in named.values() for a in x.parameters))
        return found, as_parameters(found.free_symbols - set(known))

    def _printed(self) -> Printed:
        definition = self._definition
        slopes = {axis.symbol: slope for axis, slope in zip(definition.axes, definition.slopes, strict=True)}
        formulas = {} if definition.potential is None else {"potential": definition.potential}
        return Printed(slopes, formulas, {axis.symbol: (axis, axis.sense) for axis in definition.axes})

    def _solution(self, read: Callable[[Quantity], Any], stable: bool) -> Solution:
        def value(quantity: Quantity) -> Any:
            try:
                return read(quantity)
            except NoSolution:  # an unknown on which nothing depends there
                return None

        return Solution(
            **{name: value(x.quantity) for name, x in self._listed.items() if not x.parameters}, stable=stable
        )


class Potential(OnRanges):
    """The equilibrium of a free energy of your own, with no starting guess.

    `expr` is ln Z per degree of freedom, so larger is better. `maximise` and `minimise` give each unknown its closed
    range, as in {m: (-1, 1)}. The `control` is a symbol, which ranges over (0, oo), or {symbol: (low, high)}. Any
    other symbol becomes an argument. `observables` names further formulas.

    Each unknown and observable, and `potential`, is a result. See also `equations`, `branches`, `uninformed`,
    `phase_diagram`, and the events `transition`, `spinodal`, `birth`, `onset` and `where`.

    >>> from sympy import cosh, log, symbols
    >>> from theory import Potential
    >>> m, beta = symbols("m beta")
    >>> magnet = Potential(-beta * m**2 / 2 + log(2 * cosh(beta * m)), maximise={m: (0, 1)}, control=beta)
    >>> magnet.m(beta=2, digits=20)
    0.95750402407726874068
    """

    __module__ = "theory"

    def __init__(
        self,
        expr: sympy.Expr,
        *,
        maximise: Ranges | None = None,
        minimise: Ranges | None = None,
        control: sympy.Symbol | Ranges,
        observables: Mapping[str, sympy.Expr] | None = None,
    ) -> None:
        axes = [*read_axes("maximise", maximise, 1), *read_axes("minimise", minimise, -1)]
        read = Reading({"the potential": expr}, axes, control, observables)
        (potential,) = read.formulas
        for axis in read.axes:
            if axis.symbol not in potential.free_symbols:
                raise ValueError(f"the potential does not depend on its unknown {axis.symbol}")
        given = {"maximise": maximise, "minimise": minimise, "control": control, "observables": observables}
        super().__init__(
            "The equilibrium of a potential.",
            read.definition(lambda d: d.step("The potential is", PHI, potential)),
            read.observables,
            read.details("the potential as it was given"),
            (_rebuilt, (type(self), expr, given)),
        )
        rename(self, "Potential")


class Equations(OnRanges):
    """The solution of fixed-point equations of your own, given as {unknown: right-hand side}.

    It is the one that damped iteration follows from the lowest control upward. `ranges` gives each unknown its closed
    range. All else is as for `Potential`, but with no potential there is no `transition` or `birth`.

    >>> from sympy import symbols, tanh
    >>> from theory import Equations
    >>> m, beta = symbols("m beta")
    >>> Equations({m: tanh(beta * m)}, ranges={m: (0, 1)}, control=beta).m(2, digits=20)
    0.95750402407726874068
    """

    __module__ = "theory"
    _kinds = ("spinodal", "onset")

    def __init__(
        self,
        equations: Mapping[sympy.Symbol, sympy.Expr],
        *,
        ranges: Ranges,
        control: sympy.Symbol | Ranges,
        observables: Mapping[str, sympy.Expr] | None = None,
    ) -> None:
        if not isinstance(equations, Mapping) or not all(isinstance(x, sympy.Symbol) for x in equations):
            raise ValueError(f"equations are given as {{unknown: right-hand side}}, not {shown(repr(equations))}")
        axes = {axis.symbol.name: axis for axis in read_axes("ranges", ranges, 1)}
        if odd := sorted({x.name for x in equations} ^ set(axes)):
            raise ValueError(
                f"{odd[0]} has {'a range but no equation' if odd[0] in axes else 'an equation but no range'}"
            )
        sides = {f"the equation for {x}": right for x, right in equations.items()}
        read = Reading(sides, [axes[x.name] for x in equations], control, observables)
        model = {axis.symbol: right for axis, right in zip(read.axes, read.formulas, strict=True)}
        for x, right in model.items():
            if right == x:
                raise ValueError(f"the equation for {x} holds for every value of it")
        super().__init__(
            "The solution of fixed-point equations.",
            read.definition(lambda d: model),
            read.observables,
            read.details("the equations as they were given"),
            (
                _rebuilt,
                (type(self), dict(equations), {"ranges": ranges, "control": control, "observables": observables}),
            ),
        )
        rename(self, "Equations")

    @property
    def _rule(self) -> str:
        return "Take the solution that iteration follows."


def _is_averaged(quantity: Quantity) -> bool:
    return not isinstance(quantity, str) and bool(quantity.has(Average))


def _rebuilt(kind: Callable[..., OnRanges], model: Model, options: Mapping[str, object]) -> OnRanges:
    """Generated code cannot be pickled, so a copy derives its own."""
    return kind(model, **options)
