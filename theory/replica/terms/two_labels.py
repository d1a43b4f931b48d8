"""Labels +1 and -1: the channel whose sum over labels has two terms."""

import functools
import math
from collections.abc import Callable

import numpy as np
import sympy
from sympy import Piecewise, S, cos, sin, sqrt

from ...core import Average, Derivation, Floored, H, Label, margin, q, t, theta, z
from ...saddle.system import vanishes
from ..notation import Block, V, block, chi, omega
from ..parts.channels import Likelihood, Sign, chance_of, decision_of
from ..parts.losses import Convex, pieces_and_slope
from ..parts.narrow import MAX_POWER
from ..parts.pieces import Pieces, needs_search
from ..parts.stand_ins import stood_in, typical
from .disagreement import disagreement, vote
from .energetic import Errors, at_the_teacher
from .proximal import envelope

_CHANCE = r"For a Gaussian field of mean $\omega$ and variance $V$, the chance of the label ${:+d}$ "
_ORDERS = ("is", r"has in $\omega$ the derivative", r"has in $\omega$ the second derivative")
_ENVELOPE = (
    r"As $\beta \to \infty$ an example settles at the margin $x = \operatorname{prox}(\omega, \chi)$ that minimises "
    r"its loss plus $(x - \omega)^2/(2\chi)$; minus that least value, with its derivatives in $\omega$, is"
)
_POSITIVE = Label("P(+1|z)", r"P(+1 \mid z)")
RARE = 1 / 64


