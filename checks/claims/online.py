"""On-line rules against real students, and their equations against a second route."""

import functools
from typing import Any

import numpy as np
import sympy
from scipy import integrate, special
from sympy import Piecewise, Rational, cos, oo, pi, sin, sqrt

from numerics import online as simulated
from theory import R, alpha, margin, online
from theory.dynamics.equations import B, C, V
from theory.online import length, theta

from ..judging import Agreement, Bound, Equality, Identity, Lab, Trend, digits, optimum, simulation, symbolic
from ._effects import as_integrated, observables, online_limit, power_law

RULES = (online.hebb, online.perceptron, online.adatron, online.optimal)


def _against(lab: Lab, rule: Any, modulation: Any, samples: int, **options: Any) -> Equality:
    start = {"start_overlap": options.pop("start_overlap", 0)}
    found = online_limit(lab, modulation, samples, alpha=[1, 3], **start)
    return Equality([result([1, 3], **start, **options) for result in observables(rule)], found)


@symbolic(*(rule.epsilon for rule in RULES[:3]))
def textbook_equations(lab: Lab) -> Identity:
    """The rates are dR = (A - RB)/l - RC/(2 l^2) and dl = B + C/(2 l), with the known averages A, B and C."""
    k, eta, wedge = sqrt(2 / pi), online.eta, (theta - sin(theta) * cos(theta)) / pi
    averages = [
        (k, k * cos(theta), 1),
        (k * (1 - cos(theta)) / 2, -k * (1 - cos(theta)) / 2, theta / pi),
        (eta * length * (sin(theta) - theta * cos(theta)) / pi, -eta * length * wedge, (eta * length) ** 2 * wedge),
    ]
    ours, known = [], []
    for rule, (a, b, c) in zip(RULES, averages, strict=False):
        turning, growth = rule.equations["dtheta/dalpha"], rule.equations["dlength/dalpha"]
        ours += [cos(pi * rule.epsilon.expr).diff(theta) * turning, growth]
        known += [(a - cos(theta) * b) / length - cos(theta) * c / (2 * length**2), b + c / (2 * length)]
    return Identity(ours, known)


@digits(*(result for rule in RULES for result in observables(rule)))
def printed_equations(lab: Lab) -> Agreement:
    """SciPy's solution of the printed equations gives the error, the overlap and the length of each rule."""
    return as_integrated(RULES, eta=1.5)


@digits(*observables(online.hebb))
def hebb_solution(lab: Lab) -> Agreement:
    """On-line Hebb steps add up to the batch Hebb student plus the start, which gives a closed form."""
    ours, exact = [], []
    for load in (Rational(1, 10**9), 10, 10**12):
        along = sqrt(2 / pi) * load + Rational(1, 2)
        size = sqrt(along**2 + Rational(3, 4) + load)
        ours += [result(load, start_overlap="1/2", digits=min(lab.digits, 60)) for result in observables(online.hebb)]
        exact += [sympy.atan(sqrt(Rational(3, 4) + load) / along) / pi, along / size, size]
    return Agreement(ours, exact, min(lab.digits, 60))


@digits(online.adatron.epsilon)
def adatron_solution(lab: Lab) -> Agreement:
    """AdaTron's equation separates: mpmath's quadrature of d alpha over d theta gives alpha back."""
    ctx, wanted = lab.context(), min(lab.digits, 55)
    angle = ctx.pi * ctx.mpf(str(online.adatron.epsilon(10, digits=wanted + 3)))
    path = [angle, ctx.pi / 2]
    slowness = ctx.quad(lambda x: 1 / (ctx.sin(x) ** 2 - (x - ctx.sin(2 * x) / 2) * ctx.cot(x) / 2), path)
    return Agreement(10, ctx.pi * slowness, wanted)


