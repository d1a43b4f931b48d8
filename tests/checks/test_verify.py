import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy

import checks
from theory import Perceptron, channels, hebb, ising, priors, spherical
from theory.core.result import Result

QUICK = {"n": [16, 24, 48], "samples": 60}


def test_a_pass_has_a_run_a_table_and_a_plot():
    verdict = checks.verify(spherical.bayes.epsilon, alpha=[1, 2], **QUICK)
    assert verdict.passed
    assert verdict.run.epsilon.mean.shape == (3, 2)
    assert "0.17453" in repr(verdict)
    assert "<td>0.17453</td>" in verdict._repr_html_()
    assert max(map(len, repr(verdict).splitlines())) < 80
    ax = verdict.plot()
    assert ax.containers[-1][0].get_ydata() == pytest.approx(verdict.measured.mean)
    plt.close(ax.figure)


def test_a_wrong_formula_fails():
    wrong = Result(
        lambda d: hebb.epsilon.expr * 11 / 10, sympy.Symbol("e"), hebb.epsilon._arguments, source="", status="exact"
    )
    wrong.name = "hebb.epsilon"
    assert checks.verify(hebb.epsilon, 2).passed
    assert checks.verify(wrong, 2).verdict == "fail"


def test_parameters_reach_the_teacher_and_workers_change_nothing():
    result = Perceptron(priors.Gaussian(), channels.Flip(sympy.Symbol("eta"))).bayes.test_error
    one, two = (checks.verify(result, 1.3, eta=0.2, n=64, samples=30, jobs=jobs) for jobs in (1, 2))
    assert one.passed
    assert one.run.n.tolist() == [16, 32, 64]
    assert np.array_equal(one.run.test_error.samples, two.run.test_error.samples)
    with pytest.raises(ValueError, match="needs eta"):
        checks.verify(result, 1)


def test_past_the_spinodal_the_error_is_exactly_zero():
    verdict = checks.verify(ising.quenched.epsilon, 2.5, n=200, samples=10)
    assert verdict.passed
    assert verdict.measured.mean.tolist() == [0]


@pytest.mark.parametrize(
    ("result", "options", "reason"),
    [
        (ising.quenched.epsilon, {"alpha": 1.35}, "metastable"),
        (ising.bayes.epsilon, {"alpha": 1.35}, "metastable"),
        (ising.quenched.epsilon, {"alpha": 1.52, "n": 120, "samples": 20}, "near the spinodal"),
        (spherical.quenched.epsilon, {"alpha": 1, "n": 16, "samples": 3}, "more samples"),
        (spherical.quenched.epsilon, {"alpha": 1e5}, "beyond"),
        (spherical.quenched.epsilon, {"alpha": "oo"}, "cannot be simulated"),
        (ising.thermal(12).epsilon, {"alpha": 0.9, "n": [48, 50, 52], "samples": 2}, "does not mix"),
        (ising.high_temperature.spinodal.epsilon, {}, "no valid sampler"),
        (hebb.nu_max.nu, {"samples": 5}, "fixed claims"),
    ],
)
def test_without_valid_evidence_the_verdict_is_inconclusive(result, options, reason):
    verdict = checks.verify(result, **options)
    assert (verdict.verdict, verdict.passed, bool(verdict)) == ("inconclusive", False, False)
    assert reason in verdict.reason
    plt.close(verdict.plot().figure)


def test_other_results_run_their_claims():
    verdict = checks.verify(ising.annealed.transition.alpha)
    assert verdict.passed
    assert "last_shell_dies" in repr(verdict)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"alpha": -1}, "alpha=-1"), ({"n": 5}, "three sizes"), ({"samples": 1}, "samples=1"), ({"alpah": 1}, "alpah")],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        checks.verify(spherical.quenched.epsilon, **options)


def test_an_ensemble_is_not_a_result():
    with pytest.raises(ValueError, match="choose one of overlap"):
        checks.verify(spherical.quenched)
