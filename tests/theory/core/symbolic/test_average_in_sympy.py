"""An average under lambdify, nsolve, rewrite and series."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special
from sympy import Rational, exp, log, sqrt, tanh

from theory import Average, H, NoSolution, q, t

x = sympy.Symbol("x")
TAIL = Average(H(x * t + 1), t)  # which is H(1 / sqrt(1 + x**2))


@pytest.mark.parametrize("modules", [None, "numpy", "scipy"])
def test_lambdify_takes_arrays(modules):
    points = np.array([[-2, 0], [0.5, 30]])
    expected = special.ndtr(-1 / np.hypot(1, points)) / special.ndtr(-points)
    assert sympy.lambdify(x, TAIL / H(x), modules)(points) == pytest.approx(expected, rel=1e-12)


def test_lambdify_follows_the_precision_of_mpmath():
    with mpmath.workdps(40):
        found = sympy.lambdify(x, TAIL, "mpmath")(mpmath.mpf(1) / 3)
        assert abs(found - mpmath.ncdf(-3 / mpmath.sqrt(10))) < 1e-39


def test_lambdify_keeps_the_bound_variable_apart():
    assert sympy.lambdify((t, x), t + Average((t + x) ** 2, t), "math")(10, 2) == pytest.approx(15, rel=1e-12)


def test_a_lambdified_average_is_searched():
    f = sympy.lambdify(x, Average(1 + exp(x * t - x**2 / 2), t))
    assert f([1, 30, 50]) == pytest.approx([2, 2, 2], rel=1e-12)
    with pytest.raises(NoSolution, match="diverges"):
        sympy.lambdify(x, Average(exp(x * t**2), t))(1)


def test_nsolve_finds_a_root_to_its_digits():
    root = sympy.nsolve(TAIL - H(Rational(1, 2)), x, 1.5, prec=25)
    assert abs(root - sqrt(3)) < 1e-23


def test_an_average_is_an_integral():
    assert Average(x * t**2, t).rewrite(sympy.Integral).doit() == x


def test_a_series_is_taken_under_the_integral():
    assert Average(tanh(q + sqrt(q) * t), t).series(q, 0, 4) == q - q**2 + 5 * q**3 / 3 + sympy.O(q**4)
    assert log(Average(exp(x * t), t)).series(x, 0, 4) == x**2 / 2 + sympy.O(x**4)


@pytest.mark.parametrize(
    ("integrand", "cause"),
    [
        (abs(t - q), "breakpoint moves"),
        (sqrt(t**2 + q), "does not converge"),
        (tanh(t / q + 1), "singular"),
        (sympy.acot(q * t + q), "breakpoint moves"),
        (sympy.atan(1 / (t - q)), "breakpoint moves"),
        (tanh(q**3 * exp(4 * t**2)), "does not converge"),
        (t**2 / (t**2 + q**3), "does not converge"),
    ],
)
def test_a_series_that_would_be_wrong_is_refused(integrand, cause):
    with pytest.raises(ValueError, match=cause):
        Average(integrand, t).series(q, 0, 2)


@pytest.mark.parametrize("integrand", [sympy.acot(t - x), sympy.atan(1 / (t - x)), sympy.atan2(t - x, -1)])
def test_a_derivative_that_would_miss_a_jump_is_refused(integrand):
    with pytest.raises(ValueError, match="breakpoint moves"):
        Average(integrand, t).diff(x)


def test_a_derivative_is_taken_where_no_pole_moves():
    assert not Average(tanh(1 / (1 + x**2 * t**2)), t).diff(x).has(sympy.Derivative)


def test_a_wave_is_absorbed_only_beside_a_polynomial():
    wave = exp(sympy.I * t)
    assert Average(t * wave, t).doit() == sympy.I / sqrt(sympy.E)
    assert Average(abs(t) * wave, t).doit() == Average(abs(t) * wave, t)
    assert Average(exp((1 + sympy.I) * t**2), t).doit().has(Average)


def test_the_weight_beyond_a_far_jump_counts():
    points = np.array([9, 10, 37])
    f = sympy.lambdify(x, Average(sympy.Heaviside(t - x) + Rational(1, 10**5) * H(t + 12), t))
    assert f(points) == pytest.approx(special.ndtr(-points) + 1e-5 * special.ndtr(-12 / np.sqrt(2)), rel=1e-12, abs=0)
    tail = sympy.lambdify(x, Average(sympy.Heaviside(x - t), t))
    assert tail(-points) == pytest.approx(special.ndtr(-points), rel=1e-12, abs=0)


@pytest.mark.parametrize(("integrand", "period"), [(sympy.Mod(t + 1, 3), 3), (sympy.frac(t / 3 + Rational(1, 3)), 1)])
def test_a_sawtooth_is_averaged(integrand, period):
    k = np.arange(1, 9)
    waves = np.sin(2 * np.pi * k / 3) * np.exp(-2 * (np.pi * k / 3) ** 2) / (np.pi * k)
    assert float(Average(integrand, t).evalf(15)) == pytest.approx(period * (0.5 - waves.sum()), rel=1e-13)
