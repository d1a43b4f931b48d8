"""What a newcomer meets with a model of their own."""

import pytest
import sympy

from theory import Perceptron, channels, losses, priors, z


def test_a_function_is_defined_once():
    lost = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Heaviside(z) * 3 / 4))
    error = lost.minimise(losses.Logistic(), 1).epsilon
    assert repr(error).count("= x where") == error.latex(definitions=True).count(r"\text{ where }") == 1


def test_a_name_that_cannot_serve_comes_with_a_way_out():
    ridge = Perceptron(priors.Gaussian(), channels.Real(z, 1)).minimise(losses.Square(), sympy.Symbol("lambda")).mse
    with pytest.raises(ValueError, match=r'pass it as \*\*\{"lambda": value\}'):
        ridge(2, lam=1)
    assert ridge(2, **{"lambda": 1}) == pytest.approx(2**0.5 - 1)
    with pytest.raises(ValueError, match="for example to Delta_0"):
        channels.Real(z, sympy.Symbol("Delta"))
    assert Perceptron(priors.Gaussian(), channels.Real(z, sympy.Symbol("Delta_0"))).bayes.mse(2, Delta_0=1) == (
        pytest.approx(2**0.5 - 1)
    )
