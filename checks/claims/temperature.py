"""Finite temperature against real students, drawn by Metropolis."""

import numpy as np

from numerics.perceptron import Model, metropolis
from numerics.teaching import angle, sgn
from theory import temperature

from ..judging import Agreement, Bound, Equality, Lab, digits, simulation
from ._saddles import as_printed


@digits(temperature.hot_epsilon)
def hot_limit(lab: Lab) -> Agreement:
    """The replica result meets the high-temperature law at beta = 1e-10, with alpha beta = 4."""
    return Agreement(temperature.hot_epsilon(4e10, 1e-10), temperature.epsilon(4e10, 1e-10), 10)


@digits(temperature.hot_epsilon)
def hot_law_is_too_low(lab: Lab) -> Bound:
    """At finite beta the error lies above the high-temperature law, though not above that law at half the beta."""
    loads, betas = [[1], [10]], [0.25, 2]
    wrong = temperature.hot_epsilon(loads, np.divide(betas, 2))
    return Bound(temperature.hot_epsilon(loads, betas), temperature.epsilon(loads, betas), wrong=wrong, lower=True)


@digits(temperature.epsilon, temperature.nu, temperature.overlap)
def printed_curves(lab: Lab) -> Agreement:
    """Plain iteration of the printed equations, put into the printed formulas, gives the numbers."""
    return as_printed([temperature.epsilon, temperature.nu, temperature.overlap], 1.5, 1)


@simulation(temperature.epsilon, temperature.nu, temperature.overlap)
def metropolis_students(lab: Lab) -> Equality:
    """Error, training error and overlap of real students at alpha = 4 and beta = 1."""
    model = Model(spherical=True)

    def trial(n: int, rng: np.random.Generator) -> list[float]:
        teacher, X = rng.standard_normal(n), rng.standard_normal((4 * n, n))
        y = sgn(X @ teacher)
        students = metropolis(model, X, y, rng, beta=1, draws=6)
        angles = np.array([angle(w, teacher) for w in students])
        return [angles.mean() / np.pi, np.mean(sgn(students @ X.T) != y), np.cos(angles).mean()]

    expected = [result(4, 1) for result in (temperature.epsilon, temperature.nu, temperature.overlap)]
    return Equality(expected, lab.limit(trial, [20, 40, 80], 150))
