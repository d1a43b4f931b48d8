"""How far a training error can lie from the true one (Van den Broeck 1994, section 4).

There are p examples, mu is a gap between the two errors, d is a VC dimension, and alpha = p/d. Tails are strict.
A bound above 1 is returned as it is.
"""

import sympy
from sympy import Function, S, Sum, binomial, exp, floor, log, oo, sqrt

from . import core
from .core import ALPHA, Argument, Derivation, Label, Result, alpha, epsilon, lecture, our_reading, result, z
from .core.arithmetic.protocol import Context, Mpf
from .special.exact_tails import Subsets, binomial_upper, expected_minimum, kolmogorov_smirnov

p, students = sympy.Symbol("p", integer=True, positive=True), Label("students", "M", integer=True, positive=True)
dimension, j, k = sympy.symbols("d j k", integer=True, nonnegative=True)
mu, s, x, y, P = sympy.symbols("mu s x y P", positive=True)
constant = Label("constant", "C", positive=True)
DELTA, GAP = sympy.symbols("Delta g", positive=True)
SUP = Label("P(sup |nu - epsilon| > mu)", r"P(\sup |\nu - \varepsilon| > \mu)")
TAIL = Label("P(|nu - epsilon| > mu)", r"P(|\nu - \varepsilon| > \mu)")
ABOVE = Label("P(nu - epsilon > mu)", r"P(\nu - \varepsilon > \mu)")
FLAWLESS = Label("P(sup epsilon > mu at nu = 0)", r"P(\sup_{\nu = 0} \varepsilon > \mu)")
_ONE_STUDENT = r"A student with the true error $\varepsilon$ errs on a share $\nu$ of $p$ independent questions."
EXAMPLES, MU = Argument(p, 1, oo, "[)", integer=True), Argument(mu, 0, oo, "[)")
STUDENTS, CONSTANT = Argument(students, 1, oo, "[)", integer=True), Argument(constant, 2, oo, "[)", default=2)
TRUE_ERROR, FINITE_LOAD = Argument(epsilon, 0, 1, default=S.Half), Argument(alpha, ends="[)")
DIMENSION, POSITIVE_DIMENSION = (Argument(dimension, low, 10**7, integer=True) for low in (0, 1))

SHARP = core.Erratum(
    lecture("Eq. 23"),
    "58",
    "2",
    "The printed bound holds; 2 is the least constant that does. constant=58 gives the printed one.",
    claim="bounds.dkw_is_sharp",
)
GENERAL_POSITION = core.Erratum(
    lecture("Fig. 6"),
    "14 of 16",
    "14 in general position",
    "Three points on a line leave 12, and four leave 8.",
    claim="bounds.points_in_the_plane",
)
PREFACTOR = core.Erratum(
    lecture("Eq. 25"),
    "no prefactor",
    "6 exp(2 mu)",
    "Without one, a single classifier breaks the bound at p = 3. The threshold does not depend on it.",
    claim="bounds.vc_needs_a_prefactor",
)
LOGARITHM = core.Erratum(
    lecture("Eq. 27"),
    "ln(e alpha)",
    "ln(2e alpha)",
    "At the printed threshold the right side of Eq. 26 is still 2^d.",
    claim="bounds.thresholds_are_sharp",
)


@result(TAIL, Argument(p, 1, 10**7, integer=True), MU, TRUE_ERROR, source=lecture("Eq. 19"), status="exact")
def binomial_tail(d: Derivation) -> sympy.Expr:
    """The chance that one student's error on p fresh questions is more than mu from its true error."""
    chance = binomial(p, k) * epsilon**k * (1 - epsilon) ** (p - k)
    text = rf"{_ONE_STUDENT} The number $k = p \nu$ of its mistakes is binomial."
    chance = d.lemma("bounds.binomial_in_fractions", text, Function("P")(k), chance)
    above = Sum(chance, (k, floor(p * (epsilon + mu)) + 1, p))
    text = r"It strays by more than $\mu$ if it makes too many mistakes, or gives too many right answers."
    return d.step(text, TAIL, above + above.subs(epsilon, 1 - epsilon))


@core.special_values(binomial_tail)
def _out_of_reach(p: sympy.Expr, mu: sympy.Expr, epsilon: sympy.Expr) -> int | None:
    return 0 if epsilon in (0, 1) or mu >= max(epsilon, 1 - epsilon) else None


