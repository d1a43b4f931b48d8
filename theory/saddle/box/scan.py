"""Every solution in a box at given values of the control, and which of them is the equilibrium.

Newton's method starts in each cell of a grid in which the slopes change sign. The answer stands only if no point
of the grid beats it. What doubles cannot decide, as beside an onset, many digits do.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from ...core.arithmetic.backends import FLOATS, Digits, digits_arithmetic
from ...core.arithmetic.ball import Tracked
from ...core.arithmetic.protocol import Array
from ...core.compiler.values import numbers
from ...core.errors import NoSolution, PrecisionError
from ...core.solvers import newton
from ..branches import Branch
from ..phases import better
from ..states import State
from ..system import Columns, digits_written
from .faces import Box, Face, Pin
from .forms import solver_coordinate
from .grid import Grid, descended, nodes
from .stability import Verdict, inward_coordinate, judged

Seeds = tuple[Face, np.ndarray, np.ndarray]  # a face, rows of the batch, and a point for each
_WANDER = 8  # the furthest that Newton's method may go from its seed
_MAX_NODES = 60_000  # in one batch


@dataclass(eq=False)
class Solution:
    """One solution at one control. `x` is in doubles, or in many digits if doubles could not find it."""

    face: Face
    x: Array
    shares: np.ndarray  # how far along its range each unknown is; NaN for an idle one
    potential: float
    error: float  # of the potential
    stable: bool = False
    certain: bool = False
    stationary: bool = True
    endless: bool = False
    lowest: bool = True  # whether its minimum over the minimised unknowns is the global one
    lost: int = 0

    def state(self, value: sympy.Expr) -> State:
        rough = self.x.astype(float)
        branch = Branch(self.face.system, self.stable, guess=lambda at: np.tile(rough, (len(at), 1)))
        return State(branch, value, self.x if self.lost else None, self.lost)

    def take(self, verdict: Verdict, row: int) -> None:
        self.stable, self.certain = bool(verdict.stable[row]), bool(verdict.certain[row])
        self.stationary, self.endless = bool(verdict.stationary[row]), bool(verdict.endless[row])


class Scan:
    """The solutions at a batch of controls, in doubles."""

    @np.errstate(all="ignore")
    def __init__(self, box: Box, controls: np.ndarray, fineness: int = 1) -> None:
        self.box, self.controls, self.grid = box, controls, Grid(box, controls, fineness)
        self.sense = 0 if box.potential is None else max(axis.sense for axis in box.axes)
        self.found: list[list[Solution]] = [[] for _ in controls]
        self.add(sorted(self.grid.seeds(), key=lambda seeds: len(seeds[0].free)))

    @staticmethod
    def batches(box: Box, controls: np.ndarray) -> Iterator[tuple["Scan", int]]:
        """A scan and its row for each control."""
        size = max(_MAX_NODES // int(np.prod([len(axis) for axis in nodes(box)])), 1)
        for start in range(0, len(controls), size):
            scan = Scan(box, controls[start : start + size])
            yield from ((scan, row) for row in range(len(scan.controls)))

    def add(self, seeds: Iterable[Seeds]) -> None:
        """Solve from these seeds, and then from those that the slopes beside each new solution suggest."""
        waiting = list(seeds)
        while waiting:
            face, rows, x = waiting.pop(0)
            rows, new = self._solved(face, rows, x)
            if not new:
                continue
            x = np.array([solution.x for solution in new]).reshape(len(new), -1)
            verdict = judged(face, FLOATS, self.controls[rows], x)
            for i, solution in enumerate(new):
                solution.take(verdict, i)
                solution.lowest = not solution.stable or self.is_lowest(rows[i], solution)
                solution.stable &= solution.lowest
            for k in {k for _, k, _ in verdict.roots}:
                if inner := self.box.solvable(face.released(k).pins):
                    own = [(rows[i], _placed(inner, face, x[i], {k: v})) for i, j, v in verdict.roots if j == k]
                    waiting.append((inner, np.array([row for row, _ in own]), np.array([seed for _, seed in own])))

    def _solved(self, face: Face, rows: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, list[Solution]]:
        system, tracked = face.system, Tracked(FLOATS)

        def near_seed(arithmetic: object, which: np.ndarray, u: Columns) -> Columns:
            near = (np.abs(np.column_stack(u) - seeds[which]) < _WANDER).all(axis=1)
            found = np.full((len(u), len(which)), np.nan)
            if near.any():
                found[:, near] = system.evaluate(
                    system.residuals, FLOATS, self.controls[rows[which[near]]], [x[near] for x in u]
                )
            return found

        x, inverse, distance = newton.in_doubles(near_seed, seeds, 1e-10, 30)
        _, first = np.unique(np.column_stack([rows, np.round(x, 5)]), axis=0, return_index=True)
        first = first[distance[first] < 1e-6]
        rows, x, inverse = rows[first], x[first], inverse[first]
        if not rows.size:
            return rows, []
        control = tracked.rounded(self.controls[rows])
        balls = newton.enclosed(Branch(system, True).equations(lambda _: control), x, inverse)
        sound = np.all([ball.error < 1e-5 for ball in balls], axis=0) | np.zeros(len(rows), dtype=bool)
        kept, new = [], []
        for i, solution in enumerate(described(face, self.controls[rows], x)):
            if (sound[i] or not face.free) and not any(_same(solution, other) for other in self.found[rows[i]]):
                self.found[rows[i]].append(solution)
                kept.append(rows[i])
                new.append(solution)
        return np.array(kept, dtype=int), new

    def is_lowest(self, row: int, solution: Solution) -> bool:
        """Whether the minimum over the minimised unknowns is the global one, as far as a grid can tell."""
        axes = self.box.axes
        inner = [k for k, axis in enumerate(axes) if axis.sense < 0]
        if not inner or self.sense < 0:
            return True
        face, tracked = solution.face.released(*inner), Tracked(FLOATS)
        own = dict(zip(solution.face.free, solution.x.astype(float), strict=True))
        mesh = np.meshgrid(*(self.grid.nodes[k] if k in inner else own[k] for k in face.free))
        control = tracked.rounded(np.full(mesh[0].size, self.controls[row]))
        found = face.read("potential", tracked, control, [tracked.rounded(axis.ravel()) for axis in mesh])
        return not (found.value + 4 * found.error < solution.potential - _slack(solution)).any()

    def contenders(self, row: int) -> list[Solution]:
        """The stable solutions that may be the equilibrium, the preferred one first. Mirror images count once."""
        stable = [x for x in self.found[row] if x.stable and not self._undercut(row, x)]
        stable.sort(key=lambda x: tuple(-np.round(np.nan_to_num(x.shares), 9)))
        if not (stable and self.sense):
            return stable
        best = max(stable, key=lambda x: self.sense * np.nan_to_num(x.potential, nan=-self.sense * np.inf))
        tied = [x for x in stable if not self.sense * (best.potential - x.potential) > _slack(x) + _slack(best)]
        return [x for i, x in enumerate(tied) if not any(self._mirrors(other, x) for other in tied[:i])]

    def _undercut(self, row: int, solution: Solution) -> bool:
        """Whether another solution has the same maximised unknowns and a lower potential."""
        outer = [axis.sense > 0 for axis in self.box.axes]
        return self.sense > 0 and any(
            np.allclose(x.shares[outer], solution.shares[outer], rtol=0, atol=1e-12)
            and not all(outer)
            and x.potential < solution.potential - _slack(x) - _slack(solution)
            for x in self.found[row]
        )

    def _mirrors(self, one: Solution, other: Solution) -> bool:
        images = (0.5 + (one.shares[order] - 0.5) * signs for order, signs in self.box.mirrors)
        return any(np.allclose(image, other.shares, rtol=0, atol=1e-7, equal_nan=True) for image in images)

    @np.errstate(all="ignore")
    def beaten(self, row: int, potential: float, slack: float) -> np.ndarray | None:
        """A point of the box that does better than this potential, if there is one."""
        heights, points = self.grid.heights(row)
        if self.sense < 0:
            (upper,) = descended(self.box.inside, self.controls[row], points, np.inf)[1]
            index = tuple(np.searchsorted(axis, v) for axis, v in zip(self.grid.nodes, points[0], strict=True))
            return points[0] if upper + 8 * self.grid.potential.error[row][index] < potential - slack else None
        rivals = points[heights > potential + slack]
        if not rivals.size:
            return None
        rivals, heights = descended(self.box.inside, self.controls[row], rivals, potential + slack)
        return rivals[np.nanargmax(heights)] if (heights > potential + slack).any() else None

    def settled(self, row: int) -> list[Solution] | None:
        """The contenders, if doubles leave no doubt of them."""
        found = self.contenders(row)
        if not found or found[0].endless or self.doubtful(row, found[0]) or self.grid.unreal(row) is not None:
            return None
        return found if self.sound(row, found[0]) else None

    def plain(self, row: int) -> Solution | None:
        """The equilibrium, or for equations their one stable solution, unless many digits must decide."""
        found = self.settled(row)
        return found[0] if found and len(found) == 1 else None

    def doubtful(self, row: int, leader: Solution | None) -> list[Solution]:
        """The solutions of uncertain stability that would matter."""
        return [x for x in self.found[row] if not x.certain and not self.below(x, leader)]

    def below(self, solution: Solution, leader: Solution | None) -> bool:
        return bool(leader and self.sense * (leader.potential - solution.potential) > _slack(solution) + _slack(leader))

    def sound(self, row: int, leader: Solution) -> bool:
        """Whether neither a point of the grid nor an unstable solution shows that a better one was missed."""
        if not self.sense:
            return True
        if not np.isfinite(leader.potential) or self.beaten(row, leader.potential, _slack(leader)) is not None:
            return False
        higher = (x for x in self.found[row] if self.below(leader, x) and np.isfinite(x.potential))
        return not any(self.sense < 0 or self.is_lowest(row, x) for x in higher)


def described(face: Face, controls: np.ndarray, x: np.ndarray) -> list[Solution]:
    tracked, size = Tracked(FLOATS), len(face.pins)
    shares = np.column_stack(face.evaluate(tuple(face.formula(str(k)) for k in range(size)), FLOATS, controls, x.T))
    values = errors = np.zeros(len(x))
    if face.box.potential is not None:
        ball = face.read("potential", tracked, tracked.rounded(controls), list(map(tracked.rounded, x.T)))
        values, errors = ball.value, np.nan_to_num(ball.error, nan=np.inf)
    return [Solution(face, *row) for row in zip(x, shares, values, errors, strict=True)]


def _slack(solution: Solution) -> float:
    return 1e-13 * abs(solution.potential) + 10 * solution.error if np.isfinite(solution.potential) else 0.0


def _same(new: Solution, old: Solution) -> bool:
    """A free unknown that has found a centre adds nothing to the solution that is held there."""
    if new.face.pins == old.face.pins:
        return bool(np.allclose(new.x.astype(float), old.x.astype(float), rtol=0, atol=1e-4))
    pairs = zip(new.face.pins, old.face.pins, strict=True)
    alike = all(a is b or (a, b) == (Pin.FREE, Pin.CENTRE) for a, b in pairs)
    return alike and bool(np.allclose(new.shares, old.shares, rtol=1e-7, atol=0, equal_nan=True))


def _placed(inner: Face, face: Face, x: Array, moved: dict[int, float]) -> np.ndarray:
    """A point of a face as one of an `inner` face, with coordinates for the unknowns that are released."""
    known = dict(zip(face.free, x.astype(float), strict=True)) | moved
    return np.array([known.get(k, 0.0) for k in inner.free])


@np.errstate(all="ignore")
def decided(box: Box, value: sympy.Expr, digits: int) -> list[Solution]:
    """Every solution at an exact control, the equilibrium first. Raises if the search cannot vouch for it."""
    for fineness in (1, 3):
        scan = Scan(box, np.array([float(value)]), fineness)
        if (v := scan.grid.unreal(0)) is not None:
            what = "the equations are" if box.potential is None else "the potential is"
            raise ValueError(f"{what} not real at {_shown(box, v)}, with {box.control.symbol} = {float(value):g}")
        leader = scan.plain(0) or _Closer(scan, value, digits).leader()
        if leader:
            listed = [x for x in scan.found[0] if x is not leader and (x.stable or x.stationary) and not x.endless]
            for solution in listed:
                solution.stable = solution.stable and solution.certain
            return [leader, *sorted(listed, key=lambda x: (not x.stable, -scan.sense * x.potential))]
    if scan.sense and (v := _runaway(scan)) is not None:
        raise NoSolution(f"the potential is unbounded near {_shown(box, v)}")
    if not scan.sense and all(x.certain for x in scan.found[0]):
        raise NoSolution("no stable solution of the equations was found within the ranges")
    raise PrecisionError("the search found no solution that it can vouch for as the equilibrium")


def _shown(box: Box, v: np.ndarray) -> str:
    """A point, with an unknown that is very near to an end shown at that end."""
    values = (
        axis.end(int(np.sign(u))) if abs(u) > 8 else sympy.N(axis.stretched(axis.depth(sympy.Float(u))), 3)
        for axis, u in zip(box.axes, v, strict=True)
    )
    return ", ".join(f"{axis.symbol} = {x}" for axis, x in zip(box.axes, values, strict=True))


def _runaway(scan: Scan) -> np.ndarray | None:
    """The best point of the grid, if the potential improves from there at a rate that does not fall off."""
    heights, points = scan.grid.heights(0)
    best = points[np.argmax(np.nan_to_num(heights, nan=-np.inf))]
    for k, axis in enumerate(scan.box.axes):
        spacing = np.diff(scan.grid.nodes[k]).max()
        line = np.tile(best, (41, 1))
        if abs(best[k]) > 8:
            line[:, k] = np.sign(best[k]) * solver_coordinate(np.linspace(14, 30, 41))
            found = axis.sense * scan.box.inside.read("potential", FLOATS, np.full(41, scan.controls[0]), line.T)
            rises = np.diff(found[::20])
        else:  # a pole inside the range
            tops = []
            for _ in range(9):
                line[:, k] = best[k] + np.linspace(-spacing, spacing, 41)
                found = axis.sense * scan.box.inside.read("potential", FLOATS, np.full(41, scan.controls[0]), line.T)
                best, spacing = line[np.argmax(np.nan_to_num(found, nan=-np.inf))].copy(), spacing / 15
                tops.append(np.nanmax(found, initial=-np.inf))
            found, rises = np.array(tops), np.diff(tops[::4])
        if (found == np.inf).any() or (rises[0] > 0 and rises[1] > 0.5 * rises[0]):
            return best
    return None


class _Closer:
    """A second look at one control, with as many digits as it takes to tell it from any special value."""

    def __init__(self, scan: Scan, value: sympy.Expr, digits: int) -> None:
        self.scan, self.box, self.value = scan, scan.box, value
        self.written = max(digits_written(value), scan.box.written)
        self.plain: Digits = digits_arithmetic(max(40, digits + 20) + 3 * self.written)
        self.control = np.array(numbers([value], self.plain), dtype=object)
        self._roots: list[tuple[Solution, dict[int, float]]] = []

    def leader(self) -> Solution | None:
        scan = self.scan
        for attempt in range(3):
            while doubtful := scan.doubtful(0, next((x for x in scan.contenders(0) if x.certain), None)):
                for solution in doubtful:
                    self._judge(solution)
                    solution.stable, solution.certain = solution.stable and solution.certain, True
            found = [x for x in scan.contenders(0) if not x.endless]
            best = self._best(found) if found else None
            if best and scan.sound(0, best):
                return best
            if attempt == 0 and scan.sense:
                self._from_the_grid(best)
            elif attempt < 2:
                self._beside_the_unstable(best)
        return best if best and scan.sound(0, best) else None

    def _best(self, found: Sequence[Solution]) -> Solution:
        best = found[0]
        for solution in found[1:] if self.scan.sense else ():
            first = best.state(self.value)
            best = best if better(first, solution.state(self.value), self.scan.sense) is first else solution
        return best

    def _judge(self, solution: Solution) -> None:
        face, plain = solution.face, self.plain
        if (x := self._solved(face, solution.x)) is None:
            raise PrecisionError("the control is too near a point at which solutions meet to tell which is stable")
        verdict = judged(face, plain, self.control, x[None, :])
        solution.take(verdict, 0)
        if not solution.certain and solution.stable is not False:
            raise PrecisionError("the potential is too flat here to tell whether its solution is stable")
        solution.stable = solution.stable and self.scan.is_lowest(0, solution)
        self._roots += [(solution, {k: float(v)}) for _, k, v in verdict.roots]

    def _solved(self, face: Face, x: Array) -> Array | None:
        return newton.ManyDigits(Branch(face.system, True).equations(lambda plain: plain.array(self.control)), x)(
            self.plain
        )

    def _from_the_grid(self, best: Solution | None) -> None:
        """Start again from the point that does best, which may lie on a peak narrower than a cell."""
        scan = self.scan
        floor = -scan.sense * np.inf if best is None else best.potential
        if (point := scan.beaten(0, np.clip(floor, -1e300, 1e300), 0)) is not None:
            shifts = np.array([0, -0.1, 0.1, -0.01, 0.01])[:, None]
            scan.add([(self.box.inside, np.zeros(len(shifts), dtype=int), point + shifts)])

    def _beside_the_unstable(self, best: Solution | None) -> None:
        """Just past an onset the new solution is too near to the old one for a grid, and perhaps for doubles."""
        scan = self.scan
        unstable = [x for x in scan.found[0] if not x.stable and not scan.below(x, best)]
        seeds = [seed for solution in unstable for seed in self._near(solution, (3, 5, 7, 9, 12))]
        known = len(scan.contenders(0)), len(scan.found[0])
        scan.add((face, np.zeros(1, dtype=int), x[None, :]) for face, x in seeds)
        if any(x.stable and x.certain for x in scan.found[0][known[1] :]):
            return
        for solution in unstable:
            if not solution.lost:
                self._judge(solution)
                solution.certain = True
            margins = judged(
                solution.face, self.plain, self.control, self._solved(solution.face, solution.x)[None, :]
            ).margins
            depth = -float(self.plain.ctx.log(min(abs(margins[0]))))
            own = [
                (self.box.solvable(x.face.released(*moved).pins), moved) for x, moved in self._roots if x is solution
            ]
            seeds = [(face, _placed(face, solution.face, solution.x, moved)) for face, moved in own if face]
            for face, seed in (*seeds, *self._near(solution, (depth / 2, depth) if depth > 6 else ())):
                if (new := self._new(face, seed)) and new.stable:
                    break

    def _near(self, solution: Solution, depths: Sequence[float]) -> Iterator[tuple[Face, Array]]:
        """Seeds at these depths from a solution: off its face in each way, or along its softest direction."""
        face, box = solution.face, self.box
        held = [k for k, pin in enumerate(face.pins) if pin in (Pin.LOW, Pin.HIGH, Pin.CENTRE)]
        for depth, count in itertools.product(depths, range(1, len(held) + 1)):
            for moved in itertools.combinations(held, count):
                ways = itertools.product(
                    *((1, -1) if face.pins[k] is Pin.CENTRE else (-face.pins[k].value,) for k in moved)
                )
                if inner := box.solvable(face.released(*moved).pins):
                    for way in ways:
                        places = {
                            k: float(inward_coordinate(face, k, s, depth)) for k, s in zip(moved, way, strict=True)
                        }
                        yield inner, _placed(inner, face, solution.x, places)
        if face.free:
            equations = Branch(face.system, True).equations(lambda _: self.scan.controls)
            _, (jacobian,) = newton.linearised(
                equations, np.zeros(1, dtype=int), solution.x.astype(float)[None, :], 1e-5, central=True
            )
            if np.isfinite(jacobian).all():
                soft = np.linalg.svd(jacobian)[2][-1]
                yield from ((face, solution.x + soft * (s * 3 * np.exp(-depth))) for depth in depths for s in (1, -1))

    def _new(self, face: Face, seed: Array) -> Solution | None:
        x = self._solved(face, seed)
        if x is None:
            return None
        tracked, system = Tracked(self.plain), face.system
        control, gap = tracked.rounded(self.control), self.plain.eps**0.45
        for shift in np.eye(len(x), dtype=int):  # a root of rounding noise has no certain slope
            found = system.evaluate(
                system.residuals, tracked, control, list(map(tracked.rounded, (x + shift * gap)[:, None]))
            )
            if not any(ball.sign()[0] for ball in found):
                return None
        (solution,) = described(face, self.scan.controls, x.astype(float)[None, :])
        solution.x, solution.lost = x, self.plain.digits - 15
        solution.take(judged(face, self.plain, self.control, x[None, :]), 0)
        if not (solution.stable and solution.certain) or any(
            x.stable and _same(solution, x) for x in self.scan.found[0]
        ):
            return None
        solution.stable = self.scan.is_lowest(0, solution)
        self.scan.found[0].append(solution)
        return solution
