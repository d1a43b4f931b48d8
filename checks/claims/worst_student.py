"""The worst student against real version spaces."""

from sympy import oo

from numerics import rules
from theory import alpha, worst_student

from ..judging import Agreement, Bound, Equality, Identity, Lab, beyond_validity, digits, simulation, symbolic
from ._printed import NEAR, as_printed


@symbolic(worst_student.epsilon)
def printed_law(lab: Lab) -> Identity:
    """With many examples the error is 3/(2 alpha), as Eq. 10 prints."""
    return Identity(worst_student.epsilon.series(oo, 1), 3 / (2 * alpha))


@digits(worst_student.epsilon)
def wedge_integral(lab: Lab) -> Agreement:
    """The angle found gives back alpha = 3/2 through Gardner's integral, taken in Cartesian coordinates."""
    ctx = lab.context()
    angle = ctx.pi * ctx.mpf(str(worst_student.epsilon("1.5", digits=lab.digits + 5)))
    slope = ctx.cot(angle)
    shortfall = 2 * ctx.quad(lambda u: ctx.npdf(u) * u**2 * ctx.ncdf(-u * slope), [0, 3, 8, ctx.inf])
    return Agreement(ctx.sin(angle) ** 2 / shortfall, 1.5, lab.digits)


@simulation(worst_student.epsilon)
def exact_below_two(lab: Lab) -> Equality:
    """The error of the worst student of real version spaces, where a projection finds it exactly."""
    return lab.curve(worst_student.epsilon, rules.worst_student, n=[32, 48, 100], alpha=[0.5, 1], samples=130)


@simulation(worst_student.epsilon)
def upper_estimate_beyond(lab: Lab) -> Bound:
    """At alpha = 4 a search finds students within 20% of the estimate, but none beyond it on average."""
    run = lab.simulate(rules.worst_student, n=16, alpha=4, samples=100)
    with beyond_validity():
        estimate = worst_student.epsilon(4)
    return Bound(estimate, run.epsilon, 0.8 * estimate)


@digits(worst_student.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no examples and with endless ones, the error is the limit of its printed formula."""
    with beyond_validity():
        return as_printed((worst_student.epsilon, [(0, NEAR)]), (worst_student.epsilon, [(oo, 10**8)]))