@core.algorithm(binomial_tail)
def _both_tails(ctx: Context, p: sympy.Expr, mu: sympy.Expr, epsilon: sympy.Expr) -> Mpf:
    return sum(binomial_upper(ctx, int(p), e, int(floor(p * (e + mu))) + 1) for e in (epsilon, 1 - epsilon))


@result(P, EXAMPLES, MU, source=lecture("Eq. 19"), status="bound")
def hoeffding(d: Derivation) -> sympy.Expr:
    """Hoeffding's bound on the chance that one student's test error is more than mu from its true error."""
    text = (
        f"{_ONE_STUDENT} One mistake less its mean lies in a unit interval, which bounds its moment generating "
        "function $m$."
    )
    moment = d.lemma("bounds.hoeffding_lemma", text, Function("m")(s), exp(s**2 / 8), "<=")
    text = r"Markov's inequality for $e^{s p (\nu - \varepsilon)}$ bounds the upper tail, for any $s > 0$."
    side = d.lemma("bounds.hoeffding_holds", text, ABOVE, sympy.powsimp(moment**p * exp(-s * p * mu)), "<=")
    best = d.step("The exponent is least at", s, sympy.solve(sympy.expand_log(log(side)).diff(s), s)[0])
    return d.step("The lower tail has the same bound, and the two add.", TAIL, 2 * side.subs(s, best), "<=")


@result(P, EXAMPLES, MU, STUDENTS, source=lecture("Eq. 20"), status="bound")
def finite_class(d: Derivation) -> sympy.Expr:
    """A bound on the chance that any of a finite number of students strays by more than mu."""
    text = "The chance that any of $M$ students strays is at most the sum of their chances."
    return d.step(text, SUP, Sum(d.use(hoeffding), (j, 1, students)).doit(), "<=")


@result(GAP, Argument(p, 1, 10**4, integer=True), STUDENTS, source=our_reading("section 4.1"), status="exact")
def selection_bias(d: Derivation) -> sympy.Expr:
    """By how much the best of several students who guess independently seems to beat 1/2, on average."""
    text = "A student who guesses on $p$ questions makes $k$ mistakes or more with the chance"
    one = d.lemma("bounds.selection_by_enumeration", text, Function("P")(k), Sum(binomial(p, j) / 2**p, (j, k, p)))
    text = (
        "The best of $M$ does so only if all do, and the sum of that chance over $k$ is its mean number of mistakes. "
        "So it seems to beat $1/2$ by"
    )
    return d.lemma("bounds.selection_by_enumeration", text, GAP, S.Half - Sum(one**students, (k, 1, p)) / p)


core.special_values(selection_bias)(lambda p, students: 0 if students == 1 else None)
core.algorithm(selection_bias)(lambda ctx, p, students: 0.5 - expected_minimum(ctx, int(p), int(students)) / int(p))


@result(SUP, Argument(p, 1, 10**4, integer=True), MU, max_digits=100, source=lecture("Eq. 21-22"), status="exact")
def ks_tail(d: Derivation) -> sympy.Expr:
    """The chance that some threshold classifier strays by more than mu: the Kolmogorov-Smirnov tail.

    It is the same for every continuous distribution of the questions.
    """
    text = (
        r"Take $p$ questions uniform in $[0, 1]$. The threshold $x$ errs on those below it, so its test error $\nu$ is "
        r"their empirical distribution, and its true error is"
    )
    d.lemma("bounds.threshold_error", text, Function("epsilon")(x), x)
    W, G = Function("W"), Function("G")
    text = (
        r"The questions are a Poisson process, given that it has $p$ points, and must stay in a strip of half-width "
        r"$p \mu$ about its mean. With a factor $z$ for each point, its scale function at the width $y$ is"
    )
    passages = Sum((z * (j - y)) ** j / sympy.factorial(j), (j, 0, floor(y)))
    d.define(text, W(y, z), passages, lemma="bounds.ks_by_determinant")
    text = "The paths that stay in the strip and return to its middle are generated by"
    d.define(text, G(z), W(p * mu, z) ** 2 / W(2 * p * mu, z), lemma="bounds.ks_by_determinant")
    inside = sympy.Subs(sympy.Derivative(G(z), (z, p)), z, 0) / p**p
    text = "The term with $p$ points, over the weight $p^p/p!$ of all such paths, is the chance to stay inside."
    return d.lemma("bounds.ks_by_determinant", text, SUP, 1 - inside)


core.special_values(ks_tail)(lambda p, mu: 0 if mu >= 1 else 1 if 2 * p * mu <= 1 else None)
core.algorithm(ks_tail)(lambda ctx, p, mu: kolmogorov_smirnov(ctx, int(p), mu))


