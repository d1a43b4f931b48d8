"""The projection rule against real least-squares fits."""

import numpy as np
import sympy
from scipy import optimize
from sympy import oo, pi

from numerics import rules
from theory import alpha, losses, pseudo_inverse, spherical

from ..judging import Agreement, Equality, Identity, Lab, Trend, digits, simulation, symbolic
from ._printed import FAR, NEAR, as_printed


@symbolic(pseudo_inverse.epsilon)
def overlaps_and_tail(lab: Lab) -> Identity:
    """R^2 is 2 alpha (1 - alpha)/(pi - 2 alpha) below the peak, and 2 (alpha - 1)/(pi + 2 alpha - 4) above."""
    found = [sympy.cos(pi * case.expr) ** 2 for case in pseudo_inverse.epsilon.expr.args]
    below, above = 2 * alpha * (1 - alpha) / (pi - 2 * alpha), 2 * (alpha - 1) / (pi + 2 * alpha - 4)
    tail = (pi - 2) / (2 * pi**2 * alpha)
    return Identity([*found, pseudo_inverse.epsilon.series(oo, 1) ** 2], [below, above, tail])


@digits(pseudo_inverse.epsilon)
def vanishing_ridge(lab: Lab) -> Agreement:
    """The replica calculation for the square loss approaches this error as its ridge vanishes."""
    loads = [0.5, 2]
    return Agreement(pseudo_inverse.epsilon(loads), spherical.minimise(losses.Square(), "1e-8").epsilon(loads), 7)


@simulation(pseudo_inverse.epsilon)
def error(lab: Lab) -> Equality:
    """The generalization error of real least-squares students, on both sides of the peak."""
    return lab.curve(pseudo_inverse.epsilon, rules.pseudo_inverse, n=[20, 32, 80], alpha=[0.5, 2], samples=500)


@simulation(pseudo_inverse.epsilon)
def overfitting_peak(lab: Lab) -> Trend:
    """Real students err more at alpha = 1 than with half as many examples, or with twice as many."""
    return Trend(lab.simulate(rules.pseudo_inverse, n=60, alpha=[1, 0.5, 2], samples=60).epsilon)


@digits(pseudo_inverse.epsilon)
def limits(lab: Lab) -> Agreement:
    """At both ends, and from both sides of the peak, the error is the limit of its printed formula."""
    return as_printed(*((pseudo_inverse.epsilon, [x]) for x in [(0, NEAR), (1, 1 - NEAR), (1, 1 + NEAR), (oo, FAR)]))


@simulation(pseudo_inverse.epsilon)
def least_residual(lab: Lab) -> Equality:
    """Of the real students with given lengths along the teacher and across it, the best has the derived residual."""
    load, along, square = 2, 0.5, 0.1

    def residual(n: int, rng: np.random.Generator) -> float:
        X = rng.standard_normal((load * n, n + 1))
        wanted, across = 1 - along * np.abs(X[:, 0]), X[:, 1:]
        spectrum, axes = np.linalg.eigh(across.T @ across)
        pull = wanted @ across @ axes
        # The best student of a given length is a ridge fit, whose ridge may be negative.
        ridge = optimize.brentq(lambda x: np.sum((pull / (spectrum + x)) ** 2) - square, 1e-12 - spectrum[0], 1e9)
        return float(np.linalg.norm(wanted - across @ axes @ (pull / (spectrum + ridge))) / np.sqrt(n))

    error, lemma = pseudo_inverse.epsilon.derivation.steps[:2]
    point = {alpha: load, pseudo_inverse.m: along, pseudo_inverse.v: square}
    return Equality(lemma.rhs.subs(error.lhs, error.rhs).subs(point), lab.limit(residual, [12, 20, 40], 400))
