"""The self-similar committee machine against second methods and real votes."""

import functools
from typing import Any

import numpy as np
import sympy
from sympy import Rational, S, binomial, erfc, oo, pi, sqrt

from numerics import rules
from numerics.core import stacked
from theory import alpha, committee, hebb, t
from theory.special.majority import Lead

from ..judging import COIN_FLIPS, Agreement, Bound, Equality, Identity, Lab, Trend, digits, simulation, symbolic
from ._printed import FAR, NEAR, as_printed, lemmas, printed, written_out

FACTORS = committee.gain, committee.exponent, committee.shrinkage
SIZES = [24, 48, 96]
LIMIT_CURVE = erfc(sqrt(alpha)) / 2


def _printed_vote(e: Any, N: int) -> Any:
    return sum(int(binomial(2 * N + 1, k)) * e**k * (1 - e) ** (2 * N + 1 - k) for k in range(N + 1, 2 * N + 2))


@symbolic(committee.vote, committee.gain)
def telescoping(lab: Lab) -> Identity:
    """The derivative of the sum in Eq. 14 is one term, which at e = 1/2 is the gain."""
    e, sizes = committee.e, range(1, 7)
    (lemma,) = (step.rhs for step in lemmas(committee.gain, "committee.telescoping"))
    slopes = [_printed_vote(e, N).diff(e) for N in sizes]
    found = [formula.subs(committee.N, N) for formula in (lemma, committee.gain.expr) for N in sizes]
    found += [written_out(committee.vote.expr.subs(committee.N, N)).diff(e) for N in sizes]
    return Identity(found, [*slopes, *(slope.subs(e, S.Half) for slope in slopes), *slopes])


@symbolic(committee.vote)
def mirror_symmetry(lab: Lab) -> Identity:
    """A vote commutes with e -> 1 - e, so the mirror image of a solution of Eq. 15 is one too."""
    e, maps = committee.e, [committee.vote.expr.subs(committee.N, N).doit() for N in range(1, 6)]
    return Identity([M.subs(e, 1 - e) for M in maps], [1 - M for M in maps])


@symbolic(committee.fixed_point, committee.exponent)
def series_solves_the_equation(lab: Lab) -> Identity:
    """The exact series solves Eq. 15 to ninth order at any scale, and Eq. 15 is the printed equation of the lead."""
    u, scale = sympy.symbols("u scale", positive=True)
    (lemma,) = lemmas(committee.fixed_point, "committee.series_solves_the_equation")
    integral = committee.fixed_point.derivation.unfolded(lemma.rhs.replace(Lead, lambda *_: scale))
    found, images = [], []
    for N in (1, 2):
        lead = sympy.Add(*(a * (scale * u) ** (2 * j + 1) for j, a in enumerate(committee.coefficients(N, 5))))
        stretch = sympy.exp(sympy.log(2 * N + 1) * committee.exponent.expr.subs(committee.N, N))
        image = _printed_vote(sympy.Poly(S.Half - lead, u), N)
        found.append(S.Half - lead.subs(u, stretch * u))
        images.append(sum(image.nth(j) * u**j for j in range(10)))
        found.append(integral.subs(committee.N, N).doit())
        images.append(S.Half - _printed_vote(S.Half - scale, N))
    return Identity(found, images)


@digits(committee.vote)
def printed_sum(lab: Lab) -> Agreement:
    """The vote equals the sum in Eq. 14, taken in exact fractions."""
    cases = [(Rational(e), N) for e in ("0.001", "0.2", "0.49", "0.8") for N in (1, 4, 60)]
    found = [committee.vote(e, N, digits=lab.digits) for e, N in cases]
    found += [printed(committee.vote, *case, digits=lab.digits) for case in cases]
    return Agreement(found, [_printed_vote(*case) for case in cases] * 2, lab.digits)


