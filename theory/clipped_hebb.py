"""Clipped Hebb learning (named in Van den Broeck 1994, section 2.4): each weight is the sign of the Hebb weight."""

import sympy
from sympy import acos, asin, oo, pi, sqrt

from . import core
from .core import ALPHA, Average, Derivation, H, PowerSeries, R, our_reading, phi, result, symbols, t, z
from .special.angle import error_at
from .special.hebb_student import T, a, one_weight

SOURCE = our_reading("section 2.4")


def _mean_weight(d: Derivation) -> sympy.Expr:
    """The mean of a clipped weight, given the teacher's weight T."""
    signal = one_weight(d, "clipped_hebb.ising_teacher").subs(z, 0)
    text = "Clipping keeps only its sign, which is wrong if the noise outweighs the signal. So the sign has the mean"
    return d.lemma("clipped_hebb.error_function", text, sympy.Function("m")(T), 1 - 2 * H(signal))


@result(symbols.epsilon, ALPHA, source=SOURCE, status="exact", limits={oo: 0})
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the clipped Hebb rule, from a teacher with weights +-1."""
    text = r"The overlap is the mean of $T_i\, m(T_i)$, which is the same for $T_i = 1$ and $T_i = -1$."
    cosine = d.step(text, R, _mean_weight(d).subs(T, 1))
    text = r"The overlap is $R = \cos\theta = 1 - 2\sin^2(\theta/2)$, so the generalization error is"
    return error_at(d, 2 * asin(sqrt((1 - cosine) / 2)), text)


@core.expansion(epsilon)
def _exponential_decay(at: sympy.Expr, terms: int, alpha: sympy.Symbol) -> sympy.Expr | None:
    """The arcsine is linear up to exponentially smaller terms, and H has its asymptotic series."""
    if at != oo:
        return None

    def mills_root(order: int) -> PowerSeries:
        return PowerSeries.of({k: (-1) ** k * sympy.factorial2(2 * k - 1) for k in range(order)}, order) ** sympy.S.Half

    parts = sympy.Add.make_args(core.leading_terms(mills_root, a**-2, terms))
    return sympy.Add(*(epsilon.derivation.unfolded(2 / pi * sqrt(phi(a) / a) * part) for part in parts))


@result(symbols.epsilon, ALPHA, source=SOURCE, status="exact")
def gaussian_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the clipped Hebb rule from a Gaussian teacher, which signs cannot match."""
    mean = _mean_weight(d).subs(T, t)
    cosine = d.step(
        r"The overlap is the mean of $T_i\, m(T_i)$ over a standard normal weight.", R, Average(t * mean, t)
    )
    closed = cosine.replace(Average, lambda f, t: Average(core.by_parts(f, t), t)).doit()
    cosine = d.step("Integration by parts leaves a Gaussian integral.", R, closed)
    return error_at(d, acos(cosine))


core.publish(globals(), keywords={"*": "Hebbian, clipping, binary weights"})
