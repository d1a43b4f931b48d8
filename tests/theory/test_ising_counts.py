import math

import pytest

from theory import ising


def test_a_large_shell_is_counted_to_the_last_digits_of_a_float():
    assert ising.annealed.mean_count(657616, 0, 34) == pytest.approx(math.comb(657616, 34), rel=1e-13)


def test_the_teachers_opposite_survives_no_example():
    assert ising.annealed.mean_count(5000, [0, 3, 10**9], 5000).tolist() == [1, 0, 0]
