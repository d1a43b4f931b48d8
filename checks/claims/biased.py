"""Biased patterns against real Hebb students."""

import sympy
from sympy import oo

from theory import alpha, biased

from ..judging import Agreement, Equality, Lab, digits, simulation
from ._effects import hebb_limit
from ._printed import FAR, NEAR, as_printed


@digits(biased.epsilon)
def plackett_form(lab: Lab) -> Agreement:
    """The value, an integral over the angle, equals the derived average over the teacher's field."""
    point = {alpha: 5, biased.bias: sympy.Rational(3, 2), biased.alignment: -sympy.S.Half}
    direct = biased.epsilon.expr.subs(point).evalf(lab.digits + 2)
    return Agreement(biased.epsilon(*point.values(), digits=lab.digits), direct, lab.digits)


@simulation(biased.epsilon)
def hebb_students(lab: Lab) -> Equality:
    """Real Hebb students, trained and tested on patterns with a bias of length 2."""
    found = hebb_limit(lab, "biased", [20, 40, 80], 400, bias=2, alignment=0.3, alpha=2)
    return Equality(biased.epsilon(2, 2, 0.3), found)


@digits(biased.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no bias, no alignment, no examples or endless ones, the error is the limit of its printed formula."""
    points = [(2, 0, "1/2"), (2, 1, 0), ((0, NEAR), 1, "1/2"), ((oo, FAR), 1, 1)]
    return as_printed(*((biased.epsilon, point) for point in points))
