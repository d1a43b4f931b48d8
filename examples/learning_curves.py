"""Every learning rule on one plot, theory with simulation: python examples/learning_curves.py [FILE]"""

import sys
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

import theory
from numerics import rules, simulate

N, SAMPLES = 40, 10
CURVES = {
    "worst student": (partial(rules.worst_student, starts=3), theory.worst_student.epsilon),
    "vote of the nearest 27%": (
        partial(rules.nearest_neighbour, fraction=0.27),
        partial(theory.nearest_neighbour.vote_epsilon, fraction=0.27),
    ),
    "clipped Hebb": (rules.clipped_hebb, theory.clipped_hebb.gaussian_epsilon),
    "Hebb": (rules.hebb, theory.hebb.epsilon),
    "projection": (rules.pseudo_inverse, theory.pseudo_inverse.epsilon),
    "Gibbs": (rules.gibbs, theory.spherical.quenched.epsilon),
    "maximal stability": (rules.max_stability, theory.max_stability.epsilon),
    "Bayes": (partial(rules.bayes, draws=40), theory.spherical.bayes.epsilon),
    "perceptron rule": (rules.perceptron, None),
    "randomized perceptron rule": (rules.randomized_perceptron, None),
}


def main(path: str = "learning_curves.png") -> None:
    fig, ax = plt.subplots(figsize=(8, 5), layout="constrained")
    loads = np.linspace(0, 2.5, 101)[1:] ** 2
    for i, (name, (rule, epsilon)) in enumerate(CURVES.items()):
        run = simulate(rule, n=N, alpha=np.array([0.25, 1.5, 3, 5]) + 3 * i / N, samples=SAMPLES)
        ax.errorbar(run.alpha, run.epsilon.mean[0], run.epsilon.error[0], fmt="o", color=f"C{i}", ms=4, label=name)
        if epsilon:
            # Beyond alpha = 2 the worst student's curve is an upper estimate, and warns of it.
            with warnings.catch_warnings(action="ignore", category=theory.ValidityWarning):
                ax.plot(loads, epsilon(loads), color=f"C{i}")
    ax.set(xlabel=r"$\alpha$", ylabel=r"$\varepsilon$", xlim=(0, 6.25), ylim=(0, 0.9))
    ax.legend(ncols=2, title=f"lines: theory; points: n = {N}")
    fig.savefig(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
