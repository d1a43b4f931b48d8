"""Where the curves of a hat form start, and how far doubles can follow them. A point is (ln alpha, unknowns...)."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from ...core import FLOATS, Arithmetic, PrecisionError
from ...saddle.batches import alone, batches, in_step, split, table
from ...saddle.branches import turns_of
from ...saddle.continuation import LOST, MAX_POINTS, Curve, Until, coarse, corrected, follow, jacobians
from ...saddle.ends import apex, from_apexes
from ...saddle.system import Columns, System
from .hats import HatForm

_SATURATED = {True: 1e-20, False: 1e-13}  # the variance at which tracing stops, for discrete and other priors
LARGEST_LOG_ALPHA = np.log(1e13)
_MANY = np.log(1e5)
_STRAIGHT = 1e9  # a first hat beyond which a detached curve is a power law, and rounding makes each step slow
_AT_CAPACITY = 3e-6  # the slope of ln alpha against the first hat's logarithm
_TABLE_ROWS = 1200  # in one batch, in which settings share what the prior alone gives
NO_START = "the saddle-point equations have no solution near the prior"


def unsaturated(saddle: HatForm, system: System, points: np.ndarray) -> np.ndarray:
    """Where the students still differ by enough for doubles to follow them."""
    (spread,) = system.evaluate((saddle.spread,), FLOATS, np.ones(len(points)), points[:, 1:].T)
    return ~(spread < _floor(saddle) * saddle.finest)


def _floor(saddle: HatForm) -> float:
    """The variance at which tracing stops, in units of the finest. The last fold lies where it meets a small noise."""
    noise = float(saddle.noise.xreplace(saddle.given)) if saddle.noise else np.inf
    return min(_SATURATED[saddle.discrete], 1e-3 * noise / saddle.finest)


def _until(saddle: HatForm, system: System, flat: bool = False, hat: float = np.inf) -> Until:
    """`flat` stops where the hats run off at a fixed alpha, and `hat` at that logarithm of the first hat."""

    def until(points: list[np.ndarray], tangent: np.ndarray) -> bool:
        chord = points[-1] - points[-2]
        runaway = (flat and abs(tangent[0]) < 1e-6) or points[-1][1] > hat
        # A tangent is hardly good to 1e-6, so a long chord tells too. Any curve ends where its overlap so dies out.
        runaway |= (flat or chord[1] < -0.5) and np.linalg.norm(chord) > max(1, 2e5 * abs(chord[0]))
        far = abs(points[-1][0]) > LARGEST_LOG_ALPHA + (points[-1][0] < 0) * 30
        far |= hat < np.inf and settled(chord)
        # Among so many examples, only rounding makes the steps short on a convex curve that plainly rises.
        far |= saddle.convex and points[-1][0] > _MANY and 0.3 * np.linalg.norm(chord) < chord[0] < 0.1
        # At a capacity the other hats fall behind, into rounding. Alpha also rests beside a bifurcation.
        merging = saddle.hard and points[-1][1] > np.log(1e3 / saddle.finest)
        runaway |= merging and abs(chord[0]) < _AT_CAPACITY * chord[1]
        return bool(runaway or far or not unsaturated(saddle, system, points[-1][None, :])[0])

    return until


def _before_it_dies(saddle: HatForm, points: np.ndarray) -> np.ndarray:
    """Where the first hat has all but vanished at the end of a curve, its pull cancels, and a turn is only rounding."""
    tiny = np.logical_and.accumulate(points[::-1, 1] < np.log(saddle.smallest_hat) + 3)[::-1]
    rises = np.diff(points[:, 0])
    turns = np.nonzero((rises[1:] * rises[:-1] < 0) & tiny[1:-1] & ~tiny.all())[0] + 1
    return points[: turns[0] + 1] if turns.size else points


def trace(saddle: HatForm, system: System, seed: np.ndarray) -> Curve:
    """The curve that starts at the prior, from a first point."""
    normal = np.eye(len(seed))[0 if saddle.unbounded else 1]
    if saddle.sparse and (start := corrected(system, seed, normal, 30)):
        normal = start[1] * np.sign(start[1][0])
    points = follow(system, seed, normal, _until(saddle, system, flat=bool(saddle.takeover and not saddle.unbounded)))
    points = points if saddle.sparse else _before_it_dies(saddle, points)
    if saddle.unbounded or saddle.sparse:
        points = np.vstack([follow(system, seed, -normal, _until(saddle, system, flat=True))[:0:-1], points])
    if len(points) < 4:
        raise PrecisionError(LOST)
    return Curve(system, points)


def through(saddle: HatForm, system: System, seed: np.ndarray, known: Callable[[np.ndarray], bool]) -> Curve | None:
    """The curve through a solution, in the sense in which alpha rises where the Jacobian's determinant is positive.

    It is None if it meets a `known` point: the rest of a curve that was lost on the way is no new one. It is None too
    if the students no longer differ on either side of the seed.
    """
    normal = np.eye(len(seed))[1]
    ends, halves = _until(saddle, system, True, np.log(_STRAIGHT / saddle.finest)), []
    for side in (-1, 1):
        halves.append(follow(system, seed, side * normal, lambda path, tangent: known(path[-1]) or ends(path, tangent)))
        if known(halves[-1][-1]):
            return None
    back, forward = (_before_it_dies(saddle, half) for half in halves)
    points = np.vstack([back[:0:-1], forward])
    if len(points) < 4 and not unsaturated(saddle, system, points[[0, -1]]).any():
        return None
    if len(points) < 4 or max(len(back), len(forward)) == MAX_POINTS:
        raise PrecisionError(LOST)
    (jacobian,) = jacobians(system, seed[None, :])
    ahead = points[min(len(back), len(points) - 1)] - points[max(len(back) - 2, 0)]
    return Curve(system, points if np.linalg.det(np.vstack([ahead, jacobian])) > 0 else points[::-1])


def explicit(saddle: HatForm, smallest: float) -> Curve:
    """With one hat, every solution from the `smallest` hat on."""
    return saddle.curves.get(smallest) or alone(_tabulated(saddle, smallest), _on_hats)


def tabulate(saddles: Sequence[HatForm]) -> None:
    """Make the first `explicit` curve of several settings of one form, and its folds, in the same batches."""
    turning = []
    curves = in_step([_tabulated(saddle, saddle.smallest_hat) for saddle in saddles], _on_hats)
    for saddle, curve in zip(saddles, curves, strict=True):
        if isinstance(curve, Curve):
            saddle.curves[saddle.smallest_hat] = curve
            turning += [(saddle, curve.points[i - 1 : i + 2]) for i in turns_of(curve.points)]
    if turning:
        _locate(*zip(*turning, strict=True))


def _locate(saddles: Sequence[HatForm], arounds: Sequence[np.ndarray]) -> None:
    systems = [saddle.system(1) for saddle in saddles]
    stacked, settings = systems[0].stacked, np.vstack([table(system, np.ones(1)) for system in systems])[:, 1:]
    assert stacked is not None

    def curve(plain: Arithmetic, rows: np.ndarray, point: Columns) -> Columns:
        loads = np.column_stack([stacked.control.value(plain, point[0]), settings[rows]])
        return stacked.evaluate(stacked.residuals, plain, loads, point[1:])

    folds = from_apexes(curve, list(map(apex, systems, arounds)), arounds)
    for saddle, around, fold in zip(saddles, arounds, folds, strict=True):
        saddle.folds.update({around.tobytes(): fold} if fold else {})


def _on_hats(wishes: list[tuple[HatForm, np.ndarray]]) -> list[np.ndarray]:
    """Rows of ln alpha, the hat's coordinate, and the spread in units of the finest."""
    found = []
    for batch in batches([0] * len(wishes), [len(u) for _, u in wishes], _TABLE_ROWS):
        saddles, hats = zip(*(wishes[k] for k in batch), strict=True)
        system, u = saddles[0].system(1), np.concatenate(hats)
        loads = np.ones(len(u))
        if system.stacked:
            system, loads = (
                system.stacked,
                np.vstack([table(x.system(1), np.ones(len(u))) for x, u in zip(saddles, hats, strict=True)]),
            )
        finest = np.repeat([x.finest for x in saddles], list(map(len, hats)))
        spread = system.evaluate((saddles[0].spread,), FLOATS, loads, [u])[0] / finest
        log_alpha, inside = np.full(len(u), np.nan), spread > min(map(_floor, saddles))
        if inside.any():  # beyond, the averages are the dearest of all, and of no use
            (log_alpha[inside],) = system.evaluate(system.residuals, FLOATS, loads[inside], [u[inside]])
        found += split(np.column_stack([log_alpha, u, spread]), hats)
    return found


