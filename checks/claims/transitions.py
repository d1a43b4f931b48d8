"""The transitions of the Ising perceptron, against the lecture and against second methods."""

from typing import Any

import mpmath
import numpy as np
import sympy
from scipy import optimize, special

from theory import Perceptron, channels, ising, priors
from theory.core.results.result import results_in

from ..judging import Agreement, Bound, Lab, Misprint, Published, digits
from . import _saddles

ANNEALED, QUENCHED, BAYES, HOT = ising.annealed, ising.quenched, ising.bayes, ising.high_temperature
CURVES = [x for group in (ANNEALED, QUENCHED, BAYES, HOT) for x in results_in(group) if len(x.arguments) == 1]
CURVES.remove(ANNEALED.worst_epsilon)
GIBBS = QUENCHED.overlap, QUENCHED.epsilon, QUENCHED.test_error, QUENCHED.entropy, QUENCHED.potential
EVENTS = [x for group in (ANNEALED, QUENCHED, HOT) for x in results_in(group) if not x.arguments]
ANNEALED_EVENTS = [x for event in (ANNEALED.transition, ANNEALED.spinodal) for x in (event.alpha, event.epsilon)]


@digits(ANNEALED.exponent)
def exponent_is_the_limit(lab: Lab) -> Agreement:
    """The exponent, with a plus before its alpha term, is the limit of the log of the mean count over n."""
    n = 10**6
    counts = [ANNEALED.mean_count(size, size, size // 5, digits=20) for size in (n // 2, n)]
    slope = sympy.log(counts[1] / counts[0] * sympy.sqrt(2)) / (n // 2)  # Stirling's prefactor goes as 1/sqrt(n)
    return Agreement(ANNEALED.exponent(1, "0.2", digits=12), slope, 10)


@digits(ANNEALED.transition.alpha)
def annealed_transition(lab: Lab) -> Published:
    """The annealed transition is at the printed alpha = 1.448."""
    load = ANNEALED.transition.alpha
    return Published(load(digits=lab.digits), "1.448", "annealed Ising transition, alpha", load)


def _entropy(ctx: mpmath.MPContext, e: Any) -> Any:
    x = ctx.sinpi(e / 2) ** 2
    return -x * ctx.log(x) - (1 - x) * ctx.log(1 - x)


def _slope(ctx: mpmath.MPContext, e: Any) -> Any:
    return -ctx.pi * ctx.sinpi(e) * ctx.log(ctx.tan(ctx.pi * e / 2))


def _jump_and_spinodal(ctx: mpmath.MPContext, cost: Any, load: Any) -> list[Any]:
    """Alpha and epsilon at both, where `load(e)` makes e stationary and `cost(e)` is the energy."""
    jump = ctx.findroot(lambda e: _entropy(ctx, e) - load(e) * cost(e), (0.2, 0.45), solver="anderson")
    end = ctx.findroot(lambda e: ctx.diff(load, e), (0.05, 0.4), solver="anderson")
    return [load(jump), jump, load(end), end]


@digits(ANNEALED.transition.epsilon, ANNEALED.epsilon)
def error_before_the_jump(lab: Lab) -> Misprint:
    """By mpmath's own root finder the error before the jump is 0.254256. The printed .257 comes at alpha = 1.4345."""
    ctx = lab.context()
    jump = _jump_and_spinodal(ctx, lambda e: -ctx.log(1 - e), lambda e: (1 - e) * _slope(ctx, e))[1]
    printed = ctx.mpf(".257")
    load = sympy.Float((1 - printed) * _slope(ctx, printed), ctx.dps)
    found = [ANNEALED.transition.epsilon(digits=lab.digits), ANNEALED.epsilon(load, digits=lab.digits)]
    agreement = Agreement(found, [jump, printed], lab.digits)
    return Misprint(agreement, ".257", "the error just before that jump", ANNEALED.transition.epsilon)


@digits(*ANNEALED_EVENTS)
def annealed_by_mpmath(lab: Lab) -> Agreement:
    """The annealed transition and spinodal, from the equations in epsilon, by mpmath's own root finder."""
    ctx = lab.context()
    expected = _jump_and_spinodal(ctx, lambda e: -ctx.log(1 - e), lambda e: (1 - e) * _slope(ctx, e))
    return lab.agreement(ANNEALED_EVENTS, other=expected)


@digits(ANNEALED.worst_epsilon)
def worst_student(lab: Lab) -> Agreement:
    """The worst student is at the largest zero of the exponent: 1/2 at alpha = 1."""
    ctx = lab.context()
    zero = ctx.findroot(lambda e: _entropy(ctx, e) + 1.25 * ctx.log(1 - e), (0.3, 0.9), solver="anderson")
    return Agreement(ANNEALED.worst_epsilon([1, "1.25"], digits=lab.digits), [sympy.S.Half, zero], lab.digits)


@digits(ANNEALED.epsilon, ANNEALED.overlap, ANNEALED.entropy, ANNEALED.potential, ANNEALED.test_error)
def engine_agrees_with_counting(lab: Lab) -> Agreement:
    """The engine's annealed calculation, from the prior and the channel, gives what counting gives."""

    def values(x: Any) -> list[Any]:
        at_one = [f(1, digits=lab.digits) for f in (x.epsilon, x.overlap, x.entropy, x.potential, x.test_error)]
        return [*at_one, x.transition.alpha(digits=lab.digits), x.spinodal.epsilon(digits=lab.digits)]

    return Agreement(values(ANNEALED), values(Perceptron(priors.Ising(), channels.Sign()).annealed), lab.digits)


@digits(HOT.transition.alpha_beta, HOT.transition.epsilon, HOT.spinodal.alpha_beta, HOT.spinodal.epsilon)
def high_temperature(lab: Lab) -> Agreement:
    """The transition and spinodal at a high temperature, by mpmath's own root finder."""
    ctx = lab.context()
    events = [x for point in (HOT.transition, HOT.spinodal) for x in (point.alpha_beta, point.epsilon)]
    return lab.agreement(events, other=_jump_and_spinodal(ctx, lambda e: e, lambda e: _slope(ctx, e)))


@digits(HOT.epsilon, HOT.overlap, HOT.potential)
def replicas_at_high_temperature(lab: Lab) -> Agreement:
    """The replica calculation at beta = 1e-6 gives the high-temperature limit to five digits."""
    hot = ising.thermal("1e-6")
    found = [x(1) for x in (HOT.epsilon, HOT.overlap, HOT.potential)]
    return Agreement(found, [x(10**6) for x in (hot.epsilon, hot.overlap, hot.potential)], 6)


def _replica_symmetric(q_hat: float) -> tuple[float, float, float]:
    """Alpha, q and the entropy of the quenched Ising perceptron, on a plain trapezoid grid."""
    t = np.linspace(-12, 12, 961)
    weights, field = np.exp(-(t**2) / 2) / np.sum(np.exp(-(t**2) / 2)), q_hat + np.sqrt(q_hat) * t
    q = weights @ np.tanh(field)
    load = q_hat * np.sqrt(1 - q) / (2 / np.pi * weights @ (1 / special.erfcx(np.sqrt(q / 2) * t)))
    log_chance = special.log_ndtr(t * np.sqrt(q / (1 - q)))
    energy = 2 * weights @ (np.exp(log_chance) * log_chance)
    return load, q, -q_hat * (1 + q) / 2 + weights @ np.logaddexp(field, -field) + load * energy


@digits(QUENCHED.transition.alpha, QUENCHED.transition.epsilon)
def quenched_transition(lab: Lab) -> Misprint:
    """The replica-symmetric entropy, from the textbook equations, vanishes at alpha = 1.24468 and not at 1.23."""
    load, q, _ = _replica_symmetric(optimize.brentq(lambda x: _replica_symmetric(x)[2], 0.5, 3, xtol=1e-15))
    found = [QUENCHED.transition.alpha(digits=15), QUENCHED.transition.epsilon()]
    agreement = Agreement(found, [load, np.arccos(q) / np.pi], 12)
    return Misprint(agreement, "1.23", "quenched Ising transition, alpha", QUENCHED.transition.alpha)


@digits(QUENCHED.spinodal.alpha, QUENCHED.spinodal.epsilon)
def quenched_spinodal(lab: Lab) -> Agreement:
    """The quenched spinodal is the largest alpha along the textbook equations."""

    def slope(x: float) -> float:
        return _replica_symmetric(x + 1e-4)[0] - _replica_symmetric(x - 1e-4)[0]

    load, q, _ = _replica_symmetric(optimize.brentq(slope, 1, 8))
    return Agreement([QUENCHED.spinodal.alpha(), QUENCHED.spinodal.epsilon()], [load, np.arccos(q) / np.pi], 8)


@digits(*GIBBS, BAYES.overlap, BAYES.epsilon, BAYES.test_error)
def quenched_curve(lab: Lab) -> Agreement:
    """A point of the quenched and Bayes curves, from the textbook equations."""
    load, q, entropy = _replica_symmetric(1.0)
    draw, vote = np.arccos([q, np.sqrt(q)]) / np.pi
    found = [x(load) for x in (*GIBBS, BAYES.overlap, BAYES.epsilon, BAYES.test_error)]
    return Agreement(found, [q, draw, draw, entropy, entropy - np.log(2), np.sqrt(q), vote, vote], 12)


@digits(QUENCHED.entropy)
def one_bit_an_example(lab: Lab) -> Bound:
    """An example removes at most one bit, so at least n are needed; half a bit would be too tight a bound."""
    loads = np.array([0.1, 0.5, 1, 1.2])
    return Bound((1 - loads) * np.log(2), QUENCHED.entropy(loads), wrong=(1 - loads / 2) * np.log(2), lower=True)


@digits(*CURVES)
def printed_curves(lab: Lab) -> Agreement:
    """Plain iteration of each ensemble's printed equations, put into its printed formulas, gives its numbers."""
    return _saddles.as_printed(CURVES, 0.75)


@digits(*EVENTS)
def printed_events(lab: Lab) -> Agreement:
    """Along the printed equations, the potential meets the teacher's at the transition; alpha peaks at the spinodal."""

    def pairs(ensemble: Any) -> list[tuple[float, float]]:
        (load,) = ensemble.epsilon.arguments
        solution, potential = _saddles.curve(ensemble.equations, load), ensemble.potential.expr
        jump = optimize.brentq(lambda hat: _saddles.at(potential, solution(hat)) + np.log(2), 0.5, 3)
        end = optimize.minimize_scalar(lambda hat: -solution(hat)[load], (jump, 1.1 * jump), tol=1e-9).x
        events = ((ensemble.transition, jump), (ensemble.spinodal, end))
        return [(x(), _saddles.at(x.expr, solution(hat))) for event, hat in events for x in results_in(event)]

    ours, printed = zip(*(pair for ensemble in (ANNEALED, QUENCHED, HOT) for pair in pairs(ensemble)), strict=True)
    return Agreement(ours, printed, 7)
