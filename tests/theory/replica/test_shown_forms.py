"""What is shown of a model is short, complete, and true of the numbers that the model gives."""

import re

import mpmath
import pytest
import sympy
from sympy import Rational, cosh, exp, log, pi, sqrt, tanh
from sympy.core.function import AppliedUndef

from theory import (
    Average,
    H,
    Perceptron,
    Potential,
    alpha,
    channels,
    ising,
    losses,
    priors,
    q,
    q_hat,
    sk,
    spherical,
    t,
    z,
)
from theory.core import Extremum, Remarked, value_at
from theory.core.results import showing
from theory.core.results.record import unfolded, uses
from theory.core.results.result import shown_rows

ETA = sympy.Symbol("eta")
THRESHOLD = channels.Likelihood(sympy.Piecewise((1, z > Rational(1, 2)), (0, True)))
TERNARY = Perceptron(priors.Discrete([-1, 0, 1]), channels.Flip("1/10"))
SHORT = {
    "ternary with flips": TERNARY.quenched,
    "sparse with noise": Perceptron(priors.Sparse("1/5"), channels.FieldNoise("1/4")).quenched,
    "biased, with a threshold": Perceptron(priors.Discrete([-1, 1], [1, 3]), THRESHOLD).quenched,
    "annealed 0/1": Perceptron(priors.Discrete([0, 1]), channels.Sign()).annealed,
    "thermal sphere": spherical.thermal(1),
}


def lines_of(result):
    return result.latex().count(r"\\") + 1


def sides(result):
    """The rows that are shown as {left: right}, with the names that they bring written out."""
    rows = {left: right for left, right, _ in shown_rows(result, False)}
    known = {*map(str, result.equations), "s", "Phi", "epsilon", "cos(theta)"}
    names = {x: y for x, y in rows.items() if isinstance(x, AppliedUndef) or (x.is_Symbol and str(x) not in known)}
    names = {x: y for x, y in names.items() if not isinstance(y, Remarked)}
    return {x: unfolded(unfolded(y, names), names) for x, y in rows.items() if x not in names}


def test_the_ising_perceptron_comes_out_as_in_a_textbook():
    field, tail = q_hat + sqrt(q_hat) * t, H(sqrt(q) * t / sqrt(1 - q))
    entropy = -q_hat * (1 + q) / 2 + Average(log(2 * cosh(field)), t) + 2 * alpha * Average(tail * log(tail), t)
    found = sides(ising.quenched.potential)
    assert found[sympy.Symbol("s")] == Extremum(entropy, q, q_hat)
    assert found[q] == Average(tanh(field), t)
    assert found[q_hat] == alpha / (pi * sqrt(1 - q)) * Average(exp(-q * t**2 / 2) / H(sqrt(q) * t), t)
    assert r"s(\alpha_{c}) &= 0 \;\text{ on the poor branch}" in ising.quenched.transition.alpha.latex()


def test_gibbs_learning_comes_out_as_in_a_textbook():
    found, tail = sides(spherical.quenched.overlap), H(sqrt(q) * t / sqrt(1 - q))
    assert found[sympy.Symbol("s")] == Extremum(log(1 - q) / 2 + q / 2 + 2 * alpha * Average(tail * log(tail), t), q)
    assert found[q / sqrt(1 - q)] == alpha / pi * Average(exp(-q * t**2 / 2) / H(sqrt(q) * t), t)


@pytest.mark.parametrize(
    "result", [ising.quenched.potential, spherical.quenched.overlap, ising.quenched.transition.alpha]
)
def test_the_standard_results_take_six_lines_with_their_environment(result):
    assert len(result.latex().splitlines()) <= 6


@pytest.mark.parametrize("ensemble", SHORT.values(), ids=SHORT)
@pytest.mark.slow
def test_a_model_of_ones_own_is_short_and_its_rows_hold_at_the_solution(ensemble):
    assert lines_of(ensemble.overlap) <= 6
    assert not re.search(r"[KZLN](_\{[+-]\})?'*(\(|\\!)|G_", ensemble.overlap.latex())
    load = Rational(7, 10)
    state = ensemble.branches(load)[0]
    point = {alpha: load, **{x: Rational(getattr(state, x.name)) for x in ensemble.equations}}
    values = {"s": state.entropy, "Phi": state.potential, "cos(theta)": state.overlap}

    def at(expr, **moved):
        return float(value_at(expr, {x: y + moved.get(x.name, 0) for x, y in point.items()}, 13))

    for left, right in sides(ensemble.overlap).items():
        body, *unknowns = right.args if isinstance(right, Extremum) else (right,)
        assert at(body) == pytest.approx(values[str(left)] if str(left) in values else at(left), rel=1e-9)
        for x in unknowns:  # "extr" is a claim too
            up, down = (at(body, **{x.name: Rational(sign, 10**5)}) for sign in (1, -1))
            assert abs(up - down) < 1e-11