def _nearly_turning(u: np.ndarray, log_alpha: np.ndarray) -> np.ndarray:
    """The steps about each extreme of the slope that is so near to zero that two folds may lie within a few points."""
    rises = np.diff(log_alpha)
    slopes = rises / np.diff(u)
    into, out = slopes[1:-1] - slopes[:-2], slopes[2:] - slopes[1:-1]
    dips = (into * out <= 0) & (np.abs(slopes[1:-1]) < 2 * np.abs(out - into))
    dips &= np.abs(rises[:-2]) + np.abs(rises[2:]) > 4e-9  # else it may be rounding
    return np.add.outer(np.nonzero(dips)[0], [0, 1, 2]).ravel()


def _tabulated(saddle: HatForm, smallest: float) -> Generator[tuple[HatForm, np.ndarray], np.ndarray, Curve]:
    floor = _floor(saddle)
    allowed = 1e-2 if saddle.dear else 2e-4  # a few of Newton's steps for each answer then cost less than a fine curve
    allowed = 2e-7 if saddle.system(1).fine else allowed

    def sound(rows: np.ndarray) -> int:
        return int(np.logical_and.accumulate(np.isfinite(rows[:, 0]) & (rows[:, 2] > floor)).sum())

    rows = yield saddle, np.log(smallest) + np.arange(24)
    while sound(rows) == len(rows) < 200:
        rows = np.vstack([rows, (yield saddle, np.log(smallest) + len(rows) + np.arange(12))])
    for _ in range(8):
        if (end := sound(rows)) < 4:
            raise PrecisionError("the saddle-point equations cannot be evaluated near the prior")
        log_alpha, u, spread = rows[: end + 1].T
        wide = np.union1d(coarse(u[:end], log_alpha[:end], allowed), _nearly_turning(u[:end], log_alpha[:end]))
        if end < len(u) and spread[end - 1] > floor * 1e3:
            wide = np.append(wide, end - 1)
        if not wide.size:
            break
        rows = np.insert(rows[: end + 1], wide + 1, (yield saddle, (u[wide] + u[wide + 1]) / 2), axis=0)
    if saddle.noise is not None and (end := sound(rows)) < len(rows) and rows[end, 2] > 1e-2:
        raise PrecisionError(LOST)  # what lies beyond may be the equilibrium
    return Curve(saddle.system(1), rows[: sound(rows), :2])


