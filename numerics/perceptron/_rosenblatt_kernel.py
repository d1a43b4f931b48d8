"""The inner loop of the perceptron rule."""

from typing import Any

from ..core.jit import kernel


@kernel
def corrected(A: Any, w: Any, noise: float, sweeps: int, rng: Any) -> Any:
    """Sweep over the rows of A, and move w towards each that it gets wrong. Gives the updates, and whether done."""
    p, n = A.shape
    rate, total = 1 / n**0.5, 0
    for _ in range(sweeps):
        wrong = 0
        for mu in range(p):
            field = 0.0
            for i in range(n):
                field += A[mu, i] * w[i]
            if field > 0:
                continue
            wrong += 1
            for i in range(n):
                w[i] += rate * A[mu, i] * (1 + noise * rng.standard_normal() if noise else 1.0)
        total += wrong
        if not wrong:
            return total, True
    return total, False
