"""The modest teacher against real Hebb students."""

from theory import modest

from .._claim import Lab, digits, simulation
from .._evidence import Agreement, Equality
from ._effects import hebb_limit


@digits(modest.best.kappa, modest.best.gain)
def best_modesty(lab: Lab) -> Agreement:
    """The best modesty solves phi(kappa) = 2 kappa H(kappa), where the gain is 2 pi kappa phi(kappa)."""
    ctx = lab.context()
    kappa = ctx.findroot(lambda x: ctx.npdf(x) - 2 * x * ctx.ncdf(-x), (0, 2), solver="anderson")
    found = [modest.best.kappa(digits=lab.digits), modest.best.gain(digits=lab.digits)]
    return Agreement(found, [kappa, 2 * ctx.pi * kappa * ctx.npdf(kappa)], lab.digits)


@simulation(modest.epsilon, modest.gain, modest.best.kappa, modest.best.gain)
def hebb_students(lab: Lab) -> Equality:
    """Real Hebb students of a teacher with the best modesty."""
    kappa = modest.best.kappa()
    return Equality(modest.epsilon(2, kappa), hebb_limit(lab, "modest", [20, 40, 100], 700, kappa=kappa, alpha=2))
