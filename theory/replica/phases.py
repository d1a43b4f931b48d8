"""The phases of one model: which branches exist at an alpha, which is the equilibrium, and where that changes."""

import dataclasses
import functools
from typing import Any

import numpy as np
import sympy
from sympy import S

from ..core.arithmetic import FLOATS
from ..core.digits import confirmed
from ..core.errors import NoSolution, PrecisionError
from . import newton
from .branches import Bifurcation, Branch, cut
from .curve import trace
from .saddle import Saddle, Sheet, vanishes
from .states import State, States

DISCONNECTED = "the equilibrium lies on a branch that is not connected to the prior's, which is not traced"
NEAR_END = 1e-8  # in ln alpha: closer than this to the end of a branch, many digits decide


class Phases:
    """Everything that a saddle point with all its parameters set predicts."""

    def __init__(self, saddle: Saddle) -> None:
        self.saddle = saddle

    @functools.cached_property
    def start(self) -> Sheet:
        """The state at alpha = 0."""
        return self.saddle.start() if self.saddle.start else self.saddle.uninformed()

    @functools.cached_property
    def branches(self) -> list[Branch]:
        """Every branch, from the least informed to the teacher itself."""
        saddle = self.saddle
        if all(drive == 0 for drive in saddle.drives.values()):
            return [Branch(self.start, stable=True)]
        with np.errstate(all="ignore"):
            sheet, points, slope = self._traced()
            found = cut(sheet, points, saddle.convex)
            if slope == 0:
                found = self._from_bifurcation(found, points)
            elif slope < 0:  # the curve comes in from infinite alpha, and zero overlap never loses its stability
                sheet, flat = self._uninformed()
                found[0].high = np.inf
                found.insert(0, Branch(sheet, True, **flat))
            elif not saddle.unbounded:
                found[0].low = -np.inf
        last, rise = found[-1], (points[-1] - points[-2])[0] / np.linalg.norm(points[-1] - points[-2])
        if last.stable and rise > 0.2 and not (saddle.perfect and saddle.cusp):
            last.high = np.inf
        elif not last.stable and rise < -0.2:
            last.low = -np.inf
        if saddle.perfect and (saddle.cusp or not last.stable):
            found.append(Branch(saddle.perfect(), stable=True))
        return found

    def _traced(self) -> tuple[Sheet, np.ndarray, int]:
        """The curve, from so near the prior that alpha goes as a whole power of the first hat; and that power.

        The power is 1 unless a symmetry makes the first drive exactly zero. A nearly symmetric model
        only looks like a symmetric one until the hat is small enough.
        """
        saddle = self.saddle
        if saddle.convex:
            return *trace(saddle), 1
        symmetric = vanishes(self.start.observables[f"drive {next(iter(saddle.drives))}"])
        for _ in range(5):
            sheet, points = trace(saddle)
            slope = (points[1, 0] - points[0, 0]) / (points[1, 1] - points[0, 1])
            if abs(slope - round(slope)) < 0.02 and (round(slope) <= 0 if symmetric else round(slope) == 1):
                return sheet, points, round(slope)
            saddle = dataclasses.replace(saddle, smallest_hat=saddle.smallest_hat * 1e-4)
        raise PrecisionError("the model is too nearly symmetric for its solutions to be followed from the prior")

    def _from_bifurcation(self, found: list[Branch], points: np.ndarray) -> list[Branch]:
        """Where the labels say nothing at first order, zero overlap is a solution at every alpha."""
        steps, rises = np.diff(points[:3, 1]), np.diff(points[:3, 0])
        power = (
            max(round(np.log(rises[1] / rises[0] * steps[0] / steps[1]) / steps.mean()), 1) if rises.prod() > 0 else 1
        )
        slope = (points[1] - points[0]) / steps[0]
        slope[0] = power * rises[0] / np.expm1(power * steps[0])
        fork, first = Bifurcation(found[0].sheet, points[0], slope, power), found[0]
        traced_guess, edge = first.guess, points[0, 0]

        def guess(log_alpha: np.ndarray) -> np.ndarray:
            untraced = np.abs(log_alpha - fork.log_alpha) < abs(edge - fork.log_alpha)
            return np.where(untraced[:, None], fork.near(log_alpha - fork.log_alpha), traced_guess(log_alpha))

        first.guess = guess
        if first.stable:
            first.low, first.ends = fork.log_alpha, (fork, first.ends[1])
        else:
            first.high, first.ends = fork.log_alpha, (first.ends[0], fork)
        sheet, flat = self._uninformed()
        before = Branch(sheet, True, high=fork.log_alpha, ends=(None, fork), **flat)
        return [before, Branch(sheet, False, low=fork.log_alpha, ends=(fork, None), **flat), *found]

    def _uninformed(self) -> tuple[Sheet, dict[str, Any]]:
        free = next((hat for hat in self.saddle.signed if hat in self.saddle.drives), None)
        if free is None:
            return self.start, {}
        sheet, grid = self.saddle.uninformed(free), np.arange(-8, 16, 0.5)
        table, branch = [np.zeros((1, 1))], Branch(sheet, True)
        for log_alpha in grid:
            x, _, distance = newton.in_doubles(branch.equations(lambda _, at=log_alpha: np.exp([at])), table[-1], 1e-8)  # type: ignore[misc]
            table.append(x if distance[0] < 1e-6 else table[-1])
        return sheet, {"guess": lambda log_alpha: np.interp(log_alpha, grid, np.ravel(table[1:])).reshape(-1, 1)}

    def floats(self, name: str, loads: np.ndarray) -> np.ndarray:
        """An observable at equilibrium, in doubles; NaN where many digits must decide."""
        values = np.full(len(loads), np.nan)
        for branch, rows in self.equilibria(loads):
            values[rows] = States(branch, loads[rows]).vouched(name)
        return values

    def rough(self, name: str, loads: np.ndarray) -> np.ndarray:
        """An observable at equilibrium, with no bound on its error."""
        values = np.full(len(loads), np.nan)
        for branch, rows in self.equilibria(loads):
            values[rows] = States(branch, loads[rows]).rough(name)
        for row in np.nonzero(np.isnan(values))[0]:
            values[row] = self.states(sympy.Rational(str(loads[row])), stable_only=True)[0].rough(name)
        return values

    def equilibria(self, loads: np.ndarray) -> list[tuple[Branch, np.ndarray]]:
        """Each branch with the rows at which it is plainly the equilibrium."""
        log_alpha = np.log(loads)
        stable = [branch for branch in self.branches if branch.stable]
        exists = np.array([(log_alpha > b.low) & (log_alpha < b.high) for b in stable])
        plain = ~np.any([np.abs(log_alpha - end) < NEAR_END for b in stable for end in (b.low, b.high)], axis=0)
        plain &= exists.any(axis=0) & self._complete(log_alpha)
        potentials = np.where(exists, 0.0, -np.inf)
        contested = plain & ((exists.sum(axis=0) > 1) | self.saddle.maximum)
        if contested.any():
            for row, branch, rows in zip(potentials, stable, exists & contested, strict=True):
                row[rows] = States(branch, loads[rows]).rough("potential") if rows.any() else 0
            best = potentials[:, contested].max(axis=0)
            rivals = (potentials[:, contested] > best - 1e-9 * (1 + np.abs(best))).sum(axis=0)
            plain[contested] = (rivals == 1) & self.unbeaten(loads[contested], best)
        winner = np.argmax(potentials, axis=0)
        chosen = [(branch, np.nonzero(plain & (winner == k))[0]) for k, branch in enumerate(stable)]
        return [(branch, rows) for branch, rows in chosen if rows.size]

    def unbeaten(self, loads: np.ndarray, potentials: Any) -> np.ndarray:
        """False where some point of a grid of hats has a higher potential, so that a branch was missed."""
        if not self.saddle.maximum:
            return np.ones(len(loads), dtype=bool)
        offsets, slopes = self._lower_bounds
        bounds = np.array([np.max(offsets + slopes * load) for load in loads])
        return bounds < potentials + 1e-7 * (1 + loads)

    @functools.cached_property
    def _lower_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        sheet, sizes = self.saddle.sheet(1), np.log(self.saddle.smallest_hat) + np.linspace(12, 22, 21)
        grid = [axis.ravel() for axis in np.meshgrid(sizes, np.sinh(np.linspace(-2, 2, 33)))]
        with np.errstate(all="ignore"):
            one, two = (
                sheet.evaluate((sheet.observables["potential"],), FLOATS, grid[0] * 0 + k, grid)[0] for k in (1, 2)
            )
        sound = np.isfinite(one + two)
        return (2 * one - two)[sound], (two - one)[sound]

    def _complete(self, log_alpha: np.ndarray) -> np.ndarray:
        """False beyond where a rising branch was lost, unless the teacher had already overtaken it."""
        lost = [b for b in self.branches if b.stable and b.ends[1] is None and b.high < np.inf]
        if not lost:
            return np.ones(len(log_alpha), dtype=bool)
        at = np.exp([lost[0].high - NEAR_END])
        overtaken = lost[0] is not self.branches[-1] and States(self.branches[-1], at).rough("potential") > States(
            lost[0], at
        ).rough("potential")
        return (log_alpha < lost[0].high) | overtaken

    def states(self, load: sympy.Expr, stable_only: bool = False) -> list[State]:
        """The solutions at an exact alpha, equilibrium first."""
        if load == 0:
            if self.saddle.unbounded:
                raise NoSolution(self.saddle.unbounded)
            return [State(Branch(self.start, stable=True), load)]
        if load is S.Infinity:
            if not self.saddle.limit:
                raise PrecisionError("the limit alpha = oo is not known for this ensemble")
            return [State(Branch(self.saddle.limit(), stable=True), load)]
        log_alpha = np.log([float(load)])
        found = [state for b in self.branches if (b.stable or not stable_only) and (state := self._on(b, load))]
        stable = [state for state in found if state.branch.stable]
        if not stable and self.saddle.unbounded and log_alpha[0] <= self.branches[0].low:
            raise NoSolution(self.saddle.unbounded)
        if not stable or not self._complete(log_alpha)[0]:
            raise PrecisionError("the solution of the saddle-point equations could not be followed to this alpha")
        best = functools.reduce(_higher, stable)
        if self.saddle.maximum and not self.unbeaten(np.exp(log_alpha), best.rough("potential"))[0]:
            raise PrecisionError(DISCONNECTED)
        return [best, *(state for state in found if state is not best)]

    def _on(self, branch: Branch, load: sympy.Expr) -> State | None:
        log_alpha = float(np.log(float(load)))
        for side, edge, end in zip((1, -1), (branch.low, branch.high), branch.ends, strict=True):
            if end is not None and abs(log_alpha - edge) < NEAR_END:
                return State.beside(branch, load, end, side)
        return State(branch, load) if branch.low < log_alpha < branch.high else None


def _higher(first: State, second: State) -> State:
    """The state of larger potential; at a tie, the one that was the equilibrium at smaller alpha."""
    a, b = (state.rough("potential") for state in (first, second))
    if abs(a - b) > 1e-9 * (1 + abs(a)):
        return first if a > b else second
    try:
        gap = confirmed(
            lambda plain: first.at(plain, "potential") - second.at(plain, "potential"), 3, max_extra=first.extra
        )
    except PrecisionError:
        if np.isnan(a - b):
            raise
        return first
    return first if gap > 0 else second
