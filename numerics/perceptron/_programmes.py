"""Convex problems with exact answers: linear programmes, and the shortest vector in a polyhedron.

In each, the arguments of the loss are u = offset + A w.
"""

from typing import TYPE_CHECKING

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


def piecewise_linear(
    A: np.ndarray, offset: np.ndarray, kinks: np.ndarray, bends: np.ndarray, first: float, lasso: float
) -> np.ndarray | None:
    """The minimum of a loss whose slope starts as `first` and rises by `bends` at its `kinks`, plus a lasso.

    The dual is the smaller programme: a slope for each example and kink, whose sum the lasso must balance.
    """
    columns, pull = np.tile(A.T, len(kinks)), first * A.sum(axis=0)
    costs, bounds = (kinks[:, None] - offset).ravel(), [(0.0, bend) for bend in np.repeat(bends, len(A))]
    n, scale = A.shape[1], np.abs(costs).max() or 1.0
    costs, bounds = np.pad(costs / scale, (0, n)), bounds + [(-lasso, lasso)] * n
    found = _programme(costs, A_eq=np.hstack([columns, np.eye(n)]), b_eq=-pull, bounds=bounds)
    return None if found is None else scale * found.eqlin.marginals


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
