"""The first-order transition of the Ising perceptron (Van den Broeck 1994, section 2.5)."""

from typing import Any

import numpy as np
import sympy

import theory
from numerics import Estimate

from ..verifying import Budget, experiment_for
from . import COLOURS, SHADE, Axes, Figure, Lab, beyond_validity, curve, drawing, line, points

LOAD = r"examples per weight, $\alpha$"
ERROR = r"generalization error $\varepsilon$"


@drawing("lecture-3b")
def typical_and_worst(fig: Figure, lab: Lab) -> None:
    r"""The typical and the worst student of an Ising teacher, annealed. Both fall to zero at $\alpha = 1.448$."""
    ax, annealed = fig.subplots(), theory.ising.annealed
    curve(ax, annealed.epsilon, 0, 2, "typical student", style=0)
    curve(ax, annealed.worst_epsilon, 0, 2, "worst student", style=1)
    load, error = annealed.transition.alpha(), annealed.transition.epsilon()
    ax.plot([load, load], [0, error], ":", color="0.5", linewidth=0.9)
    ax.annotate(f"({load:.3f}, {error:.3f})", (load, error), xytext=(5, 2), textcoords="offset points")
    ax.set(xlabel=LOAD, ylabel=ERROR, xlim=(0, 2), ylim=(-0.015, 1))
    ax.legend()


@drawing("ising-exponent")
def exponent(fig: Figure, lab: Lab) -> None:
    """The exponent of the mean number of surviving Ising students, against their share of wrong weights.

    Its maximum sinks below the teacher's zero at the transition, and vanishes at the spinodal.
    """
    ax, annealed = fig.subplots(), theory.ising.annealed
    x = np.linspace(0, np.sqrt(0.5), 150) ** 2
    loads = {"": 1.2, ", transition": annealed.transition.alpha(), ", spinodal": annealed.spinodal.alpha()}
    for style, (name, load) in enumerate(loads.items()):
        line(ax, x, annealed.exponent(load, x), rf"$\alpha = {load:.4g}${name}", style)
    ax.axhline(0, color="0.6", linewidth=0.7, zorder=0)
    ax.set(xlabel="share of wrong weights, $x$", ylabel=r"exponent, $\,f$", xlim=(0, 0.5), ylim=(-0.22, 0.1))
    ax.legend(loc="lower left")


def _branches(ax: Axes, ensemble: Any, name: str, style: int) -> None:
    jump, end = ensemble.transition.alpha(), ensemble.spinodal.alpha()
    curve(ax, ensemble.epsilon, 0, 2, name, style, linestyle="-")

    def errors(loads: np.ndarray, stable: bool) -> list[float]:
        found = [max(x.epsilon for x in ensemble.branches(load) if x.stable == stable) for load in loads]
        return [*found, ensemble.spinodal.epsilon()]

    # Dense near the spinodal, where the two branches meet as a square root.
    for start, stable, dash, kind in ((jump, True, "--", "metastable"), (0.8, False, ":", "unstable")):
        loads = end - (end - start) * np.linspace(1, 0, 16)[:-1] ** 2
        line(ax, [*loads, end], errors(loads, stable), f"{name}, {kind}", style, linestyle=dash, linewidth=1.1)
    beside = (-6, -13) if style == 0 else (6, 5)  # the dashes tell the branch, so the names must tell the two apart
    ax.annotate(name, (1, ensemble.epsilon(1)), beside, textcoords="offset points", ha=("right", "left")[style])
    ax.plot([jump, jump], [0, ensemble.transition.epsilon()], "-", color=COLOURS[style], linewidth=0.5)


