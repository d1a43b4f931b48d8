"""The bounds against exact tails, enumeration and real students."""

import functools
import itertools
import math
from types import SimpleNamespace

import numpy as np
import scipy  # whose slow `stats` then loads on first use
import sympy
from scipy import optimize
from sympy import Rational

import numerics.bounds as measured
from numerics import Estimate, rules
from numerics.core import extrapolated, freedom_of, stacked
from theory import alpha, bounds, hebb, spherical, storage, worst_student
from theory.core import Result

from ..judging import Agreement, Bound, Equality, Identity, Lab, beyond_validity, digits, simulation, symbolic
from ._printed import NEAR, as_printed, printed

VC_BOUNDS = bounds.vc, bounds.version_space, bounds.vc_scaled
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def _run(lab: Lab, samples: int, key: int = 0) -> dict[str, int]:
    return lab.options(samples) | {"seed": int(lab.rng(key).integers(2**63))}


def _tail(gaps: Estimate, mus: list[float]) -> Estimate:
    return Estimate.of(gaps.samples > np.array(mus)[:, None])


@digits(bounds.hoeffding)
def hoeffding_lemma(lab: Lab) -> Bound:
    """The moment generating function of a centred mistake is at most exp(s^2/8)."""
    s, e = np.linspace(-8, 8, 41)[:, None], np.linspace(0, 1, 21)
    lemma = sympy.lambdify(bounds.s, bounds.hoeffding.derivation[0].rhs)
    return Bound(lemma(s), e * np.exp(s * (1 - e)) + (1 - e) * np.exp(-s * e), wrong=np.exp(s**2 / 9))


@digits(bounds.binomial_tail)
def binomial_in_fractions(lab: Lab) -> Agreement:
    """The binomial tail equals a count in exact fractions, also where a gap equals mu."""
    cases = [(10, Rational(1, 5), Rational(1, 2)), (100, Rational(1, 10), Rational(3, 10)), (7, 0, Rational(1, 7))]
    exact = [
        sum(math.comb(p, k) * e**k * (1 - e) ** (p - k) for k in range(p + 1) if abs(Rational(k, p) - e) > mu)
        for p, mu, e in cases
    ]
    found = [bounds.binomial_tail(*case, digits=lab.digits) for case in cases]
    found += [printed(bounds.binomial_tail, *case, digits=lab.digits) for case in cases]
    return Agreement(found, exact * 2, lab.digits)


@digits(bounds.selection_bias)
def selection_by_enumeration(lab: Lab) -> Agreement:
    """The bias of the best of 3 students on 4 questions is its mean over all 4096 ways in which they may guess."""
    mistakes = [sum(answers) for answers in itertools.product((0, 1), repeat=4)]
    bias = Rational(1, 2) - Rational(sum(map(min, itertools.product(mistakes, repeat=3))), 4 * 4096)
    found = [bounds.selection_bias(4, 3, digits=lab.digits), printed(bounds.selection_bias, 4, 3, digits=lab.digits)]
    return Agreement(found, [bias, bias], lab.digits)


@digits(bounds.binomial_tail, bounds.selection_bias, bounds.ks_tail)
def limits(lab: Lab) -> Agreement:
    """Where a tail is 0 or 1, or there is nothing to select from, the printed formula says the same."""
    binomial = [(bounds.binomial_tail, x) for x in [(5, "1/4", "1/2"), (5, "1/2", "1/2"), (5, "1/4", (0, NEAR))]]
    selection = [(bounds.selection_bias, (4, students)) for students in (1, 2)]
    return as_printed(*binomial, *selection, (bounds.ks_tail, (3, "1/7")), (bounds.ks_tail, (2, 1)))


@digits(*VC_BOUNDS, bounds.hoeffding, bounds.finite_class, bounds.dkw, bounds.sauer, bounds.sauer_power)
def as_quoted(lab: Lab) -> Agreement:
    """The bounds of Eq. 19 to 29 are the quoted ones. One that is not sharp would obey every test if mistyped."""
    p, d, mu = 40, 3, Rational(1, 5)
    one, growth = sympy.exp(-2 * mu**2 * p), sum(math.comb(2 * p, k) for k in range(d + 1))
    decay, power = 6 * sympy.exp(2 * mu - mu**2 * p), (2 * sympy.E * p / d) ** d
    cases = [
        (bounds.vc, (p, mu, d), growth * decay),
        (bounds.version_space, (p, mu, d), 4 * growth * 2 ** (-mu * p)),
        (bounds.vc_scaled, (Rational(p, d), mu, d), power * decay),
        (bounds.hoeffding, (p, mu), 2 * one),
        (bounds.finite_class, (p, mu, 7), 14 * one),
        (bounds.dkw, (p, mu, 58), 58 * one),
        (bounds.sauer, (2 * p, d), growth),
        (bounds.sauer_power, (2 * p, d), power),
    ]
    return Agreement([result(*args, digits=lab.digits) for result, args, _ in cases], [x[2] for x in cases], lab.digits)


