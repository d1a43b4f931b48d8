"""Margins and their absence are proved, also on small sets of +-1 patterns, where much ties."""

import itertools

import numpy as np
import pytest
import scipy.optimize

from numerics import bounds, learning, perceptron, rules, simulate, storage
from numerics.learning import NotSeparable, stability, training_error
from numerics.perceptron import _nonnegative

TIED = np.array([[1.0, -1, 1], [1, -1, -1], [1, 1, -1], [1, 1, 1]])


def cube(inputs):
    """Every pattern, with one more input for the threshold."""
    return np.array([(*x, 1.0) for x in itertools.product((-1, 1), repeat=inputs)])


def lessons(count, largest):
    rng = np.random.default_rng(0)
    for _ in range(count):
        n = rng.integers(1, largest + 1)
        X, teacher = rng.choice([-1.0, 1.0], (rng.integers(1, 5 * n + 1), n)), rng.standard_normal(n)
        yield X, np.sign(X @ teacher), teacher, rng


def is_separable(X, y):
    try:
        best = stability(X, y)
    except NotSeparable:
        return False
    assert best.multipliers.min() >= 0 and abs(best.multipliers.sum() - 1) < 1e-12
    ceiling = np.linalg.norm((best.multipliers * y) @ X)
    assert 0 < ceiling * (1 - 1e-9) < (y * (X @ best.weights)).min() / np.linalg.norm(best.weights)
    return True


@pytest.mark.parametrize("copies", [1, 3])
def test_tied_patterns_have_their_margin(copies):
    best = stability(np.tile(TIED, (copies, 1)), np.ones(4 * copies))
    assert (*best.weights, best.kappa, best.ceiling) == pytest.approx((1, 0, 0, 1, 1), abs=1e-12)


def test_104_functions_of_three_inputs_are_threshold_functions():
    assert sum(is_separable(cube(3), np.array(y)) for y in itertools.product((-1, 1), repeat=8)) == 104


def test_1882_functions_of_four_inputs_are_threshold_functions():
    """Only a function whose two halves are threshold functions can be one."""
    halves = bounds.dichotomies(cube(3)).tolist()
    found = [a + b for a, b in itertools.product(halves, repeat=2) if is_separable(cube(4), np.array(a + b))]
    assert len(found) == 1882
    assert found == bounds.dichotomies(cube(4)).tolist()


@pytest.mark.parametrize("name", ["max_stability", "gibbs", "bayes", "perceptron", "worst_student"])
def test_every_small_binary_set_is_learnt(name):
    for X, y, teacher, rng in lessons(200, 8):
        options = {"worst_student": {"teacher": teacher, "starts": 1}, "bayes": {"draws": 16}}.get(name, {})
        assert training_error(getattr(rules, name)(X, y, rng, **options), X, y) == 0


def test_a_simulation_on_few_binary_inputs_runs():
    assert not simulate(rules.gibbs, n=5, alpha=[1, 2, 5], patterns="binary").nu.samples.any()


def test_no_student_is_worse_than_the_worst_on_binary_patterns():
    for X, y, teacher, rng in lessons(200, 5):
        worst = rules.worst_student(X, y, rng, teacher=teacher)
        others = rng.standard_normal((4000, len(teacher)))
        others = others[(others @ X.T * y > 0).all(axis=1)]
        assert (
            others @ teacher / np.linalg.norm(others, axis=1) >= worst @ teacher / np.linalg.norm(worst) - 1e-9
        ).all()


@pytest.fixture
def careless_nnls(monkeypatch):
    """It leaves out the column that matters most."""
    nnls = scipy.optimize.nnls

    def careless(E, b, maxiter):
        u = nnls(E, b, maxiter=maxiter)[0]
        return np.where(u == u.max(), 0, u), 0.0

    return lambda: monkeypatch.setattr(scipy.optimize, "nnls", careless)


def test_a_point_that_is_no_minimum_is_mended(careless_nnls):
    X, y, _ = learning.training_set(8, 24)

    def numbers():
        worst = simulate(rules.worst_student, n=10, alpha=1, samples=5).epsilon.samples
        return [stability(X, y).kappa, *worst.ravel(), *storage.capacity(5, samples=10).samples]

    right = numbers()
    careless_nnls()
    assert numbers() == pytest.approx(right, rel=1e-9)


def test_a_problem_that_no_solver_solves_is_refused(monkeypatch):
    monkeypatch.setattr(_nonnegative, "_attempts", lambda E, b: [np.eye(E.shape[1])[0]])
    teacher = np.array([1.0, 0, 0])
    for call in (
        lambda: stability(TIED, np.ones(4)),
        lambda: storage.separable(4, 3, samples=2),
        lambda: rules.worst_student(TIED, np.ones(4), np.random.default_rng(0), teacher=teacher),
    ):
        with pytest.raises(_nonnegative.Unsolved):
            call()


def test_the_worst_student_of_thirty_inputs():
    """SciPy 1.15 gave 0.03 here."""
    assert simulate(rules.worst_student, n=30, alpha=3, samples=20).epsilon.mean.item() == pytest.approx(
        0.396, abs=0.02
    )


@pytest.mark.parametrize("X", [[[1, 1e-15], [-1, 1e-15]], [[1e-20, 0], [1, 1], [-1, 2]], [[1e150, 1], [-1e150, 1]]])
def test_a_margin_lost_in_rounding_is_not_called_absent(X):
    with pytest.raises(ValueError, match="are separable, but their margin is lost in rounding"):
        stability(X, np.ones(len(X)))


@pytest.mark.parametrize(
    "X", [[[0, 0], [1, 1]], [[1, 1], [-1, -1]], [[1e-20, 0], [-1, 1], [-1, -1]], [[1, 0], [-2, 0]]]
)
def test_degenerate_sets_that_nobody_can_learn(X):
    assert not is_separable(np.array(X), np.ones(len(X)))


def test_a_loss_that_falls_for_ever_on_some_examples_has_no_minimum():
    logistic = (lambda m: np.logaddexp(0, -m), lambda m: -1 / (1 + np.exp(m)))
    X = np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1], [1, -1]])
    with pytest.raises(ValueError, match="no single minimum"):
        perceptron.minimise(X[:3], np.ones(3), *logistic, ridge=0)
    w = perceptron.minimise(X, np.ones(5), *logistic, ridge=0)
    assert X[2] @ w / np.sqrt(2) == pytest.approx(np.log(2), abs=1e-4)