@digits(*FACTORS, committee.fixed_point, committee.hebb_epsilon, committee.vote)
def printed_formulas(lab: Lab) -> Agreement:
    """The values, which come from forms that do not overflow, are those of the printed formulas."""
    factors = [(result, [N]) for result in FACTORS for N in (1, 30)]
    curves = [(committee.fixed_point, [x, 2]) for x in (3, (0, NEAR), (oo, 100))]
    curves += [(committee.hebb_epsilon, [x, 2, 1]) for x in (3, (0, NEAR), (oo, FAR))]
    votes = [(committee.vote, [e, 2]) for e in ("1/5", (0, NEAR), 1)]
    return as_printed(*factors, *curves, (committee.hebb_epsilon, [3, 2, 0]), *votes)


@digits(committee.shrinkage, committee.exponent, committee.hebb_epsilon, committee.vote)
def endless_committees(lab: Lab) -> Agreement:
    """The values at N = oo are the limits of the printed formulas."""
    sizes = np.array([1000, 10**4])
    # The exponent approaches its limit as 1/ln(2N + 1), and so is read off a line.
    exponents = [float(printed(committee.exponent, N, digits=8)) for N in sizes]
    large = [printed(committee.shrinkage, 10**4, digits=6), np.polyfit(1 / np.log(2 * sizes + 1), exponents, 1)[1]]
    found = [committee.shrinkage(oo), committee.exponent(oo), committee.hebb_epsilon(3, oo), committee.vote(0.6, oo)]
    large += [printed(committee.hebb_epsilon, 3, 1000, 1, digits=5), printed(committee.vote, "3/5", 200, digits=5)]
    return Agreement(found, large, 4)


@digits(committee.fixed_point, committee.exponent)
def series_and_iteration(lab: Lab) -> Agreement:
    """Iteration from the linear term meets the exact series, carried up by the printed sum."""
    ctx, cases = lab.context(), [(1, 1), (4, 2), (2, 5)]
    others = []
    for load, N in cases:
        depth = lab.digits // 3 + 2
        gamma = ctx.log(ctx.diff(functools.partial(_printed_vote, N=N), 0.5), 2 * N + 1)
        u = (ctx.mpf(load) / (2 * N + 1) ** depth) ** gamma / ctx.sqrt(ctx.pi)
        with ctx.extradps(depth):
            e = 0.5 - sum(ctx.mpf(a.p) / a.q * u ** (2 * j + 1) for j, a in enumerate(committee.coefficients(N, 12)))
            for _ in range(depth):
                e = _printed_vote(e, N)
        others.append(e)
    found = [committee.fixed_point(*case, digits=lab.digits) for case in cases]
    return Agreement([*found, committee.exponent(N, digits=lab.digits)], [*others, gamma], lab.digits)


def _solves_the_equation(curve: Any, lab: Lab) -> Agreement:
    """Both sides of Eq. 15 for `curve(load, N)`."""
    cases = [(Rational(1, 2), 1), (S(7), 2)]
    (lemma,) = lemmas(committee.fixed_point, "committee.scale_freedom")
    sides = ((written_out(lemma.rhs.subs({alpha: load, committee.N: N})), N) for load, N in cases)
    images = [x.replace(committee.CURVE, functools.partial(curve, N=N)) for x, N in sides]
    return Agreement([curve(*case) for case in cases], images, lab.digits)


@digits(committee.fixed_point)
def scale_freedom(lab: Lab) -> Agreement:
    """The fixed point solves Eq. 15 in any unit of alpha."""
    return _solves_the_equation(lambda load, N: committee.fixed_point(load * 7 / 3, N, digits=lab.digits + 5), lab)


@digits(committee.fixed_point)
def log_periodic_solutions(lab: Lab) -> Agreement:
    """A smooth log-periodic change of the unit gives another solution of Eq. 15."""

    def wobbling(load: sympy.Expr, N: int) -> sympy.Expr:
        unit = 1 + sympy.sin(2 * pi * sympy.log(load, 2 * N + 1)) / 20
        return committee.fixed_point((load * unit).evalf(lab.digits + 9), N, digits=lab.digits + 5)

    return _solves_the_equation(wobbling, lab)


