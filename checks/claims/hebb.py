"""Hebb learning against real perceptrons."""

from dataclasses import replace

import mpmath
import numpy as np
import sympy
from sympy import oo, pi, sqrt

from numerics import rules
from numerics.teaching import angle
from theory import alpha, hebb
from theory.core import theta
from theory.special import hebb_student

from ..judging import Agreement, Equality, Identity, Lab, Trend, digits, optimum, simulation, symbolic
from ._printed import FAR, as_printed, lemmas, printed

SIZES = [20, 40, 100]


@symbolic(hebb.epsilon, hebb.overlap)
def printed_error(lab: Lab) -> Identity:
    """Eq. 5-7 imply the generalization error that Eq. 4 prints."""
    cosine = 1 / sqrt(1 + pi / (2 * alpha))
    return Identity([hebb.epsilon.expr, hebb.overlap.expr], [sympy.acos(cosine) / pi, cosine])


@symbolic(hebb.epsilon, hebb.nu)
def square_root_laws(lab: Lab) -> Identity:
    """The error starts as a square root, and both errors end as 1/sqrt(2 pi alpha)."""
    found = [hebb.epsilon.series(0, 2), hebb.epsilon.series(oo, 1), hebb.nu.series(oo, 1)]
    tail = 1 / sqrt(2 * pi * alpha)
    return Identity(found, [sympy.S.Half - sqrt(2 * alpha / pi**3), tail, tail])


def _printed_nu(ctx: mpmath.MPContext, load: mpmath.mpf) -> mpmath.mpf:
    def integrand(x: mpmath.mpf) -> mpmath.mpf:
        return ctx.npdf(x) * ctx.erf(-x * ctx.sqrt(load / ctx.pi) - 1 / ctx.sqrt(2 * load))

    return 0.5 + ctx.quad(integrand, [0, 2, 6, ctx.inf])


@digits(hebb.nu)
def printed_training_error(lab: Lab) -> Agreement:
    """The training error equals the integral that Eq. 4 prints, by mpmath's own quadrature."""
    ctx = lab.context()
    loads = ["0.5", "5"]
    found = [*hebb.nu(loads, digits=lab.digits), printed(hebb.nu, loads[0], digits=lab.digits)]
    integrals = [_printed_nu(ctx, ctx.mpf(x)) for x in loads]
    return Agreement(found, [*integrals, integrals[0]], lab.digits)


@digits(hebb.nu)
def limits(lab: Lab) -> Agreement:
    """The training error is its printed formula at alpha = 1, and that formula's limit at both ends."""
    return as_printed((hebb.nu, [1]), (hebb.nu, [(0, "1/1000")]), (hebb.nu, [(oo, FAR)]))


@digits(hebb.nu_max.alpha, hebb.nu_max.nu)
def training_error_peak(lab: Lab) -> Agreement:
    """The peak of the training error solves b = a r (M(abr) - abr), with r = 1/sqrt(1 + a^2)."""
    ctx = lab.context()

    def condition(load: mpmath.mpf) -> mpmath.mpf:
        a, b = ctx.sqrt(2 * load / ctx.pi), 1 / ctx.sqrt(load)
        x = a * b / ctx.sqrt(1 + a**2)
        return b - x / b * (ctx.npdf(x) / ctx.ncdf(-x) - x)

    peak = ctx.findroot(condition, (1, 10), solver="anderson")
    return lab.agreement([hebb.nu_max.alpha, hebb.nu_max.nu], other=[peak, _printed_nu(ctx, peak)])


@simulation(hebb.epsilon)
def angle_law(lab: Lab) -> Equality:
    """Two perceptrons disagree on a share of the patterns equal to their angle over pi (Eq. 5)."""
    teacher, *students = lab.rng().standard_normal((4, 5))

    def disagreement(rng: np.random.Generator) -> np.ndarray:
        X = rng.standard_normal((1000, 5))
        return np.array([np.mean((X @ w > 0) != (X @ teacher > 0)) for w in students])

    (law,) = lemmas(hebb.epsilon, "hebb.angle_law")
    return Equality([law.rhs.subs(theta, angle(w, teacher)) for w in students], lab.measure(disagreement, 200))


