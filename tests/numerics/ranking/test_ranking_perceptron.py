import itertools
from fractions import Fraction

import numpy as np
import pytest

from numerics import ranking


def in_fractions(J):
    bits = len(J) // 2
    pairs = list(itertools.permutations(range(2**bits), 2))
    fields = (sum(Fraction(w) * int(x) for w, x in zip(J, ranking.encode(a, b, bits), strict=True)) for a, b in pairs)
    return sum((field > 0) != (a > b) for field, (a, b) in zip(fields, pairs, strict=True)) / len(pairs)


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 5])
def test_the_error_is_exact(bits):
    rng = np.random.default_rng(bits)
    integers = rng.integers(-2, 3, 2 * bits).astype(float)
    students = [
        rng.standard_normal(2 * bits),
        integers,
        rng.integers(-3, 4, 2 * bits) / 10,  # 0.1 + 0.2 - 0.3 is not zero
        integers * 10.0 ** rng.choice([-300, 0, 300], 2 * bits),
        integers * 5e-324,
        np.zeros(2 * bits),
    ]
    assert ranking.error(students).tolist() == [in_fractions(J.tolist()) for J in students]


@pytest.mark.parametrize("bits", [1, 10, 20])
def test_perfect_couplings(bits):
    assert (ranking.error(ranking.perfect(bits)), ranking.error(-ranking.perfect(bits))) == (0, 1)


def test_the_coding_of_the_chapter():
    assert ranking.encode(2, 7, bits=3).tolist() == [-1, 1, -1, 1, 1, 1]
    assert ranking.encode(2**99, 0, bits=100).sum() == -198


@pytest.mark.parametrize("bits", [1, 2, 40])
def test_examples_are_untied_and_rightly_labelled(bits):
    X, y = ranking.examples(np.random.default_rng(0), 200, bits)
    assert np.array_equal(np.sign(X @ ranking.perfect(bits)), y)


@pytest.mark.parametrize("variance", [0, 50])
def test_training_ends_without_mistakes(variance):
    rng = np.random.default_rng(0)
    X, y = ranking.examples(rng, 100)
    assert (y * (X @ ranking.train(X, y, rng, variance)) > 0).all()


def test_contradictory_examples_are_reported():
    with pytest.raises(ranking.NotFound, match="max_sweeps=100"):
        ranking.train([[1, -1], [1, -1]], [1, -1], np.random.default_rng(0), max_sweeps=100)


def test_a_curve_keeps_its_students():
    curve = ranking.learning_curve([0, 30], bits=6, samples=5)
    assert np.array_equal(ranking.error(curve.couplings[1]), curve.epsilon.samples[1])
    assert curve.updates.mean[0] == 0 < curve.updates.mean[1]


def test_long_numbers_are_tested_on_fresh_pairs():
    curve = ranking.learning_curve([0, 300], bits=64, variance=0, samples=4)
    assert curve.epsilon.mean[1] < 0.25 < curve.epsilon.mean[0]


def test_scaling():
    assert ranking.scaled(ranking.perfect() / 4).tolist() == ranking.perfect().tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ranking.scaled([-1, 1]), "not positive"),
        (lambda: ranking.error([1, 2, 3]), "2 x bits"),
        (lambda: ranking.error([1, np.nan]), "finite"),
        (lambda: ranking.error(np.ones(42)), "at most 20 bits"),
        (lambda: ranking.error([1j, 1]), "real"),
        (lambda: ranking.train([[1, -1]], [1], 0), "rng=0"),
        (lambda: ranking.encode(8, 0, bits=3), "left=8"),
        (lambda: ranking.learning_curve(-1), "p=-1"),
        (lambda: ranking.learning_curve(1, bits=0), "bits=0"),
        (lambda: ranking.learning_curve(1, variance=-1), "variance=-1"),
        (lambda: ranking.train([[0, 1]], [1], None), "digits and labels"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
