"""Convex losses with a ridge and a lasso, against reference values and against a solver of this file's own."""

import itertools

import numpy as np
import pytest
from scipy import optimize
from sympy import Abs, Heaviside, Max, cosh, log, tanh

from theory import Perceptron, channels, losses, priors, residual, z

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
    "absolute loss of a saturating label with no noise": (
        (GAUSSIAN, channels.Real(tanh(z)), losses.Absolute(), 0.5, 0, None),
        (np.tanh, 0, clipped(0, -1, 1), (0,)),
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
