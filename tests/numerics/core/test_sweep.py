"""The loop over sizes, loads and samples."""

import numpy as np
import pytest

from numerics.core.sweep import Grid, sweep


def test_a_sample_depends_on_its_point_and_its_number_alone():
    points = Grid.of([4, 6, 4], [0.5, 1.25]).points
    assert points[..., 1].tolist() == [[2, 5], [3, 8], [2, 5]]
    table = sweep(lambda n, p, rng: [n, p, rng.random()], points, samples=5, seed=7, jobs=1)
    assert table.shape == (3, 2, 3, 5)
    for i, j, k in np.ndindex(3, 2, 5):
        rng = np.random.default_rng(np.random.SeedSequence(7, spawn_key=(*points[i, j].tolist(), k)))
        assert table[i, j, :, k].tolist() == [*points[i, j], rng.random()]


@pytest.mark.parametrize("seed", [0, 2**32, 2**64 - 1])
def test_a_seed_of_any_length_gives_numpy_s_own_streams(seed):
    points = Grid.of([4], [0]).points
    table = sweep(lambda n, p, rng: [rng.random(), rng.spawn(1)[0].random()], points, samples=2, seed=seed, jobs=1)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(4, 0, 1)))
    assert table[0, 0, :, 1].tolist() == [rng.random(), rng.spawn(1)[0].random()]
