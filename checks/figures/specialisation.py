"""How the units of a fully connected committee come to differ."""

import numpy as np

import theory
from numerics import networks
from theory.core import Result, internals

from . import COLOURS, SHADE, Axes, Figure, Lab, drawing, line, points

LOAD = r"examples per input, $\alpha$"


def _sketched(result: Result, loads: np.ndarray) -> np.ndarray:
    """By the cheap rule of a plot, at fewer points than that takes."""
    return internals(result).method.sketch().floats({theory.alpha: loads}, len(loads))


def _two(ax: Axes, lab: Lab) -> None:
    two, simulated = theory.specialisation.two, np.array([0.5, 1, 1.5, 3.5, 5])
    onset = two.onset.alpha()
    before, after = np.linspace(1e-3, onset - 0.005, 20), np.linspace(onset + 0.005, 6, 24)
    runs = networks.simulate(networks.Committee("gaussian", 2), n=400, alpha=simulated, **lab.options(8))
    for style, (name, label) in enumerate((("epsilon", r"error, $\varepsilon$"), ("overlap", "overlap"))):
        loads = np.append(before, after)
        line(ax, loads, _sketched(getattr(two, name), loads), label, style, linestyle="-")
        points(ax, simulated, getattr(runs, name), None, style)
        alike = _sketched(getattr(two.unspecialised, name), after)
        line(ax, after, alike, None, style, linestyle=":", linewidth=1.1)
    ax.axvline(onset, color="0.6", linewidth=0.5)
    ax.annotate(f"onset, {onset:.4g}", (onset, 0), (4, 6), textcoords="offset points")
    ax.set(xlabel=LOAD, ylabel="error or overlap", xlim=(0, 6), ylim=(0, 1), title="two units")
    ax.legend(loc="upper left")


def _three(ax: Axes) -> None:
    three = theory.specialisation.three
    jump, end = three.transition.alpha(), three.spinodal.alpha()
    ax.axvspan(jump, end, color=SHADE)
    before, after = np.linspace(1e-3, jump - 1e-3, 30), jump + np.linspace(0.03, 3.56, 12) ** 2
    poor, good = _sketched(three.epsilon, before), _sketched(three.epsilon, after)
    line(ax, before, poor, "equilibrium", 0)
    line(ax, after, good, None, 0)
    ax.plot([jump, jump], [poor[-1], good[0]], "-", color=COLOURS[0], linewidth=0.5)
    loads = np.linspace(jump, end - 1e-3, 8)
    line(ax, loads, _sketched(three.uninformed.epsilon, loads), "metastable", 0, linestyle="--", linewidth=1.1)
    for name, place, offset in (
        ("transition", (jump, good[0]), (-80, -8)),
        ("spinodal", (end, three.spinodal.epsilon()), (-72, 12)),
    ):
        ax.annotate(f"{name}, {place[0]:.4g}", place, offset, textcoords="offset points")
    ax.set(xlabel=LOAD, ylabel=r"generalization error, $\varepsilon$", xlim=(0, 24), ylim=(0, 0.5), title="three units")
    ax.legend(loc="lower left")


@drawing("specialisation", size=(7.8, 3.5))
def specialisation(fig: Figure, lab: Lab) -> None:
    """Committees with Gaussian weights. Two units part continuously; points are message passing at $n = 400$.

    Dots continue the unspecialised branch where it is unstable. Three units part by a jump, and in the shaded range
    that branch is metastable.
    """
    left, right = fig.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    _two(left, lab)
    _three(right)
