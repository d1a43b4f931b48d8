"""From a potential, or from equations, to the printed saddle-point equations and to the problem that is solved."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import sympy
from sympy import S

from ...core.printing.latex import latex
from ...core.results.derivation import Derivation, restate
from ...core.results.methods import Exact
from ...core.results.record import Form, Step
from ...core.symbolic.arguments import Argument
from ...core.symbolic.average import Average
from ..problem import Problem
from ..ranges import Range
from ..signs import OtherForm
from ..starts import Doubt
from .axes import Axis
from .constants import is_ordinary, with_constants
from .faces import Box, slope_of
from .starts import Scanned

PHI = sympy.Symbol("Phi", real=True)
Model: TypeAlias = sympy.Expr | Mapping[sympy.Symbol, sympy.Expr]  # a potential, or the right side for each unknown


class Definition:
    """`derive(d)` records how the model comes about, and returns it. The ranges of the unknowns may hold parameters."""

    def __init__(
        self,
        derive: Callable[[Derivation], Model],
        axes: Sequence[Axis],
        control: Argument,
        parameters: Sequence[Argument] = (),
        doubts: Sequence[Doubt] = (),
    ) -> None:
        self._derive, self.axes, self._doubts = derive, tuple(axes), doubts
        self.problem = Problem(control, parameters, self._starts, self._shared)

    @property
    def derivation(self) -> Derivation:
        return self._derived[0]

    @property
    def summary(self) -> list[Step]:
        """What states the problem: its potential, if it has one, and its equations."""
        return self.derivation.summary

    @property
    def potential(self) -> sympy.Expr | None:
        return self._derived[1]

    @property
    def slopes(self) -> list[sympy.Expr]:
        """Of the potential in each unknown, or each right side less its unknown."""
        return self._derived[2]

    @functools.cached_property
    def _derived(self) -> tuple[Derivation, sympy.Expr | None, list[sympy.Expr]]:
        """The steps, the potential, and the slopes, each as it was recorded."""
        given, d = Derivation(), Derivation(simplify=True)
        model, unknowns = self._derive(given), [axis.symbol for axis in self.axes]
        if isinstance(model, Mapping):
            for x in unknowns:
                given.equations[x] = given.step(f"With {self._ranges(1)}, the equations are", x, model[x])
            given.summary = given.steps[-len(unknowns) :]
            return given, None, [given.equations[x] - x for x in unknowns]
        d.use(given)
        potential = d.unfolded(model)
        sides = (
            f"{word} over {text}" for word, s in (("maximised", 1), ("minimised", -1)) if (text := self._ranges(s))
        )
        text = f"It is {', once it has been '.join(sides)}, and has the slope{'s' * bool(unknowns[1:])}"
        slopes = [d.step(text, _slope(x), _tidied(slope_of(potential, x))) for x in unknowns]
        isolated = _isolated(self.axes, slopes)
        text = "An unknown rests at an end of its range if its slope presses it there, and else that slope vanishes:"
        for x in unknowns:
            d.equations[x] = d.step(text, x, isolated[x])
            remains = any(term.has(x) and term.is_polynomial(x) for term in sympy.Add.make_args(isolated[x]))
            if remains and (unsolved := [slope for slope in slopes if isolated[x] - x in (slope, -slope)]):
                restate(d, functools.partial(list, [Step(text, S.Zero, unsolved[0], form=Form.SIMPLIFIED)]))
        d.summary = [Step("", PHI, model, over=tuple(unknowns)), *d.steps[-len(unknowns) :]]
        return d, potential, slopes

    def _ranges(self, sense: int) -> str:
        found = []
        for x in (axis for axis in self.axes if axis.sense == sense):
            opening, closing = "(" if x.low.is_infinite else "[", ")" if x.high.is_infinite else "]"
            found.append(rf"${latex(x.symbol)} \in {opening}{latex(x.low)}, {latex(x.high)}{closing}$")
        return " and ".join(found)

    def _starts(self, values: Exact) -> Scanned:
        formulas = self._formulas.xreplace(values)
        found = self._scanned(formulas, values, {})
        if found is None:
            given = ", ".join(f"{x} = {value}" for x, value in values.items())
            what = "equations have" if self.potential is None else "potential has"
            raise ValueError(f"the {what} no real value at {given}")
        return found

    def _shared(self, values: Exact) -> Scanned | None:
        ends = sympy.Tuple(*(end for axis in self.axes for end in (axis.low, axis.high)))
        formulas, given = with_constants(self._formulas, values, ends)
        with contextlib.suppress(OtherForm):
            return self._scanned(formulas, values, given) if given and is_ordinary(formulas, given) else None
        return None

    @functools.cached_property
    def _formulas(self) -> sympy.Tuple:
        _, potential, slopes = self._derived
        return sympy.Tuple(potential or 0, *slopes)

    def _scanned(self, formulas: sympy.Tuple, values: Exact, given: Exact) -> Scanned | None:
        """None if the formulas are not real."""
        control, (potential, *slopes) = self.problem.control, formulas
        axes = [Axis(x.symbol, x.low.xreplace(values), x.high.xreplace(values), x.sense) for x in self.axes]
        for axis in axes:
            require_room(axis)
        if formulas.has(sympy.nan, sympy.zoo, sympy.I):
            return None
        span = Range(control.symbol, control.low, control.high)
        return Scanned(
            Box(span, axes, None if self.potential is None else potential, slopes, given), self._doubts_at(values)
        )

    def _doubts_at(self, values: Exact) -> list[Doubt]:
        return [Doubt(x.message, x.excess.xreplace(values), x.if_unstable) for x in self._doubts]


def require_room(axis: Range) -> None:
    if not (axis.low.is_extended_real and axis.high.is_extended_real and axis.low < axis.high):
        raise ValueError(
            f"the range ({axis.low}, {axis.high}) of {axis.symbol} is empty: it needs real ends, low < high"
        )


def _slope(x: sympy.Symbol) -> sympy.Expr:
    return sympy.Derivative(PHI, x, evaluate=False)


def _tidied(slope: sympy.Expr) -> sympy.Expr:
    """With sinh/cosh as tanh, and with factors cancelled, as in the slope of x ln x."""

    def cancelled(term: sympy.Expr) -> sympy.Expr:
        short = not term.has(sympy.Function) and term.is_rational_function() and sympy.count_ops(term) < 20
        return min(term, sympy.cancel(term), key=sympy.count_ops) if short else term

    ratios = {
        x: sympy.tanh(*x.args) * sympy.cosh(*x.args)
        for x in slope.atoms(sympy.sinh)
        if slope.has(1 / sympy.cosh(*x.args))
    }
    return sympy.Add(*map(cancelled, sympy.Add.make_args(slope.xreplace(ratios))))


def _isolated(axes: Sequence[Axis], slopes: Sequence[sympy.Expr]) -> dict[sympy.Symbol, sympy.Expr]:
    """Each equation with an unknown on its left, so that iterating it moves that unknown the right way."""
    unknowns = [axis.symbol for axis in axes]
    options = [
        {
            x: found
            for x in unknowns
            if (found := _solved_for(x, slope, unknowns, axis.sense * (x == axis.symbol))) is not None
        }
        for axis, slope in zip(axes, slopes, strict=True)
    ]
    orders = itertools.permutations(unknowns)
    order = max(orders, key=lambda order: sum(x in own for x, own in zip(order, options, strict=True)))
    sides = zip(order, options, axes, slopes, strict=True)
    return {x: own.get(x, x + axis.sense * slope) for x, own, axis, slope in sides}


def _solved_for(x: sympy.Symbol, slope: sympy.Expr, unknowns: Sequence[sympy.Symbol], sense: int) -> sympy.Expr | None:
    """From the entropy of a spin, or from a term that holds x alone. With a `sense`, that must restore x."""
    terms = sympy.Add.make_args(slope)
    logs = sympy.Add(
        *(term for term in terms if term.has(sympy.log) and term.free_symbols == {x} and not term.has(Average))
    )
    if logs.is_Add and logs.subs(x, 0) == 0 and (factor := sympy.cancel(logs.diff(x) * (1 - x**2))).is_Number:
        return sympy.tanh(sympy.factor_terms(sympy.expand_mul((logs - slope) / factor)))
    plain = sympy.Add(*(term for term in terms if term.is_polynomial(x) and not term.diff(x).has(*unknowns)))
    factor = plain.diff(x)
    if (
        factor == 0
        or factor.is_Add
        or (sense * factor.xreplace(dict.fromkeys(factor.free_symbols, sympy.S.Half))).is_positive
    ):
        return None
    constant = sympy.factor(-plain.subs(x, 0) / factor)
    return constant + sympy.Add(*(-term / factor for term in sympy.Add.make_args(slope - plain)))
