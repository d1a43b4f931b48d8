"""Real labels y = f(z) with no noise. A label tells the field, up to the few others at which f has the same value.

So the integral over y becomes one over the teacher's field, plus a sum over the values that f keeps on a flat piece.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import S, log, pi, sqrt

from ...core import Average, Derivation, Floored, Label, Mark, average, phi, q, t, z
from ...core.symbolic import LogSumExp, Mass
from ..notation import V, omega
from ..parts.breakpoints import Piece
from ..parts.monotone import Run, runs_of, sharing
from ..parts.pieces import Pieces, s
from ..parts.stand_ins import typical
from .energetic import at_the_teacher, over_examples
from .preimages import Preimages
from .real_labels import RealLabels

_FAR = 40  # standard deviations, beyond which the teacher's field has no weight in any digit
_DENSITY = "With no noise the density is a sum over the fields at which $f$ has the value $y${}:"
_FLAT = ", while the value of a flat piece has the chance of that piece"
_SUM = r"\sum_{z\,:\,f(z) = y} \frac{e^{-(z - \omega)^{2}/2V}}{\sqrt{2\pi V}\,\left|f'(z)\right|}"
Terms = tuple[sympy.Expr, sympy.Expr]  # of the means of Z ln Z and of Z'^2 / Z


@dataclass(frozen=True)
class Taken:
    """The two means over the labels that the posterior needs, as `shown`, and the parts of them that are `computed`."""

    shown: dict[sympy.Expr, sympy.Expr]
    computed: dict[sympy.Expr, sympy.Expr]


class ExactLabels(RealLabels):
    """A `Channel`."""

    @property
    def cusp(self) -> bool:
        return self.f.steps

    @property
    def telling(self) -> sympy.Expr:
        """The chance that f has a slope at the teacher's field."""
        sloped = self.f.map(lambda e: S(int(e.has(z)))).merged()
        return self.f.where(at_the_teacher(sloped, self.power))

    @property
    def needs_numbers(self) -> bool:
        """Whether its quadrature is tabulated for one variance of the field."""
        return any(piece.expr.diff(z).has(z) for piece in self.f.parts)

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        return function(S.One) if self.f.steps else S.Infinity

    def introduce(self, d: Derivation, orders: int) -> None:
        super().introduce(d, orders)
        if not (self.linear or self.f.steps):
            flat = any(not piece.expr.has(z) for piece in self.f.parts)
            d.state(_DENSITY.format(_FLAT * flat), self.smoothed(0, omega, V), Label("sum", _SUM))

    def take_means(self) -> Taken:
        """A linear f has had them taken, and one with unset symbols cannot be cut."""
        if self.linear:
            return Taken({}, {})
        Z, slope = (self.smoothed(order, sqrt(q) * t, V) for order in (0, 1))
        means = over_examples(self, Z * log(Z)), over_examples(self, slope**2 / Z)
        if self.f.at(z).free_symbols - {z}:
            return Taken({}, {})
        mirrored = self.loses_only_the_sign
        parts = [self._of_flat_pieces(), _of_mirror_images(self.power) if mirrored else self._of_slopes()]
        slopes = self._mean_log_slope()
        logarithm, score = (sympy.Add(*terms) for terms in zip(*parts, strict=True))
        found = dict(zip(means, (logarithm - slopes, score), strict=True))
        tabulated = self.needs_numbers and not self.power.free_symbols
        computed = {slopes: self._tabulated_log_slope()} if tabulated else {}
        if mirrored or not any(others for _, others in sharing(self.f)):
            return Taken(found, computed)
        if self.needs_numbers and not tabulated:
            return Taken({}, {})
        more = self._over_shared(self._given) or [S.Zero, S.Zero]  # those fields may all be too far out to count
        values = (logarithm - slopes).xreplace(computed) + more[0], score + more[1]
        return Taken({}, dict(zip(means, values, strict=True)))

    @functools.cached_property
    def loses_only_the_sign(self) -> bool:
        if self.f.at(z).free_symbols - {z} or not all(piece.expr.has(z) for piece in self.f.parts):
            return False
        return all([run.mirrored_in(other) for other in others] == [-z] for run, others in sharing(self.f))

    @property
    def weak_pull(self) -> sympy.Expr:
        """For an even f, the slope in q of the mean of Z'^2 / Z at q = 0: what a label tells of the squared field."""
        if self.loses_only_the_sign:
            return Average((t**2 - 1) ** 2, t).doit() / self.power**2
        flat = (at_the_teacher(x, self.power, 2) ** 2 / at_the_teacher(x, self.power) for x in self._flat_pieces())
        sloped = [] if self.f.steps else self._over_shared(self._given_nothing)
        return sympy.Add(*flat, *sloped)

    def _flat_pieces(self) -> Iterator[Pieces]:
        """For each value that f keeps, one where it does so and else zero."""
        for level in dict.fromkeys(piece.expr for piece in self.f.parts if not piece.expr.has(z)):
            yield self.f.map(lambda e, level=level: S(int(e == level))).merged()  # type: ignore[misc]

    def _of_flat_pieces(self) -> Terms:
        """Each value that f keeps is a discrete label."""
        found = S.Zero, S.Zero
        for inside in self._flat_pieces():
            chance, slope = (inside.smoothed(k, omega, V).xreplace({omega: sqrt(q) * t}) for k in (0, 1))
            floored = Floored(chance, self._rarity(inside))
            found = found[0] + average(chance * log(floored), t), found[1] + average(slope**2 / floored, t)
        return found

    def _rarity(self, inside: Pieces) -> sympy.Expr:
        """A floor under the chances of a rare label must be lower by about its own chance."""
        if self.power.free_symbols:
            return S.One
        chance = max(typical(at_the_teacher(inside, self.power)), 1e-280)
        return sympy.Integer(2) ** min(math.floor(math.log2(chance)) + 6, 0)

    def _of_slopes(self) -> Terms:
        """The logarithm of the Gaussian at the teacher's own field; and its slope, where no other field counts."""
        mass, excess = self._moments(runs_of(self.f))
        own_mass, own_excess = self._moments([run for run, others in sharing(self.f) if not others])
        logarithm = -mass * (log(2 * pi * V) + 1) / 2 - excess * V / (2 * self.power)
        return logarithm, own_mass / V + own_excess / self.power

    def _moments(self, runs: list[Run]) -> Terms:
        """The chance of these runs, and the mean over them of z^2 / power - 1."""
        joined: list[list[sympy.Expr]] = []
        for run in runs:
            if joined and joined[-1][1] == run.low:
                joined[-1][1] = run.high
            else:
                joined.append([run.low, run.high])
        ends = [[end if end.is_infinite else end / sqrt(self.power) for end in pair] for pair in joined]
        edges = (side * x * phi(x) for pair in ends for side, x in zip((1, -1), pair, strict=True) if not x.is_infinite)
        return sympy.Add(*(Mass(*pair) for pair in ends)), sympy.Add(*edges)

    def _mean_log_slope(self) -> sympy.Expr:
        logs = self.f.map(lambda e: log(abs(e.diff(z))) if e.has(z) else S.Zero).merged()
        return at_the_teacher(logs, self.power) if logs.steps else Average(logs.at(sqrt(self.power) * t), t)

    def _tabulated_log_slope(self) -> sympy.Expr:
        tables = (
            (count, Preimages(half, (), self.power)) for run in runs_of(self.f) for count, half in self._halves(run)
        )
        return sympy.Add(*(count * x.mean(x.log_slope) for count, x in tables))

    def _halves(self, run: Run) -> Iterator[tuple[int, Run]]:
        """Its parts on either side of zero, each with the number that it stands for."""
        low, high = (typical(end) / typical(self.power) ** 0.5 for end in (run.low, run.high))
        symmetric = self.even or self.f.mirrors(self.f.map(lambda e: -e))
        if high > -_FAR and low < 0 and not symmetric:
            yield 1, run if high <= 0 else replace(run, high=S.Zero)
        if high > 0 and low < _FAR:
            yield 1 + symmetric, run if low >= 0 else replace(run, low=S.Zero)

    def _over_shared(self, given: Callable[[sympy.Expr, list[Terms], int], Sequence[sympy.Expr]]) -> list[sympy.Expr]:
        """The means of some formulas over those fields of the teacher whose label other fields share.

        `given` takes the field, its rivals, and its own place among them from the left. A rival is a shift from that
        field, with the logarithm of the slope of f at the teacher's over that at its own.
        """
        terms, explicit = [], []
        for run, others in ((run, others) for run, others in sharing(self.f) if others):
            images = [run.mirrored_in(other) for other in others]
            own = sum(typical(other.low) < typical(run.low) for other in others)
            if None not in images:
                explicit.append((run, given(z, [(x - z, log(abs(x.diff(z)))) for x in images if x is not None], own)))
                continue
            for count, half in self._halves(run):
                x = Preimages(half, others, self.power)
                formulas = given(x.field, list(zip(x.shifts, x.log_ratios, strict=True)), own)
                terms.append([count * x.mean(formula) for formula in formulas])
        if explicit:
            runs, each = zip(*explicit, strict=True)
            terms.append([self._over_runs(list(zip(runs, x, strict=True))) for x in zip(*each, strict=True)])
        return [sympy.Add(*x) for x in zip(*terms, strict=True)]

    def _given(self, field: sympy.Expr, rivals: list[Terms], own: int) -> Sequence[sympy.Expr]:
        """What the rivals of the teacher's field add to the mean of ln Z, and the whole mean of (Z' / Z)^2."""
        offset = V * field / self.power + sqrt(q * V / self.power) * s  # from the mean of the students' fields
        shifts, ratios = zip(*rivals[:own], (S.Zero, S.Zero), *rivals[own:], strict=True)
        total = LogSumExp(*(ratio - x * (x + 2 * offset) / (2 * V) for x, ratio in zip(shifts, ratios, strict=True)))
        expected = offset + sympy.Add(*(x * total.fdiff(k) for k, x in enumerate(shifts, 1)))
        # An even f has no pull at q = 0, which no quadrature could tell from a tiny one.
        pulls = sympy.Heaviside(q, 0, evaluate=False) if self.even else S.One
        return Average(total, s), pulls * Average(expected**2, s) / V**2

    def _given_nothing(self, field: sympy.Expr, rivals: list[Terms], own: int) -> Sequence[sympy.Expr]:
        """(Z'' / Z)^2 at q = 0."""
        shifts, ratios = zip((S.Zero, S.Zero), *rivals, strict=True)
        logs = (
            ratio - sympy.expand(x * (x + 2 * field)) / (2 * self.power)
            for x, ratio in zip(shifts, ratios, strict=True)
        )
        total = LogSumExp(*logs, evaluate=False)
        square = sympy.Add(*((field + x) ** 2 * total.fdiff(k) for k, x in enumerate(shifts, 1)))
        return [(square - self.power) ** 2 / self.power**4]

    def _over_runs(self, formulas: list[tuple[Run, sympy.Expr]]) -> sympy.Expr:
        """The mean over the teacher's field of a formula for each of some runs. Fields merge at their ends."""
        parts, reached = [], -S.Infinity
        for run, formula in formulas:
            parts += [Piece(reached, run.low, S.Zero)] * (reached != run.low) + [Piece(run.low, run.high, formula)]
            reached = run.high
        parts += [Piece(reached, S.Infinity, S.Zero)] * (reached != S.Infinity)
        field, ends = sqrt(self.power) * t, {piece.high for piece in parts[:-1]}
        marks = sympy.Mul(*(Mark(field - end, sqrt(V)) for end in ends if any(x.has(V) for _, x in formulas)))
        return Average(Pieces(z, tuple(parts)).merged().at(field) * marks, t)


def _of_mirror_images(power: sympy.Expr) -> Terms:
    """Where only the sign of the field is lost, what it adds depends on the product of two Gaussian variables.

    Their characteristic function leaves one integral. The second is twice the slope of the first in q, and is written
    so as not to cancel at q = 0.
    """
    k = sympy.Symbol("k", positive=True)
    kernel, rest = sympy.sech(pi * k / 2), sqrt(V / (power + q * k**2))
    near = power / (power + q * k**2)
    logarithm = sympy.Integral(kernel * rest / (1 + k**2), (k, 0, S.Infinity)) - (log(2 * pi * V) + 1) / 2
    lost = (1 + V * k**2 * near * (1 + near + near**2) / power) / (1 + near * rest)
    return logarithm, q / (power * V) * sympy.Integral(kernel * lost, (k, 0, S.Infinity))
