"""Message passing, Metropolis and the convex solver, against exact answers on one training set."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special

from numerics import rules, simulate
from numerics.perceptron import CannotMix, Model, message_passing, metropolis, minimise, version_space
from numerics.perceptron._learners import _stratified
from numerics.perceptron._profile import Profile
from numerics.teaching import teacher as teachers
from numerics.teaching.patterns import gaussian
from numerics.teaching.teacher import sgn

ISING = Model([(1, -1, 0), (1, 1, 0)])


def lesson(model, n, p, seed=0):
    rng = np.random.default_rng(seed)
    return *teachers.lesson(model.teacher, gaussian, n, p, rng), rng


def test_a_profile_finds_its_jumps_and_blurs_exactly():
    profile = Profile(lambda z: 0.3 * (z > 0.7) + 0.5 * special.ndtr(z), 12)
    assert (*profile.cuts, *profile.sizes) == pytest.approx((0.7, 0.3))

    def exact(x):
        return 0.3 * special.ndtr((x - 0.7) / 0.5) + 0.5 * special.ndtr(x / np.sqrt(1.25))

    x, h = np.array([-1, 0.6, 2]), 1e-4
    slopes = [exact(x), (exact(x + h) - exact(x - h)) / (2 * h), (exact(x + h) - 2 * exact(x) + exact(x - h)) / h**2]
    assert profile.blurred(x, 0.25) == pytest.approx(np.array(slopes), abs=1e-5)


def test_a_steep_rise_is_blurred_as_well_as_a_jump():
    x, width = np.linspace(-2, 2, 21), np.hypot(0.5, 0.01)
    u, found = x / width, Profile(lambda z: special.ndtr(100 * z), 12).blurred(x, 0.25)
    density = np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi)
    assert found == pytest.approx(np.array([special.ndtr(u), density / width, -u * density / width**2]), abs=1e-4)


def test_message_passing_converges_where_the_labels_leave_the_length_free():
    model = Model([(9, 0, 0), (1, 0, 1)])
    assert all(message_passing(model, *lesson(model, 200, 400, seed)[1:]).converged for seed in range(10))


def test_the_nodes_of_a_potential_have_no_bias():
    rng = np.random.default_rng(0)
    sums = [weights @ (1 / (0.5 + nodes)) for nodes, weights in (_stratified(200, rng) for _ in range(2000))]
    assert np.mean(sums) == pytest.approx(np.log(401), rel=2e-3)


def test_message_passing_finds_the_centre_of_the_version_space():
    _, X, y, rng = lesson(Model(), 100, 200)
    beliefs, centre = message_passing(Model(), X, y, rng), version_space(X, y, rng, 2000).mean(axis=0) * 10
    assert beliefs.converged
    assert np.mean((beliefs.mean - centre) ** 2) < 0.005
    assert np.var(beliefs.draw(rng, 500), axis=0).mean() == pytest.approx(beliefs.variance.mean(), rel=0.03)


def test_the_bethe_potential_is_the_log_of_the_evidence():
    model = Model([(2, -1, 0), (1, 1, 0)], special.expit)
    everyone = np.array(list(itertools.product([-1, 1], repeat=14)))
    _, X, y, rng = lesson(model, 14, 20)
    logs = special.log_expit(everyone @ X.T * y / np.sqrt(14)).sum(axis=1) + np.log(0.5 - everyone / 6).sum(axis=1)
    assert message_passing(model, X, y, rng).potential == pytest.approx(special.logsumexp(logs) / 14, abs=0.4 / 14)


def test_in_the_hard_phase_only_a_start_at_the_teacher_finds_it():
    teacher, X, y, rng = lesson(ISING, 400, 520)
    assert not message_passing(ISING, X, y, rng).certain
    assert (message_passing(ISING, X, y, rng, start=teacher).mean == teacher).all()


def test_metropolis_draws_with_boltzmann_weights():
    """A door student of three unequally likely values."""
    model = Model([(1, -1, 0), (2, 0, 0), (3, 2, 0)], lambda z: np.abs(z) < 1)
    _, X, y, rng = lesson(model, 5, 10)
    everyone = np.array(list(itertools.product([-1, 0, 2], repeat=5)))
    mistakes = (sgn(1 - np.abs(everyone @ X.T) / np.sqrt(5)) != y).sum(axis=1)
    weights = np.select([everyone < 0, everyone > 0], [1, 3], 2).prod(axis=1) * np.exp(-0.7 * mistakes)
    found = metropolis(model, X, y, rng, 0.7, 20_000).mean(axis=0)
    assert found == pytest.approx(weights @ everyone / weights.sum(), abs=0.05)


@pytest.mark.parametrize("model", [Model(spherical=True), Model([(1, 0, 0), (1, 0.5, 2)])])
def test_metropolis_agrees_with_reweighted_draws_from_the_prior(model):
    _, X, y, rng = lesson(model, 3, 6)
    free = np.array([model.teacher.weights(rng, 3) for _ in range(20_000)])
    weights = np.exp(-0.5 * (sgn(free @ X.T) != y).sum(axis=1))
    students = metropolis(model, X, y, rng, 0.5, 20_000)
    for power in (1, 2):
        assert np.mean(students**power, axis=0) == pytest.approx(weights @ free**power / weights.sum(), abs=0.1)


def test_a_frozen_chain_says_so():
    _, X, y, rng = lesson(ISING, 44, 48)
    with pytest.raises(CannotMix, match="Metropolis at beta=30"):
        metropolis(ISING, X, y, rng, 30)


def test_the_square_loss_gives_ridge_regression():
    _, X, y, _ = lesson(Model(), 20, 30)
    w = minimise(X, y, lambda m: (1 - m) ** 2 / 2, lambda m: m - 1, 0.3)
    assert w == pytest.approx(np.linalg.solve(X.T @ X / 20 + 0.3 * np.eye(20), X.T @ y / np.sqrt(20)), abs=1e-4)


def test_the_hinge_loss_agrees_with_its_dual():
    _, X, y, _ = lesson(Model(), 15, 40)
    A = X * y[:, None] / np.sqrt(15)

    def dual(u):
        return (u @ A) @ (u @ A) / 2 - u.sum(), A @ (u @ A) - 1

    u = optimize.minimize(dual, np.zeros(40), jac=True, bounds=[(0, 1)] * 40, tol=1e-14).x
    assert minimise(X, y, lambda m: np.maximum(0, 1 - m), lambda m: -1.0 * (m < 1), 1) == pytest.approx(u @ A, abs=0.02)


def test_a_kink_is_rounded_on_the_scale_of_its_loss():
    _, X, y, _ = lesson(Model(), 15, 40)
    small = minimise(X, y, lambda m: np.maximum(0, 1e-3 - m), lambda m: -1.0 * (m < 1e-3), 1e3)
    usual = minimise(X, y, lambda m: np.maximum(0, 1 - m), lambda m: -1.0 * (m < 1), 1)
    assert 1e3 * small == pytest.approx(usual, abs=0.02)


def test_separable_examples_need_a_ridge():
    _, X, y, _ = lesson(Model(), 5, 20)
    with pytest.raises(ValueError, match="separable"):
        minimise(X, y, lambda m: np.logaddexp(0, -m), lambda m: -special.expit(-m), 0)


def test_a_model_lends_its_teacher_to_simulate():
    run = simulate(rules.hebb, Model(probability=lambda z: 0.25 + 0.5 * (z > 0)).teacher, n=10, alpha=200, samples=10)
    assert run.test_error.mean.item() == pytest.approx(0.27, abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"components": [(-1, 0, 1), (2, 1, 0)]}, "negative"),
        ({"components": [(1, 3, 0)]}, "no variance"),
        ({"components": [(1, 0)]}, "triples"),
        ({"probability": np.tanh}, r"\[0, 1\]"),
    ],
)
def test_a_bad_model_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        Model(**options)
