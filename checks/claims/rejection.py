"""Rejection against real perceptrons that decline real questions."""

import sympy

from theory import H, hebb, rejection
from theory.core import phi

from ..judging import Agreement, Equality, Identity, Lab, digits, simulation, symbolic
from ._effects import hebb_limit
from ._printed import as_printed, printed


@digits(rejection.epsilon)
def polar_form(lab: Lab) -> Agreement:
    """The value equals the derived integral over the student's field, by mpmath's own quadrature."""
    ctx = lab.context()

    def direct(overlap: str, rate: str) -> object:
        c, b = 1 / ctx.tan(ctx.acos(overlap)), ctx.sqrt(2) * ctx.erfinv(rate)
        return 2 * ctx.quad(lambda h: ctx.npdf(h) * ctx.ncdf(-c * h), [b, b + 3, ctx.inf]) / (1 - ctx.mpf(rate))

    points = [("0.8", "0.5"), ("-0.3", "0.1")]
    found = [rejection.epsilon(*x, digits=lab.digits) for x in points]
    found.append(printed(rejection.epsilon, *points[0], digits=lab.digits))
    integrals = [direct(*x) for x in points]
    return Agreement(found, [*integrals, integrals[0]], lab.digits)


@symbolic(rejection.epsilon)
def falls_with_the_rate(lab: Lab) -> Identity:
    """The slope in the threshold b is phi(b)/H(b) times epsilon - H(cb), so rejection lowers the error.

    For at a positive overlap, epsilon is a mean of H(ch) over h > b, and so less than H(cb).
    """
    b, c = rejection.b, rejection.c
    error = rejection.epsilon.derivation.conclusion.subs(rejection.rate, 1 - 2 * H(b))
    wrong = sympy.Dummy()
    sides = error.diff(b), phi(b) / H(b) * (error - H(c * b))
    return Identity(*(side.xreplace(dict.fromkeys(error.atoms(sympy.Integral), wrong)) for side in sides))


@simulation(rejection.epsilon)
def hebb_students(lab: Lab) -> Equality:
    """Real Hebb students that decline two questions in five."""
    found = hebb_limit(lab, "rejection", [16, 32, 80], 900, rate=0.4, alpha=0.5)
    return Equality(rejection.epsilon(hebb.overlap(0.5), 0.4), found)


@digits(rejection.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no rejection, or an overlap of 0 or +-1, the error is the limit of its printed formula."""
    points = [("1/2", 0), (0, "1/2"), ((1, "0.999"), "1/2"), ((-1, "-0.999"), "1/2")]
    return as_printed(*((rejection.epsilon, point) for point in points))
