"""`verify` on real labels, many labels, spectra, mismatched students and penalties."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sympy import Abs, Heaviside, Max, Rational, erf, tanh

import checks
import numerics
from checks.verifying.verification import Verification, seconded
from theory import Perceptron, channels, losses, priors, residual, z
from theory.core.results.methods import Method
from theory.core.results.result import internals

EDGE = Rational(3, 4)
BANDS = channels.Labels({-1: Heaviside(-z - EDGE), 0: Heaviside(EDGE - Abs(z)), 3: Heaviside(z - EDGE)})
LINEAR = Perceptron(priors.Gaussian(), channels.Real(1 - z, variance="1/2"), spectrum={"1/2": 1, 2: 1})
SENSING = Perceptron(priors.Sparse("1/2"), channels.Real(z))
SMALL = {"n": [16, 24, 40], "samples": 30}


def replaced(monkeypatch, result, change):
    true = internals(result).method

    class Wrong(Method):
        def floats(self, columns, size):
            return change(true.floats(columns, size))

        def digits(self, values, digits):
            return change(true.digits(values, digits))

    monkeypatch.setattr(internals(result), "method", Wrong())


def test_the_default_run_is_sharp_enough_for_an_error_of_a_tenth(monkeypatch, tmp_path):
    verdict = checks.verify(LINEAR.bayes.mse, 1)
    assert (verdict.verdict, verdict.method) == ("pass", "exact linear algebra")
    assert verdict.resolution < 0.1
    plt.close(verdict.plot().figure)
    verdict.run.save(tmp_path / "run.json")
    loaded = numerics.load(tmp_path / "run.json")
    assert np.array_equal(loaded.mse.samples, verdict.run.mse.samples)
    assert np.isnan(loaded.epsilon.mean).all()
    assert "mse" in repr(loaded)
    replaced(monkeypatch, LINEAR.bayes.mse, lambda x: 1.1 * x)
    assert checks.verify(LINEAR.bayes.mse, 1).verdict == "fail"


@pytest.mark.parametrize(
    ("result", "method"),
    [
        (lambda: LINEAR.minimise(losses.Convex(Max(Abs(residual) - 1, 0)), "0+").test_error, "quadratic programming"),
        (lambda: LINEAR.minimise(losses.Huber(1), 1, lasso="1/4").test_error, "L-BFGS"),
        (lambda: Perceptron(priors.Gaussian(), BANDS).minimise(losses.Square(), 1).test_error, "least squares"),
        (lambda: Perceptron(priors.Gaussian(), BANDS).thermal(1).epsilon, "Metropolis"),
        (lambda: Perceptron(priors.Gaussian(), BANDS).bayes.test_error, "message passing"),
        (lambda: SENSING.student(priors.Ising(), channels.Real(z, variance=2)).test_error, "Metropolis"),
        (lambda: SENSING.student(priors.Gaussian(), channels.Real(z, variance=1)).mse, "exact linear algebra"),
    ],
)
def test_each_ensemble_has_its_sampler(result, method):
    verdict = checks.verify(result(), 0.5, **SMALL)
    assert (verdict.verdict, verdict.method) == ("pass", method)


def test_small_ising_students_are_listed():
    student = Perceptron(priors.Spherical(), channels.Sign()).student(prior=priors.Ising())
    verdict = checks.verify(student.entropy, 0.5, samples=40)
    assert (verdict.verdict, verdict.method, verdict.run.n.max()) == ("pass", "enumeration", 20)


def test_message_passing_is_seconded_by_metropolis():
    noisy = Perceptron(priors.Gaussian(), channels.Real(tanh(z), variance=1))
    text = " ".join(repr(checks.verify(noisy.bayes.mse, 1, n=100, samples=10)).split())
    assert "pass" in text
    assert "second test, by Metropolis up to n = 64, agrees" in text


def test_a_direct_test_overrules_message_passing():
    agrees, differs = (Verification(LINEAR.bayes.mse, x, method="message passing") for x in ("pass", "fail"))
    assert seconded(agrees, differs, "Metropolis").verdict == "fail"


def test_an_exact_zero_passes_only_if_the_runs_find_the_teacher(monkeypatch):
    options = {"n": [60, 80, 120], "samples": 10}
    assert checks.verify(SENSING.bayes.mse, 1.2, **options).measured.mean.tolist() == [0]
    assert checks.verify(SENSING.minimise(losses.Square(), lasso="0+").mse, 1.3, n=60, samples=4).passed
    replaced(monkeypatch, SENSING.bayes.mse, lambda x: x + 1e-6)
    assert checks.verify(SENSING.bayes.mse, 1.2, **options).verdict == "fail"
    nearly = Perceptron(priors.Gaussian(), channels.Real(z, variance="1e-4")).bayes.mse
    replaced(monkeypatch, nearly, lambda x: 0 * x)
    assert not checks.verify(nearly, 1.5, n=16, samples=3).passed


def test_between_recovery_and_the_spinodal_only_the_uninformed_branch_is_tested():
    assert "metastable" in checks.verify(SENSING.bayes.mse, 0.52).reason
    assert checks.verify(SENSING.bayes.uninformed.overlap, 0.52, n=[100, 150, 300], samples=10).passed


def test_the_teacher_turns_stable_at_the_transition():
    verdict = checks.verify(SENSING.quenched.transition.alpha, n=120, samples=24)
    assert verdict.passed
    assert "stay with the teacher" in verdict.reason


def test_an_onset_is_where_a_faint_overlap_starts_to_grow(monkeypatch):
    onset = Perceptron(priors.Gaussian(), channels.Real(Abs(z)), spectrum={1: 3, 2: 1}).quenched.onset.alpha
    verdict = checks.verify(onset, **SMALL)
    assert verdict.passed
    plt.close(verdict.plot().figure)
    replaced(monkeypatch, onset, lambda x: 1.5 * x)
    assert not checks.verify(onset, **SMALL).passed


@pytest.mark.parametrize(
    ("result", "alpha", "reason"),
    [
        (lambda: Perceptron(priors.Gaussian(), channels.Real(erf(5 * z))).bayes.mse, 0.5, "rounding"),
        (lambda: Perceptron(priors.Ising(), channels.Real(z)).quenched.transition.alpha, None, "alpha=0"),
        (lambda: SENSING.quenched.potential, 2, "infinite"),
        (lambda: LINEAR.minimise(losses.Square(), "0+").mse, 1.001, "examples more, or fewer"),
        (lambda: Perceptron(priors.Gaussian(), channels.Sign(), spectrum=[1, 2]).annealed.epsilon, 1, "no experiment"),
    ],
)
def test_without_valid_evidence_the_verdict_is_inconclusive(result, alpha, reason):
    verdict = checks.verify(result(), alpha)
    assert verdict.verdict == "inconclusive"
    assert reason in verdict.reason
