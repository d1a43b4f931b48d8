import pickle

import numpy as np
import pytest
import sympy
from sympy import Rational, S, oo, pi, sqrt

from theory import H, PrecisionError, alpha, committee, hebb, ising, latex

GAMMA = sympy.log(Rational(3, 2)) / sympy.log(3)


@pytest.mark.parametrize("N", [1, 2])
@pytest.mark.parametrize("power", [3, 5])
def test_series_coefficients(matches_constant, N, power):
    matches_constant(f"committee.N{N}.series_u{power}", committee.coefficients(N)[power // 2])


def test_series_is_exact():
    assert committee.coefficients(1, 4)[-1] == Rational(-65536, 77805)
    assert committee.coefficients(oo, 4) == [1, -pi / 3, pi**2 / 10, -(pi**3) / 42]
    u = alpha**GAMMA / sqrt(pi)
    assert sympy.expand(committee.fixed_point.series(0, 3, N=1) - (S.Half - u + 16 * u**3 / 15)) == 0
    assert committee.fixed_point.series(0, 1, N=oo) == S.Half


def test_constant_of_hebb(matches_constant):
    matches_constant("committee.hebb.C", committee.hebb_constant)
    matches_constant("committee.hebb.C", committee.constant(hebb.epsilon))


def test_a_thousand_digits_solve_the_equation():
    member, whole = (Rational(str(committee.fixed_point(load, 1, digits=1000))) for load in (1, 3))
    assert abs((3 * member**2 - 2 * member**3) / whole - 1) < Rational(10) ** -998


@pytest.mark.parametrize("N", [1, 2, 30, 10**4, 10**6])
def test_floats_keep_their_promise(N):
    rng = np.random.default_rng(N)
    loads, errors = 10 ** rng.uniform(-8, 2.8, 12), 0.5 - rng.uniform(-0.1, 1, 12) * min(0.5, 8 / np.sqrt(N))
    for result, points in ((committee.fixed_point, loads), (committee.vote, errors)):
        assert result(points, N) == pytest.approx(result(points, N, digits=17).astype(float), rel=1e-12, abs=0)


@pytest.mark.parametrize(("N", "levels"), [(1, 1), (1, 15), (1, 80), (40, 3), (10**6, 9)])
def test_iterates_keep_their_digits_where_the_member_rounds_to_a_half(N, levels):
    curve, loads = committee.iterate(hebb.epsilon, N, levels), [0.3, 4, 1e4]
    assert curve(loads) == pytest.approx(curve(loads, digits=20).astype(float), rel=1e-12, abs=0)
    assert 0.5 - curve(0.3) > 0


def test_limits():
    assert committee.fixed_point([0, np.inf], [[3], [np.inf]]).tolist() == [[0.5, 0], [0.5, 0]]
    assert committee.hebb_epsilon([0, np.inf], 2).tolist() == [0.5, 0]
    assert committee.vote([0, 0.4, 0.5, 0.6, 1], oo).tolist() == [0, 0, 0.5, 1, 1]
    assert (committee.exponent(oo), committee.gain(oo), committee.shrinkage(oo)) == (0.5, np.inf, 2 / np.pi)
    assert committee.hebb_epsilon(5, 7, levels=0) == pytest.approx(hebb.epsilon(5), rel=1e-12)
    assert committee.hebb_epsilon(5, oo, 2) == pytest.approx(committee.hebb_epsilon(5, 1000, 2), rel=1e-3)


def test_values_far_below_the_smallest_double():
    member, whole = (committee.fixed_point(load, 1, digits=30) for load in (10**12, 3 * 10**12))
    assert member < sympy.Float("1e-1000000") and abs(3 * member**2 / whole - 1) < 1e-28


def test_the_formulas_shown_are_the_ones_evaluated():
    at = {alpha: 6, committee.N: 1, committee.levels: 2}
    assert str(committee.fixed_point.expr.subs(at).evalf(20)) == str(committee.fixed_point(6, 1, digits=20))
    assert float(committee.hebb_epsilon.expr.subs(at)) == pytest.approx(committee.hebb_epsilon(6, 1, 2), rel=1e-12)


def test_a_curve_may_be_a_result_an_expression_or_a_function():
    own = sympy.Symbol("alpha")
    forms = [hebb.epsilon, sympy.atan(sqrt(pi / 2 / own)) / pi, lambda a: np.arctan2(1, np.sqrt(2 * a / np.pi)) / np.pi]
    for form in forms:
        assert committee.iterate(form, 1, 5)([4, np.inf]) == pytest.approx([0.26826806923582, 0], rel=1e-12)
    assert committee.iterate(hebb.nu, 2)(10) == pytest.approx(committee.vote(hebb.nu(2), 2), rel=1e-12)
    assert committee.iterate(forms[2], 1, 0)(0) == 0.5


def test_the_basins_of_endless_iteration():
    matching = S.Half - alpha**GAMMA / sqrt(pi)
    loads = [0, 1, 1000, np.inf]
    assert committee.iterate(matching, 1, oo)(loads) == pytest.approx(committee.fixed_point(loads, 1), rel=1e-12, abs=0)
    assert committee.iterate(1 - matching, 1, oo)(1) == pytest.approx(1 - committee.fixed_point(1, 1))
    assert committee.iterate(hebb.epsilon, 1, oo)(1) == committee.iterate(hebb.epsilon, oo, oo)(1) == 0.5
    assert committee.iterate(H(alpha ** Rational(1, 4)), 1, oo)(1) == 0


@pytest.mark.parametrize(
    "curve",
    [ising.annealed.epsilon, sympy.Max(0, S.Half - alpha), lambda a: max(0, 0.5 - a)],
    ids=["result", "max", "f"],
)
def test_members_with_no_error_make_none(curve):
    assert committee.iterate(curve)([0.3, 30]).tolist() == [pytest.approx(0.4, abs=0.1), 0]


def test_a_zero_is_exact_only_if_the_curve_has_digits():
    assert committee.iterate(ising.annealed.epsilon)(30, digits=5) is S.Zero
    with pytest.raises(PrecisionError, match="function of floats"):
        committee.iterate(lambda a: np.exp(-a) / 2)(3000, digits=5)


def test_a_function_that_rounds_its_own_constants_has_no_digits():
    assert str(committee.iterate(lambda a: 0.5 / (1 + a / 3))(1, digits=20)) == "0.42525000000000000000"
    rounded = committee.iterate(lambda a: 0.5 / (1 + a / 3.0))
    assert rounded(1) == pytest.approx(0.42525, rel=1e-12)
    with pytest.raises(PrecisionError, match="function of floats"):
        rounded(1, digits=20)


def test_an_iterated_curve_pickles():
    curve = committee.iterate(hebb.epsilon, 2, 3)
    assert curve(4) == pickle.loads(pickle.dumps(curve))(4)


def test_a_function_of_floats_is_refused_where_rounding_would_show():
    curve = committee.iterate(lambda a: np.exp(-np.sqrt(a)) / 2, 1, 40)
    with pytest.raises(PrecisionError, match="SymPy expression"):
        curve(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: committee.fixed_point(1, 10**6 + 1), r"integer in \[1, 1e6\], or oo"),
        (lambda: committee.fixed_point(1, 1.5), "integer"),
        (lambda: committee.vote(1.1, 1), r"\[0, 1\]"),
        (lambda: committee.coefficients(500, 20), "terms"),
        (lambda: committee.fixed_point.series(0, 3), "given N"),
        (lambda: committee.iterate("alpha"), "must be a result"),
        (lambda: committee.iterate(committee.fixed_point), "alpha alone"),
        (lambda: committee.iterate(alpha * sympy.Symbol("b")), "not on b"),
        (lambda: committee.iterate(2 + alpha)(1), r"\[0, 1\]"),
        (lambda: committee.iterate(lambda a: np.exp(a))(1), r"\[0, 1\]"),
        (lambda: committee.iterate(lambda a: None)(1), r"\[0, 1\]"),
        (lambda: committee.iterate(hebb.epsilon).series(1, 2), "no expansion"),
        (lambda: committee.iterate(hebb.epsilon, levels=101), "levels"),
        (lambda: committee.constant(lambda a: np.exp(-a) / 2), "function of floats"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_count_of_one_takes_the_path_of_floats():
    assert committee.SIZE.interior(np.array([0, 1, 1.5, 2])).tolist() == [False, True, False, True]


def test_the_fixed_point_is_stated_as_the_binomial_sum_in_its_own_curve():
    curve, e = sympy.Function("epsilon_N"), sympy.Symbol("e")
    stated = next(step for step in committee.fixed_point.derivation if step.lhs == curve(alpha))
    three_voters = stated.rhs.subs(committee.N, 1)
    assert sympy.expand(three_voters.subs(curve(alpha / 3), e).doit()) == 3 * e**2 - 2 * e**3
    for definitions in (False, True):
        shown = committee.fixed_point.latex(definitions=definitions)
        assert r"\sum_{k=N + 1}^{2 N + 1}" in shown and r"\varepsilon_{N}\!\left(\frac{\alpha}{2 N + 1}\right)" in shown
        assert "f_{N}" not in shown and "M_{N}" not in shown


def test_the_printed_definition_of_the_majority_is_the_vote():
    vote = latex(committee.vote.expr.subs(committee.e, sympy.Symbol("x")))
    assert f"M_{{N}}(x) &= {vote}" in committee.hebb_epsilon.latex(definitions=True)
