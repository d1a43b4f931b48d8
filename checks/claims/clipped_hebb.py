"""Clipped Hebb learning against real perceptrons."""

from sympy import oo

from numerics import Teacher, rules
from theory import alpha, clipped_hebb

from ..judging import Agreement, Equality, Lab, digits, simulation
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
    law = clipped_hebb.epsilon.series(oo, 4).subs(alpha, 10**5)
    return Agreement(law, clipped_hebb.epsilon(10**5, digits=20), 17)


@simulation(clipped_hebb.epsilon)
def ising_teacher(lab: Lab) -> Equality:
    """The generalization error of real clipped Hebb students, from teachers with weights +-1."""
    signs = Teacher("ising")
    return lab.curve(clipped_hebb.epsilon, rules.clipped_hebb, teacher=signs, n=SIZES, alpha=[0.5, 1.5], samples=300)


@simulation(clipped_hebb.gaussian_epsilon)
def gaussian_teacher(lab: Lab) -> Equality:
    """The generalization error of real clipped Hebb students, from Gaussian teachers."""
    return lab.curve(clipped_hebb.gaussian_epsilon, rules.clipped_hebb, n=SIZES, alpha=[0.5, 2], samples=240)


@digits(clipped_hebb.epsilon)
def limits(lab: Lab) -> Agreement:
    """The error is its printed formula at alpha = 1, and that formula's limit with endless examples."""
    return as_printed((clipped_hebb.epsilon, [1]), (clipped_hebb.epsilon, [(oo, 1000)]))