def test_the_level_of_the_teacher_is_the_potential_at_the_transition():
    event = TERNARY.quenched.transition
    *_, (_, level, _) = shown_rows(event.alpha, False)
    (critical,) = level.args[0].free_symbols
    assert float(level.args[0].subs(critical, event.alpha())) == pytest.approx(event.potential(), rel=1e-11)
    assert lines_of(event.alpha) <= 6


def test_a_jump_that_may_lead_elsewhere_is_not_said_to_reach_the_teacher():
    unset = Perceptron(priors.Ising(), channels.Flip(ETA)).quenched.transition.alpha.latex()
    assert r"\Phi_{1}(\alpha_{c}) = \Phi_{2}(\alpha_{c})" in unset.replace("&", "")
    assert r"\eta + (1 - 2 \eta)\, H(x)" in unset


@pytest.mark.parametrize(
    "result",
    [spherical.quenched.epsilon, ising.quenched.potential, TERNARY.bayes.epsilon, ising.thermal(1).nu,
     ising.minimise(losses.Hinge(), 1).overlap, TERNARY.annealed.entropy],
    ids=lambda x: x.name,
)  # fmt: skip
def test_each_step_has_a_sentence_and_each_definition_is_used(result):
    d = result.derivation
    shown = showing.passages(d)
    assert all(len(x.text.split()) > 3 and x.text[0].isupper() for x in (*shown, *d))
    for rows in ([row for x in shown for row in x.rows], [(x.lhs, x.rhs, "") for x in d if x.lhs is not None]):
        for k, (left, _, _) in enumerate(rows):
            if left in d.definitions or isinstance(left, AppliedUndef):
                assert any(uses(right, left) for _, right, _ in rows[:k] + rows[k + 1 :]), left
        defined = {left.func if left.is_Function else left for left, _, _ in rows}
        assert {x.func for _, right, _ in rows[2:] for x in right.atoms(AppliedUndef)} <= defined


def test_the_replica_steps_come_in_order_and_end_with_the_expansion():
    text = spherical.quenched.epsilon.latex(steps=True).replace("&", "")
    marks = [r"\Omega =", r"\lim_{m \to 0}", r"q_{ab} = \mathbf", "q_{ab} = q", r"H(\gamma t)^{1 + m}", "G_{E} = "]
    marks += [r"\hat{q} = \frac{\alpha}", r"\varepsilon = ", r"\frac{0.624658}{\alpha}"]
    assert sorted(marks, key=text.index) == marks


@pytest.mark.slow
def test_a_long_formula_stays_folded_with_its_definitions():
    many = Perceptron(priors.Discrete(range(-2, 9)), channels.Sign()).quenched.overlap
    rows = {str(left): right for left, right, _ in shown_rows(many, False)}
    assert rows["q"].has(AppliedUndef)
    assert rows["K'(B, A)"].is_Derivative
    B, A = sorted(rows["K(B, A)"].free_symbols, key=str, reverse=True)
    expected = mpmath.log(sum(mpmath.exp(0.3 * w - w * w / 4) for w in range(-2, 9)) / 11)
    assert float(rows["K(B, A)"].subs({B: 0.3, A: 0.5})) == pytest.approx(float(expected), rel=1e-12)


def test_nothing_is_simplified_for_a_number(monkeypatch):
    monkeypatch.setattr("theory.core.simplifying._searched", None)
    fresh = Perceptron(priors.Discrete([-1, 1, 3]), channels.Sign()).quenched
    assert 0 < fresh.epsilon(0.2) < 0.5
    assert fresh.epsilon.expr.has(q) and len(fresh.epsilon.derivation) > len(fresh.equations) == 2


