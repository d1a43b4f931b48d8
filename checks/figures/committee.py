"""The self-similar committee machine (Van den Broeck 1994, section 3.2)."""

import functools

import numpy as np
import sympy

from numerics import rules
from theory import alpha, committee, hebb

from . import Figure, Lab, compared, drawing, legend, line

LOAD = r"size of the training set, $\alpha$"


@drawing("committee-fixed-points", size=(7, 3.1))
def fixed_points(fig: Figure, lab: Lab) -> None:
    r"""Error curves that a vote of $2N+1$ leaves unchanged, and their limit $\mathrm{erfc}(\sqrt{\alpha})/2$."""
    near, far = fig.subplots(1, 2)
    for ax, loads in ((near, np.linspace(0, 1, 101) ** 3), (far, np.linspace(0, 3, 101) ** 2)):
        for style, (N, name) in enumerate([(1, "1"), (5, "5"), (500, "500"), (np.inf, r"\infty")]):
            line(ax, loads, committee.fixed_point(loads, N), f"$N = {name}$", style)
    near.set(xlabel=LOAD, ylabel=r"error $\varepsilon_N$", xlim=(0, 1), ylim=(0, 0.5))
    far.set(xlabel=LOAD, ylabel=r"error $\varepsilon_N$", xlim=(0, 9), yscale="log")
    near.legend()


@drawing("committee-flow", size=(7, 3.1))
def flow(fig: Figure, lab: Lab) -> None:
    r"""Repeated votes of three. A start with the fixed point's own exponent $\gamma$ reaches it.

    One that leaves $1/2$ as a square root, like the Hebb curve, fades to $1/2$.
    """
    loads = np.linspace(0, 2, 101) ** 2
    matching = sympy.exp(-2 * alpha ** committee.exponent.expr.subs(committee.N, 1) / sympy.sqrt(sympy.pi)) / 2
    starts = {r"start: $\exp(-2\alpha^\gamma/\sqrt{\pi})/2$": matching, "start: the Hebb curve": hebb.epsilon}
    for ax, (title, start) in zip(
        fig.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06}), starts.items(), strict=True
    ):
        for style, levels in enumerate([0, 2, 5, 10, np.inf]):
            name = r"\infty" if levels == np.inf else levels
            line(ax, loads, committee.iterate(start, 1, levels)(loads), f"${name}$ levels", style)
        ax.set(xlabel=LOAD, title=title, xlim=(0, 4), ylim=(0, 0.52))
    fig.axes[0].legend()
    fig.axes[0].set(ylabel=r"error $\varepsilon$")


@drawing("committee-hebb")
def real_votes(fig: Figure, lab: Lab) -> None:
    """Committees of Hebb perceptrons do worse than one, as members err together on hard questions.

    Eq. 14 on the averaged error misses that. Points are means over 30 committees with $n = 90$.
    """
    ax, loads = fig.subplots(), np.linspace(0, 3.2, 81) ** 2
    line(ax, loads, hebb.epsilon(loads), "one perceptron", style=3)
    for style, (N, levels, name) in enumerate([(4, 1, "9 members"), (1, 3, r"$3 \times 3 \times 3$ members")]):
        rule = functools.partial(rules.committee, N=N, levels=levels)
        run = lab.simulate(rule, n=90, alpha=[0.6, 1.5, 3, 4.5, 6, 7.5, 9], samples=30)
        compared(ax, (loads, committee.hebb_epsilon(loads, N, levels)), (run.alpha, run.epsilon), name, style)
    line(ax, loads, committee.iterate(hebb.epsilon, N=4)(loads), "9 members, averaged before the vote", style=2)
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel=r"error $\varepsilon$", xlim=(0, 10), ylim=(0, 0.5))
    legend(ax)
