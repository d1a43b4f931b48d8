"""The general setup, and the perceptron rule, which has no theory here but its bound on updates."""

import numpy as np
import sympy

from numerics import Estimate, Teacher, learning, rules
from numerics.core import stacked
from numerics.perceptron._rosenblatt import MAX_SWEEPS, trained
from numerics.teaching import angle, binary

from ..judging import Bound, Equality, Identity, Lab, Trend, simulation, symbolic


@symbolic("learning.distance")
def squared_distance(lab: Lab) -> Identity:
    """On outputs +-1, the distance of Eq. 1.6 equals the quarter of the squared difference in note 4."""
    outputs = [(a, b) for a in (-1, 1) for b in (-1, 1)]
    found = [sympy.Integer(learning.distance([a], [b], [[1]])[0]) for a, b in outputs]
    return Identity(found, [sympy.Rational((a - b) ** 2, 4) for a, b in outputs])


@simulation("learning.training_set")
def uniform_inputs(lab: Lab) -> Equality:
    """Each of the 8 patterns of 3 signs is drawn equally often (Eq. 1.5)."""

    def shares(rng: np.random.Generator) -> np.ndarray:
        return np.bincount((binary(rng, 1001, 3) > 0) @ [1, 2, 4], minlength=8) / 1001

    return Equality(1 / 8, lab.measure(shares, 300))


@simulation("learning.exact_error", "learning.sampled_error")
def exact_and_sampled(lab: Lab) -> Equality:
    """The average of Eq. 1.8, by geometry or enumeration, equals the share of mistakes on fresh patterns."""
    u, v = lab.rng().standard_normal((2, 7))
    cases = [(u, v, kind) for kind in ("gaussian", "spherical", "binary")]
    cases += [(learning.Student(u, 0.4), learning.Student(v, -0.3), kind) for kind in ("gaussian", "binary")]
    found = [learning.sampled_error(*x, samples=lab.samples(10**5), seed=lab.seed + i) for i, x in enumerate(cases)]
    return Equality([learning.exact_error(*x) for x in cases], stacked(found))


@simulation("learning.with_threshold")
def threshold_is_learned(lab: Lab) -> Trend:
    """From a teacher with a threshold, least squares learns better if the student has one too."""
    options = {"teacher": Teacher(threshold=1), "n": 20, "alpha": 5}
    both = rules.pseudo_inverse, learning.with_threshold(rules.pseudo_inverse)
    return Trend(stacked([lab.simulate(rule, samples=50, **options).epsilon for rule in both]))


@simulation("learning.training_error", "rules.perceptron", "rules.hebb")
def least_error_is_not_best(lab: Lab) -> Trend:
    """At alpha = 1/2 the Hebb student makes more training errors than the perceptron rule's, yet generalizes better."""
    hebb, fitted = (lab.simulate(rule, n=40, alpha=0.5, samples=200) for rule in (rules.hebb, rules.perceptron))
    nu = Estimate.of((hebb.nu.samples - fitted.nu.samples)[0, 0])
    epsilon = Estimate.of((hebb.epsilon.samples - fitted.epsilon.samples)[0, 0])
    return Trend(stacked([nu, Estimate(0.0, 0.0), epsilon]))


@simulation("rules.randomized_perceptron")
def data_narrow_the_students(lab: Lab) -> Trend:
    """Two students of the randomized perceptron rule lie ever closer together as their common examples grow."""

    def apart(rng: np.random.Generator) -> list[float]:
        X = rng.standard_normal((60, 15))
        sets = [(X[:p], np.sign(X[:p, 0])) for p in (0, 15, 60)]
        return [angle(*(rules.randomized_perceptron(*known, rng) for _ in range(2))) for known in sets]

    return Trend(lab.measure(apart, 120))


@simulation("rules.perceptron", "rules.randomized_perceptron", "rules.max_stability")
def wider_margins_learn_better(lab: Lab) -> Trend:
    """At alpha = 2 the randomized perceptron rule errs most, the plain one less, and maximal stability least."""
    ranking = rules.randomized_perceptron, rules.perceptron, rules.max_stability
    return Trend(stacked([lab.simulate(rule, n=30, alpha=2, samples=600).epsilon for rule in ranking]))


@simulation("rules.perceptron")
def novikoff_bound(lab: Lab) -> Bound:
    """From zero weights the perceptron rule makes at most (longest pattern / margin)^2 updates, but over a tenth."""

    def share_used(rng: np.random.Generator) -> float:
        X = rng.standard_normal((40, 20))
        y = np.sign(X[:, 0])
        updates = trained(X, y, rng, 0, 0, MAX_SWEEPS)[1]
        return float(updates * learning.stability(X, y).kappa ** 2 / (X**2).sum(axis=1).max())

    return Bound(1, lab.measure(share_used, 100), 0.1)
