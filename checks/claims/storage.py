"""Storage capacities against real perceptrons with random labels."""

import numpy as np
import sympy

from numerics import Estimate
from numerics import storage as tried
from numerics._estimate import extrapolated, stacked
from theory import Average, storage
from theory._gardner import partial_moment, s, x

from .._claim import Lab, digits, simulation, symbolic
from .._evidence import Agreement, Bound, Equality, Identity

MARGINS = [0, 0.5]


def _capacity(lab: Lab, n: int, kappa: float, weights: str, samples: int) -> Estimate:
    return tried.capacity(n, kappa, weights, samples=lab.samples(samples), seed=lab.seed, jobs=lab.jobs)


@symbolic(storage.spherical)
def partial_moments(lab: Lab) -> Identity:
    """The closed form of I_j, the mean of max(x - s, 0)^j, has the slope j I_(j-1), and the right value at 0."""
    orders = (1, 2, 3)
    slopes, values = [partial_moment(j).diff(x) for j in orders], [partial_moment(j).subs(x, 0) for j in orders]
    half_moments = [Average(abs(s) ** j, s).doit() / 2 for j in orders]
    return Identity(slopes + values, [j * partial_moment(j - 1) for j in orders] + half_moments)


@symbolic(storage.cover)
def cover_recurrence(lab: Lab) -> Identity:
    """The computed count for p + 1 points is the formula's for p points in d dimensions plus that in d - 1."""
    cases = [(p, d) for p in (1, 2, 5, 12) for d in (1, 2, 4, 9)]

    def formula(p: int, d: int) -> sympy.Expr:
        return storage.cover.expr.subs({storage.p: p, storage.dimension: d}).doit()

    return Identity(
        [sympy.Integer(storage.cover(p + 1, d)) for p, d in cases],
        [formula(p, d) + formula(p, d - 1) for p, d in cases],
    )


@digits(storage.ising)
def krauth_mezard(lab: Lab) -> Agreement:
    """The Ising capacity solves Krauth and Mezard's three equations, by SciPy's solver on a plain grid."""
    from scipy import optimize, special

    t = np.linspace(-10, 10, 401)
    weight = np.exp(-(t**2) / 2) / np.exp(-(t**2) / 2).sum()

    def residuals(unknowns: np.ndarray, kappa: float) -> list[float]:
        q, q_hat, load = unknowns
        field, gap = np.sqrt(q_hat) * t, (kappa + np.sqrt(q) * t) / np.sqrt(1 - q)
        entropy = -q_hat * (1 - q) / 2 + weight @ (np.logaddexp(field, -field) + load * special.log_ndtr(-gap))
        force = weight @ (2 / np.pi / special.erfcx(gap / np.sqrt(2)) ** 2)
        return [weight @ np.tanh(field) ** 2 - q, load * force / (1 - q) - q_hat, entropy]

    margins = [0.001, 0.5, 1]
    found = [optimize.fsolve(residuals, [0.6, 3 + 2 * k, 0.8 - k / 2], (k,), xtol=1e-12)[2] for k in margins]
    return Agreement(storage.ising(margins), found, 11)


@simulation(storage.separable, storage.cover)
def separable_share(lab: Lab) -> Equality:
    """The share of random labellings that a real perceptron with 5 weights stores is Cover's count over 2^p."""
    sizes = [7, 10, 14]
    found = [tried.separable(p, 5, samples=lab.samples(3500), seed=lab.seed, jobs=lab.jobs) for p in sizes]
    return Equality(storage.separable(sizes, 5), stacked(found))


@simulation(storage.spherical)
def two_for_each_weight(lab: Lab) -> Equality:
    """Without a margin, a perceptron of any size stores on average two random labels for each weight."""
    return Equality(storage.spherical(0), _capacity(lab, 12, 0, "spherical", 1200))


@simulation(storage.spherical)
def spherical_capacity(lab: Lab) -> Equality:
    """The random labels that real perceptrons store with a margin of 1/2, until the first that they cannot."""
    sizes = [8, 14, 40]
    found = stacked([_capacity(lab, n, 0.5, "spherical", 1300) for n in sizes])
    return Equality(storage.spherical(0.5), extrapolated(sizes, found))


# Enumeration cannot tell corrections in 1/n from ones in ln(n)/n, and the two extrapolate 2% apart.
# So the Ising capacity is enclosed from both sides instead.


@simulation(storage.ising)
def ising_capacity(lab: Lab) -> Bound:
    """Among all students with 14 weights +-1 one stores a little more than the capacity, but not 8% more."""
    limit = storage.ising(MARGINS)
    found = stacked([_capacity(lab, 14, kappa, "ising", 1800) for kappa in MARGINS])
    return Bound(limit, found, 1.08 * limit, lower=True)


@simulation(storage.ising)
def ising_capacity_increment(lab: Lab) -> Bound:
    """From 5 to 13 weights +-1, with no margin, each adds a little less than the capacity, but not 8% less."""
    limit = storage.ising(0)
    small, large = (_capacity(lab, n, 0, "ising", 6500) for n in (5, 13))
    gain = Estimate((13 * large.mean - 5 * small.mean) / 8, np.hypot(13 * large.error, 5 * small.error) / 8)
    return Bound(limit, gain, 0.92 * limit)
