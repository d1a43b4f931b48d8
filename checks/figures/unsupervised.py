"""Retarded learning of one direction from patterns with no labels."""

import numpy as np
import sympy

from numerics import Estimate
from theory import Unsupervised, priors, unsupervised, z
from theory.core import Result

from ..verifying import Budget, experiment_for
from . import COLOURS, Axes, Figure, Lab, compared, drawing, legend, line, points

TOP = 6


def _simulated(lab: Lab, overlap: Result, loads: list[float], n: int, **shape: sympy.Rational) -> Estimate:
    return experiment_for(overlap, shape).perform(loads, Budget([n], lab.samples(8), lab.seed, lab.jobs))["overlap"][0]


def _from_onset(onset: float, stop: float = TOP) -> np.ndarray:
    """Dense where the overlap rises as a square root."""
    return np.append([0, onset - 1e-6], onset + (stop - onset) * np.linspace(1e-2, 1, 40) ** 2)


def _spike(ax: Axes, lab: Lab) -> None:
    for style, (strength, tried) in enumerate([(2, [0.5, 1, 2, 3.5, 5]), (1, [1.5, 2.5, 4, 5.5])]):
        model = Unsupervised(priors.Spherical(), sympy.exp(-(z**2) / (2 * (1 + strength))))
        loads, found = _from_onset(unsupervised.spike_onset(strength)), _simulated(lab, model.bayes.overlap, tried, 500)
        compared(ax, (loads, unsupervised.spike_overlap(loads, strength)), (tried, found), f"$b = {strength}$", style)


def _clusters(ax: Axes, lab: Lab) -> None:
    clusters, half = unsupervised.clusters, sympy.Rational(1, 2)
    wide, narrow = {"offset": 3 * half, "width": sympy.S.One}, {"offset": sympy.Rational(6, 5), "width": half}
    loads, tried = _from_onset(unsupervised.clusters_onset(**wide)), [0.5, 1, 2, 4.5]
    found = _simulated(lab, clusters.overlap, tried, 300, **wide)
    compared(ax, (loads, clusters.overlap(loads, **wide)), (tried, found), r"$c = 1.5,\ \sigma = 1$", 0)

    jump, tried = clusters.transition.alpha(**narrow), [1, 3.2, 4, 5.5]
    before, after = _from_onset(unsupervised.clusters_onset(**narrow), jump - 1e-6), _from_onset(jump)[2:]
    poor, good = clusters.overlap(before, **narrow), clusters.overlap(after, **narrow)
    label = r"$c = 1.2,\ \sigma = 0.5$"
    line(ax, [*before, jump, *after], [*poor, np.nan, *good], label, 1)
    ax.plot([jump, jump], [poor[-1], good[0]], "-", color=COLOURS[1], linewidth=0.5)
    points(ax, tried, _simulated(lab, clusters.overlap, tried, 300, **narrow), f"{label}, simulated", 1)


@drawing("unsupervised", size=(6.3, 3.1))
def retarded_learning(fig: Figure, lab: Lab) -> None:
    """The overlap of the best guess with a hidden direction is zero up to an onset. Narrow clusters then show a jump.

    Points are means over 8 sets of patterns: the first principal component at $n = 500$ for the spike, and message
    passing at $n = 300$ for the clusters.
    """
    left, right = fig.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06})
    _spike(left, lab)
    _clusters(right, lab)
    for ax, title in ((left, "a spike of strength $b$"), (right, r"two clusters at $\pm c$, of width $\sigma$")):
        ax.set(title=title, xlabel=r"patterns per weight, $\alpha$", xlim=(0, TOP), ylim=(-0.03, 1))
        legend(ax, loc="lower right", handlelength=2.2, handletextpad=0.5, borderaxespad=0.2)
    left.set_ylabel("overlap with the direction")
