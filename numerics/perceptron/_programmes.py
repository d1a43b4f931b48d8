"""Convex problems with a piecewise linear loss, and the shortest vector in a polyhedron.

In each, the arguments of the loss are u = offset + A w.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ._nonnegative import Unsolved, minimum

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

_SOLVED, _INFEASIBLE = 0, 2  # as `linprog` reports them
_FITS = 1e-8  # the largest misfit, beside the numbers that are fitted, that is put down to rounding


def least_squares_norm(A: np.ndarray, offset: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """The shortest w that puts every u between `low` and `high`, if any does."""
    if low == high:
        w = np.linalg.lstsq(A, low - offset)[0]
        return w if np.linalg.norm(offset + A @ w - low) <= _FITS * np.linalg.norm(offset - low) else None
    G, h = _inequalities(A, offset, low, high)
    if not (scale := h.max(initial=0)):
        return np.zeros(A.shape[1])
    # Lawson and Hanson's reduction to non-negative least squares.
    E, target = np.vstack([G.T, h / scale]), np.eye(A.shape[1] + 1)[-1]
    rest = E @ minimum(E, target) - target
    return -scale * rest[:-1] / rest[-1] if np.linalg.norm(rest) > 1e-6 else None


def least_absolute_norm(A: np.ndarray, offset: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """The same for the sum of |w|. With low = high this is basis pursuit."""
    n, kind = A.shape[1], "eq" if low == high else "ub"
    G, h = (A, low - offset) if low == high else _inequalities(A, offset, low, high)
    scale = np.abs(h).max() or 1.0
    found = _programme(np.ones(2 * n), **{f"A_{kind}": np.hstack([-G, G]), f"b_{kind}": -h / scale})
    return None if found is None else scale * (found.x[:n] - found.x[n:])


class Polygon(NamedTuple):
    """A loss whose slope starts as `first`, and rises by `bends` at its `kinks`."""

    kinks: np.ndarray
    bends: np.ndarray
    first: float

    def dual(self, A: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The dual has an unknown for each kink and example: how much of that bend its slope has taken.

        These are their costs, their upper bounds, and the matrix and constant of their pull on the weights.
        """
        costs = (self.kinks[:, None] - offset).ravel()
        return costs, np.repeat(self.bends, len(A)), np.tile(A.T, len(self.kinks)), self.first * A.sum(axis=0)


def polygon_alone(A: np.ndarray, offset: np.ndarray, loss: Polygon, lasso: float) -> np.ndarray | None:
    """The minimum with no ridge, if there is one. The weights are the multipliers of the dual programme."""
    (costs, highest, columns, pull), n = loss.dual(A, offset), A.shape[1]
    bounds = [(0.0, x) for x in highest] + [(-lasso, lasso)] * n
    found = _programme(np.pad(costs, (0, n)), A_eq=np.hstack([columns, np.eye(n)]), b_eq=-pull, bounds=bounds)
    return None if found is None else found.eqlin.marginals


def polygon_with_ridge(
    A: np.ndarray, offset: np.ndarray, loss: Polygon, ridge: float, lasso: float
) -> np.ndarray | None:
    """A ridge makes the dual smooth, so that no kink needs rounding. A very weak one leaves it too steep to solve."""
    from scipy.optimize import Bounds, minimize

    costs, highest, columns, pull = loss.dual(A, offset)

    def weights(taken: np.ndarray) -> np.ndarray:
        total = pull + columns @ taken
        return (np.clip(total, -lasso, lasso) - total) / ridge

    def dual(taken: np.ndarray) -> tuple[float, np.ndarray]:
        w = weights(taken)
        return costs @ taken + ridge * (w @ w) / 2, costs - w @ columns

    options = {"maxiter": 20000, "maxfun": 40000, "ftol": 0, "gtol": 1e-7}
    found = minimize(dual, highest / 2, jac=True, method="L-BFGS-B", bounds=Bounds(0, highest), options=options)
    slack = np.abs(found.x - np.clip(found.x - found.jac, 0, highest)).max()
    return weights(found.x) if slack <= 1e-4 * highest.max() else None


def _inequalities(A: np.ndarray, offset: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """As G w >= h."""
    G, h = np.vstack([A, -A]), np.concatenate([low - offset, offset - high])
    return G[np.isfinite(h)], h[np.isfinite(h)]


def _programme(costs: np.ndarray, **constraints: object) -> "OptimizeResult | None":
    from scipy.optimize import linprog

    found = linprog(costs, **constraints, options={"presolve": False})
    if found.status not in (_SOLVED, _INFEASIBLE):
        raise Unsolved(f"a linear programme was not solved: {found.message}")
    return found if found.status == _SOLVED else None