def seed_near_prior(saddle: HatForm, smallest: float) -> tuple[System, np.ndarray] | None:
    """A first point, by plain iteration: near the prior, or for a loss with no ridge at a large alpha."""
    for direction in (1, -1):
        system = saddle.system(direction)
        for log_alpha in np.log([10.0, 1e3, 1e5]) if saddle.unbounded else [None]:
            point = np.zeros(len(system.unknowns) + 1)
            point[:2] = (0, np.log(smallest)) if log_alpha is None else (log_alpha, 0)
            for _ in range(8 if log_alpha is None else 40):
                if log_alpha is None:  # the first hat is held, and alpha follows it
                    point[0] += system.on_curve(FLOATS, point[:, None])[0][0]
                residuals = np.concatenate(system.on_curve(FLOATS, point[:, None]))
                point[1:] -= residuals * ([0] + [1] * (len(residuals) - 1) if log_alpha is None else 0.5)
            held = np.eye(len(point))[1 if log_alpha is None else 0]
            found = corrected(system, point, held, 30)
            if found is not None:
                return system, found[0]
    return None


def seed_among_zeros(saddle: HatForm) -> tuple[System, np.ndarray] | None:
    """A first point at which a lasso frees a fair share of the weights. Nearer the prior, that share underflows."""
    system = saddle.system(1)
    held = np.eye(len(system.unknowns) + 1)[1]
    for size in saddle.smallest_hat / np.array([1, 2, 4, 8, 0.25]):
        point = held * np.log(size)
        for _ in range(60):  # the first hat is held, and alpha follows it
            first, *others = np.concatenate(system.on_curve(FLOATS, point[:, None]))
            point += (move := np.array([first, 0, *np.clip(others, -4, 4) / -2]))
            if not np.abs(move).max() > 0.02:
                break
        if found := corrected(system, point, held, 30):
            return system, found[0]
    return None


@np.errstate(all="ignore")
def by_iteration(saddle: HatForm, load: float) -> tuple[System, np.ndarray] | None:
    """Rough unknowns at one alpha, by plain iteration from hats of the size one."""
    for direction in (1, -1):
        system = saddle.system(direction)
        point = np.append(np.log(load), np.zeros(len(system.unknowns)))
        for _ in range(25):
            residuals = np.concatenate(system.on_curve(FLOATS, point[:, None]))
            point[1:] -= 0.7 * np.clip(residuals, -3, 3)
            if not np.abs(residuals).max() > 0.05:
                break
        if np.isfinite(point).all():
            return system, point[1:]
    return None


def settled(chord: np.ndarray) -> bool:
    """Whether alpha grows while the hats stay. The drives then cancel, and rounding makes each step slow."""
    return bool(np.linalg.norm(chord[1:]) < 1e-5 * chord[0])
