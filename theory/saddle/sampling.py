"""Where to look more closely at a sampled function, lest it change sign twice between two samples."""

import numpy as np


@np.errstate(all="ignore")
def dips(at: np.ndarray, values: np.ndarray) -> np.ndarray:
    """New coordinates, wherever the parabola through three samples of one sign turns much nearer to zero than they.

    `values` has a row for each coordinate, and may have several columns.
    """
    if len(at) < 3:
        return np.empty(0)
    values = values.reshape(len(at), -1)
    (a, b, c), (fa, fb, fc) = ((x[:-2], x[1:-1], x[2:]) for x in (at[:, None], np.abs(values)))
    slope = (fb - fa) / (b - a)
    bend = ((fc - fb) / (c - b) - slope) / (c - a)
    vertex = (a + b - slope / bend) / 2
    least, nearest = fa + (vertex - a) * (slope + bend * (vertex - b)), np.minimum(np.minimum(fa, fb), fc)
    alike = (values[:-2] * values[1:-1] > 0) & (values[1:-1] * values[2:] > 0)
    deep = (least < 0.7 * nearest) | ((fb == nearest) & (4 * fb < fa + fc))
    found = alike & (bend > 0) & (vertex > a) & (vertex < c) & deep
    around = (vertex, (vertex + a) / 2, (vertex + c) / 2)
    return np.setdiff1d(np.concatenate([x[found] for x in around]).round(12), at.round(12))
