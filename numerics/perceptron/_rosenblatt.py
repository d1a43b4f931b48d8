"""Rosenblatt's perceptron rule: correct each mistake, until none is left."""

import numpy as np

from ..core import examples, generator, real, whole
from ._margins import max_margin

MAX_SWEEPS = 10**6
_ROUND = 500  # sweeps, which cost about as much as deciding whether the examples are separable


def trained(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, start: float, variance: float, max_sweeps: int
) -> tuple[np.ndarray, int]:
    """The weights after the first sweep without a mistake, and the number of updates."""
    from ._rosenblatt_kernel import corrected

    X, y = examples(X, y)
    noise, max_sweeps = real("variance", variance, 0, 1e12) ** 0.5, whole("max_sweeps", max_sweeps, 1, 10**12)
    start, rng = real("start", start, 0, 1e12), generator(rng)
    A, w = np.ascontiguousarray(X * y[:, None]), rng.standard_normal(X.shape[1:]) * (start if len(y) else 1)
    total = 0
    for made in range(0, max_sweeps, _ROUND):
        updates, finished = corrected(A, w, 1 / len(w) ** 0.5, noise or None, min(_ROUND, max_sweeps - made), rng)
        total += updates
        if finished:
            return w, total
        if not made:
            margin = max_margin(A)[1]  # raises NotSeparable where the rule would never end
    fault = f"the perceptron rule needs more on these examples, whose margin is {margin:.2g}"
    raise ValueError(f"max_sweeps={max_sweeps}: {fault}")
