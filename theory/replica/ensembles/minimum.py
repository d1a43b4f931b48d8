"""Minimising a convex loss with a ridge: the replica calculation at zero temperature."""

import sympy
from sympy import S, acos, cos, exp, log, sqrt

from ...core.errors import NoSolution
from ...core.results.derivation import Derivation
from ...core.symbolic.average import average
from ...core.symbolic.symbols import R, alpha, q, q_hat, t, theta
from ...saddle.system import Saddle, closed_sheet, vanishes
from ..notation import DELTA, A, B, R_hat, W, block, chi, chi_hat, m, omega, r
from ..parts.channels import Likelihood, Sign
from ..parts.losses import Convex
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms import energetic
from ..terms.energetic import Z, over_labels
from ..terms.entropic import K, in_closed_form
from ..terms.proximal import envelope
from .recipe import (
    Calculation,
    Formulas,
    drives,
    named_terms,
    numerical,
    potential_from_replicas,
    printed,
    state_equations,
    unaligned,
)
from .stationary import stationary
from .thermal import geometry, introduce_teacher

_NO_RIDGE = "with no ridge the minimum is not unique or not finite: the data are separable, or nearly so"


def derive(prior: Prior, channel: Likelihood, loss: Convex, ridge: sympy.Expr) -> Calculation:
    d, power = Derivation("minimise"), prior._power
    d.say(
        r"Give each student the weight $e^{-\beta E}$, where $E$ is the summed loss plus the ridge term, and average "
        r"$m/\beta$ copies of the total weight. As $\beta \to \infty$ the replicas merge: their variance is "
        r"$\chi/\beta$, their squared length $q$ and their overlap with the teacher $R$. Convexity makes replica "
        r"symmetry exact. The potential is minus the least energy per weight."
    )
    w = sympy.Dummy("w", real=True)
    gain = B * w - (A + ridge) * w**2 / 2
    best = gain.subs(w, -gain.diff(w).subs(w, 0) / gain.diff(w, 2))
    text = r"One weight in a field settles where $Bw - Aw^2/2$, less its ridge term, has its largest value,"
    d.define(text, K(B, A), sympy.factor(best))
    energetic.introduce(d, channel, power, 2)
    introduce_teacher(d, power)
    _introduce_example(d, channel, loss)

    weights = log(average(exp(m * K(sqrt(power * R_hat**2 + q_hat) * t, chi_hat)), t))
    examples = log(over_labels(channel, Z(r * t, DELTA) * exp(m * block("M", 1)(sqrt(q) * t, chi))))
    coupling = -R * R_hat + (q * chi_hat - chi * q_hat) / 2
    exponent = m * coupling - m**2 * q * q_hat / 2 + weights + alpha * examples
    potential = potential_from_replicas(d, exponent, lambda total: in_closed_form(d, total), relation="~")

    named, order, hats = named_terms(d), (R, q, chi), (R_hat, q_hat, chi_hat)
    found = stationary(potential, named, hats, order) | stationary(potential, named, order, hats)
    equations = state_equations(d, "It is stationary where, after integration by parts,", found)
    d.define("The student meets the teacher at the angle", theta, acos(R / sqrt(power * q)))
    formulas = {"overlap": cos(d.definitions[theta]), **energetic.errors(channel, power, Sign()._decision, S.One)}

    def saddle(formulas: Formulas) -> Saddle:
        if ridge == 0:
            curved = any(piece.expr.has(loss._slope.x) for piece in loss._slope.parts) or loss._slope.jumps
            _refuse_if_always_unbounded(channel, loss, bool(curved))
        guessing = closed_sheet({"overlap": 0, "epsilon": S.Half, "test_error": S.Half})
        # chi_hat vanishes while no example is near a kink, so the solver takes 1/chi = ridge + chi_hat in its place.
        stiffness, pulls = sympy.Dummy("stiffness", positive=True), drives(equations, *hats)
        pulls[stiffness] = pulls.pop(chi_hat) + ridge / alpha
        averages = {x: equations[x].subs(chi_hat, stiffness - ridge).factor() for x in order}
        found = Saddle(
            drives=numerical(d, pulls),
            stages=(averages | {chi_hat: stiffness - ridge}, {W: q_hat * chi**2}, geometry(d, power, q, S.Zero)),
            observables=numerical(d, formulas),
            printed=printed(d, equations),
            unaligned=unaligned(power),
            spread=W / q,
            smallest_hat=1e-6 * min(typical(ridge), 1),
            start=lambda: guessing,
            convex=True,
            unbounded="" if ridge else _NO_RIDGE,
        )
        # Labels that are uncorrelated with the field leave the overlap at zero.
        blind = vanishes(energetic.at_the_teacher(channel._chance[1], power, order=1))
        return found.with_only(q_hat, stiffness) if blind else found

    return Calculation(d, formulas, saddle)


def _introduce_example(d: Derivation, channel: Likelihood, loss: Convex) -> None:
    texts = (
        r"One example settles at the margin $x = \mathrm{prox}(\omega, \chi)$ that minimises its loss plus "
        r"$(x - \omega)^2/2\chi$. Minus that minimum is",
        "with the derivatives",
        "and",
    )
    for y in channel._labels:
        for k, value in enumerate(envelope(loss)):
            signed = loss._pieces.where(y**k * value.xreplace({omega: y * omega}))
            d.define(texts[k], block("M", y, k)(omega, chi), signed, "replica.zero_temperature")


def _refuse_if_always_unbounded(channel: Likelihood, loss: Convex, curved: bool) -> None:
    slopes = loss._slope.samples()[1]
    monotone = not (slopes.max() > 0 > slopes.min())
    separable = channel.deterministic and [at for at, _ in channel._decision.jumps] == [0]
    if monotone and (separable or not curved):
        raise NoSolution(
            "the data are separable, so with no ridge this loss has no unique finite minimum; give ridge > 0"
        )
