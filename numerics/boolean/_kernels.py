"""Networks evaluated on 64 rows at once. A gate is four masks, so its type costs no branch.

The kernels allocate nothing, so they run without reference counting (`_nrt=False`).
"""

from typing import Any

import numpy as np
from numpy import uint64 as u64

from ..core.jit import kernel

SWEEP = 200  # moves of each replica between swaps
BLOCK = 64  # networks drawn side by side
_GOLDEN = u64(0x9E3779B97F4A7C15)


@kernel
def _mixed(z: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood), of a counter that advances by _GOLDEN."""
    z = (z ^ (z >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u64(27))) * u64(0x94D049BB133111EB)
    return z ^ (z >> u64(31))


@kernel
def _choice(bits: Any, options: Any) -> Any:
    """One of at most 2**11 options, and the random bits left for the next choice."""
    product = (bits >> u64(11)) * u64(options)
    return product >> u64(53), product << u64(11)


@kernel
def _gate(masks: np.ndarray, kind: Any, a: Any, b: Any) -> Any:
    return masks[kind, 0] ^ (masks[kind, 1] & a) ^ (b & (masks[kind, 2] ^ (masks[kind, 3] & a)))


@kernel(_nrt=False)
def random_tables(
    counter: Any, masks: np.ndarray, nodes: np.ndarray, inputs: int, draws: np.ndarray, tables: np.ndarray
) -> None:
    """Fill `tables` with the outputs of fresh networks. `nodes` has BLOCK entries a node, and the inputs in place.

    A block of networks advances together, so that the draws vectorise and no gate waits for the one before it.
    """
    types, low = u64(np.uint32(len(masks))), u64(2**32 - 1)
    for start in range(0, len(tables), BLOCK):
        for node in range(inputs, len(nodes) // BLOCK):
            earlier = u64(np.uint32(node))
            for k in range(BLOCK):
                counter += _GOLDEN
                bits = _mixed(counter)
                a, b = (bits & low) * earlier, (bits >> u64(32)) * earlier
                draws[k] = (a & low) * types >> u64(32)
                draws[k + BLOCK] = (a >> u64(32)) * u64(BLOCK) + u64(k)
                draws[k + 2 * BLOCK] = (b >> u64(32)) * u64(BLOCK) + u64(k)
            for k in range(BLOCK):
                a, b = nodes[draws[k + BLOCK]], nodes[draws[k + 2 * BLOCK]]
                nodes[u64(node * BLOCK + k)] = _gate(masks, draws[k], a, b)
        for k in range(min(BLOCK, len(tables) - start)):
            tables[start + k] = nodes[len(nodes) - BLOCK + k]


@kernel
def _ones(x: Any) -> Any:
    x -= (x >> u64(1)) & u64(0x5555555555555555)
    x = (x & u64(0x3333333333333333)) + ((x >> u64(2)) & u64(0x3333333333333333))
    return np.int64((((x + (x >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)) * u64(0x0101010101010101)) >> u64(56))


@kernel(_nrt=False)
def _wrong_bits(
    genome: np.ndarray, masks: np.ndarray, nodes: np.ndarray, target: np.ndarray, live: np.ndarray, cone: np.ndarray
) -> Any:
    """Evaluate only the gates that feed an output, and mark them in `live`.

    `nodes` and `target` have a row a word; the last column of `target` marks the bits in use.
    """
    size, outputs = len(live), target.shape[1] - 1
    inputs, count = size - len(genome), u64(0)
    for node in range(size):
        live[node] = node >= size - outputs
    for node in range(size - 1, inputs - 1, -1):
        gate, on = u64(node - inputs), live[u64(node)]
        live[genome[gate, 1]] |= on
        live[genome[gate, 2]] |= on
        cone[count] = gate
        count += u64(on)
    wrong = 0
    for word in range(len(nodes)):
        for k in range(np.int64(count) - 1, -1, -1):
            gate = u64(cone[u64(k)])
            a, b = nodes[word, genome[gate, 1]], nodes[word, genome[gate, 2]]
            nodes[word, u64(inputs) + gate] = _gate(masks, genome[gate, 0], a, b)
        for k in range(outputs):
            wrong += _ones((nodes[word, size - outputs + k] ^ target[word, k]) & target[word, outputs])
    return wrong


@kernel(_nrt=False)
def temper(
    counter: Any,
    genomes: np.ndarray,
    betas: np.ndarray,
    ladder: np.ndarray,
    masks: np.ndarray,
    training: Any,
    whole: Any,
    scratch: np.ndarray,
    seen: np.ndarray,
    kept: np.ndarray,
) -> None:
    """One round for each row of `seen`: Metropolis moves at each beta, then swaps of neighbours.

    `ladder[level]` is the replica at `betas[level]`. `seen` gets its number, and its wrong bits on the whole
    table if it makes no training error, else -1. `kept` gets the last genome that makes none.
    """
    live, trial, cone, energy = scratch
    gates = genomes.shape[1]
    inputs = len(live) - gates
    for turn in range(len(seen)):
        for level in range(len(betas)):
            genome = genomes[ladder[level]]
            current = _wrong_bits(genome, masks, training[0], training[1], live, cone)
            for _ in range(SWEEP):
                counter += _GOLDEN
                gate, bits = _choice(_mixed(counter), gates)
                part, bits = _choice(bits, 3)
                node, old = u64(inputs) + gate, genome[gate, part]
                genome[gate, part] = _choice(bits, node if part else u64(len(masks)))[0]
                if not live[node] or genome[gate, part] == old:
                    continue
                proposed = _wrong_bits(genome, masks, training[0], training[1], trial, cone)
                counter += _GOLDEN
                if proposed <= current or _mixed(counter) < 2.0**64 * np.exp(betas[level] * (current - proposed)):
                    current, live, trial = proposed, trial, live
                else:
                    genome[gate, part] = old
            energy[level] = current
            seen[turn, level, 0] = ladder[level]
            seen[turn, level, 1] = -1
            if current == 0:
                seen[turn, level, 1] = _wrong_bits(genome, masks, whole[0], whole[1], trial, cone)
                for k in range(gates):
                    kept[k, 0], kept[k, 1], kept[k, 2] = genome[k, 0], genome[k, 1], genome[k, 2]
        for low in range(turn % 2, len(betas) - 1, 2):
            counter += _GOLDEN
            if _mixed(counter) < 2.0**64 * np.exp((betas[low + 1] - betas[low]) * (energy[low + 1] - energy[low])):
                ladder[low], ladder[low + 1] = ladder[low + 1], ladder[low]
