"""The solutions at one exact control. What doubles cannot decide, as beside an onset, many digits do."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np
import sympy

from ...core.arithmetic import FLOATS, Array, Digits, Tracked, digits_arithmetic
from ...core.compiler.values import numbers
from ...core.errors import NoSolution, PrecisionError
from ...core.solvers import newton
from ..branches import Branch
from ..history import distance
from ..phases import better
from ..system import digits_written
from .faces import Box, Face, Pin
from .scan import Scan, Solution, described, is_same, placed
from .stability import inward_coordinate, judged


@np.errstate(all="ignore")
def decided(box: Box, value: sympy.Expr, digits: int) -> list[Solution]:
    """Every solution, the equilibrium first. Raises if the search cannot vouch for that."""
    for fineness in (1, 3):
        scan = Scan(box, np.array([float(value)]), fineness)
        if (v := scan.unreal[0]) is not None:
            what = "the equations are" if box.potential is None else "the potential is"
            raise ValueError(f"{what} not real at {_shown(box, v)}, with {box.control.symbol} = {float(value):g}")
        leader = scan.plain(0)
        if leader := leader if leader and not leader.touching else _Closer(scan, value, digits).leader():
            others = [x for x in scan.found[0] if x is not leader and x.listed and not scan.is_shadowed(0, x)]
            others = [x for x in others if x.certain or not _is_echo(scan, x)]
            for solution in others:
                solution.stable &= solution.certain
            others.sort(key=lambda x: (not x.stable, -scan.sense * x.potential))
            return [_centred(solution, value) for solution in (leader, *others)]
    _refuse(scan)


def _is_echo(scan: Scan, solution: Solution) -> bool:
    """Beside a multiple root the slopes are lost in rounding, and Newton's method stops anywhere."""
    rivals = (x for x in scan.found[0] if len(x.face.free) < len(solution.face.free))
    return solution in scan.found[0] and any(distance(x.shares, solution.shares) < 1e-4 for x in rivals)


def _centred(solution: Solution, value: sympy.Expr) -> Solution:
    """An unknown may vanish at this one control, as when that is a field. No digit of a zero could be confirmed."""
    face, box = solution.face, solution.face.box
    centres = [float(x.share.xreplace(x.at_value(at))) for x, at in zip(box.axes, box.centres, strict=True)]
    near = [k for k in face.free if abs(solution.shares[k] - centres[k]) < 1e-9 and box.centres[k] == 0]
    held = box.face(tuple(Pin.CENTRE if k in near else pin for k, pin in enumerate(face.pins)))
    if near and not solution.lost and all(held.slope(k).xreplace({box.control.symbol: value}) == 0 for k in near):
        solution.face, solution.x = held, placed(held, face, solution.x, {})
    return solution


def _refuse(scan: Scan) -> NoReturn:
    if scan.sense and (v := _runaway(scan)) is not None:
        raise NoSolution(f"the potential is unbounded near {_shown(scan.box, v)}")
    if not scan.sense and scan.settled(0) == [] and not scan.rough and np.mean(np.array(scan.grid.signs) == 0) < 0.01:
        raise NoSolution("no stable solution of the equations was found within the ranges")
    raise PrecisionError("the search found no solution that it can vouch for as the equilibrium")


def _shown(box: Box, v: np.ndarray) -> str:
    """A point, with an unknown that is very near to an end shown at that end."""
    values = box.inside.evaluate(tuple(axis.symbol for axis in box.axes), FLOATS, np.ones(1), v[:, None])
    texts = (
        x.end(int(np.sign(u))) if abs(u) > 8 else f"{at[0]:.3g}" for x, u, at in zip(box.axes, v, values, strict=True)
    )
    return ", ".join(f"{axis.symbol} = {text}" for axis, text in zip(box.axes, texts, strict=True))


def _overflows(scan: Scan, v: np.ndarray) -> bool:
    """Whether an infinite potential is only an overflow of one of its parts."""
    plain = digits_arithmetic(20)
    return bool(
        abs(scan.box.inside.read("potential", plain, plain.array(scan.controls), plain.array(v[:, None]))[0]) < 1e100
    )


