"""The kernel of a Markov chain on the Gaussian weights that give every label."""

import numpy as np

from ..core.jit import kernel


@kernel(fastmath=True, error_model="numpy")
def sweeps(
    w: np.ndarray,
    X: np.ndarray,
    fields: np.ndarray,
    labels: np.ndarray,
    strides: np.ndarray,
    noise: np.ndarray,
    room: np.ndarray,
) -> None:
    """Slice-sample each weight, unit by unit, within the interval that the examples decided by its unit allow.

    `w` and `fields` have a row for each unit, and change in place. `noise` has an exponential and a uniform number
    for each sweep, unit and weight, and `room` is space for two numbers an example.
    """
    K, p = fields.shape
    codes, decides = room[0], room[1]
    for mu in range(p):
        codes[mu] = 0
        for k in range(K):
            codes[mu] += strides[k] * (fields[k, mu] > 0)
    for sweep in range(noise.shape[1]):
        for k in range(K):
            own, field = X[k % len(X)], fields[k]
            for mu in range(p):
                codes[mu] -= strides[k] * (field[mu] > 0)
                decides[mu] = labels[int(codes[mu])] != labels[int(codes[mu]) + strides[k]]
            for i in range(w.shape[1]):
                reach = np.sqrt(w[k, i] ** 2 + 2 * noise[0, sweep, k, i])
                # A step d keeps the sign of a field h while 1 + d x / h > 0.
                up, down = 1 / (reach + w[k, i]), 1 / (w[k, i] - reach)
                for mu in range(p):
                    pace = decides[mu] * own[i, mu] / field[mu]
                    up, down = pace if pace > up else up, pace if pace < down else down
                step = -1 / up + noise[1, sweep, k, i] * (1 / up - 1 / down)
                w[k, i] += step
                for mu in range(p):
                    field[mu] += step * own[i, mu]
            for mu in range(p):
                codes[mu] += strides[k] * (field[mu] > 0)
