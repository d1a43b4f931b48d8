"""Random Boolean networks (Van den Broeck 1994, Figs. 4 and 5)."""

from typing import Any

import numpy as np

from numerics import boolean

from . import COLOURS, Figure, Lab, drawing, line, points

_JOINED: dict[str, Any] = {"linestyle": "-", "linewidth": 0.7}


@drawing("lecture-4", size=(6.3, 3.0))
def zipf(fig: Figure, lab: Lab) -> None:
    """Frequencies of the truth tables of random networks with 5 inputs and gates of all 16 types.

    Left: the 3000 most frequent with 32 gates, by the number that their output column spells.
    Right: by rank, with the power law fitted to ranks 10 to 1000 for 32 gates.
    """
    by_table, by_rank = fig.subplots(1, 2, sharey=True)
    for style, gates in enumerate((32, 16, 64)):
        found = boolean.count_tables(5, gates, networks=4 * 10**6, seed=lab.seed, jobs=lab.jobs)
        rank = np.unique(np.geomspace(1, np.count_nonzero(found.counts >= 10), 300).astype(int))
        line(by_rank, rank, found.frequencies[rank - 1], f"{gates} gates, exponent {found.zipf():.2f}", style)
        if gates == 32:
            by_table.plot(found.tables[:3000] / 2**32, found.frequencies[:3000], ".", color=COLOURS[0], markersize=2.5)
            window, exponent = np.arange(10, 1001), found.zipf()
            height = np.average(np.log(found.frequencies[window - 1] * window**exponent), weights=1 / window)
            ends = window[[0, -1]]
            line(by_rank, ends, np.exp(height) * ends**-exponent, "power law", 3, zorder=3)
    by_table.set(xlabel="truth table, over $2^{32}$", ylabel="frequency", yscale="log")
    by_rank.set(xlabel="rank", xscale="log")
    by_rank.legend(loc="upper right", handlelength=2, borderaxespad=0)


@drawing("lecture-5", size=(5.2, 3.7))
def parity(fig: Figure, lab: Lab) -> None:
    """Exhaustive learning of parity by the Gibbs rule, with 32 gates from AND, OR, XOR and their negations.

    Up to 5 inputs the weights of the tables are counted. With 6 and 7 they come from parallel tempering, and
    the means are over the solved runs. Lines guide the eye.
    """
    ax, options = fig.subplots(), {"seed": lab.seed, "jobs": lab.jobs}
    for inputs in (3, 4, 5):
        examples = np.arange(0, 2**inputs + 1, 2 if inputs == 5 else 1)
        found = boolean.count_tables(inputs, 32, "six", networks=2 * 10**6, **options)
        learnt = found.learning_curve(boolean.parity(inputs), examples, samples=60, seed=lab.seed)
        points(ax, examples / 2**inputs, learnt, f"{inputs} inputs", inputs - 3, **_JOINED)
    for inputs, sizes, samples, moves in ((6, [8, 12, 16, 20, 32], 12, 10**6), (7, [12, 16, 20, 24, 40], 8, 4 * 10**6)):
        table = boolean.parity(inputs)
        run = boolean.learning_curve(table, sizes, 32, "six", samples=samples, moves=moves, **options)
        label = f"{inputs} inputs, {run.unsolved.mean():.0%} unsolved"
        points(ax, run.fraction, run.exhaustive, label, inputs - 3, **_JOINED)
    ax.set(xlabel="fraction of the table used for training", ylabel="chance of exhaustive learning", xlim=(-0.02, 1.02))
    fig.legend(loc="outside upper center", ncols=2, handlelength=2, labelspacing=0.3)


@drawing("parity-neighbours", size=(6.3, 3.0))
def neighbours(fig: Figure, lab: Lab) -> None:
    """Why parity is learnt early: the students at each distance from a teacher of 5 inputs, for each one equal to it.

    Their number is an entropy, and their chance to pass the examples an energy. Parity has few near neighbours,
    and its far ones are soon eliminated. The networks have 32 gates from AND, OR, XOR and their negations.
    """
    found = boolean.count_tables(5, 32, "six", networks=10**7, seed=lab.seed, jobs=lab.jobs)
    teachers = {"parity": boolean.parity(5), "AND": [0] * 31 + [1]}
    axes = fig.subplots(1, 2, sharey=True)
    for ax, (name, table) in zip(axes, teachers.items(), strict=True):
        for style, examples in enumerate((0, 8, 16)):
            left = found.survivors(table, examples) / found.frequency(table)
            points(ax, np.flatnonzero(left), left[left > 0], f"{examples} examples", style)
        ax.axhline(1, color="0.6", linewidth=0.8, linestyle="-")
        ax.set(title=name, xlabel="wrong rows", yscale="log")
    axes[0].set(ylabel="students left, over perfect ones")
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, handlelength=1)
