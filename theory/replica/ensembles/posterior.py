"""Students drawn from the true posterior, and their vote: the replica calculation with R = q."""

import dataclasses

import sympy
from sympy import S, acos, atan2, cos, log, sqrt

from ...core.results.derivation import Derivation
from ...core.symbolic.symbols import alpha, q, q_hat, t, theta
from ...saddle.system import Saddle, Sheet
from ..notation import R_hat, V, V_hat, W, m
from ..parts.channels import Likelihood
from ..parts.priors import Prior
from ..terms import energetic
from ..terms.energetic import Z, over_labels
from ..terms.entropic import Entropic, is_gaussian, on_the_sphere
from .recipe import (
    Calculation,
    Formulas,
    drives,
    limit_sheet,
    named_terms,
    numerical,
    of_the_prior,
    potential_from_replicas,
    printed,
    state_equations,
    teacher_sheet,
    uncancelled,
    with_weights_as,
)
from .stationary import stationary


def derive(prior: Prior, channel: Likelihood, *, vote: bool, cold: bool = False) -> Calculation:
    """`cold` adds what the thermal ensemble has, whose limit this is for a noise-free channel."""
    d, power = Derivation("bayes" if vote else "quenched"), prior._power
    weights = Entropic(d, prior, {R_hat: q_hat, V_hat: q_hat})
    d.say(
        r"The volume $Z = \int dP(\mathbf{w}) \prod_\mu P(y^\mu | z^\mu)$ does not self-average, but $\ln Z$ does. "
        r"Average $m$ copies of it. The teacher is one more replica, so under replica symmetry all $m + 1$ have "
        r"the same overlap $q$, which a multiplier $\hat q$ enforces. The potential is $\langle\ln Z\rangle/n$."
    )
    weights.introduce()
    energetic.introduce(d, channel, power, 2)
    d.define("Given what the replicas share, a field has the variance", V, power - q)
    examples = log(over_labels(channel, Z(sqrt(q) * t, V) ** (m + 1)))
    exponent = -m * (m + 1) * q * q_hat / 2 + weights.replicated(m) + alpha * examples
    potential = potential_from_replicas(d, exponent, weights.closed)

    named = named_terms(d)
    equations = state_equations(
        d,
        "It is stationary where, after integration by parts and since the teacher is a typical student,",
        stationary(potential, named, [q_hat], [q], weights.nishimori) | stationary(potential, named, [q], [q_hat]),
    )
    sphere = on_the_sphere(d, m).subs(W, q * V) if prior.spherical and not vote else (log(V) + q) / 2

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
    formulas = {"overlap": cos(d.definitions[theta]), **errors}
    if not vote:
        formulas |= {"potential": potential, "entropy": prior._entropy + potential - alpha * log_likelihood}
    if cold:
        formulas["nu"] = S.Zero

    def saddle(formulas: Formulas) -> Saddle:
        observables, also = {"potential": potential, **formulas}, []
        if is_gaussian(prior):
            observables, allowed = with_weights_as(d, observables, potential, sphere)
            also.append(allowed)
        cusp = bool(channel._chance[1].jumps)
        if prior.discrete and not cusp:
            observables["entropy when saturated"] = weights.equivocation  # the rest is of order alpha V^2
        if cold:
            observables["replicon"] = S.Zero  # the posterior is replica symmetric
        angle = atan2(*((sqrt(V), sqrt(q)) if vote else (sqrt(V * (power + q)), q)), evaluate=False)
        found = Saddle(
            drives=numerical(d, drives(equations, q_hat)),
            stages=(numerical(d, {q: equations[q], V: weights.variance}), uncancelled(d, {acos(cosine): angle}, theta)),
            observables=numerical(d, observables),
            printed=printed(d, equations, *also),
            spread=V,
            perfect=(lambda: teacher_sheet(prior, channel, alpha * log_likelihood - prior._entropy))
            if prior.discrete
            else None,
            cusp=cusp,
            limit=lambda: limit_sheet(prior, channel),
            **of_the_prior(prior),
        )
        off_centre = len(decision.jumps) == 1 and decision.jumps[0][0] != 0
        if not (vote and off_centre) or prior._mean != 0:
            return found
        return dataclasses.replace(found, start=lambda: _undecided(found, channel, power))

    return Calculation(d, formulas, saddle)


def _undecided(saddle: Saddle, channel: Likelihood, power: sympy.Expr) -> Sheet:
    """With q = 0 the posterior's mean has no direction, and the vote gives one answer to every question."""
    errors = energetic.vote_errors(channel, power, S.Zero)
    settled = {name: value.xreplace({V: power}) for name, value in errors.items()}
    start = saddle.uninformed()
    return dataclasses.replace(start, observables={**start.observables, **settled})
