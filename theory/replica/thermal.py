"""Gibbs learning at a finite temperature: the replica calculation for a student who need not match the teacher."""

import functools

import sympy
from sympy import S, acos, atan2, exp, log, sqrt

from ..core.average import by_parts
from ..core.derivation import Derivation
from ..core.symbols import R, alpha, q, q_hat, t, theta
from . import energetic
from .blocks import R_hat, V, V_hat, W, block, m, omega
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
from .entropic import FIELD, Entropic, K, fixed_norm, is_gaussian, on_the_sphere
from .priors import Prior
from .saddle import Saddle

# Given t, the teacher's field has the mean r t and the variance Delta.
r, DELTA = sympy.Symbol("r", real=True), sympy.Symbol("Delta", positive=True)


@functools.cache
def energy_slopes(letter: str, width: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
    """The integrands of the derivatives of the energetic term, in R, q and the student's `width`."""
    power = sympy.Dummy("rho", positive=True)
    mean, variance = R * t / sqrt(q), power - R**2 / q
    integrand = Z(mean, variance) * block(letter, 1)(sqrt(q) * t, width)
    return {x: by_parts(integrand.diff(x), t).xreplace({mean: r * t, variance: DELTA}) for x in (R, q, width)}


def introduce_teacher(d: Derivation, power: sympy.Expr) -> None:
    d.define(
        r"The students' fields share a part $\sqrt{q}\,t$. Given it, the teacher's has the mean $r t$, with",
        r,
        R / sqrt(q),
    )
    d.define("and the variance", DELTA, power - R**2 / q)


def sphere_multiplier(q_hat: sympy.Expr) -> sympy.Expr:
    """The V_hat at which Gaussian weights have unit length: V + (R_hat^2 + q_hat) V^2 = 1 with V = 1/(1 + V_hat)."""
    pull = R_hat**2 + q_hat
    return 2 * pull / (1 + sqrt(1 + 4 * pull))


def derive(prior: Prior, channel: Likelihood, beta: sympy.Expr) -> Calculation:
    d, power, decision = Derivation(), prior._power, channel._decision
    scale_free = all(at == 0 for at, _ in decision.jumps)
    spherical = prior.spherical or (is_gaussian(prior) and scale_free)  # then the prior alone sets the length
    fixed = spherical or fixed_norm(prior)
    weights = Entropic(d, prior, {V_hat: S.Zero} if fixed and not spherical else {})
    d.say(
        r"A student answers with the likelier label at its own field, and has the weight $dP(\mathbf{w})\, "
        r"e^{-\beta\,\mathrm{mistakes}}$. Average $m$ copies of the total weight $Z$. Under replica symmetry each "
        r"has the overlap $R$ with the teacher, $q$ with the others and $q + V$ with itself; the hats enforce these."
    )
    weights.introduce()
    energetic.introduce(d, channel, 2)
    introduce_teacher(d, power)
    _introduce_student(d, channel, beta)

    L, teacher = block("L", 1)(sqrt(q) * t, V), Z(r * t, DELTA)
    length = power if fixed else q + V
    coupling = (-R * R_hat + (length * V_hat - V * q_hat) / 2).xreplace(weights.hats)
    replicated = d.lemma(
        "replica.decoupling",
        "One Gaussian variable $t$ decouples the replicas of each weight, and another those of each example.",
        REPLICATED,
        m * coupling
        - m**2 * q * q_hat / 2
        + weights.average(m * K(FIELD, V_hat), closed=False)
        + alpha * log(over_labels(channel, teacher * exp(m * L))),
        relation="~",
    )
    text = r"The potential $\langle\ln Z\rangle/n$ is the slope at $m = 0$."
    d.lemma("replica.zero_replicas", text, PHI, slope_at_zero_replicas(replicated))
    d.define("It has an entropic term", G_S, weights.term)
    energy_term = over_labels(channel, teacher * L)
    d.define("and an energetic term,", G_E, energy_term)
    potential = d.step("so that", PHI, coupling + G_S + alpha * G_E)

    slopes = energy_slopes("L", V)
    integrands = {R_hat: slopes[R], q_hat: sympy.expand(2 * (slopes[V] - slopes[q]), deep=False), V_hat: -2 * slopes[q]}
    drives = {hat: over_labels(channel, x) for hat, x in integrands.items() if not (fixed and hat == V_hat)}
    equations = weights.order_parameters | {hat: alpha * drive for hat, drive in drives.items()}
    multiplier = {V_hat: sphere_multiplier(q_hat)} if spherical else {}
    state_equations(
        d, "It is stationary where, after integration by parts,", equations | multiplier, "replica.stationarity"
    )
    weight_part = on_the_sphere(d, m) if spherical else coupling + weights.term

    d.define("A student meets the teacher at the angle", theta, acos(R / sqrt(power * length)))
    nu = over_labels(channel, teacher * block("N", 1)(sqrt(q) * t, V))
    formulas = {"overlap": R / sqrt(power * length), **energetic.errors(channel, power, decision, length)}
    formulas |= {"nu": nu, "potential": potential, "entropy": potential + alpha * beta * nu + weights.surprise}

    def saddle() -> Saddle:
        value = weight_part + alpha * energy_term
        replicon = alpha * weights.replicon * over_labels(channel, teacher * block("L", 1, 2)(sqrt(q) * t, V) ** 2)
        observables = {
            "potential": value,
            "entropy": value + alpha * beta * nu + weights.surprise,
            "replicon": replicon,
        }
        geometry = {r: R / sqrt(q), DELTA: power * W / q, theta: atan2(sqrt(power * (V + W)), R, evaluate=False)}
        floor = energetic.noise_floor(channel, power)
        cusp = bool({at for at, _ in channel._chance[1].jumps} & {at for at, _ in decision.jumps}) and beta != 0
        return Saddle(
            drives=numerical(d, drives),
            stages=(multiplier, *(numerical(d, stage) for stage in weights.stages), geometry),
            observables=numerical(d, formulas | observables),
            signed=(V_hat,),
            spread=V,
            at_zero={r: S.Zero, DELTA: power, W: S.Zero},
            perfect=(lambda: teacher_sheet(prior, channel, -prior._entropy - alpha * beta * floor))
            if prior.discrete and cusp
            else None,
            cusp=cusp,
            limit=(lambda: limit_sheet(prior, channel)) if channel.deterministic and beta != 0 else None,
            **scales(prior),
        )

    return Calculation(d, formulas, saddle)


def _introduce_student(d: Derivation, channel: Likelihood, beta: sympy.Expr) -> None:
    for y in channel._labels:
        right = channel._decision if y > 0 else channel._decision.complement()
        wrong = right.complement().smoothed(0, omega, V)
        weight, slope, bend = ((1 - exp(-beta)) * right.smoothed(order, omega, V) for order in range(3))
        weight += exp(-beta)
        first, second = (block("L", y, order)(omega, V) for order in (1, 2))
        text = rf"A student's own field is Gaussian too. The log of its mean weight on the label ${y:+d}$ is"
        d.define(text, block("L", y)(omega, V), log(weight))
        d.define("with the derivatives", first, slope / weight)
        d.define("and", second, bend / weight - first**2)
        d.define("Its chance of a mistake is", block("N", y)(omega, V), exp(-beta) * wrong / weight)
