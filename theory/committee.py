"""The self-similar committee machine (Van den Broeck 1994, section 3.2).

2N+1 copies of a classifier learn from disjoint parts of the training set, and vote. Each copy may be such a
committee in turn, down to `levels` levels.
"""

import functools
from typing import TYPE_CHECKING

import sympy
from sympy import Function, Integral, S, Sum, binomial, erfc, log, oo, pi, sqrt

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, H, Label, Result, alpha, epsilon, lecture, phi, result, t
from .special.hebb_student import signal_to_noise
from .special.iterated_curve import Iterated, as_expression, lead_ratio
from .special.majority import Central, GaussianMajority, Lead, Majority, Shortfall, odd_solution

if TYPE_CHECKING:
    from .core.results.enclosing import Finding

MAX_N = 10**6
MAX_EXACT_N = 1000
MAX_LEVELS = 100
MAX_SERIES_SIZE = 4000  # N times the square of the number of terms, about the digits of the last coefficient

N, k = sympy.symbols("N k", integer=True, positive=True)
levels = Label("levels", "L", integer=True, nonnegative=True)
e = Label("e", r"\varepsilon_1", positive=True)  # typeset as e, it would read as Euler's number
u, C, LAMBDA, GAMMA = sympy.symbols("u C lambda gamma", positive=True)
M, CURVE = Label("M", "M_N", positive=True), Function("epsilon_N")
delta, s = sympy.symbols("delta s", real=True)
VOTERS = 2 * N + 1
SIZE = Argument(N, 1, MAX_N, integer=True, also=(oo,))
LEVELS = Argument(levels, 0, MAX_LEVELS, integer=True, default=1)
_HEBB_ARGUMENTS = ALPHA, Argument(N, 1, 10**4, integer=True, also=(oo,)), LEVELS
_NO_OVERFLOW = {binomial(2 * N, N): 4**N * Central(N)}

SUBSCRIPT = core.Erratum(
    lecture("before Eq. 15"),
    "N members in a subcommittee",
    "2N+1",
    "The sum in Eq. 15 runs over 2N+1 voters.",
    claim="committee.counted_votes",
)
UNIQUENESS = core.Erratum(
    lecture("after Eq. 15"),
    "one solution up to scale and mirror",
    "one for each log-periodic scale",
    "The solution is unique once (1/2 - epsilon)/alpha^gamma must have a non-zero limit at alpha = 0.",
    claim="committee.log_periodic_solutions",
)
LIMIT = core.Erratum(
    lecture("Eq. 16"),
    "erfc(sqrt(alpha))/2 is fixed at N = oo",
    "it maps to erfc(sqrt(2 alpha/pi))/2",
    "It is the limit of the fixed points; a vote keeps its shape, but not its scale.",
    claim="committee.image_of_erfc",
)
CONVERGENCE = core.Erratum(
    lecture("Eq. 17"),
    "iterates tend to epsilon_oo(C alpha)",
    "a square-root start tends to 1/2",
    "Each level multiplies C by a factor between 2/pi and 3/4.",
    claim="committee.square_roots_fade",
)
POWER = core.Erratum(
    lecture("Eq. 18"),
    "exponent 1/2 (C = 0.67094 for Hebb)",
    "2 (C = 0.20264)",
    "Near alpha = 0 the ratio in Eq. 18 is the square root of C.",
    claim="committee.constant_is_a_scale",
)
AVERAGING = core.Erratum(
    lecture("Eq. 14"),
    "a map of the generalization error",
    "a map of the error on each question",
    "Members err independently only on a given question, so the average over questions comes last.",
    claim="committee.averaging_comes_last",
)


