import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog

from numerics import bounds
from numerics.bounds._gaps import _searched


@pytest.mark.parametrize("seed", range(4))
def test_degenerate_points_against_linear_programs(seed):
    points = np.random.default_rng(seed).integers(-1, 2, (6, 3))
    rows = np.column_stack([points, np.ones(6)])

    def fits(labels):
        return linprog(np.zeros(4), -np.array(labels)[:, None] * rows, -np.ones(6), bounds=(None, None)).status == 0

    expected = [list(labels) for labels in itertools.product((-1, 1), repeat=6) if fits(labels)]
    assert bounds.dichotomies(points, threshold=True).tolist() == expected


def test_the_threshold_functions_of_four_inputs_number_1882():
    assert len(bounds.dichotomies(list(itertools.product((0, 1), repeat=4)), threshold=True)) == 1882


def test_decimals_on_a_line_are_on_it_and_a_hair_off_is_off():
    assert len(bounds.dichotomies([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], threshold=True)) == 6
    assert len(bounds.dichotomies([[0.1, 0.3], [0.2, 0.6], [0.3, 0.900000000000001]], threshold=True)) == 8


def test_vc_dimension_of_given_points():
    line = [[1, 1], [2, 2], [3, 3]]
    assert [bounds.vc_dimension(line), bounds.vc_dimension(line, True), bounds.vc_dimension(np.eye(3))] == [1, 2, 3]


def _planar_sample(p):
    X = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(0,))).standard_normal((p, 2))
    return X * np.sign(X[:, :1])


def test_the_planar_gap_is_that_of_the_worst_real_perceptron():
    angles = np.linspace(-np.pi, np.pi, 40001)
    gaps = np.mean(_planar_sample(30) @ [np.cos(angles), np.sin(angles)] < 0, axis=0) - np.abs(angles) / np.pi
    assert 0 <= bounds.worst_gap(2, 15, samples=1).mean - np.abs(gaps).max() < 1e-4


def test_the_search_comes_close_to_the_exact_gap_from_below():
    found = _searched(_planar_sample(200), np.random.default_rng(0).standard_normal((2, 8)))
    assert 0.85 < found / bounds.worst_gap(2, 100, samples=1).mean <= 1


def test_jumps_in_the_distribution_narrow_the_gap():
    coin = bounds.threshold_gap(2, stats.bernoulli(0.5), samples=50)
    assert set(coin.samples) == {0, 0.5}
    assert coin.mean < bounds.threshold_gap(2, samples=50).mean


def test_questions_that_round_to_one_number_do_not_widen_the_gap():
    assert bounds.threshold_gap(400, stats.beta(0.01, 0.01), samples=5).mean < 0.1


def test_a_perfect_student_never_strays_and_the_best_is_within_the_largest_gap():
    assert bounds.deviation(50, 0, samples=5).mean == 0
    bias, gap = bounds.selection(10, 4, samples=50)
    assert (bias.samples <= gap.samples).all() and 0 < bias.mean < gap.mean


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.dichotomies([1, 2]), "table"),
        (lambda: bounds.dichotomies([[1, 2], [3]]), "table"),
        (lambda: bounds.dichotomies([[np.nan, 1]]), "finite"),
        (lambda: bounds.dichotomies([[0, 0]]), "origin"),
        (lambda: bounds.dichotomies([[1, 2]], threshold=0.5), "True or False"),
        (lambda: bounds.threshold_gap(10, stats.multivariate_normal([0, 0])), "one number for each"),
        (lambda: bounds.growth(100, 10), "at most"),
        (lambda: bounds.vc_dimension(np.ones((13, 2))), "at most 12"),
        (lambda: bounds.deviation(10, 1.5), "epsilon"),
        (lambda: bounds.selection(10**4, 10**4), "students"),
        (lambda: bounds.threshold_gap(10, "normal"), "rvs"),
        (lambda: bounds.worst_gap(1, 10), "n"),
        (lambda: bounds.worst_gap(10, 1e9), "alpha"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