@digits(committee.fixed_point, committee.exponent)
def erfc_limit(lab: Lab) -> Bound:
    """The fixed points lie within 0.003/N of erfc(alpha^gamma)/2, and so tend to Eq. 16."""
    sizes, loads = np.array([[1], [10], [100], [10**4]]), np.geomspace(1e-3, 10, 25)
    (lemma,) = lemmas(committee.fixed_point, "committee.erfc_limit")
    scaled = loads ** (2 * committee.exponent(sizes))
    limits = np.array([sympy.lambdify(alpha, lemma.rhs)(scaled), committee.fixed_point(scaled, oo)])
    return Bound(0.003 / sizes, np.abs(committee.fixed_point(loads, sizes) - limits), wrong=0.002 / sizes)


@digits(committee.fixed_point, committee.shrinkage)
def image_of_erfc(lab: Lab) -> Agreement:
    """A very large vote turns erfc(sqrt(alpha))/2 into erfc(sqrt(2 alpha/pi))/2."""
    large = committee.iterate(LIMIT_CURVE, N=10**6)(1, digits=9)
    found = [committee.iterate(LIMIT_CURVE, N=oo)(1, digits=9), LIMIT_CURVE.subs(alpha, 2 / pi)]
    return Agreement([*found, committee.fixed_point(committee.shrinkage(oo), oo)], [large] * 3, 6)


@digits(committee.shrinkage, committee.hebb_constant)
def square_roots_fade(lab: Lab) -> Agreement:
    """Each level shrinks the constant of the Hebb curve, whose iterates therefore end at 1/2."""
    depth, loads, C = 100, [(1, S(4)), (3, S(1))], committee.hebb_constant(digits=20)
    found = [C * committee.shrinkage(N, digits=20) ** depth * load / pi for N, load in loads]
    leads = [S.Half - committee.iterate(hebb.epsilon, N, depth)(load, digits=40) for N, load in loads]
    return Agreement(found, [lead**2 for lead in leads], 11)


@digits(committee.fixed_point)
def matching_starts_converge(lab: Lab) -> Agreement:
    """A curve that starts with the fixed point's own power converges to it, at the scale C."""
    start = sympy.exp(-(alpha ** committee.exponent.expr.subs(committee.N, 2))) / 2
    found = committee.fixed_point(committee.constant(start, N=2) * 3, N=2, digits=25)
    return Agreement(found, committee.iterate(start, N=2, levels=100)(3, digits=25), 25)


@symbolic(committee.hebb_constant)
def constant_is_a_scale(lab: Lab) -> Identity:
    """C is the square of the ratio in Eq. 18: that alone returns the scale of erfc(sqrt(C alpha))/2."""
    scaled = LIMIT_CURVE.subs(alpha, 5 * alpha)
    ratios = [sympy.limit((curve - S.Half) / (LIMIT_CURVE - S.Half), alpha, 0) for curve in (hebb.epsilon.expr, scaled)]
    found = [committee.hebb_constant.expr, committee.constant(scaled), 5, committee.constant(1 / (2 + alpha))]
    faster = committee.constant(S.Half - alpha ** Rational(1, 3))
    return Identity([*found, 1 / faster], [ratios[0] ** 2, 5, ratios[1] ** 2, 0, 0])


@digits(committee.exponent)
def faster_starts_reach_zero(lab: Lab) -> Trend:
    """A start alpha^0.45, faster than a square root, would let large committees vote all error away."""
    start = sympy.exp(-(alpha ** (Rational(9, 10) * Rational(committee.exponent(oo))))) / 2
    errors = [committee.iterate(start, N=10**4, levels=depth)(1) for depth in (1, 2, 4, 6)]
    return Trend([*errors, committee.iterate(start, N=oo, levels=oo)(1)])


@digits(committee.hebb_epsilon)
def question_average(lab: Lab) -> Agreement:
    """The error of a Hebb committee equals mpmath's own quadrature of the printed sum, nested twice."""
    ctx = lab.context(35)

    def integrand(x: Any) -> Any:
        return 2 * ctx.npdf(x) * _printed_vote(_printed_vote(ctx.ncdf(-x * ctx.sqrt(10 / (9 * ctx.pi))), 1), 1)

    found = committee.hebb_epsilon(5, N=1, levels=2, digits=min(lab.digits, 30))
    return Agreement(found, ctx.quad(integrand, [0, 3, 12]), min(lab.digits, 30))


