"""The perceptron, the angle law and the Hebb rule (Van den Broeck 1994, Figs. 1, 2 and 3a)."""

from typing import Any

import numpy as np

from numerics import rules
from theory import hebb

from . import COLOURS, DASHES, SHADE, Figure, Lab, arrow, curve, diagram, drawing, points


@drawing("lecture-1", size=(5.2, 2.6))
def perceptron(fig: Figure, lab: Lab) -> None:
    r"""A perceptron weights each input $\xi_i$ by $J_i$, and answers with the sign of the sum."""
    ax = fig.subplots()
    diagram(ax, (-0.5, 7.4), (-1.9, 1.9))
    node: dict[str, Any] = {"ha": "center", "va": "center", "bbox": {"boxstyle": "circle", "facecolor": "white"}}
    for height, index in ((1.5, "1"), (0.7, "2"), (-0.1, "3"), (-1.5, "n")):
        ax.text(0, height, rf"$\xi_{index}$", **node)
        arrow(ax, (0, height), (3, 0), gap=(12, 17))
        ax.text(1.1, 0.63 * height + 0.1, f"$J_{index}$", ha="left" if height > -1 else "right", va="bottom")
    ax.text(0, -0.8, r"$\vdots$", ha="center", va="center")
    ax.text(3, 0, r"$\Sigma$", fontsize=18, **node | {"bbox": {"boxstyle": "circle", "facecolor": SHADE}})
    arrow(ax, (3, 0), (4.7, 0), gap=(16, 0))
    ax.text(4.8, 0, r"$\xi_\mathrm{out} = \mathrm{sgn}(\mathbf{J}\cdot\mathbf{\xi})$", va="center", fontsize=13)


@drawing("lecture-2", size=(4.4, 3.4))
def wedges(fig: Figure, lab: Lab) -> None:
    r"""Student and teacher disagree on the patterns in two wedges of angle $\theta$, so $\varepsilon = \theta/\pi$."""
    ax: Any = fig.subplots()  # its `text` is given points as arrays
    diagram(ax, (-1.6, 1.6), (-1.1, 1.25))
    teacher, student = np.radians([105, 65])

    def at(angle: Any, radius: float = 1) -> np.ndarray:
        return radius * np.array([np.cos(angle), np.sin(angle)])

    between = np.linspace(student, teacher, 30)
    for side in (-np.pi / 2, np.pi / 2):
        ax.fill(*np.column_stack([[0, 0], at(between + side)]), facecolor=SHADE)
        ax.text(*at(between.mean() + side, 0.68), "disagree", ha="center", va="center")
    ax.plot(*at(np.linspace(0, 2 * np.pi, 121)), "-", color="0.5", linewidth=0.8)
    for style, (angle, name) in enumerate([(teacher, r"teacher $\mathbf{T}$"), (student, r"student $\mathbf{J}$")]):
        arrow(ax, (0, 0), at(angle), COLOURS[style])
        ax.text(*at(angle, 1.06), name, ha=("right", "left")[style])
        ax.plot(*at(angle + np.array([-1, 1]) * np.pi / 2, 1.15), color=COLOURS[style], linestyle=DASHES[style])
    ax.plot(*at(between, 0.35), "k-", linewidth=0.8)
    ax.text(*at(between.mean(), 0.47), r"$\theta$", ha="center", va="center")


@drawing("lecture-3a")
def learning_curves(fig: Figure, lab: Lab) -> None:
    """Generalization and training error of the Hebb rule. Points are means over 20 perceptrons with $n = 100$."""
    ax = fig.subplots()
    run = lab.simulate(rules.hebb, n=100, alpha=[0.25, 0.5, 1, 2, 3, 4, 6, 8, 10], samples=20)
    curve(ax, hebb.epsilon, 0, 10.3, r"generalization error $\varepsilon$", style=0)
    curve(ax, hebb.nu, 0, 10.3, r"training error $\nu$", style=1)
    points(ax, run.alpha, run.epsilon, r"$\varepsilon$, simulated", style=0)
    points(ax, run.alpha, run.nu, r"$\nu$, simulated", style=1)
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel="error", xlim=(0, 10.3), ylim=(0, 0.5))
    ax.legend()
