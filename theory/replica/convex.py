"""Minimising a convex loss with a ridge: the replica calculation at zero temperature."""

import sympy
from sympy import S, acos, atan2, sqrt

from ..core.derivation import Derivation
from ..core.errors import NoSolution
from ..core.symbols import R, alpha, q, q_hat, t, theta
from . import energetic
from .blocks import R_hat, V, W, block, chi, chi_hat, omega
from .calculation import G_E, G_S, PHI, Calculation, numerical, state_equations
from .channels import Likelihood, Sign
from .energetic import Z, over_labels
from .losses import Convex
from .pieces import typical
from .priors import Prior
from .proximal import envelope
from .saddle import Saddle, closed_sheet, vanishes
from .thermal import DELTA, energy_slopes, introduce_teacher, r


def derive(prior: Prior, channel: Likelihood, loss: Convex, ridge: sympy.Expr) -> Calculation:
    d, power = Derivation(), prior._power
    d.say(
        r"Give each student the weight $e^{-\beta E}$, where $E$ is the summed loss plus the ridge term. As "
        r"$\beta \to \infty$ the replicas merge: their variance is $\chi/\beta$, their squared length $q$ and their "
        r"overlap with the teacher $R$. Convexity makes replica symmetry exact."
    )
    energetic.introduce(d, channel, 2)
    introduce_teacher(d, power)
    texts = (
        r"One example settles at the margin $x = \mathrm{prox}(\omega, \chi)$ that minimises its loss plus "
        r"$(x - \omega)^2/2\chi$. Minus that minimum is",
        "with the derivatives",
        "and",
    )
    for y in channel._labels:
        for k, value in enumerate(envelope(loss)):
            lemma = "replica.zero_temperature" if k == 0 else None
            d.define(texts[k], block("M", y, k)(omega, chi), y**k * value.xreplace({omega: y * omega}), lemma)
    d.define("The weights are Gaussian, and give", G_S, (power * R_hat**2 + q_hat) / (2 * (ridge + chi_hat)))
    d.define("The examples give", G_E, over_labels(channel, Z(r * t, DELTA) * block("M", 1)(sqrt(q) * t, chi)))
    coupling = -R * R_hat + (q * chi_hat - chi * q_hat) / 2
    d.step("Minus the least energy per weight is the stationary value of", PHI, coupling + G_S + alpha * G_E)

    entropic = coupling + d.unfolded(G_S)
    order = {
        x: -entropic.diff(hat).subs(x, 0) / entropic.diff(hat, x) for x, hat in ((R, R_hat), (q, chi_hat), (chi, q_hat))
    }
    slopes = energy_slopes("M", chi)
    drives = {R_hat: slopes[R], q_hat: 2 * slopes[chi], chi_hat: -2 * slopes[q]}
    drives = {hat: over_labels(channel, integrand) for hat, integrand in drives.items()}
    equations = order | {hat: alpha * drive for hat, drive in drives.items()}
    state_equations(d, "It is stationary where, after integration by parts,", equations, "replica.stationarity")
    d.define("The student meets the teacher at the angle", theta, acos(R / sqrt(power * q)))
    formulas = {"overlap": R / sqrt(power * q), **energetic.errors(channel, power, Sign()._decision, S.One)}

    def saddle() -> Saddle:
        curved = any(piece.expr.has(loss._slope.x) for piece in loss._slope.parts) or loss._slope.jumps
        blind = vanishes(
            channel._chance[1].smoothed(1, omega, V).subs({omega: 0, V: power})
        )  # labels uncorrelated with z
        if ridge == 0:
            _refuse_if_always_unbounded(channel, loss, bool(curved))
        guessing = closed_sheet({"overlap": 0, "epsilon": S.Half, "test_error": S.Half})
        geometry = {r: R / sqrt(q), DELTA: power * W / q, theta: atan2(sqrt(power * W), R, evaluate=False)}
        # chi_hat vanishes while no example is near a kink, so the solver takes 1/chi = ridge + chi_hat in its place.
        stiffness = sympy.Dummy("stiffness", positive=True)
        pulls = {R_hat: drives[R_hat], q_hat: drives[q_hat], stiffness: drives[chi_hat] + ridge / alpha}
        averages = {name: value.subs(chi_hat, stiffness - ridge).factor() for name, value in order.items()}
        return Saddle(
            drives={} if blind else numerical(d, pulls),
            stages=(averages, {W: q_hat * chi**2}, geometry),
            observables=numerical(d, formulas),
            spread=W / q,
            smallest_hat=1e-6 * min(typical(ridge), 1),
            start=lambda: guessing,
            convex=True,
            unbounded=""
            if ridge
            else "with no ridge the minimum is not unique or not finite: the data are separable, or nearly so",
        )

    return Calculation(d, formulas, saddle)


def _refuse_if_always_unbounded(channel: Likelihood, loss: Convex, curved: bool) -> None:
    slopes = loss._slope.samples()[1]
    monotone = not (slopes.max() > 0 > slopes.min())
    separable = channel.deterministic and [at for at, _ in channel._decision.jumps] == [0]
    if monotone and (separable or not curved):
        raise NoSolution(
            "the data are separable, so with no ridge this loss has no unique finite minimum; give ridge > 0"
        )
