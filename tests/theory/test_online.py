import numpy as np
import pytest
import sympy
from sympy import Piecewise, Rational, oo, pi, sqrt

from theory import Average, PrecisionError, R, alpha, drift, margin, online, queries
from theory.online import Rule, length, theta

k = sympy.Symbol("k")


@pytest.mark.parametrize("name", ["hebb", "perceptron", "optimal"])
def test_constants(matches_constant, name):
    matches_constant(f"online.{name}.constant", getattr(online, name).constant.expr)


def test_adatron_constants(matches_constant):
    matches_constant("online.adatron.constant_eta1", online.adatron.constant)
    matches_constant(
        "online.adatron.constant_best", online.adatron.constant.expr.subs(online.eta, online.best_eta.expr)
    )


def test_query_and_drift_constants(matches_constant):
    matches_constant("query.hebb.sqrt_alpha_eps", queries.hebb.constant)
    matches_constant("query.optimal.eps.alpha5", lambda digits: queries.optimal.epsilon(5, digits=digits))
    matches_constant("drift.eta0.1.best_eps", lambda digits: drift.best.epsilon("0.1", digits=digits))


def test_floats_meet_the_hebb_solution_over_the_whole_range():
    loads = np.array([0, 1e-250, 1e-12, 1e-3, 0.7, 40, 1e9, 1e29])
    along, across = np.sqrt(2 / np.pi) * loads, np.sqrt(1 + loads)
    exact = np.arctan2(across, along) / np.pi, along / np.hypot(along, across), np.hypot(along, across)
    for result, values in zip((online.hebb.epsilon, online.hebb.overlap, online.hebb.length), exact, strict=True):
        assert result(loads) == pytest.approx(values, rel=1e-12, abs=0)


@pytest.mark.parametrize("load", [3, 1e8])
def test_stiff_floats_meet_digits(load):
    precise = online.perceptron.epsilon(load, digits=20)
    assert online.perceptron.epsilon(load) == pytest.approx(float(precise), rel=1e-12, abs=0)


def test_a_short_start_is_the_batch_hebb_rule():
    assert online.hebb.overlap(2, start_length=1e-20) == pytest.approx((1 + np.pi / 4) ** -0.5, rel=1e-12)


def test_parameters_broadcast():
    table = online.adatron.epsilon([[1], [10]], eta=[1, 1.5])
    assert table[1] == pytest.approx([0.1290, 0.1106], abs=5e-5)
    assert table[0, 1] == pytest.approx(online.adatron.epsilon(1, 1.5), rel=1e-12)


def test_adatron_past_its_critical_rate_keeps_an_error():
    angle = np.pi * online.adatron.epsilon(1e6, eta=4)
    assert 2 * np.sin(angle) ** 2 * np.tan(angle) == pytest.approx(4 * (angle - np.sin(2 * angle) / 2), rel=1e-11)
    with pytest.raises(ValueError, match="no expansion"):
        online.adatron.epsilon.series(oo, 1, eta=4)
    with pytest.raises(ValueError, match=r"eta must be a number in \(0, 3\)"):
        online.adatron.constant(3)


def test_infinite_alpha():
    assert (online.perceptron.epsilon("oo"), online.adatron.overlap("oo")) == (0, 1)
    with pytest.raises(PrecisionError, match="limit is not known"):
        online.adatron.epsilon("oo", eta=4)


def test_series_at_the_start():
    series = online.hebb.overlap.series(0, 2, start_overlap=0, start_length=1)
    assert sympy.expand(series - sqrt(2 / pi) * (alpha - alpha**2 / 2)) == 0


@pytest.mark.parametrize(
    "F", [sympy.Max(-sympy.Symbol("margin"), 0) * sympy.Symbol("length"), length * (abs(margin) - margin) / 2]
)
def test_any_spelling_of_adatron_has_its_closed_form(F):
    for name, rate in Rule(F).equations.items():
        assert sympy.expand(rate - online.adatron.equations[name].subs(online.eta, 1)) == 0


def test_quadrature_meets_the_closed_form():
    kappa = sympy.Symbol("kappa")
    rule = Rule(Piecewise((1 - margin, margin < kappa), (0, True)))
    closed = Rule(Piecewise((1 - margin, margin < 0), (0, True)))
    assert rule.equations["dtheta/dalpha"].has(Average) and not closed.equations["dtheta/dalpha"].has(Average)
    assert rule.epsilon([1, 1e6], kappa=0) == pytest.approx(closed.epsilon([1, 1e6]), rel=1e-12, abs=0)
    assert rule.length("0.2", kappa=0, digits=16) == closed.length("0.2", digits=16)


def test_a_gaussian_modulation_has_closed_forms():
    F = (1 + margin) * sympy.exp(-(margin**2))
    rate = Rule(F).equations["dlength/dalpha"]
    step = (Rule(F).length(1e-6, start_overlap=0.5) - 1) / 1e-6
    assert not rate.has(Average) and float(rate.subs({theta: pi / 3, length: 1})) == pytest.approx(step, rel=1e-5)


