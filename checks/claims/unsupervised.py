"""Learning from patterns with no labels, against its definition by quadrature, and against real patterns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from scipy import special

from numerics import Estimate, extrapolated
from numerics.core import stacked
from theory import Unsupervised, priors, unsupervised, z
from theory.core import Result
from theory.replica.notation import G_E

from ..judging import MESSAGE_PASSING, Agreement, Equality, Lab, digits, simulation
from ..verifying import Budget, Comparison, experiment_for, measured_by
from ._saddles import at, iterated

CLUSTERS, SPHERE = unsupervised.clusters, priors.Spherical()
NARROW: dict[str, Any] = {"offset": 1.2, "width": 0.5}
Density = Callable[[np.ndarray], np.ndarray]


def _nodes(reach: int, panels: int) -> tuple[np.ndarray, np.ndarray]:
    x, w = special.roots_legendre(16)
    half = reach / panels
    return (np.linspace(half - reach, reach - half, panels)[:, None] + half * x).ravel(), np.tile(half * w, panels)


def _by_definition(density: Density, q: float, reach: int = 8) -> tuple[float, float]:
    """The means of Z ln Z and of Z'^2/Z over a normal t, with Z the mean of the likelihood. Rho is one."""
    (field, mass), (t, dt) = _nodes(reach, 16), _nodes(12, 24)
    mass, gaps = mass * density(field), field - np.sqrt(q) * t[:, None]
    kernel = mass / mass.sum() * np.exp(field**2 / 2 - gaps**2 / (2 * (1 - q))) / np.sqrt(1 - q)
    Z, slope = kernel.sum(axis=1), (kernel * gaps).sum(axis=1) / (1 - q)
    normal = dt * np.exp(-t * t / 2) / np.sqrt(2 * np.pi)
    return float(normal @ special.xlogy(Z, Z)), float(normal @ (slope**2 / Z))


def _load(density: Density, q: float, reach: int = 8) -> float:
    """The alpha at which this q is a solution."""
    return q / (1 - q) / _by_definition(density, q, reach)[1]


def _narrow(x: np.ndarray) -> np.ndarray:
    return np.exp(-2 * (x - 1.2) ** 2) + np.exp(-2 * (x + 1.2) ** 2)


def _squeezed(x: np.ndarray) -> np.ndarray:
    """The strength is -1/2."""
    return np.exp(-x * x)


@digits(CLUSTERS.overlap, CLUSTERS.mse)
def shared_field(lab: Lab) -> Agreement:
    """Means over the patterns' own distribution equal those of the definition, for two clusters and for a box."""
    q, box = 0.8, Unsupervised(SPHERE, sympy.Piecewise((1, abs(z) < 1), (0, True))).quenched
    load, boxed = _load(_narrow, q), _load(np.ones_like, q, reach=1)
    energy = at(CLUSTERS.overlap.derivation.unfolded(G_E), {**NARROW, "q": q})
    potential = (q + np.log(1 - q)) / 2 + boxed * _by_definition(np.ones_like, q, reach=1)[0]
    found = [CLUSTERS.overlap(load, **NARROW), CLUSTERS.mse(load, **NARROW), energy, box.overlap(boxed)]
    return Agreement([*found, box.potential(boxed)], [q**0.5, 1 - q, _by_definition(_narrow, q)[0], q, potential], 10)


@digits(CLUSTERS.overlap, CLUSTERS.mse)
def printed_equations(lab: Lab) -> Agreement:
    """Plain iteration of the printed equations of two clusters gives what the solver does."""
    point = iterated(CLUSTERS.overlap.equations, {"alpha": 4, **NARROW})
    results = CLUSTERS.overlap, CLUSTERS.mse
    return Agreement([x(4, **NARROW) for x in results], [at(x.expr, point) for x in results], 11)


@digits(unsupervised.spike_overlap, unsupervised.spike_onset, unsupervised.clusters_onset)
def closed_forms(lab: Lab) -> Agreement:
    """The closed forms solve the equations of the definition, whose curves end at the onsets as q vanishes."""
    onsets = [2 * _load(density, 1e-6) - _load(density, 2e-6) for density in (_squeezed, _narrow)]
    found = [unsupervised.spike_onset(-0.5), unsupervised.clusters_onset(**NARROW)]
    return Agreement([*found, unsupervised.spike_overlap(_load(_squeezed, 0.64), -0.5)], [*onsets, 0.8], 8)


def _limit(
    lab: Lab, result: Result, load: float, n: Sequence[int], samples: int, *names: str, **given: float
) -> Estimate:
    experiment = experiment_for(result, {name: sympy.Rational(x) for name, x in given.items()})
    found = experiment.perform([load], Budget(n, lab.samples(samples), lab.seed, lab.jobs))
    return stacked([extrapolated(n, found[name][:, 0]) for name in names])


@simulation(unsupervised.spike_overlap)
def principal_component(lab: Lab) -> Equality:
    """The leading eigenvector of the covariance of real patterns, which have twice the variance along the teacher."""
    spike = Unsupervised(SPHERE, sympy.exp(-(z**2) / 4)).bayes.overlap
    return Equality([unsupervised.spike_overlap(4, 1)], _limit(lab, spike, 4, [40, 64, 120], 250, "overlap"))


@simulation(CLUSTERS.overlap, CLUSTERS.mse, by=MESSAGE_PASSING)
def two_clusters(lab: Lab) -> Equality:
    """Message passing finds the axis of two real clusters."""
    shape: dict[str, Any] = {"offset": 1.5, "width": 1}
    found = _limit(lab, CLUSTERS.overlap, 1.5, [64, 100, 200], 70, "overlap", "mse", **shape)
    return Equality([CLUSTERS.overlap(1.5, **shape), CLUSTERS.mse(1.5, **shape)], found)


@simulation(unsupervised.clusters_onset, by=MESSAGE_PASSING)
def retarded_learning(lab: Lab) -> Equality:
    """On real clusters a faint overlap is multiplied by alpha over the onset in one step."""
    gain = _limit(lab, CLUSTERS.onset.alpha, 4, [24, 40, 80], 400, "gain", **NARROW)
    return Equality([4 / unsupervised.clusters_onset(**NARROW)], gain)


@simulation("Unsupervised.quenched")
def skewed_by_metropolis(lab: Lab) -> Comparison:
    """Metropolis samples the posterior of weights -1, 0 and 2, from a lopsided Laplace density."""
    model = Unsupervised(priors.Discrete([-1, 0, 2]), sympy.exp(z / 4 - abs(z)))
    return measured_by(lab, model.quenched.overlap, 4, [24, 36, 64], 40, direct=True)
