"""The first jump of the equilibrium, and the spinodal, each solved as one system of equations."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from ..core.arithmetic.backends import FLOATS, Digits, digits_arithmetic
from ..core.arithmetic.ball import Tracked
from ..core.arithmetic.confirm import FLOAT_TOLERANCE, confirmed
from ..core.arithmetic.protocol import Arithmetic
from ..core.compiler.program import compiled
from ..core.errors import NoSolution, PrecisionError
from ..core.results.methods import vouched
from ..core.solvers import newton
from ..core.solvers.roots import bracketed
from ..core.symbolic.symbols import alpha
from ..replica.notation import PHI_BETTER, PHI_POOR
from . import guard
from .branches import Bifurcation, Branch
from .continuation import LARGEST_LOG_ALPHA, on_curve
from .phases import DISCONNECTED, NEAR_END, Phases
from .states import MAX_EXTRA, BranchInDoubles
from .system import Columns, Equation, System


class Point:
    """A point (ln alpha, unknowns...) of the poor branch."""

    poor: Branch
    point: np.ndarray

    def refined(self, plain: Digits) -> np.ndarray | None:
        raise NotImplementedError

    def double(self, name: str) -> float:
        """A quantity good to 1e-12, or NaN."""
        return np.nan

    def rough(self, name: str) -> float:
        return float(self._read(name, FLOATS, self.point[:, None])[0])

    def _sides(self, x: np.ndarray) -> list[tuple[System, Columns]]:
        """The branches that meet at a point, each with its unknowns."""
        return [(self.poor.system, list(x[1:, None]))]

    def on_each_branch(self, name: str) -> np.ndarray:
        """An observable with no bound on its error."""
        load, sides = np.exp(self.point[:1]), self._sides(self.point)
        return np.concatenate([system.evaluate((system.observables[name],), FLOATS, load, u)[0] for system, u in sides])

    def require_equations(self, left: sympy.Expr, right: sympy.Expr) -> None:
        """Put the point back into the printed equations, and into the condition `left = right` that defines it."""

        def refined(plain: Digits, side: int) -> guard.Solution | None:
            x = self.refined(plain)
            return None if x is None else (plain.function("exp")(x[:1]), self._sides(x)[side][1])

        for side, (system, unknowns) in enumerate(self._sides(self.point)):
            # A fold has no formula in the unknowns, unless the ensemble gives one.
            condition = Equation.of(left, right)
            known = {alpha}.union(*system.stages)
            also = [condition] if not side and (left - right).free_symbols <= known else []
            guard.require(system, (np.exp(self.point[:1]), unknowns), functools.partial(refined, side=side), also)

    def value(self, name: str, digits: int) -> Any:
        expr = self._expr(name)
        if not expr.free_symbols:
            return expr

        def compute(plain: Digits) -> Any:
            x = self.refined(plain)
            return plain.ctx.nan if x is None else self._read(name, plain, x[:, None])[0]

        return confirmed(compute, digits, max_extra=MAX_EXTRA)

    def _expr(self, name: str) -> sympy.Expr:
        return alpha if name == "alpha" else self.poor.system.observables[name]

    def _read(self, name: str, arithmetic: Arithmetic, x: Columns) -> Any:
        system = self.poor.system
        load = arithmetic.apply(sympy.exp, x[0])
        return system.evaluate((self._expr(name),), arithmetic, load, list(x[1 : 1 + len(system.unknowns)]))[0]


class Transition(Point):
    """Where two stable branches have the same potential."""

    def __init__(self, phases: Phases) -> None:
        left, right = phases.saddle.events["transition"]
        self._gap = compiled((PHI_POOR, PHI_BETTER), PHI_POOR - (right if left == PHI_POOR else PHI_BETTER))
        with np.errstate(all="ignore"):
            self.poor, self.rich, log_alpha = _first_crossing(phases)
            start = [
                log_alpha,
                *(u for b in (self.poor, self.rich) for u in BranchInDoubles(b, np.exp([log_alpha])).x[0]),
            ]
            x, self._inverse, _ = newton.in_doubles(self._equations, np.array([start]))
        self.point = x[0]
        _require_one_length(phases, self.point[0])
        if not phases.unbeaten(np.exp(x[:, 0]), self.rough("potential"))[0]:
            raise PrecisionError(DISCONNECTED)
        self._solver = newton.ManyDigits(self._equations, self.point, newton.inverse_at(self._equations, self.point))

    def _equations(self, arithmetic: Arithmetic, rows: np.ndarray, x: Columns) -> list[Any]:
        split, load = 1 + len(self.poor.system.unknowns), arithmetic.apply(sympy.exp, x[0])
        (*first, one), (*second, other) = (
            system.evaluate((*system.residuals, system.observables["potential"]), arithmetic, load, u)
            for system, u in ((self.poor.system, x[1:split]), (self.rich.system, x[split:]))
        )
        return [*first, *second, *self._gap(arithmetic, one, other)]

    def _sides(self, x: np.ndarray) -> list[tuple[System, Columns]]:
        split = 1 + len(self.poor.system.unknowns)
        return [(self.poor.system, list(x[1:split, None])), (self.rich.system, list(x[split:, None]))]

    def refined(self, plain: Digits) -> np.ndarray | None:
        return self._solver(plain)

    def double(self, name: str) -> float:
        with np.errstate(all="ignore"):
            x = newton.enclosed(self._equations, self.point[None, :], self._inverse)
            return float(vouched(newton.read(functools.partial(self._read, name), x), 1)[0])


def _first_crossing(phases: Phases) -> tuple[Branch, Branch, float]:
    """The first change of leader between two branches that both go on; a continuous onset is no jump."""
    high, after = 0.0, {}  # type: ignore[var-annotated]
    for (low, before), (high, after) in itertools.pairwise(_potentials(phases)):
        poor, leader = (max(found, key=found.__getitem__) for found in (before, after))
        if poor is not leader and poor in after and leader in before:
            rivals = [b for b in before if b in after and b is not poor]

            def lead(log_alpha: np.ndarray, _: Any = None, poor: Branch = poor, rivals: Any = rivals) -> np.ndarray:
                own, *others = (BranchInDoubles(b, np.exp(log_alpha)).rough("potential") for b in (poor, *rivals))
                return own - np.max(others, axis=0)

            bracket = np.array([low]), np.array([high])
            at = bracketed(lead, bracket, (lead(bracket[0]), lead(bracket[1])), 1e-6)
            return poor, max(rivals, key=lambda b: BranchInDoubles(b, np.exp(at)).rough("potential")[0]), float(at[0])
        if poor is not leader and not isinstance(poor.ends[1], Bifurcation):
            raise PrecisionError("the equilibrium changes too near the end of a branch to be located")
    if len(after) > 1:
        informed = max(after, key=lambda b: BranchInDoubles(b, np.exp([high])).rough("overlap")[0])
        if after[informed] < max(after.values()):
            raise PrecisionError(f"there is no jump below alpha = {np.exp(high):.3g}, but there may be one beyond")
    _require_one_length(phases, np.inf)
    raise NoSolution("the equilibrium of this model has no jump")


def _require_one_length(phases: Phases, log_alpha: float) -> None:
    if np.log(phases.other_length) < log_alpha:
        raise PrecisionError(
            f"near alpha = {phases.other_length:.2g} the students of zero overlap jump in length, "
            "to a branch that could not be traced"
        )


def _potentials(phases: Phases) -> Iterator[tuple[float, dict[Branch, float]]]:
    """The potential of each stable branch, at a few values of ln alpha between the ends of branches."""
    stable = [branch for branch in phases.branches if branch.stable]
    ends = sorted({end for b in stable for end in (b.low, b.high) if abs(end) < LARGEST_LOG_ALPHA}) or [0.0]
    beyond = max(ends) + np.array([1, 3, 7, 15])  # in stages, since a crossing may come before doubles fail
    for low, high in itertools.pairwise([min(ends) - 15, *ends, *beyond]):
        contenders = [b for b in stable if b.low <= low and high <= b.high]
        if len(contenders) < 2:
            yield from (((low + high) / 2, {branch: 0.0}) for branch in contenders)
            continue
        for inset in np.minimum([10 * NEAR_END, 1e-5, 1e-3], (high - low) / 10):  # doubles may fail beside an end
            grid = np.linspace(low + inset, high - inset, 4)
            potentials = np.array([BranchInDoubles(b, np.exp(grid)).rough("potential") for b in contenders])
            if not np.isnan(potentials).any():
                break
        else:
            raise PrecisionError("the branches could not be compared")
        for at, column in zip(grid, potentials.T, strict=True):
            yield float(at), dict(zip(contenders, column, strict=True))


class Spinodal(Point):
    """Where the poor branch ends, at a fold or by losing its stability with no branch to go on to."""

    def __init__(self, phases: Phases) -> None:
        stable = [branch for branch in phases.branches if branch.stable and not branch.detached and branch.ends[1]]
        continued = {id(branch.ends[0]) for branch in phases.branches if branch.stable}
        ending = [b for b in stable if not (isinstance(b.ends[1], Bifurcation) and id(b.ends[1]) in continued)]
        _require_one_length(phases, ending[0].high if ending else np.inf)
        if not ending:
            raise NoSolution("the poor branch of this model never ends, so it has no spinodal")
        self.poor, self._end = ending[0], ending[0].ends[1]
        self._on_curve = self.poor.system is self._end.system
        high = self.poor.high
        self.point = (
            self._end.point if self._on_curve else np.append(high, BranchInDoubles(self.poor, np.exp([high])).x[0])
        )

    def refined(self, plain: Digits) -> np.ndarray | None:
        x = self._end.refined(plain)
        if self._on_curve or x is None:
            return x
        equations = self.poor.equations(lambda arithmetic: arithmetic.function("exp")(x[:1]))
        rest = newton.ManyDigits(equations, self.point[1:])(plain)
        return None if rest is None else np.concatenate([x[:1], rest])

    def double(self, name: str) -> float:
        """Alpha is stationary at a fold, so a fold located in doubles gives it in full, though not the unknowns."""
        if name != "alpha" or not self._on_curve or self._end.error > 1e-7:
            return np.nan
        direction = self._end.direction

        def across(arithmetic: Arithmetic, rows: np.ndarray, x: Columns) -> list[Any]:
            return [*on_curve(self.poor.system, arithmetic, x), (np.column_stack(x[1:]) - self.point[1:]) @ direction]

        with np.errstate(all="ignore"):
            if len(direction) == 1:
                tracked = Tracked(FLOATS)
                (residual,) = on_curve(self.poor.system, tracked, [tracked.rounded(x, 0) for x in self.point[:, None]])
                if residual.error[0] < FLOAT_TOLERANCE:
                    return float(np.exp(self.point[0] + residual.value[0]))
            x = newton.ManyDigits(across, self.point, newton.inverse_at(across, self.point))(digits_arithmetic(22))
        return np.nan if x is None else float(np.exp(float(x[0])))
