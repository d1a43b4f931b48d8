import functools

import numpy as np
import pytest

from numerics import rules, simulate
from numerics.perceptron import CannotMix, _version_space, version_space
from numerics.perceptron._margins import NotSeparable, max_margin
from numerics.perceptron._mixing import stride_that_mixes
from numerics.teaching.teacher import sgn


def lesson(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((p, n))
    return X, sgn(X[:, 0]), rng


def test_the_margin_comes_with_its_certificate():
    w, kappa, gap = max_margin(np.array([[1.0, 1], [1, -1], [5, 0]]))
    assert (*w, kappa, gap) == pytest.approx((1, 0, 1, 0), abs=1e-12)


@pytest.mark.parametrize(("n", "p"), [(1, 4), (2, 1), (7, 0), (30, 5), (20, 2000), (3, 20000)])
def test_every_draw_is_a_unit_vector_that_makes_no_mistake(n, p):
    X, y, rng = lesson(n, p)
    students = version_space(X, y, rng, 20)
    assert np.allclose(np.linalg.norm(students, axis=1), 1)
    assert (sgn(students @ X.T) == y).all()
    assert len(np.unique(students, axis=0)) == (20 if n > 1 else 1)


@pytest.mark.parametrize("room", [2**25, 96])
def test_the_billiard_agrees_with_rejection_sampling(room, monkeypatch):
    """Also when the Gram matrix has room for only three rows."""
    monkeypatch.setattr(_version_space, "_GRAM_ENTRIES", room)
    X, y, rng = lesson(4, 8)
    free = rng.standard_normal((400_000, 4))
    kept = free[(sgn(free @ X.T) == y).all(axis=1)]
    kept /= np.linalg.norm(kept, axis=1, keepdims=True)
    students = version_space(X, y, rng, 40_000)
    assert students.mean(axis=0) == pytest.approx(kept.mean(axis=0), abs=0.012)
    assert np.cov(students.T) == pytest.approx(np.cov(kept.T), abs=0.005)


def test_a_long_thin_space_is_crossed():
    """The margin says that the space is 0.01 wide, but along the third axis it is half a circle."""
    X = np.array([[0.005, 1, 0], [0.005, -1, 0]])
    rng = np.random.default_rng(0)
    heights = [rules.gibbs(X, np.ones(2), rng)[2] for _ in range(150)]
    assert np.mean(np.square(heights)) == pytest.approx(1, abs=0.25)


def test_a_chain_that_stands_still_is_refused():
    with pytest.raises(CannotMix, match="does not mix"):
        stride_that_mixes(lambda _: (np.zeros((4, 2)), np.ones((4, 2))), 1, 3, "it")


def test_examples_that_nobody_can_learn_are_refused():
    X, _, rng = lesson(3, 60)
    with pytest.raises(NotSeparable):
        rules.gibbs(X, sgn(X[:, 0] * X[:, 1]), rng)


def test_few_draws_do_not_bias_the_bayes_rule():
    """The same seeds give the same training sets, so the differences are sharp."""

    def error(rule):
        return simulate(rule, n=20, alpha=1, samples=150).epsilon.mean.item()

    many = error(rules.bayes)
    assert error(functools.partial(rules.bayes, draws=16)) == pytest.approx(many, abs=0.004)
    assert error(lambda X, y, rng: version_space(X, y, rng, 16).mean(axis=0)) > many + 0.006


def test_the_bayes_student_computes_like_an_array():
    X, y, rng = lesson(6, 12)
    w = rules.bayes(X, y, rng)
    assert w.shape == (6,)
    assert (sgn(X @ (w / np.linalg.norm(w))) == y).all()