@digits(online.perceptron.epsilon, online.perceptron.length)
def perceptron_solution(lab: Lab) -> Agreement:
    """The Taylor method of mpmath, on the perceptron's equations for J.T and the squared length, agrees."""
    ctx = lab.context(22)
    k = ctx.sqrt(2 / ctx.pi)

    def rates(load: Any, state: Any) -> list[Any]:
        along, size = state[0], ctx.sqrt(state[1])
        return [k * (1 - along / size) / 2, k * (along - size) + ctx.acos(along / size) / ctx.pi]

    along, square = ctx.odefun(rates, 0, [0, 1])(2)
    found = [online.perceptron.epsilon(2, digits=20), online.perceptron.length(2, digits=20)]
    return Agreement(found, [ctx.acos(along / ctx.sqrt(square)) / ctx.pi, ctx.sqrt(square)], 20)


@digits(online.optimal.epsilon)
def optimal_solution(lab: Lab) -> Agreement:
    """The optimal rule's equation separates: SciPy's quadrature of d alpha over dR gives alpha back."""

    def slowness(overlap: float) -> float:
        c = overlap / np.sqrt(1 - overlap**2)
        gain = integrate.quad(lambda h: np.exp(-h * h * (c * c + 0.5) - special.log_ndtr(c * h)), -14, 14, epsabs=1e-14)
        return float((2 * np.pi) ** 1.5 * overlap / (1 - overlap**2) / gain[0])

    reached = np.cos(np.pi * online.optimal.epsilon(3))
    return Agreement(3, integrate.quad(slowness, 0.5, reached, epsabs=1e-13, epsrel=1e-13)[0], 12)


@digits(*(rule.constant for rule in RULES))
def power_laws(lab: Lab) -> Agreement:
    """The integrated errors have reached their power laws at alpha = 1e24."""
    laws = [rule.epsilon.series(oo, 1).subs({alpha: 10**24, online.eta: 1}) for rule in RULES]
    integrated = [rule.epsilon(1e24) for rule in RULES]
    factors = [rule.constant() * 1e24**-power for rule, power in zip(RULES, (1 / 2, 1 / 3, 1, 1), strict=True)]
    return Agreement([*laws, *factors], integrated * 2, 12)


@digits(online.best_eta, online.adatron.constant)
def best_eta(lab: Lab) -> Agreement:
    """Through three integrated errors at large alpha, 1/epsilon is a parabola in eta that peaks at the best one."""
    rates = [0.5, 1, 1.5]
    low, middle, high = inverses = 1 / online.adatron.epsilon(1e16, rates)
    found = [online.best_eta(), *online.adatron.constant(rates)]
    return Agreement(found, [1 + (high - low) / (4 * (2 * middle - low - high)), *1e16 / inverses], 10)


@digits(online.optimal.epsilon)
def optimal_is_best(lab: Lab) -> Bound:
    """No built-in rule beats the optimal one from the same start, but AdaTron beats the Hebb rule in the end."""
    loads = [0.1, 1, 10, 1000]
    others = np.array([rule.epsilon(loads, start_overlap=0.5) for rule in RULES[:3]])
    return Bound(online.optimal.epsilon(loads), others, wrong=others[0], lower=True)


@simulation(online.hebb.epsilon)
def averages(lab: Lab) -> Equality:
    """The means V, B and C of a step, over real patterns and labels, for closed forms and for quadrature."""
    angle, size = 1.0, 1.5
    student, across = np.array([[np.cos(angle), np.sin(angle), 0], [np.sin(angle), -np.cos(angle), 0]])
    modulations = [Piecewise((1 - length * margin, margin < 0), (2, True)), 2 - sympy.tanh(margin)]
    functions = [sympy.lambdify(margin, F.subs(length, size)) for F in modulations]

    def means(rng: np.random.Generator) -> np.ndarray:
        X = rng.standard_normal((4000, 3))
        u, v = (np.sign(X[:, 0]) * (X @ axis) for axis in (student, across))
        return np.array([np.mean([F * v, F * u, F**2], axis=1) for F in (function(u) for function in functions)])

    derived = [online.Rule(F).epsilon.derivation.definitions for F in modulations]
    expected = [[found[name].subs({theta: angle, length: size}).evalf(12) for name in (V, B, C)] for found in derived]
    return Equality(expected, lab.measure(means, 100))


