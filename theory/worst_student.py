"""The worst student that makes no training error (Van den Broeck 1994, Eq. 10)."""

import sympy
from sympy import Integral, exp, oo, pi, sin

from . import core
from .core import ALPHA, Average, Derivation, PowerSeries, R, alpha, lecture, result, symbols, theta
from .replica.breaking.sphere import curves, extrema
from .replica.breaking.sphere.results import LOAD, WORST_CONSTANT, solved, worst_error
from .replica.gardner import kappa, last_student
from .special.angle import angle_law

r, psi, F = sympy.symbols("r psi F", positive=True)
_UNSTABLE = "beyond alpha = 2 replica symmetry is unstable, and this is an upper estimate; see one_step.epsilon"
SYMMETRIC = core.Erratum(
    lecture("Eq. 10"),
    "epsilon ~ 3/(2 alpha)",
    "at most 1.477/alpha, by one step of symmetry breaking",
    "The printed law assumes replica symmetry, which fails beyond alpha = 2; see worst_student.one_step.",
    claim="one_step.worst_constant",
)


@result(symbols.epsilon, ALPHA, source=lecture("Eq. 10"), status="estimate", errata=[SYMMETRIC], limits={0: 1, oo: 0})
def epsilon(d: Derivation) -> sympy.Expr:
    """Largest generalization error in the version space: exact up to alpha = 2, and an upper estimate beyond."""
    condition = d.use(last_student(teacher=True)).subs(kappa, 0)
    shortfall = max(condition.atoms(Average), key=sympy.count_ops)
    radial, angular = (r**3 * exp(-(r**2) / 2), (r, 0, oo)), (sin(psi) ** 2 / pi, (psi, 0, theta))
    text = (
        r"A student with no training error has $\kappa = 0$. With $R = \cos\theta$, the double average $F$ then runs "
        r"over the two wedges of angle $\theta$ in which student and teacher disagree, and in polar coordinates the "
        r"student's field is $r \sin\psi$."
    )
    polar = d.lemma("worst_student.wedge_integral", text, F, Integral(Integral(*radial) * angular[0], angular[1]))
    wedges = d.step("Both integrals are elementary.", F, sympy.expand(pi * polar.doit()) / pi)
    (load,) = sympy.solve(condition.xreplace({shortfall: F}), alpha)
    load = load.subs(R**2, 1 - sin(theta) ** 2).subs(F, wedges)
    d.solve(r"So $1 - R^2 = \alpha F$ gives the widest angle at which a student is left.", alpha, load, theta, (0, pi))
    d.valid_if(alpha <= curves.CONVEX, _UNSTABLE)
    return d.use(angle_law())


@core.expansion(epsilon)
def _series(at: sympy.Expr, terms: int, alpha: sympy.Symbol) -> sympy.Expr | None:
    if at not in (0, oo):
        return None

    def curve(order: int) -> tuple[PowerSeries, PowerSeries]:
        angle = {theta: PowerSeries.of({1: 1} if at == oo else {0: pi, 1: -1}, order + 3)}
        return core.expand(epsilon.equations[alpha], angle, order + 3), core.expand(theta / pi, angle, order + 3)

    return core.parametric_series(curve, alpha, terms)


def _epsilon(d: Derivation) -> sympy.Expr:
    """Largest generalization error, with one step: exact up to alpha = 2, and an upper estimate beyond."""
    d.use(found := extrema.worst_student().d)
    error = d.use(angle_law())
    d.summary = [d[-1], *found.summary]
    d.say(
        r"Up to $\alpha = 2$ the infimum is the symmetric value, which is exact. Beyond, further steps can only lower "
        "the minimum, so this is an upper estimate."
    )
    return error


def _constant(d: Derivation) -> sympy.Expr:
    """The limit of alpha times the largest error, with one step: an upper estimate, in place of the symmetric 3/2."""
    constant, d.summary = d.use(extrema.constant().d), extrema.constant().d.summary
    d.say("Further steps can only lower the minimum, so this is an upper estimate.")
    return constant


one_step = core.Group(
    "The worst student with one step of replica symmetry breaking.",
    epsilon=solved(_epsilon, symbols.epsilon, LOAD, method=worst_error(epsilon), source=lecture("Eq. 10")),
    constant=solved(_constant, extrema.CONSTANT, method=WORST_CONSTANT, source=lecture("Eq. 10"), errata=[SYMMETRIC]),
)

core.publish(globals(), keywords={"*": "worst case"})
