"""The lemmas of the replica engine, and its results for the sphere against second methods."""

import functools
import itertools
from typing import Any

import numpy as np
import sympy
from sympy import Piecewise, Rational, oo, sqrt

from theory import H, Perceptron, alpha, channels, ising, losses, priors, q, q_hat, spherical, z
from theory.core import Derivation, R
from theory.replica.notation import PHI, REPLICATED, Q, R_hat, V, V_hat, chi, chi_hat, m, omega
from theory.replica.terms.entropic import power_of

from ..judging import Agreement, Bound, Identity, Lab, Published, digits, symbolic
from . import _replicas as direct
from ._saddles import at, equations_by_mpmath

GIBBS, BAYES, ANNEALED = spherical.quenched, spherical.bayes, spherical.annealed
THREE_STATES = Perceptron(priors.Discrete([-1, 0, 2], [1, 2, 1]), channels.Sign())
MIXTURE = Perceptron(priors.Prior([(1, 0, 0), (1, 1, "1.5")]), channels.Sign())
# A noisy door off the centre, so that the two labels differ: the chance of +1, and where it changes.
LEVELS, EDGES = ("0.1", "0.8", "0.3"), (-1, Rational(1, 2))
CHANCE = Piecewise(*zip(map(Rational, LEVELS), (z < EDGES[0], z < EDGES[1], True), strict=True))
BAND = Perceptron(THREE_STATES.prior, channels.Likelihood(CHANCE))
KINDS = "quenched", "bayes", "annealed", "thermal", "minimise", "student"
# What a mismatched student assumes: these weights, and flips at the rate FLIPS.
ASSUMED, FLIPS = priors.Discrete([-1, 1, 3]), 0.2
BETA, RIDGE = 2, 0.5
HATS = {R_hat: 0.2, q_hat: 0.1, V_hat: 0.6, chi_hat: 0.6}
Point = dict[sympy.Symbol, Any]


@functools.cache
def _ensemble(model: Perceptron, kind: str) -> Any:
    given = {"thermal": (BETA,), "minimise": (losses.Square(), RIDGE)}
    given["student"] = ASSUMED, channels.Flip(FLIPS)
    return getattr(model, kind)(*given[kind]) if kind in given else getattr(model, kind)


def _point(model: Perceptron) -> Point:
    """Values of every symbol, which solve no equation."""
    power = float(power_of(model.prior))
    length = power if model.prior.spherical else 1.1
    return {**HATS, alpha: 1.5, R: 0.5, q: 0.7, V: length - 0.7, Q: length, chi: 0.8}


def _recorded(d: Derivation, lhs: sympy.Expr | str) -> sympy.Expr:
    """The last step for `lhs`, with its terms written out."""
    return d.unfolded([step.rhs for step in d if str(step.lhs) == str(lhs)][-1])


def _steps(model: Perceptron) -> direct.Steps:
    """The chance of the label +1."""
    return direct.Steps(np.array(EDGES, dtype=float), np.array(LEVELS, dtype=float)) if model is BAND else direct.SIGN


def _agreement(pairs: list[tuple[Any, Any]], wanted: int) -> Agreement:
    found, expected = (np.concatenate([np.ravel(x) for x in side]) for side in zip(*pairs, strict=True))
    return Agreement(found, expected, wanted)


@symbolic(GIBBS.potential)
def determinant(lab: Lab) -> Identity:
    """The volume of 2 to 6 symmetric replicas on the sphere, continued to none, gives the entropic term as printed."""
    matrices = (sympy.Matrix(k + 1, k + 1, lambda a, b: 1 if a == b else q if a * b else R) for k in range(2, 7))
    volume = (1 - q) ** (m - 1) * (1 - q + m * (q - R**2))
    slope = sympy.log(volume).diff(m).subs(m, 0) / 2
    hats = {R_hat: R / (1 - q), q_hat: (q - R**2) / (1 - q) ** 2, V_hat: q / (1 - q), V: 1 - q}
    gibbs = GIBBS.potential.expr.subs({alpha: 0, q_hat: q / (1 - q)})
    thermal = _ensemble(spherical.model, "thermal").potential.expr.subs(alpha, 0).subs(hats)
    found = [*(volume.subs(m, k) for k in range(2, 7)), sympy.exp(2 * gibbs), sympy.exp(2 * thermal)]
    expected = [*(x.det("berkowitz") for x in matrices), sympy.exp(2 * slope.subs(R, q)), sympy.exp(2 * slope)]
    return Identity(found, expected)