def test_a_rule_in_the_overlap_keeps_its_digits_at_small_angles():
    rule = Rule(sqrt(2 / pi) * length * sqrt(1 - R**2) / R, queries=True)
    assert rule.epsilon(150, 0.5) == pytest.approx(queries.optimal.epsilon(150, 0.5), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("F", "value", "expected"),  # from the equations for J.T and J.J, on fixed panels graded by halves
    [
        (1 / (1 + sympy.exp(k * margin)), 1e4, 0.297571206792902),
        (1 + sympy.exp(-k * abs(margin - 1)), 1e4, 0.263031654440732),
        (1 + sympy.exp(-k * (margin - 1) ** 4), 1e10, 0.263160735834062),
        (1 + 1 / sympy.cosh(k * (margin - 1) ** 2 + 1), 1e8, 0.263030233481214),
        (sympy.Min(k, sympy.Max(0, 1 - margin)), 1, 0.259840966093620),
    ],
)
def test_narrow_features_and_nested_kinks_are_found(F, value, expected):
    assert Rule(F).epsilon(2, k=value) == pytest.approx(expected, rel=1e-12)


def test_a_short_pulse_in_the_schedule_is_not_stepped_over():
    # Hebb steps of size F add up the integral of F along the teacher, and that of F^2 across.
    area = np.sqrt(np.pi / 1e6)
    along, across = np.sqrt(2 / np.pi) * (100 + area), np.sqrt(101 + area * (2 + 0.5**0.5))
    rule = Rule(1 + sympy.exp(-(10**6) * (alpha - 5) ** 2))
    assert rule.epsilon(100) == pytest.approx(np.arctan2(across, along) / np.pi, rel=1e-12)


def test_an_odd_rule_never_finds_the_teacher():
    assert Rule(margin).overlap(2, digits=20) == 0


def test_an_angle_outlasts_a_length_that_overflows():
    angle = np.pi * Rule(length).epsilon(1e4)
    assert np.sin(angle) * np.tan(angle) == pytest.approx(np.sqrt(np.pi / 8), rel=1e-12)


def test_drift_is_a_case_of_any_rule():
    assert Rule(1, drift=0.1, decay=Rational(1, 2)).epsilon(3) == pytest.approx(
        drift.hebb.epsilon(3, 0.1, 0.5), rel=1e-12
    )
    assert drift.epsilon([0, 1], 0).tolist() == [0, 0.5]


@pytest.mark.parametrize(
    ("F", "options", "message"),
    [
        ("margin < 0", {}, "number or a SymPy expression"),
        (lambda margin: 1, {}, "number or a SymPy expression"),
        (margin < 0, {}, "number or a SymPy expression"),
        (sympy.I * margin, {}, "real and finite"),
        (sympy.Function("f")(margin), {}, "known functions"),
        (sympy.Symbol("start_length"), {}, "rename it"),
        (Piecewise((1, margin < 0)), {}, "leave a gap"),
        (Piecewise((1, alpha < 2), (0, True)), {}, "for all examples at once"),
        (sympy.Heaviside(margin * (alpha - 5)), {}, "for all examples at once"),
        (sympy.Heaviside(R - margin), {"queries": True}, "for all examples at once"),
        (1 / margin, {"queries": True}, "no real value at the margin of a query"),
        (sympy.tanh(sympy.sin(margin)), {}, "argument must be linear or quadratic"),
        (sympy.frac(margin), {}, "known functions"),
        (sympy.Sum(margin**k, (k, 0, 2)), {}, "known functions"),
        (Piecewise((1, sympy.Symbol("on")), (0, True)), {}, "must be comparisons"),
        (sympy.sign(sympy.sin(margin)), {}, "linear or quadratic in the margin"),
        (1, {"drift": -1}, "drift=-1"),
        (1, {"decay": margin}, "depend on the margin"),
        (1, {"queries": "no"}, "True or False"),
    ],
)
def test_a_bad_rule_is_refused(F, options, message):
    with pytest.raises(ValueError, match=message):
        Rule(F, **options)


@pytest.mark.parametrize(
    ("F", "message"),
    [
        (1 / margin, "diverges"),
        (sqrt(margin), "not real"),
        (1 / R, "no finite value"),
        (length**2 * margin, "cannot be followed"),
    ],
)
def test_a_singular_rule_gives_no_number(F, message):
    with pytest.raises(PrecisionError, match=message):
        Rule(F).epsilon(5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: online.hebb.epsilon(1e31), "alpha must be"),
        (lambda: online.hebb.epsilon(1, start_overlap=1), "start_overlap must be"),
        (lambda: online.optimal.epsilon(1, start_overlap=0), "start_overlap must be"),
        (lambda: Rule(sympy.tanh(margin) + 2).epsilon(1, digits=40), "at most 30"),
        (lambda: Rule(sympy.Symbol("k", positive=True)).epsilon(1, k=-1), "k must be"),
        (lambda: Rule(1, drift=2 * k).epsilon(1, k=-0.01), "drift must not be negative"),
        (lambda: drift.best.epsilon(-1), "eta must be"),
    ],
)
def test_limits_are_stated(call, message):
    with pytest.raises(ValueError, match=message):
        call()
