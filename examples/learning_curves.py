"""Three learning rules, theory as lines and simulation as points: python examples/learning_curves.py [FILE]

Add a row to RULES for another. `quenched figure learning-rules -o rules.png` draws all of the built-in ones.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import theory
from numerics import rules, simulate

N, SAMPLES = 40, 20
RULES = {  # name: the rule that trains a student, its error in theory, and its marker
    "Hebb": (rules.hebb, theory.hebb.epsilon, "o"),
    "Gibbs": (rules.gibbs, theory.spherical.quenched.epsilon, "s"),
    "maximal stability": (rules.max_stability, theory.max_stability.epsilon, "^"),
}


def main(path: str = "learning_curves.png") -> None:
    fig, ax = plt.subplots(figsize=(5.5, 3.6), layout="constrained")
    loads = np.linspace(0, 2.5, 101) ** 2  # dense at small alpha, where the curves are steep
    for name, (rule, epsilon, marker) in RULES.items():
        (line,) = ax.plot(loads, epsilon(loads))
        run = simulate(rule, n=N, alpha=[0.5, 1, 2, 3, 4, 5, 6], samples=SAMPLES)
        mean, error = run.epsilon.mean[0], run.epsilon.error[0]  # one row for each size n
        ax.errorbar(run.alpha, mean, error, fmt=marker, color=line.get_color(), markersize=4, label=name)
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel=r"generalization error $\varepsilon$")
    ax.set(xlim=(0, 6.25), ylim=(0, 0.5))
    ax.legend(title=f"lines: theory; points: n = {N}")
    fig.savefig(path, dpi=200)
    print(f"wrote {path}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
