"""The lemmas of the replica engine, and its results for the sphere against second methods."""

import itertools
from typing import Any

import numpy as np
import sympy
from sympy import Rational, oo, pi, sqrt

from theory import H, Perceptron, alpha, channels, losses, priors, q, q_hat, spherical, z
from theory.core.arithmetic import digits_arithmetic
from theory.core.derivation import Derivation
from theory.core.digits import value_at
from theory.replica import blocks
from theory.replica.calculation import REPLICATED
from theory.replica.entropic import on_the_sphere
from theory.replica.proximal import envelope

from .._claim import Lab, digits, symbolic
from .._evidence import Agreement, Bound, Identity, Published

GIBBS, BAYES, ANNEALED = spherical.quenched, spherical.bayes, spherical.annealed
THREE_STATES = Perceptron(priors.Discrete([-1, 0, 2], [1, 2, 1]), channels.Sign())
POINT = {q: Rational(7, 10), q_hat: Rational(1, 2), alpha: Rational(3, 2)}


def _replicated() -> sympy.Expr:
    derivation = THREE_STATES.quenched.potential.derivation
    return derivation.unfolded(next(step.rhs for step in derivation if step.lhs == REPLICATED))


@symbolic(GIBBS.potential)
def determinant(lab: Lab) -> Identity:
    """The determinant of the overlaps of a teacher and of 2 to 6 symmetric replicas."""
    d, R = Derivation(), sympy.Symbol("R")
    on_the_sphere(d, blocks.m)
    lemma = d[0].rhs.subs({blocks.V: 1 - q, blocks.W: q - R**2})
    matrices = (sympy.Matrix(m + 1, m + 1, lambda a, b: 1 if a == b else q if a * b else R) for m in range(2, 7))
    return Identity([lemma.subs(blocks.m, m) for m in range(2, 7)], [matrix.det("berkowitz") for matrix in matrices])


@digits(GIBBS.potential)
def decoupling(lab: Lab) -> Agreement:
    """For one and two replicas, the decoupled form equals a sum over all weights and an orthant's volume."""
    prior, expected = THREE_STATES.prior, []
    for m in (1, 2):
        weights = sum(
            sympy.prod(part[0] for part in parts)
            * sympy.exp(q_hat * sum(a[1] * b[1] for a, b in itertools.combinations(parts, 2)))
            for parts in itertools.product(prior.components, repeat=m + 1)
        )
        all_agree = 1 - (m + 1) * sympy.acos(q / prior._power) / (2 * pi)
        expected.append(-m * (m + 1) * q * q_hat / 2 + sympy.log(weights) + alpha * sympy.log(all_agree))
    found = [value_at(_replicated().subs(blocks.m, m), POINT, lab.digits) for m in (1, 2)]
    return Agreement(found, [x.subs(POINT) for x in expected], lab.digits)


@digits(GIBBS.potential)
def zero_replicas(lab: Lab) -> Agreement:
    """The replicated exponent over m tends to the potential as m goes to zero."""
    few = Rational(1, 10**14)
    limit = value_at(_replicated().subs(blocks.m, few) / few, POINT, 12)
    return Agreement(value_at(THREE_STATES.quenched.potential.expr, POINT, 12), limit, 12)


@digits(GIBBS.potential, ANNEALED.potential)
def stationarity(lab: Lab) -> Agreement:
    """A step of 1e-8 either way from a solution leaves the potential the same to 14 digits, in each ensemble."""
    noisy = Perceptron(priors.Discrete([0, 1], [2, 1]), channels.Flip("0.1"))
    plain, sides = digits_arithmetic(18), ([], [])  # type: tuple[Any, tuple[list[Any], list[Any]]]
    for ensemble in (noisy.quenched, noisy.annealed, noisy.thermal(1)):
        state = ensemble._solved(()).phases.states(Rational(1, 2), stable_only=True)[0]
        sheet, x = state.branch.sheet, plain.array(state._doubles.x[0])
        for side, values in zip((1, -1), sides, strict=True):
            moved = x[:, None] + side * plain.array(np.eye(len(x)) * 1e-8)
            values += list(
                sheet.evaluate((sheet.observables["potential"],), plain, plain.array([0.5] * len(x)), moved)[0]
            )
    return Agreement(*sides, 14)


@digits(GIBBS.epsilon, GIBBS.test_error)
def disagreement(lab: Lab) -> Agreement:
    """The error of a door, as an integral over the angle, equals a direct average over the student's field."""
    ctx, door = lab.context(), Perceptron(priors.Gaussian(), channels.Door(1)).quenched
    formula = door.epsilon.expr
    cosine = ctx.mpf(7) / 10
    sine = ctx.sqrt(1 - cosine**2)
    escapes = ctx.quad(lambda x: ctx.npdf(x) * 2 * ctx.ncdf((cosine * x - 1) / sine), [-1, 0, 1])
    return Agreement(value_at(formula, POINT, lab.digits), 2 * escapes, lab.digits)


@digits("Perceptron.minimise")
def zero_temperature(lab: Lab) -> Agreement:
    """At a very low temperature, the free energy of one example is minus the least of loss plus displacement."""
    ctx, found, expected = lab.context(), [], []
    ctx.dps = 40
    beta, width = ctx.mpf(10) ** 14, 2
    for loss, function in (
        (losses.Hinge(), lambda x: max(0, 1 - x)),
        (losses.Logistic(), lambda x: ctx.log1p(ctx.exp(-x))),
    ):
        for start in (-2, 0):

            def energy(x: Any, function: Any = function, start: int = start) -> Any:
                return function(x) + (x - start) ** 2 / (2 * width)

            low, high = ctx.mpf(-9), ctx.mpf(9)
            while high - low > 1e-12:  # trisection
                left, right = (2 * low + high) / 3, (low + 2 * high) / 3
                low, high = (low, right) if energy(left) < energy(right) else (left, high)
            peak = sum(ctx.exp(-beta * (energy(low + k * 1e-8) - energy(low))) for k in range(-99, 100)) * 1e-8
            expected.append(ctx.log(peak * ctx.sqrt(beta / (2 * ctx.pi * width))) / beta - energy(low))
            found.append(value_at(envelope(loss)[0].subs({blocks.omega: start, blocks.chi: width}), {}, 12))
    return Agreement(found, expected, 10)


