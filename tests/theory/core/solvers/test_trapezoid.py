"""The fast rules against mpmath's own quadrature, and the cases that they must leave to the panels."""

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, exp, log, sech, tanh

from checks.claims._saddles import equations_by_mpmath
from theory import Average, H, Perceptron, channels, hebb, priors, t
from theory.core import FLOATS, Digits, Floored, Sigmoid, Tracked, compiled, digits_arithmetic, value_at
from theory.core.solvers.averages import panels, trapezoid_digits

a, b, s = sympy.symbols("a b s", real=True)
u, RARE = a * t + b, Rational(1, 10**12)


def by_mpmath(f, slope, offset):
    with mpmath.workdps(30):
        g = sympy.lambdify(t, f.subs({a: slope, b: offset}), "mpmath")
        centre, width = mpmath.mpf(-offset) / slope, 1 / abs(mpmath.mpf(slope))
        edges = sorted({-40, -4, 0, 4, 40, *(centre + k * width for k in (-30, -9, -6, -3, 0, 3, 6, 9, 30))})
        peak = width * max(abs(g(x) * mpmath.npdf(x)) for x in map(mpmath.mpf, edges))
        return peak * mpmath.quad(lambda x: g(x) * mpmath.npdf(x) / peak, edges, method="gauss-legendre")


@pytest.fixture
def by_panels(monkeypatch):
    """How many entries each call of the panels was given."""
    calls, averages = [], panels.averages

    def counted(integrand, entries, *args, **kwargs):
        calls.append(len(entries))
        return averages(integrand, entries, *args, **kwargs)

    monkeypatch.setattr(panels, "averages", counted)
    return calls


def in_doubles(expr, slopes, offsets):
    tracked = Tracked(FLOATS)
    return compiled((a, b), expr)(tracked, tracked.array(slopes), tracked.array(offsets))[0]


@pytest.mark.parametrize(
    ("f", "slope", "offset"),
    [
        (exp(-(u**2)) / H(u), 2, 0),
        (exp(-(u**2)) / H(u), -300, 5),
        (exp(-(u**2)) / (RARE + H(u)), 2, 0),  # poles too weak for doubles to see
        (tanh(u) ** 2, 2, 4),
        (sech(u) ** 2, 14, 196),  # all of it lies far out in the Gaussian's tail
        (exp(-(u**2)) + RARE * exp(-((a * (t - 3)) ** 2)), 8, 0),  # a second bump, which is faint
        (H(u) * log(H(u)), 7, -1),
        (H(u) * log(H(u)), 10**20, 0),
    ],
    ids=str,
)
def test_the_rule_alone_has_the_digits(f, slope, offset, by_panels):
    expected, values = by_mpmath(f, slope, offset), {a: sympy.Integer(slope), b: sympy.Integer(offset)}
    assert abs(value_at(Average(f, t), values, 24) / expected - 1) < 1e-24
    assert not by_panels
    for batch in (1, 60):
        found = in_doubles(Average(f.xreplace({1 / H(u): 1 / Floored(H(u))}), t), [slope] * batch, [offset] * batch)
        assert abs(found.value[0] - expected) <= found.error[0] < 1e-12 * abs(expected)


@pytest.mark.parametrize(
    ("f", "slope"),
    [(sympy.Abs(u), 1), (tanh(u), 10**5), (sympy.sqrt(u**2 + Rational(1, 10**4)), 1)],
    ids=["a kink", "too narrow a step", "a bend that the formula does not show"],
)
def test_panels_take_over(f, slope, by_panels):
    with mpmath.workdps(30):
        g, centre = sympy.lambdify(t, f.subs({a: slope, b: 1}), "mpmath"), mpmath.mpf(-1) / slope
        edges = sorted(centre + side * mpmath.mpf(4) ** k for side in (1, -1) for k in (-mpmath.inf, *range(-9, 3)))
        expected = mpmath.quad(lambda x: g(x) * mpmath.npdf(x), edges, method="gauss-legendre")
    assert abs(value_at(Average(f, t), {a: sympy.Integer(slope), b: sympy.S.One}, 18) / expected - 1) < 1e-18
    assert len(by_panels) >= 2


