import functools

import numpy as np
import pytest

from numerics import effects, learning, rules
from numerics.perceptron._margins import NotSeparable

SMALL = {"n": 20, "alpha": 1, "samples": 3}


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