@digits(GIBBS.potential)
def decoupling(lab: Lab) -> Agreement:
    """In each ensemble the decoupled exponent equals that of one or two replicas, with their couplings left in."""
    pairs: list[tuple[Any, Any]] = []
    for model in (spherical.model, THREE_STATES, MIXTURE, BAND):
        point, chance = _point(model), _steps(model)
        parts, values = np.array(model.prior.components, dtype=float), {x.name: y for x, y in point.items()}
        exponents = {
            "quenched": functools.partial(direct.posterior, parts, chance, values),
            "thermal": functools.partial(direct.thermal, parts, chance, values, BETA),
        }
        if model in (THREE_STATES, BAND):
            exponents["bayes"] = exponents["quenched"]
        if model is THREE_STATES:
            own = np.array(ASSUMED.components, dtype=float)
            exponents["student"] = functools.partial(direct.flipping_student, parts, own, values, FLIPS)
            exponents["minimise"] = functools.partial(direct.least_squares, parts, values, RIDGE)
        for kind, exponent in exponents.items():
            counts = [1] if model is BAND else [1, 2]
            replicated = _recorded(_ensemble(model, kind).epsilon.derivation, REPLICATED)
            pairs.append((at(replicated, {**point, m: counts}), [exponent(count) for count in counts]))
        for overlap in (0.5, -0.5):
            found = at(model.annealed.potential.expr, {**point, R: overlap})
            pairs.append((found, direct.annealed(parts, chance, {**values, "R": overlap})))
    # The exponent of Gaussian weights is known for any m, and so is its slope.
    point = {**_point(spherical.model), alpha: 0}
    pairs.append((at(GIBBS.potential.expr, point), (point[q_hat] * (1 - point[q]) - np.log1p(point[q_hat])) / 2))
    return _agreement(pairs, 12)


def _cases(*kinds: str) -> list[tuple[Perceptron, Any]]:
    """Each ensemble on the sphere, for a mixture, and for a discrete prior with two unlike labels."""
    models = {"bayes": [BAND], "minimise": [THREE_STATES, BAND], "student": [BAND]}
    return [(x, _ensemble(x, kind)) for kind in kinds for x in models.get(kind, [spherical.model, MIXTURE, BAND])]


@digits(GIBBS.potential)
def zero_replicas(lab: Lab) -> Agreement:
    """In each ensemble the replicated exponent over m tends to the potential as m goes to zero."""
    pairs, few = [], 1e-5
    for model, ensemble in _cases("quenched", "bayes", "thermal", "minimise", "student"):
        d, point = ensemble.epsilon.derivation, _point(model)
        above, below = at(_recorded(d, REPLICATED), {**point, m: [few, -few]})
        potential = GIBBS.potential.expr if ensemble is GIBBS else _recorded(d, PHI)
        pairs.append((at(potential, point), (above - below) / (2 * few)))
    return _agreement(pairs, 9)


@digits(GIBBS.potential, ANNEALED.potential)
def stationarity(lab: Lab) -> Agreement:
    """Where its equations hold, a step of 1e-5 either way leaves each ensemble's potential the same to 12 digits."""
    pairs = []
    for model, ensemble in [*_cases(*KINDS), (ising.model, _ensemble(ising.model, "thermal"))]:
        d = ensemble.epsilon.derivation
        potential, equations = _recorded(d, PHI), {x: _recorded(d, x) for x in ensemble.equations}
        hats, order = [x for x in equations if x in HATS], [x for x in equations if x not in HATS]
        driven = [hat for hat in hats if equations[hat].has(alpha)]
        point = _point(model)
        for x in (*(hat for hat in hats if hat not in driven), *order):
            point[x] = at(equations[x], point)
        pairs += [_either_way(potential, point, {hat: 1}) for hat in hats]
        moved = {**point, **{hat: at(equations[hat], point) for hat in driven}}
        moves = [{x: 1} for x in order]
        if V in order and V_hat not in driven:  # the length is fixed
            moves = [{R: 1}, {q: 1, V: -1}]
            pairs.append((point[q] + point[V], 1))
        pairs += [_either_way(potential, moved, move) for move in moves]
        if ensemble in (GIBBS, ANNEALED):  # at this alpha every equation holds
            load = float(point[alpha] * point[driven[0]] / moved[driven[0]])
            pairs.append((ensemble.potential(load), at(potential, {**point, alpha: load})))
    return _agreement(pairs, 12)


