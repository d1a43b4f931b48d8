"""Convex losses with a ridge and a lasso, against reference values and against a solver of this file's own."""

import itertools
import pickle

import numpy as np
import pytest
import sympy
from scipy import optimize, stats
from sympy import Abs, Heaviside, Max, cosh, log, tanh

import theory
from theory import NoSolution, Perceptron, PrecisionError, channels, losses, margin, priors, residual, z

NODES, WEIGHTS = np.polynomial.legendre.leggauss(30)


def gaussian(cuts):
    """Nodes and weights of a standard normal, on panels that end at the cuts, which may have a row for each case."""
    cuts = np.atleast_2d(np.clip(cuts, -9, 9))
    ends = np.sort(np.hstack([cuts, np.tile(np.linspace(-9, 9, 7), (len(cuts), 1))]), axis=1)
    half = np.diff(ends)[:, :, None] / 2
    x = (ends[:, :-1, None] + half * (1 + NODES)).reshape(len(cuts), -1)
    return x, (half * WEIGHTS).reshape(len(cuts), -1) * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def clipped(curvature, low, high):
    """The loss whose slope is the residual over `curvature`, kept between two bounds, and its kinks."""

    def settle(u, chi):
        force = np.clip(u / (curvature + chi), low, high)
        return force, force * (u - chi * force) - curvature * force**2 / 2

    return settle, lambda chi: np.array([low, high]) * (curvature + chi)


def log_cosh(u, chi):
    x = u / (1 + chi)
    for _ in range(12):
        x = x - (x + chi * np.tanh(x) - u) / (1 + chi / np.cosh(x) ** 2)
    return np.tanh(x), np.log(np.cosh(x))


def solve(components, f, noise, loss, ridge, lasso, alpha, *, edges=(0,), spectrum=((1, 1),)):
    """The fixed point, with every slope taken by Stein's lemma. `edges` are the kinks and jumps of f."""
    settle, kinks = loss
    rho = sum(p * (m * m + v) for p, m, v in components)
    power = rho * sum(s * share for s, share in spectrum)
    t, dt = (x[0][:, None] for x in gaussian(np.array(edges) / power**0.5))
    labels = f(power**0.5 * t)

    def results(hats):
        R_hat, q_hat, chi_hat = hats[0], *np.exp(hats[1:])
        R = q = chi = aligned = length = 0
        for (p, m, v), (s, share) in itertools.product(components, spectrum):
            centre, width = s * R_hat * m, np.sqrt(s * s * R_hat**2 * v + s * q_hat)
            x, dx = gaussian((np.array([-lasso, lasso]) - centre) / width)
            field, dx = centre + width * x, dx * p * share
            w = np.sign(field) * np.maximum(abs(field) - lasso, 0) / (ridge + s * chi_hat)
            both, square = np.sum(dx * w * (m + v * s * R_hat * x / width)), np.sum(dx * w * w)
            R, q, chi = R + s * both, q + s * square, chi + s * np.sum(dx * w * x) / width
            aligned, length = aligned + both, length + square
        mean, spread = labels - R * t / power**0.5, np.sqrt(noise + q - R * R / power)
        x, dx = gaussian((kinks(chi) - mean) / spread)
        (force, cost), dx = settle(mean + spread * x, chi), dx * dt
        bend = alpha * np.sum(dx * x * force) / spread
        new = alpha * np.sum(dx * t * force) / power**0.5 + R * bend / power, alpha * np.sum(dx * force**2), bend
        errors = rho - 2 * aligned + length, aligned / np.sqrt(rho * length), np.sum(dt * mean**2) + spread**2
        return np.array([new[0], *np.log(new[1:])]), [*errors, np.sum(dx * cost)]

    hats = np.array([1.0, 0, 0])
    for _ in range(12):
        hats = (hats + results(hats)[0]) / 2
    hats = optimize.root(lambda x: results(x)[0] - x, hats, tol=1e-12).x
    return results(hats)[1]


def results(ensemble, alpha):
    return [getattr(ensemble, name)(alpha) for name in ("mse", "overlap", "test_error", "train_loss")]


