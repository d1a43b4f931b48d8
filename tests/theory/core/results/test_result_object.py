"""The result object, on small results whose values are known."""

import copy
import inspect
import math
import pickle
import pydoc
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure
from sympy import Piecewise, Rational, exp, log, oo, sqrt

import theory
from theory import NoSolution, PrecisionError, ValidityWarning, alpha, hebb, q, z
from theory.core.arithmetic.confirm import confirmed
from theory.core.results.result import result
from theory.core.symbolic.arguments import ALPHA, Argument


def made(expr, *arguments, exists=None, valid=None):
    @result(q, *(arguments or [ALPHA]), source="a test", status="exact")
    def toy(d):
        if exists is not None:
            d.require(exists, "there is none")
        if valid is not None:
            d.valid_if(valid, "it is unstable")
        return expr(d) if inspect.isfunction(expr) else expr

    return toy


def drawn(toy, *ends, **options):
    return toy.plot(*ends, ax=Figure().subplots(), **options).lines[0].get_data()


def test_arguments_broadcast_by_position_or_name():
    toy = made(alpha + z, ALPHA, Argument(z, -oo, default=10))
    assert (toy(1), toy(z=2, alpha="1/2"), type(toy(1))) == (11, 2.5, float)
    assert toy([[1], [2]], [10, 20]).tolist() == [[11, 21], [12, 22]]
    assert [str(x) for x in toy([1, "1/3"], 0, digits=4)] == ["1.000", "0.3333"]
    assert toy([]).shape == (0,)
    for args, words in [(([1, 2], [1, 2, 3]), "do not broadcast"), ((1, 2, 3), "3 values"), ((), "needs alpha")]:
        with pytest.raises(ValueError, match=words):
            toy(*args)
    with pytest.raises(ValueError, match="at most 10000000 points"):
        toy(np.ones((4000, 1)), np.ones(2501))


@pytest.mark.parametrize("digits", [1, 15, 50, 1000])
def test_digits_are_rounded_right_and_printed_in_full(digits):
    with mpmath.workdps(digits + 30):
        expected = mpmath.atan(mpmath.sqrt(mpmath.pi / 2 / mpmath.mpf("0.1"))) / mpmath.pi
        assert str(hebb.epsilon(0.1, digits=digits)) == mpmath.nstr(expected, digits, strip_zeros=False)


def test_cancellation_costs_no_digit():
    toy = made(exp(alpha) - 1 - alpha)
    assert str(toy("1e-200", digits=10)) == "5.000000000e-401"
    assert toy([1e-8, 1e-100]) == pytest.approx([5e-17 + 1e-24 / 6, 5e-201], rel=1e-12, abs=0)
    assert made(alpha - 1)("1.00000000000000000000001") == 1e-23


@pytest.mark.parametrize(("n", "k"), [(672481, 31), (10**100, 3)], ids=["many", "huge"])
def test_a_binomial_keeps_its_digits(n, k):
    toy = made(sympy.binomial(alpha, k))
    assert toy(n) == pytest.approx(math.comb(n, k), rel=1e-14)
    assert str(toy(n, digits=10)) == str(sympy.Integer(math.comb(n, k)).evalf(10))


def test_a_step_is_decided_exactly():
    assert made(sympy.floor(100 * alpha))([0.29, 0.57, 0.58, 0.585]).tolist() == [29, 57, 58, 58]
    assert made(2 + sympy.sign(3 * alpha - Rational(3, 10)))(0.1) == 2


def test_a_condition_with_no_value_chooses_no_case():
    with pytest.raises(PrecisionError):
        made(lambda d: Piecewise((1, d.solve("", q**2 + alpha, 0, q, (0, oo)) < 2), (3, True)))(0.5)


def test_zero_and_limits_are_exact():
    assert made(log(alpha**2) - 2 * log(3))(3, digits=9) is sympy.S.Zero
    assert made(sympy.sin(alpha) / alpha)(0) == 1
    assert made(alpha / (1 + alpha))(oo) == 1


def test_the_other_arguments_go_in_before_a_limit_at_infinity():
    decay = made(exp(-alpha * (1 - 2 * q) ** 2 * q), ALPHA, Argument(q))
    assert decay(oo, [0, 0.25, 0.5]).tolist() == [1, 0, 1]


