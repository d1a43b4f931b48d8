"""The inner loop that counts the errors of the ranking perceptron."""

from typing import Any

import numpy as np
from numpy import uint64 as u64

from ..core.jit import kernel


@kernel(_nrt=False)
def _merge_step(sums: np.ndarray, term: int, low: Any, k: int, size: int, out: np.ndarray) -> Any:
    """Entry k of the sorted signed sums with one more term, and its mirror image. `low` entries took the minus."""
    x, y = sums[low] - term, sums[u64(k) - low] + term
    out[u64(k)] = min(x, y)
    out[u64(2 * size - 1 - k)] = -min(x, y)
    return low + u64(x <= y)


@kernel(_nrt=False)
def negative_fields(J: np.ndarray, slack: int, work: np.ndarray) -> int:
    """The pairs a > b with a negative field, for integer couplings; -1 if a field lies within `slack` of zero.

    Where digit j is the first to differ, the field is a constant and a sum of terms with free signs:
    one for each digit before j, and two for each after it. Two sorted halves of that sum meet in the middle.
    """
    bits, count = len(J) // 2, 0
    for j in range(bits):
        left, right, new_left, new_right = work[0], work[1], work[2], work[3]
        left[0] = right[0] = 0
        size, other = 1, 1 + j % 2
        if j % 2:
            right[1] = abs(J[j - 1] + J[bits + j - 1])
            right[0] = -right[1]
        for i in range(bits):
            if i > j:
                u, v = abs(J[i]), abs(J[bits + i])
            elif i % 2 and i < j:
                u, v = abs(J[i] + J[bits + i]), abs(J[i - 1] + J[bits + i - 1])
            else:
                continue
            a = b = u64(0)
            for k in range(size):  # two merges side by side hide each other's latency
                a, b = _merge_step(left, u, a, k, size, new_left), _merge_step(right, v, b, k, other, new_right)
            for k in range(size, other):
                b = _merge_step(right, v, b, k, other, new_right)
            left, right, new_left, new_right, size, other = new_left, new_right, left, right, 2 * size, 2 * other
        lead, low, high = J[j] - J[bits + j], 0, other
        while low < size and high > 0:
            field = lead + left[u64(low)] + right[u64(high - 1)]
            if abs(field) <= slack:
                return -1
            negative = field >> 63
            count += high & negative
            low -= negative
            high -= 1 + negative
    return count
