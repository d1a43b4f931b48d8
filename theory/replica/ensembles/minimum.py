"""Minimising a convex loss with a ridge: the replica calculation at zero temperature."""

import sympy
from sympy import S, exp, log, sqrt

from ...core import NoSolution, R, alpha, average, q, q_hat, t
from ...saddle.system import closed_system
from ..notation import A, B, R_hat, W, chi, chi_hat, m
from ..parts.losses import Convex
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms.energetic import Channel, introduce_teacher
from ..terms.entropic import K, in_closed_form
from .hats import HatForm
from .recipe import Calculation, Formulas, Recipe, unaligned
from .stationary import stationary

_OPENING = (
    r"Give each student the weight $e^{-\beta E}$, where $E$ is the summed loss plus the ridge term, and average "
    r"$m/\beta$ copies of the total weight. As $\beta \to \infty$ the replicas merge: their variance is "
    r"$\chi/\beta$, their squared length $q$ and their overlap with the teacher $R$. Convexity makes replica "
    r"symmetry exact. The potential is minus the least energy per weight."
)
_NO_RIDGE = "with no ridge the minimum is not unique or not finite: the data are separable, or nearly so"


def derive(prior: Prior, channel: Channel, loss: Convex, ridge: sympy.Expr) -> Calculation:
    steps = Recipe("minimise", prior, channel, _OPENING)
    d, power, w = steps.d, channel.power, sympy.Dummy("w", real=True)
    gain = B * w - (A + ridge) * w**2 / 2
    best = gain.subs(w, -gain.diff(w).subs(w, 0) / gain.diff(w, 2))
    text = r"One weight in a field settles where $Bw - Aw^2/2$, less its ridge term, has its largest value,"
    d.define(text, K(B, A), sympy.factor(best))
    channel.introduce(d, 2)
    teacher, M = introduce_teacher(d, channel), channel.introduce_loss(d, loss)
    weights = log(average(exp(m * K(sqrt(power * R_hat**2 + q_hat) * t, chi_hat)), t))
    exponent = m * (-R * R_hat + (q * chi_hat - chi * q_hat) / 2) - m**2 * q * q_hat / 2 + weights
    example = teacher * exp(m * M(sqrt(q) * t, chi))
    potential = steps.from_replicas(exponent, example, lambda total: in_closed_form(d, total), "~")

    order, hats = (R, q, chi), (R_hat, q_hat, chi_hat)
    text = "It is stationary where, after integration by parts,"
    steps.state_equations(text, stationary(potential, steps.named, order, hats))
    formulas = {"overlap": steps.overlap("The student", R / sqrt(power * q)), **channel.fit_errors()}

    def saddle(formulas: Formulas) -> HatForm:
        refuse_if_never_bounded(channel, loss, ridge)
        # chi_hat vanishes while no example is near a kink, so the solver takes 1/chi = ridge + chi_hat in its place.
        stiffness, drives = sympy.Dummy("stiffness", positive=True), steps.drives(*hats)
        drives[stiffness] = drives.pop(chi_hat) + ridge / alpha
        moments = {x: steps.equations[x].subs(chi_hat, stiffness - ridge).factor() for x in order}
        start = {x.name: S.Zero for x in (*order, *hats)} | {"chi": 1 / ridge, "overlap": 0}
        start |= {"epsilon": S.Half, "test_error": S.Half}
        found = steps.saddle(
            formulas,
            drives,
            [moments | {chi_hat: stiffness - ridge}, {W: q_hat * chi**2}, steps.geometry(q, S.Zero)],
            unaligned=unaligned(power),
            spread=W / q,
            smallest_hat=1e-6 * min(typical(ridge), 1),
            start=lambda: closed_system(start),
            convex=True,
            unbounded="" if ridge else _NO_RIDGE,
        )
        return found.with_only(q_hat, stiffness) if channel.uncorrelated() else found  # then the overlap stays zero

    return steps.calculation(formulas, saddle)


def refuse_if_never_bounded(channel: Channel, loss: Convex, ridge: sympy.Expr) -> None:
    if ridge == 0 and channel.never_bounds(loss):
        raise NoSolution(
            "the data are separable, so with no ridge this loss has no unique finite minimum; give ridge > 0"
        )
