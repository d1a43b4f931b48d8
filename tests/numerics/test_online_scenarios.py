import functools

import numpy as np
import pytest

from numerics import effects, learning, online, rules
from numerics.perceptron._margins import NotSeparable

SMALL = {"n": 20, "alpha": 1, "samples": 3}


def test_a_student_starts_where_it_is_told():
    run = online.simulate(online.hebb, n=[5, 9], alpha=[2, 0], start_overlap=-0.3, start_length=4, samples=70)
    assert run.overlap.samples.shape == (2, 2, 70)
    assert run.overlap.samples[:, 1] == pytest.approx(-0.3) and run.length.samples[:, 1] == pytest.approx(4)
    assert len(np.unique(run.epsilon.samples[0, 0])) == 70


def test_a_point_does_not_depend_on_the_grid():
    alone = online.simulate(online.perceptron, **SMALL, drift=0.2)
    among = online.simulate(online.perceptron, n=[10, 20], alpha=[3, 1], samples=3, drift=0.2)
    assert alone.epsilon.mean[0, 0] == among.epsilon.mean[1, 1]


def test_a_modulation_gets_what_it_names():
    seen = []
    online.simulate(
        lambda alpha, margin: seen.append((alpha[0], abs(margin).max())) or 1, n=4, alpha=1, queries=True, samples=2
    )
    assert seen == [(0, 0), (0.25, 0), (0.5, 0), (0.75, 0)]


@pytest.mark.parametrize(
    ("modulation", "options", "message"),
    [
        ("hebb", {}, "must be a function"),
        (lambda u: u, {}, "<lambda> needs u"),
        (lambda margin: margin[:2], {}, r"<lambda> returned shape \(2,\)"),
        (lambda margin: margin * np.nan, {}, "<lambda> returned NaN"),
        (lambda margin: 1 if margin < 0 else 0, {}, "<lambda> is given NumPy arrays"),
        (online.optimal, {"queries": True, "start_overlap": 0.5, "alpha": 120}, "within rounding"),
        (lambda: None, {}, "not a real number"),
        (lambda length: 1e20 * length, {}, "overflow"),
        (functools.partial(online.adatron, eta=-1), {}, "eta=-1"),
        (online.optimal, {}, "start_overlap=0"),
        (online.hebb, {"start_overlap": 1}, "start_overlap=1"),
        (online.hebb, {"drift": -1}, "drift=-1"),
        (online.hebb, {"decay": 20}, "decay=20"),
        (online.hebb, {"alpha": 1e9}, "alpha=1000000000"),
    ],
)
def test_a_bad_on_line_run_is_refused(modulation, options, message):
    with pytest.raises(ValueError, match=message):
        online.simulate(modulation, **SMALL | options)


def test_a_keyword_that_is_fixed_stays_fixed():
    run = online.simulate(functools.partial(lambda alpha: alpha, alpha=0), **SMALL)
    assert run.length.samples == pytest.approx(1)


def test_optimal_queries_are_followed_past_the_digits_of_the_overlap():
    run = online.simulate(online.optimal, queries=True, start_overlap=0.5, n=40, alpha=70, samples=8)
    assert -np.log(np.pi * run.epsilon.samples).mean() == pytest.approx(70 / np.pi, rel=0.1)


def test_a_threshold_counts_on_biased_patterns():
    # Far along the teacher every label is +1, and a huge threshold answers -1.
    assert effects.biased(lambda X, y, rng: learning.Student(y @ X, 1e9), 20, 1, **SMALL).mean == 1


def test_scenarios_without_their_effect_agree_sample_by_sample():
    one, other = effects.generations(rules.hebb, 1, **SMALL), effects.modest(rules.hebb, 0, **SMALL)
    assert one.samples.shape == (1, 1, 3) and one.samples.tolist() == other.samples.tolist()


def test_a_cold_student_beats_a_hot_one():
    hot, cold = (effects.temperature(beta, n=10, alpha=5, samples=20) for beta in (0.05, 2))
    assert cold.mean + 4 * np.hypot(hot.error, cold.error) < hot.mean


def test_hebb_retraining_changes_nothing():
    cut, retrained = (effects.dilution(rules.hebb, 0.4, retrain=again, **SMALL) for again in (False, True))
    assert retrained.samples == pytest.approx(cut.samples, rel=1e-12)


def test_a_cut_that_leaves_no_solution_says_so():
    with pytest.raises(NotSeparable, match="after cutting to kept=0.1"):
        effects.dilution(rules.max_stability, 0.1, retrain=True, n=20, alpha=5, samples=3)


@pytest.mark.parametrize(
    ("scenario", "arguments", "message"),
    [
        (effects.rejection, (rules.hebb, 1), "rate=1"),
        (effects.dilution, (rules.hebb, 0), "kept=0"),
        (effects.dilution, (rules.hebb, 0.01), "leaves none"),
        (effects.generations, (rules.hebb, 0), "generation=0"),
        (effects.modest, (rules.hebb, -1), "kappa=-1"),
        (effects.biased, (rules.hebb, 1, 2), "alignment=2"),
        (effects.correlated, (rules.hebb, [1, -1]), "eigenvalues=-1"),
        (effects.correlated, (rules.hebb, [1, 2, 3]), "multiple"),
        (effects.temperature, (-1,), "beta=-1"),
        (effects.modest, ("hebb", 1), "must be a function"),
        (effects.modest, (lambda X, y, rng: X[0] * 0, 0), "<lambda> returned only zeros"),
        (effects.modest, (learning.with_threshold(rules.hebb), 0), "without a threshold"),
        (functools.partial(effects.dilution, retrain="no"), (rules.hebb, 0.5), "retrain=no"),
        (functools.partial(effects.modest, patterns="binary"), (rules.hebb, 0), "patterns is unknown"),
        (effects.modest, (rules.committee, 0), "does not return a perceptron"),
    ],
)
def test_a_bad_scenario_is_refused(scenario, arguments, message):
    with pytest.raises(ValueError, match=message):
        scenario(*arguments, **SMALL)
