"""Every learning rule on one plot, and the storage of random labels."""

import functools
import warnings
from typing import Any

import numpy as np

import numerics
import theory
from numerics import rules
from numerics._estimate import stacked

from .._claim import Lab
from ._drawing import drawing
from ._style import line, points


@drawing("learning-rules", size=(6.3, 4.4))
def learning_rules(fig: Any, lab: Lab) -> None:
    r"""Learning curves from a Gaussian teacher. Points are means over 12 students with $n = 40$.

    Beyond $\alpha = 2$ the worst student's line is an upper estimate, and its points come from a search.
    The two perceptron rules have no line. At this size the vote does a little better than its limit.
    """
    ax, loads = fig.subplots(), np.linspace(0, 2.5, 101)[1:] ** 2
    vote = functools.partial(rules.nearest_neighbour, fraction=0.27)
    with warnings.catch_warnings(action="ignore", category=theory.ValidityWarning):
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

    def simulated(rule: Any, place: int, label: str | None, **look: Any) -> None:
        alpha = np.array([0.25, 1.5, 2.75, 4, 5.25]) + 0.075 * place  # staggered, so that no point hides another
        run = lab.simulate(rule, n=40, alpha=alpha, samples=12)
        points(ax, alpha, run.epsilon, label, place, markersize=4, **look)

    for style, (label, rule, epsilon) in enumerate(curves):
        line(ax, loads, epsilon, label, style)
        simulated(rule, style, None)
    simulated(rules.perceptron, 8, "perceptron rule", color="black", marker="<", markerfacecolor="black")
    simulated(rules.randomized_perceptron, 9, "randomized", color="0.5", marker=">", markerfacecolor="0.5")
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel=r"generalization error $\varepsilon$")
    ax.set(xlim=(0, 6.25), ylim=(0, 0.9))
    ax.legend(ncols=2)


@drawing("storage", subject="storage", size=(6.3, 2.9))
def storage(fig: Any, lab: Lab) -> None:
    """Left: the chance that random labels can be stored, by Cover's count and in 100 trials. Right: the capacity.

    Its points are for 30 real weights, and for 14 weights of either sign.
    """
    left, right = fig.subplots(1, 2)
    options = {"samples": lab.samples(100), "seed": lab.seed, "jobs": lab.jobs}
    for style, n in enumerate((5, 30)):
        p, tried = np.arange(1, 4 * n + 1), np.arange(6, 17, 2) * n // 5
        line(left, p / n, theory.storage.separable(p, n), f"$n = {n}$", style)
        points(left, tried / n, stacked([numerics.storage.separable(k, n, **options) for k in tried]), style=style)
    left.set(xlabel=r"examples per weight, $\alpha$", ylabel="chance of storing all", xlim=(0, 4))
    margins, marks = np.linspace(0.001, 2, 41), [0, 0.5, 1, 1.5]
    for style, (weights, label, n) in enumerate([("spherical", "real weights", 30), ("ising", r"weights $\pm 1$", 14)]):
        line(right, margins, getattr(theory.storage, weights)(margins), label, style + 2)
        found = [numerics.storage.capacity(n, kappa, weights, **options) for kappa in marks]
        points(right, marks, stacked(found), style=style + 2)
    right.set(xlabel=r"margin $\kappa$", ylabel=r"capacity $\alpha_c$", ylim=(0, 2.1))
    for ax in (left, right):
        ax.legend()