def test_a_tower_of_exponentials_takes_no_memory():
    with pytest.raises(PrecisionError):
        made(1 / sympy.cosh(exp(alpha)))(3e10, digits=5)


def test_a_runaway_differential_equation_is_refused():
    with pytest.raises(PrecisionError):
        theory.drift.hebb.epsilon(1.3, eta=1e300, decay=1.3, start_overlap=0.3, start_length=1.3)


def test_a_float_underflows_to_zero_and_never_overflows():
    assert (hebb.nu(1e-300), made(exp(-alpha))(700)) == (0.0, pytest.approx(np.exp(-700), rel=1e-12, abs=0))
    assert str(made(exp(-alpha))(10**6, digits=5)) == "3.2968e-434295"
    with pytest.raises(PrecisionError, match="ask for digits"):
        made(exp(alpha))(1e200)


def test_rounding_noise_in_an_exponent_is_not_taken_for_an_underflow():
    toy = made(exp(-((sqrt(alpha) + 1) ** 2) + alpha + 2 * sqrt(alpha)))
    assert toy([3e40, 3e90, 7e200]) == pytest.approx([np.exp(-1)] * 3, rel=1e-12)


def test_passes_that_disagree_confirm_nothing():
    with pytest.raises(PrecisionError, match="20 digits could not be confirmed"):
        confirmed(lambda arithmetic: arithmetic.ctx.one + arithmetic.ctx.mpf(1e-15) / arithmetic.digits, 20)


def test_a_root_needs_no_guess_and_must_be_the_only_one():
    cube_root = made(lambda d: d.solve("", q**3, alpha, q, (0, oo)))
    assert cube_root([8, 1e-150, 1e270]) == pytest.approx([2, 1e-50, 1e90], rel=1e-12, abs=0)
    assert str(cube_root(2, digits=30)) == str(sympy.cbrt(2).evalf(30))
    for residual in (q**2 + alpha, (q - 2) * (q - alpha)):
        with pytest.raises(PrecisionError):
            made(lambda d, residual=residual: d.solve("", residual, 0, q, (0, oo)))(0.1)


def test_the_callers_precision_neither_matters_nor_changes():
    expected = str(hebb.nu(2, digits=30))
    with mpmath.workdps(3):
        assert str(hebb.nu(2, digits=30)) == expected
        assert mpmath.mp.dps == 3


def test_the_callers_floating_point_traps_do_not_matter():
    loads = [1e-299, 1, 1e299]
    with np.errstate(all="raise"):
        found = hebb.epsilon(loads)
    assert found.tolist() == hebb.epsilon(loads).tolist()


def test_threads_do_not_disturb_each_other():
    def value(digits):
        sympy.N(sympy.pi + sympy.erfc(2), 5)  # which sets mpmath's global precision
        return str(hebb.nu(3, digits=digits))

    wanted, before = [5, 20, 5, 20, 10, 10], mpmath.mp.prec
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(value, wanted))
    mpmath.mp.prec = before
    assert found == [str(hebb.nu(3, digits=digits)) for digits in wanted]


def test_where_there_is_no_value_a_scalar_raises_and_an_array_masks():
    toy = made(sqrt(alpha - 2), exists=alpha >= 2)
    with pytest.raises(NoSolution, match=r"alpha=1\): there is none"):
        toy(1)
    assert toy([1, 2, 6]).tolist() == [None, 0, 2]
    assert np.isnan(np.asarray(toy([1, 6]))[0])  # no plausible number shows where the mask is dropped
    assert toy([1, 6], digits=5).mask.tolist() == [True, False]


def test_a_doubtful_value_warns_at_the_callers_line():
    toy = made(alpha, valid=alpha < 2)
    assert toy(1) == 1
    with pytest.warns(ValidityWarning, match="it is unstable") as caught:
        assert toy([1, 3]).tolist() == [1, 3]
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("expr", "at", "expected"),
    [
        (sympy.sin(alpha), 0, alpha - alpha**3 / 6),
        (sqrt(1 + alpha), oo, sqrt(alpha) + 1 / (2 * sqrt(alpha))),
        (log(alpha), 1, alpha - 1 - (alpha - 1) ** 2 / 2),
        (1 + sqrt(alpha - 1), 1, 1 + sqrt(alpha - 1)),
        (alpha * log(alpha) + alpha**2 + alpha**3, 0, alpha * log(alpha) + alpha**2),
        (Piecewise((1, alpha < 5), (1 / (1 + alpha), True)), oo, 1 / alpha - 1 / alpha**2),
    ],
    ids=str,
)
def test_series_count_non_zero_terms(expr, at, expected):
    assert sympy.expand(made(expr).series(at, 2) - expected) == 0


