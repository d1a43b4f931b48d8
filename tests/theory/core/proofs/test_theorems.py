"""Enclosures of plain formulas hold the true value, and what is false or unknown is refused."""

import mpmath
import pytest
import sympy
from sympy import Integral, Max, Piecewise, Rational, S, cos, cosh, exp, log, oo, pi, sign, sin, sqrt, tanh

from theory import Average, H, PrecisionError, t
from theory.core.proofs import Theorem, prove
from theory.core.symbolic import Floored, Mark, Mass, Root, Sigmoid, phi

x, y, k = sympy.symbols("x y k", real=True)


def holds(proof, value, digits):
    value = Rational(sympy.N(value, digits + 25))
    return proof.low <= value <= proof.high and proof.high - proof.low <= abs(value) / 10**digits


def near(value):
    return lambda digits: mpmath.mpf(value)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (Average(H(t) ** 2, t), Rational(1, 3)),
        (Average(log(H(t)), t), -1),
        (Average(H(1000 * t + 7), t), H(7 / sqrt(S(1000001))).rewrite(sympy.erfc)),
        (
            Average(exp(-(10**8) * (t - Rational(1, 3)) ** 2), t),
            exp(-Rational(10**8, 18 * 10**8 + 9)) / sqrt(200000001),
        ),
        (Average(exp(30 * t), t), exp(450)),  # its mass lies far beyond the usual range
        (Average(exp(Rational(49, 100) * t**2), t), sqrt(50)),
        (Average(abs(t - 1), t), 2 * phi(S.One) + sympy.erf(1 / sqrt(2))),
        (Average(Piecewise((t, t > 50), (0, True)), t), phi(S(50))),
        (Average(sign(t) * Max(t, -1), t), 2 * phi(S.Zero) - phi(S.One) + sympy.erfc(1 / sqrt(2)) / 2),
        (Average(cos(5 * t), t), exp(-Rational(25, 2))),
        (Average(Mass(9 * t - 1, 9 * t + 1), t), sympy.erf(1 / sqrt(164))),
        (Average(Floored(Sigmoid(t)) * Mark(t, 1), t), S.Half),
        (Integral(1 / cosh(x), (x, -oo, oo)), pi),
        (Integral(sqrt(x), (x, 4, 1)), -Rational(14, 3)),  # a branch point lies near the path
        (Integral(1 / (x**2 + Rational(1, 10**6)), (x, -1, 1)), 2000 * sympy.atan(1000)),
        (sympy.Sum(1 / (k * (k + 1)), (k, 1, 999)), Rational(999, 1000)),
        (Root(cos(x), x, 1, 2), pi / 2),
        (sqrt(1 + exp(-500)) - 1, sympy.N(sqrt(1 + exp(-500)) - 1, 80, maxn=900)),
    ],
    ids=str,
)
def test_a_closed_form_lies_inside(formula, value):
    assert holds(prove(Theorem(formula), 25), value, 25)


@pytest.mark.parametrize("digits", range(1, 6))
@pytest.mark.parametrize("side", [1, -1])
def test_bounds_are_rounded_outward_in_any_place(digits, side):
    assert holds(prove(Theorem(side * 1000 * pi), digits), side * 1000 * pi, digits)


@pytest.mark.parametrize("formula", [Average(tanh(t), t), sympy.Float(0.1) - Rational(1, 10)])
def test_an_exact_zero_has_no_width(formula):
    proof = prove(Theorem(formula), 30)
    assert proof.low == proof.high == 0


@pytest.mark.parametrize(
    "formula",
    [
        Average(exp(t**2 / 2), t),
        Average(1 / H(t), t),
        Average(t * exp(t**2), t),  # odd, and yet it has no mean
        Average(1 + exp(t**4 / 10**30), t),  # it only starts to grow at t = 7e14
        Average(log(t + 100), t),
        Integral(1 / x, (x, 1, oo)),
    ],
    ids=str,
)
def test_a_divergent_tail_is_refused(formula):
    with pytest.raises(PrecisionError, match="tail"):
        prove(Theorem(formula), 10)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (Average(1 / (t - Rational(1, 3)), t), "analytic near 0.333"),
        (Integral(sqrt(x), (x, -1, 1)), "real and analytic"),
        (Integral(tanh(log(cos(x))), (x, 0, 2)), "real and analytic"),
        (sin(sqrt(3 - pi, evaluate=False), evaluate=False), "real"),
        (Average(abs(t**3 - t - 1), t), "switches"),
        (Average(sympy.floor(t), t), "steps"),
        (Average(Average(tanh(x + t) ** 2, x), t), "inside another"),
        (sympy.zeta(3), "zeta"),
        (sin(1) ** 2 + cos(1) ** 2 - 1, "from zero"),
    ],
    ids=str,
)
def test_what_is_not_known_is_refused_with_its_reason(formula, reason):
    with pytest.raises(PrecisionError, match=reason):
        prove(Theorem(formula), 10)


def test_a_root_is_proved_from_a_start_in_doubles():
    proof = prove(Theorem(x * y, {}, {x: near(2**0.5), y: near(3**0.5)}, [x**2 - 2, y**2 - x**2 - 1]), 12)
    assert holds(proof, sqrt(6), 12)
    assert proof.solution == {x: "1.41421", y: "1.73205"}


@pytest.mark.parametrize(
    ("equation", "start"),
    [
        (x**2 - 2, 2**0.5 + 1e-6),
        (x**2 - 2, 3**0.5),
        ((x - 1) ** 2, 1),  # a double root
        ((x - 1) ** 2 + Rational(1, 10**4000), 1),  # and none at all
        (Average(H(x * t + 1), t) - Rational(1, 3), 2),
    ],
    ids=lambda case: str(case)[:20] if isinstance(case, float | int) else None,
)
def test_a_wrong_root_is_refused(equation, start):
    with pytest.raises(PrecisionError, match="Krawczyk"):
        prove(Theorem(x, {}, {x: near(start)}, [equation]), 10)


def test_a_second_root_shrinks_the_neighbourhood_that_is_claimed():
    proof = prove(Theorem(x, {}, {x: near(1)}, [(x - 1) * (x - 1 - Rational(1, 10**15))]), 5)
    assert proof.low == proof.high == 1
    assert proof.isolation > 15


def test_a_jump_that_moves_with_the_unknown_enters_the_jacobian():
    equation = Average(Piecewise((1, t > x), (0, True)), t) - Rational(1, 4)
    quartile = sqrt(2) * sympy.erfinv(S.Half)
    assert holds(prove(Theorem(x, {}, {x: near(float(quartile))}, [equation]), 12), quartile, 12)


def test_a_jump_across_zero_is_no_root():
    with pytest.raises(PrecisionError, match="kink or a jump"):
        prove(Theorem(x, {}, {x: near(1)}, [sign(x - 1) + x - 1]), 10)


def test_a_root_outside_its_range_is_refused(monkeypatch):
    monkeypatch.setattr("theory.core.proofs.theorem.value_at", lambda *_: mpmath.mpf(-2))
    with pytest.raises(PrecisionError, match="outside its range"):
        prove(Theorem(Root(x**2 - 4, x, 0, 3)), 10)