@digits(bounds.hoeffding, bounds.binomial_tail)
def hoeffding_holds(lab: Lab) -> Bound:
    """Eq. 19 bounds the exact binomial tail, and would not with a faster exponent."""
    p, mu, e = np.ix_([3, 10, 100, 1000], [0.02, 0.05, 0.16, 0.3], [0.1, 0.5])
    return Bound(bounds.hoeffding(p, mu), bounds.binomial_tail(p, mu, e), wrong=2 * np.exp(-2.2 * mu**2 * p))


@simulation(bounds.binomial_tail)
def one_student(lab: Lab) -> Equality:
    """A real perceptron's test error strays as the binomial tail says: by the order of 1/sqrt(p)."""
    cases = [(25, 0.05), (400, 0.0126)]
    found = [_tail(measured.deviation(p, 0.3, **_run(lab, 20000, p)), [mu])[0] for p, mu in cases]
    return Equality([bounds.binomial_tail(p, mu, 0.3) for p, mu in cases], stacked(found))


@simulation(bounds.hoeffding)
def both_tails_count(lab: Lab) -> Bound:
    """A real perceptron's test error obeys Eq. 19, and on two questions would not obey half of it."""
    cases = [(2, 0.49), (25, 0.15)]
    found = [_tail(measured.deviation(p, **_run(lab, 2500, p)), [mu])[0] for p, mu in cases]
    bound = bounds.hoeffding(*np.transpose(cases))
    return Bound(bound, stacked(found), wrong=bound / 2)


@simulation(bounds.selection_bias)
def best_of_many(lab: Lab) -> Equality:
    """The best of thirty students who only guess seems to do better than 1/2."""
    return Equality(bounds.selection_bias(20, 30), measured.selection(20, 30, **_run(lab, 3000)).bias)


@simulation(bounds.finite_class)
def selection_needs_a_union(lab: Lab) -> Bound:
    """The largest gap among many students obeys the union bound, but not the bound of one (Eq. 20)."""
    mus = [0.155, 0.205]
    gaps = measured.selection(100, 30, **_run(lab, 6000)).gap
    return Bound(bounds.finite_class(100, mus, 30), _tail(gaps, mus), wrong=bounds.hoeffding(100, mus))


def _inside_the_band(p: int, mu: Rational) -> Rational:
    """Steck's determinant for the chance that every ordered point i lies in (i/p - mu, (i-1)/p + mu)."""
    low, high = [max(Rational(i + 1, p) - mu, 0) for i in range(p)], [min(Rational(i, p) + mu, 1) for i in range(p)]

    def entry(i: int, j: int) -> Rational:
        return max(high[i] - low[j], sympy.S.Zero) ** (j - i + 1) / math.factorial(j - i + 1) if j + 1 >= i else 0

    return math.factorial(p) * Rational(str(sympy.Matrix(p, p, entry).to_DM().det()))


@digits(bounds.ks_tail)
def ks_by_determinant(lab: Lab) -> Agreement:
    """The generating function of the Kolmogorov-Smirnov tail agrees with an exact determinant."""
    gaps = map(Rational, ["0.7", "0.25", "0.15", "0.2", "0.137", "0.6"])
    cases = list(zip([1, 5, 5, 10, 30, 20], gaps, strict=True))
    shown = min(lab.digits, 100)
    found = [bounds.ks_tail(*case, digits=shown) for case in cases]
    found.append(printed(bounds.ks_tail, *cases[1], digits=shown))
    return Agreement(found, [1 - _inside_the_band(*case) for case in [*cases, cases[1]]], shown)


@symbolic(bounds.ks_tail)
def threshold_error(lab: Lab) -> Identity:
    """The true error of a threshold is the distribution function there, which Eq. 21 makes x itself."""
    x, y = bounds.x, bounds.y
    uniform = bounds.ks_tail.derivation[0].rhs
    laws = [1 - sympy.exp(-y), y**3, 2 * sympy.atan(y) / sympy.pi]
    return Identity([uniform.subs(x, F.subs(y, x)) for F in laws], [F.diff(y).integrate((y, 0, x)) for F in laws])