def test_a_series_at_the_end_of_a_range_comes_from_inside():
    assert made(2 + sqrt(1 - q), Argument(q, 0, 1)).series(1, 2) == 2 + sqrt(1 - q)
    assert made(sqrt(1 + z**2), Argument(z, -oo)).series(-oo, 2) == -z - 1 / (2 * z)


def test_a_series_with_no_finite_coefficient_is_refused():
    with pytest.raises(ValueError, match="no value there"):
        theory.hopfield.first_step.series(0, 2, alpha=0)


def test_a_series_about_a_regular_point_converges():
    near = hebb.epsilon.series(1, 6).subs(alpha, Rational(101, 100))
    assert 1e-15 < abs(near.evalf(30) - hebb.epsilon("1.01", digits=30)) < 1e-13


@pytest.mark.parametrize(("at", "terms", "words"), [(1, 2, "no expansion"), (-1, 2, "must be"), (0, 21, "terms")])
def test_an_unknown_series_is_refused(at, terms, words):
    with pytest.raises(ValueError, match=words):
        hebb.nu.series(at, terms)


def test_there_is_no_series_where_there_is_no_value():
    toy = made(sqrt(alpha - 2), exists=alpha >= 2)
    assert toy.series(2, 1) == sqrt(alpha - 2)
    with pytest.raises(ValueError, match="there is none"):
        toy.series(0)
    with pytest.raises(ValueError, match="alpha is an integer"):
        made(alpha**2, Argument(alpha, integer=True)).series(1)


def test_a_plot_breaks_at_a_jump_but_not_on_a_steep_slope():
    x, y = drawn(made(Piecewise((1 / (1 + alpha), alpha < sympy.pi), (0, True))))
    assert x[np.isnan(y)] == pytest.approx([np.pi], abs=1e-4)
    assert not np.isnan(drawn(made(sympy.tanh(100 * (alpha - sympy.pi))))[1]).any()


def test_a_plot_keeps_to_the_range_and_leaves_out_what_does_not_exist():
    x, y = drawn(made(1 / alpha, Argument(alpha, 0, 1, "[)"), exists=(alpha < 0.25) | (alpha > 0.5)))
    assert x[0] == 0 and 0.99 < x[-1] < 1
    assert np.array_equal(np.isnan(y), (x == 0) | ((x >= 0.25) & (x <= 0.5)))
    assert drawn(made(alpha, Argument(alpha, 1, integer=True)), 1.2, 4.8)[0].tolist() == [2, 3, 4]
    with pytest.raises(ValueError, match="finite start < stop"):
        drawn(hebb.epsilon, 2, 1)


def test_a_result_describes_itself():
    assert repr(hebb.epsilon).startswith("hebb.epsilon(alpha): Generalization error")
    assert str(inspect.signature(hebb.epsilon)) == "(alpha, *, digits=None)"
    assert "alpha: a number in [0, oo]" in pydoc.render_doc(hebb.epsilon)
    assert {"epsilon", "nu_max"} <= set(dir(hebb)) and "sympy" not in dir(hebb) and "hebb" in dir(theory)
    with pytest.raises(AttributeError, match="it has alpha, nu"):
        hebb.nu_max.epsilon  # noqa: B018
    with pytest.raises(AttributeError, match="did you mean hebb"):
        theory.heb  # noqa: B018


def test_results_and_values_pickle():
    for member in (hebb.epsilon, hebb.nu_max, hebb.nu_max.alpha):
        assert pickle.loads(pickle.dumps(member)) is member is copy.deepcopy(member)
    value = hebb.epsilon(2, digits=60)
    assert str(pickle.loads(pickle.dumps(value))) == str(value)
