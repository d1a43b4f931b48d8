"""Rules with narrow features, singular schedules and poles; and rules that travel between processes."""

import pickle

import joblib
import numpy as np
import pytest
import sympy
from scipy import integrate
from sympy import Rational, atan, exp, log, sqrt

from theory import PrecisionError, R, alpha, margin
from theory.online import Rule, length

k = sympy.Symbol("k")


def hebb_error(total, squares):
    """Hebb steps of size F add up the integral of F along the teacher, and that of F^2 across."""
    return np.arctan2(np.sqrt(1 + squares), np.sqrt(2 / np.pi) * total) / np.pi


@pytest.mark.parametrize(
    ("F", "load", "expected"),
    [
        (1 + 30 / (1 + (100 * (alpha - 3)) ** 40), 10, 0.18236233180877576),
        (1 + 30 / (1 + (1000 * (margin - Rational(1, 3))) ** 20), 1, 0.3543001352365291),
        (alpha ** -Rational(1, 4), 1, 0.3246736783842894),
        (log(alpha), 1, hebb_error(-1, 2)),
        (alpha**-0.45, 2, hebb_error(2**0.55 / 0.55, 2**0.1 / 0.1)),
    ],
    ids=["pulse", "bump", "root", "log", "nearly divergent"],
)
def test_narrow_and_singular_rules(F, load, expected):
    assert Rule(F).epsilon(load) == pytest.approx(expected, rel=1e-12)


def test_a_singular_schedule_has_its_digits():
    exact = atan(sqrt(3) / (sqrt(2 / sympy.pi) * Rational(4, 3))) / sympy.pi
    assert abs(Rule(alpha ** -Rational(1, 4)).epsilon(1, digits=20) - exact.evalf(30)) < 1e-20


def test_a_pulse_whose_place_is_a_parameter():
    width = 1e-4  # the integrals of 1 / (1 + x^8) and of its square are known
    area = width * np.pi / 4 / np.sin(np.pi / 8)
    expected = hebb_error(10 + area, 10 + area * (2 + 7 / 8))
    assert Rule(1 + 1 / (1 + (10**4 * (alpha - k)) ** 8)).epsilon(10, k=[2, 7]) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("variable", [R, length])
def test_a_narrow_feature_in_the_state(variable):
    centre = {R: 0.5, length: 1.5}[variable]

    def rates(_, state):
        size = np.sqrt(state[1])
        F = 1 + 9 / (1 + (300 * ((state[0] / size if variable == R else size) - centre)) ** 20)
        return [np.sqrt(2 / np.pi) * F, 2 * np.sqrt(2 / np.pi) * F * state[0] + F**2]

    along, square = integrate.solve_ivp(rates, (0, 1), [0, 1], "DOP853", max_step=2e-3, rtol=1e-12, atol=1e-13).y[:, -1]
    found = Rule(1 + 9 / (1 + (300 * (variable - centre)) ** 20)).epsilon(1)
    assert found == pytest.approx(np.arccos(along / np.sqrt(square)) / np.pi, rel=1e-9)


@pytest.mark.parametrize(
    ("F", "cause"),
    [
        (1 + 1 / (margin - 12) ** 2, "pole at margin = 12"),
        (1 + exp(margin**2 / 3 - 200), "diverges"),
        (1 / sqrt(alpha), "no finite value at the start"),
        (1 + Rational(1, 10**30) / (alpha - Rational(1, 3)) ** 2, "cannot be followed past 0.333333"),
    ],
    ids=str,
)
def test_poles_and_growth_give_no_number(F, cause):
    with pytest.raises(PrecisionError, match=cause):
        Rule(F).epsilon(1)


def test_a_rule_and_its_results_pickle():
    rule = Rule(k * length, drift="0.1")
    before = pickle.dumps(rule.epsilon)
    expected = rule.epsilon(1, k=2)
    assert pickle.loads(before)(1, k=2) == pickle.loads(pickle.dumps(rule)).epsilon(1, k=2) == expected
    assert joblib.Parallel(n_jobs=2, backend="loky")([joblib.delayed(rule.epsilon)(1, k=2)]) == [expected]
