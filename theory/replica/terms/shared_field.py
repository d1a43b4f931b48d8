"""The two averages over unlabelled patterns, in forms that neither overflow nor leave the reach of quadrature.

Z(sqrt(q) t, V) Dt is the distribution of t among the patterns, whose tails are those of their density. So the means
of Z ln Z and of Z'^2/Z are taken over that distribution, and not over a normal t.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import sympy
from sympy import S, log, sqrt

from ...core import Average, Floored, Mark, phi, q, t, z
from ...core.symbolic import LogSumExp
from ..notation import V, omega
from ..parts.density import Density
from ..parts.exponentials import terms_of
from ..parts.pieces import Pieces, s
from ..parts.stand_ins import typical
from .patterns import Patterns

_NARROW = sympy.Rational(
    1621, 101
)  # the variance of the blur, in units of the density's, up to which its slope is taken by parts
_Y = sympy.Dummy("y", real=True)


def of_a_mixture(patterns: Patterns) -> tuple[sympy.Expr, sympy.Expr]:
    """The means of Z ln Z and of Z'^2/Z."""
    total = LogSumExp(*(log(weight) + x for weight, x in patterns.exponents))
    slope = sympy.Add(*(total.fdiff(k) * x.diff(omega) for k, x in enumerate(total.args, 1)))
    if len(total.args) == 2 and total.args[0].xreplace({omega: -omega}) == total.args[1]:  # two mirrored clusters
        first, second = (x for _, x in patterns.exponents)
        common, half = sympy.expand((second + first) / 2, log=False), sympy.factor(sympy.expand(second - first) / 2)
        total, slope = common + log(sympy.cosh(half)), common.diff(omega) + half.diff(omega) * sympy.tanh(half)
    return patterns.over_components(total), patterns.over_components(slope**2)


@dataclass(frozen=True)
class Blur:
    """The same for any density, through that of y = rho t / sqrt(q): the teacher's field plus normal noise."""

    patterns: Patterns

    @property
    def divergence(self) -> sympy.Expr:
        """The mean of Z ln Z."""
        scale = sqrt(q) / self.patterns.power

        def integrand(height: sympy.Expr, _: sympy.Expr) -> sympy.Expr:
            return height * (log(self._floored(height) * sqrt(2 * sympy.pi) / scale) + (scale * _Y) ** 2 / 2)

        return self._by_width(integrand)

    @property
    def information(self) -> sympy.Expr:
        """The mean of Z'^2/Z."""
        return self._by_width(lambda height, pull: pull**2 / self._floored(height))

    def _by_width(self, integrand: Callable[[sympy.Expr, sympy.Expr], sympy.Expr]) -> sympy.Expr:
        """The integral of a function of the density of y, and of that density times Z'/Z."""
        centre, variance = self._bulk
        near = (_Y - centre) ** 2 < 36 * self._width**2  # beyond, it may be the tail that counts, and not the bulk
        wide = sympy.Piecewise((integrand(*self._about_the_density), near), (integrand(*self._about_y), True))
        narrow = self.patterns.power * V < _NARROW * variance * q
        return sympy.Piecewise((self._over_y(integrand(*self._by_parts)), narrow), (self._over_y(wide), True))

    @property
    def _about_y(self) -> tuple[sympy.Expr, sympy.Expr]:
        """As averages over the noise."""
        cut, pull = self._density.within_reach, _Y / self.patterns.power + self._width * s / V
        return self._averaged(cut, _Y), self._averaged(cut, _Y, pull)

    @property
    def _about_the_density(self) -> tuple[sympy.Expr, sympy.Expr]:
        """The same with their variable shifted, since under a wide noise rounding would blur the density's field."""
        cut, centre = self._density.within_reach, self._bulk[0]
        shift = (_Y - centre) / self._width
        tilt, pull = sympy.exp(shift * (s - shift / 2)), (centre + self._width * s - q * _Y / self.patterns.power) / V
        return self._averaged(cut, centre, tilt), self._averaged(cut, centre, tilt * pull)

    @property
    def _by_parts(self) -> tuple[sympy.Expr, sympy.Expr]:
        """The same by the slope of the density, since that of a narrow kernel cancels."""
        power, whole, cut = self.patterns.power, self._density.pieces, self._density.within_reach
        if self._smooths:
            steps = (size * phi((at - _Y) / self._width) / self._width / self._density.norm for at, size in whole.jumps)
            height, slope = self._closed(whole), self._closed(whole.map(lambda e: e.diff(z))) + sympy.Add(*steps)
        elif self.patterns.cusp:  # then the edges outweigh what cancels
            return self._about_y
        else:
            height, slope = self._averaged(cut, _Y), self._averaged(cut.map(lambda e: e.diff(z)), _Y)
        return height, _Y * height / power + power * slope / q

    @property
    def _density(self) -> Density:
        return self.patterns.density

    @property
    def _width(self) -> sympy.Expr:
        """Of the noise."""
        return sqrt(self.patterns.power * V / q)

    @functools.cached_property
    def _bulk(self) -> tuple[sympy.Expr, sympy.Expr]:
        """Roughly the mean and the variance of the density."""
        mean = typical(self._density.mean)
        centre = sympy.Rational(f"{mean:.12g}")
        return centre, sympy.Rational(f"{typical(self._density.moment(2, centre)):.6g}")

    @functools.cached_property
    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """The centre and the width of each; the kinks are left to the formula."""
        centre, variance = self._bulk
        return [(centre, sqrt(variance)), *self._density.features(typical(variance) ** 0.5)]

    @property
    def _smooths(self) -> bool:
        terms = terms_of(self._density.pieces)
        return terms is not None and all(term.smooths for term in terms)

    @functools.cached_property
    def _heavy(self) -> bool:
        """Whether a tail falls more slowly than an exponential."""
        centre, variance = self._bulk
        return self._density.reaches(float(centre), 1000 * float(variance) ** 0.5)

    def _floored(self, height: sympy.Expr) -> sympy.Expr:
        """A heavy tail counts long after it has fallen below rounding, so there the floor falls faster still."""
        centre, variance = self._bulk
        spread = variance + self._width**2
        return Floored(height, (1 + (_Y - centre) ** 2 / spread) ** (-3 * self._heavy) / sqrt(spread) / 10**8)

    def _closed(self, function: Pieces) -> sympy.Expr:
        terms = (term.smoothed(_Y, self._width**2) for term in terms_of(function) or ())
        return sympy.Add(*terms) / self._density.norm

    def _averaged(self, function: Pieces, mean: sympy.Expr, factor: sympy.Expr = S.One) -> sympy.Expr:
        field = mean + self._width * s
        marks = sympy.Mul(*(Mark(field - centre, width) for centre, width in self._features))
        return Average(function.at(field) * factor * marks, s) / self._density.norm

    def _over_y(self, integrand: sympy.Expr) -> sympy.Expr:
        """The integral over y, as an average over a normal t in which y grows exponentially."""
        centre, variance = self._bulk
        rate = S(2) if self._heavy else S.Half
        unit = sqrt(variance + self._width**2) / rate
        marks = S.One
        for at, width in [*self._features[1:], *((piece.high, S.Zero) for piece in self._density.pieces.parts[:-1])]:
            stretch = rate * sqrt(unit**2 + (at - centre) ** 2)
            marks *= Mark(t - sympy.asinh((at - centre) / unit) / rate, sqrt(width**2 + self._width**2) / stretch)
        stretched = integrand.xreplace({_Y: centre + unit * sympy.sinh(rate * t)})
        return Average(stretched * sympy.cosh(rate * t) * marks / phi(t), t) * unit * rate
