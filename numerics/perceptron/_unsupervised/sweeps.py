"""The kernel of a Metropolis chain whose likelihood sees only the direction of the student."""

import numpy as np

from ...core.jit import kernel


@kernel(fastmath=True, inline="always")
def _log_likelihood(fields: np.ndarray, length: float, table: np.ndarray, reach: float) -> float:
    middle, total = len(table) / 2, 0.0
    scale = middle / reach / np.sqrt(length + 1e-300)
    for field in fields:
        total += table[int(min(max(middle + scale * field, 0), len(table) - 1))]
    return total


@kernel(fastmath=True)
def sweeps(
    w: np.ndarray,
    prior: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    reach: float,
    rng: np.random.Generator,
    stride: int,
    count: int,
) -> np.ndarray:
    """The student after every so many sweeps. A weight is proposed from the prior, so only the likelihood decides."""
    (n, p), states = columns.shape, np.empty((count, len(w)))
    fields, moved, length = w @ columns, np.empty(p), w @ w
    now = _log_likelihood(fields, length, table, reach)
    for state in range(count):
        for step in range(stride * n):
            i, k = step % n, min(np.searchsorted(prior[0], rng.random()), prior.shape[1] - 1)
            new = prior[1, k] + prior[2, k] * rng.standard_normal()
            if new == w[i]:
                continue
            for mu in range(p):
                moved[mu] = fields[mu] + (new - w[i]) * columns[i, mu]
            longer = max(length + new**2 - w[i] ** 2, 0.0)
            then = _log_likelihood(moved, longer, table, reach)
            if then - now > -rng.exponential():
                w[i], fields, moved, length, now = new, moved, fields, longer, then
        for i in range(n):  # `states[state] = w` would take Numba seconds to compile
            states[state, i] = w[i]
    return states
