"""Nothing hides from the search: narrow features of any shape, far mass, poles and growth."""

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Max, Piecewise, Rational, atan, cos, cosh, erf, exp, log, pi, sech, sin, sqrt, tanh

from theory import Average, H, NoSolution, PrecisionError, t
from theory.core.compiler.search import _intervals
from theory.core.compiler.search._cells import Line

s, x = sympy.symbols("s x", real=True)
CENTRE, WIDTH = Rational(1, 3), Rational(1, 10**9)
DENSITY = exp(-(CENTRE**2) / 2) / sqrt(2 * pi)


def close(found, expected, digits=14):
    return abs(found / sympy.N(expected, 30) - 1) < 10.0**-digits


@pytest.mark.parametrize(
    ("bump", "area"),
    [
        (2 ** -(x**2), sqrt(pi / log(2))),
        (1 / (1 + x**8), pi / 4 / sin(pi / 8)),
        (sech(x), pi),
        (tanh(x + 1) - tanh(x - 1), 4),
        (erf(x + 1) - erf(x - 1), 4),
        (Max(0, 1 - abs(x)), 1),
        (Piecewise((1, abs(x**3) < 8), (0, True)), 4),
        (exp(-cosh(x)), 2 * sympy.besselk(0, 1)),
    ],
    ids=str,
)
def test_a_narrow_bump_of_any_shape_is_found(bump, area):
    found = sympy.N(Average(1 + bump.subs(x, (t - CENTRE) / WIDTH), t), 22)
    assert close(found - 1, area * WIDTH * DENSITY, 11)


@pytest.mark.parametrize(
    ("integrand", "expected"),
    [
        (1 + 2 ** (-(10**8) * (t - CENTRE) ** 2), "1.00008034239966"),
        (1 + exp(30 * t - 450), 2),
        (1 + exp(-60 * t - 1800), 2),
        (1 + 10**200 * H(30 - t), 1 + 10**200 * H(30 / sqrt(2))),
        (sympy.floor(t), -Rational(1, 2)),
        (1 + cos(50 * t) + cos(t), 1 + exp(-Rational(1, 2))),
        (log(abs(t)), -(sympy.EulerGamma + log(2)) / 2),
        (sin(t) / t, sqrt(pi / 2) * erf(1 / sqrt(2))),
        (log(1 - H(t)), -1),
        (exp(t - exp(t)), mpmath.quad(lambda u: mpmath.exp(u - mpmath.exp(u)) * mpmath.npdf(u), range(-9, 6))),
        (exp(2 * t**2 / 5), sqrt(5)),
        (Piecewise((sqrt(t), t > 0), (0, True)), 2 ** Rational(1, 4) * sympy.gamma(Rational(3, 4)) / 2 / sqrt(pi)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_far_mass_stairs_waves_and_singularities_are_integrated(integrand, expected):
    assert close(sympy.N(Average(integrand, t), 16), sympy.S(expected))


@pytest.mark.parametrize(
    "integrand",
    [
        1 / (t - 12) ** 2,
        1 + exp(t**2 - 200),
        t * exp(t**2),
        1 / t,
        1 + exp(-(t**2)) / (t - 30) ** 2,
        exp(t**2 / 2),
        Average(t**2 / (s + t - 12) ** 2, s),
    ],
    ids=str,
)
def test_a_divergent_average_has_no_value(integrand):
    with pytest.raises(NoSolution, match="diverges"):
        sympy.N(Average(integrand, t))


@pytest.mark.parametrize(
    ("integrand", "cause"),
    [
        (1 + exp(t**3 / 10**12), "may diverge"),
        (1 + 1 / (t - 10**12) ** 2, "pole at t = 1e"),
        (sqrt(t + 20), "not real"),
        (sympy.zeta(t**2 + 2), "no bounds on zeta"),
        (Average(exp(s * t), s), "diverge"),
    ],
    ids=str,
)
def test_what_cannot_be_bounded_is_refused_by_name(integrand, cause):
    with pytest.raises(PrecisionError, match=cause):
        sympy.N(Average(integrand, t))


def test_closed_forms_are_not_given_for_divergent_averages():
    for integrand in (t * exp(t**2), 1 / t, t**2 + sympy.tan(t), exp(t) / t):
        with pytest.raises(NoSolution, match="diverges"):
            Average(integrand, t).doit()
    assert Average(t * exp(x * t**4), t).doit() != 0
    assert Average(sin(t**2) / t + t * tanh(x * t**2), t).doit() == 0
    assert Average((exp(t) - 1) / t, t).doit() == Average((exp(t) - 1) / t, t)  # its terms diverge, but it does not


def test_a_feature_of_an_inner_average_is_found():
    inner = Average(1 + s**2 * Max(0, 1 - 10**4 * abs(t - CENTRE)), s)
    found = sympy.lambdify(x, Average(x * inner, t))(1)
    assert found - 1 == pytest.approx(float(DENSITY) / 1e4, rel=1e-7)


_UNARY = [exp, sin, cos, tanh, erf, H, atan, cosh, abs, sympy.sign, sympy.floor, sympy.sinh, sympy.asinh]
_UNARY += [
    lambda u: 1 / (1 + u**2),
    lambda u: log(1 + abs(u)),
    lambda u: sqrt(2 + sin(u)),
    lambda u: u**3,
    lambda u: 1 - H(u),
]
_FORMULAS = st.recursive(
    st.builds(lambda a, b: a * x + b, *[st.fractions(-3, 3, max_denominator=7).map(Rational)] * 2),
    lambda parts: (
        st.builds(lambda f, u: f(u), st.sampled_from(_UNARY), parts)
        | st.builds(lambda f, u, v: f(u, v), st.sampled_from([sympy.Add, sympy.Mul, Max]), parts, parts)
    ),
    max_leaves=4,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(_FORMULAS, st.floats(-2, 2), st.floats(1e-6, 2))
def test_an_enclosure_holds_every_sample(formula, low, width):
    f = sympy.lambdify(x, formula, "mpmath")
    with _intervals.precision(64):
        least, most = Line(formula, x, {}, 20).cell(_intervals.UNIT * low, _intervals.UNIT * (low + width)).bounds.range
    for point in low + width * np.linspace(0.013, 0.987, 9) if _intervals.most((least, most)) < 1e30 else ():
        with mpmath.workdps(60):
            value = float(f(mpmath.mpf(point)))
        assert float(least) - 1e-15 * abs(value) <= value <= float(most) + 1e-15 * abs(value)
