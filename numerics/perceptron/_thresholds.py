"""The loads at which basis pursuit starts to find the teacher, and at which labels stop being separable.

One more example can undo neither, so each sequence of examples has a load of its own, which bisection finds.
"""

import bisect
import functools
from collections.abc import Callable

import numpy as np

from ..core import Estimate, NotFound, repeat, whole
from ._definition import MAX_ENTRIES, Definition
from ._labels import TwoLabels
from ._margins import NotSeparable, max_margin
from ._model import Model, definition_of
from ._programmes import least_absolute_norm

MAX_WEIGHTS = 2000
_MAX_LOAD = 256


def recovery_load(model: Model, n: int, *, samples: int = 100, seed: int = 0, jobs: int = 1) -> Estimate:
    """The least p / n at which basis pursuit finds a teacher of the model's prior from its exact fields.

    As n grows, this tends to the line of Donoho and Tanner.
    """
    return _measured(recovered_at, model, n, samples, seed, jobs)


def separability_load(model: Model, n: int, *, samples: int = 100, seed: int = 0, jobs: int = 1) -> Estimate:
    """The largest p / n at which some perceptron gives all of the model's labels +-1."""
    definition = definition_of(model)
    if not isinstance(definition, TwoLabels):
        raise ValueError("separability needs a model with the labels +1 and -1")
    return _measured(separable_until, model, n, samples, seed, jobs)


def _measured(trial: Callable[..., float], model: Model, n: int, samples: int, seed: int, jobs: int) -> Estimate:
    n = whole("n", n, 1, MAX_WEIGHTS)
    return Estimate.of(
        repeat(functools.partial(trial, definition_of(model), n), samples, seed=seed, key=(n,), jobs=jobs)
    )


def recovered_at(model: Definition, n: int, rng: np.random.Generator) -> float:
    teacher, X, *_ = model.lesson(n, n, rng)

    def finds(p: int) -> bool:
        w = least_absolute_norm(X[:p], -X[:p] @ teacher, 0, 0)
        return w is not None and bool(np.linalg.norm(w - teacher) <= 1e-6 * np.linalg.norm(teacher))

    # It takes more examples than there are weights to find.
    return bisect.bisect_left(range(n), True, int(np.count_nonzero(teacher)) or 1, key=finds) / n


def separable_until(model: Definition, n: int, rng: np.random.Generator) -> float:
    teacher, X, y, scales = model.lesson(n, n, rng)
    A = X * y[:, None]

    def too_many(p: int) -> bool:
        try:
            max_margin(A[:p])
        except NotSeparable:
            return True
        return False

    while not too_many(len(A)):
        if len(A) >= min(_MAX_LOAD * n, MAX_ENTRIES / n):
            raise NotFound(f"the examples are still separable at alpha={len(A) / n:g}")
        X = rng.standard_normal(A.shape) * scales
        A = np.vstack([A, X * model.label(X @ teacher / np.sqrt(n), rng)[:, None]])
    return (bisect.bisect_left(range(len(A)), True, len(A) // 2, key=too_many) - 1) / n