MIXTURE = [(0.5, 0, 0), (0.25, 1, 0.5), (0.25, -2, 0)]
SPARSE, GAUSSIAN = [(0.8, 0, 0), (0.2, 0, 1)], [(1, 0, 1)]
THREE = channels.Labels({-1: Heaviside(-2 * z - 1), 0: Heaviside(1 - 2 * Abs(z)), 2: Heaviside(2 * z - 1)})
PINBALL = losses.Convex(Max(residual / 4, -3 * residual / 4))
UNNAMED = {
    "elastic net of a teacher with a mean": (
        (MIXTURE, channels.Real(1 - 2 * z, "1/4"), losses.Huber("1/2"), 0.2, 0.3, None),
        (lambda x: 1 - 2 * x, 0.25, clipped(1, -0.5, 0.5), (0,)),
    ),
    "quantile of a rectified label": (
        (SPARSE, channels.Real(Max(z, 0), "1/50"), PINBALL, 0, 0.2, None),
        (lambda x: np.maximum(x, 0), 0.02, clipped(0, -0.75, 0.25), (0,)),
    ),
    "a saturating label with no noise": (
        (GAUSSIAN, channels.Real(tanh(z)), losses.Huber("1/4"), 0.5, 0, None),
        (np.tanh, 0, clipped(1, -0.25, 0.25), (0,)),
    ),
    "ridge regression of a label that jumps": (
        (MIXTURE, channels.Real(z + Heaviside(z - 1), "1/10"), losses.Square(), 0.3, 0, None),
        (lambda x: x + (x > 1), 0.1, clipped(1, -np.inf, np.inf), (1,)),
    ),
    "smooth loss and a spectrum": (
        (SPARSE, channels.Real(z, "1/4"), losses.Convex(log(cosh(residual))), 0.1, 0.1, {"1/2": 3, 3: 1}),
        (lambda x: x, 0.25, (log_cosh, lambda _: np.zeros(1)), (0,)),
    ),
    "three unlike labels": (
        (GAUSSIAN, THREE, losses.Huber(1), 0.1, 0.4, None),
        (lambda x: 2.0 * (x > 0.5) - (x < -0.5), 0, clipped(1, -1, 1), (-0.5, 0.5)),
    ),
    "two labels and a lopsided loss": (
        (GAUSSIAN, channels.Sign(), PINBALL, 1, 0, None),
        (np.sign, 0, clipped(0, -0.75, 0.25), (0,)),
    ),
}


@pytest.mark.parametrize("name", UNNAMED)
def test_a_model_that_no_page_names_agrees_with_another_solver(name):
    (components, channel, loss, ridge, lasso, spectrum), (f, noise, own, edges) = UNNAMED[name]
    fit = Perceptron(priors.Prior(components), channel, spectrum).minimise(loss, ridge, lasso)
    inputs = [(0.5, 0.75), (3, 0.25)] if spectrum else [(1, 1)]
    found, expected = (
        results(fit, 1.5),
        solve(components, f, noise, own, ridge, lasso, 1.5, edges=edges, spectrum=inputs),
    )
    if not isinstance(channel, channels.Real):  # whose test error counts mistakes
        del found[2], expected[2]
    assert found == pytest.approx(expected, rel=1e-9)


NOISY, CLEAN = channels.Real(z, "1/4"), channels.Real(z)
LINEAR, SENSING = Perceptron(priors.Gaussian(), NOISY), Perceptron(priors.Sparse("1/5"), CLEAN)
SIGN = Perceptron(priors.Gaussian(), channels.Sign())
FAINT = Perceptron(SENSING.prior, channels.Real(z, "1/100"))
SQUARE = losses.Square()


@pytest.mark.parametrize(
    ("model", "given", "name", "alpha", "expected"),
    [
        (LINEAR, (SQUARE, "1/100"), "test_error", 1, "1.4296202426591846063"),
        (LINEAR, (SQUARE, 0), "train_loss", 3, "0.083333333333333333333"),
        (LINEAR, (losses.Absolute(), 0), "mse", 3, "0.18965932436890916961"),
        (LINEAR, (losses.Huber("1/2"), "1/10"), "mse", 2, "0.19570359983755902416"),
        (FAINT, (SQUARE, 0, "1/20"), "mse", "3/5", "0.023921735824852353025"),
        (
            Perceptron(SENSING.prior, SIGN.channel),
            (losses.Logistic(), 0, "1/2"),
            "overlap",
            2,
            "0.94288909255837338816",
        ),
    ],
)
def test_reference_values(model, given, name, alpha, expected):
    assert str(getattr(model.minimise(*given), name)(alpha, digits=20)) == expected


