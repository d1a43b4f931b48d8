"""Every branch in a box, over the whole range of the control.

The box is scanned at a few controls, and the curve through each solution is traced. The curves are cut at their
folds, and again wherever their stability changes.
"""

import dataclasses
import itertools

import numpy as np
import sympy

from ...core.arithmetic import FLOATS, Tracked
from ...core.errors import PrecisionError
from ..branches import Branch, cut
from ..continuation import corrected, follow, jacobians
from ..ends import End, Fold, apex, fold
from ..history import distance
from ..sampling import dips
from ..states import BranchInDoubles
from ..system import System
from .crossings import Crossing, Edge
from .decision import decided
from .faces import Box, Face, Pin
from .scan import Scan, Solution
from .stability import judged

_STOPS = (85, 33, 25, 17)  # of the control, by the number of unknowns; fewer where there are averages
_COVERED = 6.9  # a search that reaches this coordinate, a factor of 1000, may say that an event does not happen
_MET = 1e-3  # two ends as near as this in the control's coordinate may be one point


class Survey:
    """`stops` are the coordinates, in one unbroken run, at which the scan agrees with the `branches`."""

    @np.errstate(all="ignore")
    def __init__(self, box: Box) -> None:
        self.box, reach = box, 14.0 if box.averaged else 21.0
        self.branches: list[Branch] = []
        self._scanned: dict[float, tuple[list[Solution], list[Solution] | None]] = {}
        self._favoured: dict[float, list[Solution]] = {}  # the best solutions, even where that is in doubt
        self._centres = [x.v_at(FLOATS, float(x.unstretched(at))) for x, at in zip(box.axes, box.centres, strict=True)]
        self._owners: dict[Solution, Branch] = {}
        self._parts: dict[Branch, list[Branch]] = {}  # of each traced branch, by stability
        self._tried: set[Solution] = set()
        even = np.linspace(-1, 1, 17 if box.averaged else _STOPS[len(box.axes) - 1]) * np.arcsinh(reach / 1.5)
        stops = list(1.485 * np.sinh(even) + 0.0713)  # the shift keeps them off round numbers
        self._scan([at for at in stops if abs(at) < 3.5])
        for outer in ([at for at in stops[::-1] if at <= -3.5], [at for at in stops if at >= 3.5]):
            for batch in (outer[:2], outer[2:]):  # where doubles have begun to fail, they are slow as well
                if self._scanned[min(self._scanned, key=lambda at: abs(at - batch[0]))][1] is not None:
                    self._scan(batch)
        self._reach = (min(self._scanned) - 0.1, max(self._scanned) + 0.1)
        stops = sorted(self._scanned)
        self._trace_all()
        for _ in range(3):
            if gaps := self._gaps():
                self._scan(gaps)
                self._trace_all()
        self._join()
        runs = [list(run) for sound, run in itertools.groupby(stops, self._agrees) if sound]
        self.stops = max(runs, key=len, default=[])
        if len(self.stops) < 2:
            decided(box, sympy.Rational(float(box.control.value(FLOATS, 0.0713))), 15)  # which may know the cause
            raise PrecisionError("the search found no range of the control over which it can vouch for the solutions")
        # Of two that tie, the one with the larger first unknown comes first.
        self.branches.sort(
            key=lambda b: tuple(-np.nan_to_num(shares(b, np.clip([b.low, b.high], -30, 30).mean())).round(6))
        )
        inner = [at for at, (_, best) in self._scanned.items() if best and self.stops[0] < at < self.stops[-1]]
        self.doubted = min((at for at in inner if not self._agrees(at)), default=np.inf)

    def at_rest(self, side: int) -> bool:
        """Whether nothing more is to be expected past one end of the run, even where doubles fail there.

        The stable solutions must have stopped moving or be nearly at their ends, or the run be long. No scan beyond
        may favour another solution.
        """
        last, before = self.stops[:2] if side < 0 else self.stops[:-3:-1]
        stable = [b for b in self.branches if b.stable and b.low < last < b.high]
        moving = (np.abs(shares(b, last) - shares(b, before)) > 0.01 * min(abs(last - before), 1) for b in stable)
        free = (np.abs(shares(b, last) - 0.5) < 0.47 for b in stable)
        if side * last < _COVERED and any((a & b).any() for a, b in zip(moving, free, strict=True)):
            return False
        if self.box.potential is None or side * last > _COVERED:
            return True
        beyond = (found for at, found in self._favoured.items() if (at - last) * side > 0 and found)
        return all(any(_alike(x, leader) for x in found for leader in self._favoured[last]) for found in beyond)

    def _within(self, at: float) -> bool:
        return self._reach[0] < at < self._reach[1]

    def _scan(self, stops: list[float]) -> None:
        values = self.box.control.value(FLOATS, np.array(stops))
        for at, (scan, row) in zip(stops, Scan.batches(self.box, values), strict=True):
            self._scanned[at] = scan.found[row], scan.settled(row)
            self._favoured[at] = self._scanned[at][1] or [x for x in scan.contenders(row) if scan.sound(row, x)]

    def _trace_all(self) -> None:
        self._claim(self.branches)
        for at in sorted(self._scanned, key=abs):
            for solution in self._scanned[at][0]:
                if solution.listed and solution.certain and solution not in self._owners.keys() | self._tried:
                    self._tried.add(solution)
                    self._trace(solution, at)

    def _gaps(self) -> list[float]:
        """A coordinate between each two ends that have no scan between them, and one on each side of a crossing."""
        ends = sorted({end for b in self.branches for end in (b.low, b.high) if self._within(2 * end)})
        found = [(a + b) / 2 for a, b in itertools.pairwise(ends) if b - a > 3e-5 and not self._any_in(a, b)]
        crossings = {end for b in self.branches for end in b.ends if isinstance(end, Crossing)}
        for end, side in itertools.product(crossings, (1, -1)):
            alone = sum(b.stable and b.low < end.point[0] + side * 2e-3 < b.high for b in self.branches) == 0
            if alone and not self._any_in(*sorted(end.point[0] + side * np.array([0, 0.011]))):
                found.append(end.point[0] + side * 0.01)
        return sorted(set(found))

    def _any_in(self, low: float, high: float) -> bool:
        return any(low < at < high for at in self._scanned)

    def _claim(self, branches: list[Branch]) -> None:
        """Note which scanned solutions lie on these branches."""
        for branch in branches:
            open_ = [
                (at, x)
                for at, (found, _) in self._scanned.items()
                for x in found
                if x.face.system is branch.system and branch.low < at < branch.high and x not in self._owners
            ]
            solved = BranchInDoubles.at(branch, [at for at, _ in open_]).x if open_ else ()
            self._owners |= {
                x: branch
                for (_, x), own in zip(open_, solved, strict=True)
                if np.allclose(x.x, own, 0, 1e-8 + 10 * x.spread)
            }

    def _agrees(self, at: float) -> bool:
        """Whether the best solutions lie on stable branches, and no branch has strayed onto another."""
        found, best = self._scanned[at]
        owners = {self._owners.get(x) for x in found}
        others = (b for b in self.branches if b.stable and b.low < at < b.high and b not in owners)
        if best is None or any(
            distance(shares(b, at), x.shares) < 1e-9 and not x.touching for b in others for x in best
        ):
            return False
        return all(x in self._owners and self._owners[x].stable for x in best)

    def _trace(self, solution: Solution, at: float) -> None:
        system = solution.face.system
        try:
            curve = [Branch(system, True)] if not system.unknowns else self._through(system, np.append(at, solution.x))
        except PrecisionError:
            return
        for branch in map(self._merged, curve):
            self._claim([branch])
            own = {
                stop: x for stop, (found, _) in self._scanned.items() for x in found if self._owners.get(x) is branch
            }
            parts = self._by_stability(branch, system, own)
            self._owners = {x: owner for x, owner in self._owners.items() if owner is not branch}
            self._owners |= {x: part for stop, x in own.items() for part in parts if part.low < stop < part.high}
            self._parts[branch] = parts
            self.branches = [part for parts in self._parts.values() for part in parts]

    def _merged(self, new: Branch) -> Branch:
        """A branch that doubles lost may be traced again from another seed. The two then become one."""
        for old in [b for b in self._parts if b.system is new.system and min(b.high, new.high) > max(b.low, new.low)]:
            at = (
                np.linspace(max(old.low, new.low), min(old.high, new.high), 5)[1:-1]
                if new.system.unknowns
                else np.zeros(1)
            )
            if np.allclose(BranchInDoubles.at(old, at).x, BranchInDoubles.at(new, at).x, rtol=0, atol=1e-6):
                self._owners = {x: part for x, part in self._owners.items() if part not in self._parts[old]}
                del self._parts[old]
                new = _union(old, new)
        return new

    def _through(self, system: Face, seed: np.ndarray) -> list[Branch]:
        def known(points: list[np.ndarray]) -> bool:
            """Whether the last three lie on a branch that was traced before, with which this one will be merged."""
            last = np.array(points[-3:])
            others = (
                b for b in self._parts if b.system is system and b.low < last[:, 0].min() and last[:, 0].max() < b.high
            )
            return len(points) > 3 and any(np.abs(b.guess(last[:, 0]) - last[:, 1:]).max() < 1e-6 for b in others)

        def until(points: list[np.ndarray], tangent: np.ndarray) -> bool:
            chord = points[-1] - points[-2]
            on_a_face = abs(chord[0]) < 1e-7 * np.linalg.norm(chord) and np.abs(points[-1][1:]).max() > 5
            outside = any(abs(share - 0.5) > 0.53 for share in _shares(system, points[-1][None, 1:]))
            return bool(on_a_face or outside or not self._within(points[-1][0]) or _closed(points) or known(points))

        def centred(point: np.ndarray) -> bool:
            """Whether it belongs to the face on which a symmetry holds some unknowns at their centres."""
            held = [k for k, v in zip(system.free, point[1:], strict=True) if abs(v - self._centres[k]) < 1e-9]
            pins = tuple(Pin.CENTRE if k in held else pin for k, pin in enumerate(system.pins))
            return bool(held) and all(self.box.face(pins).vanishes(k) for k in held)

        if centred(seed):
            raise PrecisionError("the curve belongs to another face")
        normal = np.eye(len(seed))[0]
        points = _sound(system, follow(system, seed, normal, until, centred))
        if not _closed(list(points)):
            points = np.vstack([_sound(system, follow(system, seed, -normal, until, centred))[:0:-1], points])
        resolved = np.nonzero(np.abs(np.diff(points[:, 0])) > 1e-8)[0]  # beyond these, rounding would make folds
        if len(resolved) < 2:
            raise PrecisionError("the curve is too short")
        return cut(system, _closer(system, points[resolved[0] : resolved[-1] + 2]), _turn)

    def _by_stability(self, branch: Branch, face: Face, scanned: dict[float, Solution]) -> list[Branch]:
        """The parts of a branch inside the box, each stable or not. A sample with no certain verdict does not count."""
        at, stable, outside = self._sampled(branch, face)
        if scanned and at.size:  # a minimum that is only local does not count
            stops = np.array(list(scanned))
            stable &= np.array([scanned[stops[np.abs(stops - x).argmin()]].lowest for x in at])
        parts, low, start = [], branch.low, branch.ends[0]
        for i in (*np.nonzero((stable[1:] != stable[:-1]) | (outside[1:] != outside[:-1]))[0], *[-1][: at.size]):
            high, end = branch.high, branch.ends[1]
            if i >= 0:
                end = Crossing.between(branch, face, at[i], at[i + 1]) if stable[i] != stable[i + 1] else None
                high = end.point[0] if end else at[i + (not stable[i])]
            if not outside[i]:
                parts.append(dataclasses.replace(branch, stable=bool(stable[i]), low=low, high=high, ends=(start, end)))
            low, start = high, end
        return parts

    def _sampled(self, branch: Branch, face: Face) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Coordinates with a certain verdict, and that verdict. They are closer wherever a margin turns near zero."""
        low, high = max(branch.low, self._reach[0]), min(branch.high, self._reach[1])
        lattice = 2 * np.sinh(np.arange(-3.1, 3.1, 0.06 if self.box.averaged else 0.02)) + 0.0037
        insets = min(high - low, 1) * np.array([1e-3, 0.02, 0.2, 0.5])
        new = np.unique([*lattice[(lattice > low) & (lattice < high)], *(low + insets), *(high - insets)])
        table = np.empty((0, 3 + len(face.pins)))  # the coordinate, stable, outside, and the margins
        for _ in range(6 if low < high else 0):
            solved = BranchInDoubles.at(branch, new)
            found = (np.abs(solved.x - branch.guess(new)) < 0.3).all(axis=1)
            if found.any():
                verdict = judged(face, FLOATS, solved.values[found], solved.x[found], thorough=not self.box.averaged)
                rows = np.column_stack(
                    [new[found], verdict.stable & ~verdict.endless, verdict.outside, verdict.margins]
                )
                table = np.vstack([table, rows[verdict.certain]])
                table = table[np.argsort(table[:, 0])]
            if not (new := dips(table[:, 0], table[:, 3:])).size:
                break
        return table[:, 0], table[:, 1] > 0, table[:, 2] > 0

    def _join(self) -> None:
        """Give the branches that meet at a crossing the same end. A curve that reaches a face alone has an edge."""
        found = dict.fromkeys(end for b in self.branches for end in b.ends if isinstance(end, Crossing))
        crossings = sorted(found, key=lambda end: len(end.system.unknowns))
        for branch, side in itertools.product(self.branches, (0, 1)):
            at, end = (branch.low, branch.high)[side], branch.ends[side]
            if not self._within(at):
                continue
            # A fold that is all but on a crossing is rounding noise. Else `require_continuous` refuses it.
            located = isinstance(end, Fold) and end.error < np.inf
            gap, apart = (1e-6, 1e-4) if located else (2e-5 if isinstance(end, Crossing) else _MET, 0.03)
            near = (x for x in crossings if abs(x.point[0] - at) < gap)
            met: End | None = next(
                (x for x in near if distance(shares(x.branch, x.point[0]), shares(branch, at)) < apart), None
            )
            if met := met or (end is None and _edge(branch, at)) or None:
                branch.ends = (met, branch.ends[1]) if side == 0 else (branch.ends[0], met)
                branch.low, branch.high = (met.point[0], branch.high) if side == 0 else (branch.low, met.point[0])


def shares(branch: Branch, at: float, solved: bool = False) -> np.ndarray:
    """How far along its range each unknown is: by interpolation, unless it can be `solved`."""
    guess = branch.guess(np.clip([at], *branch.traced))
    x = BranchInDoubles.at(branch, [at]).x if solved else guess
    return _shares(branch.system, np.where(np.isfinite(x), x, guess))


def _shares(system: System, x: np.ndarray) -> np.ndarray:
    assert isinstance(system, Face)
    formulas = tuple(system.formula(str(k)) for k in range(len(system.pins)))
    return np.concatenate(system.evaluate(formulas, FLOATS, np.ones(1), x.T))


def _sound(system: System, points: np.ndarray) -> np.ndarray:
    """The points up to the first that may be a root of rounding noise alone."""
    tracked, slopes = Tracked(FLOATS), np.nan_to_num(jacobians(system, points), posinf=0, neginf=0)
    errors = np.column_stack([x.error for x in system.on_curve(tracked, list(map(tracked.rounded, points.T)))])
    sizes = np.linalg.norm(slopes, axis=2)
    least = np.linalg.svd(np.nan_to_num(slopes / sizes[:, :, None]), compute_uv=False)[:, -1]
    sound = (errors / sizes).max(axis=1) < 1e-7 * np.maximum(least, 1e-2)
    return points[np.logical_and.accumulate(sound | (np.arange(len(points)) == 0))]


def _alike(one: Solution, other: Solution) -> bool:
    return distance(one.shares, other.shares) < (0.05 if one.face is other.face else 1e-6)


def _union(one: Branch, other: Branch) -> Branch:
    first, last = min(one, other, key=lambda b: b.low), max(one, other, key=lambda b: b.high)

    def guess(at: np.ndarray) -> np.ndarray:
        return np.where((at < (first.high + last.low) / 2)[:, None], first.guess(at), last.guess(at))

    span = first.low, last.high
    return Branch(one.system, True, *span, guess, (first.ends[0], last.ends[1]), span)


def _closed(points: list[np.ndarray]) -> bool:
    """Whether the last step has passed the first point again."""
    if len(points) < 6:
        return False
    step, gap = points[-1] - points[-2], points[0] - points[-2]
    along = gap @ step / (step @ step)
    return bool(0 <= along <= 1 and np.linalg.norm(gap - along * step) < 0.1 * np.linalg.norm(step))


def _closer(system: System, points: np.ndarray) -> np.ndarray:
    """More points where the control turns, and where it nearly stalls, since two folds may hide in one step."""
    for halvings in range(12):
        chords = np.diff(points, axis=0)
        rates, signs = np.abs(chords[:, 0]) / np.linalg.norm(chords, axis=1), np.sign(chords[:, 0])
        stalls = (rates[1:-1] <= np.minimum(rates[:-2], rates[2:])) & (3 * rates[1:-1] < rates[:-2] + rates[2:])
        stalls &= (signs[:-2] == signs[1:-1]) & (signs[2:] == signs[1:-1]) & (np.abs(chords[1:-1, 0]) > 1e-13)
        turns = np.nonzero(
            (signs[:-1] != signs[1:]) & (halvings < 4) & (np.abs(chords[:-1, 0] - chords[1:, 0]) > 1e-7)
        )[0]
        wide = np.union1d(np.add.outer(np.nonzero(stalls)[0], [0, 1, 2]), np.add.outer(turns, [0, 1]))
        middles = {int(i): corrected(system, points[i] + chords[i] / 2, chords[i], 8) for i in wide.astype(int)}
        found = {i: middle[0] for i, middle in middles.items() if middle}
        if not found:
            break
        points = np.insert(points, [i + 1 for i in found], list(found.values()), axis=0)
    return points


def _turn(system: System, around: np.ndarray) -> Fold:
    """At a fold the Jacobian's determinant changes sign. Otherwise this is the tip of a pitchfork."""
    before, after = np.linalg.det(jacobians(system, around[::2])[:, :, 1:])
    return (fold if before * after < 0 else apex)(system, around)


def _edge(branch: Branch, at: float) -> Edge | None:
    if not branch.system.unknowns or at not in branch.traced:
        return None
    inward = 1e-4 if at == branch.low else -1e-4
    last, before = branch.guess(np.array([at, at + inward]))
    k = int(np.argmax(np.abs(last - before)))
    runs_off = abs(last[k]) > max(5, abs(before[k]) + 0.5)
    return Edge(branch.system, np.append(at, last), k + 1) if runs_off else None
