"""Maximal stability against real optimal perceptrons."""

import functools
from typing import Any

import numpy as np
import sympy
from sympy import oo

from numerics import rules
from numerics.perceptron._margins import max_margin
from theory import alpha, losses, max_stability, spherical, t
from theory.core import phi
from theory.replica.gardner import I_1, partial_moment, x

from ..judging import Agreement, Equality, Identity, Lab, Published, digits, simulation, symbolic
from ._printed import as_printed, lemmas

SIZES, CURVES = [14, 24, 60], (max_stability.epsilon, max_stability.kappa)


@symbolic(max_stability.epsilon)
def by_parts(lab: Lab) -> Identity:
    """The lemma's terms in G have as their integrand the derivative of 4 phi(t) I_1(k - a t); the rest is its end."""
    a, k, G = max_stability.a, max_stability.k, max_stability.G
    (lemma,) = lemmas(max_stability.epsilon, "max_stability.by_parts")
    first, second = (partial_moment(j).subs(x, k - a * t) * phi(t) for j in (1, 2))
    end = lemma.rhs.subs(G, 0).subs(I_1(k), partial_moment(1).subs(x, k))
    integrand = (lemma.lhs - G * lemma.rhs.diff(G)).subs(G, 2 * second).doit()
    return Identity([integrand, end], [4 * first.diff(t), -4 * first.subs(t, 0)])


@digits(*CURVES)
def owen_form(lab: Lab) -> Agreement:
    """The angle and the margin solve the two equations in their closed form with Owen's function."""
    ctx, load = lab.context(), 2
    c, quad = ctx.sqrt(2 / ctx.pi), functools.partial(ctx.quad, method="gauss-legendre")

    def residuals(error: Any, kappa: Any) -> list[Any]:
        R, S = ctx.cospi(error), ctx.sinpi(error)
        k = kappa / S
        owen = quad(lambda u: ctx.exp(-(kappa**2) * (1 + u**2) / 2) / (1 + u**2), [0, R / S])
        shortfall = (1 + kappa**2) * (ctx.ncdf(kappa) - owen / ctx.pi) + 2 * kappa * ctx.npdf(kappa) * ctx.ncdf(R * k)
        shortfall -= c * R * S * (2 * k * ctx.ncdf(k) + ctx.npdf(k))
        return [load * shortfall - S**2, load * c * (k * ctx.ncdf(k) + ctx.npdf(k)) - R / S]

    return lab.agreement(CURVES, load, other=list(ctx.findroot(residuals, (0.2, 0.5))))


@digits(max_stability.epsilon)
def published_constant(lab: Lab) -> Published:
    """With many examples the error is 0.5005/alpha."""
    return Published(max_stability.epsilon.series(oo, 1) * alpha, "0.5005", "maximal-stability error, times alpha")


@digits(*CURVES)
def series_meet_the_solution(lab: Lab) -> Agreement:
    """Three terms of the series at either end give the solution at alpha = 1/100000 and at 1000."""
    ends = {0: sympy.Rational(1, 10**5), oo: 1000}
    cases = [(result, at) for result in CURVES for at in ends]
    sums = [result.series(at, 3).subs(alpha, ends[at]) for result, at in cases]
    return Agreement(sums, [result(ends[at]) for result, at in cases], 12)


@digits(max_stability.epsilon)
def hinge_without_ridge(lab: Lab) -> Agreement:
    """The replica calculation for the hinge loss approaches this error as its ridge vanishes."""
    loads = [0.5, 2]
    return Agreement(max_stability.epsilon(loads), spherical.minimise(losses.Hinge(), "1e-3").epsilon(loads), 10)


@simulation(max_stability.epsilon)
def error(lab: Lab) -> Equality:
    """The generalization error of real perceptrons of maximal stability."""
    return lab.curve(max_stability.epsilon, rules.max_stability, n=SIZES, alpha=[0.5, 2], samples=600)


@simulation(max_stability.kappa)
def margin(lab: Lab) -> Equality:
    """The certified margin of real perceptrons of maximal stability."""
    loads = [1, 2]

    def margins(n: int, rng: np.random.Generator) -> list[float]:
        X = rng.standard_normal((loads[-1] * n, n))
        return [max_margin((X * np.sign(X[:, :1]))[: load * n])[1] for load in loads]

    return Equality(max_stability.kappa(loads), lab.limit(margins, SIZES, 700))


@digits(max_stability.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no examples and with endless ones, error and margin are the limits of their printed formulas."""
    return as_printed(*((result, [x]) for result in CURVES for x in [(0, "1e-12"), (oo, 10**6)]))
