"""Hebb learning from a teacher perceptron (Van den Broeck 1994, sections 2.2 and 2.3).

The student is the sum of the patterns, each times its label.
"""

import sympy
from sympy import Integral, acos, exp, oo, pi, sign, sqrt

from . import core
from .core import ALPHA, Average, Derivation, H, Label, PowerSeries, R, alpha, lecture, phi, result, symbols, t
from .special.angle import error_at

n, p, a, b = sympy.symbols("n p a b", positive=True)
s = sympy.Symbol("s", real=True)
NU = sympy.Symbol("nu", positive=True)
J_DOT_T = Label("J.T", r"\mathbf{J}\cdot\mathbf{T}")
J_SQUARED = Label("|J|^2", r"|\mathbf{J}|^2")

LENGTH = core.Erratum(
    lecture("Eq. 7"),
    "|J| = np + 2p^2/pi",
    "|J|^2 = np + 2p^2/pi",
    "The right side is the squared length.",
    claim="hebb.squared_length",
)


def _moments(d: Derivation) -> tuple[sympy.Expr, sympy.Expr]:
    """J.T and the squared length of J, to leading order in n."""
    d.say(
        r"The student is $\mathbf{J} = \sum_\mu \xi^\mu \operatorname{sgn}(\mathbf{T}\cdot\xi^\mu)$. "
        r"A pattern has a component $t$ along the unit teacher, and a component $s$ in each of the $n-1$ "
        r"directions across it. All are standard normal."
    )
    along, across = t * sign(t), s * sign(t)
    signal = d.step("Each of the $p$ examples adds $|t|$ along the teacher.", J_DOT_T, p * Average(along, t).doit())

    def second_moment(x: sympy.Expr) -> sympy.Expr:
        square, mean = (Average(Average(y, s), t).doit() for y in (x**2, x))
        return p * square + p * (p - 1) * mean**2

    text = "The square of a component has $p$ terms from one example, and $p(p-1)$ from two independent ones."
    length = d.step(text, J_SQUARED, sympy.expand(second_moment(along) + (n - 1) * second_moment(across)))
    leading = sympy.Add(*(term for term in length.args if sympy.total_degree(term, n, p) == 2))
    return signal, d.step("Both self-average, and only the leading order counts.", J_SQUARED, leading, "~")


@result(R, ALPHA, source=lecture("Eq. 5-7"), status="exact", errata=[LENGTH])
def overlap(d: Derivation) -> sympy.Expr:
    """Cosine of the angle between the Hebb student and the teacher."""
    signal, length = _moments(d)
    inverse_square = sympy.expand((length / signal**2).subs(p, alpha * n))
    return d.step(r"Divide, with $p = \alpha n$.", R, 1 / sqrt(inverse_square))


@result(symbols.epsilon, ALPHA, source=lecture("Eq. 4"), status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the Hebb rule."""
    return error_at(d, acos(d.use(overlap)))


@result(NU, ALPHA, source=lecture("Eq. 4"), status="exact", limits={0: 0, oo: 0})  # a or b diverges, and H vanishes
def nu(d: Derivation) -> sympy.Expr:
    """Training error of the Hebb rule."""
    signal, length = _moments(d)
    spread = sqrt(length - signal**2)
    d.say(
        r"On a training pattern, label times field has three parts: $|t|\,\mathbf{J}\cdot\mathbf{T}$, "
        r"the pattern's own term $n$, and Gaussian noise from the rest of $\mathbf{J}$."
    )
    d.define("In units of that noise the first has the factor", a, (signal / spread).subs(p, alpha * n))
    d.define("and the second is", b, (n / spread).subs(p, alpha * n))
    text = "The pattern is misclassified if the noise outweighs both."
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
    slope = d.unfolded(d.use(nu)).diff(alpha)
    return d.solve(r"At the maximum $d\nu/d\alpha$ vanishes.", 0, slope, alpha, (0, oo))


@result(NU, max_digits=300, source=lecture("Fig. 3a"), status="exact")
def _peak_nu(d: Derivation) -> sympy.Expr:
    """The largest training error of the Hebb rule."""
    d.use(_peak_alpha)
    return d.use(nu)


nu_max = core.Group("The maximum of the training error.", alpha=_peak_alpha, nu=_peak_nu)

core.publish(globals())
