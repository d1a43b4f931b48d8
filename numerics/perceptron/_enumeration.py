"""Every student with weights +-1 that makes no mistake, by branch and bound."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from ..core import Estimate, examples, repeat, whole
from ..teaching import sgn
from ._mixing import NoStudent

MAX_WEIGHTS = 40
MAX_EXAMPLES = 10**5
MAX_STUDENTS = 2**22
_PRUNING = 64  # patterns that prune the tree; the rest are checked at its leaves
_FULL_SCALE = 2**14 - 1  # a cost is at most twice this, and so never borrows from the next field


def ising_students(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """The whole version space of the examples, one student of weights +-1 to a row."""
    X, y = examples(X, y)
    return _signs(*_leaves(X, y))


def some_ising_students(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, int]:
    """Independent draws from the version space, and its size."""
    leaves, order = _leaves(X, y)
    if not len(leaves):
        raise NoStudent(f"no student with {X.shape[1]} weights +-1 gets all {len(y)} examples right")
    return _signs(rng.choice(leaves, draws), order), len(leaves)


def _signs(leaves: np.ndarray, order: np.ndarray) -> np.ndarray:
    bits = np.unpackbits(leaves.astype("<u8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    return 2 * bits[:, np.argsort(order)].astype(np.int8) - 1


def survivors(n: int, p: int, *, samples: int = 100, seed: int = 0, jobs: int = 1) -> Estimate:
    """How many Ising students with k = 0..n weights unlike the teacher's survive p Gaussian examples."""
    n, p = _within_limits(n, p)
    return Estimate.of(repeat(functools.partial(shells, n, p), samples, seed=seed, key=(n, p), jobs=jobs))


def shells(n: int, p: int, rng: np.random.Generator) -> np.ndarray:
    """The count in each shell for one training set. By symmetry the teacher may be all +1."""
    X = rng.standard_normal((p, n))
    leaves = _leaves(X, sgn(X.sum(axis=1)))[0]
    return np.bincount(n - np.bitwise_count(leaves), minlength=n + 1)


def _within_limits(n: int, p: int) -> tuple[int, int]:
    n, p = whole("n", n, 1, MAX_WEIGHTS), whole("p", p, 0, MAX_EXAMPLES)
    # A random example removes at least three quarters of a bit.
    if (fewest := int(np.ceil((n - np.log2(MAX_STUDENTS)) / 0.75))) > p:
        raise ValueError(f"p={p}: enumeration lists at most {MAX_STUDENTS} students, so n={n} needs p >= {fewest}")
    return n, p


def _leaves(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The students as bit masks, and the weight that each bit stands for."""
    from ._branch_and_bound import GROUP, GUARDS, confirm, search

    n, p = _within_limits(*X.shape[::-1])
    A = (X * y[:, None])[:_PRUNING]
    A = A / np.maximum(np.abs(A).sum(axis=1, keepdims=True), 1e-300) * _FULL_SCALE
    order = np.argsort(-np.abs(A).sum(axis=0))  # heavy weights first prune soonest
    lanes = 4 * GROUP * max(1, -(-min(p, _PRUNING) // (4 * GROUP)))
    costs = np.zeros((n, 2, lanes), np.uint16)
    # Rounded down, so that no true student is lost.
    costs[:, 0, : len(A)], costs[:, 1, : len(A)] = (np.maximum(side * A.T[order], 0) for side in (2, -2))
    root = np.full(lanes, _FULL_SCALE + 1, np.uint16).view(np.uint64) | GUARDS
    found = np.empty(min(2**n, MAX_STUDENTS), np.uint64)
    if (count := search(root, costs.view(np.uint64), found)) < 0:
        raise ValueError(f"these examples leave more than {MAX_STUDENTS} students, the most that enumeration lists")
    leaves = found[:count]
    return leaves[confirm(leaves, np.ascontiguousarray(X[:, order]), np.ascontiguousarray(y))], order
