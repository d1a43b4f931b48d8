"""Students drawn from the true posterior, and their vote: the replica calculation with R = q."""

import dataclasses

import sympy
from sympy import S, acos, atan2, log, sqrt

from ...core import Average, alpha, q, q_hat, t, theta
from ...core.symbolic import Total
from ..notation import G_E, G_S, R_hat, V, V_hat, m, written_out
from ..parts.priors import Prior
from ..parts.spectrum import ISOTROPIC, Spectrum
from ..terms.energetic import Channel, times_log
from ..terms.entropic import Entropic, entropy_of, is_gaussian, mean_of
from ..terms.exact_labels import ExactLabels
from ..terms.mixtures import differ_in_scale, overlap_and_variance, weights_potential
from ..terms.patterns import Patterns
from ..terms.real_labels import RealLabels
from . import no_labels, recovery, replicas, unweighted
from .calculation import Calculation, Formulas
from .hats import HatForm
from .recipe import Recipe, of_the_prior
from .stationary import stationary

_BY_COMPONENTS = "If the component of each weight were known, $q$ would have a closed form; the doubt about it leaves"


def derive(
    prior: Prior, channel: Channel, spectrum: Spectrum = ISOTROPIC, *, vote: bool, cold: bool = False
) -> Calculation:
    """`cold` adds what the thermal ensemble has, whose limit this is for a noise-free channel."""
    steps, power = Recipe("bayes" if vote else "quenched", prior, channel, spectrum), channel.power
    weights = Entropic(steps.d, prior, {R_hat: q_hat, V_hat: q_hat}, spectrum=spectrum)
    coupling = replicas.of_the_posterior(steps.d, power, spectrum, labelled=not isinstance(channel, Patterns))
    weights.introduce()
    retarded = isinstance(channel, RealLabels) and channel.even and mean_of(prior) == 0
    channel.introduce(steps.d, 2 + retarded)
    steps.d.abbreviate("Given what the replicas share, a field has the variance", V, power - q)
    example = channel.smoothed(0, sqrt(q) * t, V) ** (m + 1)
    potential = steps.from_replicas(coupling, weights.replicated(m), example, weights.closed, (q, q_hat))

    steps.d.identities += [weights.teacher_is_typical] if len(prior.components) > 1 else []
    since = "Since the teacher is a typical student, the"
    steps.state_equations(stationary(potential, steps.named, [q], [q_hat], weights.nishimori), since)
    threshold, variance = None, None
    if isinstance(channel, RealLabels) and differ_in_scale(prior):
        shared, variance = overlap_and_variance(prior, spectrum)
        steps.rewrite(_BY_COMPONENTS, q, shared, "noise_free.components")
    if isinstance(channel, ExactLabels):
        steps.take(channel.take_means())
        threshold = None if channel.f.steps else recovery.threshold(prior, spectrum, channel.telling)
    if isinstance(channel, Patterns):
        no_labels.take_means(steps, channel)
    log_likelihood, cosine = channel.mean_of(times_log), sqrt(q / power) if vote else q / power
    entropy = entropy_of(prior) + potential - alpha * log_likelihood
    if vote:
        formulas = {"overlap": steps.overlap("The mean of the posterior", cosine), "mse": V, **channel.vote_errors()}
    else:
        formulas = {"overlap": steps.overlap("The student", cosine), "mse": 2 * V, **channel.errors(power)}
        formulas |= {"potential": potential} | ({} if threshold else {"entropy": entropy})
    formulas |= steps.compare_weights(unweighted.of_the_posterior(weights, vote))
    if cold:
        formulas["nu"] = S.Zero

    def saddle(formulas: Formulas) -> HatForm:
        observables = {"potential": potential, **formulas}
        on_sphere = is_gaussian(prior) and spectrum.isotropic
        if isinstance(channel, RealLabels | Patterns) and not on_sphere:
            change = weights_potential(prior, spectrum) - potential.xreplace({G_E: S.Zero})
            observables = {name: x + change if x.has(G_S) else x for name, x in observables.items()}
        if prior.discrete and not channel.cusp:
            observables["entropy when saturated"] = weights.equivocation  # the rest is of order alpha V^2
            observables["saturation"] = (alpha + q_hat**2 / alpha) * V
        if cold:
            observables |= {
                "R": q,
                "R_hat": q_hat,
                "V_hat": q_hat,
                "replicon": S.Zero,
            }  # the posterior is replica symmetric
        angle = atan2(*((sqrt(V), sqrt(q)) if vote else (sqrt(V * (power + q)), q)), evaluate=False)
        found = steps.saddle(
            observables,
            steps.drives(q_hat),
            [steps.solved_for(q) | {V: variance or weights.variance}, steps.uncancelled({acos(cosine): angle}, theta)],
            (log(V) + q) / 2 if on_sphere else None,
            perfect=(lambda: steps.teacher(alpha * log_likelihood)) if prior.discrete else None,
            cusp=channel.cusp,
            limit=steps.limit,
            **of_the_prior(prior, spectrum),
        )
        if isinstance(channel, RealLabels):
            found = dataclasses.replace(found, noise=channel.noise / channel.steepness)
        if isinstance(channel, ExactLabels) and onset is not None:
            known = onset.xreplace(dict.fromkeys(onset.atoms(Total), channel.weak_pull))
            found = dataclasses.replace(found, events={"onset": (alpha, known)})
        if isinstance(channel, Patterns):
            found = no_labels.completed(found, channel)
        if threshold:
            teacher, atoms = lambda: steps.teacher(S.Infinity), any(v == 0 for _, _, v in prior.components)
            found = dataclasses.replace(
                found, recovery=threshold.conclusion, atoms=atoms, perfect=teacher, limit=teacher
            )
        # With q = 0 the posterior's mean has no direction, and the vote gives one answer to every question.
        if not (vote and mean_of(prior) == 0 and (undecided := channel.undecided_errors())):
            return found
        start = found.uninformed()
        start = dataclasses.replace(start, observables={**start.observables, **undecided})
        return dataclasses.replace(found, start=lambda: start)

    onset = _onset(steps, channel, weights) if retarded else None
    onset = no_labels.onset(prior, channel) if isinstance(channel, Patterns) else onset
    return steps.calculation(formulas, saddle, None if threshold else entropy, recovery=threshold, onset=onset)


def _onset(steps: Recipe, channel: Channel, weights: Entropic) -> sympy.Expr:
    """The equations to first order in q, where Z has no slope at a mean of zero. Their own limit would cancel."""
    field, zero = (sqrt(q) * t, V), (S.Zero, channel.power)
    first = {channel.smoothed(0, *field): channel.smoothed(0, *zero)}
    first[channel.smoothed(1, *field)] = channel.smoothed(2, *zero)  # times sqrt(q) t, whose mean square is q
    response = written_out(steps.d, weights.replicon.xreplace({q_hat: S.Zero})).simplify()  # of q to its multiplier
    if isinstance(channel, ExactLabels):  # its equation may no longer be written with Z
        pull = channel.over_labels(channel.smoothed(2, *zero) ** 2 / channel.smoothed(0, *zero))
        return 1 / (response * (channel.weak_pull if channel.loses_only_the_sign else pull))
    return 1 / (response * steps.drives(q_hat)[q_hat].replace(Average, lambda f, _: f.xreplace(first)))
