"""Gibbs learning at a finite temperature: the replica calculation for a student who need not match the teacher."""

import dataclasses

import sympy
from sympy import S, exp, log, sqrt

from ...core import Derivation, R, alpha, q, q_hat, t
from ...saddle.system import Stage
from ..notation import G_S, ON_SPHERE, R_hat, V, V_hat, W, block, m, omega
from ..parts.priors import Prior
from ..parts.spectrum import ISOTROPIC, Spectrum
from ..terms.energetic import introduce_teacher, over_examples
from ..terms.entropic import Entropic, fixed_norm, is_gaussian, is_symmetric
from ..terms.finite_labels import FiniteLabels
from . import replicas, unweighted
from .calculation import Calculation, Formulas
from .hats import HatForm
from .recipe import Recipe, of_the_prior
from .stationary import stationary

_LOG_WEIGHT = r"the logarithm of a student's mean weight on {}"
_FIELD = r"If its field has the mean $\omega$ and the variance $V$, "


def derive(prior: Prior, channel: FiniteLabels, beta: sympy.Expr, spectrum: Spectrum = ISOTROPIC) -> Calculation:
    channel = channel.beside(channel.answers)
    steps, edges = Recipe("thermal", prior, channel, spectrum), {at for at, _ in channel.decision.jumps}
    spherical = prior.spherical or (is_gaussian(prior) and edges <= {0})  # then the prior alone sets the length
    held = prior.spherical and not (spectrum.isotropic or edges <= {0})
    spherical &= spectrum.isotropic
    fixed = spherical or (prior.discrete and fixed_norm(prior))
    zero = {V_hat: S.Zero} if fixed and not spherical else {}
    weights = Entropic(steps.d, prior, zero, spectrum=spectrum, shift=ON_SPHERE * int(held))
    coupling = replicas.at_a_temperature(steps.d, beta, weights.hats.get(V_hat, V_hat), spectrum)
    weights.introduce()
    channel.introduce(steps.d, 2)
    teacher = introduce_teacher(steps.d, channel)
    _introduce_student(steps.d, channel, beta, 1 if fixed else 2)
    student, length = (sqrt(q) * t, V), channel.power if fixed else q + V
    coupling += m * (length - q - V) * weights.hats.get(V_hat, V_hat) / 2  # the multiplier holds the length
    coupling += m * weights.shift / 2
    hats, example = (R_hat, q_hat) if fixed else (R_hat, q_hat, V_hat), teacher * exp(m * block("L", 1)(*student))
    over = (R, q, *[V] * (not fixed), *hats, *[V_hat] * spherical, *[ON_SPHERE] * held)
    if fixed:
        steps.d.state("All students have one length, which fixes", V, channel.power - q)
    potential = steps.from_replicas(sympy.expand(coupling), weights.replicated(m), example, weights.closed, over)

    found = _stationary(steps, length, weights)
    steps.state_equations({x: found[x] for x in (R, q, V, *hats)})
    multiplier = steps.keep_on_the_sphere(R_hat**2 + q_hat) if spherical else {}
    multiplier = steps.hold_to_the_sphere(weights, length) if held else multiplier
    sphere = log(V) / 2 + W / (2 * V) if spherical else None
    nu = over_examples(channel, teacher * block("N", 1)(*student))
    formulas = {"overlap": steps.overlap("A student", R / sqrt(channel.power * length)), **channel.errors(length)}
    formulas |= {"nu": nu, "potential": potential, "entropy": potential + alpha * beta * nu + weights.surprise}
    formulas |= steps.compare_weights(unweighted.of_a_student(weights))

    def saddle(formulas: Formulas) -> HatForm:
        replicon = alpha * weights.replicon * over_examples(channel, teacher * block("L", 1, 2)(*student) ** 2)
        cusp = any(at in edges for chance in channel.chance.values() for at, _ in chance.jumps) and beta != 0
        return steps.saddle(
            {**formulas, "replicon": replicon},
            steps.drives(*hats),
            [multiplier, steps.solved_for(R, q, V), weights.across, steps.geometry(length, V)],
            sphere,
            mirrored=is_symmetric(prior) and channel.even,
            perfect=(lambda: steps.teacher(-alpha * beta * channel.noise_floor())) if prior.discrete and cusp else None,
            cusp=cusp,
            limit=steps.limit if channel.deterministic and beta != 0 else None,
            **of_the_prior(prior, spectrum),
        )

    return steps.calculation(formulas, saddle, constraints={V: channel.power - q} if fixed else {})


def _stationary(steps: Recipe, length: sympy.Expr, weights: Entropic) -> Stage:
    """Every equation. Where the length is fixed, V_hat serves as the multiplier that holds q + V to it."""
    named = steps.named
    if V_hat in weights.hats:  # weights of one size: K(B, 0) = K(B, V_hat) + length V_hat/2
        named[G_S] = dataclasses.replace(weights, hats={}).term + length * V_hat / 2
    found = stationary(steps.potential + (q + V - length) * V_hat / 2, named, (R, q, V), (R_hat, q_hat, V_hat))
    return {unknown: value.xreplace(weights.hats) for unknown, value in found.items()}


def _introduce_student(d: Derivation, channel: FiniteLabels, beta: sympy.Expr, orders: int) -> None:
    decision = channel.decision
    for y in channel.labels:
        right = channel.answers[y]
        wrong = right.complement().smoothed(0, omega, V)
        weight = exp(-beta) + (1 - exp(-beta)) * right.smoothed(0, omega, V)
        name, text = block("L", channel.tags[y])(omega, V), f"{_FIELD}{_LOG_WEIGHT.format(channel.named(y))} is"
        value = d.definitions[d.abbreviate(text, name, decision.where(log(weight)))]
        for order, word in enumerate(("first", "second")[:orders], 1):
            text = rf"{_FIELD}{_LOG_WEIGHT.format(channel.named(y))} has, in $\omega$, the {word} derivative"
            value = d.definitions[d.abbreviate(text, block("L", channel.tags[y], order)(omega, V), value.diff(omega))]
        text = rf"{_FIELD}a student errs on an example of {channel.named(y)} with the chance"
        d.abbreviate(text, block("N", channel.tags[y])(omega, V), decision.where(exp(-beta) * wrong / weight))
