"""Generations against real chains of students."""

import numpy as np

from numerics import Estimate
from numerics.teaching import angle
from theory import generations

from ..judging import Agreement, Equality, Lab, digits, simulation
from ._effects import hebb_limit
from ._printed import NEAR, as_printed


@simulation(generations.epsilon)
def hebb_chain(lab: Lab) -> Equality:
    """The third generation of real Hebb students, against the first teacher."""
    return Equality(generations.epsilon(3, 3), hebb_limit(lab, "generations", [20, 40, 80], 400, generation=3, alpha=3))


@simulation(generations.overlap)
def overlaps_multiply(lab: Lab) -> Equality:
    """Mean overlaps multiply at any n, for any isotropic rule; here least squares on 32 examples with 8 inputs."""
    n, p, count = 8, 32, 3

    def chain(rng: np.random.Generator) -> tuple[float, float]:
        first: np.ndarray = rng.standard_normal(n)
        w = first
        for _ in range(count):
            X, teacher = rng.standard_normal((p, n)), w
            w = np.linalg.lstsq(X, np.sign(X @ teacher))[0]
        return np.cos(angle(w, first)), np.cos(angle(w, teacher))

    last, one_step = lab.measure(chain, 1500, 0)[0], lab.measure(chain, 1500, 1)[1]
    expected = generations.overlap(one_step.mean, count)
    error = np.hypot(last.error, count * expected * one_step.error / one_step.mean)
    return Equality(expected, Estimate(last.mean, error))


@digits(generations.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no examples the error is the limit of its printed formula."""
    return as_printed((generations.epsilon, [(0, NEAR), 3]))
