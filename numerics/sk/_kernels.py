"""The heat bath and the exchanges of parallel tempering, compiled."""

import numpy as np

from ..core.jit import kernel


@kernel
def temper(
    couplings: np.ndarray,
    h: float,
    betas: np.ndarray,
    melting: float,
    chains: tuple[np.ndarray, np.ndarray, np.ndarray],
    stride: int,
    kept: np.ndarray,
    record: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> None:
    """Continue the chains, and after every `stride` sweeps record those at the `kept` betas.

    `chains` has the spins of each, the chain at each beta, and whether each is stale, or has yet to reach `melting`.
    """
    (spins, row, stale), (states, flags) = chains, record
    rungs, n = spins.shape
    fields, energies = spins @ couplings, np.empty(rungs)
    for step in range(len(states) * stride):
        for rung in range(rungs):
            s, field, beta = spins[row[rung]], fields[row[rung]], betas[rung]
            for i in range(n):
                if rng.random() * (1 + np.exp(2 * beta * s[i] * (field[i] + h))) < 1:
                    s[i] = -s[i]
                    change, column = 2 * s[i], couplings[i]
                    for j in range(n):
                        field[j] += change * column[j]
            # Single flips would take too long to reach the mirror image, which a weak field hardly disfavours.
            if rng.random() * (1 + np.exp(2 * beta * h * s.sum())) < 1:
                s *= -1
                field *= -1
            stale[row[rung]] &= beta > melting
            energies[row[rung]] = -(s @ field) / 2 - h * s.sum()
        for hot in range(step % 2, rungs - 1, 2):
            gain = (betas[hot + 1] - betas[hot]) * (energies[row[hot + 1]] - energies[row[hot]])
            if rng.random() < np.exp(gain):
                row[hot], row[hot + 1] = row[hot + 1], row[hot]
        if (step + 1) % stride == 0:
            for k in range(len(kept)):
                flags[step // stride, k] = stale[row[kept[k]]]
                for i in range(n):
                    states[step // stride, k, i] = spins[row[kept[k]], i]