@simulation(bounds.ks_tail)
def threshold_classifiers(lab: Lab) -> Equality:
    """The largest gap of real threshold classifiers has the Kolmogorov-Smirnov tail (Eq. 22)."""
    mus = [0.12, 0.15, 0.2]
    return Equality(bounds.ks_tail(20, mus), _tail(measured.threshold_gap(20, **_run(lab, 12000)), mus))


@simulation(bounds.ks_tail)
def any_continuous_law(lab: Lab) -> Equality:
    """The tail is the same when the questions follow a Cauchy or an exponential law."""
    # Those of scipy.stats would spend most of the time on checking their arguments.
    cauchy = SimpleNamespace(
        rvs=lambda size, random_state: random_state.standard_cauchy(size), cdf=lambda y: 0.5 + np.arctan(y) / np.pi
    )
    exponential = SimpleNamespace(
        rvs=lambda size, random_state: random_state.exponential(size=size), cdf=lambda y: -np.expm1(-y)
    )
    laws = enumerate([cauchy, exponential])
    found = [_tail(measured.threshold_gap(20, law, **_run(lab, 6000, i)), [0.13])[0] for i, law in laws]
    return Equality(bounds.ks_tail(20, 0.13), stacked(found))


@digits(bounds.dkw, bounds.ks_tail)
def dkw_is_sharp(lab: Lab) -> Bound:
    """The exact tail obeys Eq. 23 with the constant 2, and so with 58, but not with 1.95."""
    p = np.array([[10], [100], [10**4]])
    mu = np.array([0.5, 1, 1.3, 2]) / np.sqrt(p)
    return Bound(bounds.dkw(p, mu), bounds.ks_tail(p, mu), wrong=1.95 / 2 * bounds.dkw(p, mu))


@simulation(bounds.dkw)
def dkw_is_reached(lab: Lab) -> Bound:
    """The largest gap of real threshold classifiers obeys Eq. 23 with the constant 2, but not with 1.4."""
    bound = bounds.dkw(100, [0.1, 0.15])
    return Bound(bound, _tail(measured.threshold_gap(100, **_run(lab, 6000)), [0.1, 0.15]), wrong=0.7 * bound)


@digits(bounds.planar_gap, bounds.ks_tail)
def kolmogorov_limit(lab: Lab) -> Agreement:
    """The exact tail, extrapolated in 1/sqrt(p), is Kolmogorov's series, whose mean is SciPy's."""
    roots = [12, 24, 48, 96]
    limit = np.polyfit(1 / np.array(roots), [bounds.ks_tail(r**2, Rational(1, r)) for r in roots], 3)[-1]
    series = next(step.rhs for step in bounds.planar_gap.derivation if step.lemma)
    first_terms = series.subs({bounds.p: 1, bounds.mu: 1}).subs(sympy.oo, 6).doit()
    return Agreement([first_terms, bounds.planar_gap(0.5)], [limit, scipy.stats.kstwobign.mean()], 6)


def _separable(points: np.ndarray) -> int:
    """How many labellings a linear program can fit with a margin."""
    rows = np.column_stack([points, np.ones(len(points))])
    signed = (np.array(labels)[:, None] * rows for labels in itertools.product((1, -1), repeat=len(rows)))
    return sum(optimize.linprog(np.zeros(3), -A, -np.ones(len(A)), bounds=(None, None)).status == 0 for A in signed)


@digits(bounds.sauer, "numerics.bounds.dichotomies")
def points_in_the_plane(lab: Lab) -> Agreement:
    """A line gives 8 of 8 labellings and 14 of 16, by enumeration and by linear programs; fewer if points line up."""
    line = [[0, 0], [1, 1], [2, 2]]
    sets = [SQUARE[:3], SQUARE, [[0, 0], [4, 0], [0, 4], [1, 1]], [*line, [0, 1]], [*line, [3, 3]]]
    counts = [len(measured.dichotomies(points, threshold=True)) for points in sets]
    programs = [_separable(np.array(points)) for points in sets]
    return Agreement([bounds.sauer(3, 3), *counts, *counts], [8, 8, 14, 14, 12, 8, *programs], 15)


@digits(storage.cover, "numerics.bounds.growth", "numerics.bounds.vc_dimension")
def growth_and_dimension(lab: Lab) -> Agreement:
    """Enumeration gives Cover's count, and the VC dimension n, or n + 1 with a threshold."""
    cases = [(3, 3), (4, 3), (10, 3), (10, 5), (20, 2)]
    points = lab.rng().standard_normal((7, 3))
    found = [*(measured.growth(*case, seed=lab.seed) for case in cases), measured.growth(9, 3, True, lab.seed)]
    dimensions = [measured.vc_dimension(points, threshold) for threshold in (False, True)]
    return Agreement([*(storage.cover(*case) for case in [*cases, (9, 4)]), 3, 4], [*found, *dimensions], 14)