@drawing("ising-branches", size=(5.8, 3.8))
def branches(fig: Figure, lab: Lab) -> None:
    """Annealed beside quenched, with every branch. Message passing at $n = 500$ stays on the metastable one.

    Points are means over the runs that ended as most of the 12 did, at the teacher or not.
    """
    ax, ising = fig.subplots(), theory.ising
    _branches(ax, ising.quenched, "quenched", 0)
    _branches(ax, ising.annealed, "annealed", 1)
    loads = [0.25, 0.5, 0.75, 1, 1.2, 1.3, 1.4, 1.6, 1.9]
    found = experiment_for(ising.quenched.epsilon, {}).perform(loads, Budget([500], 12, lab.seed, lab.jobs))
    each = zip(found["epsilon"].samples[0], found["certain"].samples[0], strict=True)
    usual = [Estimate.of(errors[certain == (certain.mean() > 0.5)]) for errors, certain in each]
    points(ax, loads, Estimate([x.mean for x in usual], [x.error for x in usual]), "message passing", style=0)
    ax.set(xlabel=LOAD, ylabel=ERROR, xlim=(0, 2), ylim=(-0.015, 0.5))
    ax.legend(loc="lower left", fontsize="small")


@drawing("ising-noise")
def phase_diagram(fig: Figure, lab: Lab) -> None:
    """Phases of the Ising perceptron whose labels are flipped with the chance $\\eta$.

    Between the lines the examples single out the teacher, but message passing does not find it.
    """
    ax, eta = fig.subplots(), np.linspace(0, 0.2, 17)
    quenched = theory.Perceptron(theory.priors.Ising(), theory.channels.Flip(sympy.Symbol("eta"))).quenched
    jump, end = quenched.transition.alpha(eta=eta), quenched.spinodal.alpha(eta=eta)
    ax.fill_betweenx(eta, jump, end, color=SHADE)
    line(ax, jump, eta, "transition", style=0)
    line(ax, end, eta, "spinodal", style=1)
    for load, name in ((jump[14] / 2, "poor"), ((jump[14] + end[14]) / 2, "hard"), (end[14] + 0.8, "perfect")):
        ax.text(load, eta[14], name, ha="center", va="center", rotation=30 * (name == "hard"))
    ax.set(xlabel=LOAD, ylabel=r"flipped labels, $\eta$", xlim=(0, end[-1] + 0.5), ylim=(0, eta[-1]))
    ax.legend(loc="lower right")


@drawing("ising-phases", size=(6.3, 4.2))
def at_a_temperature(fig: Figure, lab: Lab) -> None:
    """Phases of the Ising perceptron at the temperature $T$.

    Past the transition the poor students are only metastable. They freeze into a glass where their entropy vanishes.
    That glass outlasts the symmetric spinodal.
    """
    ax, T = fig.subplots(), np.array([0, 9, 11.5, 14, 16, 18, 20, 23, 26, 29, 31, 33, 38, 47, 60]) / 100
    thermal = theory.ising.thermal(1 / sympy.Symbol("T"))
    with beyond_validity():  # the spinodal of the glass is drawn as such
        jump, end, frozen = (event.alpha(T=T) for event in (thermal.transition, thermal.spinodal, thermal.freezing))
    cold = ~np.ma.getmaskarray(frozen)
    ax.fill_betweenx(T, jump, np.ma.where(cold, frozen, end), color=SHADE)
    last = theory.ising.glass.spinodal.alpha()
    top = np.interp(last, end, T)
    ax.fill([*frozen[cold], last, last], [*T[cold], top, 0], color=COLOURS[2], alpha=0.25, linewidth=0)
    line(ax, jump, T, "transition", style=0)
    line(ax, end, T, "spinodal (replica-symmetric)", style=1)
    line(ax, frozen, T, "freezing", style=2)
    line(ax, np.full(2, last), np.array([0, top]), "end of the glass (one step)", style=3)
    names = {
        "poor": (1.25, 0.45),
        "metastable": (1.58, 0.42),
        "metastable glass": (1.38, 0.09),
        "perfect": (1.85, 0.27),
    }
    for name, place in names.items():
        ax.text(*place, name, ha="center", va="center")
    ax.set(xlabel=LOAD, ylabel="temperature, $T$", xlim=(1.1, 2.15), ylim=(0, T[-1]))
    ax.legend(loc="lower right")
