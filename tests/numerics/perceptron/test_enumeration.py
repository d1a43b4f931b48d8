import itertools

import numpy as np
import pytest

from numerics.perceptron import ising_students, survivors
from numerics.teaching.teacher import sgn


@pytest.mark.parametrize(("n", "p"), [(1, 0), (1, 3), (9, 0), (12, 9), (12, 33), (12, 150)])
@pytest.mark.parametrize("kind", ["gaussian", "binary", "tiny"])
def test_branch_and_bound_lists_what_brute_force_does(n, p, kind):
    """+-1 patterns with even n have ties, which count as the label -1."""
    rng = np.random.default_rng(n + p)
    everyone = np.array(list(itertools.product([-1, 1], repeat=n)))
    for _ in range(4):
        X = rng.standard_normal((p, n))
        X = {"gaussian": X, "binary": sgn(X), "tiny": X * 10.0 ** rng.integers(-9, 1, n)}[kind]
        y = sgn(X @ rng.choice([-1, 1], n))
        expected = everyone[(sgn(everyone @ X.T) == y).all(axis=1)]
        assert sorted(ising_students(X, y).tolist()) == expected.tolist()


def test_contradictory_examples_leave_nobody():
    assert ising_students([[1, 2], [1, 2]], [1, -1]).shape == (0, 2)


def test_shells_without_examples_are_binomial():
    assert survivors(4, 0, samples=2).mean.tolist() == [1, 4, 6, 4, 1]


def test_the_teacher_always_survives():
    assert (survivors(25, 31, samples=5).samples[0] == 1).all()


@pytest.mark.parametrize(("n", "p", "cause"), [(41, 60, "n=41"), (40, 5, "needs p >= 24"), (10, -1, "p=-1")])
def test_past_the_limits_it_refuses(n, p, cause):
    with pytest.raises(ValueError, match=cause):
        survivors(n, p)


def test_examples_that_remove_too_few_students_are_refused():
    with pytest.raises(ValueError, match="more than"):
        ising_students(np.ones((10, 24)), np.ones(10))


@pytest.mark.parametrize(
    ("X", "y", "cause"), [([1, 2], [1], "shape"), ([[1, np.nan]], [1], "finite"), ([[1, 2]], [0], "label")]
)
def test_bad_examples_are_named(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        ising_students(X, y)