@simulation(committee.vote, committee.gain, by=COIN_FLIPS)
def counted_votes(lab: Lab) -> Equality:
    """Eq. 14 is the error of a show of hands among 2N+1 voters, and the gain how many could turn a fair vote."""
    sizes = [1, 2, 5]

    def outvoted(rng: np.random.Generator) -> list[float]:
        return [np.mean((rng.random((1000, 2 * N + 1)) < 0.35).sum(axis=1) > N) for N in sizes]

    def deciding(rng: np.random.Generator) -> list[float]:
        hands = [rng.random((1000, 2 * N + 1)) < 0.5 for N in sizes]
        return [np.sum(x.sum(axis=1, keepdims=True) - x == N) / 1000 for x, N in zip(hands, sizes, strict=True)]

    found = stacked([lab.measure(outvoted, 200), lab.measure(deciding, 200, 1)])
    return Equality([committee.vote(0.35, sizes), committee.gain(sizes)], found)


@simulation(committee.fixed_point, committee.exponent, by=COIN_FLIPS)
def self_similar_votes(lab: Lab) -> Equality:
    """Six levels of votes among voters with a bare power-law lead arrive at the fixed point."""
    load, depth = 0.05, 6  # the levels left out would move the error by 1 part in 5000
    chance = 0.5 - (load / 3**depth) ** committee.exponent(1) / np.sqrt(np.pi)

    def outvoted(rng: np.random.Generator) -> float:
        wrong = rng.random((3**depth, 250), dtype=np.float32) < chance
        while len(wrong) > 1:
            wrong = wrong.reshape(-1, 3, 250).sum(axis=1, dtype=np.int8) > 1
        return float(wrong.mean())

    return Equality(committee.fixed_point(load, N=1), lab.measure(outvoted, 260))


@simulation(committee.vote)
def one_question(lab: Lab) -> Equality:
    """At a fixed teacher field, real Hebb members err at the derived rate, and their majority by Eq. 14."""
    load, field = 3, 0.6

    def errors(n: int, rng: np.random.Generator) -> tuple[float, float]:
        X, questions = rng.standard_normal((load * n, n)), rng.standard_normal((300, n))
        questions[:, 0] = field
        machine = rules.committee(X, np.sign(X[:, 0]), rng)
        return np.mean([m.predict(questions) < 0 for m in machine.members]), np.mean(machine.predict(questions) < 0)

    lemma = next(step.rhs for step in committee.hebb_epsilon.derivation if step.lemma == "committee.one_question")
    member = float(lemma.subs({alpha: load, t: Rational(str(field)), committee.N: 1, committee.levels: 1}))
    return Equality([member, committee.vote(member, 1)], lab.limit(errors, SIZES, 500))


@simulation(committee.hebb_epsilon)
def flat_committee(lab: Lab) -> Equality:
    """The error of real committees of five Hebb perceptrons."""
    theory, rule = (functools.partial(x, N=2) for x in (committee.hebb_epsilon, rules.committee))
    return lab.curve(theory, rule, n=SIZES, alpha=2.5, samples=400)


@simulation(committee.hebb_epsilon)
def nested_committee(lab: Lab) -> Equality:
    """The error of real committees of three committees of three Hebb perceptrons."""
    theory, rule = (functools.partial(x, N=1, levels=2) for x in (committee.hebb_epsilon, rules.committee))
    return lab.curve(theory, rule, n=SIZES, alpha=4.5, samples=400)


@simulation(committee.vote)
def averaging_comes_last(lab: Lab) -> Bound:
    """Eleven real Hebb voters beat each member, but err over twice as often as Eq. 14 makes of the averaged error."""
    run = lab.simulate(functools.partial(rules.committee, N=5), n=50, alpha=22, samples=40)
    return Bound(hebb.epsilon(2), run.epsilon, wrong=2 * committee.vote(hebb.epsilon(2), 5))