@result(M, Argument(e, 0, 1), SIZE, source=lecture("Eq. 14"), status="exact", errata=[SUBSCRIPT, AVERAGING])
def vote(d: Derivation) -> sympy.Expr:
    """Error of the majority of 2N+1 voters who err independently, each with probability e."""
    chance = binomial(VOTERS, k) * e**k * (1 - e) ** (VOTERS - k)
    text = r"Each of the $2N+1$ voters errs with probability $\varepsilon_1$, so exactly $k$ do with the probability"
    chance = d.lemma("committee.printed_sum", text, Function("P")(k), chance)
    return d.step("The majority errs if more than $N$ do.", Function("M_N")(e), Sum(chance, (k, N + 1, VOTERS)))


core.stable_form(vote)(lambda: Majority(e, N, 1))
core.special_values(vote)(lambda e, N: (1 + sympy.sign(e - S.Half)) / 2 if N is oo else e if e in (0, 1) else None)


@functools.cache
def _slope() -> Derivation:
    """The derivative of the majority map at e = 1/2 - delta."""
    d = Derivation()
    first = d.use(vote).replace(Sum, lambda chance, limits: (k * chance / e).subs(k, limits[1]))
    first = first.subs(binomial(VOTERS, N + 1), binomial(2 * N, N) * VOTERS / (N + 1))
    text = "In the derivative of $M_N$ neighbouring terms of the sum cancel, and one part of the first is left."
    slope = d.lemma("committee.telescoping", text, Function("M_N'")(e), sympy.powsimp(first))
    middle = slope.subs(e, S.Half).subs(2 ** (-2 * N), 4**-N)
    base = (slope / middle).subs({N: 1, e: S.Half - delta}).expand()  # of the power N that holds e
    d.conclusion = middle * base**N
    return d


def _by_stirling(expr: sympy.Expr) -> sympy.Expr:
    """`expr` with s for N, and the central binomial replaced by the first term of Stirling's series."""
    x = sympy.Dummy(positive=True)
    stirling = sympy.Lambda(x, log(x) + sympy.loggamma(x).series(x, oo, 1).removeO())  # ln x!
    leading = sympy.exp(sympy.expand(stirling(2 * N) - 2 * stirling(N) - 2 * N * log(2)))
    return expr.xreplace({binomial(2 * N, N): 4**N * leading}).subs(N, s)


@functools.cache
def _endless_shrinkage() -> sympy.Expr:
    return sympy.limit(_by_stirling(shrinkage.expr), s, oo)


@result(LAMBDA, SIZE, source=lecture("Eq. 14"), status="exact", limits={oo: oo})
def gain(d: Derivation) -> sympy.Expr:
    """The factor by which a vote multiplies a small lead over guessing, 1/2 - e."""
    text = r"A vote multiplies a small lead over guessing, $\delta = 1/2 - \varepsilon_1$, by the slope at $1/2$."
    return d.define(text, LAMBDA, d.use(_slope()).subs(delta, 0))


core.stable_form(gain)(lambda: gain.expr.xreplace(_NO_OVERFLOW))


@result(GAMMA, SIZE, source=lecture("Eq. 15"), status="exact")
def exponent(d: Derivation) -> sympy.Expr:
    """The power of alpha by which the fixed point leaves 1/2."""
    d.use(gain)
    balance = sympy.expand_log(log(LAMBDA * (alpha / VOTERS) ** GAMMA) - log(alpha**GAMMA))
    text = (
        r"Each member has only $\alpha/(2N+1)$ examples, so a lead $\alpha^\gamma$ survives a vote if "
        r"$\lambda = (2N+1)^\gamma$."
    )
    return d.define(text, GAMMA, sympy.solve(balance, GAMMA)[0])


core.stable_form(exponent)(lambda: exponent.expr.xreplace(_NO_OVERFLOW))
core.special_values(exponent)(lambda N: sympy.limit(_by_stirling(exponent.expr), s, oo) if N is oo else None)


