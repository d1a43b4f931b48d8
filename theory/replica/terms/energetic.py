"""The energetic side of every ensemble: one example, its label, and the chance of getting it wrong."""

import functools
import itertools
import math
from typing import Any

import numpy as np
import sympy
from sympy import Integral, Piecewise, S, cos, exp, pi, sin, sqrt

from ...core.arithmetic.protocol import Arithmetic
from ...core.results.derivation import Derivation
from ...core.symbolic.average import Average, average
from ...core.symbolic.functions import Floored, H, Special
from ...core.symbolic.root import Root
from ...core.symbolic.symbols import t, theta, z
from ..notation import V, block, for_label, omega
from ..parts.channels import Likelihood
from ..parts.narrow import MAX_POWER
from ..parts.pieces import Pieces, needs_search
from ..parts.stand_ins import typical

Z, Z1, Z2 = (block("Z", 1, order) for order in range(3))
_PRIMES = ("", "Its derivative in $\\omega$ acts on the Gaussian kernel.", "So does the next.")
_RARE = 1 / 64


def introduce(d: Derivation, channel: Likelihood, power: sympy.Expr, orders: int) -> None:
    """Define the chance of each label when the field is known up to Gaussian noise, and its derivatives."""
    if power.is_number and power > MAX_POWER and needs_search(channel.likelihood, channel._chance[1]):
        raise ValueError(f"this likelihood needs weights of mean square at most {MAX_POWER:.0e}; rescale them, and z")
    if channel._decision.conditions:
        holds = ", ".join(f"${sympy.latex(condition)}$" for condition in channel._decision.conditions)
        d.say(f"The pieces of the likelihood, and the likelier label, are taken as they are for {holds}.")
    for y in channel._labels:
        sign, size = "+" if y > 0 else "-", rarity(channel, y, power)
        for order in range(orders):
            value = channel._chance[y].for_variance(power).smoothed(order, omega, V)
            if order == 0 and (size != 1 or not (channel._chance[y].steps or isinstance(value, H))):
                value = Floored(value, size)
            opening = (
                rf"If the teacher's field is Gaussian with mean $\omega$ and variance $V$, $y = {sign}1$ has the chance"
            )
            d.define(_PRIMES[order] or opening, block("Z", y, order)(omega, V), channel._chance[y].where(value))
    if len(channel._labels) == 1:
        d.say("The other label mirrors this one, so a sum over labels is a factor 2.")


@functools.lru_cache(maxsize=64)
def rarity(channel: Likelihood, y: int, power: sympy.Expr) -> sympy.Expr:
    """About the chance of a rare label, and else one. A floor under its chances must be lower by that factor."""
    if len(channel._labels) == 1 or (chance := at_the_teacher(channel._chance[y], power)).free_symbols:
        return S.One
    with np.errstate(all="ignore"):
        size = typical(chance)
    return sympy.Integer(2) ** math.floor(math.log2(max(size, 1e-280))) if size < _RARE else S.One


def over_labels(channel: Likelihood, integrand: sympy.Expr) -> sympy.Expr:
    """The sum over labels and the average over t, of an integrand written for the label +1."""
    return average(sympy.Add(*(count * for_label(integrand, y) for y, count in channel._labels.items())), t)


def at_the_teacher(pieces: Pieces, power: sympy.Expr, order: int = 0) -> sympy.Expr:
    """The mean of a function of the teacher's field, or of its derivative of this order."""
    return pieces.for_variance(power).smoothed(order, omega, V).subs({omega: 0, V: power})


def mean_over_labels(channel: Likelihood, function: Any, power: sympy.Expr) -> sympy.Expr:
    """The mean over the teacher's field of the sum over labels of `function(chance of the label)`."""
    if channel._chance[1].steps:  # summed first, so that masses which add up to one do so exactly
        total = channel._chance[1].map(lambda p: function(p) + function(1 - p)).merged()
        return total.where(at_the_teacher(total, power))
    means = (n * at_the_teacher(of_the_chance(channel, y, function, power), power) for y, n in channel._labels.items())
    return sympy.Add(*means)


def of_the_chance(channel: Likelihood, y: int, function: Any, power: sympy.Expr) -> Pieces:
    """A function of the chance of one label, with floors that suit that label."""
    size = rarity(channel, y, power)
    return (
        channel._chance[y].for_variance(power).map(lambda p: function(p).replace(Floored, lambda x: Floored(x, size)))
    )


def times_log(chance: sympy.Expr) -> sympy.Expr:
    """P ln P, which vanishes with P."""
    return S.Zero if chance == 0 else chance * sympy.log(Floored(chance) if chance.has(z) else chance)


def noise_floor(channel: Likelihood, power: sympy.Expr) -> sympy.Expr:
    """The test error of the teacher itself."""
    lesser = Piecewise((1 - channel.likelihood, channel._chance[1].at(z) > S.Half), (channel.likelihood, True))
    return at_the_teacher(Pieces.of(lesser, z), power)