def test_the_equations_of_a_potential_are_integrated_by_parts():
    assert r"q = \int Dt\, \tanh^{2}" in sk.q.latex().replace("&", "")
    tail = H(sqrt(q / (1 - q)) * t)
    typed = Average(log(2 * cosh(q_hat + sqrt(q_hat) * t)), t) - q_hat * (1 + q) / 2
    typed += 2 * alpha * Average(tail * log(tail), t)
    mine = Potential(typed, maximise={q: (0, 1)}, minimise={q_hat: (0, sympy.oo)}, control=alpha)
    found, built_in = sides(mine.q), sides(ising.quenched.q)
    assert (found[q], found[q_hat]) == (built_in[q], built_in[q_hat])


def test_an_event_that_cannot_happen_still_has_a_derivation():
    assert "better one" in spherical.minimise(losses.Square(), 1).transition.alpha.latex(steps=True)


def test_an_equation_that_cannot_be_solved_for_its_unknown_is_a_vanishing_slope():
    m, beta = sympy.symbols("m beta")
    landau = Potential((beta - 1) * m**2 / 2 - m**4 / 4, maximise={m: (0, 2)}, control=beta)
    assert sympy.expand(shown_rows(landau.m, False)[-1][0]) == (beta * m - m - m**3)
    magnet = Potential(-(m**2) / 2 + log(cosh(beta * m)) / beta, maximise={m: (0, 1)}, control=beta)
    assert shown_rows(magnet.m, False)[-1] == (m, tanh(beta * m), "=")


def test_with_noise_the_potential_is_linear_in_large_alpha_before_it_is_logarithmic():
    noisy = Perceptron(priors.Gaussian(), channels.FieldNoise("1/4")).quenched.potential
    assert float(noisy.series(sympy.oo, 1).subs(alpha, 10**6)) == pytest.approx(noisy(10**6), rel=1e-4)
    with pytest.raises(ValueError, match="no expansion"):
        Perceptron(priors.Gaussian(), channels.Flip("1/10")).quenched.potential.series(sympy.oo, 1)


def test_the_expansion_defines_its_constant_and_is_left_out_where_it_would_take_long(monkeypatch):
    assert "I₀ = ∫Dt 1/H(t/√2)" in repr(spherical.quenched.epsilon.derivation)
    monkeypatch.setattr("theory.replica.ensembles.asymptotics.series", None)
    for likelihood in (H(1 - z), 1 / (1 + exp(-z))):
        shown = repr(Perceptron(priors.Gaussian(), channels.Likelihood(likelihood)).bayes.overlap.derivation)
        assert shown.endswith("cos θ = √q")


def test_a_model_of_very_small_weights_is_shown():
    assert "ln 2cosh" in repr(Perceptron(priors.Discrete(["-1/1000", "1/1000"]), channels.Sign()).quenched.q)


@pytest.mark.parametrize("name", ["gamma", "γ", r"\gamma"])
def test_no_name_prints_like_a_parameter(name):
    shown = Perceptron(priors.Ising(), channels.Flip(sympy.Symbol(name))).quenched.q.latex().replace("&", "")
    assert r"\zeta = \sqrt" in shown and r"\gamma =" not in shown


def test_a_parameter_with_a_letter_of_the_derivation_takes_an_accent():
    w, p = sympy.symbols("w p")
    result = Perceptron(priors.Prior([(1, w, 1)]), channels.Flip(p)).quenched.q
    shown = repr(result.derivation)
    assert all(x in shown for x in ("p̃ = the parameter p", "(w − w̃)²", "p̃ + (1 − 2p̃) Θ(z)"))
    assert "p + (1 − 2p) H(x)" in repr(result)  # the statement has no other p


def test_a_condition_on_the_parameters_is_stated_once_and_names_keep_their_meaning():
    result = Perceptron(priors.Spherical(), channels.Flip(ETA)).thermal(1).epsilon
    stated, derived = shown_rows(result, False), [row for x in showing.passages(result.derivation) for row in x.rows]
    for rows in (stated, derived):
        assert [(left, right.args[0]) for left, right, sign in rows if sign == "<"] == [(stated[-1][0], Rational(1, 2))]
        assert not any(right.has(sympy.Piecewise) for _, right, _ in rows)
    names = [row for row in stated if row[0].is_Function or str(row[0]) in ("gamma", "zeta")]
    assert len(names) == 4 and set(names) <= set(derived)
