"""Correlated patterns against real Hebb students."""

import numpy as np

from numerics import rules
from theory import Average, alpha, correlated, hebb, z

from ..judging import Equality, Identity, Lab, simulation, symbolic
from ._effects import hebb_limit
from ._printed import lemmas


@symbolic(correlated.epsilon)
def white_patterns(lab: Lab) -> Identity:
    """With equal eigenvalues, whatever their size, the error is that of the plain Hebb rule."""
    equal = {correlated.m2: correlated.m1**2, correlated.m3: correlated.m1**3}
    return Identity(correlated.epsilon.expr.subs(equal), hebb.epsilon.expr)


@simulation(correlated.epsilon)
def hebb_students(lab: Lab) -> Equality:
    """Real Hebb students on patterns whose covariance has the eigenvalues 0.5 and 4."""
    spectrum = np.array([0.5, 4])
    found = hebb_limit(lab, "correlated", [32, 64, 128], 400, eigenvalues=spectrum, alpha=2)
    return Equality(correlated.epsilon(2, *(np.mean(spectrum**k) for k in (1, 2, 3))), found)


@simulation(correlated.epsilon)
def student_weights(lab: Lab) -> Equality:
    """Along each eigenvector, the weight of a real Hebb student has the derived mean and noise."""
    n, p, spectrum = 20, 40, [0.5, 4]
    scales = np.sqrt(np.resize(spectrum, n))

    def moments(rng: np.random.Generator) -> np.ndarray:
        X = scales * rng.standard_normal((p, n))
        J = np.reshape(np.sqrt(n) / p * rules.hebb(X, np.sign(X.sum(axis=1)), rng), (-1, 2))  # every T is 1
        return np.array([J.mean(axis=0), (J**2).mean(axis=0)]).T

    (step,) = lemmas(correlated.epsilon, "correlated.student_weights")
    J = correlated.epsilon.derivation.unfolded(step.rhs).subs({alpha: p / n, correlated.m1: np.mean(spectrum)})
    means = [Average(x, z).doit().subs(correlated.T, 1) for x in (J, J**2)]
    exact = [means[0], means[1] - means[0] ** 2 / p]  # p (p - 1) pairs of examples, not p^2
    return Equality([[x.subs(correlated.eigenvalue, y) for x in exact] for y in spectrum], lab.measure(moments, 1500))