def disagreement(teacher: Pieces, power: sympy.Expr, student: Pieces, length: sympy.Expr) -> sympy.Expr:
    """The chance that two 0/1 functions differ, on Gaussian fields of these variances at the angle theta.

    It is that chance at the angle 0, plus the integral of its derivative, to which only the jumps contribute.
    """
    if all(at == 0 for at, _ in teacher.jumps + student.jumps):
        length = power
    aligned = sympy.Abs(teacher.at(sqrt(power) * t) - student.at(sqrt(length) * t))
    if length == power:
        aligned = at_the_teacher(Pieces.of(aligned.subs(t, z), z), S.One)
    u, rate = sympy.Symbol("u", positive=True), S.Zero
    for a, first in teacher.jumps:
        for b, second in student.jumps:
            x, y = a / sqrt(power), b / sqrt(length)
            rate += first * second * exp(-((x - y) ** 2) / (2 * sin(u) ** 2) - x * y / (1 + cos(u)))
    return Average(aligned, t) + (Integral(rate, (u, 0, theta)) if rate.has(u) else rate * theta) / pi


def _missed(
    channel: Likelihood, power: sympy.Expr, says_yes: sympy.Expr, field: sympy.Expr, noise: sympy.Expr
) -> sympy.Expr:
    """The chance of missing a fresh label, if the teacher's field has the mean `field` and the variance `noise`."""
    chances = (channel._chance[y].for_variance(power) for y in (1, -1))
    yes, no = (chance.smoothed(0, omega, V).xreplace({omega: field, V: noise}) for chance in chances)
    return says_yes * no + (1 - says_yes) * yes


def flip_rate(channel: Likelihood) -> sympy.Expr | None:
    """The chance of the less likely label, if it is the same for every field."""
    levels = {piece.expr for piece in channel._chance[1].parts}
    if not channel._chance[1].steps or len(levels) != 2 or sympy.expand(sum(levels)) != 1:
        return None
    return sympy.Min(*levels)


def errors(channel: Likelihood, power: sympy.Expr, student: Pieces, length: sympy.Expr) -> dict[str, sympy.Expr]:
    """The overlap and both errors of a student who applies the 0/1 function `student` to its own field."""
    decision = channel._decision
    epsilon = disagreement(decision, power, student, length)
    rate = flip_rate(channel)
    # Which label is the likelier does not matter where the student's answers turn over with it.
    either_way = student is decision and (rate is not None or len(decision.jumps) == len(channel._chance[1].parts) == 1)
    epsilon = (channel._chance[1] if either_way else decision).where(epsilon)
    if rate is not None:
        return {"epsilon": epsilon, "test_error": rate + (1 - 2 * rate) * epsilon}
    missed = _missed(
        channel, power, student.at(sqrt(length) * t), sqrt(power) * cos(theta) * t, power * sin(theta) ** 2
    )
    return {"epsilon": epsilon, "test_error": decision.where(Average(missed, t))}


class Kink(Special):
    """The constant one. As a factor, it tells quadrature of a kink where its argument vanishes."""

    nargs = 1

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return None if t in x.free_symbols else S.One

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        return [(self.args[0], S.Zero)]

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return S.Zero

    def _as_plain(self) -> sympy.Expr:
        return S.One

    @staticmethod
    def _numeric(arithmetic: Arithmetic, x: Any) -> Any:
        return np.full(np.shape(x), arithmetic.number(1), dtype=arithmetic.dtype)


def vote_errors(channel: Likelihood, power: sympy.Expr, known: sympy.Expr) -> dict[str, sympy.Expr]:
    """The errors of the posterior's vote when the likelier label changes at several fields.

    The students' fields scatter with variance V about a mean of variance `known`.
    """
    decision, field = channel._decision, sqrt(known) * t
    yes, no = (side.smoothed(0, omega, V) for side in (decision, decision.complement()))
    edges = [at for at, _ in decision.jumps]
    reach = 20 * sqrt(V)
    middles = [edges[0] - reach, *((a + b) / 2 for a, b in itertools.pairwise(edges)), edges[-1] + reach]
    kinks = S.One
    for low, high in itertools.pairwise(middles):  # the vote changes sides at most once near each jump
        changes = (yes - no).subs(omega, low) * (yes - no).subs(omega, high) < 0
        kinks *= Kink(field - Piecewise((Root(yes - no, omega, low, high), changes), (10**20, True)))
    yes, no = yes.subs(omega, field), no.subs(omega, field)
    epsilon = decision.where(Average(sympy.Min(yes, no, evaluate=False) * kinks, t))
    rate = flip_rate(channel)
    if rate is not None:
        return {"epsilon": epsilon, "test_error": rate + (1 - 2 * rate) * epsilon}
    missed = _missed(channel, power, sympy.Heaviside(yes - no), field, V)
    return {"epsilon": epsilon, "test_error": decision.where(Average(missed * kinks, t))}