@result(sympy.Symbol("r"), SIZE, source=lecture("Eq. 17"), status="exact", errata=[CONVERGENCE])
def shrinkage(d: Derivation) -> sympy.Expr:
    """The factor by which one level multiplies the constant C of a curve that starts as a square root."""
    d.use(gain)
    before = sqrt(C * alpha / pi)
    text = r"Each member has only $\alpha/(2N+1)$ examples, so a vote turns the lead $\sqrt{C\alpha/\pi}$ into"
    after = d.step(text, delta, LAMBDA * before.subs(alpha, alpha / VOTERS))
    return d.step("This is the old lead with $rC$ in place of $C$.", sympy.Symbol("r"), (after / before) ** 2)


core.stable_form(shrinkage)(lambda: shrinkage.expr.xreplace(_NO_OVERFLOW))
core.special_values(shrinkage)(lambda N: _endless_shrinkage() if N is oo else None)


_ERFC = erfc(sqrt(alpha)) / 2


@result(epsilon, ALPHA, SIZE, source=lecture("Eq. 15-16"), status="exact", errata=[UNIQUENESS, LIMIT])
def fixed_point(d: Derivation) -> sympy.Expr:
    """The error curve that one more level of voting leaves unchanged.

    Its scale is that of erfc(sqrt(alpha))/2, which is its limit at N = oo. Any other scale C alpha, and the mirror
    image 1 - epsilon, solve the same equation.
    """
    curve, majority = CURVE(alpha), d.use(vote)
    text = (
        r"Each voter is itself such a committee, and learns from an equal share of the examples. In the self-similar "
        r"machine, voter and majority have the same error curve $\varepsilon_N$."
    )
    d.lemma("committee.scale_freedom", text, curve, majority.subs(e, CURVE(alpha / VOTERS)))
    functional_equation = d[-1]
    d.use(exponent)
    text = r"The functional equation leaves the unit of $\alpha$ free. We choose it so that the lead starts as"
    d.define(text, u, alpha**GAMMA / sqrt(pi))
    text = r"At any $\alpha$ the lead is then a function $f_N$ of $u$, with $f_N'(0) = 1$."
    solution = d.step(text, curve, S.Half - Lead(u, N))
    slope = d.use(_slope())
    text = (
        r"Scaling $\alpha$ by $2N+1$ scales $u$ by $\lambda$. With the vote as the integral of its slope, the "
        r"functional equation then fixes every power of $u$ in $f_N$."
    )
    image = LAMBDA * Integral(slope / slope.subs(delta, 0), (delta, 0, Lead(u, N)))
    d.equations[Lead(LAMBDA * u, N)] = d.lemma("committee.series_solves_the_equation", text, Lead(LAMBDA * u, N), image)
    text = r"As $N \to \infty$ the integrand becomes a Gaussian, $\gamma \to 1/2$, and the curves tend to"
    d.lemma("committee.erfc_limit", text, Function("epsilon_oo")(alpha), _ERFC)
    start = core.Remarked(S.Half - d.definitions[u], r"as $\alpha \to 0$")
    d.summary = [functional_equation, core.Step("", curve, start, relation="~")]
    return solution


core.stable_form(fixed_point)(lambda: Shortfall(fixed_point.derivation.unfolded(u).xreplace(_NO_OVERFLOW), N))
core.special_values(fixed_point)(
    lambda alpha, N: _ERFC.subs(ALPHA.symbol, alpha) if N is oo or alpha in (0, oo) else None
)


@core.proof(fixed_point)
def _by_voting(values: core.Exact, digits: int) -> "Finding":
    from .core.results.enclosing import of_the_formula
    from .special.vote_proof import of_the_fixed_point

    if values[N] is oo or values[alpha] in (0, oo):
        return of_the_formula(fixed_point.derivation, core.internals(fixed_point).formula, values, digits)
    return of_the_fixed_point(vote.expr, gain.expr, fixed_point.derivation.unfolded(u), N, values, digits)


@core.expansion(fixed_point)
def _fixed_point_series(at: sympy.Expr, terms: int, alpha: sympy.Expr, N: sympy.Expr) -> sympy.Expr:
    if at != 0 or not alpha.is_Symbol or N.is_Symbol:
        raise core.NoExpansion("it is a series in alpha at 0, for a given N such as N=1")
    power = _exact_exponent(N)
    found = enumerate(coefficients(N, terms - 1) if terms > 1 else [])
    return S.Half - sum(a * alpha ** ((2 * j + 1) * power) / sqrt(pi) ** (2 * j + 1) for j, a in found)


