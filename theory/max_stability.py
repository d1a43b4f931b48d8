"""The perceptron of maximal stability, or optimal perceptron (named in Van den Broeck 1994, section 2.4).

Of all students it has the widest margin kappa, the least label times field of its unit weight vector.
"""

import functools

import sympy
from sympy import atan, factorial, oo, pi, sqrt

from . import core
from .core import Argument, Derivation, H, PowerSeries, R, Result, alpha, our_reading, phi, result, symbols
from .replica import gardner
from .replica.gardner import I_1, I_2, in_units_of_noise, partial_moment, x
from .special.angle import error_at

a, k = sympy.symbols("a k", positive=True)
G = sympy.Function("G")(k, a)
LOAD = Argument(alpha, 0, 10**100, also=(oo,))
MAX_TERMS = 4  # at large alpha, where the coefficients swell
_DETAILS = {"source": our_reading("section 2.4"), "status": "replica-symmetric", "max_digits": 300}


@functools.cache
def _saddle() -> Derivation:
    d = Derivation()
    cosine, margin = a / sqrt(1 + a**2), k / sqrt(1 + a**2)
    scaled = d.use(in_units_of_noise(teacher=True)).subs({R: cosine, gardner.kappa: margin})
    scaled = scaled.replace(I_2, lambda argument: I_2(sympy.simplify(argument)))
    text = (
        r"With $R = \cos\theta$, write $a = \cot\theta$ and $k = \kappa/\sin\theta$. One student is then left where "
        r"$\alpha G = 1$, with"
    )
    scaled = d.step(text, G, scaled)
    level = sympy.factor((G.diff(a) - G.diff(k) * margin.diff(a) / margin.diff(k)) * (1 + a**2))
    slopes = sympy.collect(sympy.expand(level), G.diff(a))
    text = r"The margin is widest where a line of constant $\kappa$ touches that level line of $G$."
    level = slopes - d.step(text, slopes, 0)
    text = r"By parts, the mean of $\max(x + z, 0)$ over $z$ is"
    d.define(text, I_1(x), partial_moment(1), lemma="storage.partial_moments")
    text = "Integration by parts in $t$ reduces the derivatives of $G$ to $G$ itself and a boundary term."
    by_parts = d.lemma("max_stability.by_parts", text, slopes, 2 * a * G - 4 * phi(sympy.S.Zero) * I_1(k))
    level = sympy.cancel(level.subs(G.diff(a), sympy.solve(slopes - by_parts, G.diff(a))[0]))
    (slope,) = sympy.solve(level.subs(G, 1 / alpha), a)
    d.define(r"This must vanish, and $G = 1/\alpha$, which fixes the angle.", a, slope)
    d.conclusion = d.solve(
        r"With that $a$, the condition $\alpha G = 1$ is an equation for $k$ alone.", 1, alpha * scaled, k, (0, oo)
    )
    return d


@result(symbols.epsilon, LOAD, limits={0: sympy.S.Half, oo: 0}, **_DETAILS)
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the perceptron of maximal stability."""
    d.use(_saddle())
    return error_at(d, atan(1 / a), r"The angle has $\cot\theta = a$, so the generalization error is")


@result(gardner.kappa, LOAD, limits={0: oo, oo: 0}, **_DETAILS)
def kappa(d: Derivation) -> sympy.Expr:
    """The widest margin with which a student can reproduce a teacher's labels."""
    d.use(_saddle())
    return d.step(r"The margin is $k \sin\theta$, with $\cot\theta = a$.", gardner.kappa, k / sqrt(1 + a**2))


def _few_examples(formula: sympy.Expr, terms: int) -> sympy.Expr:
    """Here k is large, and up to exponentially small terms every example falls short of the margin."""
    saddle = _saddle()

    def powers_only(expr: sympy.Expr) -> sympy.Expr:
        return expr.replace(H, lambda _: sympy.S.One).replace(sympy.exp, lambda _: sympy.S.Zero)

    shortfall = sympy.expand(powers_only(saddle.equations[1]).doit())
    root = sqrt(sympy.factor((1 - shortfall.coeff(k, 0)) / shortfall.coeff(k, 2)))
    return core.formula_series(powers_only(saddle.unfolded(formula)).subs(k, root), alpha, sympy.S.Zero, terms)


def _many_examples(formula: sympy.Expr, terms: int) -> sympy.Expr:
    """Only small t count. Expanding the Gaussian in G turns a G into a series in 1/a with coefficients I_j(k)."""
    if terms > MAX_TERMS:
        raise core.NoExpansion(f"at most {MAX_TERMS} terms are computed there")
    density = sympy.Dummy("phi", positive=True)
    leading = partial_moment(3) / 3 - partial_moment(1)
    (tail,) = sympy.solve(leading.subs(sympy.exp(-(x**2) / 2), density * sqrt(2 * pi)), H(-x))

    def at_limit(expr: sympy.Expr) -> sympy.Expr:
        return sympy.expand(expr.subs(H(-x), tail).subs(sympy.exp(-(x**2) / 2), density * sqrt(2 * pi)))

    def moment(j: int, shift: PowerSeries) -> PowerSeries:
        taylor, derivative = {}, partial_moment(j)
        for m in range(terms + 1):
            taylor[m], derivative = at_limit(derivative) / factorial(m), sympy.expand(derivative.diff(x))
        return PowerSeries.of(taylor, terms + 1).at(shift)

    weights = [2 * (-2) ** -sympy.S(m) * factorial(2 * m) / factorial(m) / factorial(2 * m + 3) for m in range(terms)]
    shift = PowerSeries({}, 2)  # k less its limit x, in powers of 1/a
    for order in range(2, 2 * terms, 2):
        trial = PowerSeries(shift.terms, order + 2)
        parts = (weight * moment(2 * m + 3, trial)[order - 2 * m] for m, weight in enumerate(weights))
        residual = sympy.Add(*parts) - moment(1, trial)[order]
        shift = PowerSeries.of({**shift.terms, order: -residual / at_limit(leading.diff(x))}, order + 2)

    size = shift.order + 2
    known = {a: PowerSeries.of({-1: 1}, size), k: shift + PowerSeries.of({0: x}, size), I_1(k): moment(1, shift)}
    curve = core.expand(alpha * a / _saddle().definitions[a], known, size), core.expand(formula, known, size)
    limit = core.Constant(sympy.Symbol("k_0"), core.Root(leading, x, 0, oo))
    return core.parametric_series(lambda _: curve, alpha, terms).subs(density, phi(x)).xreplace({x: limit})


def _series(of: Result, at: sympy.Expr, terms: int, alpha: sympy.Symbol) -> sympy.Expr | None:
    method = {0: _few_examples, oo: _many_examples}.get(at)
    return method(of.derivation.conclusion, terms) if method else None


core.expansion(epsilon)(functools.partial(_series, epsilon))
core.expansion(kappa)(functools.partial(_series, kappa))

core.publish(
    globals(),
    aliases={"svm": "epsilon", "optimal-perceptron": "epsilon"},
    keywords={"*": "support vector machine, SVM, maximum margin, hard margin, maximal stability, AdaTron, MinOver"},
    hints={
        "SVM, support vector, hinge, soft margin": (
            "In Python, spherical.minimise(losses.Hinge(), ridge=...) has a soft margin."
        )
    },
)
