import math

import numpy as np
import pytest
import sympy
from scipy import stats
from sympy import Rational

from theory import NoSolution, PrecisionError, bounds


def test_tails_are_strict():
    assert bounds.binomial_tail(10, 0.2) == 7 / 64
    assert bounds.binomial_tail(10, 0.19) == 11 / 32
    assert bounds.binomial_tail(10, [0.5, 0.1], [0.5, 0]).tolist() == [0, 0]


def test_ends_of_the_ks_tail():
    assert bounds.ks_tail(4, [0, 0.125, 1, 3]).tolist() == [1, 1, 0, 0]
    assert bounds.ks_tail(3, 1 - Rational(10) ** -200, digits=5) == sympy.Float("2e-600", 5)


@pytest.mark.parametrize("p", [1, 2, 7, 40, 140])
def test_ks_tail_against_scipy_where_that_is_exact(p):
    mus = np.linspace(0.01, 0.99, 15)
    assert bounds.ks_tail(p, mus) == pytest.approx(stats.kstwo.sf(mus, p), rel=1e-9, abs=0)


def test_the_two_methods_for_the_ks_tail_meet():
    """Few digits take twice the one-sided sum, and many the generating function."""
    few, many = (bounds.ks_tail(1000, 0.16, digits=digits) for digits in (10, 60))
    assert abs(few / many - 1) < 1e-9


def _written_out(expr):
    """Term by term, outermost first, since SymPy's closed forms for sums with symbolic limits can be wrong."""
    if isinstance(expr, sympy.Sum):
        index, low, high = expr.limits[0]
        return sum(_written_out(expr.function.subs(index, k)) for k in range(low, high + 1))
    return expr.func(*map(_written_out, expr.args)) if expr.has(sympy.Sum) else expr


def test_the_formulas_shown_are_the_ones_evaluated():
    at = {bounds.p: 4, bounds.mu: Rational(3, 10), bounds.epsilon: Rational(1, 3), bounds.students: 3}
    exact = [
        _written_out(x.expr.xreplace(at)).doit() for x in (bounds.ks_tail, bounds.binomial_tail, bounds.selection_bias)
    ]
    found = [bounds.ks_tail(4, 0.3), bounds.binomial_tail(4, 0.3, "1/3"), bounds.selection_bias(4, 3)]
    assert found == pytest.approx([float(x) for x in exact], rel=1e-14)


@pytest.mark.parametrize(("p", "d"), [(1, 0), (3, 7), (3000, 1499), (3000, 1500), (3000, 2999), (10**30, 9)])
def test_sauer_against_integers(p, d):
    exact = sum(math.comb(p, k) for k in range(d + 1))
    assert abs(Rational(str(bounds.sauer(p, d, digits=40))) / exact - 1) < Rational(10) ** -39


def test_factors_that_overflow_leave_an_accurate_product():
    p, d, mu = 20000, 200, Rational(23, 250)
    growth = sum(math.comb(2 * p, k) for k in range(d + 1))
    assert growth > 10**500
    assert bounds.version_space(p, mu, d) == pytest.approx(float(4 * growth * 2 ** (-mu * p)), rel=1e-12, abs=0)
    exact = 6 * sympy.exp(Rational(1, 2) - Rational(p, 16))
    assert bounds.vc(p, 0.25, d) == pytest.approx(float(exact * growth), rel=1e-12, abs=0)
    assert bounds.vc_scaled(100, 0.25, d) == pytest.approx(float(exact * (200 * sympy.E) ** d), rel=1e-12, abs=0)


def test_a_value_past_the_doubles_needs_digits():
    with pytest.raises(PrecisionError, match="ask for digits"):
        bounds.sauer(10**4, 5000)
    assert str(bounds.hoeffding(10**9, 0.5, digits=6)) == str((2 * sympy.exp(-5 * 10**8)).evalf(6))


def test_the_printed_constant_is_there_on_request():
    assert bounds.dkw(100, 0.2, constant=58) == pytest.approx(29 * bounds.dkw(100, 0.2), rel=1e-14)


def test_thresholds_and_their_inverses():
    mus = [1, 0.5, 0.1, 1e-20]
    assert bounds.vc_threshold(bounds.vc_alpha(mus)) == pytest.approx(mus, rel=1e-12, abs=0)
    assert bounds.version_space_threshold(bounds.version_space_alpha(mus)) == pytest.approx(mus, rel=1e-12, abs=0)
    assert bounds.vc_threshold([0, 0.4, 0.5, np.inf]).tolist() == [None, None, pytest.approx(2**0.5), 0]


def test_selection_bias():
    assert bounds.selection_bias([1, 9, 9], [2, 1, 1e300]).tolist() == [0.25, 0, 0.5]


def test_the_power_law_starts_at_the_dimension():
    with pytest.raises(NoSolution, match="p >= d"):
        bounds.sauer_power(2, 3)


@pytest.mark.parametrize(
    ("result", "arguments", "name"),
    [
        (bounds.hoeffding, (0, 0.1), "p"),
        (bounds.hoeffding, (2.5, 0.1), "p"),
        (bounds.hoeffding, (10, -0.1), "mu"),
        (bounds.dkw, (10, 0.1, 1), "constant"),
        (bounds.ks_tail, (10**4 + 1, 0.1), "p"),
        (bounds.sauer, (10**9, 10**8), "d"),
    ],
)
def test_bad_input(result, arguments, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        result(*arguments)
