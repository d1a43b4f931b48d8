import numpy as np
import pytest

from theory import NoSolution, biased, correlated, dilution, generations, hebb, modest, rejection, temperature


def test_constants(matches_constant):
    matches_constant("modest.best_kappa", modest.best.kappa)
    matches_constant("modest.best_alpha_factor", modest.best.gain)
    matches_constant("pruning.dense.alpha2.keep0.5", lambda digits: dilution.epsilon(2, "0.5", digits=digits))
    matches_constant("generations.hebb.alpha5.k3", lambda digits: generations.epsilon(5, 3, digits=digits))


def test_without_the_effect_each_is_the_hebb_rule():
    found = [
        rejection.epsilon(hebb.overlap(2), 0),
        rejection.epsilon(hebb.overlap(2), 1e-30),
        dilution.epsilon(2, 1, 0.3),
        dilution.epsilon(2, 1 - 1e-9, 0.3),
        dilution.random_epsilon(2, 1),
        generations.epsilon(2, 1),
        modest.epsilon(2, 0),
        biased.epsilon(2, 0, 0.5),
        biased.epsilon(2, 3, 0),
        correlated.epsilon(2, 3, 9, 27),
    ]
    assert found == pytest.approx([hebb.epsilon(2)] * len(found), rel=1e-12)


def test_no_examples_give_a_guess():
    found = [dilution.epsilon(0, 0.5), generations.epsilon(0, 3), modest.epsilon(0, 1), biased.epsilon(0, 1, 0.5)]
    assert [*found, correlated.epsilon(0, 1, 2, 5)] == [0.5] * 5


def test_rejection_lowers_the_error_monotonically():
    errors = rejection.epsilon([[0.01], [0.5], [0.9]], np.linspace(0, 0.99, 12))
    assert (np.diff(errors) < 0).all()
    assert rejection.epsilon([-1, 0, 1], 0.5).tolist() == [1, 0.5, 0]


def test_a_cut_helps_only_with_a_sparse_teacher():
    assert dilution.epsilon(2, 0.1, 0.1) < dilution.epsilon(2, 0.5, 0.1) < hebb.epsilon(2) < dilution.epsilon(2, 0.5)


def test_the_hot_law_at_its_ends():
    assert temperature.hot_epsilon([0, 1, np.pi, np.inf], [1, 0, 1, 1]) == pytest.approx([0.5, 0.5, 0.25, 0])


def test_structured_patterns_leave_a_floor():
    assert biased.epsilon([1e40, np.inf], 1, 0.5) == pytest.approx([0.11737759] * 2, rel=1e-7)
    assert biased.epsilon("oo", 1, [0, 1]).tolist() == [0, 0]
    assert correlated.epsilon("oo", 1, 1.64, 2.92) == pytest.approx(0.09063251, rel=1e-7)


@pytest.mark.parametrize(
    ("result", "arguments"),
    [
        (rejection.epsilon, (0.999, 0.5)),
        (rejection.epsilon, (-0.9, 1 - 1e-12)),
        (biased.epsilon, (5, 30, 1)),
        (biased.epsilon, (1e40, 30, 0.5)),
        (biased.epsilon, (6e9, 1.8e-4, 0.263)),
        (biased.epsilon, (1e-20, 2, -0.9)),
        (dilution.epsilon, (1e6, 0.1, 0.1)),
        (generations.epsilon, (1e20, 10**9)),
    ],
)
def test_floats_meet_digits_at_extremes(result, arguments):
    assert result(*arguments) == pytest.approx(float(result(*arguments, digits=20)), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("result", "arguments", "name"),
    [
        (rejection.epsilon, (0.5, 1), "rate"),
        (rejection.epsilon, (1.1, 0.5), "overlap"),
        (dilution.epsilon, (1, 0), "kept"),
        (dilution.epsilon, (1, 0.5, 2), "density"),
        (generations.epsilon, (1, 1.5), "generation"),
        (modest.epsilon, (1, -1), "kappa"),
        (biased.epsilon, (1, 1, 2), "alignment"),
    ],
)
def test_an_argument_out_of_range_is_refused(result, arguments, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        result(*arguments)


def test_moments_of_no_spectrum_are_refused():
    with pytest.raises(NoSolution, match="no spectrum"):
        correlated.epsilon(1, 1, 0.5, 1)
