import pytest
import sympy
from sympy import Heaviside, Max, Piecewise, Rational, acos, atan, cos, erf, exp, log, oo, pi, sqrt, tanh

import checks
from theory import Average, H, committee, hebb, ising, q, t

x, y, alpha, q_hat = sympy.symbols("x y alpha q_hat")
SQUARE = {"x": (0, 1), "y": (0, 1)}
U, V = x + y - Rational(1, 3), x - y - Rational(1, 7)  # both vanish at one point of it


def test_two_forms_of_one_average_are_the_same():
    mine = Average(tanh(q_hat + sqrt(q_hat) * t) ** 2, t)
    assert checks.same(mine, ising.quenched.equations[q], q_hat=(0, 5)).passed


def test_a_slip_is_named_with_its_point():
    verdict = checks.same(Average(tanh(sqrt(q_hat) * t) ** 2, t), ising.quenched.equations[q], q_hat=(0, 5))
    assert verdict.verdict == "fail"
    assert f"q_hat={verdict.point['q_hat']}" in repr(verdict)


def test_a_result_stands_for_its_values():
    assert checks.same(atan(sqrt(pi / 2 / alpha)) / pi, hebb.epsilon, alpha=(0, oo)).passed
    assert not checks.same(acos(sqrt(alpha / (1 + alpha))) / pi, hebb.epsilon)


def test_the_range_decides():
    assert checks.same(sqrt(x**2), x, x=(0, 3)).passed
    assert checks.same(sqrt(x**2), x, x=(-0.01, 3)).point["x"] < 0


def test_a_difference_beyond_double_precision_is_found():
    assert checks.same(x + sympy.Rational(1, 10**17), x, x=(0, 1)).verdict == "fail"
    assert checks.same(2**0.5 * x, sqrt(2) * x, x=(0, 1)).passed


def test_an_identity_may_be_compared_with_zero():
    assert checks.same(sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1, 0, x=0.3).passed


def test_where_neither_exists_nothing_is_concluded():
    assert checks.same(sympy.log(x), 2 * sympy.log(x), x=(-2, -1)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("mine", "theirs", "ranges"),
    [
        (x + exp(-x), x, {"x": (0, 10**6)}),
        (x + exp(-(10**8) * (x - 1) ** 2), x, {"x": (0, 5)}),
        (Piecewise((0, (x > 1) & (x < 1.001)), (x, True)), x, {"x": (0, 5)}),
        (Piecewise((0, abs(x * y - 1) < 1e-4), (1, True)), 1, {"x": (0, 3), "y": (0, 3)}),
        (Heaviside(x - 0.30001), Heaviside(x - Rational(3, 10)), {"x": (0, 1)}),
        (sympy.Min(x, 10**8), x, {"x": (0, oo)}),
        (cos(2 * pi * x), 1, {"x": (1e4, 1e5)}),
        (x + Heaviside(x - Rational(49, 10)) / 10**15, x, {"x": (0, 5)}),
        (Heaviside(x - 49) * H(x) * 1.5, Heaviside(x - 49) * H(x), {"x": (0, 50)}),
        (Average(t * tanh(x * t), t), 0, {"x": (0, 5)}),
        (cos(x) ** 2 + sympy.sin(x) ** 2 - 1 + Rational(1, 10**30), 0, {"x": (0, 3)}),
        (x + 1 / (1 + 10**60 * (x - Rational(1, 3)) ** 8), x, {"x": (0, 1)}),
        (x + sympy.sech(10**6 * (x - 10**9)), x, {"x": (0, oo)}),
        (x + 2 ** (-(10**9) * ((3 * x - 1) ** 2 + (7 * y - 2) ** 2)), x, {"x": (0, 1), "y": (0, 1)}),
        (abs(x - y), x - y, {"x": (1, 2), "y": (0, 1.001)}),
        (sympy.Max(x, y, 1 - 10**6 * ((3 * x - 1) ** 2 + (7 * y - 1) ** 2)), sympy.Max(x, y), SQUARE),
        (sympy.Max(x, (1 - 10**8 * (U**2 + V**2)).expand()), x, SQUARE),
        (x + 1 / (1 + 10**30 * U**4) / (1 + 10**30 * V**4), x, SQUARE),
        (Piecewise((2, (abs(U) < 1e-7) & (abs(V) < 1e-7)), (x, True)), x, SQUARE),
        (x + Heaviside(1e-7 - abs(U)) * Heaviside(1e-7 - abs(V)), x, SQUARE),
        (x + 1 / (2 * x - 1) / 10**30, x, {"x": (0, 1)}),
        (Average(1 + 2 ** (-(10**8) * (t - x) ** 2), t), 1, {"x": (0, 1)}),
        (Average(t**2 + 1 / (1 + 10**60 * (3 * x - 1) ** 8), t), 1, {"x": (0, 1)}),
    ],
)
def test_a_narrow_or_small_difference_is_found(mine, theirs, ranges):
    assert checks.same(mine, theirs, **ranges).verdict == "fail"