class TwoLabels:
    """A `Channel`, in whose integrands the label +1 stands for the general one."""

    def __init__(self, channel: Likelihood, power: sympy.Expr) -> None:
        self._likelihood, self.power, self.deterministic = channel.likelihood, power, channel.deterministic
        positive, self.decision = chance_of(channel), decision_of(channel)
        self.chance = {1: positive, -1: positive.complement()}
        # The labels to sum over, each with the number that it stands for.
        self.labels = {1: 2} if positive.mirrors(self.chance[-1]) else {1: 1, -1: 1}

    @functools.cached_property
    def cusp(self) -> bool:
        return bool(self.chance[1].jumps)

    def smoothed(self, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block("Z", 1, order)(mean, variance)

    def over_labels(self, integrand: sympy.Expr) -> sympy.Expr:
        return sympy.Add(*(count * for_label(integrand, y) for y, count in self.labels.items()))

    def describe(self, d: Derivation, text: str) -> None:
        steps = self.chance[1].steps and not self.chance[1].conditions
        d.state(text, _POSITIVE, _with_steps(self.chance[1]) if steps else self._likelihood)

    def introduce(self, d: Derivation, orders: int) -> None:
        if self.power.is_number and self.power > MAX_POWER and needs_search(self._likelihood, self.chance[1]):
            raise ValueError(
                f"this likelihood needs weights of mean square at most {MAX_POWER:.0e}; rescale them, and z"
            )
        for y in self.labels:
            chance, size = self.chance[y], self.rarity[y]
            for order in range(orders):
                value = chance.for_variance(self.power).smoothed(order, omega, V)
                if order == 0 and (size != 1 or not (chance.steps or isinstance(value, H))):
                    value = Floored(value, size)
                text = _CHANCE.format(y) + _ORDERS[order]
                d.abbreviate(text, block("Z", y, order)(omega, V), chance.where(value))

    @functools.cached_property
    def rarity(self) -> dict[int, sympy.Expr]:
        """About the chance of a rare label, and else one. A floor under its chances must be lower by that factor."""
        found = dict.fromkeys(self.labels, S.One)
        for y in self.labels if len(self.labels) > 1 else ():
            chance = at_the_teacher(self.chance[y], self.power)
            with np.errstate(all="ignore"):
                if not chance.free_symbols and (size := typical(chance)) < RARE:
                    found[y] = sympy.Integer(2) ** math.floor(math.log2(max(size, 1e-280)))
        return found

    def of_the_chance(self, y: int, function: Callable[[sympy.Expr], sympy.Expr]) -> Pieces:
        """A function of the chance of one label, with floors that suit that label."""
        chance = self.chance[y].for_variance(self.power)
        return chance.map(lambda p: function(p).replace(Floored, lambda x: Floored(x, self.rarity[y])))

    def closed(self, d: Derivation, term: sympy.Expr) -> sympy.Expr:
        return term

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        if self.chance[1].steps:  # summed first, so that masses which add up to one do so exactly
            total = self.chance[1].map(lambda p: function(p) + function(1 - p)).merged()
            return total.where(at_the_teacher(total, self.power))
        means = (n * at_the_teacher(self.of_the_chance(y, function), self.power) for y, n in self.labels.items())
        return sympy.Add(*means)

    def noise_floor(self) -> sympy.Expr:
        if self.deterministic:
            return S.Zero
        lesser = Piecewise((1 - self._likelihood, self.chance[1].at(z) > S.Half), (self._likelihood, True))
        return at_the_teacher(Pieces.of(lesser, z), self.power)

    @property
    def even(self) -> bool:
        """Whether the sign of the field says nothing about the label."""
        return self.chance[1].mirrors(self.chance[1])

    @property
    def flip_rate(self) -> sympy.Expr | None:
        """The chance of the less likely label, if it is the same for every field."""
        levels = {piece.expr for piece in self.chance[1].parts}
        flips = self.chance[1].steps and len(levels) == 2 and sympy.expand(sum(levels)) == 1
        return sympy.Min(*levels) if flips else None

    def errors(self, length: sympy.Expr) -> Errors:
        # Which label is the likelier does not matter where the student's answers turn over with it.
        either_way = self.flip_rate is not None or len(self.decision.jumps) == len(self.chance[1].parts) == 1
        return self._of_one(self.decision, length, self.chance[1] if either_way else self.decision)

    def fit_errors(self) -> Errors:
        return self._of_one(decision_of(Sign()), S.One, self.decision)

    def vote_errors(self) -> Errors:
        return self._of_many(sqrt(q) * t) if len(self.decision.jumps) > 1 else self.errors(q)

    def undecided_errors(self) -> Errors:
        off_centre = len(self.decision.jumps) == 1 and self.decision.jumps[0][0] != 0
        return {name: x.xreplace({V: self.power}) for name, x in self._of_many(S.Zero).items()} if off_centre else {}

    def _of_one(self, student: Pieces, length: sympy.Expr, rests_on: Pieces) -> Errors:
        """The errors of a student who applies the 0/1 function `student` to its own field."""
        epsilon = rests_on.where(disagreement(self.decision, self.power, student, length))
        teacher = sqrt(self.power) * cos(theta) * t, self.power * sin(theta) ** 2
        return self._with_test_error(epsilon, student.at(sqrt(length) * t), *teacher)

    def _of_many(self, field: sympy.Expr) -> Errors:
        yes, no, kinks = vote(self.decision, field)
        epsilon = self.decision.where(Average(sympy.Min(yes, no, evaluate=False) * kinks, t))
        return self._with_test_error(epsilon, sympy.Heaviside(yes - no), field, V, kinks)

    def _with_test_error(
        self, epsilon: sympy.Expr, says_yes: sympy.Expr, mean: sympy.Expr, variance: sympy.Expr, kinks: sympy.Expr = 1
    ) -> Errors:
        """Add the chance of missing a fresh label. Given t, the teacher's field has this mean and variance."""
        if (rate := self.flip_rate) is not None:
            return {"epsilon": epsilon, "test_error": rate + (1 - 2 * rate) * epsilon}
        chances = (chance.for_variance(self.power).smoothed(0, omega, V) for chance in self.chance.values())
        yes, no = (chance.xreplace({omega: mean, V: variance}) for chance in chances)
        missed = says_yes * no + (1 - says_yes) * yes
        return {"epsilon": epsilon, "test_error": self.decision.where(Average(missed * kinks, t))}

    def introduce_loss(self, d: Derivation, loss: Convex) -> Callable[[sympy.Expr, sympy.Expr], sympy.Expr]:
        pieces, _ = pieces_and_slope(loss)
        for y in self.labels:
            for k, value in enumerate(envelope(loss)):
                signed = pieces.where(y**k * value.xreplace({omega: y * omega}))
                d.define(_ENVELOPE, block("M", y, k)(omega, chi), signed, "replica.zero_temperature")
        return block("M", 1)

    def never_bounds(self, loss: Convex) -> bool:
        _, slope = pieces_and_slope(loss)
        _, slopes = slope.samples()
        monotone = not (slopes.max() > 0 > slopes.min())
        curved = any(piece.expr.has(margin) for piece in slope.parts) or slope.jumps
        separable = self.deterministic and [at for at, _ in self.decision.jumps] == [0]
        return monotone and (separable or not curved)

    def uncorrelated(self) -> bool:
        return vanishes(stood_in(self.correlation))

    @property
    def correlation(self) -> sympy.Expr:
        """That of the label with the teacher's field, but for a positive factor."""
        return at_the_teacher(self.chance[1], self.power, order=1)


def _with_steps(chance: Pieces) -> sympy.Expr:
    """A function that is constant between its jumps, by step functions."""
    return chance.parts[0].expr + sympy.Add(*(size * sympy.Heaviside(z - at) for at, size in chance.jumps))


def for_label(expr: sympy.Expr, y: int) -> sympy.Expr:
    """An expression written for the label +1, for the label y."""
    return expr.replace(lambda e: isinstance(e, Block) and e.label == 1, lambda e: block(e.letter, y, e.order)(*e.args))
