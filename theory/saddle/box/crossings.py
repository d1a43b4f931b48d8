"""Two more ways for a branch to end: its stability changes, or it runs into a face."""

from dataclasses import dataclass, field

import numpy as np

from ...core.arithmetic import FLOATS, Array, Digits, digits_arithmetic
from ...core.solvers import newton
from ...core.solvers.roots import bracketed
from ..branches import Branch
from ..ends import End, held
from ..states import BranchInDoubles
from .faces import Face, Pin
from .stability import margins


@dataclass(eq=False)
class Crossing(End):
    """Where one margin of stability passes through zero, along a branch that goes on.

    Another branch crosses there, so the equations may be singular. The point is therefore interpolated between two
    solutions on either side of it, which close in as the precision rises.
    """

    system: Face
    branch: Branch
    margin: tuple[int, int]  # the unknown, and the side to which it leaves a centre
    joins = rough = True
    _known: dict[int, tuple[Array, Array]] = field(default_factory=dict)  # by digits: the point, and the branch's slope

    @staticmethod
    def between(branch: Branch, face: Face, low: float, high: float) -> "Crossing | None":
        def read(at: np.ndarray, side: int) -> np.ndarray:
            return margins(face, FLOATS, face.control.value(FLOATS, at), _unknowns(branch, at), side)

        sides = (1, -1) if Pin.CENTRE in face.pins else (1,)
        found = {(k, side): pair for side in sides for k, pair in enumerate(read(np.array([low, high]), side).T)}
        turning = [key for key, pair in found.items() if pair[0] * pair[1] < 0]
        if not turning:
            return None
        k, side = min(turning, key=lambda key: np.abs(found[key]).max())  # a later pivot may pass through a pole
        bracket, values = (np.array([low]), np.array([high])), (found[k, side][:1], found[k, side][1:])
        at = bracketed(lambda at, _: read(at, side)[:, k], bracket, values, 1e-7)
        return Crossing(face, np.append(at, _unknowns(branch, at)), branch, (k, side)) if np.isfinite(at[0]) else None

    def refined(self, plain: Digits) -> Array | None:
        if not self._known:
            ahead, behind = _unknowns(self.branch, self.point[0] + np.array([1e-3, -1e-3]))
            start = np.append(self.point[0], (ahead + behind) / 2)
            self._known[5] = start, np.append(1, (ahead - behind) / 2e-3)
        for _ in range(30):
            if plain.digits in self._known:  # each precision has its own pass, so that two can confirm one another
                return plain.array(self._known[plain.digits][0])
            reached = max(self._known)
            point, slope = self._known[reached]
            wanted = min(int(1.7 * reached), plain.digits)
            fine = digits_arithmetic(5 * wanted // 2 + 3)
            gap = fine.number(10) ** (-wanted / 2 - 0.5)
            sides = [self._solved(fine.array(point) + fine.array(slope) * (gap * side), fine) for side in (1, -1)]
            if sides[0] is None or sides[1] is None or sides[0][-1] == sides[1][-1]:
                return None
            middle, rate = (sides[0] + sides[1]) / 2, (sides[0] - sides[1]) / (2 * gap)
            shift = -middle[-1] / rate[-1]
            if not abs(shift) < 1e-3:
                return None
            # Beyond the two solutions, the error is set by the shift and not by their gap.
            gained = wanted if abs(shift) <= 3 * gap else min(reached, int(-2 * fine.ctx.log10(abs(shift))))
            if gained < wanted:
                self._known = {digits: x for digits, x in self._known.items() if digits < gained}
            self._known[gained] = (middle + rate * shift)[:-1], rate[:-1]
        return None

    def _solved(self, near: Array, plain: Digits) -> Array | None:
        """The point of the branch at this control, followed by its margin."""
        control, (k, side) = self.system.control.value(plain, near[:1]), self.margin
        x = newton.ManyDigits(self.branch.equations(lambda _: control), near[1:])(plain)
        if x is None:
            return None
        return np.concatenate([near[:1], x, margins(self.system, plain, control, x[None, :], side)[:, k]])


def _unknowns(branch: Branch, at: np.ndarray) -> np.ndarray:
    """Solved where doubles can, and else interpolated."""
    x, guess = BranchInDoubles.at(branch, at).x, branch.guess(at)
    return np.where(np.abs(x - guess) < 0.05, x, guess)


@dataclass(eq=False)
class Edge(End):
    """Where a curve reaches a face on which no branch takes over. The unknown at `index` runs off there."""

    index: int
    rough = runs_off = True

    def refined(self, plain: Digits) -> Array | None:
        start = self.point.copy()
        start[self.index] = np.sign(start[self.index]) * 4 * np.arcsinh(0.58 * (plain.digits + 2))
        return held(self.system, start, self.index, plain, 3)
