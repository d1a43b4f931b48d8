"""Every branch in a box, over the whole range of the control.

The box is scanned at a few controls, and the curve through each solution is traced. The curves are cut at their
folds, and again wherever their stability changes.
"""

import dataclasses
import itertools

import numpy as np

from ...core.arithmetic import FLOATS
from ...core.errors import PrecisionError
from ..branches import Branch, cut
from ..continuation import coarse, corrected, follow, jacobians
from ..ends import End, Fold, apex, fold
from ..states import BranchInDoubles
from ..system import System
from .crossings import Crossing, Edge
from .faces import Box, Face
from .scan import Scan, Solution
from .stability import judged

_MET = 1e-3  # two ends as near as this in the control's coordinate may be one point


class Survey:
    """`stops` are the coordinates, in one unbroken run, at which the scan agrees with the `branches`."""

    @np.errstate(all="ignore")
    def __init__(self, box: Box) -> None:
        self.box, self._reach = box, 14.0 if box.averaged else 21.0
        self.branches: list[Branch] = []
        self._scanned: dict[float, tuple[list[Solution], list[Solution] | None]] = {}
        self._owners: dict[Solution, Branch] = {}
        self._lost: set[Solution] = set()
        even = np.linspace(-1, 1, 17 if box.averaged else 29) * np.arcsinh(self._reach / 1.5)
        stops = list(1.5 * np.sinh(even) * 0.99 + 0.0713)  # a shift keeps them off round numbers
        self._explore(stops)
        for _ in range(3):
            if not self._explore(self._gaps()):
                break
        self._join()
        runs = [list(run) for sound, run in itertools.groupby(stops, self._agrees) if sound]
        self.stops = max(runs, key=len, default=[])
        if len(self.stops) < 2:
            raise PrecisionError("the search found no range of the control over which it can vouch for the solutions")
        # Of two that tie, the one with the larger first unknown comes first.
        self.branches.sort(
            key=lambda b: tuple(-np.nan_to_num(shares(b, np.clip([b.low, b.high], -30, 30).mean())).round(6))
        )
        inner = [at for at, (_, best) in self._scanned.items() if best and self.stops[0] < at < self.stops[-1]]
        self.doubted = min((at for at in inner if not self._agrees(at)), default=np.inf)

    def _explore(self, stops: list[float]) -> bool:
        """Scan, and trace whatever is new. Says whether anything was."""
        known = len(self.branches)
        values = self.box.control.value(FLOATS, np.array(stops))
        for at, (scan, row) in zip(stops, Scan.batches(self.box, values), strict=True):
            self._scanned[at] = scan.found[row], scan.settled(row)
        self._claim(self.branches)
        for at in sorted(stops, key=abs):
            for solution in self._scanned[at][0]:
                wanted = (solution.stable or solution.stationary) and solution.certain and not solution.endless
                if wanted and solution not in self._owners:
                    self._trace(solution, at)
        return len(self.branches) > known

    def _gaps(self) -> list[float]:
        """A coordinate between each two ends that have no scan between them, and one on each side of a crossing."""
        ends = sorted({end for b in self.branches for end in (b.low, b.high) if abs(end) < self._reach / 2})
        found = [(a + b) / 2 for a, b in itertools.pairwise(ends) if b - a > _MET and not self._any_in(a, b)]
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
                x: branch for (_, x), own in zip(open_, solved, strict=True) if np.allclose(x.x, own, 0, 1e-4)
            }

    def _agrees(self, at: float) -> bool:
        best = self._scanned[at][1]
        return bool(best and all(x in self._owners and self._owners[x].stable for x in best))

    def _trace(self, solution: Solution, at: float) -> None:
        system = solution.face.system
        try:
            curve = [Branch(system, True)] if not system.unknowns else self._through(system, np.append(at, solution.x))
        except PrecisionError:
            return
        for branch in curve:
            self._claim([branch])
            own = {
                stop: x for stop, (found, _) in self._scanned.items() for x in found if self._owners.get(x) is branch
            }
            parts = self._by_stability(branch, system, own)
            self._owners |= {x: part for stop, x in own.items() for part in parts if part.low < stop < part.high}
            self.branches += parts

    def _through(self, system: Face, seed: np.ndarray) -> list[Branch]:
        def until(points: list[np.ndarray], tangent: np.ndarray) -> bool:
            on_a_face = abs(tangent[0]) < 1e-7 and np.abs(points[-1][1:]).max() > 5
            return bool(on_a_face or abs(points[-1][0]) > self._reach or _closed(points))

        normal = np.eye(len(seed))[0]
        forward = follow(system, seed, normal, until)
        points = (
            forward if _closed(list(forward)) else np.vstack([follow(system, seed, -normal, until)[:0:-1], forward])
        )
        resolved = np.nonzero(np.abs(np.diff(points[:, 0])) > 1e-9)[0]  # beyond these, rounding would make folds
        if len(resolved) < 2:
            raise PrecisionError("the curve is too short")
        return cut(system, _closer(system, points[resolved[0] : resolved[-1] + 2]), _turn)

    def _by_stability(self, branch: Branch, face: Face, scanned: dict[float, Solution]) -> list[Branch]:
        """The parts of a branch on which it is stable or not. A sample whose verdict is uncertain does not count."""
        at, stable = self._sampled(branch, face)
        if scanned and at.size:  # a minimum that is only local does not count
            stops = np.array(list(scanned))
            stable &= np.array([scanned[stops[np.abs(stops - x).argmin()]].lowest for x in at])
        parts, low, start = [], branch.low, branch.ends[0]
        for i in np.nonzero(stable[1:] != stable[:-1])[0]:
            end = Crossing.between(branch, face, at[i], at[i + 1])
            high = end.point[0] if end else at[i + (not stable[i])]
            parts.append(dataclasses.replace(branch, stable=bool(stable[i]), low=low, high=high, ends=(start, end)))
            low, start = high, end
        return [
            *parts,
            dataclasses.replace(branch, stable=bool(stable[-1:].any()), low=low, ends=(start, branch.ends[1])),
        ]

    def _sampled(self, branch: Branch, face: Face) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates with a certain verdict, and that verdict. They are closer wherever a margin turns near zero."""
        low, high = max(branch.low, -self._reach), min(branch.high, self._reach)
        lattice = 2 * np.sinh(np.arange(-3.1, 3.1, 0.06 if face.unknowns and self.box.averaged else 0.02)) + 0.0037
        insets = (high - low) * np.array([1e-3, 0.02, 0.2, 0.5]) / max(high - low, 1)
        new = np.unique([*lattice[(lattice > low) & (lattice < high)], *(low + insets), *(high - insets)])
        at, margins, stable = np.empty(0), np.empty((0, len(face.pins))), np.empty(0, dtype=bool)
        for _ in range(6):
            solved = BranchInDoubles.at(branch, new)
            found = np.isfinite(solved.x).all(axis=1) & (np.abs(solved.x - branch.guess(new)) < 0.3).all(axis=1)
            if found.any():
                verdict = judged(face, FLOATS, solved.values[found], solved.x[found])
                sure = verdict.certain
                order = np.argsort(at := np.append(at, new[found][sure]))
                at, margins = at[order], np.vstack([margins, verdict.margins[sure]])[order]
                stable = np.append(stable, (verdict.stable & ~verdict.endless)[sure])[order]
            size = np.abs(margins)
            dips = (size[1:-1] < np.minimum(size[:-2], size[2:])) & (3 * size[1:-1] < size[:-2] + size[2:])
            dips = np.nonzero(
                (dips & (margins[:-2] * margins[2:] > 0) & (margins[1:-1] * margins[2:] > 0)).any(axis=1)
            )[0]
            if not dips.size:
                break
            new = np.setdiff1d(np.linspace(at[dips], at[dips + 2], 9)[1::2].ravel(), at)
        return at, stable

    def _join(self) -> None:
        """Give the branches that meet at a crossing the same end. A curve that reaches a face alone has an edge."""
        found = dict.fromkeys(end for b in self.branches for end in b.ends if isinstance(end, Crossing))
        crossings = sorted(found, key=lambda end: len(end.system.unknowns))
        for branch, side in itertools.product(self.branches, (0, 1)):
            at, end = (branch.low, branch.high)[side], branch.ends[side]
            if abs(at) > self._reach or (isinstance(end, Fold) and end.error < np.inf):
                continue
            here = shares(branch, at)
            near = (x for x in crossings if abs(x.point[0] - at) < (2e-5 if isinstance(end, Crossing) else _MET))
            met: End | None = next(
                (x for x in near if not (np.abs(shares(x.branch, x.point[0]) - here) > 0.03).any()), None
            )
            if met := met or (end is None and _edge(branch, at)) or None:
                branch.ends = (met, branch.ends[1]) if side == 0 else (branch.ends[0], met)
                branch.low, branch.high = (met.point[0], branch.high) if side == 0 else (branch.low, met.point[0])


def shares(branch: Branch, at: float) -> np.ndarray:
    """How far along its range each unknown is, roughly."""
    system, inside = branch.system, np.clip([at], *branch.traced)
    formulas = tuple(system.formula(str(k)) for k in range(len(system.pins)))  # type: ignore[attr-defined]
    return np.concatenate(system.evaluate(formulas, FLOATS, inside, branch.guess(inside).T))


def _closed(points: list[np.ndarray]) -> bool:
    """Whether the last step has passed the first point again."""
    if len(points) < 6:
        return False
    step, gap = points[-1] - points[-2], points[0] - points[-2]
    along = gap @ step / (step @ step)
    return bool(0 <= along <= 1 and np.linalg.norm(gap - along * step) < 0.1 * np.linalg.norm(step))


def _closer(system: System, points: np.ndarray) -> np.ndarray:
    """More points wherever the control nearly stalls, since two folds may hide in one step."""
    for _ in range(5):
        chords = np.diff(points, axis=0)
        along = np.append(0, np.cumsum(np.linalg.norm(chords, axis=1)))
        rates = np.abs(chords[:, 0]) / np.diff(along)
        stalls = np.nonzero((rates[1:-1] < np.minimum(rates[:-2], rates[2:])) & (rates[1:-1] < 0.2))[0] + 1
        stalls = [i for i in stalls if abs(np.sign(chords[i - 1 : i + 2, 0]).sum()) == 3]
        wide = np.intersect1d(coarse(along, points[:, 0]), np.add.outer(stalls, [-1, 0, 1]))
        middles = {int(i): corrected(system, points[i] + chords[i] / 2, chords[i], 8) for i in wide.astype(int)}
        found = {i: middle[0] for i, middle in middles.items() if middle}
        if not found:
            break
        points = np.insert(points, [i + 1 for i in found], list(found.values()), axis=0)
    return points


def _turn(system: System, around: np.ndarray) -> Fold:
    """At a fold the Jacobian's determinant changes sign. Otherwise this is the tip of a pitchfork, on another branch."""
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