@result(P, EXAMPLES, MU, CONSTANT, source=lecture("Eq. 23"), status="bound", errata=[SHARP])
def dkw(d: Derivation) -> sympy.Expr:
    """The Dvoretzky-Kiefer-Wolfowitz bound on the Kolmogorov-Smirnov tail."""
    text = r"All thresholds together obey the bound of one student, or any multiple $C \ge 2$ of its exponential."
    return d.lemma("bounds.dkw_is_sharp", text, SUP, constant * d.use(hoeffding) / 2, "<=")


@result(DELTA, EXAMPLES, DIMENSION, source=lecture("Eq. 24"), status="bound", errata=[GENERAL_POSITION])
def sauer(d: Derivation) -> sympy.Expr:
    """Sauer's bound on the number of ways in which a class of VC dimension d can label p patterns."""
    text = (
        r"The number $\Delta$ of ways in which a class labels $p$ patterns is at most the number of subsets that it "
        "shatters, and none of those has more than $d$ patterns."
    )
    return d.lemma("bounds.sauer_lemma", text, DELTA, Subsets(p, dimension), "<=")


@result(DELTA, EXAMPLES, POSITIVE_DIMENSION, source=lecture("Eq. 24"), status="bound")
def sauer_power(d: Derivation) -> sympy.Expr:
    """The power law that bounds Sauer's sum from p = d on."""
    d.require(p >= dimension, "the power law bounds the growth function only for p >= d")
    d.use(sauer)
    text = r"For $p \ge d$, weighting term $k$ by $(p/d)^{d-k} \ge 1$ and running the sum on to $p$ only raises it."
    factor, rest = (p / dimension) ** dimension, (1 + dimension / p) ** p
    weighted = d.lemma("bounds.sauer_inequalities", text, DELTA, factor * rest, "<=")
    limit = sympy.limit(rest.subs(p, x), x, oo)
    return d.step(
        r"The power $(1 + d/p)^p$ rises with $p$ to its limit.", DELTA, weighted.xreplace({rest: limit}), "<="
    )


@result(P, EXAMPLES, MU, DIMENSION, source=lecture("Eq. 25"), status="bound", errata=[PREFACTOR])
def vc(d: Derivation) -> sympy.Expr:
    """The Vapnik-Chervonenkis bound on the chance that any student of a class strays by more than mu."""
    growth = d.use(sauer).subs(p, 2 * p)
    text = (
        r"Let a student have the training error $\nu$ and the true error $\varepsilon$. Compared with a second sample, "
        r"students differ only in how they label $2p$ patterns, so the union bound needs only $\Delta$ at $2p$."
    )
    return d.lemma("bounds.as_quoted", text, SUP, 6 * exp(2 * mu) * growth * exp(-(mu**2) * p), "<=")


@result(P, EXAMPLES, MU, DIMENSION, source=lecture("Eq. 29"), status="bound")
def version_space(d: Derivation) -> sympy.Expr:
    """A bound on the chance that any student with no training error has a true error above mu."""
    growth = d.use(sauer).subs(p, 2 * p)
    text = (
        r"A student with the true error $\varepsilon > \mu$ makes about $\mu p$ mistakes or more on a second sample. "
        r"For the training error $\nu$ to vanish, each of them must fall in the second half of the $2p$ patterns."
    )
    return d.lemma("bounds.as_quoted", text, FLAWLESS, 4 * growth * 2 ** (-mu * p), "<=")


def _scaled(d: Derivation, theorem: Result) -> sympy.Expr:
    """A theorem with the power law for the growth function, in terms of alpha."""
    d.require(2 * alpha >= 1, "Sauer's power law needs 2p >= d, that is alpha >= 1/2")
    d.steps += sauer_power.derivation.steps
    bound = d.use(theorem).replace(Subsets, lambda size, _: sauer_power.expr.subs(p, size))
    text = r"The power law at $2p$ bounds the sum, and $p = \alpha d$."
    return d.step(text, theorem.derivation[-1].lhs, bound.subs(p, alpha * dimension), "<=")


@result(P, FINITE_LOAD, MU, POSITIVE_DIMENSION, source=lecture("Eq. 26"), status="bound", errata=[PREFACTOR])
def vc_scaled(d: Derivation) -> sympy.Expr:
    """The Vapnik-Chervonenkis bound in terms of alpha = p/d."""
    return _scaled(d, vc)