def _either_way(potential: sympy.Expr, point: Point, move: Point) -> tuple[Any, Any]:
    steps = np.array([1e-5, -1e-5])
    return tuple(at(potential, {**point, **{x: point[x] + size * steps for x, size in move.items()}}))


@digits(GIBBS.epsilon, GIBBS.test_error)
def disagreement(lab: Lab) -> Agreement:
    """Both errors of each ensemble, as printed, equal a direct average over the fields of teacher and student."""
    pairs = []
    for model, kind in itertools.product((spherical.model, BAND), KINDS):
        point, chance, power = _point(model), _steps(model), float(power_of(model.prior))
        covariances = {"quenched": (power, point[q]), "bayes": (point[q], point[q]), "minimise": (point[q], point[R])}
        length, overlap = covariances.get(kind, (point[Q], point[R]))
        answer = direct.SIGN if kind in ("minimise", "student") else chance.likelier()
        if kind == "bayes":
            answer = answer.majority(power - point[q])
        ensemble = _ensemble(model, kind)
        for result, teacher in ((ensemble.epsilon, chance.likelier()), (ensemble.test_error, chance)):
            pairs.append((at(result.expr, point), 1 - direct.agreement(teacher, answer, power, length, overlap)))
    # An Ising student with one of five weights wrong.
    error = 1 - direct.agreement(direct.SIGN, direct.SIGN, 5, 5, 3)
    counted = ising.annealed
    for result in (counted.epsilon, ising.high_temperature.epsilon, counted.exponent, counted.mean_count):
        (step,) = (step for step in result.derivation if step.lemma == "replica.disagreement")
        pairs.append((at(step.rhs, {ising.x: 0.2, ising.k: 1, ising.n: 5}), error))
    return _agreement(pairs, 12)


@digits("Perceptron.minimise")
def zero_temperature(lab: Lab) -> Agreement:
    """At a very low temperature, the free energy of one example is minus the least of loss plus displacement."""
    ctx, pairs = lab.context(40), []
    beta, width = ctx.mpf(10) ** 14, 2
    cases = (losses.Hinge(), lambda x: max(0, 1 - x)), (losses.Logistic(), lambda x: ctx.log1p(ctx.exp(-x)))
    for loss, function in cases:
        d = BAND.minimise(loss, 1).epsilon.derivation
        steps = [step for step in d if step.lemma == "replica.zero_temperature"]
        for start, label in ((-2, 1), (0, 1), (2, -1), (0, -1)):

            def energy(x: Any, start: Any = start, function: Any = function, label: int = label) -> Any:
                return function(label * x) + (x - start) ** 2 / (2 * width)

            low = direct.least(energy, ctx)
            peak = sum(ctx.exp(-beta * (energy(low + k * 1e-7) - energy(low))) for k in range(-19, 20)) * 1e-7
            free = ctx.log(peak * ctx.sqrt(beta / (2 * ctx.pi * width))) / beta - energy(low)
            # Its slope is the displacement over chi. The one keeps a vanishing curvature comparable.
            beside = [direct.least(functools.partial(energy, start=start + ctx.mpf(x)), ctx) for x in (-1e-6, 1e-6)]
            expected = [free, (low - start) / width, 1 + ((beside[1] - beside[0]) / 2e-6 - 1) / width]
            found = [at(step.rhs, {omega: start, chi: width}) for step in steps if step.lhs.label == label]
            pairs.append((np.add(found, [0, 0, 1]), np.array(expected, dtype=float)))
    return _agreement(pairs, 10)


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
    nested, closed = (Perceptron(priors.Gaussian(), x).quenched for x in (hidden, channels.FieldNoise("1/4")))
    return Agreement(nested.overlap(1), closed.overlap(1), 12)


