"""Queries: the student asks about random patterns on its own decision boundary, and learns on-line."""

import functools

import sympy
from sympy import acos, asin, cos, exp, oo, pi, sin

from . import core
from .core import ALPHA, Argument, Derivation, alpha, lecture, our_reading, result, symbols, theta
from .dynamics.equations import ANGLE_RATE, best_modulation, derive
from .dynamics.rule import Dynamics, Law
from .dynamics.variables import START_OVERLAP
from .special.angle import error_at

START = Argument(START_OVERLAP, 0, 1, "[)", default=0)
SOURCE = our_reading("section 2.6")

EFFECT = core.Erratum(
    lecture("section 2.6"),
    "queries lower the error, but not dramatically",
    "a factor 2 with Hebb steps, but exp(-alpha/pi) with steps that shrink",
    "The remark holds for steps of fixed size.",
    claim="queries.optimal_steps",
)

hebb = Dynamics(
    "The student adds each query, times its label.",
    lambda d: 1,
    source=SOURCE,
    queries=True,
    law=Law("queries.half_the_error", "The limit of sqrt(alpha) times the error of Hebb steps on queries."),
)


@result(symbols.epsilon, ALPHA, START, source=SOURCE, status="exact", errata=[EFFECT])
def _optimal_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error with queries and steps of the best size, which depends on the student's overlap."""
    derive(d, functools.partial(best_modulation, queries=True), queries=True, drift=sympy.S.Zero, decay=sympy.S.Zero)
    rate = d.step(
        "With these means the length drops out of the equation for the angle.",
        ANGLE_RATE,
        d.equations[ANGLE_RATE].rewrite(cos).simplify(),
    )
    d.equations.clear()
    # With w = sin(theta), the integrand is a power of w.
    w = sympy.Dummy(positive=True)
    slope = (1 / (rate.subs(sympy.tan(theta), sin(theta) / cos(theta)) * cos(theta))).subs(sin(theta), w)
    elapsed = sympy.integrate(slope, w).subs(w, sin(theta))
    text = r"The variables separate, and $\cos\theta = R_0$ at $\alpha = 0$."
    elapsed = d.step(text, alpha, elapsed - elapsed.subs(theta, acos(START_OVERLAP)))
    (sine,) = sympy.solve(elapsed - alpha, sin(theta))
    return error_at(d, asin(sine), r"So $\sin\theta$ falls exponentially, and the generalization error is")


@core.expansion(_optimal_epsilon)
def _in_exponentials(at: sympy.Expr, terms: int, alpha: sympy.Expr, start_overlap: sympy.Expr) -> sympy.Expr | None:
    if at != oo:
        return None
    x = sympy.Dummy("x", positive=True)
    formula = _optimal_epsilon.expr.subs(exp(-alpha / pi), x).subs(START_OVERLAP, start_overlap)
    return formula.series(x, 0, 2 * terms).removeO().subs(x, exp(-alpha / pi))


optimal = core.Group("Queries with steps of the best size.", epsilon=_optimal_epsilon)

core.publish(globals(), keywords={"*": "query learning, active learning"})
