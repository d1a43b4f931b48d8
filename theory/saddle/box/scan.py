"""Every solution in a box at given values of the control, in doubles.

Newton's method starts in each cell of a grid in which the slopes change sign. An equilibrium stands only if no point
of the grid beats it.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from ...core.arithmetic.backends import FLOATS
from ...core.arithmetic.ball import Tracked
from ...core.arithmetic.protocol import Array
from ...core.solvers import newton
from ..branches import Branch
from ..history import distance
from ..states import State
from ..system import Columns
from .faces import Box, Face, Pin
from .grid import Grid, descended, nodes
from .stability import Root, Verdict, judged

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
    endless: bool = False
    touching: bool = False  # whether it is within rounding of a plain end
    outside: bool = False
    lowest: bool = True  # whether its minimum over the minimised unknowns is the global one
    roots: Sequence[Root] = ()
    spread: float = 0  # the error of `x`
    lost: int = 0

    def state(self, value: sympy.Expr) -> State:
        rough = self.x.astype(float)
        branch = Branch(self.face.system, self.stable, guess=lambda at: np.tile(rough, (len(at), 1)))
        return State(branch, value, self.x if self.lost else None, self.lost)

    def take(self, verdict: Verdict, row: int) -> None:
        self.stable, self.certain = bool(verdict.stable[row]), bool(verdict.certain[row])
        self.endless, self.touching = bool(verdict.endless[row]), bool(verdict.touching[row])
        self.outside, pressed = bool(verdict.outside[row]), np.asarray(verdict.margins[row] > 0, dtype=bool)
        # A root beside the face is stable only if the other unknowns are.
        own = (root for root in verdict.roots if root.row == row)
        self.roots = [x._replace(hidden=x.hidden and all(np.delete(pressed, x.unknown))) for x in own]

    @property
    def listed(self) -> bool:
        """Whether it counts as a solution at all."""
        return self.face.is_solution(self.stable) and not (self.endless or self.outside)

    def seeds(self) -> Iterator[tuple[Face, np.ndarray]]:
        """Where the slopes beside its face suggest another solution."""
        for root in self.roots:
            if inner := self.face.box.solvable(self.face.released(root.unknown).pins):
                yield inner, placed(inner, self.face, self.x, {root.unknown: root.v})


class Scan:
    """The solutions at a batch of controls, in doubles."""

    @np.errstate(all="ignore")
    def __init__(self, box: Box, controls: np.ndarray, fineness: int = 1) -> None:
        self.box, self.controls, self.grid = box, controls, Grid(box, controls, fineness)
        self.sense = 0 if box.potential is None else max(axis.sense for axis in box.axes)
        self.found: list[list[Solution]] = [[] for _ in controls]
        self.rough: list[tuple[Face, int, np.ndarray]] = []  # roots that doubles cannot pin down, each with its row
        self.unreal = [self.grid.unreal(row) for row in range(len(controls))]
        if any(node is None for node in self.unreal):
            self.add(sorted(self.grid.seeds(), key=lambda seeds: len(seeds[0].free)))
            self._look_around()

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
                solution.lowest = (solution.certain and not solution.stable) or self.is_lowest(rows[i], solution)
                solution.stable &= solution.lowest
            further = [(row, *seed) for row, solution in zip(rows, new, strict=True) for seed in solution.seeds()]
            stable = ((row, x) for row, x in zip(rows, new, strict=True) if x.stable and self.sense)
            further += [(row, face, image) for row, x in stable for image in _preferred_images(x)]
            for inner in dict.fromkeys(inner for _, inner, _ in further):
                own = [(row, seed) for row, other, seed in further if other is inner]
                waiting.append((inner, np.array([row for row, _ in own]), np.array([seed for _, seed in own])))

    def _look_around(self) -> None:
        """A cell may hold many solutions. Read the slopes along each axis through the best, at every smaller scale."""
        seen: set[Solution] = set()
        steps = np.geomspace(1e-3, 0.5, 5) if self.box.averaged else np.geomspace(1e-5, 1, 60)
        offsets, tracked = np.append(-steps[::-1], steps), Tracked(FLOATS)
        for _ in range(40):
            best = [(row, x) for row in range(len(self.controls)) for x in self.contenders(row) if x not in seen]
            seen.update(x for _, x in best)
            for face in dict.fromkeys(x.face for _, x in best):
                rows, x = (np.array(part) for part in zip(*((r, x.x) for r, x in best if x.face is face), strict=True))
                control = tracked.rounded(self.controls[rows].repeat(len(offsets)))
                for i, k in enumerate(face.free):
                    lines = x[:, None, :] + np.outer(offsets, np.eye(x.shape[1])[i])
                    columns = list(map(tracked.rounded, lines.reshape(-1, x.shape[1]).T))
                    signs = face.evaluate((face.slope(k),), tracked, control, columns)[0].sign().reshape(len(x), -1)
                    turns = (signs[:, :-1] * signs[:, 1:] < 0) & (offsets[:-1] * offsets[1:] > 0)
                    if turns.any():
                        self.add([(face, rows[np.nonzero(turns)[0]], (lines[:, :-1] + lines[:, 1:])[turns] / 2)])
            if not best:
                return

    def _solved(self, face: Face, rows: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, list[Solution]]:
        system, tracked = face.system, Tracked(FLOATS)

        def near_seed(batch: np.ndarray, arithmetic: object, some: np.ndarray, u: Columns) -> Columns:
            which = batch[some]
            near = (np.abs(np.column_stack(u) - seeds[which]) < _WANDER).all(axis=1)
            found = np.full((len(u), len(which)), np.nan)
            if near.any():
                found[:, near] = system.evaluate(
                    system.residuals, FLOATS, self.controls[rows[which[near]]], [x[near] for x in u]
                )
            return found

        x, inverse, distance = newton.in_doubles(functools.partial(near_seed, np.arange(len(seeds))), seeds, 1e-13, 30)
        for _ in range(4):  # in a narrow well the method stops short, and potentials would be compared unfairly
            if not (short := np.nonzero((distance > 1e-13) & (distance < 1e-6))[0]).size:
                break
            again = newton.in_doubles(functools.partial(near_seed, short), x[short], 1e-13)
            if not (nearer := again[2] < distance[short] / 4).any():
                break
            x[short[nearer]], inverse[short[nearer]], distance[short[nearer]] = (part[nearer] for part in again)
        _, first = np.unique(np.column_stack([rows, np.round(x, 8)]), axis=0, return_index=True)
        self.rough += [(face, rows[i], x[i]) for i in first if 1e-6 <= distance[i] < 1e-3]
        first = first[distance[first] < 1e-6]
        rows, x, inverse = rows[first], x[first], inverse[first]
        if not rows.size:
            return rows, []
        control = tracked.rounded(self.controls[rows])
        balls = newton.enclosed(Branch(system, True).equations(lambda _: control), x, inverse)
        kept, new = [], []
        for i, solution in enumerate(described(face, self.controls[rows], x)):
            solution.spread = np.max([ball.error[i] for ball in balls], initial=0)
            if not solution.spread < 1e-5:
                self.rough.append((face, rows[i], x[i]))
            elif not any(is_same(solution, other) for other in self.found[rows[i]]):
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
        stable = [x for x in self.found[row] if x.stable and not (self._undercut(row, x) or self.is_shadowed(row, x))]
        stable.sort(key=lambda x: tuple(-np.round(np.nan_to_num(x.shares), 9)))
        if not (stable and self.sense):
            return stable
        best = max(stable, key=lambda x: self.sense * np.nan_to_num(x.potential, nan=-self.sense * np.inf))
        tied = [x for x in stable if not self.sense * (best.potential - x.potential) > _slack(x) + _slack(best)]
        return [x for i, x in enumerate(tied) if not any(self._mirrors(other, x) for other in tied[:i])]

    def is_shadowed(self, row: int, solution: Solution) -> bool:
        """Within rounding of a plain end, a solution is found both free and held. The free one stands for both,
        unless the held one is surely pressed there.
        """
        others = (x for x in self.found[row] if x.stable and len(x.face.free) != len(solution.face.free))
        twins = [x for x in others if (x.touching or solution.touching) and distance(x.shares, solution.shares) < 1e-11]
        return any(x.certain if len(x.face.free) < len(solution.face.free) else not solution.certain for x in twins)

    def _undercut(self, row: int, solution: Solution) -> bool:
        """Whether another solution has the same maximised unknowns and a lower potential."""
        outer = [axis.sense > 0 for axis in self.box.axes]
        lower = (x for x in self.found[row] if x.potential < solution.potential - _slack(x) - _slack(solution))
        return (
            any(outer)
            and not all(outer)
            and any(np.abs(x.shares - solution.shares)[outer].max() < 1e-12 and not x.outside for x in lower)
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
        if any(axis.sense < 0 for axis in self.box.axes):  # the search for the inner minimum stops a little short
            slack += 1e-11 * (1 + abs(potential))
        rivals = points[heights > potential + slack]
        if not rivals.size:
            return None
        rivals, heights = descended(self.box.inside, self.controls[row], rivals, potential + slack)
        return rivals[np.nanargmax(heights)] if (heights > potential + slack).any() else None

    def settled(self, row: int) -> list[Solution] | None:
        """The contenders, if doubles leave no doubt of them."""
        found = self.contenders(row)
        leader = found[0] if found else None
        if self.unreal[row] is not None or self.doubtful(row, leader) or self.unexplained(row, leader):
            return None
        return found if (self.sound(row, leader) if leader else not self.sense) else None

    def plain(self, row: int) -> Solution | None:
        """The equilibrium, or for equations their one stable solution, unless many digits must decide."""
        found = self.settled(row)
        return found[0] if found and len(found) == 1 else None

    def doubtful(self, row: int, leader: Solution | None) -> list[Solution]:
        """The solutions of uncertain stability that would matter."""
        return [
            x
            for x in self.found[row]
            if x.lowest and not (x.certain or self.below(x, leader) or self.is_shadowed(row, x))
        ]

    def unexplained(self, row: int, leader: Solution | None) -> list[Solution]:
        """The solutions on faces that would matter, just beside which a root is hidden and has not been found."""

        def is_found(solution: Solution, k: int) -> bool:
            beside = (x for x in self.found[row] if k in x.face.free)
            return any(
                abs(x.shares[k] - solution.shares[k]) < 1e-5 and distance(x.shares, solution.shares) < 0.01
                for x in beside
            )

        open_ = (x for x in self.found[row] if any(root.hidden and not is_found(x, root.unknown) for root in x.roots))
        return [x for x in open_ if not self.below(x, leader) and (self.sense <= 0 or self.is_lowest(row, x))]

    def below(self, solution: Solution, leader: Solution | None) -> bool:
        return bool(leader and self.sense * (leader.potential - solution.potential) > _slack(solution) + _slack(leader))

    def sound(self, row: int, leader: Solution) -> bool:
        """Whether neither a point of the grid nor an unstable solution shows that a better one was missed."""
        if not self.sense:
            return True
        if leader.endless:
            return False
        if not np.isfinite(leader.potential) or self.beaten(row, leader.potential, _slack(leader)) is not None:
            return False
        higher = (x for x in self.found[row] if self.below(leader, x) and np.isfinite(x.potential) and not x.outside)
        return not any(self.sense < 0 or self.is_lowest(row, x) for x in higher)


def _preferred_images(solution: Solution) -> Iterator[np.ndarray]:
    """Seeds for the mirror images on its own face that would win a tie. A cell that holds both may yield either."""
    face, full = solution.face, np.zeros(len(solution.shares))
    full[face.free], shares = solution.x, np.round(np.nan_to_num(solution.shares, nan=0.5), 9)
    if not face.free or ((shares[face.free] >= 0.5).all() and (np.diff(shares[face.free]) <= 0).all()):
        return
    for order, signs in face.box.mirrors[1:]:
        image = np.round(0.5 + (shares[order] - 0.5) * signs, 9)
        if tuple(image) > tuple(shares) and (image[face.held] == shares[face.held]).all():
            yield (full[order] * signs)[face.free]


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


def is_same(new: Solution, old: Solution) -> bool:
    """A free unknown that has found a centre adds nothing to the solution that is held there."""
    if new.face.pins == old.face.pins:
        return bool(
            np.allclose(new.x.astype(float), old.x.astype(float), rtol=0, atol=1e-9 + 10 * (new.spread + old.spread))
        )
    pairs = zip(new.face.pins, old.face.pins, strict=True)
    alike = all(a is b or (a, b) == (Pin.FREE, Pin.CENTRE) for a, b in pairs)
    return alike and bool(np.allclose(new.shares, old.shares, rtol=1e-9 + 20 * new.spread, atol=0, equal_nan=True))


def placed(inner: Face, face: Face, x: Array, moved: dict[int, float]) -> np.ndarray:
    """A point of a face as one of an `inner` face, with coordinates for the unknowns that are released."""
    known = dict(zip(face.free, x.astype(float), strict=True)) | moved
    return np.array([known.get(k, 0.0) for k in inner.free])
