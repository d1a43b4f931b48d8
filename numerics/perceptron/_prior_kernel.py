"""The kernel that tilts a prior, a mixture of Gaussians, by the message that each weight receives."""

import numpy as np

from ..core.jit import kernel


@kernel(error_model="numpy")
def tilted(
    weights: np.ndarray, means: np.ndarray, variances: np.ndarray, fields: np.ndarray, precisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The four arrays of a `Marginals`, from a field and a precision for each weight."""
    n, components = len(fields), len(weights)
    mixture, exponents = np.empty((3, components, n)), np.empty(components)
    mean, variance, log_weight = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        field, precision, largest = fields[i], precisions[i], -np.inf
        for k in range(components):
            shrink = 1 / (1 + precision * variances[k])
            mixture[1, k, i], mixture[2, k, i] = shrink * (means[k] + variances[k] * field), shrink * variances[k]
            exponents[k] = shrink * (field * (2 * means[k] + variances[k] * field) - precision * means[k] ** 2) / 2
            exponents[k] += np.log(weights[k] * np.sqrt(shrink))
            largest = max(largest, exponents[k])
        total = centre = spread = 0.0
        for k in range(components):
            mixture[0, k, i] = np.exp(exponents[k] - largest)
            total += mixture[0, k, i]
        for k in range(components):
            mixture[0, k, i] /= total
            centre += mixture[0, k, i] * mixture[1, k, i]
        for k in range(components):
            spread += mixture[0, k, i] * (mixture[2, k, i] + (mixture[1, k, i] - centre) ** 2)
        mean[i], variance[i], log_weight[i] = centre, spread, largest + np.log(total)
    return mean, variance, mixture, log_weight
