"""Drawing and evaluating random Boolean networks."""

from collections.abc import Iterator

import numpy as np

from numerics.boolean._counting import draw_tables
from numerics.boolean._network import MASKS, apply
from numerics.boolean._targets import digits, packed

from ._timing import Ratio, seconds

INPUTS, GATES, NETWORKS, BATCH = 5, 32, 2**20, 2**14


def with_numpy(rng: np.random.Generator) -> np.ndarray:
    """A batch of networks, gate by gate, on the same bit-parallel tables."""
    nodes, network = np.empty((INPUTS + GATES, BATCH), np.uint64), np.arange(BATCH)
    nodes[:INPUTS] = packed(digits(INPUTS)).T
    for node in range(INPUTS, INPUTS + GATES):
        a, b = rng.integers(node, size=(2, BATCH))
        nodes[node] = apply(MASKS[rng.integers(16, size=BATCH)].T, nodes[a, network], nodes[b, network])
    return nodes[-1] & np.uint64(2**32 - 1)  # type: ignore[no-any-return]


def ratios() -> Iterator[Ratio]:
    rng = np.random.default_rng(0)
    ours = seconds(lambda: draw_tables(INPUTS, GATES, np.arange(16), NETWORKS, rng), 5)
    theirs = seconds(lambda: [with_numpy(rng) for _ in range(NETWORKS // BATCH)])
    work = f"{NETWORKS} random networks of {INPUTS} inputs and {GATES} gates"
    yield Ratio(work, "vectorised NumPy", ours, theirs, 8, f"{NETWORKS / ours / 1e6:.1f} million networks a second.")
