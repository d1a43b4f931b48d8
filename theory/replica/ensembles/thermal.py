"""Gibbs learning at a finite temperature: the replica calculation for a student who need not match the teacher."""

import sympy
from sympy import S, acos, atan2, cos, exp, log, sqrt

from ...core.results.derivation import Derivation
from ...core.symbolic.symbols import R, alpha, q, q_hat, t, theta
from ...saddle.system import Saddle, Stage
from ..notation import DELTA, G_S, R_hat, V, V_hat, W, block, m, omega, r
from ..parts.channels import Likelihood
from ..parts.priors import Prior
from ..terms import energetic
from ..terms.energetic import Z, over_labels
from ..terms.entropic import Entropic, K, fixed_norm, is_gaussian, is_symmetric, keep_on_the_sphere, on_the_sphere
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


def introduce_teacher(d: Derivation, power: sympy.Expr) -> None:
    d.define(
        r"The students' fields share a part $\sqrt{q}\,t$. Given it, the teacher's has the mean $r t$, with",
        r,
        R / sqrt(q),
    )
    d.define("and the variance", DELTA, power - R**2 / q)


def geometry(d: Derivation, power: sympy.Expr, length: sympy.Expr, spread: sympy.Expr) -> Stage:
    """r, Delta and theta by W = q - R^2/rho, for students whose variance is `spread`."""
    angle = atan2(sqrt(power * (spread + W)), R, evaluate=False)
    return uncancelled(d, {power - R**2 / q: power * W / q, acos(R / sqrt(power * length)): angle}, r, DELTA, theta)


def derive(prior: Prior, channel: Likelihood, beta: sympy.Expr) -> Calculation:
    d, power, decision = Derivation("thermal"), prior._power, channel._decision
    scale_free = all(at == 0 for at, _ in decision.jumps)
    spherical = prior.spherical or (is_gaussian(prior) and scale_free)  # then the prior alone sets the length
    fixed = spherical or fixed_norm(prior)
    weights = Entropic(d, prior, {V_hat: S.Zero} if fixed and not spherical else {})
    d.say(
        r"A student answers with the likelier label at its own field, and has the weight $dP(\mathbf{w})\, "
        r"e^{-\beta\,\mathrm{mistakes}}$. Average $m$ copies of the total weight $Z$. Under replica symmetry each "
        r"has the overlap $R$ with the teacher, $q$ with the others and $q + V$ with itself; the hats enforce these. "
        r"The potential is $\langle\ln Z\rangle/n$."
    )
    weights.introduce()
    energetic.introduce(d, channel, power, 2)
    introduce_teacher(d, power)
    _introduce_student(d, channel, beta, 1 if fixed else 2)

    L, teacher = block("L", 1)(sqrt(q) * t, V), Z(r * t, DELTA)
    length = power if fixed else q + V
    coupling = (-R * R_hat + (length * V_hat - V * q_hat) / 2).xreplace(weights.hats)
    examples = log(over_labels(channel, teacher * exp(m * L)))
    exponent = m * coupling - m**2 * q * q_hat / 2 + weights.replicated(m) + alpha * examples
    potential = potential_from_replicas(d, exponent, weights.closed, relation="~")

    hats = (R_hat, q_hat) if fixed else (R_hat, q_hat, V_hat)
    found = _stationary(d, potential, length, weights)
    text = "It is stationary where, after integration by parts,"
    equations = state_equations(d, text, {x: found[x] for x in (R, q, V, *hats)})
    multiplier = keep_on_the_sphere(d, R_hat**2 + q_hat) if spherical else {}
    sphere = on_the_sphere(d, m) if spherical else None

    d.define("A student meets the teacher at the angle", theta, acos(R / sqrt(power * length)))
    nu = over_labels(channel, teacher * block("N", 1)(sqrt(q) * t, V))
    formulas = {"overlap": cos(d.definitions[theta]), **energetic.errors(channel, power, decision, length)}
    formulas |= {"nu": nu, "potential": potential, "entropy": potential + alpha * beta * nu + weights.surprise}

    def saddle(formulas: Formulas) -> Saddle:
        also = []
        if sphere is not None:
            formulas, allowed = with_weights_as(d, formulas, potential, sphere)
            also.append(allowed)
        replicon = alpha * weights.replicon * over_labels(channel, teacher * block("L", 1, 2)(sqrt(q) * t, V) ** 2)
        floor = energetic.noise_floor(channel, power)
        cusp = bool({at for at, _ in channel._chance[1].jumps} & {at for at, _ in decision.jumps}) and beta != 0
        order = {x: equations[x] for x in (R, q, V)}
        return Saddle(
            drives=numerical(d, drives(equations, *hats)),
            stages=(multiplier, numerical(d, order), numerical(d, weights.across), geometry(d, power, length, V)),
            observables=numerical(d, {**formulas, "replicon": replicon}),
            printed=printed(d, {**equations, **multiplier}, *also),
            signed=(V_hat,),
            spread=V,
            mirrored=is_symmetric(prior) and channel._even,
            perfect=(lambda: teacher_sheet(prior, channel, -prior._entropy - alpha * beta * floor))
            if prior.discrete and cusp
            else None,
            cusp=cusp,
            limit=(lambda: limit_sheet(prior, channel)) if channel.deterministic and beta != 0 else None,
            **of_the_prior(prior),
        )

    return Calculation(d, formulas, saddle)


def _stationary(d: Derivation, potential: sympy.Expr, length: sympy.Expr, weights: Entropic) -> Stage:
    """Every equation. Where the length is fixed, V_hat serves as the multiplier that holds q + V to it."""
    named, order, hats = named_terms(d), (R, q, V), (R_hat, q_hat, V_hat)
    if V_hat in weights.hats:  # weights of one size: K(B, 0) = K(B, V_hat) + length V_hat/2
        named[G_S] = named[G_S].replace(K, lambda field, _: K(field, V_hat)) + length * V_hat / 2
    potential += (q + V - length) * V_hat / 2
    found = stationary(potential, named, hats, order) | stationary(potential, named, order, hats)
    return {unknown: value.xreplace(weights.hats) for unknown, value in found.items()}


def _introduce_student(d: Derivation, channel: Likelihood, beta: sympy.Expr, orders: int) -> None:
    decision = channel._decision
    for y in channel._labels:
        right = decision if y > 0 else decision.complement()
        wrong = right.complement().smoothed(0, omega, V)
        weight = exp(-beta) + (1 - exp(-beta)) * right.smoothed(0, omega, V)
        text = rf"A student's own field is Gaussian too. The log of its mean weight on the label ${y:+d}$ is"
        value = d.definitions[d.define(text, block("L", y)(omega, V), decision.where(log(weight)))]
        for order, text in enumerate(("Its derivative in $\\omega$ is", "and the next")[:orders], 1):
            value = d.definitions[d.define(text, block("L", y, order)(omega, V), value.diff(omega))]
        d.define("Its chance of a mistake is", block("N", y)(omega, V), decision.where(exp(-beta) * wrong / weight))
