"""Saddle-point equations in the one form that the solver takes.

In every ensemble the order parameters are functions of the hats, and each hat is alpha times a
function of the order parameters.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy
from sympy import S

from ..core.arithmetic.backends import FLOATS
from ..core.arithmetic.ball import Tracked, rearranged, value_of
from ..core.arithmetic.confirm import confirmed
from ..core.arithmetic.protocol import Arithmetic
from ..core.compiler.program import Program
from ..core.compiler.values import evaluate
from ..core.errors import PrecisionError
from ..core.symbolic.average import Average
from ..core.symbolic.symbols import alpha

Columns = Any  # a list or an array, with an array of values for each unknown
Stage = Mapping[sympy.Symbol, sympy.Expr]


@dataclass(frozen=True)
class Equation:
    """A printed equation, as terms that add up to zero."""

    name: str
    terms: tuple[sympy.Expr, ...]

    @staticmethod
    def of(left: sympy.Expr, right: sympy.Expr, name: str = "") -> "Equation":
        if isinstance(right, sympy.acos):  # a cosine does not fix a small angle; the ones give it a scale
            return Equation(name or str(left), (sympy.cos(left) + 1, -right.args[0] - 1))
        return Equation(name or str(left), (*sympy.Add.make_args(left), *(-x for x in sympy.Add.make_args(right))))


@dataclass(frozen=True, eq=False)
class Sheet:
    """A family of solutions: unknowns, quantities computed from them stage by stage, and equations.

    With no unknowns it is a solution known in closed form, such as the teacher itself.
    """

    unknowns: tuple[sympy.Symbol, ...]
    stages: tuple[Stage, ...]
    residuals: tuple[sympy.Expr, ...]
    observables: Mapping[str, sympy.Expr]
    equations: tuple[Equation, ...] = ()  # the printed ones; the teacher, with its infinite hats, has none

    def evaluate(
        self, outputs: tuple[sympy.Expr, ...], arithmetic: Arithmetic, load: Any, unknowns: Columns
    ) -> list[Any]:
        """`outputs` for a batch: a column of alphas, and a column for each unknown."""
        known = dict(zip((alpha, *self.unknowns), (load, *unknowns), strict=True))
        *steps, (inputs, _, last) = self._plan(outputs)
        for needs, names, program in steps:
            known.update(zip(names, program(arithmetic, *(known[x] for x in needs)), strict=True))
        shape = np.shape(value_of(load))
        found = last(arithmetic, *(known[x] for x in inputs))
        return [rearranged(x, lambda x: np.broadcast_to(np.asarray(x, dtype=arithmetic.dtype), shape)) for x in found]

    def lines(self, unknowns: Columns) -> tuple[np.ndarray, np.ndarray]:
        """The offset and slope of the potential, which at fixed unknowns is linear in alpha."""
        potential = (self.observables["potential"],)
        with np.errstate(all="ignore"):
            one, two = (self.evaluate(potential, FLOATS, unknowns[0] * 0 + k, unknowns)[0] for k in (1, 2))
            return 2 * one - two, two - one

    @functools.lru_cache(maxsize=4096)  # noqa: B019
    def _plan(self, outputs: tuple[sympy.Expr, ...]) -> list[tuple[list[sympy.Symbol], list[sympy.Symbol], Program]]:
        """Programs for just those quantities that the outputs need."""

        def step(names: list[sympy.Symbol], exprs: Sequence[sympy.Expr]) -> tuple[Any, Any, Program]:
            inputs = sorted(sympy.Tuple(*exprs).free_symbols, key=sympy.default_sort_key)
            return inputs, names, Program(inputs, exprs)

        plan = [step([], outputs)]
        for stage in reversed(self.stages):
            if names := [name for name in stage if any(name in inputs for inputs, _, _ in plan)]:
                plan.insert(0, step(names, [stage[name] for name in names]))
        return plan


def vanishes(constant: sympy.Expr, max_extra: int = 1500) -> bool:
    """Whether a constant is zero: evidently, or in that no digit of it can be found."""
    if constant.is_Number:
        return bool(constant == 0)
    try:
        extra = 60 if constant.has(Average) else max_extra
        confirmed(lambda plain: evaluate(constant, {}, Tracked(plain)), 2, max_extra=extra)
    except PrecisionError:
        return True
    return False


def closed_sheet(observables: Mapping[str, Any]) -> Sheet:
    return Sheet((), (), (), {name: sympy.sympify(value) for name, value in observables.items()})


@dataclass(frozen=True, eq=False)
class Saddle:
    """The equations `hat = alpha * drive` of one ensemble of one model, with what they predict.

    The first hat keeps one sign. Those in `signed` may change theirs; the rest are positive.
    """

    drives: Mapping[sympy.Symbol, sympy.Expr]
    stages: tuple[Stage, ...]
    observables: Mapping[str, sympy.Expr]
    signed: tuple[sympy.Symbol, ...] = ()
    spread: sympy.Expr = S.One  # the students' variance, which vanishes at the far end of the curve
    finest: float = 1.0  # the variance below which the prior has no more structure
    smallest_hat: float = 1e-6  # where the prior is still all that counts
    printed: tuple[Equation, ...] = ()  # what every solution is put back into
    events: Mapping[str, tuple[sympy.Expr, sympy.Expr]] = field(default_factory=dict)  # the two sides of each condition
    at_prior: Stage = field(default_factory=dict)  # the order parameters at zero hats
    unaligned: Stage = field(default_factory=dict)  # forms that are not 0/0 where the first hat is zero
    mirrored: bool = True  # whether a negative first hat only mirrors a positive one, if zero overlap is a solution
    start: Callable[[], Sheet] | None = None  # alpha = 0, if not simply zero hats
    perfect: Callable[[], Sheet] | None = None  # the teacher itself, which a discrete prior can reach
    cusp: bool = False  # whether the teacher is locally stable at every alpha
    limit: Callable[[], Sheet] | None = None  # alpha = oo
    discrete: bool = False
    maximum: bool = False  # whether the potential at any hats is a lower bound on the equilibrium's
    convex: bool = False  # one solution at each alpha
    unbounded: str = ""  # why there is no solution at small alpha, if there is none

    @functools.lru_cache(maxsize=512)  # noqa: B019
    def sheet(self, direction: int) -> Sheet:
        """The equations in coordinates that range over all reals; `direction` is the first hat's sign."""
        unknowns = sympy.symbols(f"u:{len(self.drives)}", real=True, cls=sympy.Dummy)
        first, *_ = self.drives
        size, pull = sympy.exp(unknowns[0]), direction * self.drives[first]
        hats, residuals = {first: direction * size}, [unknowns[0] - sympy.log(alpha * pull)]
        for u, (hat, drive) in list(zip(unknowns, self.drives.items(), strict=True))[1:]:
            forward, back = (sympy.sinh, sympy.asinh) if hat in self.signed else (sympy.exp, sympy.log)
            hats[hat] = size * forward(u)
            residuals.append(u - back(drive / pull))
        return Sheet(unknowns, (hats, *self.stages), tuple(residuals), self.observables, self._unsettled)

    @property
    def length(self) -> sympy.Symbol | None:
        """The hat that sets the students' length, if that is free."""
        return next((hat for hat in self.signed if hat in self.drives), None)

    @functools.cached_property
    def _unsettled(self) -> tuple[Equation, ...]:
        """The printed equations, but for those by which a stage computes its values."""
        settled = {Equation.of(*pair) for stage in self.stages for pair in stage.items()}
        return tuple(equation for equation in self.printed if equation not in settled)

    @functools.lru_cache(maxsize=512)  # noqa: B019
    def with_only(self, *free: sympy.Symbol) -> "Saddle":
        """The equations of the `free` hats, in that order, with the first hat and all others held at zero."""
        known: dict[sympy.Symbol, sympy.Expr] = {hat: S.Zero for hat in self.drives if hat not in free}
        forms = {**self.unaligned, **({} if free else self.at_prior)}
        stages = []
        for stage in self.stages:
            values = {name: forms.get(name, expr).xreplace(known) for name, expr in stage.items()}
            known |= {name: value for name, value in values.items() if not value.free_symbols}
            stages.append({name: value for name, value in values.items() if value.free_symbols})
        equations = (Equation(e.name, tuple(x.xreplace(known) for x in e.terms)) for e in self.printed)
        pulls = {f"drive {hat}": drive.xreplace(known) for hat, drive in self.drives.items()}
        return dataclasses.replace(
            self,
            drives={hat: pulls[f"drive {hat}"] for hat in free},
            stages=tuple(stages),
            observables={name: expr.xreplace(known) for name, expr in self.observables.items()} | pulls,
            spread=self.spread.xreplace(known),
            printed=tuple(e for e in equations if any(e.terms) and not sympy.Tuple(*e.terms).has(S.NaN, sympy.zoo)),
            perfect=None,
        )

    def uninformed(self, free: sympy.Symbol | None = None) -> Sheet:
        """The state with every hat zero, but for `free`, which only sets the students' length."""
        if free is None:
            held = self.with_only()
            return Sheet((), (), (), held.observables, held.printed)
        held, u = self.with_only(free), sympy.Dummy("u", real=True)
        unit = sympy.Rational(2) ** round(np.log2(self.smallest_hat * 1e6))
        residual = (free - alpha * held.drives[free]) / unit
        return Sheet((u,), ({free: unit * sympy.sinh(u)}, *held.stages), (residual,), held.observables, held._unsettled)
