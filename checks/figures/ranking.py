"""The perceptron that ranks numbers (Engel and Van den Broeck 2001, Figs. 1.2 to 1.5)."""

import numpy as np

from numerics import ranking
from theory import spherical

from . import SHADE, Axes, Figure, Lab, arrow, diagram, drawing, line, points


@drawing("chapter-1.2", size=(6.3, 2.6))
def perceptron(fig: Figure, lab: Lab) -> None:
    r"""A perceptron that ranks two numbers of ten binary digits. Filled inputs are $+1$, and open ones $-1$."""
    ax, numbers = fig.subplots(), (718, 675)
    diagram(ax, (-11.3, 11.3), (-2.2, 7.2))
    digits, places = ranking.encode(*numbers), np.r_[-10:0, 1:11]
    for x in places:
        ax.plot([x, 0], [0, 5], "-", color="0.45", linewidth=0.7)
    for sign, face in ((1, "black"), (-1, "white")):
        ax.plot(places[digits == sign], np.zeros(np.sum(digits == sign)), "ko", markersize=10, markerfacecolor=face)
    for index in (1, 10, 11, 20):
        ax.text(places[index - 1], -0.6, f"$S_{{{index}}}$", ha="center", va="top")
    for side, number, name in zip((-1, 1), numbers, ("left", "right"), strict=True):
        ax.text(5.5 * side, -1.2, f"{name} number: {number}", ha="center", va="top")
        ax.text(6 * side, 2.8, "$J_1$" if side < 0 else "$J_{20}$", ha="center")
    ax.plot(0, 5, "ko", markersize=16, markerfacecolor=SHADE)
    arrow(ax, (0, 5), (0, 7), gap=(8, 0))
    ax.text(0.6, 6.2, rf"$\sigma = {np.sign(digits @ ranking.perfect()):+.0f}$")


def _bars(ax: Axes, heights: np.ndarray) -> None:
    for first, face, name in ((0, "white", "left number"), (10, "black", "right number")):
        ax.bar(np.arange(10) + first + 1, heights[first : first + 10], color=face, edgecolor="black", label=name)
    ax.axhline(0, color="black", linewidth=0.8, linestyle="-")
    ax.set(xlabel="input $i$", xticks=[1, 5, 10, 15, 20])


@drawing("chapter-1.3", size=(5.2, 2.8))
def perfect_couplings(fig: Figure, lab: Lab) -> None:
    """The perfect couplings of Eq. 1.4: positive for the left number, and negative for the right one."""
    ax = fig.subplots()
    _bars(ax, ranking.perfect())
    ax.set(ylabel="coupling $J_i$")
    ax.legend()


@drawing("chapter-1.4")
def learning_curve(fig: Figure, lab: Lab) -> None:
    r"""Learning to rank numbers by the randomized perceptron rule. Each point is the mean exact error of 1000 runs.

    The curves are those of the Gibbs rule with infinitely many inputs, at $\alpha = p/20$.
    """
    ax, p = fig.subplots(), np.linspace(0, 205, 83)
    run = ranking.learning_curve([0, 10, 20, 35, 50, 75, 100, 140, 200], **lab.options(1000))
    line(ax, p, spherical.quenched.epsilon(p / 20), "quenched", 0)
    line(ax, p, spherical.annealed.epsilon(p / 20), "annealed", 1)
    points(ax, run.p, run.epsilon, "simulated", 0)
    ax.set(xlabel="examples, $p$", ylabel=r"generalization error $\varepsilon$", xlim=(-2, 205), ylim=(0, 0.52))
    ax.legend()


@drawing("chapter-1.5", size=(6.3, 3.1))
def learnt_couplings(fig: Figure, lab: Lab) -> None:
    """The couplings of one run after 50 examples and of one after 200, scaled to $J_1 = 2^9$.

    A column points up if its sign is that of the perfect coupling, whose size the dash marks.
    """
    run, perfect = ranking.learning_curve([50, 200], samples=10, seed=lab.seed), ranking.perfect()
    axes = fig.subplots(1, 2, sharey=True)
    for ax, p, students in zip(axes, run.p, run.couplings, strict=True):
        _bars(ax, ranking.scaled(students[students[:, 0] > 0][0]) * np.sign(perfect))
        points(ax, np.arange(1, 21), np.abs(perfect), "perfect", 1, marker="_", markersize=9, markeredgewidth=1.5)
        ax.set_title(f"$p = {p}$")
    axes[0].set(ylabel=r"$J_i\,\mathrm{sgn}\,J_i^\mathrm{perf}$")
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
