"""How many random labels a perceptron can store (named in Van den Broeck 1994, section 2.3)."""

import functools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Sum, binomial, cosh, log, oo, sqrt, tanh

from . import core
from .core import Argument, Average, Derivation, H, Label, Step, alpha, by_parts, q, q_hat, result, t
from .core.results.methods import Exact
from .core.results.result import internals
from .core.symbolic.average import average
from .replica import gardner
from .replica.ensembles.hats import HatForm
from .replica.ensembles.starts import FromThePrior
from .replica.gardner import ENTROPY, in_units_of_noise, kappa, m, x
from .saddle.box.forms import with_safe_ratios
from .saddle.events import Event
from .saddle.methods import AtEvent, Problem

if TYPE_CHECKING:
    from .core.results.enclosing import Finding

CAPACITY = sympy.Symbol("alpha_c", positive=True)
p, dimension, j = sympy.symbols("p d j", integer=True, nonnegative=True)
COUNTS = Argument(p, 1, 10**5, integer=True), Argument(dimension, 1, 10**5, integer=True)
MILLS = sympy.Function("M")
SOURCE = core.our_reading("section 2.3")


@result(CAPACITY, Argument(kappa), source=SOURCE, status="exact")
def spherical(d: Derivation) -> sympy.Expr:
    """Gardner's capacity: the random labels, for each real weight, that can be stored with margin kappa."""
    shortfall = d.use(in_units_of_noise(teacher=False))
    return d.step("The load at which one student is left is the capacity.", CAPACITY, 1 / d.unfolded(shortfall))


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
    (entropy,) = (step.rhs for step in d if step.lhs == ENTROPY)
    ratio = with_safe_ratios(sympy.expand(d.definitions[MILLS(x)]))
    load = d.definitions[alpha].replace(MILLS, sympy.Lambda(x, ratio)).subs(values)
    overlap, entropy = with_safe_ratios(d.definitions[q]), entropy.subs(values)
    # The entropy turns negative long before q nears one, so a high power of the spread ends the curve early.
    return FromThePrior(
        HatForm({q_hat: q_hat / load}, ({q: overlap},), {"entropy": entropy}, spread=(1 - q) ** 5, convex=True)
    )


_KRAUTH_MEZARD = "storage.krauth_mezard"
_MARGIN = Argument(kappa, 0, 5)
_METHOD = AtEvent(Problem(core.ALPHA, [_MARGIN], _counted), Event("where", sympy.Symbol("entropy")), "alpha")


@result(CAPACITY, _MARGIN, max_digits=100, method=_METHOD, source=SOURCE, status="replica-symmetric")
def ising(d: Derivation) -> sympy.Expr:
    """Krauth and Mezard's capacity: the random labels, for each weight +-1, that can be stored with margin kappa."""
    text = (
        rf"Give random labels $\sigma^\mu$ to {gardner.EXAMPLES}. Count the students $\mathbf{{J}}$ with weights "
        r"$\pm 1/\sqrt{n}$ that store them all with the margin $\kappa$."
    )
    count = Label("number of the students with that margin", rf"\sum_{{\mathbf{{J}}}} {gardner.CONSTRAINTS}")
    d.state(text, gardner.VOLUME, count)
    gardner.replicate(d)
    text = (
        r"A multiplier $\hat q$ enforces these overlaps, and one Gaussian variable $t$ decouples the replicas of a "
        r"weight. There are $e^{n G_S}$ ways to choose them."
    )
    one_weight = log(Average((2 * cosh(sqrt(q_hat) * t)) ** m, t))
    entropic = d.lemma(_KRAUTH_MEZARD, text, gardner.G_S, one_weight - m * q_hat * (1 + (m - 1) * q) / 2)
    energetic = gardner.energetic_term(d, _KRAUTH_MEZARD, teacher=False)
    entropy = gardner.zero_replicas(d, entropic, energetic, q, q_hat)
    d.define(r"The slope of $-\ln H$ is the inverse of Mills' ratio,", MILLS(x), -log(H(x)).diff(x))
    free, each = entropy.subs(alpha, 0), entropy.diff(alpha)
    text = r"After integration by parts, the entropy is stationary in $\hat q$ and in $q$ where"
    balance = sympy.expand(free.diff(q_hat).replace(Average, _in_tangents))
    d.define(text, q, -balance.subs(q, 0) / balance.diff(q))
    force = each.replace(Average, lambda f, _: _slope_in_q(d, f))
    force = d.step(text, q_hat, alpha * sympy.factor_terms(-force * q_hat / free.diff(q)))
    d.definitions[alpha] = q_hat / force.diff(alpha)
    text = r"A number of students cannot lie between 0 and 1, so storage ends where the entropy vanishes."
    d.solve(text, 0, entropy, q_hat, (0, 10 * (1 + kappa) ** 2))  # the conjugate grows like kappa squared
    vanishing = Step(text, sympy.Function("s")(CAPACITY), sympy.S.Zero)
    core.restate(d, lambda: [vanishing])
    # As names, q and alpha would each be defined once more, in terms of the conjugate.
    unknowns = {q: Label("q", "q", positive=True), alpha: Label("alpha", r"\alpha", positive=True)}
    stated = (step for step in d if step.lhs in (ENTROPY, q, q_hat))
    d.summary = [*(replace(step, rhs=step.rhs.xreplace(unknowns)) for step in stated), vanishing]
    return d.step("The entropy is linear in the load, so at that saddle point", CAPACITY, -free / each)


@core.proof(ising)
def _from_the_solver(values: Exact, digits: int) -> "Finding":
    """The solver knows where the printed root lies, which a search of its range would take long to find."""
    from .core.proofs import Theorem, prove
    from .core.results.enclosing import Finding
    from .saddle.proofs import reader

    phases = _METHOD.problem.at(values)
    with phases.lock:
        start = functools.partial(reader(phases, _METHOD.point(phases, values).solution), q_hat.name)
    equations = [right - left for left, right in ising.equations.items()]
    return Finding(prove(Theorem(ising.expr, values, {q_hat: start}, equations), digits), "the printed formula")


def _in_tangents(f: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """The average of t sinh/cosh, by parts."""
    slope = by_parts(f.replace(sympy.sinh, lambda u: tanh(u) * cosh(u)), t)
    return sympy.Add(*(average(term, t) for term in sympy.Add.make_args(sympy.expand(slope))))


def _slope_in_q(d: Derivation, f: sympy.Expr) -> sympy.Expr:
    """The derivative of the average of f = ln H(x), where x is linear in t."""
    (gap,) = f.args[0].args
    mills = d.definitions[MILLS(x)]
    bend = sympy.expand(mills.diff(x)).subs(sympy.exp(-(x**2) / 2), MILLS(x) * sympy.exp(-(x**2) / 2) / mills)
    # x moves by a multiple of itself and a multiple of t, and the factor t goes by parts.
    stretch = (gap.diff(q) / gap).subs(t, 0)
    shear = (gap.diff(q) - stretch * gap).diff(t)
    slope = sympy.expand(-stretch * x * MILLS(x) - shear * gap.diff(t) * bend)
    return average(sympy.factor(slope).subs(x, gap), t)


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


core.publish(globals())
