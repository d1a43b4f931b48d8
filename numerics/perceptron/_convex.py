"""The student that minimises a convex loss: by SciPy's L-BFGS, or exactly where the problem is linear."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..core import examples, one_of, real, real_examples
from ._margins import NotSeparable, max_margin
from ._mixing import CannotMix
from ._nonnegative import minimum
from ._preimages import bisected
from ._profile import Function, grid, jumps, values
from ._programmes import Polygon, least_absolute_norm, least_squares_norm, polygon_alone, polygon_with_ridge

Penalty = float | Literal["0+"]
VANISHING: Literal["0+"] = "0+"
_WIDTHS = 0.05 * 0.06 ** np.arange(6)  # over which a kink is rounded, one after the other
_REACH = 50.0  # of the arguments at which kinks are looked for
_kinks = functools.lru_cache(maxsize=16)(jumps)


class NoMinimum(ValueError):
    """The loss never rises along some direction."""


@dataclass(frozen=True)
class Objective:
    """A loss of the margin, or of the `residual`, with its slope and its penalties."""

    loss: Function
    slope: Function
    ridge: Penalty
    lasso: Penalty = 0
    residual: bool = False

    def arguments(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrix and the offset that turn weights into the arguments of the loss."""
        root = np.sqrt(X.shape[1])
        return (-X / root, y) if self.residual else (X * (y / root)[:, None], np.zeros(len(y)))

    @property
    def strengths(self) -> tuple[float, float]:
        """Of the ridge and the lasso. Beside a finite one, one that vanishes has no effect."""
        return 0 if self.ridge == VANISHING else self.ridge, 0 if self.lasso == VANISHING else self.lasso

    @property
    def _method(self) -> str:
        ridge, lasso = self.strengths
        if self.ridge == VANISHING and not lasso and not self._is_least_squares:
            return "quadratic programming"
        if (self._is_polygon and not ridge) or (self.lasso == VANISHING and not ridge):
            return "linear programming"
        return "least squares" if self._is_least_squares else "L-BFGS"

    @functools.cached_property
    def _slopes(self) -> np.ndarray:
        return values(self.slope, grid(_REACH))

    @property
    def _is_plain(self) -> bool:
        """Such a problem always goes to L-BFGS, so that a seed keeps its samples."""
        return not (self.residual or self.lasso or self.ridge == VANISHING)

    @functools.cached_property
    def _is_polygon(self) -> bool:
        """Whether the loss is piecewise linear, with every kink found."""
        if self._is_plain:
            return False
        bends, changes = _kinks(self.slope, _REACH)[1], self._slopes[1:] != self._slopes[:-1]
        return bool(changes.sum() == len(bends) and np.isclose(bends.sum(), np.ptp(self._slopes)))

    @functools.cached_property
    def _is_least_squares(self) -> bool:
        if self._is_plain or self.strengths[1] or not np.isfinite(self._slopes).all():
            return False
        return bool(np.ptp(np.diff(self._slopes)) < 1e-9 * np.diff(self._slopes).min())

    @functools.cached_property
    def floor(self) -> tuple[float, float]:
        """The ends of the arguments at which the loss is least. One that falls for ever has both at infinity."""
        far = values(self.slope, np.array([-_REACH, _REACH]))
        ends = np.array([-_REACH, _REACH])
        low, high = np.round(bisected(lambda u: values(self.slope, u) * [1, -1] < 0, ends, -ends), 12)
        if far[1] < 0 or far[0] > 0:
            return (-np.inf * np.sign(far[1]),) * 2
        return low if far[0] else -np.inf, high if far[1] else np.inf

    def solve(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        # Any penalty leaves no weight on an input that is always zero.
        used = X.any(axis=0) | (self._is_plain or not (self.ridge or self.lasso))
        w, unit = np.zeros(X.shape[1]), self.unit(y)
        if used.any():
            X = X if used.all() else X[:, used] * np.sqrt(used.mean())
            w[used] = unit * _in_units(self, unit)._solved(X, y / unit)  # noqa: SLF001 - its own class
        return w

    def unit(self, y: np.ndarray) -> float:
        """The size of a residual, as a power of four. Kinks are sought, and rounded, on that scale."""
        return 4.0 ** round(np.log2(np.mean(y**2)) / 4) if self.residual and y.any() else 1.0

    def method(self, y: np.ndarray) -> str:
        """The solver for labels like these."""
        return _in_units(self, self.unit(y))._method  # noqa: SLF001 - its own class

    def _solved(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        (A, offset), (ridge, lasso) = self.arguments(X, y), self.strengths
        if not (ridge or lasso):
            if VANISHING in (self.ridge, self.lasso) and np.isfinite(self.floor).any():
                shortest = least_squares_norm if self.ridge == VANISHING else least_absolute_norm
                if (w := shortest(A, offset, *self.floor) if len(y) else np.zeros(X.shape[1])) is not None:
                    return w
            elif _unbounded(A, self.slope):
                what = "too few" if self.residual else "separable"
                raise NoMinimum(
                    f"ridge=0: the examples are {what}, so the loss has no single minimum; give a ridge above 0"
                )
        if not len(y):
            return np.zeros(X.shape[1])
        if self._is_least_squares:
            at_zero, at_one = values(self.slope, np.array([0.0, 1.0]))
            matrix = (at_one - at_zero) * A.T @ A + ridge * np.eye(X.shape[1])
            return np.linalg.solve(matrix, -values(self.slope, offset) @ A)
        if not self._is_polygon:
            return self._descend(A, offset, ridge, lasso)
        polygon = Polygon(*_kinks(self.slope, _REACH), self._slopes[0])
        if ridge:
            w = polygon_with_ridge(A, offset, polygon, ridge, lasso)
            return self._descend(A, offset, ridge, lasso) if w is None else w
        if (w := polygon_alone(A, offset, polygon, lasso)) is None:
            raise NoMinimum("the loss falls without end along some direction; give a ridge above 0")
        return w

    def _descend(self, A: np.ndarray, offset: np.ndarray, ridge: float, lasso: float) -> np.ndarray:
        from scipy import optimize

        n, (kinks, bends) = A.shape[1], _kinks(self.slope, _REACH)

        def smooth(w: np.ndarray, width: float) -> tuple[float, np.ndarray]:
            u = offset + A @ w
            past = u[:, None] - kinks
            near = np.maximum(width - np.abs(past), 0)
            # The side of a kink is read off the slope itself, so that an argument right on it is treated consistently.
            u = u + 1e-9 * (np.abs(past) < 1e-10).any(axis=1)
            slopes = values(self.slope, u) - (near * np.sign(u[:, None] - kinks)) @ bends / (2 * width)
            total = values(self.loss, u).sum() + np.sum(near**2 @ bends) / (4 * width)
            return total + ridge * (w @ w) / 2, slopes @ A + ridge * w

        def split(parts: np.ndarray, width: float, lasso: float) -> tuple[float, np.ndarray]:
            """A lasso is smooth in the positive and the negative part of w."""
            total, gradient = smooth(parts[:n] - parts[n:], width)
            return total + lasso * parts.sum(), np.concatenate([gradient, -gradient]) + lasso

        w = np.zeros(n)
        scale = np.linalg.norm(smooth(w, _WIDTHS[0])[1])
        objective: Callable[..., tuple[float, np.ndarray]] = functools.partial(split, lasso=lasso) if lasso else smooth
        x, bounds = (np.zeros(2 * n), optimize.Bounds(0)) if lasso else (w, None)
        # A weak penalty leaves the minimum flat.
        tolerance = min(1e-5 * scale / np.sqrt(n), 1e-3 * max(ridge, lasso) or np.inf)
        options = {"maxiter": 20000, "maxfun": 40000, "ftol": 1e-14, "gtol": tolerance}
        # From zero, a weak lasso lets every weight in, and then takes for ever to drive most of them out again.
        for stronger in (
            np.exp(np.arange(np.log(0.1 * scale / np.sqrt(n) + lasso), np.log(3 * lasso), -1.5)) if lasso else ()
        ):
            rough = options | {"gtol": 1e-2 * stronger}
            x = optimize.minimize(
                split, x, (_WIDTHS[0], stronger), "L-BFGS-B", jac=True, bounds=bounds, options=rough
            ).x
        for stage, width in enumerate(_WIDTHS):
            found = optimize.minimize(objective, x, (width,), "L-BFGS-B", jac=True, bounds=bounds, options=options)
            x, w = found.x, found.x[:n] - found.x[n:] if lasso else found.x
            # A loss may have its own scale, beside which the rounding must be small.
            if not len(kinks) or (stage and width < 0.02 * np.sqrt(np.mean((offset + A @ w) ** 2))):
                break
        slack = np.minimum(found.jac, x) if lasso else found.jac
        if not np.linalg.norm(slack) <= min(1e-3 * scale, 0.1 * np.sqrt(n) * (lasso + ridge) if lasso else np.inf):
            raise CannotMix(f"L-BFGS did not reach the minimum of the loss: {found.message}")
        return w


@functools.lru_cache(maxsize=16)
def _in_units(objective: Objective, unit: float) -> Objective:
    """The same problem for labels and weights that are measured in this unit."""
    if unit == 1:
        return objective
    return replace(
        objective,
        loss=lambda u: values(objective.loss, unit * u) / unit**2,
        slope=lambda u: values(objective.slope, unit * u) / unit,
        lasso=objective.lasso if objective.lasso == VANISHING else objective.lasso / unit,
    )


def minimise(
    X: ArrayLike,
    y: ArrayLike,
    loss: Function,
    slope: Function,
    ridge: Penalty,
    lasso: Penalty = 0,
    *,
    of: Literal["margin", "residual"] = "margin",
) -> np.ndarray:
    """The weights that minimise the summed loss, plus ridge |w|^2 / 2, plus lasso times the sum of |w|.

    The loss is `of` the margin y z or of the residual y - z, at z = w.x / sqrt(n), and `slope` is its derivative.
    A penalty of "0+" picks, of all the minima of the rest, the one for which it is least.
    """
    residual = one_of("of", of, ("margin", "residual")) == "residual"
    X, y = (real_examples if residual else examples)(X, y)
    ridge, lasso = (_penalty(name, x) for name, x in (("ridge", ridge), ("lasso", lasso)))
    if ridge == lasso == VANISHING:
        raise ValueError('only one of ridge and lasso can be "0+", since the limit depends on their ratio')
    return Objective(loss, slope, ridge, lasso, residual).solve(X, y)


def _penalty(name: str, value: object) -> Penalty:
    return VANISHING if isinstance(value, str) and value == VANISHING else real(name, value)


def _unbounded(A: np.ndarray, slope: Function) -> bool:
    """Whether the loss never rises along some direction."""
    if len(A) < A.shape[1]:
        return True
    far = values(slope, np.array([-_REACH, _REACH]))
    if far[0] < 0 < far[1]:
        return False
    try:
        max_margin(A)
    except NotSeparable:
        # With +-1 patterns some direction may raise a few margins and leave all the others at zero.
        total = A.sum(axis=0)
        return bool(np.linalg.norm(total + minimum(A.T, -total) @ A) > 1e-9 * np.linalg.norm(A))
    return True
