"""Checks on couplings and states, and the field below which a neuron sees a tie."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments

TIE = 1e-12  # of the largest field that a neuron can receive


def finite(name: str, values: ArrayLike) -> np.ndarray:
    """A copy as floats, far enough from overflow to be summed."""
    return arguments.finite(name, values, 1e150)


def signs(name: str, values: ArrayLike, unknown: bool = False) -> np.ndarray:
    array = finite(name, values)
    if not ((np.abs(array) == 1) | (unknown & (array == 0))).all():
        raise ValueError(f"{name} must hold only +1 and -1{', or 0 for unknown' if unknown else ''}")
    return array


def one_each(thresholds: ArrayLike, neurons: int) -> np.ndarray:
    array = finite("thresholds", thresholds)
    if array.shape not in ((), (neurons,)):
        raise ValueError(f"thresholds must be one number or {neurons}, not of shape {array.shape}")
    return np.full(neurons, array)
