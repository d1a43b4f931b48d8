"""Real labels at zero temperature. Given the teacher's field the residual is Gaussian, so one integral remains."""

import functools
from collections.abc import Mapping

import sympy
from sympy import S, exp, log, sqrt

from ...core import Average, Derivation, Label, Mark, R, q, t, z
from ...saddle.system import vanishes
from ..notation import Block, V, block, chi, m, omega
from ..parts.losses import Convex, floor_of
from ..parts.pieces import Pieces, s
from ..parts.stand_ins import stood_in
from .energetic import Errors, at_the_teacher
from .fitted import why_it_settles
from .proximal import Envelope
from .real_labels import RealLabels

SLOPE, OFFSET = Label("slope(f)", "b", real=True), Label("mean(f)", "c", real=True)
NOISE = Label("noise(f)", r"\Delta", positive=True)
CONSTANTS = SLOPE, OFFSET, NOISE
SCATTER = Label("variance(u)", "D", positive=True)
_LINEAR = r"The label is $bz + c$ plus a rest of the variance $\Delta$, which is uncorrelated with $z$:"
_MEANS = "For a Gaussian residual of mean ${}$ and variance $V$, "
_OF_THE_ENVELOPE = "the means of $M$, of its derivatives and of the square of its slope are"
_OF_THE_LOSS = "the mean loss where the example settles is"
M, U = block("M"), block("U")


class Residuals:
    """The energetic term. The envelope is a function of the residual that an example would have if left out."""

    def __init__(self, channel: RealLabels, loss: Convex, envelope: Envelope, walled: bool) -> None:
        self._channel, self._loss, self._envelope, self._walled = channel, loss, envelope, walled
        self.quadratic = len(envelope.value) == 1 and bool(envelope.value.parts[0].expr.is_polynomial(omega))
        # A quadratic loss sees only the first two moments of the residual.
        self.affine = channel.linear or self.quadratic
        self.slope, self.offset, self.noise = S.NaN, S.NaN, S.NaN

    @functools.cached_property
    def moments(self) -> tuple[sympy.Expr, sympy.Expr, sympy.Expr]:
        """The slope and the offset of the best linear fit to f, and the mean square of f."""
        channel = self._channel
        odd = channel.f.mirrors(channel.f.map(lambda e: -e))
        slope = S.Zero if channel.even else at_the_teacher(channel.f, channel.power, order=1)
        return channel.f.where(slope), S.Zero if odd else channel.moment(1), channel.moment(2)

    def introduce(self, d: Derivation) -> None:
        def named(name: sympy.Symbol, value: sympy.Expr) -> sympy.Expr:
            return value if self._channel.linear or value.is_Rational else d.define(_LINEAR, name, value)

        slope, offset, square = self.moments
        self.slope, self.offset = named(SLOPE, slope), named(OFFSET, offset)
        rest = S.Zero if self._channel.linear else square - self.slope**2 * self._channel.power - self.offset**2
        self.noise = named(NOISE, self._channel.noise + rest)
        text, lemma = why_it_settles(self._loss, self._walled)
        value, text = self._envelope.value, text.replace(r", with its derivatives in $\omega$,", "")
        d.define(text, M(omega, chi), value.where(value.at(omega)), lemma)
        means = {block("U", 0, k): pieces for k, pieces in enumerate(self._envelope[:3])}
        for function, pieces in (means | {block("F"): self._envelope.slope.map(lambda e: e**2)}).items():
            self._average(d, _OF_THE_ENVELOPE, function, pieces)
        if not self._channel.linear:
            f = self._channel.f.for_variance(self._channel.power)
            marks = sympy.Mul(*(Mark(z - centre, size) for centre, size in f.features))
            d.abbreviate("The label has the mean", block("f")(z), self._channel.given * marks)
        lead = "The label" if self.affine else "Given the teacher's field, the label"
        text = f"{lead} less the students' common field has the variance"
        d.abbreviate(text, SCATTER, self.scatter(self._distance, self._across))

    def _average(self, d: Derivation, what: str, function: type[Block], pieces: Pieces) -> None:
        mean = S.Zero if self.affine and self.offset == 0 else omega
        text = _MEANS.format(sympy.latex(mean)) + what
        d.abbreviations.add(name := function(mean, V, chi))
        d.define(text, name, pieces.where(pieces.averaged(mean, V)), "regression.gaussian_residual")

    def scatter(self, distance: sympy.Expr, across: sympy.Expr) -> sympy.Expr:
        """The variance of the residual, from that of the student's field less the linear part of f, or across z."""
        return self.noise + distance if self.affine else self._channel.noise + across

    @property
    def _across(self) -> sympy.Expr:
        return q - R**2 / self._channel.power

    @property
    def _distance(self) -> sympy.Expr:
        """The mean square of the student's field less the linear part of f."""
        return self.slope**2 * self._channel.power - 2 * self.slope * R + q

    @property
    def _given_the_teacher(self) -> sympy.Expr:
        """The mean residual, where the teacher's field is t standard deviations."""
        size = sqrt(self._channel.power)
        return block("f")(size * t) - R * t / size

    def replicated(self) -> sympy.Expr:
        if self._channel.linear:
            return log(Average(exp(m * M(self.offset + sqrt(SCATTER) * t, chi)), t))
        field = self._given_the_teacher + sqrt(self._channel.noise + self._across if self.affine else SCATTER) * s
        return log(Average(Average(exp(m * M(field, chi)), s), t))

    def closed(self, term: sympy.Expr) -> sympy.Expr:
        factor, _ = term.as_independent(Average, as_Add=False)
        return factor * self._mean_of(U)

    def _mean_of(self, function: type[Block]) -> sympy.Expr:
        return Average(function(self.offset if self.affine else self._given_the_teacher, SCATTER, chi), t)

    def errors(self, d: Derivation) -> Errors:
        settled, found = self._envelope.loss.merged(), {"test_error": self.noise + self.offset**2 + self._distance}
        if self._walled:
            return found | {"train_loss": settled.parts[0].expr}
        self._average(d, _OF_THE_LOSS, block("E"), settled)
        return found | {"train_loss": self._mean_of(block("E"))}

    def untrained(self) -> Mapping[str, sympy.Expr]:
        return {"test_error": self._channel.noise + self.moments[2]}

    def uncorrelated(self) -> bool:
        return self._channel.even or (self.affine and vanishes(stood_in(self.moments[0])))

    def never_bounded(self) -> str:
        """Why, with no penalty, no number of examples gives the loss a unique minimum, if none does."""
        if not self._exact:
            return ""
        (low, high), offset = floor_of(self._loss), self.moments[1]
        inside = (offset - low).is_extended_positive and (high - offset).is_extended_positive
        return "many weights fit the labels equally well" * bool(inside)

    @property
    def _exact(self) -> bool:
        """Whether some weights leave every example the same residual."""
        return self._channel.linear and self._channel.deterministic

    @property
    def recoverable(self) -> bool:
        """Whether those weights make the loss least on every example, and no others nearby do."""
        return self._exact and all(sympy.expand(end - self.moments[1]) == 0 for end in floor_of(self._loss))