@digits("Perceptron.thermal")
def nishimori_temperature(lab: Lab) -> Agreement:
    """With flipped labels, Gibbs learning at the matching temperature is the posterior, though R = q is not imposed."""
    model = Perceptron(priors.Discrete([0, 1], [2, 1]), channels.Flip("0.1"))
    pairs = [[x.overlap(0.5), x.entropy(0.5)] for x in (model.thermal(sympy.log(9)), model.quenched)]
    return Agreement(pairs[0], pairs[1], 12)


@digits("Perceptron.quenched")
def nested_quadrature(lab: Lab) -> Agreement:
    """A likelihood that hides its closed form gives, by nested quadrature, the same overlap."""
    hidden = channels.Likelihood(sympy.Piecewise((H(-2 * z), z > 0), (1 - H(2 * z), True)))
    nested, closed = (
        Perceptron(priors.Gaussian(), x).quenched.overlap(1) for x in (hidden, channels.FieldNoise("1/4"))
    )
    return Agreement(nested, closed, 12)


@digits(GIBBS.overlap, GIBBS.epsilon, GIBBS.entropy, BAYES.overlap, BAYES.epsilon, BAYES.test_error)
def gibbs_by_mpmath(lab: Lab) -> Agreement:
    """Gibbs and Bayes at alpha = 2 satisfy the textbook equations, integrated by mpmath."""
    ctx, wanted = lab.context(), lab.digits + 3
    ctx.dps = wanted + 3
    R, reach = ctx.mpf(str(GIBBS.overlap(2, digits=wanted))), ctx.sqrt(5 * wanted)

    def mean(f: Any) -> Any:
        return ctx.quad(lambda t: ctx.npdf(t) * f(t), ctx.linspace(-reach, reach, 7), method="gauss-legendre")

    load = R / ctx.sqrt(1 - R) / ctx.sqrt(2 / ctx.pi) / mean(lambda t: ctx.npdf(R**0.5 * t) / ctx.ncdf(R**0.5 * t))
    energy = 2 * mean(lambda t: (chance := ctx.ncdf(t * ctx.sqrt(R / (1 - R)))) * ctx.log(chance))
    vote = ctx.acos(ctx.sqrt(R)) / ctx.pi
    found = [
        x(2, digits=lab.digits) for x in (GIBBS.epsilon, GIBBS.entropy, BAYES.overlap, BAYES.epsilon, BAYES.test_error)
    ]
    expected = [ctx.acos(R) / ctx.pi, (ctx.log(1 - R) + R) / 2 + 2 * energy, ctx.sqrt(R), vote, vote]
    return Agreement([2, *found], [load, *expected], lab.digits)


@digits(ANNEALED.epsilon, ANNEALED.overlap, ANNEALED.entropy, ANNEALED.test_error)
def annealed_sphere(lab: Lab) -> Agreement:
    """The annealed error solves alpha = pi (1 - epsilon) cot(pi epsilon)."""
    ctx = lab.context()
    e = ctx.findroot(lambda e: ctx.pi * (1 - e) * ctx.cot(ctx.pi * e) - 2, (0.01, 0.5), solver="anderson")
    found = [
        x(2, digits=lab.digits) for x in (ANNEALED.epsilon, ANNEALED.test_error, ANNEALED.overlap, ANNEALED.entropy)
    ]
    return Agreement(found, [e, e, ctx.cospi(e), ctx.log(ctx.sinpi(e)) + 2 * ctx.log(1 - e)], lab.digits)


def _constant(ensemble: Any) -> sympy.Expr:
    return ensemble.epsilon.series(oo, 1) * alpha


@digits(GIBBS.epsilon)
def gibbs_constant(lab: Lab) -> Published:
    """The Gibbs error falls as .62/alpha (Eq. 8)."""
    return Published(_constant(GIBBS), ".62")


@digits(BAYES.epsilon)
def bayes_constant(lab: Lab) -> Published:
    """The Bayes error falls as .44/alpha (Eq. 9)."""
    return Published(_constant(BAYES), ".44")


@symbolic(GIBBS.epsilon, BAYES.epsilon, ANNEALED.epsilon)
def ratio_is_root_two(lab: Lab) -> Identity:
    """At large alpha Gibbs errs sqrt 2 times as often as Bayes, and the annealed error is 1/alpha."""
    return Identity([_constant(GIBBS) / _constant(BAYES), _constant(ANNEALED)], [sqrt(2), 1])


@digits(GIBBS.epsilon, BAYES.epsilon)
def gibbs_at_most_twice_bayes(lab: Lab) -> Bound:
    """Gibbs errs at most twice as often as Bayes in any model; the sphere's factor sqrt 2 is no general bound."""
    biased = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Piecewise((1, z > 2), (0, True))))
    models, loads = (spherical.model, THREE_STATES, biased), [0.1, 0.5, 1]
    gibbs, bayes = np.array([[x.quenched.epsilon(loads), x.bayes.epsilon(loads)] for x in models]).transpose(1, 0, 2)
    return Bound(2 * bayes, gibbs, wrong=np.sqrt(2) * bayes)
