"""The inner loop of the perceptron rule."""

import numpy as np

from ..core.jit import kernel


@kernel
def corrected(
    A: np.ndarray, w: np.ndarray, rate: float, noise: float | None, sweeps: int, rng: np.random.Generator
) -> tuple[int, bool]:
    """Sweep over the rows of A, and move w towards each that it gets wrong. Gives the updates, and whether done.

    Each entry of a step is multiplied by 1 + noise r, for a fresh Gaussian r. With None for `noise`, nothing is drawn.
    """
    p, n = A.shape
    updates = 0
    for _ in range(sweeps):
        before = updates
        for mu in range(p):
            field = 0.0
            for i in range(n):
                field += A[mu, i] * w[i]
            if field > 0:
                continue
            updates += 1
            for i in range(n):
                w[i] += rate * A[mu, i] * (1.0 if noise is None else 1 + noise * rng.standard_normal())
        if updates == before:
            return updates, True
    return updates, False
