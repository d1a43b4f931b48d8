"""Hebb learning from correlated patterns: Gaussian with any covariance, for a random teacher.

Only the first three moments of the covariance's eigenvalues matter: m1, m2 and m3.
"""

import sympy
from sympy import acos, oo, sign, sqrt

from . import core
from .core import ALPHA, Argument, Average, Derivation, R, alpha, our_reading, result, symbols, t, z
from .special.angle import error_at

MOMENTS = m1, m2, m3 = sympy.symbols("m1:4", positive=True)
eigenvalue, a = sympy.symbols("lambda a", positive=True)
T = sympy.Symbol("T", real=True)
SPECTRUM = [Argument(moment, 0, oo, "()") for moment in MOMENTS]


@result(symbols.epsilon, ALPHA, *SPECTRUM, source=our_reading("section 2.6"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb rule on patterns whose covariance has the spectral moments m1, m2 and m3."""
    d.require(
        (m2 >= m1**2) & (m1 * m3 >= m2**2), "no spectrum has these moments: it needs m2 >= m1^2 and m1 m3 >= m2^2"
    )
    text = (
        r"Let $m_k$ be the mean of $\lambda^k$ over the eigenvalues $\lambda$ of the covariance. The teacher's field "
        r"has the variance $m_1$, so the mean of label times field, over that variance, is"
    )
    d.define(text, a, Average(t * sign(t), t).doit() / sqrt(m1))
    J = d.lemma(
        "correlated.student_weights",
        r"Along an eigenvector on which the teacher has the weight $T$, the Hebb student has a signal plus a "
        r"multiple of standard normal noise $z$.",
        sympy.Symbol("J"),
        a * eigenvalue * T + sqrt(eigenvalue / alpha) * z,
    )

    def covariance(x: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
        mean = sympy.Poly(Average(Average(eigenvalue * x * y, T), z).doit(), eigenvalue)
        return sympy.Add(*(c * MOMENTS[k - 1] for (k,), c in mean.terms()))

    inverse_square = sympy.expand(d.unfolded(covariance(J, J) * covariance(T, T) / covariance(J, T) ** 2))
    text = "Summed over the eigenvalues, the two fields are correlated like those of perceptrons with the overlap"
    correlation = d.step(text, R, 1 / sqrt(inverse_square))
    return error_at(d, acos(correlation))


core.publish(globals(), keywords={"*": "Hebbian, special effects"})
