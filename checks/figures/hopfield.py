"""Networks of formal neurons (Engel and Van den Broeck 2001, Fig. 1.1), and associative memory."""

import itertools
from typing import Any

import numpy as np

from numerics import neurons
from theory import hopfield

from . import SHADE, Figure, Lab, arrow, beyond_validity, diagram, drawing, line, points


@drawing("chapter-1.1", size=(6.3, 2.0))
def architectures(fig: Figure, lab: Lab) -> None:
    """Four ways to connect formal neurons. An arrow is a coupling."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(5) / 5
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    scattered = [(-1, 0.5), (-0.1, 1), (0.9, 0.6), (0, 0), (-0.7, -0.9), (0.8, -0.7)]
    inputs, hidden = [(-1, y) for y in np.linspace(-1, 1, 4)], [(0.1, y) for y in (-0.7, 0, 0.7)]
    layered = [*itertools.product(range(4), range(4, 7)), *((k, 7) for k in range(4, 7))]
    panels: dict[str, Any] = {
        "(a) general": (scattered, [(0, 1), (1, 2), (2, 3), (3, 1), (0, 4), (4, 3), (3, 5), (5, 2), (5, 4)]),
        "(b) fully connected": (ring, itertools.permutations(range(5), 2)),
        "(c) one hidden layer": ([*inputs, *hidden, (1, 0)], layered),
        "(d) perceptron": ([*inputs, (0.8, 0)], [(k, 4) for k in range(4)]),
    }
    for ax, (title, (places, couplings)) in zip(fig.subplots(1, 4), panels.items(), strict=True):
        diagram(ax, (-1.25, 1.25), (-1.25, 1.25))
        for source, target in couplings:
            arrow(ax, places[source], places[target], "0.25", gap=(5, 5))
        ax.plot(*np.transpose(places), "o", markersize=10, markerfacecolor=SHADE, color="black", zorder=4)
        ax.set_title(title)


@drawing("hopfield", size=(6.3, 3.0))
def memory(fig: Figure, lab: Lab) -> None:
    """Recall under the Hebb rule, with one neuron updated at a time.

    Left: from the pattern itself; finite networks round the jump at the capacity, and place it higher.
    Right: basins of attraction with $n = 500$.
    """
    left, right = fig.subplots(1, 2)
    with beyond_validity():
        capacity = hopfield.capacity()
        loads = capacity * (1 - np.linspace(0.9, 0.01, 30) ** 2)
        line(left, loads, hopfield.overlap(loads), "replica-symmetric", 3, linestyle="-")
    left.axvline(capacity, color="0.6", linewidth=0.8, linestyle="--")
    left.text(capacity - 0.002, 0.6, "capacity", rotation=90, ha="right", va="center", color="0.35", fontsize=9.5)
    for style, n in enumerate((250, 1500)):
        run = neurons.recall(n, np.linspace(0.06, 0.22, 9), **lab.options(6))
        points(left, run.alpha, run.overlap, f"$n = {n}$", style)
    run = neurons.recall(500, [0.04, 0.08, 0.12], np.linspace(0, 0.8, 9), **lab.options(6))
    for style, load in enumerate(run.alpha):
        points(right, run.cue, run.retrieved[style], rf"$\alpha = {load:g}$", style, linestyle="-", linewidth=0.7)
    left.set(xlabel=r"patterns per neuron, $\alpha$", ylabel="final overlap", ylim=(0, 1.03))
    right.set(xlabel="overlap of the cue", ylabel="share recalled")
    left.legend(loc="lower left", handlelength=1.5, borderaxespad=0.1)
    right.legend(loc="lower right", handlelength=1.5)
