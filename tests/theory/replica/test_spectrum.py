"""Inputs with a spectrum of variances."""

import pickle

import numpy as np
import pytest
import sympy
from sympy import Rational

from theory import Perceptron, channels, priors

GAUSSIAN, SIGN = priors.Gaussian(), channels.Sign()
HALF = Rational(1, 2)
c = sympy.Symbol("c")


@pytest.mark.parametrize(
    "given",
    [{"1/2": 3, 1.5: 3, 7: 0}, [1.5, 0.5, "3/2", HALF], np.diag([0.5, 1.5]), sympy.Matrix([[1, HALF], [HALF, 1]])],
)
def test_a_spectrum_is_read_as_exact_pairs(given):
    assert Perceptron(GAUSSIAN, SIGN, spectrum=given).spectrum == ((HALF, HALF), (3 * HALF, HALF))


def test_a_spectrum_survives_a_pickle_and_shows_in_the_name():
    model = pickle.loads(pickle.dumps(Perceptron(GAUSSIAN, SIGN, spectrum=[[2, 1], [1, 2]])))
    assert repr(model) == "Perceptron(Gaussian(), Sign(), spectrum={1: 1/2, 3: 1/2})"
    assert model.spectrum.rotated
    assert repr(Perceptron(GAUSSIAN, SIGN, spectrum={1: 5})) == "Perceptron(Gaussian(), Sign())"


@pytest.mark.parametrize(
    ("prior", "given", "words"),
    [
        (GAUSSIAN, {-1: 1}, "variance=-1"),
        (GAUSSIAN, {1: -1, 2: 2}, "share=-1"),
        (GAUSSIAN, {}, "empty"),
        (GAUSSIAN, {1: 0}, "empty"),
        (GAUSSIAN, {0: 1}, "every variance"),
        (GAUSSIAN, range(1, 18), "at most 16"),
        (GAUSSIAN, 2, "a spectrum is"),
        (GAUSSIAN, [(1, 2), (3, 4)], "symmetric"),
        (GAUSSIAN, [(1, 2), (2, 1)], "negative eigenvalue"),
        (GAUSSIAN, [(1, 2)], "square"),
        (priors.Ising(), [(2, 1), (1, 2)], "no scalar theory with the prior Ising"),
    ],
)
def test_a_bad_spectrum_is_refused(prior, given, words):
    with pytest.raises(ValueError, match=words):
        Perceptron(prior, SIGN, spectrum=given)