@simulation(*observables(online.hebb))
def hebb(lab: Lab) -> Equality:
    """Error, overlap and length of real students under the on-line Hebb rule."""
    return _against(lab, online.hebb, simulated.hebb, 512)


@simulation(*observables(online.perceptron))
def perceptron(lab: Lab) -> Equality:
    """Error, overlap and length of real students under the on-line perceptron rule."""
    return _against(lab, online.perceptron, simulated.perceptron, 512)


@simulation(*observables(online.adatron))
def adatron(lab: Lab) -> Equality:
    """Error, overlap and length of real students under on-line AdaTron, with eta = 3/2."""
    return _against(lab, online.adatron, functools.partial(simulated.adatron, eta=1.5), 768, eta=1.5)


@simulation(*observables(online.optimal))
def optimal(lab: Lab) -> Equality:
    """Error, overlap and length of real students under the optimal rule, from the overlap 0.7."""
    return _against(lab, online.optimal, simulated.optimal, 512, start_overlap=0.7)


@simulation(online.hebb.constant)
def hebb_law(lab: Lab) -> Equality:
    """At alpha = 30 real students of the on-line Hebb rule follow its power law."""
    return power_law(lab, simulated.hebb, online.hebb.constant(), 1 / 2, 30, 192)


@simulation(online.perceptron.constant)
def perceptron_law(lab: Lab) -> Equality:
    """At alpha = 50 real students of the on-line perceptron rule follow its power law."""
    # From this length the law sets in soonest.
    return power_law(lab, simulated.perceptron, online.perceptron.constant(), 1 / 3, 50, 192, start_length=0.75)


@simulation(online.adatron.constant)
def adatron_law(lab: Lab) -> Equality:
    """From the overlap 0.98 on, real students of on-line AdaTron follow its power law, with eta = 3/2."""
    rule = functools.partial(simulated.adatron, eta=1.5)
    return power_law(lab, rule, online.adatron.constant(1.5), 1, 20, 192, start_overlap=0.98)


@simulation(online.optimal.constant)
def optimal_law(lab: Lab) -> Equality:
    """From the overlap 0.98 on, real students of the optimal rule follow its power law."""
    return power_law(lab, simulated.optimal, online.optimal.constant(), 1, 20, 192, start_overlap=0.98)


@simulation(online.best_eta)
def best_eta_wins(lab: Lab) -> Trend:
    """Close to the teacher, real students of AdaTron learn faster at the best eta than at 1/2 or 3/2 of it."""
    rules = (functools.partial(simulated.adatron, eta=k * online.best_eta()) for k in (0.5, 1, 1.5))
    runs = (simulated.simulate(rule, n=30, alpha=20, start_overlap=0.95, **lab.options(192)) for rule in rules)
    return optimum(*(run.epsilon.samples[0, 0] for run in runs))


@simulation("online.Rule")
def user_rule(lab: Lab) -> Equality:
    """A rule of one's own with a moving breakpoint, a schedule, drift and decay, compiled for the simulation."""
    F = Piecewise(((2 - R - margin) / (1 + alpha), margin * length < Rational(1, 2)), (0, True))
    rule = online.Rule(F, drift="0.1", decay="0.2")
    names = sympy.symbols("margin length overlap alpha")  # by which the simulation passes them
    modulation = sympy.lambdify(names, F.subs(dict(zip((margin, length, R, alpha), names, strict=True))))
    found = online_limit(lab, modulation, 512, alpha=[0.5, 2], drift=0.1, decay=0.2)
    return Equality([result([0.5, 2]) for result in observables(rule)], found)
