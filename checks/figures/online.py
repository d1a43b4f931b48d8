"""The learning curves of the on-line rules, with and without queries."""

from typing import Any

import numpy as np

from numerics import online as simulated
from theory import online, queries

from . import Figure, Lab, compared, drawing, legend


@drawing("online-rules", size=(6.3, 4.0))
def rules(fig: Figure, lab: Lab) -> None:
    r"""On-line rules, from the overlap $1/2$ and unit length. Points are means over 32 students with $n = 100$."""
    ax = fig.subplots()
    loads, measured = np.geomspace(0.2, 1000, 120), np.array([0.3, 1.2, 4.8, 19.2])
    cases: list[tuple[str, Any, Any, bool]] = [
        ("Hebb", online.hebb.epsilon, simulated.hebb, False),
        ("perceptron", online.perceptron.epsilon, simulated.perceptron, False),
        (r"AdaTron, $\eta = 1$", online.adatron.epsilon, simulated.adatron, False),
        ("optimal", online.optimal.epsilon, simulated.optimal, False),
        ("queries, Hebb steps", queries.hebb.epsilon, simulated.hebb, True),
        ("queries, optimal steps", queries.optimal.epsilon, simulated.optimal, True),
    ]
    for style, (name, result, modulation, asks) in enumerate(cases):
        errors = result(loads, start_overlap=0.5)
        staggered = (measured * 1.26**style).round(2)  # so that no point hides another
        shown = [load for load in staggered if result(load, start_overlap=0.5) > 1e-3]
        found = simulated.simulate(modulation, n=100, alpha=shown, queries=asks, start_overlap=0.5, **lab.options(32))
        compared(ax, (loads[errors > 5e-4], errors[errors > 5e-4]), (shown, found.epsilon), name, style)
    ax.set(xscale="log", yscale="log", xlim=(0.2, 1000), ylim=(1e-3, 0.5))
    ax.set(xlabel=r"examples per input, $\alpha$", ylabel=r"generalization error $\varepsilon$")
    legend(ax, loc="lower left")
