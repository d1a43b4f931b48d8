"""The heat bath and the exchanges of parallel tempering, compiled.

The kernel allocates nothing, so it runs without reference counting (`_nrt=False`).
"""

import numpy as np

from ..core.jit import kernel

# A flip that costs x has the chance 1 / (1 + exp x). A number drawn in bin k allows it if x < _LIMITS[k + 1], and
# forbids it if x > _LIMITS[k], so the exponential is seldom needed.
_BINS = 512
_LIMITS = np.array([np.inf, *np.log(_BINS / np.arange(1, _BINS) - 1), -np.inf])


@kernel(_nrt=False)
def temper(
    couplings: np.ndarray,
    h: float,
    betas: np.ndarray,
    melting: float,
    chains: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    stride: int,
    kept: np.ndarray,
    record: tuple[np.ndarray, np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> None:
    """Continue the chains, and after every `stride` sweeps record those at the `kept` betas.

    `chains` has the spins of each, the fields from their couplings, room for their energies, the chain at each beta,
    and whether each is stale, or has yet to reach `melting`. `record` gets their spins, energies and staleness.
    """
    (spins, fields, energies, row, stale), (states, levels, flags) = chains, record
    rungs, n = spins.shape
    for step in range(len(states) * stride):
        for rung in range(rungs):
            s, field, beta = spins[row[rung]], fields[row[rung]], betas[rung]
            for i in range(n):
                drawn, cost = rng.random(), 2 * beta * s[i] * (field[i] + h)
                k = int(drawn * _BINS)
                if cost <= _LIMITS[k] and (cost < _LIMITS[k + 1] or drawn * (1 + np.exp(cost)) < 1):
                    s[i] = -s[i]
                    change = 2 * s[i]
                    for j in range(n):
                        field[j] += change * couplings[i, j]
            total, bonds = 0.0, 0.0
            for i in range(n):
                total += s[i]
                bonds += s[i] * field[i]
            # Single flips would take too long to reach the mirror image, which a weak field hardly disfavours.
            if rng.random() * (1 + np.exp(2 * beta * h * total)) < 1:
                total = -total
                for i in range(n):
                    s[i], field[i] = -s[i], -field[i]
            stale[row[rung]] &= beta > melting
            energies[row[rung]] = -bonds / 2 - h * total
        for hot in range(step % 2, rungs - 1, 2):
            gain = (betas[hot + 1] - betas[hot]) * (energies[row[hot + 1]] - energies[row[hot]])
            if rng.random() < np.exp(gain):
                row[hot], row[hot + 1] = row[hot + 1], row[hot]
        if (step + 1) % stride == 0:
            for k in range(len(kept)):
                time, chain = step // stride, row[kept[k]]
                levels[time, k], flags[time, k] = energies[chain], stale[chain]
                for i in range(n):
                    states[time, k, i] = spins[chain, i]
