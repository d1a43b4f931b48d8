"""Series of a user's potential or equations, against coefficients that are derived another way."""

import mpmath
import pytest
import sympy
from sympy import Rational, atanh, cosh, exp, log, oo, pi, sqrt, tanh

from theory import Average, Equations, H, Perceptron, Potential, channels, priors, t
from theory.saddle.box.expansion import Expansion

m, q, q_hat, alpha, beta, h, T = sympy.symbols("m q q_hat alpha beta h T", real=True)
x = sympy.Symbol("x", positive=True)
ENTROPY = -(1 + m) / 2 * log((1 + m) / 2) - (1 - m) / 2 * log((1 - m) / 2)
SPIN = {m: (-1, 1)}
magnet = Potential(beta * (m**2 / 2 + h * m) + ENTROPY, maximise=SPIN, control=beta, observables={"size": abs(m)})
mean_field = Potential(-beta * m**2 / 2 + log(2 * cosh(beta * (m + h))), maximise=SPIN, control=beta)
in_field = Potential(beta * (m**2 / 2 + h * m) + ENTROPY, maximise=SPIN, control={h: (-1, 1)})
glass = Potential(
    beta**2 * (1 - q) ** 2 / 4 + Average(log(2 * cosh(beta * (h + sqrt(q) * t))), t), minimise={q: (0, 1)}, control=beta
)
ridge = Equations({q: q_hat / (1 + q_hat), q_hat: alpha / (2 - q)}, ranges={q: (0, 1), q_hat: (0, oo)}, control=alpha)


def same(found, expected):
    return sympy.expand(found - expected) == 0


@pytest.mark.parametrize("model", [magnet, mean_field])
def test_a_magnet_at_high_temperature(model):
    # By hand, from m = tanh(beta (m + h)).
    field = Rational(1, 10)
    assert model.m.series(h=field) == field * (beta + beta**2 + beta**3) - (field * beta) ** 3 / 3
    assert same(model.potential.series(h=field), log(2) + field**2 * (beta**2 + beta**3) / 2)


def test_a_kink_takes_the_side_of_the_solution():
    assert magnet.size.series(terms=2, h="-0.1") == (beta + beta**2) / 10


def test_the_onset_inverts_the_explicit_temperature():
    found = magnet.m.series(at=1, h=0).subs(beta, 1 + x**2)
    assert found.coeff(x) == sqrt(3)
    rest = sympy.expand(found**2 / 3 + found**4 / 5 + found**6 / 7 - x**2)  # beta = atanh(m)/m
    assert min(sympy.Poly(rest, x).monoms()) == (8,)


def test_two_equations_that_agree_to_first_order_at_an_onset():
    pair = Equations({m: tanh(q), q: beta * m}, ranges={m: (0, 1), q: (0, oo)}, control=beta)
    assert pair.m.series(at=1, terms=2) == magnet.m.series(at=1, terms=2, h=0)


def test_the_top_of_a_range_is_approached_from_below():
    cooled = Potential(m**2 / (2 * T) + ENTROPY, maximise={m: (0, 1)}, control={T: (0, 1)})
    assert same(cooled.m.series(at=1, terms=2), sqrt(3) * sqrt(1 - T) * (1 - 2 * (1 - T) / 5))  # T = 1 - m²/3 - 4m⁴/45


def test_the_critical_isotherm():
    one_sided = Potential(m**2 / 2 + h * m + ENTROPY, maximise=SPIN, control=h)
    assert one_sided.m.series(terms=2) == (3 * h) ** Rational(1, 3) - 3 * h / 5  # h = m³/3 + m⁵/5


def test_a_tricritical_point():
    landau = Potential((beta - 1) * m**2 / 2 - m**6 / 6 - m**8 / 8, maximise={m: (0, 1)}, control=beta)
    assert landau.m.series(at=1, terms=2) == (beta - 1) ** Rational(1, 4) - (beta - 1) ** Rational(3, 4) / 4


def test_a_face_is_exact_however_near_the_onset():
    assert magnet.m.series(at="0.9999999999", h=0) == 0
    assert glass.potential.series(h=0) == log(2) + beta**2 / 4


def test_averages_are_expanded_under_the_integral():
    # With s = beta² q, q = E tanh² = s - 2s² + 17s³/3, so that beta² = 1 + 2s - 5s²/3.
    assert same(glass.q.series(at=1, terms=2, h=0), (beta - 1) - 2 * (beta - 1) ** 2 / 3)


def test_two_unknowns_give_the_spherical_perceptron():
    known = Perceptron(priors.Spherical(), channels.Sign()).quenched.q.series(terms=2)
    tail, ranges = H(sqrt(q / (1 - q)) * t), {q: (0, 1), q_hat: (0, oo)}
    entropy = (q_hat * (1 - q) - log(1 + q_hat)) / 2 + 2 * alpha * Average(tail * log(tail), t)
    drive = alpha / (pi * sqrt(1 - q)) * Average(exp(-q * t**2 / 2) / H(sqrt(q) * t), t)
    for model in (
        Potential(entropy, maximise={q: (0, 1)}, minimise={q_hat: (0, oo)}, control=alpha),
        Equations({q: q_hat / (1 + q_hat), q_hat: drive}, ranges=ranges, control=alpha),
    ):
        assert same(model.q.series(terms=2), known.subs(*known.free_symbols, alpha))


@pytest.mark.parametrize(("at", "order"), [(oo, 4), (1, 3)])
def test_a_quadratic_equation_gives_the_series_of_its_root(at, order):
    root = (alpha + 2 - sqrt(alpha**2 + 4)) / 2
    assert same(ridge.q.series(at=at), root.series(alpha, at, order).removeO())


def test_a_rational_root_of_a_transcendental_equation():
    slope = 1 / (atanh(m) / m).rewrite(log).diff(m).subs(m, Rational(1, 2))
    found = magnet.m.series(at=log(3), terms=2, h=0)
    assert found.subs(beta, log(3)) == Rational(1, 2)
    assert sympy.simplify(found.diff(beta) - slope) == 0


def test_a_root_with_no_closed_form_is_a_named_constant():
    found = mean_field.m.series(at=2, terms=5, h="0.1").subs(beta, 2 + x)
    with mpmath.workdps(40):
        expected = mpmath.taylor(lambda b: mpmath.findroot(lambda y: y - mpmath.tanh(b * (10 * y + 1) / 10), 1), 2, 4)
        for k, number in enumerate(expected):
            assert abs(sympy.N(found.coeff(x, k), 30) / number - 1) < 1e-25
    assert str(found.coeff(x, 0)) == "m_0"


@pytest.mark.parametrize(
    ("result", "options", "reason"),
    [
        (magnet.m, {"at": oo, "h": 0}, "singular"),
        (mean_field.m, {"at": oo, "h": 0}, "diverges"),
        (in_field.m, {"beta": 2}, "it jumps there"),
        (glass.q, {"at": 2, "h": 0}, "no closed form"),
    ],
)
def test_what_is_not_derived_is_refused(result, options, reason):
    with pytest.raises(ValueError, match=f"no expansion of .*{reason}"):
        result.series(**options)


def test_a_wrong_last_coefficient_is_caught_by_the_solver(monkeypatch):
    right = Expansion.leading

    def wrong(self, *args):
        found = right(self, *args)
        return found | {max(found): found[max(found)] * Rational(1001, 1000)}

    monkeypatch.setattr(Expansion, "leading", wrong)
    with pytest.raises(ValueError, match="not confirmed"):
        magnet.m.series(h=1)
