"""How many random labels a perceptron can store (named in Van den Broeck 1994, section 2.3).

`sphere` and `signs` are Gardner's ensemble, `theory.Storage`, for real weights and for weights +-1.
"""

import functools
from typing import Any

import sympy
from sympy import Sum, binomial, oo

from . import core
from .core import Argument, Derivation, H, result
from .replica.gardner import kappa
from .replica.parts.priors import Ising, Spherical
from .replica.parts.task import Task
from .replica.storage import Storage, capacity_of, catalogued
from .replica.storing.capacity import of_the_sphere

p, dimension, j = sympy.symbols("p d j", integer=True, nonnegative=True)
COUNTS = Argument(p, 1, 10**5, integer=True), Argument(dimension, 1, 10**5, integer=True)
SOURCE = core.our_reading("section 2.3")

sphere = catalogued(
    Storage(Spherical(), kappa),
    "entropy",
    "overlap",
    "capacity",
    "density",
    "least_error",
    "one_step.capacity",
    "one_step.entropy",
    "one_step.least_error",
    "instability",
)
signs = catalogued(
    Storage(Ising(), kappa),
    "entropy",
    "one_step.least_error",
)

spherical = of_the_sphere(
    Task(Spherical(), kappa, sympy.S.Zero),
    [Argument(kappa)],
    source=SOURCE,
    status="exact",
    doc="Gardner's capacity: the random labels, for each real weight, that can be stored with margin kappa.",
)


@core.special_values(spherical)
def _nothing_at_infinite_margin(kappa: sympy.Expr) -> int | None:
    return 0 if kappa == oo else None


@core.expansion(spherical)
def _wide_margin(at: sympy.Expr, terms: int, kappa: sympy.Symbol) -> sympy.Expr | None:
    if at != oo:
        return None
    powers_only = spherical.expr.subs({H(-kappa): 1, sympy.exp(-(kappa**2) / 2): 0})
    return core.formula_series(powers_only, kappa, oo, terms)


ising = capacity_of(
    signs,
    Argument(signs.kappa, 0, 5),
    max_digits=100,
    source=SOURCE,
    status="replica-symmetric",
    doc="Krauth and Mezard's capacity: the random labels, for each weight +-1, that can be stored with margin kappa.",
)


@result(sympy.Symbol("C"), *COUNTS, source=core.our_reading("section 4.3"), status="exact")
def cover(d: Derivation) -> sympy.Expr:
    """Cover's count: the labellings of p points in general position that a plane through the origin of R^d makes."""
    count = sympy.Function("C")
    d.lemma(
        "storage.separable_share",
        "Let planes through the origin label $p$ points of $d$ dimensions in $C(p, d)$ ways. A new point doubles just "
        "those labellings that a plane through it can make, and such planes have one dimension less.",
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
    return d.step(
        "All $2^p$ labellings are equally likely, so a random one can be stored with the chance",
        sympy.Symbol("P"),
        d.use(cover) / 2**p,
    )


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


core.publish(
    globals(),
    aliases={
        "gardner": "spherical",
        "gardner-capacity": "spherical",
        "krauth-mezard": "ising",
        "ising-capacity": "ising",
        "cover": "cover",
    },
    keywords={
        "*": "random labels",
        "spherical": "capacity, storage capacity",
        "ising": "capacity, storage capacity, binary perceptron, Gardner",
        "sphere.": "Gardner",
        "signs": "Gardner, binary perceptron, Ising",
        "*.capacity": "storage capacity, negative margin, jamming",
        "*.entropy": "Gardner volume",
        "*.least_error": "Gardner-Derrida",
        "cover": "function counting theorem, dichotomies, linear separability, capacity",
        "separable": "Cover, linear separability, capacity",
    },
)
