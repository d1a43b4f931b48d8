"""The nearest-neighbour rule against real stored examples."""

import functools
from typing import Any

import numpy as np
import sympy
from scipy import special
from sympy import oo

from numerics import Estimate, rules
from numerics.core import stacked
from theory import hebb
from theory import nearest_neighbour as neighbour

from ..judging import Agreement, Equality, Identity, Lab, Trend, digits, optimum, simulation, symbolic
from ._printed import FAR, NEAR, as_printed, lemmas


def _mistakes(p: int, fraction: float, n: int, rng: np.random.Generator) -> float:
    """A hundred questions suffice, since training sets differ about as much as their answers scatter."""
    X, questions = rng.standard_normal((p, n)), rng.standard_normal((100, n))
    student = rules.nearest_neighbour(X, np.sign(X[:, 0]), rng, fraction)
    return float(np.mean(student.predict(questions) != np.sign(questions[:, 0])))


@symbolic(neighbour.epsilon)
def angle_density(lab: Lab) -> Identity:
    """The chance S(psi) of a wider angle falls at the rate sin(psi)^(n - 2), normalised; shown for n = 3, 5, 7."""
    psi, outside = neighbour.psi, neighbour.epsilon.derivation.unfolded(neighbour.OUTSIDE(neighbour.psi))
    slopes = [sympy.expand_func(-outside.subs(neighbour.n, n).diff(psi)) for n in (3, 5, 7)]
    densities = [sympy.sin(psi) ** k / sympy.integrate(sympy.sin(psi) ** k, (psi, 0, sympy.pi)) for k in (1, 3, 5)]
    return Identity(*([f.rewrite(sympy.exp) for f in side] for side in (slopes, densities)))


@digits(neighbour.epsilon)
def closed_forms(lab: Lab) -> Agreement:
    """The error is 1/(p + 1) on a circle, C(2p, p)/4^p on a sphere, and for n = 6 the integral as it is shown."""
    ctx = lab.context()
    functions = {"cos": ctx.cos, "tail": functools.partial(ctx.betainc, regularized=True)}

    def by_quadrature(f: sympy.Expr, limits: sympy.Tuple) -> sympy.Expr:
        integrand = sympy.lambdify(limits[0], f.replace(sympy.betainc_regularized, sympy.Function("tail")), functions)
        low, high = (ctx.mpf(str(x.evalf(ctx.dps))) for x in limits[1:])
        return sympy.Float(ctx.quad(integrand, [low, 1, 2, high]), ctx.dps)

    shown = neighbour.epsilon.expr.subs({neighbour.n: 6, neighbour.p: 20}).replace(sympy.Integral, by_quadrature)
    expected = [ctx.mpf(1) / 8, ctx.binomial(2000, 1000) / ctx.mpf(4) ** 1000, shown]
    return Agreement(neighbour.epsilon([2, 3, 6], [7, 1000, 20], digits=lab.digits), expected, lab.digits)


@digits(neighbour.exponential_epsilon)
def exponential_law(lab: Lab) -> Agreement:
    """With p = 2^(n/4), the exact errors and numbers of close examples extrapolate to the derived ones."""
    n, rate, psi = np.array([40, 60, 100, 140, 200]), sympy.log(2) / 4, 0.5
    terms = np.column_stack([n**0, np.log(n) / n, 1 / n, np.log(n) / n**2, 1 / n**2])
    close = 2 ** (n // 4) * special.betainc((n - 1) / 2, (n - 1) / 2, np.sin(psi / 2) ** 2)
    found = [np.linalg.solve(terms, x)[0] for x in (neighbour.epsilon(n, 2 ** (n // 4)), np.log(close) / n)]
    (lemma,) = lemmas(neighbour.exponential_epsilon, "nearest_neighbour.exponential_law")
    exponent = lemma.rhs.subs({neighbour.rate: rate, neighbour.psi: psi})
    return Agreement([neighbour.exponential_epsilon(rate), exponent], found, 4)


@digits(neighbour.best_vote.fraction, neighbour.best_vote.factor)
def best_vote(lab: Lab) -> Agreement:
    """The best vote maximises phi(z)^2/H(z), by mpmath's numerical derivative."""
    ctx = lab.context()

    def worth(z: Any) -> Any:
        return ctx.npdf(z) ** 2 / ctx.ncdf(-z)

    z = ctx.findroot(lambda z: ctx.diff(worth, z), (0, 1), solver="anderson")
    return lab.agreement([neighbour.best_vote.fraction, neighbour.best_vote.factor], other=[ctx.ncdf(-z), worth(z)])


@simulation(neighbour.epsilon)
def error(lab: Lab) -> Equality:
    """The error of real nearest neighbours equals the exact value at each size."""
    sizes = [(3, 10), (21, 100), (60, 120)]
    found = [lab.measure(functools.partial(_mistakes, p, 0, n), 600, n) for n, p in sizes]
    return Equality(neighbour.epsilon(*np.transpose(sizes)), stacked(found))


@simulation(neighbour.exponential_epsilon)
def exponentially_many(lab: Lab) -> Trend:
    """With p = 2^(n/2) examples the error of real nearest neighbours falls with n, from within 1.5 times the limit."""
    found = [lab.measure(functools.partial(_mistakes, 2 ** (n // 2), 0, n), k, n) for n, k in ((4, 1600), (16, 600))]
    least = neighbour.exponential_epsilon(sympy.log(2) / 2)
    return Trend(stacked([Estimate(1.5 * least, 0.0), *found, Estimate(least, 0.0)]))


@simulation(neighbour.vote_epsilon, neighbour.best_vote.factor)
def vote(lab: Lab) -> Equality:
    """The error of the vote of the nearest quarter of real examples at alpha = 2, which is all but the best vote."""
    found = lab.limit(lambda n, rng: _mistakes(2 * n, 0.25, n, rng), [18, 30, 70], 2000)
    best = hebb.epsilon(2 * neighbour.best_vote.factor())  # lower by 1 part in 2000, a tenth of the error bar
    return Equality([neighbour.vote_epsilon(2, 0.25), best], found)


@simulation(neighbour.best_vote.fraction)
def best_fraction_wins(lab: Lab) -> Trend:
    """On the same examples, the best fraction of real voters errs less than a third of it, or three times it."""
    fractions = neighbour.best_vote.fraction() * np.array([1 / 3, 1, 3])
    return optimum(*(lab.measure(functools.partial(_mistakes, 100, f, 50), 600).samples for f in fractions))


@digits(neighbour.vote_epsilon)
def limits(lab: Lab) -> Agreement:
    """With no examples, endless ones, no voters or all, the vote's error is the limit of its printed formula."""
    points = [((0, NEAR), "1/4"), ((oo, FAR), "1/4"), (2, (0, NEAR)), (2, (1, 1 - NEAR))]
    return as_printed(*((neighbour.vote_epsilon, point) for point in points))
