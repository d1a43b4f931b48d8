"""Finitely many labels at zero temperature: the examples of a student who minimises a loss."""

from collections.abc import Mapping

import sympy
from sympy import S, exp, log, sqrt

from ...core import Derivation, q, residual, t
from ..notation import block, chi, m, omega
from ..parts.losses import Convex, floor_of, is_even
from ..parts.pieces import Pieces
from .energetic import Errors, at_the_teacher, introduce_teacher, over_examples
from .finite_labels import FiniteLabels
from .proximal import Envelope

_SETTLES = (
    r"As $\beta \to \infty$ an example settles at the {0} $x = \operatorname{{prox}}({1}, \chi)$ that minimises "
    r"its loss plus $(x - {2})^2/(2\chi)$; minus that least value, with its derivatives in $\omega$, is"
)
_WALLED = (
    r"With so steep a loss, an example settles at the {0} $x$ nearest to ${1}$ at which its loss is least. Up to a "
    r"constant, $-(x - {2})^2/(2\chi)$ is all of its energy that is left; that, with its derivatives in $\omega$, is"
)


def why_it_settles(loss: Convex, walled: bool, start: str = r"\omega", less: str = r"\omega") -> tuple[str, str]:
    """The sentence that defines the envelope of a loss, and its lemma. `start` is written `less` after a minus."""
    variable = "residual" if loss.expr.has(residual) else "margin"
    if walled:
        return _WALLED.format(variable, start, less), "regression.vanishing_penalty"
    lemma = "replica.zero_temperature" if variable == "margin" else "regression.one_example"
    return _SETTLES.format(variable, start, less), lemma


class FittedLabels:
    """The energetic term. Each label has its own envelope, as a function of the student's field."""

    def __init__(self, channel: FiniteLabels, loss: Convex, envelope: Envelope, walled: bool) -> None:
        self._loss, self._envelope, self._walled = loss, envelope, walled
        self._of_residual = loss.expr.has(residual)
        mirrored = not self._of_residual or (channel.signs and is_even(loss))
        self._channel = channel if mirrored else channel.every_label()
        self._teacher: sympy.Expr = S.NaN

    def introduce(self, d: Derivation) -> None:
        self._channel.introduce(d, 2)
        self._teacher = introduce_teacher(d, self._channel)
        written = (r"y - \omega", r"y + \omega") if self._of_residual else ()
        text, lemma = why_it_settles(self._loss, self._walled, *written)
        for y in self._channel.labels:
            x, tag = y - omega if self._of_residual else y * omega, self._channel.tags[y]
            for k, pieces in enumerate(self._envelope[:3]):
                value = pieces.where(x.diff(omega) ** k * pieces.at(x))
                d.define(text, block("M", tag, k)(omega, chi), value, lemma)

    def replicated(self) -> sympy.Expr:
        return log(over_examples(self._channel, self._teacher * exp(m * block("M", 1)(sqrt(q) * t, chi))))

    def closed(self, term: sympy.Expr) -> sympy.Expr:
        return term

    def errors(self, d: Derivation) -> Errors:
        """Those on fresh examples, and the mean loss on the given ones."""
        settled, found = self._envelope.loss.merged(), self._channel.fit_errors()
        if self._walled:
            return found | {"train_loss": settled.parts[0].expr}
        for y in self._channel.labels:
            value = settled.where(settled.at(y - omega if self._of_residual else y * omega))
            d.define("Where an example settles, its loss is", block("E", self._channel.tags[y])(omega, chi), value)
        return found | {"train_loss": over_examples(self._channel, self._teacher * block("E", 1)(sqrt(q) * t, chi))}

    def untrained(self) -> Mapping[str, sympy.Expr]:
        """The errors of weights that are nearly zero. Between two labels that are equally near they toss a coin."""
        channel = self._channel
        if channel.signs:
            return dict.fromkeys(("epsilon", "test_error"), S.Half)
        nearest = [y for y in channel.chance if abs(y) == min(map(abs, channel.chance))]

        def missed(right: Mapping[sympy.Expr, Pieces]) -> sympy.Expr:
            means = (at_the_teacher(right[y].complement(), channel.power) if y in right else S.One for y in nearest)
            return sympy.Add(*means) / len(nearest)

        return {"epsilon": missed(channel.answers), "test_error": missed(channel.chance)}

    def uncorrelated(self) -> bool:
        return self._channel.uncorrelated()

    def never_bounded(self) -> str:
        """Why, with no penalty, no number of examples gives the loss a unique finite minimum, if none does."""
        channel = self._channel
        if self._of_residual or not channel.deterministic or [at for at, _ in channel.decision.jumps] != [0]:
            return ""
        return "the data are separable" * any(end.is_infinite for end in floor_of(self._loss))
