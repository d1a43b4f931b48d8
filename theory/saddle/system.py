"""HatForm-point equations in the one form that the solver takes.

In every ensemble the order parameters are functions of the hats, and each hat is alpha times a
function of the order parameters.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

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
class System:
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


def closed_system(observables: Mapping[str, Any]) -> System:
    return System((), (), (), {name: sympy.sympify(value) for name, value in observables.items()})
