"""The learning rules side by side, and the storage of random labels."""

import functools

import numpy as np

import numerics
import theory
from numerics import Estimate, rules
from numerics.core import stacked
from numerics.teaching import Rule

from . import Figure, Lab, beyond_validity, compared, drawing, legend, line, points


@drawing("learning-rules", size=(6.3, 4.9))
def learning_rules(fig: Figure, lab: Lab) -> None:
    r"""Learning curves from a Gaussian teacher, by family, each beside the Bayes error, which no rule can beat.

    Points are means over 12 students with $n = 40$. At this size the vote does a little better than its limit.
    The two perceptron rules have no line of their own. Panel (d) has a longer scale; beyond $\alpha = 2$ its worst
    student's line is an upper estimate, and the points come from a search.
    """
    axes = fig.subplots(2, 2, sharex=True, gridspec_kw={"wspace": 0.05})
    sums, fits, corrections, version_space = axes.flat
    peak = 1 + np.linspace(-0.6, 0.6, 31) ** 3  # dense at the cusp of the projection rule
    loads = np.union1d(np.linspace(0, 2.5, 101)[1:] ** 2, peak).round(12)
    gibbs, bayes = theory.spherical.quenched.epsilon(loads), theory.spherical.bayes.epsilon(loads)

    def simulated(rule: Rule, shift: float = 0) -> tuple[np.ndarray, Estimate]:
        alpha = np.array([0.5, 1.5, 2.5, 3.5, 4.5, 5.5]) + shift  # staggered, so that no point hides another
        return alpha, lab.simulate(rule, n=40, alpha=alpha, samples=12).epsilon

    vote = simulated(functools.partial(rules.nearest_neighbour, fraction=0.27), 0.4)
    clipped = simulated(rules.clipped_hebb)
    compared(sums, (loads, theory.clipped_hebb.gaussian_epsilon(loads)), clipped, "clipped Hebb", 1)
    compared(sums, (loads, theory.nearest_neighbour.vote_epsilon(loads, 0.27)), vote, "vote of the nearest 27%", 2)
    compared(sums, (loads, theory.hebb.epsilon(loads)), simulated(rules.hebb, 0.2), "Hebb", 0)

    compared(fits, (loads, theory.pseudo_inverse.epsilon(loads)), simulated(rules.pseudo_inverse), "projection", 0)
    stable = simulated(rules.max_stability, 0.4)
    compared(fits, (loads, theory.max_stability.epsilon(loads)), stable, "maximal stability", 1)

    line(corrections, loads, gibbs, "Gibbs", 0)
    points(corrections, *simulated(rules.randomized_perceptron), "randomized perceptron rule", 1)
    points(corrections, *simulated(rules.perceptron, 0.4), "perceptron rule", 2)

    with beyond_validity():
        worst = theory.worst_student.epsilon(loads)
    searched = simulated(functools.partial(rules.worst_student, starts=3))
    compared(version_space, (loads, worst), searched, "worst student", 1)
    compared(version_space, (loads, gibbs), simulated(rules.gibbs), "Gibbs", 0)
    points(version_space, *simulated(functools.partial(rules.bayes, draws=40), 0.4), "Bayes, simulated", 3)

    titles = "(a) sums over the examples", "(b) optimal fits", "(c) correcting mistakes", "(d) the version space"
    for ax, title in zip(axes.flat, titles, strict=True):
        line(ax, loads, bayes, "Bayes", 3)
        ax.set(xlim=(0, 6.25), ylim=(0, 1 if ax is version_space else 0.6), xticks=range(7))
        ax.set_title(title, loc="left")
        legend(ax, loc="upper right", borderaxespad=0, labelspacing=0.3, handlelength=2.4)
    for ax in axes[1]:
        ax.set_xlabel(r"examples per input, $\alpha$")
    for ax in axes[:, 0]:
        ax.set_ylabel(r"generalization error $\varepsilon$")


@drawing("storage", subject="storage", size=(6.3, 2.9))
def storage(fig: Figure, lab: Lab) -> None:
    """Left: the chance that random labels can be stored, by Cover's count and in 100 trials. Right: the capacity.

    Its points are for 30 real weights, and for 14 weights of either sign.
    """
    left, right = fig.subplots(1, 2)
    for style, n in enumerate((5, 30)):
        p, tried = np.arange(1, 4 * n + 1), np.arange(6, 17, 2) * n // 5
        stored = stacked([numerics.storage.separable(k, n, **lab.options(100)) for k in tried])
        compared(left, (p / n, theory.storage.separable(p, n)), (tried / n, stored), f"$n = {n}$", style)
    left.set(xlabel=r"examples per weight, $\alpha$", ylabel="chance of storing all", xlim=(0, 4))
    margins, marks = np.linspace(0.001, 2, 41), [0, 0.5, 1, 1.5]
    for style, (weights, label, n) in enumerate([("spherical", "real weights", 30), ("ising", r"weights $\pm 1$", 14)]):
        found = stacked([numerics.storage.capacity(n, kappa, weights, **lab.options(100)) for kappa in marks])
        compared(right, (margins, getattr(theory.storage, weights)(margins)), (marks, found), label, style + 2)
    right.set(xlabel=r"margin $\kappa$", ylabel=r"capacity $\alpha_c$", ylim=(0, 2.1))
    for ax in (left, right):
        legend(ax)


@drawing("one-step", subject="storage", size=(6.3, 3.0))
def negative_margins(fig: Figure, lab: Lab) -> None:
    """The capacity of the sphere. At a negative margin replica symmetry fails, and one step of breaking lowers it.

    Both lines are upper estimates there, and the points, from 12 descents with $n = 40$, are lower bounds.
    Right: the capacity of one step over the symmetric one.
    """
    left, right = fig.subplots(1, 2, width_ratios=(3, 2))
    sphere, margins, marks = theory.storage.sphere, np.linspace(-3, 1, 41).round(1), [-2, -1.5, -1, -0.5]
    with beyond_validity():
        symmetric, broken = sphere.capacity(margins), sphere.one_step.capacity(margins)
    line(left, margins, symmetric, "replica-symmetric", 1)
    line(left, margins, broken, "one step", 0, zorder=1.5)
    found = stacked([numerics.storage.descent(40, kappa, **lab.options(12)) for kappa in marks])
    points(left, marks, found, "descent", 2)
    line(right, margins, broken / symmetric, "one step over symmetric", 0)
    left.set(ylabel=r"capacity $\alpha_c$", yscale="log")
    right.set(ylabel="one step / symmetric", ylim=(0.5, 1.02))
    for ax in (left, right):
        ax.set(xlabel=r"margin $\kappa$", xlim=(-3, 1), xticks=range(-3, 2))
    legend(left, loc="upper right")