@digits(bounds.sauer)
def sauer_lemma(lab: Lab) -> Bound:
    """Enumerated growth functions stay within Sauer's sum, which cannot stop one term earlier."""
    p, d = np.array([(3, 3), (4, 3), (10, 3), (9, 5), (30, 2)]).T
    counts = [measured.growth(*case, seed=lab.seed) for case in zip(p, d, strict=True)]
    return Bound(bounds.sauer(p, d), counts, wrong=bounds.sauer(p, d - 1))


@simulation(bounds.sauer)
def intervals_reach_the_sum(lab: Lab) -> Equality:
    """Thresholds and intervals, of VC dimension 1 and 2, label random points in as many ways as Eq. 24 allows."""
    p = 7

    def labellings(rng: np.random.Generator) -> list[int]:
        points = rng.random(p)
        beyond = points >= np.append(points, 1)[:, None]
        return [len(np.unique(x.reshape(-1, p), axis=0)) for x in (beyond, beyond[:, None] & ~beyond)]

    return Equality(bounds.sauer(p, [1, 2]), lab.measure(labellings, 20))


@digits(bounds.sauer, bounds.sauer_power, storage.cover)
def sauer_inequalities(lab: Lab) -> Bound:
    """Cover's count, Sauer's sum, the weighted sum and the power law rise in that order (Eq. 24)."""
    p, d = np.array([(p, d) for d in (1, 2, 3, 10, 29) for p in (d, d + 1, 2 * d, 119)], dtype=float).T
    lemma = [step.rhs for step in bounds.sauer_power.derivation if step.lemma][-1]
    weighted = sympy.lambdify([bounds.p, bounds.dimension], lemma)(p, d)
    chain = np.array([storage.cover(p, d), bounds.sauer(p, d), weighted, bounds.sauer_power(p, d)])
    return Bound(chain[1:], chain[:-1], wrong=[chain[1], chain[2], (2 * p / d) ** d])


@digits(bounds.vc)
def vc_needs_a_prefactor(lab: Lab) -> Bound:
    """One classifier always strays by more than 0.16 on three questions, where Eq. 25 prints 0.926."""
    return Bound(bounds.vc(3, 0.16, d=0), bounds.binomial_tail(3, 0.16), wrong=math.exp(-(0.16**2) * 3))


@digits(bounds.vc, bounds.vc_scaled)
def vc_theorem(lab: Lab) -> Bound:
    """The exact tail of the thresholds, whose VC dimension is 1, is below Eq. 25, and that below Eq. 26."""
    p, mu = np.ix_([10, 100, 1000], [0.05, 0.15, 0.4])
    chain = np.array([bounds.ks_tail(p, mu), bounds.vc(p, mu, 1), bounds.vc_scaled(p, mu, 1)])
    return Bound(chain[1:], chain[:-1], wrong=[bounds.vc(3 * p, mu, 1), chain[2]])


@simulation(bounds.version_space)
def version_space_theorem(lab: Lab) -> Bound:
    """The worst error-free perceptron of the plane obeys Eq. 29, which needs its prefactor."""
    sizes, mus = np.array([[200], [6]]), [0.005, 0.02, 0.1, 0.12]

    def worst(p: int, rng: np.random.Generator) -> float:
        X = rng.standard_normal((p, 2))
        free = np.arctan2(np.abs(X[:, 0]), X[:, 1] * np.sign(X[:, 0])) / np.pi  # the turn that reaches each example
        return float(max(free.min(), 1 - free.max()))

    found = lab.measure(functools.partial(worst, 200), 4000), lab.measure(functools.partial(worst, 6), 500, 1)
    tails = stacked([_tail(errors, mus) for errors in found])
    return Bound(bounds.version_space(sizes, mus, d=2), tails, wrong=2.0 ** (-sizes * mus))