@simulation(hebb.overlap)
def squared_length(lab: Lab) -> Equality:
    """Eq. 6 gives J.T, and the right side of Eq. 7 the square of the length of J."""
    n, p = 30, 60

    def moments(rng: np.random.Generator) -> tuple[float, float, float]:
        X = rng.standard_normal((p, n))
        J = rules.hebb(X, np.sign(X[:, 0]), rng)
        return J[0], J @ J, J @ J

    sides = {step.lhs: step.rhs.subs({hebb_student.n: n, hebb_student.p: p}) for step in hebb.overlap.derivation}
    exact = [sides[hebb_student.SIGNAL], sides[hebb.J_SQUARED] - 2 * p / pi]  # the leading order has p^2 for p (p - 1)
    by_overlap = (exact[0] / hebb.overlap(p / n)) ** 2 - 2 * p / pi
    return Equality([*exact, by_overlap], lab.measure(moments, 2000))


@simulation(hebb.epsilon)
def gaussian_patterns(lab: Lab) -> Equality:
    """The generalization error of real Hebb perceptrons on Gaussian patterns."""
    return lab.curve(hebb.epsilon, rules.hebb, n=SIZES, alpha=[0.5, 2], samples=400)


@simulation(hebb.epsilon)
def binary_patterns(lab: Lab) -> Equality:
    """The same error holds on +-1 patterns, counted on fresh ones."""
    return lab.curve(hebb.epsilon, rules.hebb, n=SIZES, alpha=1, samples=400, patterns="binary")


@simulation(hebb.overlap)
def overlap(lab: Lab) -> Equality:
    """The overlap of real Hebb perceptrons with their teachers."""
    return lab.curve(hebb.overlap, rules.hebb, "overlap", n=SIZES, alpha=[0.5, 2], samples=200)


@simulation(hebb.nu, hebb.nu_max.nu, hebb.nu_max.alpha)
def training_error(lab: Lab) -> Equality:
    """The training error of real Hebb perceptrons, at the load of its peak."""
    # The nearest load with whole numbers of examples; the flat top is lower there by under 1 part in 10000.
    peak = round(20 * hebb.nu_max.alpha()) / 20
    return lab.curve(lambda x: [hebb.nu(x), [hebb.nu_max.nu()]], rules.hebb, "nu", n=SIZES, alpha=peak, samples=1600)


@simulation(hebb.nu_max.alpha)
def training_error_is_largest(lab: Lab) -> Trend:
    """Real Hebb perceptrons make more training errors at the load of the peak than at a third or three times it."""
    run = lab.simulate(rules.hebb, n=30, alpha=hebb.nu_max.alpha() * np.array([1 / 3, 1, 3]), samples=1200)
    return optimum(*run.nu.samples[0], largest=True)


@simulation(hebb.epsilon)
def self_averaging(lab: Lab) -> Equality:
    """The spread of the error between training sets falls as n to the power 1/2 (Eq. 3)."""

    def scaled_variance(n: int, rng: np.random.Generator) -> float:
        X = rng.standard_normal((30, n // 2, n))
        students = np.einsum("kp,kpn->kn", np.sign(X[..., 0]), X)
        return float(n * np.var(np.arccos(students[:, 0] / np.linalg.norm(students, axis=1)) / np.pi, ddof=1))

    # tan(pi eps) is a ratio of two sums, whose relative variances add.
    tangent = np.tan(np.pi * hebb.epsilon(0.5))
    variance = (tangent / (1 + tangent**2) / np.pi) ** 2 * (0.5 + (np.pi / 2 - 1) / 0.5)
    found = lab.limit(scaled_variance, [16, 32, 100], 310)
    spread = np.sqrt(found.mean)
    return Equality(np.sqrt(variance), replace(found, mean=spread, error=found.error / (2 * spread)))
