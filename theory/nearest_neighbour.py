"""The nearest-neighbour rule (named in Van den Broeck 1994, section 2.4), and the vote of many neighbours.

The student keeps its examples, and answers with the label of the one at the smallest angle to the question.
"""

import sympy
from sympy import Integral, asin, betainc_regularized, cos, erfinv, exp, oo, pi, sin, sqrt

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, H, Label, alpha, our_reading, result, symbols, t, z
from .special.angle import error_at
from .special.balance import solve_balance
from .special.gaussian_tail import tail_moment
from .special.spherical_cap import LogOutside

n, p = sympy.symbols("n p", integer=True, positive=True)
psi, c = sympy.symbols("psi c", positive=True)
rate, fraction = Label("rate", "r", positive=True), Label("fraction", "f", positive=True)
OUTSIDE = sympy.Function("S")
SOURCE = our_reading("section 2.4")
_VOTERS = "The voters are the examples whose standard normal component $t$ along the question exceeds $z$."
SIZES = Argument(n, 2, 10**4, integer=True), Argument(p, 1, 10**100, integer=True)


@result(symbols.epsilon, *SIZES, max_digits=100, source=SOURCE, status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of the nearest of p isotropic examples in n dimensions."""
    d.define(
        r"In $n$ dimensions the angle $\psi$ between an example and the question has a density proportional to "
        r"$\sin^{n-2}\psi$. With the regularized incomplete beta function $I$, the chance of a wider angle is",
        OUTSIDE(psi),
        betainc_regularized((n - 1) / 2, (n - 1) / 2, 0, cos(psi / 2) ** 2),
        lemma="nearest_neighbour.angle_density",
    )
    return d.lemma(
        "nearest_neighbour.closed_forms",
        r"A random teacher separates two patterns with a chance of their angle over $\pi$. "
        r"The mean of the least angle is the integral of the chance that all $p$ angles exceed $\psi$.",
        symbols.epsilon,
        Integral(OUTSIDE(psi) ** p, (psi, 0, pi)) / pi,
    )


@core.stable_form(epsilon)
def _split_at_the_step() -> sympy.Expr:
    """The integrand is a step near sin(psi)**(n - 1) = 1/p. With tan(psi/2) = scale y, it falls near y = 1."""
    y, sine = sympy.Symbol("y", positive=True), (p + 1) ** (-1 / (n - 1))
    scale = sine / (1 + sqrt(1 - sine**2))
    integrand = exp(p * LogOutside(scale * y, (n - 1) / 2)) / (1 + (scale * y) ** 2)
    return 2 * scale / pi * (Integral(integrand, (y, 0, 1)) + Integral(integrand, (y, 1, oo)))


@result(symbols.epsilon, Argument(rate), source=SOURCE, status="exact")
def exponential_epsilon(d: Derivation) -> sympy.Expr:
    """The error with p = exp(rate n) examples at large n; with any fixed alpha the rule only guesses."""
    exponent = d.lemma(
        "nearest_neighbour.exponential_law",
        r"Of $p = e^{rn}$ examples, the mean number within an acute angle $\psi$ of the question is "
        r"$K = p \sin^n\psi$, up to powers of $n$.",
        sympy.log(sympy.Symbol("K")) / n,
        rate + sympy.log(sin(psi)),
    )
    (sine,) = sympy.solve(exponent, sin(psi))
    nearest = d.step("The nearest lies where this exponent vanishes.", psi, asin(sine))
    text = r"A random teacher separates two patterns at an angle $\psi$ with the same chance, so the error is"
    return error_at(d, nearest, text)


def _worth(d: Derivation, voters: sympy.Expr) -> sympy.Expr:
    """The factor on alpha at which the Hebb rule equals the vote of the examples beyond z."""
    text = (
        r"Each label leans towards the right answer in proportion to $t$, and has unit variance. So for each example "
        r"the vote has the signal"
    )
    signal = d.step(text, sympy.Symbol("S"), tail_moment(1, z))
    text = (
        r"The Hebb rule is the same sum over all examples, with weights $t$. Against it, the vote's squared signal "
        r"over its variance is"
    )
    return d.define(text, c, signal**2 / voters / Average(t * t, t).doit())


@result(symbols.epsilon, ALPHA, Argument(fraction, 0, 1), source=SOURCE, status="exact")
def vote_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of a majority vote of the nearest fraction of the examples."""
    d.define(f"{_VOTERS} They are a fraction $f = H(z)$ of all, so", z, sqrt(2) * erfinv(1 - 2 * fraction))
    _worth(d, fraction)
    text = r"So the vote errs like the Hebb rule with $c \alpha$ examples for each input."
    return d.lemma("nearest_neighbour.vote", text, symbols.epsilon, hebb.epsilon.expr.subs(alpha, c * alpha))


@core.special_values(vote_epsilon)
def _limits(alpha: sympy.Expr, fraction: sympy.Expr) -> sympy.Expr | None:
    if alpha == 0 or fraction in (0, 1):  # too few voters, or the same ones for every question
        return sympy.S.Half
    return sympy.S.Zero if alpha == oo else None


@result(c, source=SOURCE, status="exact")
def _best_factor(d: Derivation) -> sympy.Expr:
    """The share of its examples with which the Hebb rule equals the best vote."""
    voters = d.step(f"{_VOTERS} They are the fraction", fraction, H(z))
    worth = d.unfolded(_worth(d, voters))
    text = r"The vote errs like the Hebb rule with $c \alpha$ examples, and so least where $d \ln c/dz$ vanishes."
    solve_balance(d, text, sympy.expand(worth.diff(z) / worth), z, (0, oo))
    return c


@result(fraction, source=SOURCE, status="exact")
def _best_fraction(d: Derivation) -> sympy.Expr:
    """The fraction of the examples whose vote errs least, at every alpha."""
    d.use(_best_factor)
    return d.step("At that $z$ the voters are the fraction", fraction, H(z))


best_vote = core.Group("The vote of neighbours that errs least.", fraction=_best_fraction, factor=_best_factor)

core.publish(globals(), keywords={"*": "kNN, k nearest neighbours"})