def _runaway(scan: Scan) -> np.ndarray | None:
    """The best point of the grid, if the potential improves from there at a rate that does not fall off."""
    heights, points = scan.grid.heights(0)
    best = points[np.argmax(np.nan_to_num(heights, nan=-np.inf))]

    def along(k: int, v: np.ndarray) -> np.ndarray:
        line = np.where(np.arange(len(best)) == k, v[:, None], best)
        found = scan.box.inside.read("potential", FLOATS, np.full(len(v), scan.controls[0]), line.T)
        return np.nan_to_num(scan.box.axes[k].sense * found, nan=-np.inf, posinf=np.inf)

    for k, axis in enumerate(scan.box.axes):
        if abs(best[k]) > 8:
            tops = list(along(k, axis.v_at(FLOATS, np.sign(best[k]) * np.array([14.0, 22, 30]))))
        else:  # close in on a pole inside the range
            tops, ends = [], scan.grid.nodes[k][[0, -1]]
            for spacing in np.diff(scan.grid.nodes[k]).max() / 15.0 ** np.arange(9):
                found = along(k, v := np.clip(best[k] + np.linspace(-spacing, spacing, 41), *ends))
                best[k] = v[np.argmax(found)]
                tops.append(found.max())
            tops = tops[::4]
        if np.inf in tops and not _overflows(scan, best):
            return best
        if 0 < (tops[1] - tops[0]) / 2 < tops[2] - tops[1] < np.inf:
            return best
    return None


