import pytest
import sympy
from sympy import acos, atan, oo, pi, sqrt, tanh

import checks
from theory import Average, hebb, ising, q, t

x, alpha, q_hat = sympy.symbols("x alpha q_hat")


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
    ("mine", "ranges", "cause"), [(x, {}, "x needs a range"), (x, {"x": (2, 1)}, "low < high"), ("x", {}, "SymPy")]
)
def test_bad_input_is_named(mine, ranges, cause):
    with pytest.raises(ValueError, match=cause):
        checks.same(mine, 2 * x, **ranges)
