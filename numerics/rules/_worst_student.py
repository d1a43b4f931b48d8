"""The student that makes no training error, and lies furthest from the teacher (Van den Broeck 1994, Eq. 10)."""

import contextlib

import numpy as np

from ..core import directions, examples, generator, whole
from ..perceptron._margins import max_margin
from ..perceptron._nonnegative import minimum
from ..teaching.student import adversary

MAX_ENUMERATED = 6  # inputs; the corners of the version space multiply quickly


@adversary
def worst_student(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, starts: int = 10, *, teacher: np.ndarray
) -> np.ndarray:
    """An adversary, who is shown the teacher's weights.

    The answer is exact if its error is at least 1/2, or if n is at most 6. Otherwise it is the worst of
    `starts` local searches, whose error is a lower bound.
    """
    X, y = examples(X, y)
    starts, teacher = whole("starts", starts, 1, 10**6), np.asarray(teacher, dtype=float)
    if teacher.shape != X.shape[1:] or not (np.isfinite(teacher).all() and teacher.any()):
        raise ValueError(f"the teacher must be {X.shape[1]} finite weights, not all zero")
    T = directions(teacher)
    if not len(y):
        return -T
    A = X * y[:, None] / (np.abs(X).max() or 1)
    inside = T if (A @ T).min() > 1e-9 else max_margin(A)[0]
    w = _projected(A, -T)
    if w is None:  # every student lies within a right angle, and the worst is a corner
        corners = _corners(A, inside)
        if not len(corners):
            corners = np.array([_climbed(A, T, inside, generator(rng)) for _ in range(starts)])
        w = corners[np.argmin(corners @ T)]
    # On the boundary some fields are zero, which counts as a mistake half the time.
    return w + (2 * np.max(-(A @ w) / (A @ inside), initial=0) + 1e-12 / (A @ inside).min()) * inside


def _projected(A: np.ndarray, v: np.ndarray) -> np.ndarray | None:
    """The unit vector nearest to v with A w >= 0; None if all of those are at a right angle to v or beyond."""
    w = v + minimum(A.T, -v) @ A
    length = np.linalg.norm(w)
    return w / length if length > 1e-9 * np.linalg.norm(v) else None


def _corners(A: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Every edge of the cone A w >= 0 as a unit vector, or none if there are too many to list."""
    from scipy.linalg import null_space
    from scipy.spatial import ConvexHull, QhullError

    n = A.shape[1]
    if n == 1:
        return inside[None]
    if np.linalg.matrix_rank(A) < n:  # the cone holds a whole line, which is at a right angle to the teacher
        return null_space(A).T
    if n <= MAX_ENUMERATED:
        # Each edge is normal to a face of the cone of the examples, which a plane cuts in a polytope.
        across = null_space(inside[None])
        points = A @ across / (A @ inside)[:, None]
        with contextlib.suppress(QhullError):
            faces = np.array([[1, -points.max()], [-1, points.min()]]) if n == 2 else ConvexHull(points).equations
            edges = -faces[:, :-1] @ across.T - faces[:, -1:] * inside
            return edges / np.linalg.norm(edges, axis=1, keepdims=True)
    return np.empty((0, n))


def _climbed(A: np.ndarray, T: np.ndarray, inside: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Set off in a random direction, and project the direction away from the teacher until that gains nothing."""
    v = rng.standard_normal(len(T))
    w, found = None, _projected(A, v - (v @ inside) * inside)
    while found is not None and (w is None or found @ T < w @ T - 1e-12):
        w, cosine = found, found @ T
        found = _projected(A, (cosine + 0.01 * (1 - cosine**2)) * w - T)
    return inside if w is None else w
