"""Hebb learning from biased patterns: a fixed vector of length `bias`, plus standard Gaussian noise.

`alignment` is the cosine between that vector and the teacher.
"""

import sympy
from sympy import Integral, Piecewise, atan, cos, exp, oo, pi, sin, sqrt

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, H, Label, alpha, our_reading, phi, result, symbols, t
from .special.gaussian_tail import signed_moment

bias, alignment = Label("bias", "b", positive=True), Label("alignment", "c", real=True)
m, u, w, s = sympy.symbols("m u w s", real=True)
ALONG, OFFSET = u * m + w, u * bias**2 + w * m  # the student times the teacher, and times the bias vector
BIAS, ALIGNMENT = Argument(bias, 0, 30), Argument(alignment, -1, 1)


@result(symbols.epsilon, ALPHA, BIAS, ALIGNMENT, max_digits=300, source=our_reading("section 2.6"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb rule, trained and tested on biased patterns."""
    text = (
        r"A pattern is a bias vector of length $b$, at the cosine $c$ to the teacher, plus standard normal noise. "
        r"So the teacher's field is $m + t$, with $t$ standard normal and"
    )
    d.define(text, m, bias * alignment)
    text = (
        r"The mean of label times pattern is $u$ times the bias vector plus $w$ times the unit teacher, where $u$ is "
        r"the mean of $\operatorname{sgn}(m + t)$ and $w$ that of $t \operatorname{sgn}(m + t)$."
    )
    d.define(text, u, signed_moment(0, m))
    d.define(text, w, signed_moment(1, m))
    text = (
        r"The Hebb student, over the number of examples, is that mean plus noise of squared length $1/\alpha$. "
        r"Its part across the teacher has the length"
    )
    d.define(text, s, sqrt(u**2 * bias**2 * (1 - alignment**2) + 1 / alpha), lemma="biased.hebb_students")
    text = r"Given $t$, the student's field is Gaussian with the spread $s$, and in that unit it has the mean"
    field = d.define(text, sympy.Function("h")(t), (OFFSET + ALONG * t) / s)
    wrong = Average(Piecewise((H(field), t > -m), (H(-field), True)), t)
    text = r"The student errs if the sign of its field is not that of $m + t$."
    return d.lemma("biased.plackett_form", text, symbols.epsilon, wrong)


@core.stable_form(epsilon)
def _by_plackett() -> sympy.Expr:
    """The chance at perfect correlation, plus the integral of its slope over the angle: all of one sign."""
    x = sympy.Symbol("x", positive=True)
    k, angle = OFFSET / sqrt(ALONG**2 + s**2), atan(s / ALONG)
    slope = exp(-((m - k) ** 2) / (2 * sin(angle * x) ** 2) - m * k / (1 + cos(angle * x)))
    between = abs(k - m) * phi(m + (k - m) * x)  # as a difference of two tails it would cancel
    return Integral(between + angle / pi * slope, (x, 0, 1))


@core.special_values(epsilon)
def _ends(alpha: sympy.Expr, bias: sympy.Expr, alignment: sympy.Expr) -> sympy.Expr | None:
    if bias == 0 or alignment == 0:
        return hebb.epsilon.expr.subs(symbols.alpha, alpha)  # the labels average the bias away
    if alpha == oo and alignment in (-1, 1):
        return sympy.S.Zero  # the mean points along the teacher
    return sympy.S.Half if alpha == 0 else None


core.publish(globals(), keywords={"*": "Hebbian, special effects"})
