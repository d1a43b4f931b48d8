"""The loop over sizes, loads and samples."""

import numpy as np

from numerics.core.sweep import Grid, sweep


def test_a_sample_depends_on_its_point_and_its_number_alone():
    points = Grid.of([4, 6, 4], [0.5, 1.25]).points
    assert points[..., 1].tolist() == [[2, 5], [3, 8], [2, 5]]
    table = sweep(lambda n, p, rng: [n, p, rng.random()], points, samples=5, seed=7, jobs=1)
    assert table.shape == (3, 2, 3, 5)
    for i, j, k in np.ndindex(3, 2, 5):
        rng = np.random.default_rng(np.random.SeedSequence(7, spawn_key=(*points[i, j].tolist(), k)))
        assert table[i, j, :, k].tolist() == [*points[i, j], rng.random()]
