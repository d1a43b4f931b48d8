"""Patterns with no labels: the channel whose one "label" has the likelihood L = p(z) / N(z; 0, rho)."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterator

import sympy
from sympy import S, exp, log, pi, sqrt

from ...core import Average, Derivation, Label, average, phi, q, t, z
from ...core.symbolic import LogSumExp
from ..notation import V, block, omega
from ..parts.density import Density
from ..parts.pieces import s
from .energetic import Errors

_MEAN = r"For a Gaussian field of mean $\omega$ and variance $V$, the mean of the likelihood $L$ "
_ORDERS = ("is", r"has in $\omega$ the derivative")
_P, _SHARED, _SHARED_SLOPE = (sympy.Function(name, real=True) for name in ("P", "P_q", "P_q'"))


class Patterns:
    """A `Channel`. The mean of its likelihood over any direction but the teacher's is one."""

    deterministic = False

    def __init__(self, density: Density, power: sympy.Expr) -> None:
        density.require_structure(power)
        self.density, self.power = density, power

    @functools.cached_property
    def cusp(self) -> bool:
        """An edge of infinite slope fixes a discrete teacher as a jump does."""
        slope = self.density.pieces.map(lambda e: e.diff(z))
        ends = ((piece, *end) for piece in slope.parts for end in ((piece.low, "+"), (piece.high, "-")))
        steep = (slope.side(piece, end, side).is_finite is False for piece, end, side in ends if not end.is_infinite)
        return bool(self.density.pieces.jumps) or any(steep)

    @functools.cached_property
    def faint(self) -> bool:
        """Whether neither the mean nor the variance of the patterns shows the teacher."""
        return bool(self.density.mean == 0 and self.density.has_power(self.power))

    @property
    def form(self) -> Hashable:
        """What a derivation asks of the density."""
        density = self.density
        return len(density.mixture), density.mean == 0, self.faint, density.pieces.mirrors(density.pieces)

    @property
    def margins(self) -> Iterator[sympy.Expr]:
        """What vanishes where that changes, or where the patterns hide the teacher to a higher order."""
        mixture = self.density.mixture
        yield from (x for weight, _, variance in mixture for x in (weight, variance))
        yield from (a[1] - b[1] for a, b in itertools.pairwise(mixture))
        yield from (self.density.mean, sympy.expand(self.density.power - self.power))

    def smoothed(self, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block("Z", 0, order)(mean, variance)

    def over_labels(self, integrand: sympy.Expr) -> sympy.Expr:
        return integrand

    def describe(self, d: Derivation, text: str) -> None:
        d.letters.add("L")
        if mixture := self.density.mixture:
            d.state(text, _P(z), sympy.Add(*(weight * _normal(z - mean, v) for weight, mean, v in mixture)))
        else:
            d.define(text, _P(z), self.density.expr / self.density.norm)
        text = "Along any other direction the field is normal, so a student of the teacher's length has the likelihood"
        d.state(text, Label("L(z)", "L(z)"), _P(z) / _normal(z, self.power))

    def introduce(self, d: Derivation, orders: int) -> None:
        field = omega + sqrt(V) * s
        for order in range(orders):
            if self.density.mixture:
                value = sympy.Add(*(weight * exp(x) for weight, x in self.exponents)).diff(omega, order)
            else:
                value = average((s / sqrt(V)) ** order * _P(field) / _normal(field, self.power), s)
            d.abbreviate(_MEAN + _ORDERS[order], self.smoothed(order, omega, V), value)

    @functools.cached_property
    def exponents(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """The weight of each normal component, and the logarithm of its Z(omega, V), by completing the square."""
        found = []
        for weight, mean, v in self.density.mixture:
            excess = sympy.expand(1 - v / self.power)
            width = v + V * excess
            square = 2 * mean * omega - excess * omega**2 - mean**2 * (1 - V / self.power)
            found.append((weight, square / (2 * width) - log(width / self.power) / 2))
        return found

    def over_components(self, integrand: sympy.Expr) -> sympy.Expr:
        """The mean of Z f over omega = sqrt(q) t, for a mixture: each component of Z makes omega normal again."""
        mixture = list(self.density.mixture)
        if set(mixture) == {(weight, -mean, v) for weight, mean, v in mixture}:  # every f here is then even
            mixture = [(2 * w if mean else w, mean, v) for w, mean, v in mixture if not mean.could_extract_minus_sign()]
        fields = ((w, (q * mean + sqrt(q) * sqrt(q * v + self.power * V) * t) / self.power) for w, mean, v in mixture)
        return sympy.Add(*(weight * average(integrand.xreplace({omega: field}), t) for weight, field in fields))

    def closed(self, d: Derivation, term: sympy.Expr) -> sympy.Expr:
        if len(self.density.mixture) != 1:
            return term
        chance = self.smoothed(0, sqrt(q) * t, V)
        mean = sympy.expand(self.over_components(self.exponents[0][1]).doit().xreplace({V: self.power - q}), log=False)
        logs = sympy.Add(*(x for x in sympy.Add.make_args(mean) if x.has(log)))
        return term.xreplace({Average(chance * log(chance), t): sympy.factor(mean - logs) + logs})

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        """`function` is L times a linear function of ln L. The factor L turns the normal density into the patterns'."""
        size, density = sympy.Dummy(real=True), self.density
        if density.mixture:
            logs = LogSumExp(*(log(weight) + x for weight, x in self.exponents))
            mean = self.over_components(logs).xreplace({V: S.Zero, q: self.power})
            mean = mean.doit() if len(density.mixture) == 1 else mean
        else:
            mean = density.mean_log + log(2 * pi * self.power) / 2 + density.power / (2 * self.power)
        return (function(exp(size)) / exp(size)).xreplace({size: mean})

    def at_no_overlap(self, order: int) -> sympy.Expr:
        """Z(0, rho), differentiated up to twice in the mean: the normal kernels cancel, and leave a moment of z."""
        kernel = (_normal(z - omega, self.power).diff(omega, order) / _normal(z, self.power)).subs(omega, 0)
        moments = 1, self.density.mean, self.density.power
        return sympy.factor(sum(c * moments[k] for (k,), c in sympy.Poly(kernel, z).terms()))

    def over_the_shared_field(self, d: Derivation, text: str) -> tuple[sympy.Expr, sympy.Expr]:
        """The means of Z ln Z and of Z'^2/Z by the density Z phi that t has among the patterns, which is defined."""
        stretch, width = self.power / sqrt(q), sqrt(V / self.power)
        height = stretch * _P(stretch * (t + width * s))
        own = d.define(text, _SHARED(t), average(height, s))
        slope = d.define(text, _SHARED_SLOPE(t), average(height * s / width, s))
        line = t, -sympy.oo, sympy.oo
        return sympy.Integral(own * log(own / phi(t)), line), sympy.Integral((slope + t * own) ** 2 / own, line) / q

    def noise_floor(self) -> sympy.Expr:
        return S.Zero

    def errors(self, length: sympy.Expr) -> Errors:
        return {}

    def vote_errors(self) -> Errors:
        return {}

    def undecided_errors(self) -> Errors:
        return {}


def _normal(x: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
    return phi(x / sqrt(variance)) / sqrt(variance)
