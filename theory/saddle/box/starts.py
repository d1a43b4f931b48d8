"""What a box tells the solver. A value comes from a scan at its own control, and an event from the survey."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import sympy
from scipy import special

from ...core import progress
from ...core.arithmetic import FLOATS, Mpf, Numbers, digits_arithmetic
from ...core.errors import NoSolution, PrecisionError
from ...core.results.methods import Exact
from ..branches import Branch
from ..history import distance
from ..starts import Doubt, Leaders, Starts
from ..states import State
from ..system import Quantity
from .constants import as_given
from .crossings import Crossing
from .decision import decided
from .faces import Box, Face
from .scan import Scan, Solution
from .survey import Survey, shares


class Scanned(Starts):
    """With nothing known of the solutions, the ranges are scanned."""

    resolution, spacing = 1e-5, 0.1

    def __init__(self, box: Box, doubts: Sequence[Doubt] = ()) -> None:
        self.box, self.control, self.doubts = box, box.control, doubts
        self.order = [str(k) for k in range(len(box.axes))]
        self.sense = 0 if box.potential is None else max(axis.sense for axis in box.axes)

    @functools.cached_property
    def _survey(self) -> Survey:
        return Survey(self.box)

    @property
    def branches(self) -> list[Branch]:
        with progress.stage("following the solutions"):
            return self._survey.branches

    def stops(self, ends: Sequence[float]) -> list[float]:
        own = self._survey.stops
        return sorted({*own, *(end for end in ends if own[0] < end < own[-1])})

    def states(self, value: sympy.Expr, digits: int) -> list[State]:
        return self._states(value, max(digits, 20))

    @functools.lru_cache(maxsize=256)  # noqa: B019
    def _states(self, value: sympy.Expr, digits: int) -> list[State]:
        return [solution.state(value) for solution in decided(self.box, value, digits)]

    def leaders(self, values: np.ndarray) -> Leaders:
        return self._leaders(values.tobytes())

    @functools.lru_cache(maxsize=16)  # noqa: B019
    def _leaders(self, packed: bytes) -> Leaders:
        values, found = np.frombuffer(packed), dict[Face, dict[int, Solution]]()
        for i, (scan, row) in enumerate(Scan.batches(self.box, values)):
            if best := scan.plain(row):
                found.setdefault(best.face, {})[i] = best
        at = self.control.coordinate(FLOATS, values)
        return [(_tabulated(face, at[list(own)], own), np.array(list(own))) for face, own in found.items()]

    def quantity(self, quantity: Quantity, values: Exact) -> Quantity:
        """It keeps the symbols of the box, and so is compiled once too."""
        if self.box.given and not isinstance(quantity, str):
            quantity = as_given(quantity, values, self.box.given)
        return super().quantity(quantity, values)

    def first(self) -> Branch:
        """Damped iteration starts a little above the middle of the box, so that a symmetry does not hold it."""
        at = self._survey.stops[0]
        self.require_surveyed(at)
        stable = [b for b in self.branches if b.stable and b.low < at < b.high]
        if not stable:
            raise NoSolution(f"no solution is stable at {self.control.shown(at)}, where iteration starts")
        if self.sense and stable[1:]:
            best = decided(self.box, sympy.Rational(float(self.control.value(FLOATS, at))), 20)[0].shares
        else:
            best = _iterated(self.box, at) if stable[1:] else shares(stable[0], at)
        return min(stable, key=lambda b: np.nan_to_num(np.abs(shares(b, at) - best)).max().round(6))

    def unbeaten(self, values: np.ndarray, potentials: Numbers) -> np.ndarray:
        """The other points are a grid over the box, and the solutions that it leads to."""
        found = []
        for (scan, row), own in zip(
            Scan.batches(self.box, values), np.broadcast_to(potentials, len(values)), strict=True
        ):
            slack = 1e-7 * (1 + abs(own))
            rivals = (x for x in scan.contenders(row) if x.certain and self.sense * (x.potential - own) > slack)
            found.append(scan.beaten(row, own, slack) is None and not any(rivals))
        return np.array(found)

    def require_surveyed(self, at: float, potentials: Mapping[Branch, float] | None = None) -> None:
        """Doubles fail at extreme controls. That does not matter if the solutions have stopped moving by then."""
        stops, shown = self._survey.stops, self.control.shown
        if self._survey.doubted < at:
            raise PrecisionError(f"a solution near {shown(self._survey.doubted)} could not be followed")
        for side in (-1, 1) if at > stops[-1] else (-1,):
            if not self._survey.at_rest(side):
                last = shown(stops[-(side > 0)])
                raise PrecisionError(f"the solutions could not be followed {'below' if side < 0 else 'beyond'} {last}")

    def require_continuous(self, before: Branch, after: Branch) -> None:
        """Near a tricritical point the order parameter grows faster than a square root. Then look very closely."""
        end, plain = before.ends[1], digits_arithmetic(32)
        assert isinstance(end, Crossing)
        at, here = end.point[0], shares(end.branch, end.point[0], solved=True)
        # A field too weak for doubles rounds a crossing off.
        sharp = (
            end.margin[0] not in end.system.free or end.refined(digits_arithmetic(13 + self.box.written)) is not None
        )
        for branch, side in ((before, -1), (after, 1)):
            gap = max(1e-5, 2 * abs(at - np.clip(at, *branch.traced)))
            near, far = (distance(shares(branch, at + side * x, solved=True), here) for x in (gap, 16 * gap))
            if sharp and near > 0.33 * far + 1e-9:
                x = end.refined(plain)
                sharp = x is not None and all(
                    self._leads(self.control.value(plain, x[0] + s * 1e-26), here) for s in (1, -1)
                )
        if not sharp:
            where = self.control.shown(at)
            raise PrecisionError(f"near {where} a jump, or a rounding of the onset, is too small to be located")

    def _leads(self, value: Mpf, position: np.ndarray) -> bool:
        try:
            return distance(decided(self.box, sympy.Rational(str(value)), 20)[0].shares, position) < 1e-5
        except PrecisionError:
            return False


def _tabulated(face: Face, at: np.ndarray, solutions: Mapping[int, Solution]) -> Branch:
    """A stand-in for a branch, whose guesses at these coordinates are the solutions themselves."""
    order = np.argsort(at)
    table = np.array([solution.x for solution in solutions.values()]).reshape(len(at), -1)[order]
    return Branch(
        face.system, True, guess=lambda wanted: table[np.searchsorted(at[order], wanted).clip(0, len(at) - 1)]
    )


def _iterated(box: Box, at: float) -> np.ndarray:
    """Where damped iteration of the equations ends, as shares of the ranges."""
    inside, control = box.inside, box.control.value(FLOATS, np.array([at]))
    u, symbols = np.full((len(box.axes), 1), 0.1), tuple(axis.symbol for axis in box.axes)
    for _ in range(300):
        v = [axis.v_at(FLOATS, x) for axis, x in zip(box.axes, u, strict=True)]
        found = np.array(inside.evaluate((*symbols, *box.slopes), FLOATS, control, v))
        moved = found[: len(u)] + 0.3 * found[len(u) :]
        target = np.array([axis.coordinate(FLOATS, x) for axis, x in zip(box.axes, moved, strict=True)])
        u = np.where(np.isfinite(target), target, u + np.sign(found[len(u) :]))
    return special.expit(u[:, 0])
