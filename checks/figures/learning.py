"""Every learning rule on one plot, and the storage of random labels."""

import functools
from typing import Any

import numpy as np

import numerics
import theory
from numerics import rules
from numerics.core import stacked

from . import Figure, Lab, beyond_validity, compared, drawing, legend, points


@drawing("learning-rules", size=(6.3, 4.4))
def learning_rules(fig: Figure, lab: Lab) -> None:
    r"""Learning curves from a Gaussian teacher. Points are means over 12 students with $n = 40$.

    Beyond $\alpha = 2$ the worst student's line is an upper estimate, and its points come from a search.
    The two perceptron rules have no line. At this size the vote does a little better than its limit.
    """
    peak = 1 + np.linspace(-0.6, 0.6, 31) ** 3  # dense at the cusp of the projection rule
    ax, loads = fig.subplots(), np.union1d(np.linspace(0, 2.5, 101)[1:] ** 2, peak).round(12)
    vote = functools.partial(rules.nearest_neighbour, fraction=0.27)
    with beyond_validity():
        curves = [
            ("worst student", functools.partial(rules.worst_student, starts=3), theory.worst_student.epsilon(loads)),
            ("vote of the nearest 27%", vote, theory.nearest_neighbour.vote_epsilon(loads, 0.27)),
            ("clipped Hebb", rules.clipped_hebb, theory.clipped_hebb.gaussian_epsilon(loads)),
            ("Hebb", rules.hebb, theory.hebb.epsilon(loads)),
            ("projection", rules.pseudo_inverse, theory.pseudo_inverse.epsilon(loads)),
            ("Gibbs", rules.gibbs, theory.spherical.quenched.epsilon(loads)),
            ("maximal stability", rules.max_stability, theory.max_stability.epsilon(loads)),
            ("Bayes", functools.partial(rules.bayes, draws=40), theory.spherical.bayes.epsilon(loads)),
        ]

    def simulated(rule: Any, place: int) -> tuple[Any, Any]:
        alpha = np.array([0.25, 1.5, 2.75, 4, 5.25]) + 0.075 * place  # staggered, so that no point hides another
        return alpha, lab.simulate(rule, n=40, alpha=alpha, samples=12).epsilon

    for style, (label, rule, epsilon) in enumerate(curves):
        compared(ax, (loads, epsilon), simulated(rule, style), label, style)
    points(ax, *simulated(rules.perceptron, 8), "perceptron rule", color="black", marker="<", markerfacecolor="black")
    randomized = simulated(rules.randomized_perceptron, 9)
    points(ax, *randomized, "randomized perceptron rule", color="0.5", marker=">", markerfacecolor="0.5")
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel=r"generalization error $\varepsilon$")
    ax.set(xlim=(0, 6.25), ylim=(0, 1))
    legend(ax, ncols=2)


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
