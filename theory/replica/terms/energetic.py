"""The energetic side of every ensemble: one example, and what an ensemble needs to know of its label."""

from collections.abc import Callable
from typing import Protocol

import sympy
from sympy import S, sqrt

from ...core import Derivation, Floored, R, average, q, t, z
from ..notation import DELTA, V, omega, r
from ..parts.pieces import Pieces

Errors = dict[str, sympy.Expr]  # by the name of the result


class Channel(Protocol):
    """The labels of one teacher. An integrand is written once, for a general label y."""

    power: sympy.Expr  # the variance of the teacher's field
    deterministic: bool  # whether the field fixes the label

    @property
    def cusp(self) -> bool:
        """Whether the likelihood jumps."""

    def smoothed(self, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        """Z(y, mean, variance), the chance of y for a Gaussian field, differentiated `order` times in the mean."""

    def over_labels(self, integrand: sympy.Expr) -> sympy.Expr:
        """The sum or the integral over y."""

    def describe(self, d: Derivation, text: str) -> None:
        """State the likelihood."""

    def introduce(self, d: Derivation, orders: int) -> None:
        """Define so many of Z and its derivatives."""

    def closed(self, d: Derivation, term: sympy.Expr) -> sympy.Expr:
        """The energetic term with its averages taken, where they have a closed form."""

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        """The mean over the teacher's field of the sum over labels of `function(chance of the label)`."""

    def noise_floor(self) -> sympy.Expr:
        """The test error of the teacher itself."""

    def errors(self, length: sympy.Expr) -> Errors:
        """Those of a student at the angle theta, who answers as the teacher would. Its field has this variance."""

    def vote_errors(self) -> Errors:
        """Those of the vote of the posterior, whose fields scatter with the variance V about a mean of variance q."""

    def undecided_errors(self) -> Errors:
        """Those of the vote at q = 0, if `vote_errors` has no value there."""


def over_examples(channel: Channel, integrand: sympy.Expr) -> sympy.Expr:
    """The mean over the part t of the field that the students share, of the sum over labels."""
    return average(channel.over_labels(integrand), t)


def introduce_teacher(d: Derivation, channel: Channel) -> sympy.Expr:
    """Return the chance of the teacher's label given t, for students who need not match the teacher."""
    text = r"Given the students' common field $\sqrt{q}\,t$, the teacher's has mean $r t$ and variance $\Delta$:"
    d.abbreviate(text, r, R / sqrt(q))
    d.abbreviate(text, DELTA, channel.power - R**2 / q)
    return channel.smoothed(0, r * t, DELTA)


def at_the_teacher(pieces: Pieces, power: sympy.Expr, order: int = 0) -> sympy.Expr:
    """The mean of a function of the teacher's field, or of its derivative of this order."""
    return pieces.for_variance(power).smoothed(order, omega, V).subs({omega: 0, V: power})


def times_log(chance: sympy.Expr) -> sympy.Expr:
    """P ln P, which vanishes with P."""
    return S.Zero if chance == 0 else chance * sympy.log(Floored(chance) if chance.has(z) else chance)
