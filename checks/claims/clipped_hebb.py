"""Clipped Hebb learning against real perceptrons."""

import sympy
from sympy import oo

from numerics import Teacher, rules
from theory import alpha, clipped_hebb

from ..judging import Agreement, Equality, Lab, digits, limit, simulation
from ._printed import as_printed

SIZES = [36, 60, 140]


@digits(clipped_hebb.epsilon)
def error_function(lab: Lab) -> Agreement:
    """The overlap with a teacher of signs is erf(sqrt(alpha/pi))."""
    ctx, loads = lab.context(), [1, 20]
    expected = [ctx.acos(ctx.erf(ctx.sqrt(load / ctx.pi))) / ctx.pi for load in loads]
    return Agreement(clipped_hebb.epsilon(loads, digits=lab.digits), expected, lab.digits)


@digits(clipped_hebb.epsilon)
def exponential_decay(lab: Lab) -> Agreement:
    """Four terms of the series in exp(-alpha/(2 pi)) give the error at alpha = 100000."""
    law = clipped_hebb.epsilon.series(sympy.oo, 4).subs(alpha, 10**5)
    return Agreement(law, clipped_hebb.epsilon(10**5, digits=20), 17)


@simulation(clipped_hebb.epsilon)
def ising_teacher(lab: Lab) -> Equality:
    """The generalization error of real clipped Hebb students, from teachers with weights +-1."""
    run = lab.simulate(rules.clipped_hebb, teacher=Teacher("ising"), n=SIZES, alpha=[0.5, 1.5], samples=300)
    return Equality(clipped_hebb.epsilon(run.alpha), limit(run))


@simulation(clipped_hebb.gaussian_epsilon)
def gaussian_teacher(lab: Lab) -> Equality:
    """The generalization error of real clipped Hebb students, from Gaussian teachers."""
    run = lab.simulate(rules.clipped_hebb, n=SIZES, alpha=[0.5, 2], samples=240)
    return Equality(clipped_hebb.gaussian_epsilon(run.alpha), limit(run))


@digits(clipped_hebb.epsilon)
def limits(lab: Lab) -> Agreement:
    """The error is its printed formula at alpha = 1, and that formula's limit with endless examples."""
    return as_printed((clipped_hebb.epsilon, [1]), (clipped_hebb.epsilon, [(oo, 1000)]))
