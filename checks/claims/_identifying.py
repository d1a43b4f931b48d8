"""Whether noise-free examples single out a small teacher, by linear algebra on every alternative."""

import itertools

import numpy as np

_ROUNDING = 1e-9


def _fits(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each column of labels, whether some weights give it."""
    return np.abs(X @ np.linalg.lstsq(X, labels)[0] - labels).max(axis=0) < _ROUNDING


def other_supports_fit(n: int, k: int, p: int, rng: np.random.Generator) -> bool:
    """The teacher's first k weights are not zero. Do any other k give its p fields?"""
    X = rng.standard_normal((p, n))
    fields = X[:, :k] @ rng.standard_normal(k)
    others = itertools.islice(itertools.combinations(range(n), k), 1, None)
    return any(_fits(X[:, support], fields) for support in others)


def other_signs_fit(n: int, p: int, rng: np.random.Generator) -> bool:
    """Do any weights give the teacher's p fields with some of their signs reversed, but not all?"""
    X = rng.standard_normal((p, n))
    signs = np.array([(1, *rest) for rest in itertools.product((1, -1), repeat=p - 1)][1:])
    return bool(_fits(X, (signs * (X @ rng.standard_normal(n))).T).any())