def test_a_batch_is_shared_between_the_rule_and_the_panels(by_panels):
    slopes = np.geomspace(0.01, 1e4, 50)
    found = in_doubles(Average(H(u), t), slopes, slopes * 0 + 1)
    expected = np.array([float(mpmath.ncdf(-1 / mpmath.hypot(1, x))) for x in slopes])
    assert (np.abs(found.value - expected) <= found.error + 2e-16).all()
    assert 0 < sum(by_panels) < 50


def test_the_second_pass_has_a_finer_step(monkeypatch):
    steps, summed = {}, trapezoid_digits._summed

    def watched(integrand, row, grid, balls):
        steps[balls.digits] = float(grid.step)
        return summed(integrand, row, grid, balls)

    monkeypatch.setattr(trapezoid_digits, "_summed", watched)
    value_at(Average(1 / (Rational(1, 1000) + H(3 * t)), t), {}, 30)
    first, second = steps.values()
    assert second < 0.95 * first


@pytest.mark.parametrize(
    ("inner", "outer"),
    [("1/2", "1/2"), ("1/20", 2), (2, "-1/20"), ("1/100000", 1), (1, "1/100000"), (1, 0), (3, -2)],
)
def test_a_convolution_equals_the_closed_form(inner, outer, by_panels):
    """The inner average is H of the field over sqrt(1 + a**2)."""
    values = {a: Rational(inner), b: Rational(outer)}
    nested = Average(log(Average(H(a * s + b * t + 1), s)) * Average(exp(-((a * s + b * t) ** 2) / 2), s), t)
    closed = Average(log(H((b * t + 1) / sympy.sqrt(1 + a**2))) * exp(-((b * t) ** 2) / (2 + 2 * a**2)), t)
    expected = value_at(closed / sympy.sqrt(1 + a**2), values, 26)
    found = in_doubles(nested, [float(values[a])] * 2, [float(values[b])] * 2)
    assert abs(found.value[0] - expected) <= found.error[0] < 1e-12 * abs(expected)
    assert not by_panels
    assert abs(value_at(nested, values, 24) / expected - 1) < 1e-24


def test_an_inner_average_of_two_fields_is_no_convolution():
    nested = Average(Average(Sigmoid(s + t) * Sigmoid(s - 2 * t), s) ** 2, t)
    x, w = np.polynomial.hermite_e.hermegauss(150)
    w, sigmoid = w / w.sum(), lambda x: 1 / (1 + np.exp(-x))
    expected = w @ (sigmoid(x + x[:, None]) * sigmoid(x - 2 * x[:, None]) @ w) ** 2
    assert compiled((), nested)(FLOATS)[0] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("load", ["1e-3", 2, "1e4", "1e40"])
def test_a_decaying_integral_on_arb_and_on_mpmath(load):
    program = compiled(tuple(hebb.nu.expr.free_symbols), hebb.nu._internals.method.expr)
    fast, slow = (program(x, x.number(Rational(load)))[0] for x in (digits_arithmetic(30), Digits(30, uses_arb=False)))
    assert abs(fast / slow - 1) < 1e-25


@pytest.mark.parametrize(
    ("prior", "channel", "load"),
    [(priors.Spherical(), channels.Flip("1e-12"), 3), (priors.Ising(), channels.FieldNoise(1), 46)],
    ids=str,
)
def test_models_with_weak_poles_satisfy_their_equations_by_mpmath(prior, channel, load):
    sides = equations_by_mpmath(Perceptron(prior, channel).quenched, load, 30)
    assert all(
        abs(ours / sympy.Float(theirs, 40) - 1) < 1e-29 for ours, theirs in zip(sides.theory, sides.other, strict=True)
    )