def _threshold(d: Derivation, theorem: Result) -> sympy.Expr:
    logarithm = sympy.expand_log(log(_scaled(d, theorem).subs(dimension, x)))
    text = r"As $d \to \infty$ the bound goes as $\exp(rd)$, and no prefactor matters."
    free, decay = sympy.expand(logarithm).coeff(x).as_independent(mu, as_Add=True)
    rate = d.step(text, sympy.Symbol("r"), log(exp(free)) + decay)
    power = sympy.degree(rate, mu)
    root = (-rate.coeff(mu, 0) / rate.coeff(mu, power)) ** (1 / power)
    return d.step(r"The bound vanishes for $r < 0$, that is for any $\mu$ above", mu, root)


@result(mu, ALPHA, source=lecture("Eq. 27-28"), status="bound", errata=[LOGARITHM])
def vc_threshold(d: Derivation) -> sympy.Expr:
    """At large VC dimension, no student's training error is further than this from its true error."""
    return _threshold(d, vc)


@result(mu, ALPHA, source=lecture("Eq. 30-31"), status="bound")
def version_space_threshold(d: Derivation) -> sympy.Expr:
    """At large VC dimension, no student without training error has a true error above this."""
    return _threshold(d, version_space)


def _enough(d: Derivation, threshold: Result) -> sympy.Expr:
    bound = threshold.expr
    d.steps += threshold.derivation.steps
    text = r"The threshold falls from $\alpha = 1/2$ on, so for a given $\mu$ one $\alpha$ solves"
    return d.solve(text, mu, bound, alpha, (S.Half, oo), logarithmic=True)


@result(alpha, Argument(mu, 0, 1, "(]"), source=lecture("Eq. 27"), status="bound")
def vc_alpha(d: Derivation) -> sympy.Expr:
    """The examples per VC dimension from which the VC threshold is below mu."""
    return _enough(d, vc_threshold)


@result(alpha, Argument(mu, 0, 1, "(]"), source=lecture("Eq. 30"), status="bound")
def version_space_alpha(d: Derivation) -> sympy.Expr:
    """The examples per VC dimension from which the version-space threshold is below mu."""
    return _enough(d, version_space_threshold)


@result(GAP, ALPHA, source=lecture("section 4.4"), status="estimate")
def worst_gap(d: Derivation) -> sympy.Expr:
    """The law that the lecture quotes for the largest gap of any perceptron, at large alpha and up to a factor."""
    d.require(alpha > 1, "the law is for large alpha, and has no value up to alpha = 1")
    text = (
        "The lecture quotes the largest gap $g$ between training and true error, up to a factor, from a calculation "
        "with broken replica symmetry, which is not repeated here."
    )
    return d.lemma("bounds.worst_gap_law", text, GAP, sqrt(sqrt(log(alpha)) / alpha), "~")


@result(GAP, Argument(alpha, ends="(]"), source=our_reading("section 4.4"), status="estimate")
def planar_gap(d: Derivation) -> sympy.Expr:
    """The mean of the largest gap of any perceptron with two inputs, to leading order at large alpha."""
    text = (
        "In the plane a student errs on a wedge that starts at the teacher's boundary, like a threshold classifier. "
        r"So for many examples $p$, the largest gap between the errors $\nu$ and $\varepsilon$ has Kolmogorov's tail."
    )
    n = sympy.Symbol("k", integer=True, positive=True)
    term = 2 * (-1) ** (n + 1) * exp(-2 * n**2 * mu**2 * p)
    tail = d.lemma("bounds.kolmogorov_limit", text, SUP, Sum(term, (n, 1, oo)), "~")
    mean = tail.replace(Sum, lambda term, limits: sympy.summation(sympy.integrate(term, (mu, 0, oo)), limits))
    text = r"The mean gap is the integral of the tail over $\mu$, with $p = 2\alpha$."
    return d.step(text, GAP, mean.subs(p, 2 * alpha), "~")


core.publish(
    globals(),
    aliases={"hoeffding": "hoeffding", "dkw": "dkw", "sauer": "sauer", "vc-bound": "vc"},
    keywords={
        "*": "PAC, uniform convergence, worst case, generalization bound",
        "vc": "VC, Vapnik-Chervonenkis",
        "version_space": "VC, Vapnik-Chervonenkis",
        "sauer": "growth function, Sauer-Shelah lemma, shattering",
        "finite_class": "union bound",
        "hoeffding": "concentration inequality",
    },
)
