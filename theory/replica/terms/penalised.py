"""One weight at zero temperature: it maximises B w - A w^2 / 2, less a ridge and a lasso.

An input of the variance s feels the field B = s R_hat w* + sqrt(s q_hat) t, and the curvature A = s chi_hat.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import S, exp, log, oo, sqrt

from ...core import Average, Derivation, Label, R, average, latex, q, q_hat, t
from ..notation import A, B, R_hat, V, block, chi_hat, m
from ..parts.breakpoints import Piece
from ..parts.pieces import Pieces
from ..parts.priors import Prior
from ..parts.spectrum import Spectrum
from .entropic import K, in_closed_form, is_symmetric, power_of

T = block("T")
_BEST = r"One weight in a field settles where $Bw - Aw^2/2$, less its {}, has its largest value,"
_SMOOTHED = "Over a Gaussian field of mean ${}$ and variance $V$, ${}$ and its derivatives have the means"


class Kind(NamedTuple):
    """The inputs of one variance `size`, whose teacher's weights come from one component of the prior."""

    share: sympy.Expr
    size: sympy.Expr
    mean: sympy.Expr
    variance: sympy.Expr

    @property
    def centre(self) -> sympy.Expr:
        """The mean of their field."""
        return self.size * R_hat * self.mean

    @property
    def spread(self) -> sympy.Expr:
        """The variance of their field."""
        return self.size**2 * R_hat**2 * self.variance + self.size * q_hat


@dataclass(frozen=True)
class Penalised:
    """The entropic term of the students who minimise a loss."""

    d: Derivation
    prior: Prior
    spectrum: Spectrum
    ridge: sympy.Expr
    lasso: sympy.Expr

    @property
    def plain(self) -> bool:
        """Whether every weight feels one Gaussian field, and follows it linearly."""
        return self.lasso == 0 and self.spectrum.isotropic

    @functools.cached_property
    def kinds(self) -> list[Kind]:
        """A ridge alone sees only the mean square of the prior. An input that is always zero has no weight."""
        components = self.prior.components if self.lasso != 0 else [(S.One, S.Zero, power_of(self.prior))]
        if is_symmetric(self.prior) and not any(mean.free_symbols for _, mean, _ in components):
            components = [(weight * (2 if mean else 1), mean, v) for weight, mean, v in components if mean >= 0]
        inputs = ((size, share) for size, share in self.spectrum if size != 0)
        return [Kind(share * weight, size, mean, v) for size, share in inputs for weight, mean, v in components]

    def _shrunk(self, side: int) -> sympy.Expr:
        """The best weight of this sign, times its stiffness."""
        w = sympy.Dummy("w", real=True)
        slope = (B * w - (A + self.ridge) * w**2 / 2 - self.lasso * side * w).diff(w)
        return sympy.cancel(-slope.subs(w, 0) / slope.diff(w) * (A + self.ridge))

    @functools.cached_property
    def _pull(self) -> Pieces:
        """The same for any field. A weight stays zero while neither sign gains."""
        if self.lasso == 0:
            return Pieces(B, (Piece(-oo, oo, self._shrunk(0)),))
        low, high = (B - self._shrunk(side) for side in (-1, 1))
        return Pieces(B, (Piece(-oo, low, B - low), Piece(low, high, S.Zero), Piece(high, oo, B - high)))

    def introduce(self) -> None:
        gain = self._pull.map(lambda pull: pull**2 / 2)
        text = _BEST.format("ridge term" if self.lasso == 0 else "penalty")
        best = gain.map(lambda x: x / (A + self.ridge)).at(B)
        if self.lasso == 0:
            self.d.abbreviate(text, K(B, A), sympy.factor(best))
        else:
            self.d.define(text, K(B, A), best, "regression.one_weight")
        centre = B if any(kind.mean != 0 for kind in self.kinds) else S.Zero
        text = _SMOOTHED.format(centre, latex.formula(sympy.Mul(A + self.ridge, Label("K", "K"), evaluate=False)))
        for order in range(0 if self.plain else 3):
            self.d.abbreviate(text, block("T", 0, order)(centre, V), gain.averaged(centre, V))
            gain = gain.map(lambda x: x.diff(B))

    def replicated(self) -> sympy.Expr:
        """The logarithm of the mean weight of the replicas of one weight."""

        def weight(kind: Kind) -> sympy.Expr:
            return kind.share * average(exp(m * K(kind.centre + sqrt(kind.spread) * t, kind.size * chi_hat)), t)

        def inputs() -> Iterator[sympy.Expr]:
            for size, share in self.spectrum:
                if own := [kind._replace(share=kind.share / share) for kind in self.kinds if kind.size == size]:
                    yield share * log(sympy.Add(*map(weight, own)))

        return sympy.Add(*inputs())

    def closed(self, term: sympy.Expr) -> sympy.Expr:
        """With the averages taken."""

        def taken(best: sympy.Expr, _: sympy.Symbol) -> sympy.Expr:
            field, curvature = best.args
            return T(field.xreplace({t: S.Zero}), field.diff(t) ** 2) / (curvature + self.ridge)

        return in_closed_form(self.d, term) if self.plain else term.replace(Average, taken)

    def unweighted(self) -> list[tuple[sympy.Symbol, sympy.Expr]]:
        """R and q without the variance of the input. Each is the slope of the entropic term in its multiplier."""
        terms = (x.share / x.size * T(x.centre, x.spread) / (x.size * chi_hat + self.ridge) for x in self.kinds)
        total = sympy.Add(*terms)
        return [(R, total.diff(R_hat)), (q, -2 * total.diff(chi_hat))]

    @property
    def active(self) -> sympy.Expr:
        """The share of the weights that are not zero."""
        return sympy.Add(*(x.share * block("T", 0, 2)(x.centre, x.spread) for x in self.kinds))

    def distance(self, slope: sympy.Expr, along: sympy.Expr = R_hat, weighted: bool = True) -> sympy.Expr:
        """The mean of (w - slope w*)^2 as a sum of squares, which does not cancel. R_hat is written `along`."""
        total = S.Zero if weighted else self.spectrum.silent * slope**2 * power_of(self.prior)
        for kind in self.kinds:
            centre, spread = (x.xreplace({R_hat: along}) for x in (kind.centre, kind.spread))
            stiffness, width = kind.size * chi_hat + self.ridge, sqrt(spread)
            told = slope * kind.variance * kind.size * along  # the covariance of slope w* with the field
            parts = []
            for piece in self._pull.parts:
                offset = sympy.expand(piece.expr.xreplace({B: centre}) - slope * kind.mean * stiffness)
                rise = sympy.expand(piece.expr.diff(B) * spread - told * stiffness)
                low, high = (end if end.is_infinite else (end - centre) / width for end in (piece.low, piece.high))
                parts.append(Piece(low, high, (offset + rise * t / width) ** 2))
            known = Pieces(t, tuple(parts)).averaged(S.Zero, S.One) / stiffness**2
            unknown = slope**2 * kind.variance * kind.size * q_hat / spread
            total += kind.share * (kind.size if weighted else 1) * (known + unknown)
        return total
