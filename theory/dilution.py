"""Dilution: some weights of a Hebb student are cut after training.

A share `density` of the teacher's weights is Gaussian, and the rest are zero. The Hebb rule finds each
weight on its own, so retraining the weights that are kept changes nothing.
"""

import sympy
from sympy import Integral, acos, oo, sqrt

from . import core, hebb
from .core import Argument, Average, Derivation, H, Label, R, alpha, lecture, our_reading, phi, result, symbols, t, z
from .special.angle import error_at

kept, density = Label("kept", "f", positive=True), Label("density", "s", positive=True)
a, b, c, v, x = sympy.symbols("a b c v x", positive=True)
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
    cosine = d.use(hebb.overlap)
    text = r"So a Hebb weight is $a T_i$ plus unit Gaussian noise, if the $T_i$ have unit mean square."
    d.define(text, a, sqrt(sympy.factor(cosine**2 / (1 - cosine**2))), lemma=_CUT)
    own = t / sqrt(density)
    variance = Average(Average((a * own + z) ** 2, t), z).doit()
    d.define(r"Where $T_i$ is not zero, the Hebb weight is Gaussian with variance", v, variance)
    tail = Integral(2 * t**2 * phi(t), (t, x, oo)).doit().subs(sympy.erf(x / sqrt(2)), 1 - 2 * H(x))
    d.define(r"The part of the mean of $t^2$ that lies beyond $\pm x$ is", W(x), sympy.expand(tail))
    share = 2 * density * H(b / sqrt(v)) + 2 * (1 - density) * H(b)
    d.solve(r"Weights smaller than $b$ are cut.", kept, share, b, (0, oo), lemma=_CUT)
    squares = density * v * W(b / sqrt(v)), (1 - density) * W(b)
    text = r"Given a weight $J_i$ where $T_i$ is not zero, the mean of $T_i$ is $J_i$ times"
    slope = d.step(text, c, Average(Average(own * (a * own + z), t), z).doit() / v)
    after = d.lemma(_CUT, "Sum over the weights that are kept.", R, slope * squares[0] / sqrt(sum(squares)))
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
    text = r"A random cut leaves the share $f$ of both $\mathbf{J}\cdot\mathbf{T}$ and $|\mathbf{J}|^2$."
    after = d.lemma("dilution.random_cuts", text, R, kept * cosine / sqrt(kept))
    return error_at(d, acos(after))


core.publish(globals())
