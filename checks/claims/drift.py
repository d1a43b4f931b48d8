"""A drifting teacher against real students that track it."""

import sympy
from sympy import pi, sqrt

from numerics import online as simulated
from theory import drift

from ..judging import Agreement, Equality, Identity, Lab, Trend, digits, optimum, simulation, symbolic
from ._effects import as_integrated, observables, online_limit
from ._printed import NEAR, as_printed


@digits(drift.epsilon)
def comes_to_rest(lab: Lab) -> Agreement:
    """The integrated equations settle at the stationary error."""
    wanted = min(lab.digits, 60)
    settled = drift.hebb.epsilon(1000, "0.1", "0.5", digits=wanted)
    return Agreement(drift.epsilon("0.1", "0.5", digits=wanted), settled, wanted)


@symbolic(drift.best.decay, drift.best.epsilon)
def best_decay(lab: Lab) -> Identity:
    """The error is flat at the best decay, where it starts as (pi eta)^(1/4) / pi."""
    inverse = sympy.expand(sympy.cos(pi * drift.epsilon.expr) ** -2 * 4 * drift.decay) / (4 * drift.decay)
    found = [drift.best.decay.expr**2, drift.best.epsilon.series(0, 1)]
    flat_at = drift.decay**2 - sympy.factor(inverse.diff(drift.decay)) * 4 * drift.decay**2 / pi
    return Identity(found, [flat_at, sqrt(sqrt(pi * drift.eta)) / pi])


@simulation(*observables(drift.hebb))
def no_decay(lab: Lab) -> Equality:
    """Without weight decay a real student falls behind a drifting teacher, as the equations say."""
    found = online_limit(lab, simulated.hebb, 256, alpha=[1, 3], drift=0.5)
    return Equality([result([1, 3], 0.5, 0) for result in observables(drift.hebb)], found)


@simulation(drift.epsilon, drift.best.epsilon, drift.best.decay)
def best_tracking(lab: Lab) -> Equality:
    """With the best decay a real student settles at the least error."""
    decay = drift.best.decay(0.5)
    found = online_limit(lab, simulated.hebb, 256, "epsilon", alpha=7, drift=0.5, decay=decay)
    return Equality([drift.best.epsilon(0.5), drift.epsilon(0.5, decay)], found)


@simulation(drift.best.decay)
def best_decay_wins(lab: Lab) -> Trend:
    """Real students track better with the best decay than with a third of it, or with three times it."""
    decays = (k * drift.best.decay(0.5) for k in (1 / 3, 1, 3))
    runs = (simulated.simulate(simulated.hebb, n=40, alpha=7, drift=0.5, decay=x, **lab.options(192)) for x in decays)
    return optimum(*(run.epsilon.samples[0, 0] for run in runs))


@digits(*observables(drift.hebb))
def printed_equations(lab: Lab) -> Agreement:
    """SciPy's solution of the printed equations gives the error, the overlap and the length."""
    return as_integrated([drift.hebb], eta=0.3, decay=0.7)


@digits(drift.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no drift the error is its printed formula, and that formula's limit as the decay vanishes."""
    return as_printed((drift.epsilon, [0, 1]), (drift.epsilon, [0, (0, NEAR)]))
