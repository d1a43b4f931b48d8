"""Saddle-point equations in the one form that the solver takes.

In every ensemble the order parameters are functions of the hats, and each hat is alpha times a
function of the order parameters.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy
from sympy import S

from ..core.arithmetic import FLOATS, Floats
from ..core.average import Average
from ..core.ball import Tracked, rearranged, value_of
from ..core.digits import confirmed, evaluate
from ..core.errors import PrecisionError
from ..core.program import Program
from ..core.symbols import alpha

Columns = Any  # a list or an array, with an array of values for each unknown
Stage = Mapping[sympy.Symbol, sympy.Expr]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A family of solutions: unknowns, quantities computed from them stage by stage, and equations.

    With no unknowns it is a solution known in closed form, such as the teacher itself.
    """

    unknowns: tuple[sympy.Symbol, ...]
    stages: tuple[Stage, ...]
    residuals: tuple[sympy.Expr, ...]
    observables: Mapping[str, sympy.Expr]

    def evaluate(self, outputs: tuple[sympy.Expr, ...], arithmetic: Floats, load: Any, unknowns: Columns) -> list[Any]:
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


def vanishes(constant: sympy.Expr) -> bool:
    """Whether a constant is zero: evidently, or in that no digit of it can be found."""
    if constant.is_Number:
        return bool(constant == 0)
    try:
        confirmed(
            lambda plain: evaluate(constant, {}, Tracked(plain)), 2, max_extra=60 if constant.has(Average) else 1500
        )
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
    at_zero: Mapping[sympy.Symbol, sympy.Expr] = field(default_factory=dict)  # limits that are 0/0 at zero hats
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
        return Sheet(unknowns, (hats, *self.stages), tuple(residuals), self.observables)

    def uninformed(self, free: sympy.Symbol | None = None) -> Sheet:
        """The state with every hat zero, but for `free`, which only sets the students' length."""
        known: dict[sympy.Symbol, sympy.Expr] = {hat: S.Zero for hat in self.drives if hat != free}
        stages = []
        for stage in self.stages:
            values = {name: expr.xreplace(known) for name, expr in stage.items()}
            values = {
                k: self.at_zero[k].xreplace(known) if v.has(S.NaN) and k in self.at_zero else v
                for k, v in values.items()
            }
            known |= {name: value for name, value in values.items() if not value.free_symbols}
            stages.append({name: value for name, value in values.items() if value.free_symbols})
        observables = {name: expr.xreplace(known) for name, expr in self.observables.items()}
        drives = {f"drive {hat}": drive.xreplace(known) for hat, drive in self.drives.items()}
        if free is None:
            return closed_sheet(observables | drives)
        u = sympy.Dummy("u", real=True)
        residual = free - alpha * drives[f"drive {free}"]
        return Sheet((u,), ({free: sympy.sinh(u)}, *stages), (residual,), observables)
