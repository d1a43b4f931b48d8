"""The annealed approximation: the posterior weight is averaged before its logarithm is taken."""

import sympy
from sympy import S, acos, atan2, cos, log, oo, pi, sin, sqrt

from ..core.average import average
from ..core.derivation import Derivation
from ..core.symbols import R, alpha, q, q_hat, t, theta
from . import energetic
from .blocks import Q, R_hat, V, V_hat, W, omega
from .calculation import G_E, G_S, PHI, Calculation, limit_sheet, numerical, scales, state_equations, teacher_sheet
from .channels import Likelihood
from .energetic import Z1, Z2, Z, over_labels
from .entropic import Entropic, fixed_norm, is_gaussian
from .priors import Prior
from .saddle import Saddle, Sheet
from .thermal import sphere_multiplier

AGREEMENT = sympy.Symbol("P_0", positive=True)
c, GAP = sympy.symbols("c delta", positive=True)  # the cosine of the angle, and one minus that


def derive(prior: Prior, channel: Likelihood) -> Calculation:
    d, power, chance = Derivation(), prior._power, channel._chance[1]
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
    d.define("The student meets the teacher at the angle", theta, acos(R / sqrt(power * length)))
    agreement, slopes, log_weight = (_wedge if scale_free else _general)(d, channel, power, length)
    d.define("The examples are independent, so the energetic term is", G_E, log(AGREEMENT))
    coupling = (-R * R_hat + length * V_hat / 2).xreplace(weights.hats)
    potential = d.step(r"Together they give $\ln\langle Z\rangle/n$,", PHI, coupling + G_S + alpha * G_E)

    drives = {R_hat: slopes[R] / AGREEMENT} | ({} if fixed else {V_hat: -2 * slopes[Q] / AGREEMENT})
    order = weights.order_parameters
    multiplier = {V_hat: sphere_multiplier(S.Zero)} if spherical else {}
    equations = {R: order[R]} | ({} if fixed else {Q: order[q] + order[V]})
    equations |= {hat: alpha * drive for hat, drive in drives.items()} | multiplier
    state_equations(d, "It is stationary where", equations, "replica.stationarity")
    counted = weights.surprise - alpha * log_weight / AGREEMENT
    formulas = {"overlap": R / sqrt(power * length), **energetic.errors(channel, power, channel._decision, length)}
    formulas |= {"potential": potential, "entropy": potential + counted}

    def saddle() -> Saddle:
        value = (log(V) / 2 if spherical else coupling + weights.term) + alpha * log(AGREEMENT)
        cosine = R / sqrt(power * length)
        geometry = {
            theta: atan2(sqrt(power * (V + W)), R, evaluate=False),
            c: cosine,
            GAP: (V + W) / length / (1 + cosine),
        }

        def teacher() -> Sheet:
            weight = energetic.mean_over_labels(channel, lambda p: p**2, power)
            log_weight = energetic.mean_over_labels(channel, lambda p: p * energetic.times_log(p), power)
            gain = alpha * log(weight)
            return teacher_sheet(prior, channel, gain - prior._entropy, gain - alpha * log_weight / weight)

        def limit() -> Sheet:
            return limit_sheet(prior, channel) if channel.deterministic else teacher_sheet(prior, channel, -oo, -oo)

        return Saddle(
            drives=numerical(d, drives),
            stages=(
                multiplier,
                *(numerical(d, s) for s in weights.stages),
                {Q: q + V},
                geometry,
                numerical(d, {AGREEMENT: agreement}),
            ),
            observables=numerical(d, formulas | {"potential": value, "entropy": value + counted}),
            signed=(V_hat,),
            maximum=not fixed,
            spread=V,
            at_zero={W: S.Zero},
            perfect=teacher if prior.discrete and chance.jumps else None,
            cusp=bool(chance.jumps),
            limit=limit if (scale_free and energetic.flip_rate(channel) is not None) or channel.deterministic else None,
            **scales(prior),
        )

    return Calculation(d, formulas, saddle)


Terms = tuple[sympy.Expr, dict[sympy.Symbol, sympy.Expr], sympy.Expr]  # P_0, its slopes, and P_0 <ln P>


def _wedge(d: Derivation, channel: Likelihood, power: sympy.Expr, length: sympy.Expr) -> Terms:
    """A channel that sees only the sign: the two signs differ with the chance theta/pi."""

    def paired(function: sympy.FunctionClass) -> sympy.Expr:
        total = S.Zero
        for left, right in ((piece.expr for piece in side.parts) for side in channel._chance.values()):
            same, other = (
                left * function(left) + right * function(right),
                left * function(right) + right * function(left),
            )
            total += (same * (1 - theta / pi) + other * theta / pi) / 2
        return sympy.expand(total)

    agreement = paired(lambda p: p)
    d.define(
        "The two fields differ in sign on a wedge, so one example has the mean weight",
        AGREEMENT,
        agreement,
        "hebb.angle_law",
    )
    turning = agreement.diff(theta) / -sin(theta)  # the derivative in cos(theta)
    slopes = {R: turning / sqrt(power * length), Q: -turning * cos(theta) / (2 * length)}
    return agreement, slopes, paired(energetic.times_log)


def _general(d: Derivation, channel: Likelihood, power: sympy.Expr, length: sympy.Expr) -> Terms:
    energetic.introduce(d, channel, 3 if length == Q else 2)
    d.define("Split the two fields into a common part, of share", c, R / sqrt(power * length))
    d.define("and parts of their own, of share", GAP, 1 - c)
    teacher, student = ((sqrt(size * c) * t, size * GAP) for size in (power, length))
    agreement = over_labels(channel, Z(*teacher) * Z(*student))
    d.define("One example has the mean weight", AGREEMENT, agreement)
    # Price's theorem: a covariance acts as one derivative on each field.
    slopes = {
        R: over_labels(channel, Z1(*teacher) * Z1(*student)),
        Q: over_labels(channel, Z(*teacher) * Z2(*student) / 2),
    }
    at_student = dict(zip((omega, V), student, strict=True))
    logs = {
        y: channel._chance[y].map(energetic.times_log).smoothed(0, omega, V).xreplace(at_student)
        for y in channel._labels
    }
    log_weight = sympy.Add(*(n * energetic.for_label(Z(*teacher), y) * logs[y] for y, n in channel._labels.items()))
    return agreement, slopes, average(log_weight, t)