@digits(GIBBS.overlap, GIBBS.epsilon, GIBBS.entropy, BAYES.overlap, BAYES.epsilon, BAYES.test_error)
def gibbs_by_mpmath(lab: Lab) -> Agreement:
    """Gibbs and Bayes at alpha = 2 satisfy the textbook equations, integrated by mpmath."""
    ctx, wanted = lab.context(lab.digits + 6), lab.digits + 3
    R, reach = ctx.mpf(str(GIBBS.overlap(2, digits=wanted))), ctx.sqrt(5 * wanted)

    def mean(f: Any) -> Any:
        return ctx.quad(lambda t: ctx.npdf(t) * f(t), ctx.linspace(-reach, reach, 7), method="gauss-legendre")

    load = R / ctx.sqrt(1 - R) / ctx.sqrt(2 / ctx.pi) / mean(lambda t: ctx.npdf(R**0.5 * t) / ctx.ncdf(R**0.5 * t))
    energy = 2 * mean(lambda t: (chance := ctx.ncdf(t * ctx.sqrt(R / (1 - R)))) * ctx.log(chance))
    vote = ctx.acos(ctx.sqrt(R)) / ctx.pi
    results = GIBBS.epsilon, GIBBS.entropy, BAYES.overlap, BAYES.epsilon, BAYES.test_error
    expected = [ctx.acos(R) / ctx.pi, (ctx.log(1 - R) + R) / 2 + 2 * energy, ctx.sqrt(R), vote, vote]
    return Agreement([2, *(x(2, digits=lab.digits) for x in results)], [load, *expected], lab.digits)


@digits(GIBBS.overlap)
def sphere_without_arb(lab: Lab) -> Agreement:
    """The Gibbs unknowns at alpha = 5 satisfy their printed equations on mpmath's panels, with no help from Arb."""
    return equations_by_mpmath(GIBBS, 5, lab.digits)


@digits(ising.quenched.overlap)
def ising_without_arb(lab: Lab) -> Agreement:
    """The Ising unknowns at alpha = 1 satisfy their printed equations on mpmath's panels, with no help from Arb."""
    return equations_by_mpmath(ising.quenched, 1, lab.digits)


@digits(ANNEALED.epsilon, ANNEALED.overlap, ANNEALED.entropy, ANNEALED.test_error)
def annealed_sphere(lab: Lab) -> Agreement:
    """The annealed error solves alpha = pi (1 - epsilon) cot(pi epsilon)."""
    ctx = lab.context()
    e = ctx.findroot(lambda e: ctx.pi * (1 - e) * ctx.cot(ctx.pi * e) - 2, (0.01, 0.5), solver="anderson")
    expected = [e, e, ctx.cospi(e), ctx.log(ctx.sinpi(e)) + 2 * ctx.log(1 - e)]
    return lab.agreement([ANNEALED.epsilon, ANNEALED.test_error, ANNEALED.overlap, ANNEALED.entropy], 2, other=expected)


def _constant(ensemble: Any) -> sympy.Expr:
    return ensemble.epsilon.series(oo, 1) * alpha


@digits(GIBBS.epsilon)
def gibbs_constant(lab: Lab) -> Published:
    """The Gibbs error falls as .62/alpha (Eq. 8)."""
    return Published(_constant(GIBBS), ".62", "Gibbs error at large alpha, times alpha", spherical.gibbs_constant)


@digits(BAYES.epsilon)
def bayes_constant(lab: Lab) -> Published:
    """The Bayes error falls as .44/alpha (Eq. 9)."""
    return Published(_constant(BAYES), ".44", "Bayes error at large alpha, times alpha", spherical.bayes_constant)


@digits(spherical.gibbs_constant, spherical.bayes_constant)
def constants_are_limits(lab: Lab) -> Agreement:
    """The two constants are alpha times the errors that the solver finds at alpha = 1e6, to the next term."""
    constants, far = (spherical.gibbs_constant, spherical.bayes_constant), 10**6
    found = [*(c(digits=15) for c in constants), *(sympy.N(c.expr, 15) for c in constants)]
    return Agreement(found, [far * x.epsilon(far) for x in (GIBBS, BAYES)] * 2, 10)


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
