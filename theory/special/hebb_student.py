"""The signal and the noise of a Hebb student, from which several subjects start."""

import sympy
from sympy import sign, sqrt

from ..core import Average, Derivation, Label, alpha, t, z

n, p, a = sympy.symbols("n p a", positive=True)
T = Label("T_i", "T_i", real=True)
SIGNAL = Label("J.T", r"\mathbf{J}\cdot\mathbf{T}", positive=True)
NOISE = Label("|J across|", r"|\mathbf{J}_\perp|", positive=True)
_NOISE_SQUARED = Label("|J across|^2", r"|\mathbf{J}_\perp|^2")
_STUDENT = Label("J", r"\mathbf{J}")
_RULE = Label(
    "sum of xi sgn(T.xi)",
    r"\sum_{\mu=1}^{p} \boldsymbol{\xi}^\mu \operatorname{sgn}(\mathbf{T}\cdot\boldsymbol{\xi}^\mu)",
)


def signal_and_noise(d: Derivation) -> dict[sympy.Expr, sympy.Expr]:
    """The student's component along the teacher, and its length across, to leading order in n and p."""
    text = (
        r"The Hebb student adds up $p = \alpha n$ patterns $\boldsymbol{\xi}^\mu$ of $n$ standard normal components, "
        r"each times the label that the unit teacher $\mathbf{T}$ gives it."
    )
    d.state(text, _STUDENT, _RULE)
    text = r"A pattern with the component $t$ along the teacher adds $|t|$ in that direction. The sum is the signal."
    signal = d.step(text, SIGNAL, p * Average(t * sign(t), t).doit())
    text = (
        r"In each of the $n - 1$ directions across the teacher the examples add independent terms of zero mean and "
        r"unit variance. They make the noise $\mathbf{J}_\perp$, and both sums self-average at large $n$."
    )
    variance = Average(Average((z * sign(t)) ** 2, z), t).doit()
    return {SIGNAL: signal, NOISE: sqrt(d.step(text, _NOISE_SQUARED, n * p * variance, "~"))}


def at_load(expr: sympy.Expr, parts: dict[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """A ratio of signal and noise, in terms of alpha."""
    return expr.xreplace(parts).subs(p, alpha * n)


def signal_to_noise(d: Derivation) -> sympy.Expr:
    ratio = at_load(SIGNAL / NOISE, signal_and_noise(d))
    return d.define(r"The ratio of signal to noise, $\mathbf{J}\cdot\mathbf{T}/|\mathbf{J}_\perp|$, is", a, ratio)


def one_weight(d: Derivation, claim: str) -> sympy.Expr:
    """A weight in units of its noise z, given the teacher's weight T. `claim` checks that it is Gaussian."""
    ratio = signal_to_noise(d)
    text = (
        r"Scale the teacher's weights $T_i$ to a unit mean square. A weight of the student then holds its share of "
        r"the signal, and standard normal noise $z$."
    )
    return d.lemma(claim, text, Label("J_i", "J_i") / sqrt(p), ratio * T + z)
