"""A modest teacher, who declines to answer where its own field is smaller than kappa.

The student learns by the Hebb rule from the answers, and alpha counts all the questions asked.
"""

import sympy
from sympy import oo

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, alpha, our_reading, result, symbols, t
from .special.balance import solve_balance
from .special.gaussian_tail import tail_moment

kappa, G = sympy.symbols("kappa G", positive=True)
KAPPA = Argument(kappa, 0, oo, "[)")
SOURCE = our_reading("section 2.6")


@result(G, KAPPA, source=SOURCE, status="exact")
def gain(d: Derivation) -> sympy.Expr:
    """How many questions to an ordinary teacher one question to a modest teacher is worth."""
    answered, signal = (2 * tail_moment(k, kappa) for k in (0, 1))
    text = r"The teacher answers if its standard normal field $t$ has $|t| > \kappa$, which has the chance"
    answered = d.step(text, sympy.Symbol("P"), answered)
    signal = d.step(
        r"Each answer adds $|t|$ along the teacher, so one question adds on average", sympy.Symbol("S"), signal
    )
    text = (
        r"Each answer adds the same noise across it, so the angle depends on $\alpha S^2/P$ alone. The gain is "
        r"$S^2/P$ over its value at $\kappa = 0$."
    )
    return d.lemma("modest.hebb_students", text, G, signal**2 / answered / Average(abs(t), t).doit() ** 2)


@result(symbols.epsilon, ALPHA, KAPPA, source=SOURCE, status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb student of a modest teacher, on all patterns."""
    ordinary, factor = d.use(hebb.epsilon), d.use(gain)
    text = r"So the student errs as if it had $G \alpha$ examples for each input from an ordinary teacher."
    return d.step(text, symbols.epsilon, ordinary.subs(alpha, alpha * factor))


@result(kappa, source=SOURCE, status="exact")
def _best_kappa(d: Derivation) -> sympy.Expr:
    """The modesty at which a teacher's Hebb student learns fastest."""
    factor = d.use(gain)
    slope = sympy.expand(factor.diff(kappa) / factor)
    return solve_balance(d, r"The gain is largest where $d \ln G/d\kappa$ vanishes.", slope, kappa, (0, oo))


@result(G, source=SOURCE, status="exact")
def _best_gain(d: Derivation) -> sympy.Expr:
    """The largest gain from a modest teacher."""
    d.use(_best_kappa)
    return d.step(r"At that $\kappa$ the gain is", G, d.use(gain))


best = core.Group("The most helpful modesty.", kappa=_best_kappa, gain=_best_gain)

core.publish(globals(), keywords={"*": "Hebbian, special effects"})
