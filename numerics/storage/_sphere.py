"""Which examples a student on the sphere can store. The rows of A are patterns times their labels.

With a margin of zero or more the students form a convex set, and the widest margin decides. With a negative one they
do not: a descent may miss them, and only at tiny n can every region of the sphere be visited.
"""

import itertools
import math

import numpy as np

from ..core import directions
from ..perceptron._margins import NotSeparable, max_margin
from ._task import Task

MAX_WEIGHTS, MAX_CORNERS = 2000, 10**6
_BLOCK = 2**20  # numbers in the corners that are handled at once
_AIM = 3e-3  # beyond the margin, so that a descent crosses it after finitely many steps
_STEPS = 2000
_CLOSE = 0.03  # the relative gap between what a descent stores and what it does not, at which bisection ends


def found(A: np.ndarray, kappa: float, rng: np.random.Generator) -> np.ndarray | None:
    """A unit vector that stores every example. If there is none to give and kappa >= 0, none exists."""
    if kappa < 0:
        return descended(A, kappa, rng.standard_normal(A.shape[1:]))
    try:
        w, margin, _ = max_margin(A)
    except NotSeparable:
        return None
    return w if margin > kappa else None


def stored_in_turn(task: Task, n: int, rng: np.random.Generator) -> int:
    stored, A = 0, np.empty((0, n))
    for more in task.supply(n, rng):
        if found(A := np.vstack([A, more]), task.kappa, rng) is None:
            break
        stored = len(A)
    missed = len(A)
    while missed > stored + 1:
        if (w := found(A[: (p := (stored + missed) // 2)], task.kappa, rng)) is None:
            missed = p
        else:  # by chance, this student may store the next few too
            stored = p + int(np.argmin(A[p:missed] @ w > task.kappa))
    return stored


def descended(A: np.ndarray, kappa: float, start: np.ndarray) -> np.ndarray | None:
    """Minimise the squares of what the stabilities lack. A unit vector that stores every example, if that finds one."""
    from scipy.optimize import minimize

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        stabilities = A @ w / (length := np.sqrt(w @ w))
        if stabilities.min(initial=np.inf) > kappa:
            return 0.0, 0 * w
        lack = np.maximum(kappa + _AIM - stabilities, 0)
        return lack @ lack / 2, ((lack @ stabilities) * w / length - lack @ A) / length

    w = directions(minimize(loss, directions(start), method="L-BFGS-B", jac=True, options={"maxiter": _STEPS}).x)
    return w if (A @ w > kappa).all() else None


def stored_by_descent(task: Task, n: int, rng: np.random.Generator) -> int:
    """Twice as many examples are tried until a descent fails, and then the gap is halved. Each starts from the last."""
    supply, A = task.supply(n, rng), np.empty((0, n))
    w, stored, missed = rng.standard_normal(n), 0, math.inf
    while missed > max(stored + 1, stored * (1 + _CLOSE)):
        p = max(2 * stored, n) if missed == math.inf else int(stored + missed) // 2
        A = np.vstack([A, *itertools.islice(supply, max(math.ceil((p - len(A)) / n), 0))])
        if (better := descended(A[:p], task.kappa, w)) is None:
            missed = p
        else:
            w, stored = better, p
    return stored


def corners(n: int, p: int) -> int:
    return sum(math.comb(p, k) for k in range(min(n, p + 1)))


def most_stored(A: np.ndarray, kappa: float, rng: np.random.Generator) -> int:
    """The most examples that one student stores, for patterns in general position.

    The borders of fewer than n examples meet in a smaller sphere, or in two points, or not at all. Every region that
    the borders enclose has the whole of some such meeting on its rim. So one point of each meeting is tried, and its
    opposite. The examples that meet there count as stored, since a small step stores them all.
    """
    (p, n), most = A.shape, 0
    guide = rng.standard_normal(n)
    for k in range(min(n, p + 1)):
        subsets = itertools.combinations(range(p), k)
        while block := list(itertools.islice(subsets, _BLOCK // (p + n * n) + 1)):
            met = np.array(block, int).reshape(len(block), k)
            basis, triangle = np.linalg.qr(A[met].mT)
            centre = (basis @ np.linalg.solve(triangle.mT, np.full((k, 1), kappa)))[..., 0]
            across = directions(guide - np.vecdot(basis, (guide @ basis)[:, None]))
            room = 1 - np.vecdot(centre, centre)
            for side in (1, -1):
                stored = (centre + side * np.sqrt(np.abs(room))[:, None] * across) @ A.T > kappa
                np.put_along_axis(stored, met, True, axis=1)
                most = max(most, int(stored[room > 0].sum(axis=1).max(initial=0)))
    return most
