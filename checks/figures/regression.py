"""Regression with a convex loss."""

from typing import Any

import numpy as np

from theory import Perceptron, channels, losses, priors, regression, z

from ..verifying import Budget, experiment_for
from . import Figure, Lab, compared, drawing, legend

VARIANCE, N = 0.25, 120


@drawing("double-descent", size=(7.4, 3.3))
def double_descent(fig: Figure, lab: Lab) -> None:
    r"""Least squares on a linear teacher with noise of variance $1/4$. The test error peaks where the examples can
    just be fitted, unless the ridge is the best one. Points are means over 30 fits with $n = 120$.
    """
    model = Perceptron(priors.Gaussian(), channels.Real(z, VARIANCE))
    best = regression.best_ridge(VARIANCE)
    ridges: dict[str, Any] = {
        r"ridge $\lambda \to 0$": "0+",
        r"$\lambda = 0.02$": 0.02,
        rf"best ridge, $\lambda = {best}$": best,
    }
    loads = np.union1d(np.linspace(0.005, 2.6, 150), 1 + np.linspace(-0.1, 0.1, 21))
    tried = np.array([0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.7, 2.1, 2.5])
    axes = dict(zip(("test_error", "train_loss"), fig.subplots(1, 2), strict=True))
    for style, (label, ridge) in enumerate(ridges.items()):
        fit, at = model.minimise(losses.Square(), ridge), tried[(tried != 1) | (ridge != "0+")]
        found = experiment_for(fit.test_error, {}).perform(at, Budget([N], lab.samples(30), lab.seed, lab.jobs))
        for name, ax in axes.items():
            compared(ax, (loads, getattr(fit, name)(loads)), (at, found[name][0]), label, style)
    for ax, name, top in zip(axes.values(), ("test error", "training loss"), (2.4, 0.09), strict=True):
        ax.set(xlabel=r"examples per weight, $\alpha$", ylabel=name, xlim=(0, 2.6), ylim=(-top / 50, top))
    axes["test_error"].set_ylim(bottom=0)
    legend(axes["train_loss"], loc="upper left")
