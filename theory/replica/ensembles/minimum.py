"""Minimising a convex loss with a ridge: the replica calculation at zero temperature."""

import sympy
from sympy import S, exp, log, sqrt

from ...core import Exact, NoSolution, R, alpha, average, q, q_hat, t
from ...saddle.system import closed_system
from ..notation import A, B, R_hat, W, chi, chi_hat, m
from ..parts.losses import Convex
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms.energetic import Channel, introduce_teacher
from ..terms.entropic import K, in_closed_form
from . import replicas
from .calculation import Calculation, Formulas
from .hats import HatForm
from .recipe import Recipe, unaligned
from .stationary import stationary

_NO_RIDGE = "with no ridge the minimum is not unique or not finite: the data are separable, or nearly so"


def derive(prior: Prior, channel: Channel, loss: Convex, ridge: sympy.Expr) -> Calculation:
    steps = Recipe("minimise", prior, channel)
    d, power, w = steps.d, channel.power, sympy.Dummy("w", real=True)
    coupling = replicas.at_zero_temperature(d, loss, ridge)
    gain = B * w - (A + ridge) * w**2 / 2
    best = gain.subs(w, -gain.diff(w).subs(w, 0) / gain.diff(w, 2))
    text = r"One weight in a field settles where $Bw - Aw^2/2$, less its ridge term, has its largest value,"
    d.abbreviate(text, K(B, A), sympy.factor(best))
    channel.introduce(d, 2)
    teacher, M = introduce_teacher(d, channel), channel.introduce_loss(d, loss)
    weights = log(average(exp(m * K(sqrt(power * R_hat**2 + q_hat) * t, chi_hat)), t))
    order, hats, example = (R, q, chi), (R_hat, q_hat, chi_hat), teacher * exp(m * M(sqrt(q) * t, chi))
    potential = steps.from_replicas(coupling, weights, example, lambda x: in_closed_form(d, x), order + hats)

    steps.state_equations(stationary(potential, steps.named, order, hats))
    formulas = {"overlap": steps.overlap("The student", R / sqrt(power * q)), **channel.fit_errors()}

    def smallest_hat(values: Exact) -> float:
        return 1e-6 * min(typical(ridge, values), 1)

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
            smallest_hat=smallest_hat({}),
            scales=lambda values: {"smallest_hat": smallest_hat(values)},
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
