"""Bumps and far mass in a user's averages are found, or the value is refused."""

import mpmath
import pytest
import sympy
from sympy import Rational, cos, cosh, exp, log, oo, sech, sinh, sqrt, tanh

from theory import Average, H, Potential, PrecisionError, t
from theory.core.compiler.hidden import may_hide
from theory.saddle.box.forms import with_safe_logarithms, with_safe_ratios

m, b, k, c, s = sympy.symbols("m b k c s")
QUARTIC = exp(-k * (t - c) ** 4)


def linear(f, **observables):
    """Its solution is b times the average of f."""
    return Potential(-(m**2) / 2 + m * b * Average(f, t), maximise={m: (0, 5)}, control=b, observables=observables)


def one_plus(bump, width):
    with mpmath.workdps(30):
        f, centre = sympy.lambdify(t, bump, "mpmath"), mpmath.mpf(1) / 3
        edges = [centre + side * width * 2**j for side in (1, -1) for j in range(-1, 9)]
        return sympy.Float(1 + mpmath.quad(lambda x: f(x) * mpmath.npdf(x), sorted(edges)), 30)


@pytest.mark.parametrize(
    ("bump", "size", "width"),
    [(QUARTIC, 10**8, 0.01), (exp(-k * t**2 + 2 * k * c * t - k * c**2), 10**5, 0.003)],
    ids=["quartic", "multiplied out"],
)
def test_a_bump_that_parameters_place(bump, size, width):
    model, expected = linear(1 + bump), one_plus(bump.subs({k: size, c: Rational(1, 3)}), width)
    assert model.m(1, k=size, c=["1/3", "1/2"])[0] == pytest.approx(float(expected), rel=1e-12)
    assert abs(model.m(1, k=size, c="1/3", digits=20) - expected) < 1e-19


@pytest.mark.parametrize("digits", [None, 20])
@pytest.mark.parametrize("f", [1 + exp(-(10**8) * (t - b) ** 4), 1 + exp(30 * t - 450)], ids=["bump", "far mass"])
def test_what_the_solver_misses_is_refused(f, digits):
    with pytest.raises(PrecisionError, match="narrow feature or a far tail"):
        linear(f).m("1/3", digits=digits)


def test_only_the_observable_that_hides_something_is_refused():
    model = linear(H(t + m), far=Average(1 + m * exp(30 * t - 450), t))
    assert 0 < model.m(1) < 1
    with pytest.raises(PrecisionError, match="narrow feature or a far tail"):
        model.far(1)


def test_a_bump_below_the_reach_of_doubles_still_counts_in_digits():
    model = linear(1 + exp(30 * t - 450) / 10**20)
    assert model.m(1) == pytest.approx(1, rel=1e-15)
    with pytest.raises(PrecisionError, match="narrow feature or a far tail"):
        model.m(1, digits=30)


def test_an_event_is_checked_too():
    with pytest.raises(PrecisionError, match="narrow feature or a far tail"):
        linear(1 + exp(30 * t - 450)).where(m - 1).b()


def test_an_unusual_average_that_hides_nothing_passes():
    model = Potential(-(m**2) / 2 + m * Average(cos(b * t) + exp(b * t), t), maximise={m: (0, oo)}, control=b)
    assert model.m(1) == pytest.approx(2 * float(mpmath.cosh(0.5)), rel=1e-12)
    assert abs(model.m(1, digits=25) - 2 * cosh(Rational(1, 2)).evalf(30)) < 1e-24


u = b * (m + sqrt(k) * t)


@pytest.mark.parametrize(
    "f",
    [
        log(2 * cosh(u)),
        t * tanh(u) * sech(u) ** 2,
        H(u) * log(H(u)),
        exp(-(u**2)) / (c + H(u)),
        log(1 + 2 * c * cosh(u)),
        sinh(u) / (exp(c) + 2 * cosh(u)),
        sympy.Max(u, 0) ** 2,
        log(Average(H(u + s), s)),
    ],
    ids=str,
)
def test_everyday_integrands_need_no_search(f):
    assert not any(map(may_hide, with_safe_ratios(with_safe_logarithms(Average(f, t))).atoms(Average)))
