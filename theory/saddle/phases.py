"""The phases of one model: which branches exist at an alpha, which is the equilibrium, and where that changes."""

import functools
from typing import Any

import numpy as np
import sympy
from sympy import S

from ..core.arithmetic.confirm import confirmed
from ..core.errors import NoSolution, PrecisionError
from ..replica.ensembles.hats import HatForm
from ..replica.ensembles.near_prior import survey
from ..replica.ensembles.zero_overlap_norms import Norms
from .branches import Branch
from .continuation import unsaturated
from .states import BranchInDoubles, State
from .system import System

DISCONNECTED = "the equilibrium lies on a branch that could not be traced"
NEAR_END = 1e-8  # in ln alpha: closer than this to the end of a branch, many digits decide


class Phases:
    """Everything that a saddle point with all its parameters set predicts."""

    def __init__(self, saddle: HatForm) -> None:
        self.saddle = saddle

    @functools.cached_property
    def start(self) -> System:
        """The state at alpha = 0."""
        return self.saddle.start() if self.saddle.start else self.saddle.uninformed()

    @functools.cached_property
    def branches(self) -> list[Branch]:
        """Every branch, from the least informed to the teacher itself."""
        return survey(self.saddle, self.start)

    def floats(self, name: str, loads: np.ndarray) -> np.ndarray:
        """An observable at equilibrium, in doubles; NaN where many digits must decide."""
        values = np.full(len(loads), np.nan)
        for branch, rows in self.equilibria(loads):
            values[rows] = BranchInDoubles(branch, loads[rows]).vouched(name)
        return values

    def rough(self, name: str, loads: np.ndarray) -> np.ndarray:
        """An observable at equilibrium, with no bound on its error."""
        values = np.full(len(loads), np.nan)
        for branch, rows in self.equilibria(loads):
            values[rows] = BranchInDoubles(branch, loads[rows]).rough(name)
        for row in np.nonzero(np.isnan(values))[0]:
            values[row] = self.states(sympy.Rational(repr(float(loads[row]))), stable_only=True)[0].rough(name)
        return values

    def equilibria(self, loads: np.ndarray) -> list[tuple[Branch, np.ndarray]]:
        """Each branch with the rows at which it is plainly the equilibrium."""
        log_alpha = np.log(loads)
        stable = [branch for branch in self.branches if branch.stable]
        exists = np.array([(log_alpha > b.low) & (log_alpha < b.high) for b in stable])
        plain = ~np.any([np.abs(log_alpha - end) < NEAR_END for b in stable for end in (b.low, b.high)], axis=0)
        plain &= exists.any(axis=0) & self._complete(log_alpha)
        potentials = np.where(exists, 0.0, -np.inf)
        contested = plain & ((exists.sum(axis=0) > 1) | self.saddle.maximum | (loads > self.other_length))
        if contested.any():
            for row, branch, rows in zip(potentials, stable, exists & contested, strict=True):
                row[rows] = BranchInDoubles(branch, loads[rows]).rough("potential") if rows.any() else 0
            best = potentials[:, contested].max(axis=0)
            rivals = (potentials[:, contested] > best - 1e-9 * (1 + np.abs(best))).sum(axis=0)
            plain[contested] = (rivals == 1) & self.unbeaten(loads[contested], best)
        winner = np.argmax(potentials, axis=0)
        chosen = [(branch, np.nonzero(plain & (winner == k))[0]) for k, branch in enumerate(stable)]
        return [(branch, rows) for branch, rows in chosen if rows.size]

    def unbeaten(self, loads: np.ndarray, potentials: Any) -> np.ndarray:
        """False where some point of a grid of hats has a higher potential, so that a branch was missed."""
        found = loads <= self.other_length
        if self._norms and not found.all():
            found |= self._norms.highest(loads) < potentials
        if self.saddle.maximum:
            offsets, slopes = self._lower_bounds
            found &= np.array([np.max(offsets + slopes * load) for load in loads]) < potentials + 1e-7 * (1 + loads)
        return found

    @functools.cached_property
    def other_length(self) -> float:
        """The alpha from which the best student of zero overlap may have a length that no branch follows."""
        return self._norms.jump() if self._norms else np.inf

    @functools.cached_property
    def _norms(self) -> Norms | None:
        length = self.saddle.length
        return Norms.on(self.saddle.uninformed(length)) if length and self.branches[0].uninformed else None

    @functools.cached_property
    def _lower_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.log(self.saddle.smallest_hat) + np.linspace(12, 22, 21)
        grid = [axis.ravel() for axis in np.meshgrid(sizes, np.sinh(np.linspace(-2, 2, 33)))]
        found = []
        for system in map(self.saddle.system, (1,) if self.saddle.mirrored else (1, -1)):
            lines = np.column_stack(system.lines(grid))
            with np.errstate(all="ignore"):
                # Where all weights but zero have underflowed, the angle is 0/0.
                sound = unsaturated(self.saddle, system, np.column_stack([lines[:, 0], *grid]))
            found.append(lines[sound & np.isfinite(lines).all(axis=1)])
        offsets, slopes = np.vstack(found).T
        return offsets, slopes

    @functools.cached_property
    def _known(self) -> tuple[float, float]:
        """The range of ln alpha outside which the equilibrium may be on a branch that was lost while it led."""
        stable, low, high = [branch for branch in self.branches if branch.stable], -np.inf, np.inf

        def leads(branch: Branch, at: float) -> bool:
            own, *rivals = (
                BranchInDoubles(b, np.exp([at])).rough("potential")[0]
                for b in (branch, *(b for b in stable if b is not branch and b.low < at < b.high))
            )
            return not any(rival > own for rival in rivals)

        for branch in stable:
            if branch.ends[1] is None and branch.high < np.inf and leads(branch, branch.high - NEAR_END):
                high = min(high, branch.high)
            if branch.detached and branch.ends[0] is None and leads(branch, branch.low + NEAR_END):
                low = max(low, branch.low)
        return low, high

    def _complete(self, log_alpha: np.ndarray) -> np.ndarray:
        low, high = self._known
        return (log_alpha > low) & (log_alpha < high)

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
        in_doubt = self.saddle.maximum or float(load) > self.other_length
        if in_doubt and not self.unbeaten(np.exp(log_alpha), best.rough("potential"))[0]:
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
