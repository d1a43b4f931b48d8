"""Finitely many labels: the channel whose sum over labels has one term for each, and two for labels +1 and -1."""

import copy
import functools
import itertools
import math
from collections.abc import Callable, Mapping

import numpy as np
import sympy
from sympy import Piecewise, S, cos, oo, sin, sqrt

from ...core import Average, Derivation, Floored, H, Label, q, t, theta, z
from ...saddle.system import vanishes
from ..notation import LABEL, Block, Tag, V, block, omega
from ..parts.breakpoints import Piece
from ..parts.channels import Labels, answers_of, chances_of, decision_of, table_of
from ..parts.narrow import MAX_POWER
from ..parts.pieces import Pieces, needs_search
from ..parts.stand_ins import stood_in, typical
from .disagreement import disagreement, kinks, misses
from .energetic import Errors, at_the_teacher

_CHANCE = r"For a Gaussian field of mean $\omega$ and variance $V$, the chance of {} "
_ORDERS = ("is", r"has in $\omega$ the derivative", r"has in $\omega$ the second derivative")
RARE = 1 / 64
ByLabel = Mapping[sympy.Expr, Pieces]
_NEVER = Pieces.of(S.Zero, z)


class FiniteLabels:
    """A `Channel`, in whose integrands the tag 1 stands for the general label, and `LABEL` for its value."""

    def __init__(self, channel: Labels, power: sympy.Expr) -> None:
        self._given, self.power, self.deterministic = channel.chances, power, channel.deterministic
        self.chance, self.table = chances_of(channel), table_of(channel)
        self.decision, self.answers = decision_of(channel), answers_of(channel)
        self.signs = set(self.chance) == {1, -1}
        self.tags: dict[sympy.Expr, Tag] = {y: int(y) if self.signs else self._written(y) for y in self.chance}
        # The labels to sum over, each with the number that it stands for.
        self.labels = self._merged()

    def _merged(self, *others: ByLabel) -> dict[sympy.Expr, int]:
        """One label stands for another too, if reversing the field turns the one into the other."""
        found, waiting = {}, list(self.chance)
        while waiting:
            y = waiting.pop(0)
            twins = [x for x in waiting if all(f[y].mirrors(f[x]) for f in (self.chance, *others))][:1]
            found[y], waiting = 1 + len(twins), [x for x in waiting if x not in twins]
        return found

    def beside(self, functions: ByLabel) -> "FiniteLabels":
        """The same channel, for integrands that also hold these functions of a student's field."""
        found = copy.copy(self)
        found.labels = self._merged(functions)
        return found

    def every_label(self) -> "FiniteLabels":
        """The same channel, for integrands that have no symmetry."""
        found = copy.copy(self)
        found.labels = dict.fromkeys(self.chance, 1)
        return found

    @property
    def distinct(self) -> list[sympy.Expr]:
        """The labels that define the channel: of two, the first says all."""
        return list(self.chance)[: 1 if len(self.chance) == 2 else None]

    @functools.cached_property
    def cusp(self) -> bool:
        return any(self.chance[y].jumps for y in self.distinct)

    @property
    def steps(self) -> bool:
        return self.table.steps

    @property
    def scale_free(self) -> bool:
        """Whether only the sign of the field counts."""
        return self.steps and [piece.high for piece in self.table.parts] == [0, oo]

    def smoothed(self, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block("Z", 1, order)(mean, variance)

    def over_labels(self, integrand: sympy.Expr) -> sympy.Expr:
        return sympy.Add(*(count * self.for_label(integrand, y) for y, count in self.labels.items()))

    def for_label(self, expr: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
        """An expression written for the general label, for the label y."""

        def own(call: Block) -> sympy.Expr:
            return block(call.letter, self.tags[y], call.order)(*call.args)

        return expr.replace(lambda e: isinstance(e, Block) and e.label == 1, own).xreplace({LABEL: y})

    def _written(self, y: sympy.Expr) -> str:
        return f"{int(y):+d}" if self.signs else sympy.latex(y, fold_short_frac=True)

    def named(self, y: sympy.Expr) -> str:
        """The label in a sentence. More than two share their sentences."""
        return f"the label ${self._written(y)}$" if len(self.chance) == 2 else "each label"

    def describe(self, d: Derivation, text: str, letter: str = "P") -> None:
        for y in self.distinct:
            chance, shown = self.chance[y], self._written(y)
            name = Label(f"{letter}({shown if self.signs else y}|z)", rf"{letter}({shown} \mid z)")
            d.state(text, name, _with_steps(chance) if chance.steps and not chance.conditions else self._given[y])

    def require_within_reach(self) -> None:
        searched = (needs_search(self._given[y], self.chance[y]) for y in self.distinct)
        if self.power.is_number and self.power > MAX_POWER and any(searched):
            raise ValueError(
                f"this likelihood needs weights of mean square at most {MAX_POWER:.0e}; rescale them, and z"
            )

    def introduce(self, d: Derivation, orders: int) -> None:
        self.require_within_reach()
        pairs = [(y, order) for y in self.labels for order in range(orders)]
        for y, order in pairs if len(self.chance) == 2 else sorted(pairs, key=lambda pair: pair[1]):
            chance, size = self.chance[y], self.rarity[y]
            steps, noise = (len(self.chance) > 2 and chance.as_steps) or (chance, S.Zero)
            value = steps.for_variance(self.power).smoothed(order, omega, V).xreplace({V: V + noise})
            if order == 0 and (size != 1 or not (steps.steps or isinstance(value, H))):
                value = Floored(value, size)
            text = _CHANCE.format(self.named(y)) + _ORDERS[order]
            d.abbreviate(text, block("Z", self.tags[y], order)(omega, V), chance.where(value))

    @functools.cached_property
    def rarity(self) -> dict[sympy.Expr, sympy.Expr]:
        """About the chance of a rare label, and else one. A floor under its chances must be lower by that factor."""
        found = dict.fromkeys(self.chance, S.One)
        for y in self.chance if len(self._merged()) > 1 else ():
            chance = at_the_teacher(self.chance[y], self.power)
            with np.errstate(all="ignore"):
                if not chance.free_symbols and (size := typical(chance)) < RARE:
                    found[y] = sympy.Integer(2) ** math.floor(math.log2(max(size, 1e-280)))
        return found

    def of_the_chance(self, y: sympy.Expr, function: Callable[[sympy.Expr], sympy.Expr]) -> Pieces:
        """A function of the chance of one label, with floors that suit that label."""
        chance = self.chance[y].without_cancelling if len(self.chance) > 2 else self.chance[y]
        return chance.for_variance(self.power).map(
            lambda p: function(p).replace(Floored, lambda x: Floored(x, self.rarity[y]))
        )

    def closed(self, d: Derivation, term: sympy.Expr) -> sympy.Expr:
        return term

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        if self.steps:  # summed first, so that masses which add up to one do so exactly
            total = self.table.map(lambda chances: sympy.Add(*map(function, chances))).merged()
            return total.where(at_the_teacher(total, self.power))
        means = (n * at_the_teacher(self.of_the_chance(y, function), self.power) for y, n in self.labels.items())
        return sympy.Add(*means)

    def noise_floor(self) -> sympy.Expr:
        if self.deterministic:
            return S.Zero
        rising = list(self.chance.values())[::-1]
        cases = ((rising[p.expr].complement().at(z), True if p.high is oo else z < p.high) for p in self.decision.parts)
        return at_the_teacher(Pieces.of(Piecewise(*cases), z), self.power)

    @property
    def even(self) -> bool:
        """Whether the sign of the field says nothing about the label."""
        return all(self.chance[y].mirrors(self.chance[y]) for y in self.distinct)

    @property
    def flip_rate(self) -> sympy.Expr | None:
        """The chance that the likeliest label is changed, if the field decides neither whether nor to which."""
        if len(self.chance) > 2:
            return S.Zero if self.deterministic else None
        levels = {piece.expr[0] for piece in self.table.parts}
        flips = self.steps and len(levels) == 2 and sympy.expand(sum(levels)) == 1
        return sympy.Min(*levels) if flips else None

    def errors(self, length: sympy.Expr) -> Errors:
        # Which label is the likelier does not matter where the student's answers turn over with it.
        one_edge = len(self.decision.jumps) == len(self.table) == 1 and len(self.chance) == 2
        either_way = self.flip_rate is not None or one_edge
        return self.errors_of(self.answers, length, self.table if either_way else self.decision)

    def fit_errors(self) -> Errors:
        """Those of a student who answers with the label nearest to its field, whose variance is q."""
        labels = sorted(self._given)
        edges = [-oo, *((a + b) / 2 for a, b in itertools.pairwise(labels)), oo]
        nearest = Pieces(z, tuple(map(Piece, edges, edges[1:], labels)))
        answers = {y: nearest.indicator(y) for y in reversed(labels)}
        return self.errors_of(answers, S.One if edges[1:-1] == [0] else q, self.decision)

    def errors_of(self, answers: ByLabel, length: sympy.Expr, rests_on: Pieces) -> Errors:
        """Those of a student who gives each label where its 0/1 function of the student's own field is one."""
        labels = list({**self.answers, **answers})
        pairs = [(self.answers.get(y, _NEVER), answers.get(y, _NEVER)) for y in labels]
        # A disagreement shows in two labels.
        pairs, share = (pairs[:1], 1) if len(pairs) == 2 else (pairs, S.Half)
        epsilon = rests_on.where(share * disagreement(pairs, self.power, length))
        if self.flip_rate == 0 or (self.flip_rate is not None and len(labels) == 2):
            return self._with_flips(epsilon)
        says = [answers.get(y, _NEVER).at(sqrt(length) * t) for y in self.chance]
        says[-1] = 1 - says[0] if len(labels) == 2 else says[-1]
        teacher = sqrt(self.power) * cos(theta) * t, self.power * sin(theta) ** 2
        return {"epsilon": epsilon, "test_error": self._missed(says, *teacher)}

    def _with_flips(self, epsilon: sympy.Expr) -> Errors:
        rate = self.flip_rate
        assert rate is not None
        return {"epsilon": epsilon, "test_error": rate + (1 - 2 * rate) * epsilon}

    def _missed(
        self, says: list[sympy.Expr], mean: sympy.Expr, variance: sympy.Expr, marks: sympy.Expr = 1
    ) -> sympy.Expr:
        """The chance of missing a fresh label. Given t, the teacher's field has this mean and variance."""
        chances = (chance.for_variance(self.power).smoothed(0, omega, V) for chance in self.chance.values())
        missed = ((1 - said) * x.xreplace({omega: mean, V: variance}) for said, x in zip(says, chances, strict=True))
        return self.decision.where(Average(sympy.Add(*missed) * marks, t))

    def vote_errors(self) -> Errors:
        one_edge = len(self.chance) == 2 and len(self.decision.jumps) < 2
        return self.errors(q) if one_edge else self._of_many(sqrt(q) * t)

    def undecided_errors(self) -> Errors:
        off_centre = len(self.chance) == 2 and len(self.decision.jumps) == 1 and self.decision.jumps[0][0] != 0
        return {name: x.xreplace({V: self.power}) for name, x in self._of_many(S.Zero).items()} if off_centre else {}

    def _of_many(self, field: sympy.Expr) -> Errors:
        """The vote is the answer of most students. Of more than two labels, a noisy one is guessed by its chance."""

        def best(wrong: list[sympy.Expr], count: int) -> tuple[sympy.Expr, sympy.Expr]:
            marks = kinks(wrong, field, self.power, count)
            least = sympy.Min(*(x.xreplace({omega: field}) for x in wrong), evaluate=False)
            return Average(least * marks, t), marks

        edges, wrong = len(self.decision.jumps), misses(self.answers.values())
        # Smoothing adds no change of sign, but a third label may come between two others.
        epsilon, marks = best(wrong, edges if len(self.chance) == 2 else 2 * edges + len(self.chance))
        epsilon = self.decision.where(epsilon)
        if self.flip_rate is not None:
            return self._with_flips(epsilon)
        if len(self.chance) == 2:
            first = sympy.Heaviside((wrong[1] - wrong[0]).xreplace({omega: field}))
            return {"epsilon": epsilon, "test_error": self._missed([first, 1 - first], field, V, marks)}
        wrong = misses(chance.for_variance(self.power) for chance in self.chance.values())
        return {"epsilon": epsilon, "test_error": self.table.where(best(wrong, 2 * edges + len(wrong))[0])}

    def uncorrelated(self) -> bool:
        return all(vanishes(stood_in(x)) for x in self.correlations)

    @property
    def correlations(self) -> list[sympy.Expr]:
        """Those with the teacher's field, but for a positive factor, of the labels that heed its sign."""
        chances = (self.chance[y] for y in self.distinct)
        return [at_the_teacher(chance, self.power, order=1) for chance in chances if not chance.mirrors(chance)]


def _with_steps(chance: Pieces) -> sympy.Expr:
    """A function that is constant between its jumps, by step functions."""
    return chance.parts[0].expr + sympy.Add(*(size * sympy.Heaviside(z - at) for at, size in chance.jumps))