def test_the_two_lines():
    assert theory.regression.donoho_tanner([0.2, 0.5, 1]) == pytest.approx([0.5111296104, 0.8312999057, 1], rel=1e-10)
    assert theory.regression.separability([0, 5**0.5]) == pytest.approx([2, 3.071360504], rel=1e-9)


def test_ridge_regression_is_printed_as_its_closed_equations():
    lam, noise = sympy.symbols("lambda sigma", real=True)
    mse = Perceptron(priors.Gaussian(), channels.Real(z, noise)).minimise(SQUARE, lam).mse
    for row in ("mse = (σk + χ²λ²)/(1 − k)", "1/χ = α/(1 + χ) + λ", "k = αχ²/(1 + χ)²"):
        assert row in repr(mse)


@pytest.mark.parametrize("loss", [SQUARE, losses.Huber(1)])
def test_a_vanishing_ridge_is_exact_up_to_the_threshold(loss):
    fit = LINEAR.minimise(loss, "0+")
    below, above = (fit.mse(x) for x in ("0.999999999", "1.000000001"))
    assert (below, above) == pytest.approx((0.25e9 - 0.25, 0.25e9), rel=1e-12)
    assert list(fit.train_loss([0.5, 1])) == [0, 0]
    assert fit.train_loss(2) == pytest.approx(LINEAR.minimise(loss, 0).train_loss(2), rel=1e-12)
    assert fit.train_loss.expr.subs(theory.alpha, 2) != 0
    with pytest.raises(NoSolution, match="interpolation threshold"):
        fit.mse(1)


def test_basis_pursuit_finds_the_teacher_above_the_line():
    fit = SENSING.minimise(SQUARE, lasso="0+")
    found = fit.mse([0.3, 0.511, 0.5112, 1, 2])
    assert found[0] == pytest.approx(SENSING.minimise(SQUARE, lasso=1e-9).mse(0.3), rel=1e-7)
    assert 0 < found[1] < 1e-7 and not found[2:].any()
    assert pickle.loads(pickle.dumps(fit.overlap))(0.6) == 1


def test_the_line_is_the_same_for_weights_of_one_size():
    """Their curve flattens while the error is still large. Very small weights flatten it too, but only for a while."""
    line = theory.regression.donoho_tanner(0.1)
    found = (
        Perceptron(priors.Discrete([0, 1], [9, 1]), CLEAN).minimise(SQUARE, lasso="0+").mse([line - 1e-3, line + 1e-3])
    )
    assert found[0] > 0.01 and found[1] == 0
    with pytest.raises(PrecisionError):
        Perceptron(priors.Discrete([0, 1e-9, 1], [8, 1, 1]), CLEAN).minimise(SQUARE, lasso="0+").mse(0.4)


def test_a_kink_finds_the_teacher_against_a_ridge():
    found = Perceptron(priors.Gaussian(), channels.Real(2 * z)).minimise(losses.Absolute(), "1/2").mse([1.5, 3])
    expected = solve(GAUSSIAN, lambda x: 2 * x, 0, clipped(0, -1, 1), 0.5, 0, 1.5)[0]
    assert found == pytest.approx([expected, 1], rel=1e-9)
    assert Perceptron(priors.Discrete([0, 1], [9, 1]), CLEAN).minimise(losses.Absolute(), lasso=1).mse(0.51) == 0


def test_the_limit_with_two_labels_is_a_known_rule():
    assert SIGN.minimise(losses.Hinge(), "0+").epsilon(2) == pytest.approx(theory.max_stability.epsilon(2), rel=1e-12)
    assert SIGN.minimise(SQUARE, "0+").epsilon([0.5, 2]) == pytest.approx(
        theory.pseudo_inverse.epsilon([0.5, 2]), rel=1e-12
    )


def test_an_input_that_is_always_zero_moves_the_threshold():
    fit = Perceptron(priors.Gaussian(), NOISY, {0: 1, 1: 1}).minimise(SQUARE, "0+")
    assert fit.mse([0.25, 1]) == pytest.approx(0.5 + theory.regression.ridgeless_mse([0.5, 2], 0.5) / 2, rel=1e-12)


def test_a_tiny_error_keeps_its_digits():
    """With a small ridge and no noise, the error is the square of the ridge times alpha/(alpha - 1)^3."""
    assert Perceptron(priors.Gaussian(), CLEAN).minimise(SQUARE, 1e-12).mse(2) == pytest.approx(2e-24, rel=1e-10, abs=0)


