"""Dilution: some weights of a Hebb student are cut after training.

A share `density` of the teacher's weights is Gaussian, and the rest are zero. The Hebb rule finds each
weight on its own, so retraining the weights that are kept changes nothing.
"""

import sympy
from sympy import acos, oo, sqrt

from . import core, hebb
from .core import Argument, Average, Derivation, H, Label, R, alpha, lecture, our_reading, result, symbols, t, z
from .special.angle import error_at
from .special.gaussian_tail import tail_moment
from .special.hebb_student import T, one_weight

kept, density = Label("kept", "f", positive=True), Label("density", "s", positive=True)
b, c, v, x = sympy.symbols("b c v x", positive=True)
W = sympy.Function("W")
LOAD, KEPT, DENSITY = Argument(alpha, 0, oo, "[)"), Argument(kept, 0, 1, "(]"), Argument(density, 0, 1, "(]", default=1)
SOURCE = our_reading("section 2.6")
_CUT = "dilution.cut_weights"

BENEFIT = core.Erratum(
    lecture("section 2.6"),
    "dilution typically lowers the error",
    "for the Hebb rule it does so only if the teacher is sparse",
    "At alpha = 2, cutting half the weights takes 0.231 to 0.244, or to 0.225 if the teacher is 90% zeros.",
    claim=_CUT,
)


@result(symbols.epsilon, LOAD, KEPT, DENSITY, max_digits=300, source=SOURCE, status="exact", errata=[BENEFIT])
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of a Hebb student that keeps only its largest weights, a share `kept` of them."""
    own = t / sqrt(density)
    weight = one_weight(d, _CUT).subs(T, own)
    text = (
        r"A share $s$ of the $T_i$ is Gaussian with variance $1/s$, and the rest are zero. In these units the "
        r"student's weights have variance 1 where $T_i$ is zero, and elsewhere"
    )
    d.define(text, v, Average(Average(weight**2, t), z).doit())
    share = 2 * density * H(b / sqrt(v)) + 2 * (1 - density) * H(b)
    d.solve(r"Weights smaller than $b$ are cut, which keeps the share", kept, share, b, (0, oo), lemma=_CUT)
    text = r"Of the variance of a standard normal weight, the part that lies beyond $\pm x$ is"
    d.define(text, W(x), sympy.expand(2 * tail_moment(2, x)))
    squares = density * v * W(b / sqrt(v)), (1 - density) * W(b)
    text = r"Where $T_i$ is not zero, its mean at a given weight of the student is that weight times"
    slope = d.step(text, c, Average(Average(own * weight, t), z).doit() / v)
    text = r"Each such weight that is kept adds $c$ times its square to $\mathbf{J}\cdot\mathbf{T}$, so the overlap is"
    after = d.lemma(_CUT, text, R, slope * squares[0] / sqrt(sum(squares)))
    return error_at(d, acos(after))


@core.special_values(epsilon)
def _nothing_to_cut(alpha: sympy.Expr, kept: sympy.Expr, density: sympy.Expr) -> sympy.Expr | None:
    if alpha == 0:
        return sympy.S.Half
    return hebb.epsilon.expr.subs(symbols.alpha, alpha) if kept == 1 else None


@result(symbols.epsilon, Argument(alpha), KEPT, source=SOURCE, status="exact")
def random_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of a Hebb student that keeps a random share `kept` of its weights."""
    cosine = d.use(hebb.overlap)
    text = r"A random cut that keeps the share $f$ multiplies $\mathbf{J}\cdot\mathbf{T}$ and $|\mathbf{J}|^2$ by $f$."
    after = d.lemma("dilution.random_cuts", text, R, kept * cosine / sqrt(kept))
    return error_at(d, acos(after))


core.publish(globals(), keywords={"*": "Hebbian, pruning, diluted, special effects"})
