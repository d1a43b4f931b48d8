"""Convex regression against the conditions of a minimum, and the two lines of linear programming."""

import numpy as np
import pytest
from scipy import optimize, special

from numerics.perceptron import Model, minimise, recovery_load, separability_load

SPARSE = [(4, 0, 0), (1, 0, 1)]
SQUARE, ABSOLUTE = (lambda u: u * u / 2, np.positive), (np.abs, np.sign)
HUBER = lambda u: special.huber(0.5, u), lambda u: np.clip(u, -0.5, 0.5)
TUBE = lambda u: np.maximum(np.abs(u) - 0.3, 0), lambda u: np.sign(u) * (np.abs(u) > 0.3)
HINGE = lambda m: np.maximum(1 - m, 0), lambda m: -1.0 * (m < 1)


def lesson(n, p, **model):
    return Model(**model or {"f": np.tanh, "variance": 0.2}).examples(n, p, np.random.default_rng(0))


@pytest.mark.parametrize("loss", [SQUARE, HUBER])
@pytest.mark.parametrize(("ridge", "lasso"), [(0, 0), (0.3, 0), (0, 0.3), (0.1, 0.2)])
def test_the_penalties_balance_the_pull_of_the_examples(loss, ridge, lasso):
    _, X, y = lesson(20, 40)
    w = minimise(X, y, *loss, ridge, lasso, of="residual")
    pull = loss[1](y - X @ w / np.sqrt(20)) @ X / np.sqrt(20) - ridge * w
    assert pull[w != 0] == pytest.approx(lasso * np.sign(w[w != 0]), abs=1e-4)
    assert (np.abs(pull) <= lasso + 1e-4).all()
    assert w.all() == (not lasso)


@pytest.mark.parametrize("lasso", [0, 0.5])
def test_the_absolute_loss_agrees_with_its_primal_programme(lasso):
    _, X, y = lesson(9, 30)
    A, costs = np.hstack([X / 3, np.eye(30)]), np.tile([lasso] * 9 + [1] * 30, 2)
    parts = optimize.linprog(costs, A_eq=np.hstack([A, -A]), b_eq=y).x
    assert minimise(X, y, *ABSOLUTE, 0, lasso, of="residual") == pytest.approx(parts[:9] - parts[39:48], abs=1e-8)


@pytest.mark.parametrize("loss", [SQUARE, HUBER, TUBE])
@pytest.mark.parametrize("p", [8, 40])
@pytest.mark.parametrize(("limit", "near"), [(("0+", 0), (1e-4, 0)), ((0, "0+"), (0, 1e-4))])
def test_a_vanishing_penalty_is_the_limit_of_a_small_one(loss, p, limit, near):
    _, X, y = lesson(16, p)
    w = minimise(X, y, *loss, *limit, of="residual")
    assert w == pytest.approx(minimise(X, y, *loss, *near, of="residual"), abs=0.03)


@pytest.mark.parametrize("lasso", [0, 0.3])
def test_a_kinked_loss_with_a_ridge_agrees_with_its_rounded_form(lasso):
    _, X, y = lesson(12, 30)
    rounded = lambda u: special.huber(1e-3, u) * 1e3, lambda u: np.clip(1e3 * u, -1, 1)
    w = minimise(X, y, *ABSOLUTE, 0.5, lasso, of="residual")
    assert w == pytest.approx(minimise(X, y, *rounded, 0.5, lasso, of="residual"), abs=0.01)


def test_the_absolute_loss_finds_the_teacher_of_exact_labels_despite_a_ridge():
    teacher, X, y = lesson(20, 80, f=np.positive)
    assert minimise(X, y, *ABSOLUTE, 0.1, of="residual") == pytest.approx(teacher, abs=1e-6)


@pytest.mark.parametrize("loss", [HUBER, TUBE])
@pytest.mark.parametrize("unit", [1e-4, 1e3])
def test_the_unit_of_the_labels_does_not_matter(loss, unit):
    _, X, y = lesson(12, 30)
    scaled = lambda u: unit**2 * loss[0](u / unit), lambda u: unit * loss[1](u / unit)
    w = minimise(X, unit * y, *scaled, 0.2, 0.1 * unit, of="residual") / unit
    assert w == pytest.approx(minimise(X, y, *loss, 0.2, 0.1, of="residual"), abs=1e-3)


def test_an_input_that_is_always_zero_gets_no_weight():
    _, X, y = lesson(12, 30, f=np.tanh, spectrum={0: 1, 1: 2})
    assert minimise(X, y, *SQUARE, "0+", of="residual") == pytest.approx(np.sqrt(12) * np.linalg.pinv(X) @ y)


def test_a_vanishing_ridge_takes_the_hinge_to_the_widest_margin():
    _, X, y = lesson(16, 30, spherical=True)
    w = minimise(X, y, *HINGE, "0+")
    assert (y * (X @ w) / 4).min() == pytest.approx(1)
    assert w == pytest.approx(minimise(X, y, *HINGE, 1e-3), abs=0.05)


def test_basis_pursuit_finds_a_sparse_teacher():
    teacher, X, y = lesson(50, 40, components=SPARSE, f=np.positive)
    assert minimise(X, y, *SQUARE, 0, "0+", of="residual") == pytest.approx(teacher, abs=1e-9)


def test_the_loads_of_the_two_lines():
    """Random labels stay separable, on average, for exactly 2n examples (Cover's count)."""
    random = separability_load(Model(probability=lambda z: 0.5), 5, samples=300)
    assert random.mean == pytest.approx(2, abs=3 * random.error)
    sparse = recovery_load(Model(SPARSE), 40, samples=20)
    assert sparse.mean == pytest.approx(0.5111, abs=3 * sparse.error)
    assert max(random.error, sparse.error) < 0.04


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda X, y: minimise(X, y, *SQUARE, 0, of="residual"), "too few"),
        (lambda X, y: minimise(X, y, *SQUARE, "0+", "0+", of="residual"), "only one"),
        (lambda X, y: minimise(X, y, *SQUARE, 1, -1, of="residual"), "lasso=-1"),
        (lambda X, y: minimise(X, y, *SQUARE, 1, of="label"), "margin or residual"),
        (lambda X, y: minimise(X, y, *SQUARE, 1), r"\+1 or -1"),
        (lambda X, y: separability_load(Model(f=np.tanh), 5), "labels"),
        (lambda X, y: separability_load(Model(), 3, samples=1), "still separable"),
        (lambda X, y: recovery_load(SPARSE, 5), "Model"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(*lesson(8, 4)[1:])