def test_an_even_label_leaves_no_overlap():
    fit = Perceptron(SENSING.prior, channels.Real(z**2, 1)).minimise(losses.Huber(1), lasso=1)
    expected = solve(SPARSE, np.square, 1, clipped(1, -1, 1), 0, 1, 2)[0]
    assert fit.overlap(2) == 0 and fit.mse(2) == pytest.approx(expected, rel=1e-9)


def test_symbols_give_what_numbers_do():
    lam, mu, delta, v = sympy.symbols("lam mu delta v")
    fit = Perceptron(priors.Gaussian(), channels.Real(z, v)).minimise(losses.Huber(delta), lam, mu)
    found = fit.mse(2, v=0.25, delta=[1, 0.5, 1], lam=[1, 0.1, 0.3], mu=[1, 0, 0.2])
    expected = solve(GAUSSIAN, np.positive, 0.25, clipped(1, -1, 1), 0.3, 0.2, 2)[0]
    assert found[1:] == pytest.approx([0.19570359983755902, expected], rel=1e-9)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: losses.Convex(-(residual**2)), ValueError, "not convex near residual"),
        (lambda: losses.Convex(residual + margin), ValueError, "not on both"),
        (lambda: losses.Convex(2 * residual), ValueError, "labels do not matter"),
        (lambda: losses.Huber(0), ValueError, "delta must be"),
        (lambda: LINEAR.minimise(losses.Hinge(), 1), ValueError, "loss of the margin"),
        (lambda: LINEAR.minimise(SQUARE, 0, -1), ValueError, "lasso must be"),
        (lambda: LINEAR.minimise(SQUARE, "0+", "0+"), ValueError, "only one penalty"),
        (lambda: LINEAR.minimise(SQUARE, 0).mse("1/2"), NoSolution, "not unique"),
        (lambda: SENSING.minimise(losses.Convex(Max(0, Abs(residual) - 1)), 0), NoSolution, "equally well"),
        (lambda: Perceptron(SIGN.prior, NOISY, [0, 1]).minimise(SQUARE, 0), NoSolution, "variance zero"),
        (lambda: SIGN.minimise(losses.Logistic(), "0+"), NoSolution, "maximal margin"),
        (lambda: SIGN.minimise(losses.Convex(-margin), lasso=1), NoSolution, "linear loss"),
    ],
)
def test_what_has_no_answer_gets_one_sentence(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_power_of_the_residual_whose_curvature_diverges_at_zero():
    model = Perceptron(priors.Gaussian(), channels.Real(z, "1/10"))
    fit = model.minimise(losses.Convex(Abs(residual) ** sympy.Rational(5, 4)), "1/10")
    # From mpmath, by an integral over the settled residual.
    assert str(fit.mse(2, digits=20)) == "0.10465424641410343641"
    assert "U+" not in repr(fit.mse)


def test_many_labels_just_below_the_interpolation_threshold():
    labels = channels.Labels({-1: Heaviside(-z - 0.5), 0: Heaviside(0.5 - Abs(z)), 1: Heaviside(z - 0.5)})
    load, slope, square = 0.999, 2 * stats.norm.pdf(0.5), 2 * stats.norm.sf(0.5)
    length = load * slope**2 + (square - slope**2) * load / (1 - load)
    found = Perceptron(priors.Gaussian(), labels).minimise(losses.Square(), "0+").mse(load)
    assert found == pytest.approx(1 - 2 * load * slope + length, rel=1e-11)


def test_a_value_that_needs_no_survey_lies_on_the_curve():
    fit = Perceptron(priors.Gaussian(), channels.Likelihood(1 / (1 + sympy.exp(-3 * z)))).minimise(losses.Huber(1), 1)
    assert fit.overlap(2) == pytest.approx(fit.overlap([1, 2])[1], rel=1e-12)


def test_a_loss_of_the_margin_may_have_a_parameter_called_residual():
    model = Perceptron(priors.Gaussian(), channels.Sign())
    own = model.minimise(losses.Convex((sympy.Symbol("residual") - margin) ** 2 / 2), 1)
    assert own.overlap(1, residual=1) == pytest.approx(model.minimise(losses.Square(), 1).overlap(1), rel=1e-12)