def coefficients(N: object, terms: int = 3) -> list[sympy.Expr]:
    """The exact coefficients of u, u^3, u^5, ... in 1/2 - fixed_point, where u = alpha^exponent / sqrt(pi).

    >>> coefficients(N=1)
    [1, -16/15, 1024/975]
    """
    size, terms = SIZE.read(N), core.count("terms", terms, 1, core.MAX_TERMS)
    if size == oo:
        lead = sympy.erf(sqrt(pi) * u) / 2
        return [lead.diff(u, j).subs(u, 0) / sympy.factorial(j) for j in range(1, 2 * terms, 2)]
    if size * terms**2 > MAX_SERIES_SIZE:
        raise ValueError(f"N={size}, terms={terms}: the exact series needs N terms^2 <= {MAX_SERIES_SIZE}")
    factor = gain.expr.subs(SIZE.symbol, size)
    taylor = [factor * binomial(size, j) * (-4) ** j / (2 * j + 1) for j in range(min(size + 1, terms))]
    return odd_solution(taylor, terms)  # of the integral in the fixed point's equation


def constant(curve: object, N: object = oo) -> sympy.Expr:
    """The exact C for which `curve` leaves 1/2 as fixed_point(C alpha, N) does, or as its mirror image does.

    It is 0 for a curve that starts more slowly, and oo for one that starts faster.

    >>> from theory import hebb
    >>> constant(hebb.epsilon), constant(hebb.epsilon, N=1)
    (2/pi**2, 0)
    """
    power = _exact_exponent(SIZE.read(N))
    return sympy.expand_power_base(abs(lead_ratio(curve, power)) ** (1 / power))


def _exact_exponent(size: sympy.Expr) -> sympy.Expr:
    if size is not oo and size > MAX_EXACT_N:
        raise ValueError(f"N={size}: exact limits and series need N <= {MAX_EXACT_N}, or oo")
    return S.Half if size is oo else exponent.expr.subs(N, size)


@result(C, source=lecture("Eq. 18"), status="exact", errata=[POWER])
def hebb_constant(d: Derivation) -> sympy.Expr:
    """The C for which the Hebb curve starts as erfc(sqrt(C alpha))/2 does."""
    text = r"At small $\alpha$ the Hebb curve has a lead $\delta = 1/2 - \varepsilon$ over guessing of"
    own = d.step(text, delta, S.Half - hebb.epsilon.series(0, 2), "~")
    text = r"The limit curve $\varepsilon_\infty(C\alpha) = \operatorname{erfc}(\sqrt{C\alpha})/2$ has the lead"
    universal = d.step(text, delta, (S.Half - _ERFC.subs(alpha, C * alpha)).as_leading_term(alpha), "~")
    return d.step("The two start alike if", C, sympy.solve(own - universal, C)[0])


def _introduce_majority(d: Derivation) -> None:
    text = r"If $2N+1$ voters err independently with probability $\varepsilon_1$, their majority does with probability"
    d.state(text, Majority(e, N, 1), vote.expr)


