"""The projection, or pseudo-inverse, rule (named in Van den Broeck 1994, section 2.4).

The student fits the labels by least squares, and is the shortest of those that fit equally well.
"""

import sympy
from sympy import Piecewise, atan, oo, sqrt, tan

from . import core
from .core import ALPHA, Average, Derivation, alpha, our_reading, result, symbols, t, theta
from .special.angle import angle_law

m, v, E = sympy.symbols("m v E", positive=True)
s = sympy.Symbol("s", real=True)
_LIMITS = {0: sympy.S.Half, 1: sympy.S.Half, oo: 0}  # the ratio v/m^2 diverges, or vanishes


@result(symbols.epsilon, ALPHA, source=our_reading("section 2.4"), status="exact", limits=_LIMITS)
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the projection rule, which overfits to a pure guess at alpha = 1."""
    text = (
        r"Give the student a component $m$ along the teacher, and squared length $v$ across. On a fresh example the "
        r"mean square difference between its field and the label is"
    )
    square = d.step(text, E, Average(Average((1 - m * abs(t) - sqrt(v) * s) ** 2, s).doit(), t).doit())
    text = (
        r"On the $\alpha n$ examples, the best choice of the direction across shortens the vector of these "
        r"differences, over $\sqrt{n}$, to"
    )
    shortened = sympy.Max(sqrt(alpha * E) - sqrt(v), 0)
    residual = d.lemma("pseudo_inverse.least_residual", text, sympy.Symbol("r"), shortened)
    gain = residual.replace(sympy.Max, sympy.Add)
    (perfect,) = sympy.solve(gain, E)
    (fitting,) = sympy.solve(square - perfect, v)
    (shortest,) = sympy.solve(sympy.factor((m**2 + fitting).diff(m)), m)
    text = (
        r"For $\alpha < 1$ the fit is perfect, $\alpha E = v$. The shortest such student has the least $m^2 + v$, and "
        r"its angle $\theta$ to the teacher has $\tan^2\theta = v/m^2$."
    )
    below = d.step(text, tan(theta) ** 2, sympy.factor((fitting / m**2).subs(m, shortest)))
    (best,) = sympy.solve(square.diff(m), m)
    (balance,) = sympy.solve(gain.diff(E) * square.diff(v) + gain.diff(v), E)
    (spread,) = sympy.solve(square.subs(m, best) - balance, v)
    text = r"For $\alpha > 1$ no fit is perfect, and the student has the $m$ and $v$ of least $r$."
    above = d.step(text, tan(theta) ** 2, sympy.factor(spread / best**2))
    law = d.use(angle_law())
    errors = [law.subs(theta, atan(sqrt(ratio))) for ratio in (below, above)]
    text = "With these two angles the generalization error is"
    return d.step(text, symbols.epsilon, Piecewise((errors[0], alpha < 1), (errors[1], True)))


core.publish(
    globals(),
    aliases={"projection-rule": "epsilon", "pseudoinverse": "epsilon"},
    keywords={"*": "Adaline, least squares, overfitting, double descent"},
)