class _Closer:
    """A second look at one control, with as many digits as it takes to tell it from any special value."""

    def __init__(self, scan: Scan, value: sympy.Expr, digits: int) -> None:
        self.scan, self.box, self.value = scan, scan.box, value
        self.digits = max(40, digits + 20) + 3 * max(digits_written(value), scan.box.written)
        self._judged: dict[Solution, float] = {}  # with the depth of its smallest margin

    def leader(self) -> Solution | None:
        scan, best = self.scan, None
        for step in (None, self._in_doubles, self._from_rough_roots, self._in_digits):
            if step:
                step(best)
            for solution in (x for x in scan.contenders(0) if x.touching):
                self._judge(solution)
            while doubtful := scan.doubtful(0, next((x for x in scan.contenders(0) if x.certain), None)):
                self._judge(doubtful[0])
            found = [x for x in scan.contenders(0) if not x.endless]
            best = functools.reduce(self._better, found) if found else None
            if best and scan.sound(0, best) and not scan.unexplained(0, best):
                return best
        return None

    def _better(self, one: Solution, other: Solution) -> Solution:
        first = one.state(self.value)
        return one if not self.scan.sense or better(first, other.state(self.value), self.scan.sense) is first else other

    def _control(self, plain: Digits) -> Array:
        return np.array(numbers([self.value], plain), dtype=object)

    def _solved(self, face: Face, x: Array, plain: Digits) -> Array | None:
        return newton.ManyDigits(Branch(face.system, True).equations(self._control), x)(plain)  # type: ignore[arg-type]

    def _judge(self, solution: Solution) -> None:
        if solution in self._judged:
            return
        plain = digits_arithmetic(max(self.digits, solution.lost + 15))
        if (x := self._solved(solution.face, solution.x, plain)) is None:
            if _is_echo(self.scan, solution):
                return self.scan.found[0].remove(solution)
            raise PrecisionError("the control is too near a point at which solutions meet to tell which is stable")
        verdict = judged(solution.face, plain, self._control(plain), x[None, :])
        solution.take(verdict, 0)
        if not solution.certain:
            raise PrecisionError("the potential is too flat here to tell whether a solution is stable")
        solution.stable = solution.stable and self.scan.is_lowest(0, solution)
        self._judged[solution] = -float(plain.ctx.log(min(abs(verdict.margins[0]))))

    def _unstable(self, best: Solution | None) -> list[Solution]:
        found = [x for x in self.scan.found[0] if not (x.stable or x.outside or self.scan.below(x, best))]
        return sorted(found, key=lambda x: -self.scan.sense * np.nan_to_num(x.potential))

    def _in_doubles(self, best: Solution | None) -> None:
        """Start from the point that does best, which may be on a narrow peak, and from beside unstable solutions."""
        scan = self.scan
        seeds = [seed for solution in self._unstable(best) for seed in self._near(solution, (3, 5, 7, 9, 12))]
        floor = -scan.sense * 1e300 if best is None else best.potential
        if scan.sense and (point := scan.beaten(0, floor, 0)) is not None:
            seeds += [(self.box.inside, point + shift) for shift in (0, -0.1, 0.1, -0.01, 0.01)]
        for face in dict.fromkeys(face for face, _ in seeds):
            own = np.array([x for other, x in seeds if other is face], dtype=float)
            scan.add([(face, np.zeros(len(own), dtype=int), own.reshape(len(own), -1))])

    def _from_rough_roots(self, best: Solution | None) -> None:
        """Of those that doubles could not pin down, the ones that are not on the way to a face."""
        rough = {(face, *np.round(x, 2)): x for face, _, x in self.scan.rough if np.abs(x).max() < 6}
        for (face, *_), x in list(rough.items())[:4]:
            self._add(face, x)

    def _in_digits(self, best: Solution | None) -> None:
        """Just past an onset the new solution is too near to the old one for doubles."""
        for solution in self._unstable(best):
            self._judge(solution)
            depth = self._judged.get(solution, 0)
            for face, seed in (*solution.seeds(), *self._near(solution, (depth / 2, depth) if depth > 6 else ())):
                if (new := self._add(face, seed)) and new.stable:
                    if self.scan.sense and self.scan.sound(0, new) and not self.scan.unexplained(0, new):
                        return
                    break

    def _near(self, solution: Solution, depths: Sequence[float]) -> Iterator[tuple[Face, Array]]:
        """Seeds at these depths from a solution: off its face in each way, or along its softest direction."""
        face = solution.face
        ways = [(0, 1, -1) if face.pins[k] is Pin.CENTRE else (0, -face.pins[k].value) for k in face.held]
        for depth, way in itertools.product(depths, sorted(itertools.product(*ways), key=np.count_nonzero)[1:]):
            places = {k: float(inward_coordinate(face, k, s, depth)) for k, s in zip(face.held, way, strict=True) if s}
            if inner := self.box.solvable(face.released(*places).pins):
                yield inner, placed(inner, face, solution.x, places)
        if face.free:
            equations, x = Branch(face.system, True).equations(lambda _: self.scan.controls), solution.x.astype(float)
            _, (jacobian,) = newton.linearised(equations, np.zeros(1, dtype=int), x[None, :], 1e-5, central=True)
            if np.isfinite(jacobian).all():
                soft = np.linalg.svd(jacobian)[2][-1]
                yield from ((face, solution.x + soft * (s * 3 * np.exp(-depth))) for depth in depths for s in (1, -1))

    def _add(self, face: Face, seed: Array) -> Solution | None:
        """The equations may cancel to the square of the distance from a face, which takes more digits still."""
        depth = 4 * np.sinh(np.abs(seed.astype(float)).max(initial=0) / 4)
        plain = digits_arithmetic(self.digits + int(min(depth, 2 * self.digits)))
        if (x := self._solved(face, seed, plain)) is None:
            return None
        tracked, system = Tracked(plain), face.system
        for shift in np.eye(len(x), dtype=int) * plain.eps**0.45:  # a root of rounding noise has no certain slope
            columns = list(map(tracked.rounded, (x + shift)[:, None]))
            found = system.evaluate(system.residuals, tracked, tracked.rounded(self._control(plain)), columns)
            if not any(ball.sign()[0] for ball in found):
                return None
        (solution,) = described(face, self.scan.controls, x.astype(float)[None, :])
        solution.x, solution.lost = x, plain.digits - 15
        try:
            self._judge(solution)
        except PrecisionError:
            return None
        if any(x.stable == solution.stable and is_same(solution, x) for x in self.scan.found[0]):
            return None
        self.scan.found[0].append(solution)
        return solution
