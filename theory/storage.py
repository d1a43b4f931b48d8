"""How many random labels a perceptron can store (named in Van den Broeck 1994, section 2.3)."""

import functools
from typing import Any

import numpy as np
import sympy
from sympy import Sum, binomial, cosh, log, oo, sqrt, tanh

from .core.arithmetic.backends import FLOATS
from .core.arithmetic.ball import Tracked
from .core.compiler.program import compiled
from .core.results.catalogue import publish
from .core.results.derivation import Derivation
from .core.results.methods import Columns, Formula, as_ball, vouched
from .core.results.result import algorithm, expansion, result, special_values
from .core.results.sources import our_reading
from .core.symbolic.arguments import Argument
from .core.symbolic.average import Average, average, by_parts
from .core.symbolic.functions import H, LogH
from .core.symbolic.series import formula_series
from .core.symbolic.symbols import R, alpha, q, q_hat, t
from .replica.gardner import ENTROPY, in_units_of_noise, kappa, x

CAPACITY = sympy.Symbol("alpha_c", positive=True)
p, dimension, j = sympy.symbols("p d j", integer=True, nonnegative=True)
COUNTS = Argument(p, 1, 10**5, integer=True), Argument(dimension, 1, 10**5, integer=True)
SOURCE = our_reading("section 2.3")


@result(CAPACITY, Argument(kappa), source=SOURCE, status="exact")
def spherical(d: Derivation) -> sympy.Expr:
    """Gardner's capacity: the random labels, for each real weight, that can be stored with margin kappa."""
    shortfall = d.use(in_units_of_noise())
    return d.step("Random labels have no teacher, so $R = 0$.", CAPACITY, 1 / d.unfolded(shortfall.subs(R, 0)))


@special_values(spherical)
def _nothing_at_infinite_margin(kappa: sympy.Expr) -> int | None:
    return 0 if kappa == oo else None


@expansion(spherical)
def _wide_margin(at: sympy.Expr, terms: int, kappa: sympy.Symbol) -> sympy.Expr | None:
    if at != oo:
        return None
    powers_only = spherical.expr.subs({H(-kappa): 1, sympy.exp(-(kappa**2) / 2): 0})
    return formula_series(powers_only, kappa, oo, terms)


class _Stationary(Formula):
    """The capacity is stationary in its unknown, whose error therefore counts only in second order."""

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        d, tracked, margin = self._derivation(), Tracked(FLOATS), as_ball(columns[kappa])
        (root,) = compiled((kappa,), d.roots[q_hat])(tracked, margin)
        (capacity,) = compiled((kappa, q_hat), d.unfolded(d.conclusion))(tracked, margin, tracked.rounded(root.value))
        return np.where(root.within(1e-8), vouched(capacity, size), np.nan)


_METHOD: Formula = _Stationary(lambda: ising.derivation)  # type: ignore[has-type]


@result(CAPACITY, Argument(kappa, 0, 5), max_digits=100, method=_METHOD, source=SOURCE, status="replica-symmetric")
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


@result(sympy.Symbol("C"), *COUNTS, source=our_reading("section 4.3"), status="exact")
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


@algorithm(cover)
def _count(ctx: Any, p: sympy.Integer, d: sympy.Integer) -> Any:
    return ctx.mpf(_whole_count(int(p), int(d)))


@algorithm(separable)
def _share(ctx: Any, p: sympy.Integer, d: sympy.Integer) -> Any:
    return ctx.ldexp(_count(ctx, p, d), -int(p))


publish(globals())