def iterate(curve: object, N: object = 1, levels: object = 1) -> Result:
    """The error after `levels` rounds of Eq. 14, as a result in alpha. N and `levels` may be oo.

    `curve` is a member's error on one question: a result, a SymPy expression in alpha, or a function.

    >>> from theory import hebb
    >>> iterate(hebb.epsilon, N=1, levels=20)(4, digits=5)
    0.47142
    """
    size, depth = SIZE.read(N), Argument(LEVELS.symbol, 0, MAX_LEVELS, integer=True, also=(oo,)).read(levels)
    start = as_expression(curve)
    if depth == 0 or oo not in (size, depth):
        member = start.subs(alpha, alpha / (2 * size + 1) ** depth) if depth else start
        text = (
            "Each member at the bottom learns from an equal share of the examples, and each level applies $M_N$ once. "
            "An upper index counts the levels."
        )
        formula = Majority(member, size if depth else 1, depth)
    else:
        text = r"A member's share of the examples vanishes, so only the start of its curve at $\alpha = 0$ counts."
        formula = _endless(curve, size, depth)
        text += (
            r" Here $f_N(\alpha^\gamma/\sqrt{\pi})$ is the lead $1/2 - \varepsilon_N(\alpha)$ of the fixed point."
            * formula.has(Lead)
        )

    def derive(d: Derivation) -> sympy.Expr:
        if formula.has(Majority):
            _introduce_majority(d)
        return d.step(text, epsilon, formula)

    found = Result(
        derive,
        epsilon,
        [ALPHA],
        source=lecture("Eq. 14, 17"),
        status="exact",
        method=Iterated(formula),
        doc=f"A given curve after {depth} levels of {2 * size + 1} voters.",
        recipe=(iterate, (curve, size, depth)),
    )
    found.name = "committee.iterate"
    return found


def _endless(curve: object, size: sympy.Expr, depth: sympy.Expr) -> sympy.Expr:
    """The limit of infinitely many voters or levels, or of first one and then the other."""
    power = _exact_exponent(size)
    ratio = lead_ratio(curve, power)
    if ratio.is_infinite:
        return (1 - sympy.sign(ratio)) / 2
    if size == oo:
        return erfc(ratio * sqrt(_endless_shrinkage() ** depth * alpha)) / 2
    return S.Half - Lead(ratio * alpha**power / sqrt(pi), size) if ratio else S.Half


@result(epsilon, *_HEBB_ARGUMENTS, max_digits=100, source=lecture("Eq. 4, 14"), status="exact", errata=[AVERAGING])
def hebb_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error of a committee of Hebb perceptrons that share out alpha n examples."""
    signal = signal_to_noise(d) * abs(t)
    text = (
        r"On a question where the teacher's field is $t$, a member's is $at$ plus standard normal noise, "
        r"independent between members. With $L$ levels each has only $\alpha/(2N+1)^L$ examples, and errs with "
        r"probability"
    )
    own = H(d.unfolded(signal).subs(alpha, alpha / VOTERS**levels))
    member = d.lemma("committee.one_question", text, e, own)
    _introduce_majority(d)
    text = r"Each level applies $M_N$ once, which makes the map $M_N^{(L)}$. The average over questions comes last."
    return d.lemma("committee.printed_formulas", text, epsilon, Average(Majority(member, N, levels), t))


@core.stable_form(hebb_epsilon)
def _on_the_scale_of_the_vote() -> sympy.Expr:
    """The same average over t > 0, in units of the range in which the committee makes its mistakes."""
    y = sympy.Symbol("y", positive=True)
    (member,) = hebb_epsilon.expr.atoms(H)
    slope = member.args[0] / abs(t)
    scale = 1 / sqrt(1 + slope**2 * (VOTERS * Central(N)) ** (2 * levels))
    return 2 * scale * Integral(phi(scale * y) * GaussianMajority(slope * scale * y, N, levels), (y, 0, oo))


@core.special_values(hebb_epsilon)
def _as_one_perceptron(alpha: sympy.Expr, N: sympy.Expr, levels: sympy.Expr) -> sympy.Expr | None:
    """At N = oo a level keeps the Gaussian shape of the error on each question, and only rescales alpha."""
    if alpha in (0, oo):
        return S.Half if alpha == 0 else S.Zero
    if N is oo or levels == 0:
        return hebb.epsilon.expr.subs(ALPHA.symbol, alpha * _endless_shrinkage() ** levels)
    return None


core.publish(
    globals(),
    "coefficients",
    "constant",
    "iterate",
    keywords={"*": "committee machine, majority vote, ensemble of classifiers"},
)
