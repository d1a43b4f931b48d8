"""Hebb learning from a teacher perceptron (Van den Broeck 1994, sections 2.2 and 2.3).

The student is the sum of the patterns, each times its label.
"""

import sympy
from sympy import Integral, acos, exp, oo, pi, sqrt

from . import core
from .core import ALPHA, Average, Derivation, H, Label, PowerSeries, R, alpha, lecture, phi, result, symbols, t, z
from .special.angle import error_at
from .special.balance import solve_balance
from .special.hebb_student import NOISE, SIGNAL, a, at_load, n, signal_and_noise

b, NU = sympy.symbols("b nu", positive=True)
J_SQUARED = Label("|J|^2", r"|\mathbf{J}|^2")
_SLOPE = Label("dnu/dalpha", r"\frac{d\nu}{d\alpha}")

LENGTH = core.Erratum(
    lecture("Eq. 7"),
    "|J| = np + 2p^2/pi",
    "|J|^2 = np + 2p^2/pi",
    "The right side is the squared length.",
    claim="hebb.squared_length",
)


@result(R, ALPHA, source=lecture("Eq. 5-7"), status="exact", errata=[LENGTH])
def overlap(d: Derivation) -> sympy.Expr:
    """Cosine of the angle between the Hebb student and the teacher."""
    parts = signal_and_noise(d)
    text = "Signal and noise are orthogonal, so their squares add."
    length = d.step(text, J_SQUARED, (SIGNAL**2 + NOISE**2).xreplace(parts), "~")
    text = r"The overlap is the signal over the length, $\mathbf{J}\cdot\mathbf{T}/|\mathbf{J}|$."
    return d.step(text, R, 1 / sqrt(sympy.expand(at_load(length / SIGNAL**2, parts))))


@result(symbols.epsilon, ALPHA, source=lecture("Eq. 4"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb rule."""
    return error_at(d, acos(d.use(overlap)))


@result(NU, ALPHA, source=lecture("Eq. 4"), status="exact", limits={0: 0, oo: 0})  # a or b diverges, and H vanishes
def nu(d: Derivation) -> sympy.Expr:
    """Training error of the Hebb rule."""
    parts = signal_and_noise(d)
    text = (
        r"On a training pattern, label times field has three parts: the signal, the pattern's own term "
        r"$|\boldsymbol{\xi}|^2 \simeq n$, and the noise of the other patterns, in which $z$ is standard normal."
    )
    field = d.step(text, sympy.Symbol("h"), SIGNAL * abs(t) + n + NOISE * z)
    noise, own = field.diff(z), field.subs({t: 0, z: 0})
    text = r"In units of the noise it is $a|t| + b + z$, with"
    d.define(text, a, at_load(field.coeff(abs(t)) / noise, parts))
    d.define(text, b, at_load(own / noise, parts))
    text = "The pattern is misclassified if the noise outweighs the other two, so the training error is"
    return d.lemma("hebb.printed_training_error", text, NU, Average(H(a * abs(t) + b), t))


@core.stable_form(nu)
def _as_owen_integral() -> sympy.Expr:
    """The same wedge of the Gaussian plane in polar form: no erfc, and no narrow peak at any alpha."""
    y = sympy.Symbol("y", positive=True)
    scale = sqrt(1 + a**2) / (1 + b)
    slope = a + scale * y
    integrand = exp(-(b**2) * scale * y * (a + slope) / (2 * (1 + a**2))) * scale / (1 + slope**2)
    return exp(-(b**2) / 2) / pi * Integral(integrand, (y, 0, oo))


@core.expansion(nu)
def _nu_series(at: sympy.Expr, terms: int, alpha: sympy.Symbol) -> sympy.Expr | None:
    """By parts, nu is twice the integral of phi(y + b) (1/2 - H(y/a)) over y > 0."""
    unfolded = nu.derivation.unfolded
    if at == oo:
        swapped = unfolded(Average(exp(-b * abs(t) - b**2 / 2) * (H(0) - H(abs(t) / a)), t))
        small = 1 / sqrt(alpha)
        return core.leading_terms(lambda k: core.expand(swapped, {alpha: PowerSeries.of({-2: 1}, k)}, k), small, terms)
    if at == 0:  # Watson's lemma; ab stays constant, and rate = 1 at the end
        rate, c = sympy.symbols("rate c", positive=True)
        transform, series = exp((rate * c) ** 2 / 2) * H(rate * c) / rate, sympy.S.Zero
        for k in range(terms):
            moment = transform.subs({rate: 1, c: unfolded(a * b)}) / ((-2) ** k * sympy.factorial(k))
            series += unfolded(2 * phi(b) * sympy.factor(moment) / b ** (2 * k + 1))
            transform = sympy.expand(sympy.expand(transform.diff(rate)).diff(rate))
        return series
    return None


@result(alpha, max_digits=300, source=lecture("Fig. 3a"), status="exact")
def _peak_alpha(d: Derivation) -> sympy.Expr:
    """Where the training error of the Hebb rule peaks."""
    error, rates = d.use(nu), {}
    text = "With more examples the signal gains on the noise, and a pattern's own term loses."
    for x in (a, b):
        power = alpha * d.unfolded(x).diff(alpha) / d.unfolded(x)
        rates[x] = d.step(text, Label(f"d{x}/dalpha", rf"\frac{{d{x}}}{{d\alpha}}"), power * x / alpha)
    text = "The training error follows both, by the chain rule."
    slope = d.step(text, _SLOPE, sympy.Add(*(error.diff(x) * rate for x, rate in rates.items())))
    return solve_balance(d, "At the maximum the two terms cancel.", slope, alpha, (0, oo), 2 * alpha * sqrt(2 * pi))


@result(NU, max_digits=300, source=lecture("Fig. 3a"), status="exact")
def _peak_nu(d: Derivation) -> sympy.Expr:
    """The largest training error of the Hebb rule."""
    d.use(_peak_alpha)
    return d.step(r"At that $\alpha$ the training error is", NU, d.use(nu))


nu_max = core.Group("The maximum of the training error.", alpha=_peak_alpha, nu=_peak_nu)

core.publish(globals(), aliases={"hebb-rule": "epsilon", "hebbian": "epsilon"}, keywords={"*": "Hebb rule, Hebbian"})
