"""Clipped Hebb learning (named in Van den Broeck 1994, section 2.4): each weight is the sign of the Hebb weight."""

import sympy
from sympy import acos, asin, oo, pi, sqrt

from . import core, hebb
from .core import ALPHA, Average, Derivation, H, PowerSeries, R, our_reading, phi, result, symbols, t
from .special.angle import error_at

a = sympy.Symbol("a", positive=True)
T = sympy.Symbol("T", real=True)
SOURCE = our_reading("section 2.4")


def _mean_weight(d: Derivation) -> sympy.Expr:
    """The mean of a clipped weight, given the teacher's weight T."""
    cosine = d.use(hebb.overlap)
    text = "So each Hebb weight is, up to scale, standard normal noise plus the teacher's weight $T$ times"
    d.define(text, a, 1 / sqrt(sympy.expand(1 / cosine**2 - 1)), lemma="clipped_hebb.ising_teacher")
    return d.lemma("clipped_hebb.error_function", "Its sign has the mean", sympy.Function("m")(T), 1 - 2 * H(a * T))


@result(symbols.epsilon, ALPHA, source=SOURCE, status="exact", limits={oo: 0})
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the clipped Hebb rule, from a teacher with weights +-1."""
    cosine = d.step(r"Both signs of $T$ give the same overlap.", R, _mean_weight(d).subs(T, 1))
    return error_at(d, 2 * asin(sqrt((1 - cosine) / 2)), r"Insert $\theta = \arccos R$, written with the half angle.")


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
    cosine = Average(core.by_parts(t * mean, t), t).doit()
    cosine = d.step("Average $T m(T)$ over a standard normal $T$, by parts.", R, cosine)
    return error_at(d, acos(cosine))


core.publish(globals())
