import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

from numerics import Teacher, rules, simulate
from numerics.learning import (
    Student,
    distance,
    exact_error,
    sampled_error,
    stability,
    training_error,
    training_set,
    with_threshold,
)


class Boolean(Student):
    def predict(self, X):
        return X @ self.weights > 0


def test_kinds_of_pattern_and_teacher():
    assert set(training_set(7, 50, patterns="binary")[0].flat) == {-1, 1}
    assert (training_set(7, 50, patterns="spherical")[0] ** 2).sum(axis=1) == pytest.approx(7)
    assert set(training_set(50, 0, Teacher("ising"))[2].weights) == {-1, 1}


def test_a_threshold_and_a_tie():
    X = np.array([[1, 1, 1, 1], [1, 1, 1, -1], [1, 1, -1, -1]])
    assert Student(np.ones(4)).predict(X).tolist() == [1, 1, -1]
    assert Student(np.ones(4), threshold=1).predict(X).tolist() == [1, -1, -1]


def test_the_training_error_is_the_mean_distance():
    X, y, teacher = training_set(8, 40, Teacher(threshold=0.5))
    assert training_error(teacher, X, y) == training_error(teacher, X[:0], y[:0]) == 0
    assert training_error(teacher.weights, X, y) == distance(teacher.weights, teacher, X).mean() > 0


@pytest.mark.parametrize("n", [1, 5, 16])
def test_enumeration_tries_every_pattern(n):
    u, v = np.random.default_rng(n).standard_normal((2, n))
    X = np.array(list(itertools.product([-1, 1], repeat=n)))
    assert exact_error(u, v, "binary") == np.mean((X @ u > 0) != (X @ v > 0))


@pytest.mark.parametrize("angle", [0.01, 1, np.pi / 2, 3])
@pytest.mark.parametrize(("h", "k"), [(0, 0.7), (0, -0.7), (-0.7, 0), (0.3, 0.3), (-1, 2), (-1, -0.2), (0.5, -0.5)])
def test_thresholds_on_gaussian_patterns(angle, h, k):
    student = Student(3 * np.sqrt(2) * np.array([np.cos(angle), np.sin(angle)]), 3 * h)

    def below_k_at(x):
        return np.exp(-x * x / 2) / np.sqrt(2 * np.pi) * special.ndtr((k - x * np.cos(angle)) / np.sin(angle))

    both_below = integrate.quad(below_k_at, -9, h, points=[np.clip(k / np.cos(angle), -9, h)], epsabs=1e-12)[0]
    expected = stats.norm.cdf(h) + stats.norm.cdf(k) - 2 * both_below
    assert exact_error(student, Student([np.sqrt(2), 0], k)) == pytest.approx(expected, abs=1e-7)


def test_parallel_machines_with_thresholds():
    teacher = Student([1, 1], 1)
    assert [exact_error(x, teacher) for x in (teacher, Student([-1, -1], -1))] == [0, 1]
    assert exact_error([1, 1], teacher) == pytest.approx(stats.norm.cdf(1) - 0.5)


def test_only_a_student_with_a_threshold_fits_a_teacher_with_one():
    X, y, teacher = training_set(5, 400, Teacher(threshold=0.8))
    student = with_threshold(rules.max_stability)(X, y, np.random.default_rng(0))
    assert training_error(student, X, y) == 0
    assert exact_error(student, teacher) < 0.03
    with pytest.raises(ValueError, match="no perceptron"):
        stability(X, y)


def test_student_and_teacher_may_differ_in_architecture():
    X, y, teacher = training_set(6, 20, patterns="binary")
    memory = rules.nearest_neighbour(X, y, np.random.default_rng(0))
    exact, sampled = exact_error(memory, teacher, "binary"), sampled_error(teacher, memory, "binary")
    assert abs(sampled.mean - exact) < 4 * sampled.error < 0.2 * exact


def test_the_hebb_rule_takes_in_new_examples_without_the_old():
    X, y, _ = training_set(6, 20)
    rng = np.random.default_rng(0)
    assert rules.hebb(X, y, rng) == pytest.approx(rules.hebb(X[:15], y[:15], rng) + rules.hebb(X[15:], y[15:], rng))


def test_a_run_records_the_threshold_and_enumerates_few_signs():
    run = simulate(rules.hebb, Teacher(threshold=0.5), n=5, alpha=2, samples=10, patterns="binary")
    assert run.parameters["teacher.threshold"] == "0.5"
    assert not (run.epsilon.samples * 32 % 1).any()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: exact_error([1, 2], [1, 2, 3]), "2 inputs"),
        (lambda: exact_error([0, 0], [1, 2]), "not all zero"),
        (lambda: exact_error([1, 2], Teacher()), "vector of weights"),
        (lambda: exact_error(np.ones(25), np.ones(25), "binary"), "n=25"),
        (lambda: exact_error(Student([1, 2], 1), [1, 2], "spherical"), "use sampled_error"),
        (lambda: sampled_error([1], [1], "uniform"), "patterns="),
        (lambda: sampled_error([1], [1], lambda rng, p, n: np.full((p, n), np.nan)), "finite"),
        (lambda: training_error([1, 2], [[1, 2, 3]], [1]), "the patterns 3"),
        (lambda: training_error(Boolean([1]), [[-1]], [-1]), "must give .1 or -1"),
        (lambda: sampled_error(Boolean([1]), [1]), "must give .1 or -1"),
        (lambda: stability(np.empty((0, 3)), []), "at least one"),
        (lambda: Teacher("sparse"), "weights must be"),
        (lambda: Teacher(probability=0.5), "probability must be"),
        (lambda: Teacher(threshold=np.nan), "threshold="),
        (lambda: with_threshold(rules.worst_student), "examples alone"),
        (lambda: simulate(with_threshold(rules.nearest_neighbour), n=3, alpha=1), "no perceptron"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
