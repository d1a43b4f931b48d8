"""Retarded learning in parity machines."""

import theory
from numerics import networks

from . import Figure, Lab, curve, drawing, points


@drawing("parity-machine", subject="trees", size=(6.3, 4.2))
def retarded_learning(fig: Figure, lab: Lab) -> None:
    """The Gibbs error on the sphere. A majority learns at once, a parity of two from an onset, and of three by a jump.

    Points are errors on fresh examples after message passing at $n = 600$. For the parity of three it starts near the
    teacher; from no knowledge it stays at one half.
    """
    ax, trees = fig.subplots(), theory.trees
    two, three = trees.parity, trees.parity_of_three
    curve(ax, trees.majority.epsilon, 0, 6, "majority of three", 2)
    curve(ax, two.epsilon, 0, 6, "parity of two", 0, linestyle="--", zorder=2.5)
    curve(ax, three.epsilon, 0, 6, "parity of three", 1, linestyle="-", branches=True)
    for mark in [x for x in ax.lines if x.get_label() in ("transition", "birth")]:  # they would pass for simulations
        mark.remove()
    birth = three.birth.alpha(), three.birth.epsilon()
    ax.annotate(f"birth, {birth[0]:.4g}", birth, (5, -3), textcoords="offset points")
    for name, event in (("onset", two.onset), ("transition", three.transition)):
        ax.annotate(
            f"{name}, {event.alpha():.4g}", (event.alpha(), 0.5), (0, 8), textcoords="offset points", ha="center"
        )
    runs = [
        ([-1, -1, -1, 1, -1, 1, 1, 1], [0.5, 1, 2, 3, 4, 5], 2, False),
        ([1, -1, -1, 1], [0.6, 1.8, 2.2, 2.6, 3.5, 4.5, 5.5], 0, False),
        ([-1, 1, 1, -1, 1, -1, -1, 1], [3.5, 4, 5], 1, True),
    ]
    for signs, at, style, informed in runs:
        run = networks.simulate(
            networks.Tree("spherical", signs), n=[600], alpha=at, informed=informed, **lab.options(10)
        )
        points(ax, at, run.epsilon, None, style)
    ax.set(xlabel=r"examples per weight, $\alpha$", ylabel=r"generalization error $\varepsilon$")
    ax.set(xlim=(0, 6), ylim=(0, 0.56))
    ax.legend(loc="lower left")
