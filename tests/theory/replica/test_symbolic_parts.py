"""A formula in unset symbols is the formula of the model with those symbols set, or else has no value."""

import numpy as np
import pytest
import sympy
from sympy import Heaviside, Piecewise, Rational, exp

from theory import Perceptron, alpha, channels, priors, q, q_hat, z
from theory.core.arithmetic.backends import FLOATS
from theory.core.compiler.program import compiled

a, b = sympy.symbols("a b", real=True)
POINT = {alpha: 1, q: Rational(1, 3)}


def at(formula, values):
    point = {**POINT, **values}
    return compiled(tuple(point), formula)(FLOATS, *np.array(list(point.values()), dtype=float))[0]


def quenched(likelihood):
    return Perceptron(priors.Gaussian(), channels.Likelihood(likelihood)).quenched


@pytest.mark.parametrize(
    ("likelihood", "values"),
    [
        (Piecewise((0, z < a), (1, z < b), (0, True)), (-1, 2)),
        (Piecewise((0, z < b), (1, z < a), (0, True)), (2, -1)),
        (Piecewise((0, z < a), (1, z < 0), (0, z < 3), (1, z < b), (0, True)), (-1, 4)),
        (Heaviside(z - b) - Heaviside(z - a), (1, 0)),
        (Piecewise((1, (z - b) ** 2 < a - 1), (0, True)), (5, 1)),
        (Piecewise((a, z > 0), (b, True)), (Rational(9, 10), Rational(1, 5))),
    ],
)
def test_no_piece_is_lost_to_the_values_that_stand_in(likelihood, values):
    values = dict(zip((a, b), values, strict=True))
    general, special = quenched(likelihood), quenched(likelihood.subs(values))
    for formula in (lambda x: x.equations[q_hat], lambda x: x.epsilon.expr):
        assert at(formula(general), values) == pytest.approx(at(formula(special), {}), rel=1e-12)


def test_in_another_order_the_formula_has_no_value_and_the_numbers_are_right():
    steps = (Heaviside(z - a) + 2 * Heaviside(z - b)) / 3
    general = quenched(steps)
    assert general.equations[q_hat].subs({a: 1, b: 0}) is sympy.nan
    assert "a < b" in general.epsilon.latex(steps=True)
    assert general.epsilon(1, a=1, b=0) == quenched(steps.subs({a: 1, b: 0})).epsilon(1)


def test_the_likelier_label_may_be_either():
    flips = Perceptron(priors.Gaussian(), channels.Flip(a)).quenched.test_error.expr.subs(POINT)
    assert flips.subs(a, Rational(9, 10)) == flips.subs(a, Rational(1, 10))
    shifted = channels.Likelihood(1 / (1 + exp(-a * (z - b)))).decision
    assert [shifted.subs({a: 2, b: 5, z: field}) for field in (4, 6)] == [0, 1]
    assert shifted.subs({a: -2, b: 5, z: 4}) is sympy.nan
