"""Learning one direction from patterns with no labels: the spiked covariance, and two clusters.

Along a spherical teacher the patterns have the variance 1 + `strength`; or they lie at plus and minus `offset`, in
clusters of the standard deviation `width`.
"""

from typing import Any

import sympy
from sympy import Piecewise, exp, oo

from .core import ALPHA, Argument, Derivation, Label, publish, q, q_hat, result, special_values, z
from .replica.about import Posterior
from .replica.ensembles.calculation import SYMBOLS
from .replica.parts import priors
from .replica.parts.density import Density
from .replica.setup import Setup
from .replica.unlabelled import Unsupervised

strength, offset = Label("strength", "b", real=True), Label("offset", "c", real=True)
width, ONSET = Label("width", r"\sigma", real=True), sympy.Symbol("alpha_c", positive=True)
STRENGTH, OFFSET, WIDTH = Argument(strength, -1, oo, "()"), Argument(offset, 0, oo, "[)"), Argument(width, 0, oo, "()")
_DETAILS: dict[str, Any] = {"source": "derived from the model's definition", "status": "replica-symmetric"}
_SPIKE = exp(-(z**2) / (2 * (1 + strength)))
_CLUSTERS = exp(-((z - offset) ** 2) / (2 * width**2)) + exp(-((z + offset) ** 2) / (2 * width**2))

clusters = Unsupervised(priors.Spherical(), _CLUSTERS).bayes


def _use(d: Derivation, density: sympy.Expr, ending: str) -> tuple[sympy.Expr, dict[sympy.Expr, sympy.Expr]]:
    """Take over the steps of the posterior's mean, and return one result with the equations, which are solved here."""
    calculation = Setup(priors.Spherical(), Density(density), Posterior(vote=True)).derive()
    d.use(calculation.derivation)
    d.use(calculation.endings[ending])
    d.equations.clear()
    return d[-1].rhs, calculation.derivation.equations


@result(SYMBOLS["overlap"], ALPHA, STRENGTH, **_DETAILS)
def spike_overlap(d: Derivation) -> sympy.Expr:
    """Overlap with a spike of its best guess, the first principal component (the last, if the strength is negative)."""
    cosine, right = _use(d, _SPIKE, "overlap")
    (root,) = (sympy.factor(x) for x in sympy.solve(right[q].subs(q_hat, right[q_hat]) - q, q) if x != 0)
    root = d.step("Beside zero the equations have one root, which is the equilibrium wherever it is positive:", q, root)
    return d.step(
        "So the cosine is", SYMBOLS["overlap"], Piecewise((cosine.subs(q, root), sympy.numer(root) > 0), (0, True))
    )


@special_values(spike_overlap)
def _ends(alpha: sympy.Expr, strength: sympy.Expr) -> int | None:
    if strength == 0 or alpha * strength**2 <= 1:
        return 0
    return 1 if alpha == oo else None


def _onset(d: Derivation, density: sympy.Expr) -> sympy.Expr:
    load, _ = _use(d, density, "onset")
    d.require(sympy.Ne(sympy.denom(load), 0), "the variance of the patterns hides the teacher, so there is no onset")
    return d.step("So zero overlap turns unstable at", ONSET, load)


@result(ONSET, STRENGTH, **_DETAILS)
def spike_onset(d: Derivation) -> sympy.Expr:
    """Retarded learning: patterns per weight from which a spike in the covariance can be seen."""
    return _onset(d, _SPIKE)


@result(ONSET, OFFSET, WIDTH, **_DETAILS)
def clusters_onset(d: Derivation) -> sympy.Expr:
    """Retarded learning: patterns per weight from which a slight overlap with the axis of two clusters grows."""
    return _onset(d, _CLUSTERS)


publish(
    globals(),
    aliases={"bbp": "spike_onset"},
    keywords={
        "spike": (
            "principal component analysis, PCA, spiked covariance, Wishart, Baik-Ben Arous-Peche, BBP transition"
        ),
        "clusters": "Gaussian mixture, clustering",
    },
)
