"""H and the Gaussian average, as SymPy objects and as numbers."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, exp, oo, pi, sqrt

from theory import Average, H, PrecisionError, alpha, t, z

ctx = mpmath.mp.clone()
ctx.dps = 70


def agree(found, expected, digits):
    return abs(ctx.mpf(sympy.N(found, digits)._mpf_) / ctx.mpf(sympy.N(expected, 60)._mpf_) - 1) < 10.0 ** (1 - digits)


@pytest.mark.parametrize("x", ["-50", "-1", "1e-40", "1", "40", "1e6"])
def test_h_has_its_digits_in_both_tails(x):
    assert agree(H(Rational(x)), sympy.Float(ctx.ncdf(-ctx.mpf(x)), 60), 50)


def test_h_is_a_sympy_function():
    assert (H(0), H(oo), H(-oo), H(t).is_positive) == (Rational(1, 2), 0, 1, True)
    assert H(2 * t).diff(t) == -sqrt(2 / pi) * exp(-2 * t**2)
    assert H(t).rewrite(sympy.erfc) == sympy.erfc(t / sqrt(2)) / 2
    assert sympy.latex(H(t) ** 2) == r"H^{2}\!\left(t\right)"
    assert sympy.lambdify(t, H(t), "scipy")(np.array([0.0, 1.0])) == pytest.approx([0.5, 0.158655253931457])
    assert pickle.loads(pickle.dumps(Average(H(t + z), t))) == Average(H(t + z), t)


@pytest.mark.parametrize("modules", ["math", "scipy", "mpmath"])
def test_lambdified_h_stays_one_factor(modules):
    expr = H(t) ** 2 + 1 / H(t) + 2 ** H(t)
    assert sympy.lambdify(t, expr, modules)(1.0) == pytest.approx(float(expr.subs(t, 1)), rel=1e-14)


def test_h_of_a_complex_number_is_not_real():
    assert float(sympy.im(H(1 + sympy.I))) == pytest.approx(float(ctx.erfc(ctx.mpc(1, 1) / ctx.sqrt(2)).imag / 2))


def test_h_has_its_series_at_infinity():
    tail = H(alpha).series(alpha, oo, 6) * sqrt(2 * pi) * exp(alpha**2 / 2)
    assert sympy.expand(tail).removeO() == 1 / alpha - 1 / alpha**3 + 3 / alpha**5


@pytest.mark.parametrize(
    "integrand",
    [t**6, abs(t), abs(t) ** 5, t**3 * sympy.sign(t), t**2 * sympy.Heaviside(t), H(3 * t + 1), t * exp(2 * t - t**2)],
    ids=str,
)
def test_closed_forms_agree_with_quadrature(integrand):
    closed = Average(integrand, t).doit()
    assert not closed.has(Average)
    assert agree(Average(integrand, t), closed, 30)


@pytest.mark.parametrize(
    ("integrand", "expected"),
    [
        (H(10**8 * (t - 3)), H(-3 * 10**8 / sqrt(1 + sympy.S(10) ** 16))),
        (exp(-(10**6) * (t - 5) ** 2), exp(-Rational(25 * 10**6, 2 * 10**6 + 1)) / sqrt(2 * 10**6 + 1)),
        (sympy.Piecewise((1, t > 12), (0, True)), H(12)),
        (sympy.Max(t, 1), 1 - H(1) + exp(-Rational(1, 2)) / sqrt(2 * pi)),
        (sympy.Heaviside(t**3 - Rational(1, 10**9)), H(Rational(1, 1000))),
        (sympy.Piecewise((1, exp(t) > Rational(1001, 1000)), (0, True)), H(sympy.log(Rational(1001, 1000)))),
        (1 + exp(sympy.expand(-(10**8) * (t - 1) ** 2)), 1 + Average(exp(-(10**8) * (t - 1) ** 2), t).doit()),
        (1 + exp(-(10**6) * abs(t)), 1 + 2 * exp(sympy.S(10) ** 12 / 2) * H(10**6)),
    ],
    ids=["step", "narrow peak", "far tail", "kink", "cubic", "transcendental", "expanded", "cusp"],
)
def test_quadrature_finds_sharp_features(integrand, expected):
    assert agree(Average(integrand, t), expected, 20)


def test_a_smooth_step_beside_the_edge_of_a_panel_is_found():
    found = Average(H(10**12 * (exp(t) - Rational(1001, 1000))), t)
    assert agree(found, H(-sympy.log(Rational(1001, 1000))), 15)


def test_a_rounded_kink_beside_the_edge_of_a_panel_is_found():
    u = t - Rational(1, 1000)
    assert agree(Average(sqrt(u**2 + Rational(1, 10**20)), t), Average(abs(u), t).evalf(20), 15)


def test_the_slope_of_a_jump_is_not_lost():
    assert Average(sympy.sign(t + z), t).diff(z).subs(z, 0).doit() == sqrt(2 / pi)
    assert Average(t * sympy.DiracDelta(2 * t - 2), t).doit() == exp(-Rational(1, 2)) / sqrt(8 * pi)


def test_a_sum_prints_though_a_term_has_no_value():
    term = H(1 / (sympy.log(6) - sympy.log(2) - sympy.log(3)))
    assert "H(" in str(term + t)
    with pytest.raises(PrecisionError):
        term.evalf()


def test_the_variable_of_an_average_is_bound():
    mean = Average((t + z) ** 2, t)
    assert (mean.free_symbols, mean.subs(t, 1)) == ({z}, mean)
    assert mean.subs(z, t).doit() == t**2 + 1
    assert mean.subs(z, sympy.Symbol("t")).doit() == sympy.Symbol("t") ** 2 + 1
    assert mean.diff(z).doit() == 2 * z
    assert Average(sympy.Symbol("t") ** 2, t).doit() == 1
    for variable in (2, alpha):
        with pytest.raises(ValueError, match="needs a symbol"):
            Average(t, variable)
