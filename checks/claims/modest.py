"""The modest teacher against real Hebb students."""

import numpy as np

from numerics import effects, rules
from theory import hebb, modest

from ..judging import Agreement, Equality, Lab, Trend, digits, optimum, simulation
from ._effects import hebb_limit


@digits(modest.best.kappa, modest.best.gain)
def best_modesty(lab: Lab) -> Agreement:
    """The best modesty solves phi(kappa) = 2 kappa H(kappa), where the gain is 2 pi kappa phi(kappa)."""
    ctx = lab.context()
    kappa = ctx.findroot(lambda x: ctx.npdf(x) - 2 * x * ctx.ncdf(-x), (0, 2), solver="anderson")
    return lab.agreement([modest.best.kappa, modest.best.gain], other=[kappa, 2 * ctx.pi * kappa * ctx.npdf(kappa)])


@simulation(modest.epsilon, modest.gain, modest.best.kappa, modest.best.gain)
def hebb_students(lab: Lab) -> Equality:
    """Real Hebb students of a teacher with the best modesty."""
    kappa = modest.best.kappa()
    gains = np.array([modest.gain(kappa), modest.best.gain()])
    found = hebb_limit(lab, "modest", [20, 40, 100], 700, kappa=kappa, alpha=2)
    return Equality([modest.epsilon(2, kappa), *hebb.epsilon(2 * gains)], found)


@simulation(modest.best.kappa)
def best_modesty_wins(lab: Lab) -> Trend:
    """Real Hebb students learn better from a teacher with the best modesty than from one with none, or twice it."""
    run = lab.options(250) | {"n": 40, "alpha": 2}
    return optimum(*(effects.modest(rules.hebb, k * modest.best.kappa(), **run).samples[0, 0] for k in (0, 1, 2)))