@pytest.mark.parametrize(
    ("mine", "theirs", "ranges"),
    [
        ((x**2 - Rational(1, 4)) / (x - Rational(1, 2)), x + Rational(1, 2), {"x": (0, 1)}),
        ((x**2 - y**2) / (x - y), x + y, SQUARE),
        (Average(tanh(q_hat + sqrt(q_hat) * t), t) - ising.quenched.equations[q], 0, {"q_hat": (0, 5)}),
        (0.5 - atan(sqrt(2 * alpha / 3.141592653589793)) / 3.141592653589793, hebb.epsilon, {"alpha": 1e14}),
        (Heaviside(x - (0.1 + 0.2)), Heaviside(x - Rational(3, 10)), {"x": (0, 1)}),
        (H(x), (1 - erf(x / sqrt(2))) / 2, {"x": (-oo, oo)}),
        (Average(Heaviside(t - x), t), H(x), {"x": (0, oo)}),
        (Max(0, x - 4) * Average(abs(t), t), Max(0, x - 4) * sqrt(2 / pi), {"x": (0, 5)}),
        (exp(1.0 * x**2), exp(x) ** x, {"x": (0, 100)}),
        (sympy.Derivative(tanh(x), x), 1 - tanh(x) ** 2, {"x": (-3, 3), "y": (0, 1)}),
        (sympy.LambertW(x) * exp(sympy.LambertW(x)), x, {"x": (0, 3)}),
        (log(1 + exp(x)), x + log(1 + exp(-x)), {"x": (-oo, oo)}),
        (committee.vote, Rational(1, 2), {"e": 0.5, "N": (1, 5)}),
    ],
)
def test_equal_sides_pass_whatever_their_form(mine, theirs, ranges):
    assert checks.same(mine, theirs, **ranges).passed


def test_what_cannot_be_searched_does_not_pass():
    verdict = checks.same(sympy.fresnels(x) * (x + 1), x * sympy.fresnels(x) + sympy.fresnels(x), x=(2, 3))
    assert verdict.verdict == "inconclusive" and "no bounds on fresnels" in verdict.reason


def test_a_point_that_cannot_be_compared_is_no_agreement():
    assert "at x=0.2" in checks.same(log((x - 0.3) ** 2), 2 * log(x - 0.3), x=(0, 10)).reason
    assert checks.same(1 / x, 2 / x, x=0).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("mine", "ranges", "cause"),
    [
        (x, {}, "x needs a range"),
        (x, {"x": (2, 1)}, "low < high"),
        ("x", {}, "SymPy"),
        (sympy.I * x, {"x": 1}, "real expressions"),
        (hebb.epsilon, {"x": 1, "alpah": (0, 99)}, "did you mean alpha"),
        (hebb.epsilon, {"x": 1, "alpha": (-1, 1)}, r"alpha=\(-1, 1\)"),
    ],
)
def test_bad_input_is_named(mine, ranges, cause):
    with pytest.raises(ValueError, match=cause):
        checks.same(mine, 2 * x, **ranges)
