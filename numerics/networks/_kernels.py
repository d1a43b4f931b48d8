"""The kernel of a Markov chain on the Gaussian weights that give every label."""

import numpy as np

from ..core.jit import kernel


@kernel(fastmath=True, error_model="numpy", _nrt=False)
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
                # Maxima vectorise only among integers. With a sign, the largest bits are those of the most
                # positive double; without, those of the most negative.
                high = np.float64(1 / (reach + w[k, i])).view(np.int64)
                low = np.float64(1 / (w[k, i] - reach)).view(np.uint64)
                for mu in range(p):
                    pace = np.float64(decides[mu] * own[i, mu] / field[mu])
                    high, low = max(high, pace.view(np.int64)), max(low, pace.view(np.uint64))
                up, down = np.int64(high).view(np.float64), np.uint64(low).view(np.float64)
                step = -1 / up + noise[1, sweep, k, i] * (1 / up - 1 / down)
                w[k, i] += step
                for mu in range(p):
                    field[mu] += step * own[i, mu]
            for mu in range(p):
                codes[mu] += strides[k] * (field[mu] > 0)
