"""How many random labels a perceptron can store (named in Van den Broeck 1994, section 2.3)."""

import functools
from typing import Any

import sympy
from sympy import Sum, binomial, cosh, log, oo, sqrt, tanh

from . import core
from .core import Argument, Average, Derivation, H, LogH, R, alpha, by_parts, q, q_hat, result, t
from .core.results.methods import Exact
from .core.results.result import internals
from .core.symbolic.average import average
from .replica.ensembles.hats import HatForm
from .replica.ensembles.starts import FromThePrior
from .replica.gardner import ENTROPY, in_units_of_noise, kappa, x
from .saddle.box.forms import with_safe_ratios
from .saddle.events import Event
from .saddle.methods import AtEvent, Problem

CAPACITY = sympy.Symbol("alpha_c", positive=True)
p, dimension, j = sympy.symbols("p d j", integer=True, nonnegative=True)
COUNTS = Argument(p, 1, 10**5, integer=True), Argument(dimension, 1, 10**5, integer=True)
SOURCE = core.our_reading("section 2.3")


@result(CAPACITY, Argument(kappa), source=SOURCE, status="exact")
def spherical(d: Derivation) -> sympy.Expr:
    """Gardner's capacity: the random labels, for each real weight, that can be stored with margin kappa."""
    shortfall = d.use(in_units_of_noise())
    return d.step("Random labels have no teacher, so $R = 0$.", CAPACITY, 1 / d.unfolded(shortfall.subs(R, 0)))


@core.special_values(spherical)
def _nothing_at_infinite_margin(kappa: sympy.Expr) -> int | None:
    return 0 if kappa == oo else None


@core.expansion(spherical)
def _wide_margin(at: sympy.Expr, terms: int, kappa: sympy.Symbol) -> sympy.Expr | None:
    if at != oo:
        return None
    powers_only = spherical.expr.subs({H(-kappa): 1, sympy.exp(-(kappa**2) / 2): 0})
    return core.formula_series(powers_only, kappa, oo, terms)


def _counted(values: Exact) -> FromThePrior:
    """The equations of `ising`, as it prints them."""
    d = internals(ising).derivation
    (entropy,), (mills,) = (step.rhs for step in d if step.lhs == ENTROPY), d.definitions.keys() - {q, alpha}
    ratio = with_safe_ratios(sympy.expand(d.definitions[mills].replace(LogH, lambda x: log(H(x)))))
    load = d.definitions[alpha].replace(mills.func, sympy.Lambda(x, ratio)).subs(values)
    overlap, entropy = with_safe_ratios(d.definitions[q]), entropy.subs(values)
    # The entropy turns negative long before q nears one, so a high power of the spread ends the curve early.
    return FromThePrior(
        HatForm({q_hat: q_hat / load}, ({q: overlap},), {"entropy": entropy}, spread=(1 - q) ** 5, convex=True)
    )


_MARGIN = Argument(kappa, 0, 5)
_METHOD = AtEvent(Problem(core.ALPHA, [_MARGIN], _counted), Event("where", sympy.Symbol("entropy")), "alpha")


@result(CAPACITY, _MARGIN, max_digits=100, method=_METHOD, source=SOURCE, status="replica-symmetric")
def ising(d: Derivation) -> sympy.Expr:
    """Krauth and Mezard's capacity: the random labels, for each weight +-1, that can be stored with margin kappa."""
    field, gap = sqrt(q_hat) * t, (kappa + sqrt(q) * t) / sqrt(1 - q)
    weights = -q_hat * (1 - q) / 2 + Average(log(2) + log(cosh(field)), t)
    entropy = d.lemma(
        "storage.krauth_mezard",
        r"With replica symmetry, the logarithm of the number of students that store the labels, for each weight, "
        r"is stationary in their mutual overlap $q$ and its conjugate $\hat q$.",
        ENTROPY,
        weights + alpha * Average(log(H(gap)), t),
    )
    mills = sympy.Function("M")
    d.define(r"The slope of $-\ln H$ is", mills(x), -LogH(x).diff(x))

    def in_secants(f: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
        slope = by_parts(f.subs(sympy.sinh(field), tanh(field) * cosh(field)), t)
        return average(sympy.expand(slope.subs(tanh(field) ** 2, 1 - cosh(field) ** -2)), t)

    def slope_in_q(f: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
        (tail,) = f.atoms(H)
        return -Average(mills(*tail.args) * sympy.factor(tail.args[0].diff(q)), t)

    free, each = entropy.subs(alpha, 0), entropy.diff(alpha)
    balance = free.diff(q_hat).replace(Average, in_secants)
    d.define(r"Stationarity in $\hat q$ gives, by parts,", q, -balance.subs(q, 0) / balance.diff(q))
    d.define("and stationarity in $q$ gives the load.", alpha, -free.diff(q) / each.replace(Average, slope_in_q))
    text = "A number of students cannot lie between 0 and 1, so storage ends where the entropy vanishes."
    d.solve(text, 0, entropy, q_hat, (0, 10 * (1 + kappa) ** 2))  # the conjugate grows like kappa squared
    return d.step("There the load is", CAPACITY, -free / each)


@result(sympy.Symbol("C"), *COUNTS, source=core.our_reading("section 4.3"), status="exact")
def cover(d: Derivation) -> sympy.Expr:
    """Cover's count: the labellings of p points in general position that a plane through the origin of R^d makes."""
    count = sympy.Function("C")
    d.lemma(
        "storage.separable_share",
        "A new point doubles just those labellings that a plane through it can make, which has one dimension less.",
        count(p + 1, dimension),
        count(p, dimension) + count(p, dimension - 1),
    )
    text = "One point has two labellings, and Pascal's rule solves the recurrence."
    return d.lemma(
        "storage.cover_recurrence", text, count(p, dimension), 2 * Sum(binomial(p - 1, j), (j, 0, dimension - 1))
    )


@result(sympy.Symbol("P"), *COUNTS, source=SOURCE, status="exact")
def separable(d: Derivation) -> sympy.Expr:
    """The chance that a perceptron with d weights can store p random labels."""
    return d.step("All $2^p$ labellings are equally likely.", sympy.Symbol("P"), d.use(cover) / 2**p)


@functools.lru_cache(maxsize=16)
def _whole_count(p: int, d: int) -> int:
    """Cover's sum in integers, from its shorter end."""
    if 2 * d > p:
        return (1 << p) - _whole_count(p, max(p - d, 0))
    total, term = 0, 2
    for k in range(d):
        total, term = total + term, term * (p - 1 - k) // (k + 1)
    return total


@core.algorithm(cover)
def _count(ctx: Any, p: sympy.Integer, d: sympy.Integer) -> Any:
    return ctx.mpf(_whole_count(int(p), int(d)))


@core.algorithm(separable)
def _share(ctx: Any, p: sympy.Integer, d: sympy.Integer) -> Any:
    return ctx.ldexp(_count(ctx, p, d), -int(p))


core.publish(globals())
