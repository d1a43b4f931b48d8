"""Numbers are read exactly, or refused with their name and range."""

from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, oo

from theory import alpha, bounds, hebb
from theory.core.symbolic.arguments import Argument, exact

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TENTHS = [0.1, "0.1", " 1e-1 ", "1/10", "+.1", Decimal("0.1"), Fraction(1, 10), np.float32(0.1), mpmath.mpf(0.1)]


@pytest.mark.parametrize("value", [*TENTHS, sympy.Float(0.1), sympy.Float("0.1", 50)], ids=repr)
def test_a_tenth_is_a_tenth(value):
    assert exact(value) == Rational(1, 10)


@pytest.mark.parametrize(
    "value",
    [True, None, 1j, np.nan, "", "0x10", "1_0", "pi", "1e301", "1e-301", "1" * 4001, 5e-324, alpha, sympy.I, b"1"],
    ids=lambda value: repr(value)[:12],
)
def test_what_is_no_number_is_refused(value):
    with pytest.raises(ValueError, match=r"^alpha=.*alpha must be a number in \[0, oo\]$"):
        hebb.epsilon(value)


def test_huge_integers_and_hidden_zeros_are_refused():
    for value in (10**5000, Fraction(1, 10**5000), sympy.log(6) - sympy.log(2) - sympy.log(3), range(10**30)):
        with pytest.raises(ValueError, match="^alpha"):
            hebb.epsilon(value)


def test_a_binary_number_of_any_precision_means_its_shortest_decimal():
    for x in (1 / 3, 2.0**52 + 1, 1 - 1e-16):
        assert exact(mpmath.mpf(x)) == exact(sympy.Float(x)) == exact(x)
    with mpmath.workdps(50):
        assert exact(mpmath.mpf(2**60)) == 2**60
        assert abs(exact(mpmath.mpf(2) ** -100) * 2**100 - 1) < 1e-50
        tenth = mpmath.mpf("0.1")
    assert exact(tenth) == Rational(1, 10)
    assert exact(hebb.epsilon(2, digits=3)) == Rational(231, 1000)


def test_a_container_keeps_the_meaning_of_its_entries():
    narrow = np.float32([0.1])
    for value in (pd.Series(narrow), pd.DataFrame({"alpha": narrow}), [narrow], [narrow, ["1/10"]]):
        assert set(hebb.epsilon(value, digits=20).flat) == {hebb.epsilon("0.1", digits=20)}
    with pytest.raises(ValueError, match="p must be an integer"):
        bounds.hoeffding(np.nextafter(np.longdouble(5), 6), 0.1)
    for value, words in [([[1, 2], [3]], "different lengths"), ([np.ma.masked_all(1)], "masked")]:
        with pytest.raises(ValueError, match=words):
            hebb.epsilon(value)


@pytest.mark.parametrize("value", [sympy.zeta(3), sympy.rootof(alpha**5 - alpha - 1, 0)], ids=str)
def test_a_constant_that_only_sympy_knows_is_an_argument(value):
    assert str(hebb.overlap(value, digits=30)) == str(hebb.overlap(value.evalf(50), digits=30))


def test_a_constant_that_sympy_cannot_place_is_refused():
    with pytest.raises(ValueError, match="cannot tell it from an end"):
        Argument(alpha, 0, 1).read(sympy.exp(-Rational(1, 10**200)))
    with pytest.raises(ValueError, match="evaluate it first"):  # SymPy does not know that it is finite
        bounds.hoeffding(2 * sympy.besselj(0, 1), 0.1)


def test_the_ends_of_a_range_are_exact():
    argument, tiny = Argument(alpha, Rational(1, 3), 1, "[)", also=(oo,)), Rational(1, 10**40)
    inside = [Rational(1, 3), 1 - tiny, oo]
    assert [argument.read(x) for x in inside] == inside
    for outside in (Rational(1, 3) - tiny, 1 / 3, 1, -oo):
        with pytest.raises(ValueError, match=r"a number in \[1/3, 1\), or oo"):
            argument.read(outside)
    with pytest.raises(ValueError, match="an integer"):
        Argument(alpha, 0, 9, integer=True).read(2 + tiny)


@seeded
@given(st.floats(1e-300, 1e300))
def test_a_float_means_its_shortest_decimal(x):
    assert exact(x) == exact(repr(x)) == Fraction(repr(x))


@seeded
@given(st.text(max_size=10) | st.lists(st.sampled_from([*"019.,/-+eE", "oo", "9" * 9, "9" * 3000])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        number = exact(text, "x")
    except ValueError as error:
        assert str(error).startswith("x=") and len(str(error)) < 160
    else:
        assert number.is_infinite or number == 0 or 1e-301 < abs(number) < 1e301


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.longdouble])
@pytest.mark.parametrize("wrap", [lambda x: x, np.array, lambda x: [x], lambda x: np.array([x])])
def test_print_options_do_not_change_a_number(kind, wrap):
    text = "1.2345678" if kind is np.float32 else "1.2345678901234567"
    with np.printoptions(legacy="1.13", precision=3):
        found = hebb.epsilon(wrap(kind(text)), digits=20)
    assert np.ravel(found)[0] == hebb.epsilon(text, digits=20)