@symbolic(bounds.vc_scaled, bounds.vc_threshold, bounds.version_space_threshold)
def thresholds_are_sharp(lab: Lab) -> Identity:
    """Eq. 26 is 1 at our threshold and 2^d at the printed one; Eq. 26 and 30 are otherwise as printed."""
    d, mu, logarithm = bounds.dimension, bounds.mu, sympy.log(2 * sympy.E * alpha)
    bare = bounds.vc_scaled.expr / (6 * sympy.exp(2 * mu))
    at = [bare.subs(mu, x) for x in (bounds.vc_threshold.expr, sympy.sqrt(sympy.log(sympy.E * alpha) / alpha))]
    printed = [sympy.exp(d * (logarithm - mu**2 * alpha)), 1, 2**d, logarithm / (alpha * sympy.log(2))]
    found = [bare, *at, bounds.version_space_threshold.expr]
    return Identity(*([sympy.expand_log(sympy.log(x)).expand() for x in side] for side in (found, printed)))


@digits(bounds.vc_threshold, bounds.version_space_threshold)
def large_dimension(lab: Lab) -> Agreement:
    """At d = 10^7 the bounds with Sauer's exact sum, far past any double, pass through 1 at the thresholds."""
    load, d = 10**6, 10**7

    def crossing(theorem: Result, power: int) -> sympy.Expr:
        start, end = (sympy.log(theorem(load * d, mu, d, digits=15)) for mu in (0, 1))
        return (start / (start - end)) ** Rational(1, power)

    found = [bounds.vc_threshold(load), bounds.version_space_threshold(load)]
    return Agreement(found, [crossing(bounds.vc, 2), crossing(bounds.version_space, 1)], 7)


@digits(bounds.vc_alpha, bounds.version_space_alpha)
def examples_needed(lab: Lab) -> Agreement:
    """The alpha at which a threshold reaches mu is given by Lambert's W."""
    ctx = lab.context()
    rates = [ctx.mpf(1) / 100, ctx.log(2) / 10]
    loads = [-ctx.lambertw(-c / (2 * ctx.e), -1) / c for c in rates]
    return lab.agreement([bounds.vc_alpha, bounds.version_space_alpha], "0.1", other=loads)


@digits(bounds.vc_threshold)
def hebb_obeys_the_threshold(lab: Lab) -> Bound:
    """Both Hebb errors, and so their gap, are below the VC threshold; the version space's does not bind them."""
    loads = np.geomspace(1, 1e6, 13)
    errors = [hebb.epsilon(loads), hebb.nu(loads)]
    return Bound(bounds.vc_threshold(loads), errors, wrong=bounds.version_space_threshold(loads))


@digits(bounds.version_space_threshold)
def students_obey_the_threshold(lab: Lab) -> Bound:
    """The Gibbs and the worst student are below Eq. 30. They fall as 1/alpha, and no faster."""
    loads = np.array([1, 2, 10, 100, 1000])
    with beyond_validity():  # past alpha = 2 it is an upper estimate
        errors = [spherical.quenched.epsilon(loads), worst_student.epsilon(loads)]
    threshold = bounds.version_space_threshold(loads)
    return Bound(threshold, errors, wrong=threshold / (1 + np.log(2 * loads)) ** 1.5)


@simulation(bounds.version_space_threshold)
def practice_is_far_better(lab: Lab) -> Bound:
    """Error-free perceptrons stay below a fifth of the threshold: they generalize at alpha = 1, where it exceeds 2."""
    run = lab.simulate(rules.max_stability, n=20, alpha=[0.5, 1, 5], samples=60)
    threshold = bounds.version_space_threshold(run.alpha)
    return Bound(threshold / 5, run.epsilon, wrong=threshold / 20)


@simulation(bounds.vc_threshold, bounds.worst_gap)
def worst_gap_law(lab: Lab) -> Bound:
    """The worst gaps found at n = 8 lie between half the quoted law and the whole, and below the VC threshold."""
    loads = np.array([4, 16, 64])
    gaps = np.array([measured.worst_gap(8, load, **_run(lab, 20, int(load))).samples for load in loads])
    law = bounds.worst_gap(loads)
    ceilings = [law, bounds.vc_threshold(loads), 2 / law]  # a floor under the gap is a ceiling on its inverse
    return Bound(ceilings, Estimate.of([gaps, gaps, 1 / gaps]), wrong=[1 / loads, 1 / loads, 1 / law])


@simulation(bounds.planar_gap)
def worst_gap_in_the_plane(lab: Lab) -> Equality:
    """With two inputs the exact worst gap falls as 1/sqrt(alpha)."""
    loads = [50, 200, 800]
    found = stacked([measured.worst_gap(2, load, **_run(lab, 3000, load)) for load in loads])
    scaled = Estimate(found.mean * np.sqrt(loads), found.error * np.sqrt(loads), None, freedom_of(found))
    return Equality(bounds.planar_gap(1), extrapolated(loads, scaled, powers=(0.5,)))
