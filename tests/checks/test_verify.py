import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy

import checks
from theory import Perceptron, channels, clipped_hebb, hebb, ising, losses, margin, priors, spherical, z
from theory.core.result import Result

QUICK = {"n": [16, 24, 48], "samples": 60}
RARE_LABEL = Perceptron(priors.Spherical(), channels.Likelihood(sympy.Heaviside(z - 4)))
SLIT = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Piecewise((1, abs(z) < 0.001), (0.3, True))))
FLIPS = Perceptron(priors.Gaussian(), channels.Flip("0.1"))


def changed(result, expr):
    """A result with another formula, which is given the same simulation."""
    wrong = Result(lambda d: expr, sympy.Symbol("e"), result._arguments, source="", status="exact")
    wrong.name = result.name
    return wrong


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
    wrong = changed(hebb.epsilon, hebb.epsilon.expr * 11 / 10)
    assert checks.verify(hebb.epsilon, 2).passed
    assert checks.verify(wrong, 2).verdict == "fail"


def test_the_resolution_holds_at_every_alpha():
    both, *each = (checks.verify(hebb.overlap, alpha, **QUICK) for alpha in ([1, 20], 1, 20))
    assert both.resolution >= max(x.resolution for x in each) > 5 * min(x.resolution for x in each)
    assert "at alpha=0.125 the error bars" in checks.verify(hebb.overlap, [0.125, 20], n=64, samples=20).reason
    assert "Where the theory is zero" in repr(checks.verify(hebb.overlap, 0))


def test_a_doubt_at_one_alpha_does_not_excuse_another():
    assert "too few runs differ" in checks.verify(hebb.nu, 0.05, n=200).reason
    wrong = changed(hebb.nu, hebb.nu.expr * 2)
    assert checks.verify(wrong, [0.05, 1], n=200).reason.startswith("at alpha=1 theory and simulation differ by")


def test_a_long_run_is_refused_until_samples_are_given():
    assert "give samples=200" in checks.verify(hebb.epsilon, np.linspace(1, 10, 5000)).reason


def test_sizes_grow_with_a_sparse_prior_and_where_they_prove_too_small():
    sparse = checks.verify(Perceptron(priors.Sparse("0.1"), channels.Sign()).bayes.overlap, 1, samples=12)
    assert sparse.passed
    assert sparse.run.n.max() > 400
    assert checks.verify(ising.thermal(1).epsilon, 2.2, samples=6).run.n.max() == 240


def test_plots_show_the_spinodal_and_spread_wide_loads():
    ax = checks.verify(ising.quenched.spinodal.alpha, n=40, samples=4).plot()
    assert [x.get_xdata()[0] for x in ax.lines if x.get_label() == "spinodal"] == pytest.approx([1.4926], abs=1e-4)
    assert checks.verify(hebb.epsilon, [1, 50], n=16, samples=4).plot(ax.figure.add_subplot()).get_xscale() == "log"
    plt.close(ax.figure)


def test_parameters_reach_the_teacher_and_workers_change_nothing():
    result = Perceptron(priors.Gaussian(), channels.Flip(sympy.Symbol("eta"))).bayes.test_error
    one, two = (checks.verify(result, 1.3, eta=0.2, n=64, samples=30, jobs=jobs) for jobs in (1, 2))
    assert one.passed
    assert one.run.n.tolist() == [16, 32, 64]
    assert np.array_equal(one.run.test_error.samples, two.run.test_error.samples)
    with pytest.raises(ValueError, match="needs eta"):
        checks.verify(result, 1)


def test_a_vote_is_not_mistaken_for_a_run_that_has_found_the_teacher():
    assert checks.verify(ising.bayes.overlap, 0.8, n=200, samples=20).passed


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
        (clipped_hebb.epsilon, {"alpha": 20}, "too few wrong weights"),
        (RARE_LABEL.quenched.potential, {}, "too few examples with the rarer label"),
        (spherical.quenched.potential, {"alpha": 0.01, "n": 40}, "too few examples"),
        (Perceptron(priors.Sparse("0.01"), channels.Sign()).bayes.overlap, {"n": 100}, "large weights"),
        (SLIT.bayes.test_error, {}, "breakpoints"),
        (ising.thermal(1).epsilon, {"alpha": 2.2, "n": 48, "samples": 20}, "too early"),
        (FLIPS.minimise(losses.Convex(sympy.Max(0, 1 - margin) ** 2), 0).overlap, {"alpha": 5, "n": 16}, "by chance"),
    ],
)
def test_without_valid_evidence_the_verdict_is_inconclusive(result, options, reason):
    verdict = checks.verify(result, **options)
    assert (verdict.verdict, verdict.passed, bool(verdict)) == ("inconclusive", False, False)
    assert reason in verdict.reason
    plt.close(verdict.plot().figure)


def test_a_transition_needs_no_spinodal():
    edge = sympy.sqrt(2 * sympy.log(2))  # at which the labels say nothing at first or second order
    wedge = sympy.Piecewise((0, z < -edge), (1, z < 0), (0, z < edge), (1, True))
    quenched = Perceptron(priors.Ising(), channels.Likelihood(wedge)).quenched
    assert checks.verify(quenched.transition.alpha, n=200, samples=10).passed
    assert "metastable" in checks.verify(quenched.epsilon, 50).reason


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


def test_names_that_cannot_be_meant_are_refused():
    with pytest.raises(ValueError, match="unknown argument sampels"):
        checks.verify(hebb.nu_max.nu, sampels=5)
    with pytest.raises(ValueError, match="another name"):
        checks.verify(Perceptron(priors.Gaussian(), channels.Flip(sympy.Symbol("seed"))).bayes.epsilon, seed=0)


def test_an_ensemble_is_not_a_result():
    with pytest.raises(ValueError, match="choose one of overlap"):
        checks.verify(spherical.quenched)
