"""The projection, or pseudo-inverse, rule (named in Van den Broeck 1994, section 2.4).

The student fits the labels by least squares, and is the shortest of those that fit equally well.
"""

import sympy
from sympy import Piecewise, atan, oo, sqrt

from . import core
from .core import ALPHA, Average, Derivation, alpha, our_reading, result, symbols, t, theta
from .special.angle import angle_law

m, v, E = sympy.symbols("m v E", positive=True)
s = sympy.Symbol("s", real=True)


@result(symbols.epsilon, ALPHA, source=our_reading("section 2.4"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the projection rule, which overfits to a pure guess at alpha = 1."""
    square = d.step(
        r"Give the student a component $m$ along the teacher, and squared length $v$ across. "
        r"On a fresh example its mean square error is",
        E,
        Average(Average((1 - m * abs(t) - sqrt(v) * s) ** 2, s).doit(), t).doit(),
    )
    residual = d.lemma(
        "pseudo_inverse.least_residual",
        r"The best choice of the direction across shortens the vector of residuals, over $\sqrt n$, to",
        sympy.Symbol("r"),
        sympy.Max(sqrt(alpha * E) - sqrt(v), 0),
    )
    gain = residual.replace(sympy.Max, sympy.Add)
    (perfect,) = sympy.solve(gain, E)
    (fitting,) = sympy.solve(square - perfect, v)
    (shortest,) = sympy.solve(sympy.factor((m**2 + fitting).diff(m)), m)
    below = d.step(
        r"For $\alpha < 1$ the fit is perfect, $\alpha E = v$. The shortest such student has",
        v / m**2,
        sympy.factor((fitting / m**2).subs(m, shortest)),
    )
    (best,) = sympy.solve(square.diff(m), m)
    (balance,) = sympy.solve(gain.diff(E) * square.diff(v) + gain.diff(v), E)
    (spread,) = sympy.solve(square.subs(m, best) - balance, v)
    above = d.step(r"For $\alpha > 1$ the least residual has", v / m**2, sympy.factor(spread / best**2))
    law = d.use(angle_law())
    errors = [law.subs(theta, atan(sqrt(ratio))) for ratio in (below, above)]
    text = r"The ratio $v/m^2$ is $\tan^2\theta$."
    return d.step(text, symbols.epsilon, Piecewise((errors[0], alpha < 1), (errors[1], True)))


@core.special_values(epsilon)
def _guessing_and_knowing(alpha: sympy.Expr) -> sympy.Expr | None:
    return {0: sympy.S.Half, 1: sympy.S.Half, oo: sympy.S.Zero}.get(alpha)  # the ratio diverges, or vanishes


core.publish(globals())
