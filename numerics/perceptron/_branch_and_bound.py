"""The kernel that lists an Ising version space.

A node holds, for each pattern, the largest aligned field that its open weights can still reach. These are
packed four to a word: 15 bits and a guard bit, which a subtraction clears when the field turns negative.
Nodes are expanded a block at a time and kept by moving a pointer, so the inner loop has no branch to mispredict.
"""

import numpy as np

from ..core.jit import kernel

GROUP = 8  # words that are handled together
BLOCK = 128  # parents expanded at once
GUARDS = np.uint64(0x8000800080008000)


@kernel
def search(root: np.ndarray, costs: np.ndarray, found: np.ndarray) -> int:
    """Fill `found` with the surviving leaves, bit i set where weight i is +1; -1 if they do not fit."""
    n, words = len(costs), len(root)
    fields = np.empty((n + 1, 2 * BLOCK, words), np.uint64)
    bits = np.zeros((n + 1, 2 * BLOCK), np.uint64)
    waiting = np.zeros(n + 1, np.int64)
    for word in range(words):  # `fields[0, 0] = root` would take Numba seconds to compile
        fields[0, 0, word] = root[word]
    waiting[0] = 1
    depth = total = 0
    while depth >= 0:
        stop = waiting[depth]
        if stop == 0:
            depth -= 1
        elif depth == n:
            if total + stop > len(found):
                return -1
            for leaf in range(stop):
                found[total + leaf] = bits[n, leaf]
            total, waiting[n] = total + stop, 0
        else:
            waiting[depth] = start = max(stop - BLOCK, 0)
            parents, children, kept = fields[depth].ravel(), fields[depth + 1].ravel(), np.uint64(0)
            for sign in range(2):
                cost, bit = costs[depth, sign], np.uint64(sign) << np.uint64(depth)
                for node in range(np.uint64(start), np.uint64(stop)):
                    alive, source, target = GUARDS, node * np.uint64(words), kept * np.uint64(words)
                    for group in range(words // GROUP):
                        for offset in range(GROUP):
                            j = np.uint64(group * GROUP + offset)  # unsigned indices need no wrapping
                            left = parents[source + j] - cost[j]
                            children[target + j] = left
                            alive &= left
                    bits[depth + 1, kept] = bits[depth, node] | bit
                    kept += np.uint64(alive == GUARDS)
            depth += 1
            waiting[depth] = kept
    return total


@kernel
def confirm(leaves: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which leaves get every example right in double precision, with sgn 0 = -1."""
    p, n = X.shape
    columns, field = np.ascontiguousarray(X.T), np.empty(p)
    right = np.ones(len(leaves), np.bool_)
    for k, leaf in enumerate(leaves):
        field[:] = 0
        for i in range(n):
            weight = 2.0 * ((leaf >> np.uint64(i)) & np.uint64(1)) - 1
            for mu in range(p):
                field[mu] += weight * columns[i, mu]
        for mu in range(p):
            right[k] &= (field[mu] > 0) == (y[mu] > 0)
    return right
