"""The annealed approximation: the posterior weight is averaged before its logarithm is taken."""

import sympy
from sympy import S, acos, atan2, cos, log, oo, pi, sqrt

from ...core.results.derivation import Derivation
from ...core.symbolic.average import average
from ...core.symbolic.symbols import R, alpha, q, q_hat, t, theta
from ...saddle.system import Saddle, Sheet
from ..notation import AGREEMENT, G_E, G_S, PHI, SIGN, Q, R_hat, V, V_hat, W, omega
from ..parts.channels import Likelihood
from ..parts.priors import Prior
from ..terms import energetic
from ..terms.energetic import Z, over_labels
from ..terms.entropic import Entropic, fixed_norm, is_gaussian, is_symmetric, keep_on_the_sphere
from .recipe import (
    Calculation,
    Formulas,
    drives,
    limit_sheet,
    named_terms,
    numerical,
    of_the_prior,
    printed,
    state_equations,
    teacher_sheet,
    uncancelled,
    with_weights_as,
)
from .stationary import stationary

c, GAP = sympy.symbols("c delta", positive=True)  # the size of the cosine of the angle, and one minus that


def derive(prior: Prior, channel: Likelihood) -> Calculation:
    d, power, chance = Derivation("annealed"), prior._power, channel._chance[1]
    scale_free = chance.steps and [at for at, _ in chance.jumps] == [0]
    spherical = prior.spherical or (is_gaussian(prior) and scale_free)  # then the prior alone sets the length
    fixed = spherical or fixed_norm(prior)
    length = power if fixed else Q
    weights = Entropic(d, prior, {q_hat: S.Zero} | ({V_hat: S.Zero} if fixed and not spherical else {}))
    d.say(
        r"Average the volume $Z = \int dP(\mathbf{w}) \prod_\mu P(y^\mu | z^\mu)$ over the examples. What remains "
        r"depends on a student's overlap $R$ with the teacher, which a multiplier $\hat R$ enforces."
        + (r" Another, $\hat V$, keeps the student on the sphere." if spherical else "")
        + ("" if fixed else r" It also depends on its squared length $Q$, with the multiplier $\hat V$.")
    )
    weights.introduce()
    d.define("The weights give the entropic term", G_S, weights.term)
    cosine = R / sqrt(power * length)
    d.define("The student meets the teacher at the angle", theta, acos(cosine))
    # A student of another length than the teacher's may do best by pointing away from it.
    mirrored = fixed or len(channel._decision.jumps) < 2 or (is_symmetric(prior) and channel._even)
    log_weight = _wedge(d, channel) if scale_free else _general(d, channel, power, length, signed=not mirrored)
    d.define("The examples are independent, so the energetic term is", G_E, log(AGREEMENT))
    coupling = (-R * R_hat + length * V_hat / 2).xreplace(weights.hats)
    text = r"Together they give $\ln\langle Z\rangle/n$,"
    potential = d.lemma("replica.decoupling", text, PHI, coupling + G_S + alpha * G_E)

    named, order, hats = named_terms(d), *(([R], [R_hat]) if fixed else ([R, Q], [R_hat, V_hat]))
    found = stationary(potential, named, hats, order) | stationary(potential, named, order, hats)
    equations = state_equations(d, "It is stationary where", found)
    multiplier = keep_on_the_sphere(d, R_hat**2) if spherical else {}
    formulas = {"overlap": cos(d.definitions[theta]), **energetic.errors(channel, power, channel._decision, length)}
    formulas |= {"potential": potential, "entropy": potential + weights.surprise - alpha * log_weight / AGREEMENT}

    def saddle(formulas: Formulas) -> Saddle:
        also = []
        if spherical:
            formulas, allowed = with_weights_as(d, formulas, potential, log(V) / 2)
            also.append(allowed)
        forms = {acos(cosine): atan2(sqrt(power * (V + W)), R, evaluate=False), 1 - c: (V + W) / length / (1 + c)}

        def teacher() -> Sheet:
            weight = energetic.mean_over_labels(channel, lambda p: p**2, power)
            log_weight = energetic.mean_over_labels(channel, lambda p: p * energetic.times_log(p), power)
            gain = alpha * log(weight)
            return teacher_sheet(prior, channel, gain - prior._entropy, gain - alpha * log_weight / weight)

        def limit() -> Sheet:
            return limit_sheet(prior, channel) if channel.deterministic else teacher_sheet(prior, channel, -oo, -oo)

        return Saddle(
            drives=numerical(d, drives(equations, *hats)),
            stages=(
                multiplier,
                numerical(d, {x: equations[x] for x in order} | {q: weights.shared, V: weights.variance}),
                numerical(d, weights.across),
                *(numerical(d, uncancelled(d, forms, name)) for name in (theta, SIGN, c, GAP, AGREEMENT)),
            ),
            observables=numerical(d, formulas),
            printed=printed(d, {**equations, **multiplier}, *also),
            signed=(V_hat,),
            maximum=not fixed,
            spread=V,
            mirrored=mirrored,
            perfect=teacher if prior.discrete and chance.jumps else None,
            cusp=bool(chance.jumps),
            limit=limit if (scale_free and energetic.flip_rate(channel) is not None) or channel.deterministic else None,
            **of_the_prior(prior),
        )

    return Calculation(d, formulas, saddle)


def _wedge(d: Derivation, channel: Likelihood) -> sympy.Expr:
    """Define P_0 for a channel that sees only the sign, and return P_0 <ln P>."""

    def paired(function: sympy.FunctionClass) -> sympy.Expr:
        total = S.Zero
        for left, right in ((piece.expr for piece in side.parts) for side in channel._chance.values()):
            same, other = (
                left * function(left) + right * function(right),
                left * function(right) + right * function(left),
            )
            total += (same * (1 - theta / pi) + other * theta / pi) / 2
        return sympy.expand(total)

    text = r"The two fields differ in sign with the chance $\theta/\pi$, so one example has the mean weight"
    d.define(text, AGREEMENT, channel._chance[1].where(paired(lambda p: p)), "replica.decoupling")
    return paired(energetic.times_log)


def _general(d: Derivation, channel: Likelihood, power: sympy.Expr, length: sympy.Expr, signed: bool) -> sympy.Expr:
    """Define P_0 for any channel, and return P_0 <ln P>. Unless `signed`, the overlap is not negative."""
    energetic.introduce(d, channel, power, 3 if length == Q else 2)
    sign = d.define("The overlap may have either sign,", SIGN, sympy.sign(R)) if signed else S.One
    d.define("Split the two fields into a common part, of share", c, sign * R / sqrt(power * length))
    d.define("and parts of their own, of share", GAP, 1 - c)
    teacher, student = (sqrt(power * c) * t, power * GAP), (sign * sqrt(length * c) * t, length * GAP)
    agreement = over_labels(channel, Z(*teacher) * Z(*student))
    d.define("One example has the mean weight", AGREEMENT, agreement, "replica.decoupling")
    at_student = dict(zip((omega, V), student, strict=True))
    logs = {
        y: energetic.of_the_chance(channel, y, energetic.times_log, power).smoothed(0, omega, V).xreplace(at_student)
        for y in channel._labels
    }
    log_weight = sympy.Add(*(n * energetic.for_label(Z(*teacher), y) * logs[y] for y, n in channel._labels.items()))
    return average(log_weight, t)
