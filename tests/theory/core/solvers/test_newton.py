import numpy as np
import pytest

from theory.core.arithmetic.backends import digits_arithmetic
from theory.core.solvers import newton

RADII = np.array([2.0, -1.0, 8.0])  # squared, so the second circle does not exist


def diagonal_meets_circle(arithmetic, rows, x):
    return [x[0] * x[0] + x[1] * x[1] - RADII[rows], x[0] - x[1]]


def test_a_problem_with_no_solution_does_not_spoil_its_batch():
    x, _, distance = newton.in_doubles(diagonal_meets_circle, np.full((3, 2), [1.3, 0.9]))
    assert x[[0, 2]] == pytest.approx(np.array([[1, 1], [2, 2]]), rel=1e-14)
    assert (distance < 1e-14).tolist() == [True, False, True]


def test_many_digits_from_a_rough_start():
    found = newton.ManyDigits(diagonal_meets_circle, [1.3, 0.9])(digits_arithmetic(60))
    assert max(abs(found - 1)) < 1e-56


def test_many_digits_give_nothing_where_the_jacobian_is_singular():
    solver = newton.ManyDigits(lambda arithmetic, rows, x: [x[0] - 1, x[0] - 2], [0.0, 0.0])
    assert solver(digits_arithmetic(30)) is None


@pytest.mark.parametrize("offset", [1e-3, 1e-4, 1e-6, 1e-9])
def test_a_single_step_is_not_taken_for_more_than_it_is(offset):
    x, _, _ = newton.in_doubles(lambda _, rows, u: [u[0] ** 3 - 1], np.array([[1 + offset]]), 1e-9)
    assert abs(x[0, 0] - 1) < 1e-9
