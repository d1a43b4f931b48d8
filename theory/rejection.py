"""Rejection: a perceptron declines the patterns closest to its decision boundary."""

import sympy
from sympy import Integral, Piecewise, exp, oo, pi, sqrt

from . import core
from .core import Argument, Derivation, H, our_reading, phi, result, symbols
from .special.gaussian_tail import signed_moment

overlap, rate = symbols.Label("overlap", "R", real=True), symbols.Label("rate", "r", positive=True)
h, b = sympy.symbols("h b", positive=True)
c = sympy.Symbol("c", real=True)
OVERLAP, RATE = Argument(overlap, -1, 1), Argument(rate, 0, 1, "[)")


@result(symbols.epsilon, OVERLAP, RATE, max_digits=300, source=our_reading("section 2.6"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """The error among the answers of a student that rejects a share `rate` of the questions."""
    text = r"The student's field $h$ is standard normal, and it declines if $|h| < b$. That rejects the share"
    declined = d.step(text, rate, signed_moment(0, b))
    d.define("A given share therefore needs the threshold", b, sympy.solve(declined - rate, b, check=False)[0])
    text = (
        r"At the overlap $R$, the teacher's field has the mean $Rh$ and the variance $1 - R^2$. For $h > 0$ it is "
        r"negative with the chance $H(ch)$, where"
    )
    d.define(text, c, overlap / sqrt(1 - overlap**2), lemma="rejection.hebb_students")
    wrong = 2 * Integral(phi(h) * H(c * h), (h, b, oo))
    text = "The error is the share of wrong answers among all answers, and both signs of $h$ give the same."
    return d.lemma("rejection.polar_form", text, symbols.epsilon, wrong / (1 - rate))


@core.stable_form(epsilon)
def _in_polar_form() -> sympy.Expr:
    """Owen's integral has no narrow peak. A student and its opposite have errors that add up to 1."""
    y = sympy.Symbol("y", positive=True)
    scale = 1 / (1 / sqrt(1 + c**2) + b + b**2 * abs(c))
    step = scale * y
    integrand = exp(-(b**2) * step * (step + 2 * abs(c)) / 2) * scale / (1 + (abs(c) + step) ** 2)
    lesser = exp(-(b**2) * (1 + c**2) / 2) * Integral(integrand, (y, 0, oo)) / (pi * (1 - rate))
    return Piecewise((lesser, overlap > 0), (1 - lesser, True))


@core.special_values(epsilon)
def _plain_cases(overlap: sympy.Expr, rate: sympy.Expr) -> sympy.Expr | None:
    return sympy.acos(overlap) / pi if rate == 0 or overlap in (-1, 0, 1) else None


core.publish(globals(), keywords={"*": "reject option, abstention, special effects"})
