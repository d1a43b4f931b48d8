"""A modest teacher declines to answer where its own field is smaller than kappa.

The student learns by the Hebb rule from the answers, and alpha counts all the questions asked.
"""

import sympy
from sympy import Integral, oo, sqrt

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, H, alpha, our_reading, phi, result, symbols, t

kappa, G = sympy.symbols("kappa G", positive=True)
KAPPA = Argument(kappa, 0, oo, "[)")
SOURCE = our_reading("section 2.6")


@result(G, KAPPA, source=SOURCE, status="exact")
def gain(d: Derivation) -> sympy.Expr:
    """How many questions to an ordinary teacher one question to a modest teacher is worth."""
    answered, signal = (Integral(2 * t**k * phi(t), (t, kappa, oo)).doit() for k in (0, 1))
    answered = sympy.expand(answered.subs(sympy.erf(kappa / sqrt(2)), 1 - 2 * H(kappa)))
    text = r"The teacher answers if its field $t$ has $|t| > \kappa$, which has the chance"
    answered = d.step(text, sympy.Symbol("P"), answered)
    signal = d.step(r"Each answer adds $|t|$ along the teacher; per question that is", sympy.Symbol("S"), signal)
    text = r"Each answer adds the same noise across it, so the angle depends on $\alpha S^2/P$ alone."
    return d.lemma("modest.hebb_students", text, G, signal**2 / answered / Average(abs(t), t).doit() ** 2)


@result(symbols.epsilon, ALPHA, KAPPA, source=SOURCE, status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb student of a modest teacher, on all patterns."""
    ordinary, factor = d.use(hebb.epsilon), d.use(gain)
    return d.step(r"Replace $\alpha$ by $G \alpha$.", symbols.epsilon, ordinary.subs(alpha, alpha * factor))


@result(kappa, source=SOURCE, status="exact")
def _best_kappa(d: Derivation) -> sympy.Expr:
    """The modesty at which a teacher's Hebb student learns fastest."""
    factor = d.use(gain)
    slope = sympy.expand(factor.diff(kappa) / factor)
    return d.solve(r"At the maximum $d \ln G/d\kappa$ vanishes.", 0, slope, kappa, (0, oo))


@result(G, source=SOURCE, status="exact")
def _best_gain(d: Derivation) -> sympy.Expr:
    """The largest gain from a modest teacher."""
    d.use(_best_kappa)
    return d.use(gain)


best = core.Group("The most helpful modesty.", kappa=_best_kappa, gain=_best_gain)

core.publish(globals())
