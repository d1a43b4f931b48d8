"""Real labels with no noise: the lemmas that hold for any f and any prior."""

import numpy as np
import sympy
from scipy import integrate

from theory import Perceptron, channels, priors, z

from ..judging import MESSAGE_PASSING, Agreement, Equality, Lab, digits, simulation
from ..verifying import Comparison, measured_by
from ._saddles import at

RELU = channels.Real(sympy.Max(z, 0))


@simulation("Perceptron.quenched")
def leading_terms(lab: Lab) -> Equality:
    """At the threshold, the examples on the slope of a ReLU first fix the weights of a sparse teacher's support."""
    n, k = 30, 12

    def load(rng: np.random.Generator) -> float:
        X = rng.standard_normal((10 * k, k))
        sloped = X * (X @ rng.standard_normal(k) > 0)[:, None]
        return next(p for p in range(k, len(X)) if np.linalg.matrix_rank(sloped[:p]) == k) / n

    measured = lab.measure(load, 200)
    return Equality(Perceptron(priors.Sparse(sympy.Rational(k, n)), RELU).quenched.transition.alpha(), measured)


@digits("Perceptron.quenched")
def preimages(lab: Lab) -> Agreement:
    """The energetic term and its slope for |z|, by integrating the density of the label over the label itself."""
    q, model = 0.3, Perceptron(priors.Gaussian(), channels.Real(abs(z)))
    t = np.arange(-9, 9, 0.125)
    variance, mean = 1 - q, np.sqrt(q) * t

    def means(y: float) -> np.ndarray:
        one, other = (np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance) for x in (y, -y))
        density, slope = one + other, ((y - mean) * one - (y + mean) * other) / variance
        return np.array([density * np.log(density), slope**2 / density]) @ np.exp(-t * t / 2) / np.sqrt(128 * np.pi)

    energy, score = integrate.quad_vec(means, 0, 9, epsrel=1e-13)[0]
    load = q / variance / score
    solutions = [x.branches(load)[0] for x in (model.bayes, model.quenched)]
    found = [value for x in solutions for value in (x.q, x.potential)]
    return Agreement(found, [q, (np.log(variance) + q) / 2 + load * energy] * 2, 11)


@digits("Perceptron.bayes")
def components(lab: Lab) -> Agreement:
    """For three variances, q by the doubt between components is the mean square of the posterior's mean."""
    hat, weights, variances = 3.0, np.array([0.5, 0.3, 0.2]), np.array([0, 0.5, 4])
    spreads = 1 + hat * variances

    def square(x: float) -> float:
        densities = weights * np.exp(-x * x / (2 * spreads)) / np.sqrt(2 * np.pi * spreads)
        return 2 * (densities @ (np.sqrt(hat) * x * variances / spreads)) ** 2 / densities.sum()

    model = Perceptron(priors.Prior(zip(weights, (0, 0, 0), variances, strict=True)), channels.Real(z))
    found = [at(x.equations["q"], {"q_hat": hat}) for x in (model.bayes, model.quenched)]
    return Agreement(found, [integrate.quad(square, 0, 40, epsrel=1e-13)[0]] * 2, 11)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def flat_pieces(lab: Lab) -> Comparison:
    """Message passing on the labels of a hard tanh, which has a slope between two flat pieces."""
    model = Perceptron(priors.Gaussian(), channels.Real(sympy.Max(-1, sympy.Min(z, 1))))
    return measured_by(lab, model.bayes.mse, 0.5, [32, 64, 192], 70)
