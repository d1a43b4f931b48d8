"""Correlated patterns against real Hebb students."""

import numpy as np

from theory import correlated, hebb

from .._claim import Lab, simulation, symbolic
from .._evidence import Equality, Identity
from ._effects import hebb_limit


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
