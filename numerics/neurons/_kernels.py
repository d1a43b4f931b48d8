"""One sweep of threshold dynamics."""

import numpy as np

from ..core.jit import kernel


@kernel
def sweep(outgoing: np.ndarray, fields: np.ndarray, state: np.ndarray, order: np.ndarray) -> None:
    """Update these neurons in turn. Only one that changes costs a pass over its outgoing couplings."""
    for i in order:
        change = (1.0 if fields[i] > 0 else -1.0) - state[i]
        if change:
            state[i] += change
            for j in range(len(fields)):
                fields[j] += change * outgoing[i, j]
