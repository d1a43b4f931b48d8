"""Students drawn from the true posterior, and their vote: the replica calculation with R = q."""

import dataclasses

import sympy
from sympy import S, acos, atan2, log, sqrt

from ..core.average import by_parts
from ..core.derivation import Derivation
from ..core.symbols import alpha, q, q_hat, t, theta
from . import energetic
from .blocks import R_hat, V, V_hat, W, m
from .calculation import (
    G_E,
    G_S,
    PHI,
    REPLICATED,
    Calculation,
    limit_sheet,
    numerical,
    scales,
    slope_at_zero_replicas,
    state_equations,
    teacher_sheet,
)
from .channels import Likelihood
from .energetic import Z, over_labels
from .entropic import FIELD, Entropic, K, is_gaussian, on_the_sphere
from .priors import Prior
from .saddle import Saddle, Sheet, closed_sheet


def derive(prior: Prior, channel: Likelihood, *, vote: bool) -> Calculation:
    d, power = Derivation(), prior._power
    weights = Entropic(d, prior, {R_hat: q_hat, V_hat: q_hat})
    d.say(
        r"The volume $Z = \int dP(\mathbf{w}) \prod_\mu P(y^\mu | z^\mu)$ does not self-average, but $\ln Z$ does. "
        r"Average $m$ copies of it. The teacher is one more replica, so under replica symmetry all $m + 1$ have "
        r"the same overlap $q$, which a multiplier $\hat q$ enforces."
    )
    weights.introduce()
    energetic.introduce(d, channel, 2)
    d.define("Given what the replicas share, a field has the variance", V, power - q)

    chance = Z(sqrt(q) * t, V)
    entropic = weights.average(sympy.exp(m * K(FIELD, V_hat)), closed=False)
    energy = over_labels(channel, chance ** (m + 1))
    replicated = d.lemma(
        "replica.decoupling",
        "One Gaussian variable $t$ decouples the replicas of each weight, and another those of each example.",
        REPLICATED,
        -m * (m + 1) * q * q_hat / 2 + log(entropic) + alpha * log(energy),
    )
    slope = slope_at_zero_replicas(replicated)
    d.lemma("replica.zero_replicas", r"The potential $\langle\ln Z\rangle/n$ is the slope at $m = 0$.", PHI, slope)
    d.define("It has an entropic term", G_S, weights.term)
    energy_term = over_labels(channel, chance * log(chance))
    d.define("and an energetic term,", G_E, energy_term)
    potential = d.step("so that", PHI, -q * q_hat / 2 + G_S + alpha * G_E)

    order = weights.order_parameters
    integrand = (chance * log(chance)).subs(V, power - q)
    drive = over_labels(channel, 2 * by_parts(integrand.diff(q), t).subs(power - q, V))
    text = "It is stationary where, after integration by parts and since the teacher is a typical student,"
    state_equations(d, text, {q: order[q], q_hat: alpha * drive}, lemma="replica.stationarity")
    sphere = on_the_sphere(d, m).subs(W, q * V) if prior.spherical else (log(V) + q) / 2

    log_likelihood = energetic.mean_over_labels(channel, energetic.times_log, power)
    cosine = sqrt(q / power) if vote else q / power
    d.define(
        "The " + ("mean of the posterior" if vote else "student") + " meets the teacher at the angle",
        theta,
        acos(cosine),
    )
    decision = channel._decision
    if vote and len(decision.jumps) > 1:
        errors = energetic.vote_errors(channel, power, q)
    else:
        errors = energetic.errors(channel, power, decision, q if vote else power)
    formulas = {"overlap": cosine, **errors, "potential": potential}
    formulas["entropy"] = prior._entropy + potential - alpha * log_likelihood

    def saddle() -> Saddle:
        weight_part = sphere if is_gaussian(prior) else weights.term - q * q_hat / 2
        value = weight_part + alpha * energy_term
        observables = {**formulas, "potential": value, "entropy": prior._entropy + value - alpha * log_likelihood}
        cusp = bool(channel._chance[1].jumps)
        if prior.discrete and not cusp:
            observables["entropy when saturated"] = weights.equivocation  # the rest is of order alpha V^2
        angle = atan2(*((sqrt(V), sqrt(q)) if vote else (sqrt(V * (power + q)), q)), evaluate=False)
        found = Saddle(
            drives=numerical(d, {q_hat: drive}),
            stages=(numerical(d, {q: order[q], V: order[V]}), {theta: angle}),
            observables=numerical(d, observables),
            spread=V,
            perfect=(lambda: teacher_sheet(prior, channel, alpha * log_likelihood - prior._entropy))
            if prior.discrete
            else None,
            cusp=cusp,
            limit=lambda: limit_sheet(prior, channel),
            **scales(prior),
        )
        off_centre = len(decision.jumps) == 1 and decision.jumps[0][0] != 0
        if not (vote and off_centre) or sum(weight * mean for weight, mean, _ in prior.components) != 0:
            return found
        return dataclasses.replace(found, start=lambda: _undecided(found, channel, power))

    return Calculation(d, formulas, saddle)


def _undecided(saddle: Saddle, channel: Likelihood, power: sympy.Expr) -> Sheet:
    """With q = 0 the posterior's mean has no direction, and the vote gives one answer to every question."""
    errors = energetic.vote_errors(channel, power, S.Zero)
    settled = {name: value.xreplace({V: power}) for name, value in errors.items()}
    return closed_sheet({**saddle.uninformed().observables, **settled})
