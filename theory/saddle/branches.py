"""Cutting the curve of solutions at its folds, into branches on which alpha fixes the solution."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arithmetic.backends import Digits, digits_arithmetic
from ..core.arithmetic.protocol import Arithmetic
from ..core.errors import PrecisionError
from ..core.solvers import newton
from .continuation import corrected, on_curve
from .system import Columns, System


@dataclass(eq=False)
class Fold:
    """A point (ln alpha, unknowns...) where alpha turns back.

    Near it ln alpha moves by `bend` d**2 as the unknowns move by `direction` d.
    """

    system: System
    point: np.ndarray
    direction: np.ndarray
    bend: float
    error: float  # of `point`

    @functools.cached_property
    def _solver(self) -> newton.ManyDigits:
        _, inverse, _ = newton.in_doubles(singular(self.system), self.point[None, :], 1e-9, 1, step=1e-3)
        return newton.ManyDigits(singular(self.system), self.point, inverse[0])

    def refined(self, plain: Digits) -> np.ndarray | None:
        return self._solver(plain)


def singular(system: System) -> newton.Equations:
    """The equations of a fold: those of the curve, and a singular Jacobian at fixed alpha."""

    def equations(arithmetic: Arithmetic, rows: np.ndarray, point: Columns) -> list[Any]:
        # A central difference keeps two thirds of the digits.
        fine = digits_arithmetic(arithmetic.digits * 3 // 2 + 2) if isinstance(arithmetic, Digits) else arithmetic
        log_alpha, x = fine.array(point[0]), fine.array(np.column_stack(point[1:]))
        residuals, jacobians = newton.linearised(
            lambda plain, rows, u: on_curve(system, plain, [log_alpha[rows], *u]),
            np.arange(len(x)),
            x,
            fine.eps ** (1 / 3) * 4,
            fine,
            central=True,
        )
        return [arithmetic.array(column) for column in (*residuals.T, _determinants(jacobians))]

    return equations


def _determinants(matrices: np.ndarray) -> np.ndarray:
    if matrices.shape[1] == 1:
        return matrices[:, 0, 0]
    minors = (_determinants(np.delete(matrices[:, 1:], j, axis=2)) for j in range(matrices.shape[1]))
    return sum((-1) ** j * matrices[:, 0, j] * minor for j, minor in enumerate(minors))  # type: ignore[return-value]


@dataclass(eq=False)
class Branch:
    """Solutions for `low` < ln alpha < `high`. `guess` maps ln alpha to rough unknowns, one to a row."""

    system: System
    stable: bool
    low: float = -np.inf
    high: float = np.inf
    guess: Callable[[np.ndarray], np.ndarray] = lambda log_alpha: np.empty((len(log_alpha), 0))
    ends: tuple[Any, Any] = (None, None)  # the Fold or Bifurcation at `low` and at `high`, if any
    traced: tuple[float, float] = (-np.inf, np.inf)  # beyond this, `guess` extrapolates
    detached: bool = False  # whether it lies on a curve that is not connected to the prior
    uninformed: bool = False  # whether the overlap is zero on it

    def equations(self, loads: Callable[[Arithmetic], Any]) -> newton.Equations:
        """The equations at fixed alpha, for the batch of alphas that `loads(arithmetic)` gives."""

        def residuals(arithmetic: Arithmetic, rows: np.ndarray, u: Columns) -> list[Any]:
            load = loads(arithmetic)
            return self.system.evaluate(
                self.system.residuals, arithmetic, load.map(lambda x: x[rows]) if arithmetic.tracked else load[rows], u
            )

        return residuals


@dataclass(eq=False)
class Bifurcation:
    """Where the curve leaves the uninformed solution: its first hat goes to zero at a finite alpha."""

    system: System
    point: np.ndarray  # the first traced point
    slope: np.ndarray  # of the curve there, against the first unknown
    power: float  # ln alpha approaches its limit as the first hat to this power

    @property
    def log_alpha(self) -> float:
        return float(self.point[0] - self.slope[0] / self.power)

    def near(self, distance: Any) -> np.ndarray:
        """The unknowns where ln alpha is this far from its limit."""
        shift = np.log(np.abs(np.asarray(distance, dtype=float) * self.power / self.slope[0])) / self.power
        return self.point[1:] + np.multiply.outer(shift, np.round(self.slope[1:]))

    def refined(self, plain: Digits) -> np.ndarray | None:
        """The curve at a first hat so small that it no longer matters."""
        fine = digits_arithmetic(2 * plain.digits + 5)
        first, *others = self.near(10.0 ** -min(plain.digits + 2, 300))

        def equations(arithmetic: Arithmetic, rows: np.ndarray, x: Columns) -> list[Any]:
            return on_curve(self.system, arithmetic, [x[0], x[0] * 0 + first, *x[1:]])

        found = newton.ManyDigits(equations, [self.log_alpha, *others])(fine) if plain.digits < 298 else None
        return None if found is None else plain.array([found[0], first, *found[1:]])


def cut(system: System, points: np.ndarray, convex: bool) -> list[Branch]:
    """The branches along a traced curve, in order. Those on which alpha rises are stable."""
    if convex:
        return [_branch(system, points[points[:, 0] >= np.maximum.accumulate(points[:, 0])], None, None)]
    rises = np.diff(points[:, 0]) > 0
    folds = [_fold(system, points[i : i + 3]) for i in np.nonzero(rises[1:] != rises[:-1])[0]]
    turns = [int(i) + 1 for i in np.nonzero(rises[1:] != rises[:-1])[0]]
    branches = []
    for k in range(len(folds) + 1):
        first, last = (folds[k - 1] if k else None), (folds[k] if k < len(folds) else None)
        inner = points[(turns[k - 1] + 1 if first else 0) : (turns[k] if last else None)]
        rows = [*([first.point] if first else []), *inner, *([last.point] if last else [])]
        branches.append(_branch(system, np.array(rows), first, last))
    return branches


def _fold(system: System, around: np.ndarray) -> Fold:
    """The fold between the outer two of three points. A lopsided one needs them closer together."""
    for _ in range(4):
        chord = around[2, 1:] - around[0, 1:]
        direction = chord / np.linalg.norm(chord)
        fits = np.polyfit((around[:, 1:] - around[1, 1:]) @ direction, around, 2)
        start = np.polyval(fits, -fits[1, 0] / (2 * fits[0, 0]))
        x, _inverse, distance = newton.in_doubles(singular(system), start[None, :], 1e-9, step=1e-3)
        if distance[0] < 1e-5 and np.linalg.norm(x[0] - start) < 2 * np.linalg.norm(chord):
            return Fold(system, x[0], direction, float(fits[0, 0]), float(distance[0]))
        halves = [corrected(system, (around[k] + around[k + 1]) / 2, np.append(0, direction), 12) for k in (0, 1)]
        if not (halves[0] and halves[1]):
            break
        five = np.array([around[0], halves[0][0], around[1], halves[1][0], around[2]])
        extreme = np.argmin(fits[0, 0] * five[1:4, 0])
        around = five[extreme : extreme + 3]
    fine = newton.ManyDigits(singular(system), start)(digits_arithmetic(20))  # a shallow fold is lost in rounding
    if fine is None or not np.linalg.norm(fine.astype(float) - start) < 2 * np.linalg.norm(chord):
        raise PrecisionError(
            f"a turning point of the solutions, near alpha = {np.exp(start[0]):.4g}, cannot be located"
        )
    return Fold(system, fine.astype(float), direction, float(fits[0, 0]), 1e-9)


def _branch(system: System, points: np.ndarray, first: Fold | None, last: Fold | None) -> Branch:
    stable = bool(points[-1, 0] > points[0, 0])
    if not stable:
        points, first, last = points[::-1], last, first
    low, high = points[0, 0], points[-1, 0]

    def straightened(log_alpha: np.ndarray) -> np.ndarray:
        """A coordinate in which the unknowns are smooth: they go as a square root at a fold."""
        left, right = (np.sqrt(np.maximum(x, 0)) for x in (log_alpha - low, high - log_alpha))
        return np.arctan2(left, right) if first and last else left if first else -right if last else log_alpha

    nodes, index = np.unique(straightened(points[:, 0]), return_index=True)
    table = points[index, 1:]

    def guess(log_alpha: np.ndarray) -> np.ndarray:
        inside = np.clip(log_alpha, low, high)
        found = _interpolated(nodes, table, straightened(inside))
        for end, beyond in (
            (points[:2], np.minimum(log_alpha - low, 0)),
            (points[-2:], np.maximum(log_alpha - high, 0)),
        ):
            found += np.outer(beyond, (end[1, 1:] - end[0, 1:]) / (end[1, 0] - end[0, 0]))
        return found

    return Branch(system, stable, low, high, guess, (first, last), (low, high))


def _interpolated(nodes: np.ndarray, table: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Lagrange's polynomial through the nearest nodes, or a chord where that strays from its interval."""
    order = min(10, len(nodes))
    interval = np.clip(np.searchsorted(nodes, x) - 1, 0, len(nodes) - 2)
    window = np.clip(interval - order // 2 + 1, 0, len(nodes) - order)[:, None] + np.arange(order)
    near, own = nodes[window], np.eye(order, dtype=bool)
    ratios = (x[:, None, None] - near[:, None, :]) / np.where(own, 1, near[:, :, None] - near[:, None, :])
    found = np.einsum("bi,bik->bk", np.where(own, 1, ratios).prod(axis=2), table[window])
    share = ((x - nodes[interval]) / (nodes[interval + 1] - nodes[interval]))[:, None]
    rise = table[interval + 1] - table[interval]
    chord = table[interval] + share * rise
    strays = np.abs(found - chord).max(axis=1) > np.abs(rise).max(axis=1) * (share * (1 - share))[:, 0]
    return np.where(strays[:, None], chord, found)
