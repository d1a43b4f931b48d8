"""Recovery from real labels with no noise: compressed sensing and phase retrieval."""

import numpy as np

import theory
from numerics import Estimate
from numerics.core import stacked
from numerics.perceptron import Model, recovery_load

from ..verifying import Budget, experiment_for
from . import COLOURS, SHADE, Figure, Lab, compared, curve, drawing, legend, line, points

LOAD = r"examples per weight, $\alpha$"


def _halfway(lab: Lab, density: float, loads: np.ndarray) -> Estimate:
    """The load at which message passing finds the teacher in half its runs, from a grid that spans that change."""
    model = theory.Perceptron(theory.priors.Sparse(density), theory.channels.Real(theory.z))
    runs = experiment_for(model.bayes.uninformed.mse, {}).perform(loads, Budget([600], 8, lab.seed, lab.jobs))
    missed, step = runs["mse"].samples[0] > 1e-6, loads[1] - loads[0]
    return Estimate.of(loads[0] + step * (missed.sum(axis=0) - 0.5))


@drawing("compressed-sensing", subject="compressed_sensing", size=(6.3, 4.4))
def phase_diagram(fig: Figure, lab: Lab) -> None:
    """The examples that each method needs to recover a sparse teacher exactly. None can do with fewer than $d$.

    Points are the loads at which linear programming succeeds at $n = 100$, and message passing at $n = 600$.
    """
    ax, quenched = fig.subplots(), theory.compressed_sensing.quenched
    density, simulated = (
        np.sin(np.linspace(0.02, np.pi / 2 - 0.08, 45)) ** 2,
        np.array([0.1, 0.2, 0.35, 0.5, 0.65, 0.8]),
    )
    jump, end = quenched.transition.alpha(density), quenched.spinodal.alpha(density)
    ax.fill_between(density, jump, end, color=SHADE)
    programmes = [recovery_load(Model([(1 - d, 0, 0), (d, 0, 1)]), 100, **lab.options(12)) for d in simulated]
    label = r"least $\ell_1$ norm (Donoho–Tanner)"
    compared(ax, (density, theory.regression.donoho_tanner(density)), (simulated, stacked(programmes)), label, 2)
    passing = [_halfway(lab, d, quenched.spinodal.alpha(d) + np.linspace(-0.07, 0.09, 9)) for d in simulated]
    compared(ax, (density, end), (simulated, stacked(passing)), "message passing (spinodal)", 1)
    line(ax, density, jump, r"any method (transition, $\alpha = d$)", 0)
    for place, name in (((0.62, 0.36), "impossible"), ((0.38, 0.475), "hard"), ((0.13, 0.75), "easy")):
        ax.text(*place, name, ha="center", va="center")
    ax.set(xlabel="share of the weights that are not zero, $d$", ylabel=LOAD, xlim=(0, 1), ylim=(0, 1.02))
    legend(ax, loc="lower right")


@drawing("phase-retrieval", subject="phase_retrieval", size=(6.3, 4.4))
def branches(fig: Figure, lab: Lab) -> None:
    """The error of the posterior's mean when the labels are the sizes of the fields, with every branch.

    Message passing at $n = 1000$, from a faint hint, stays on the metastable branch up to the spinodal. Points are
    means over the runs that ended as most of the 12 did, at the teacher or not.
    """
    ax, (quenched, bayes) = fig.subplots(), (theory.phase_retrieval.quenched, theory.phase_retrieval.bayes)
    jump, end = quenched.transition.alpha(), quenched.spinodal.alpha()
    curve(ax, bayes.mse, 0, 1.5, "equilibrium", 0)
    loads = end - (end - jump) * np.linspace(1, 0.01, 40) ** 2  # dense where the two branches meet as a square root
    line(ax, loads, bayes.uninformed.mse(loads), "metastable", 0, linestyle="--", linewidth=1.1)
    unstable = [min(x.mse for x in bayes.branches(load) if not x.stable) for load in loads]
    line(ax, loads, unstable, "unstable", 0, linestyle=":", linewidth=1.1)
    ax.plot([jump, jump], [0, bayes.transition.mse()], "-", color=COLOURS[0], linewidth=0.5)
    for name, offset in (("onset", (6, 5)), ("transition", (6, 4)), ("spinodal", (8, -3))):
        place = getattr(bayes, name).alpha(), getattr(bayes, name).mse()
        ax.annotate(f"{name}, {place[0]:.4g}", place, offset, textcoords="offset points")
    loads = np.array([0.2, 0.35, 0.65, 0.75, 0.85, 0.95, 1.05, 1.2, 1.35])
    found = experiment_for(bayes.uninformed.mse, {}).perform(loads, Budget([1000], 12, lab.seed, lab.jobs))
    each = zip(found["mse"].samples[0], found["certain"].samples[0], strict=True)
    usual = [Estimate.of(errors[certain == (certain.mean() > 0.5)]) for errors, certain in each]
    points(ax, loads, stacked(usual), "message passing", 1)
    ax.set(xlabel=LOAD, ylabel="mean squared error", xlim=(0, 1.5), ylim=(-0.03, 1.08))
    ax.legend(loc="lower left")
