"""A model and a way of learning, with any of their symbols set, and the calculation that belongs to them."""

import copy
import functools
from dataclasses import dataclass

import sympy

from ..core import Exact
from .about import Annealed, Learning, Minimum, Posterior, Student, Thermal
from .ensembles import annealed, minimum, posterior, student, thermal
from .ensembles.calculation import Calculation
from .parts.channels import AnyChannel, Real, alike
from .parts.density import Density
from .parts.losses import Convex
from .parts.part import SomePart, parameter, unset_symbols, with_values
from .parts.priors import Prior
from .parts.spectrum import ISOTROPIC, Spectrum
from .parts.stand_ins import typical
from .terms.entropic import power_of
from .terms.exact_labels import ExactLabels
from .terms.finite_labels import FiniteLabels
from .terms.patterns import Patterns
from .terms.real_labels import RealLabels

MAX_BETA, VANISHING = 300, "0+"


@dataclass(frozen=True)
class Setup:
    prior: Prior
    likelihood: AnyChannel | Density
    learning: Learning
    spectrum: Spectrum = ISOTROPIC

    @functools.cached_property
    def channel(self) -> FiniteLabels | RealLabels | Patterns:
        power = power_of(self.prior) * self.spectrum.mean
        if isinstance(self.likelihood, Density):
            return Patterns(self.likelihood, power)
        if isinstance(self.likelihood, Real):
            return (ExactLabels if self.likelihood.deterministic else RealLabels)(self.likelihood, power)
        return FiniteLabels(self.likelihood, power)

    @functools.cached_property
    def assumed(self) -> "Setup | None":
        """The model that a student takes to be the teacher's, unless it is."""
        match self.learning:
            case Student(prior, channel):
                if set(prior.components) != set(self.prior.components) or not alike(channel, self.likelihood):
                    return Setup(prior, channel, Posterior(vote=False), self.spectrum)
        return None

    @property
    def labels(self) -> FiniteLabels | RealLabels:
        """The channel, for the ensembles that need a teacher who gives labels."""
        assert not isinstance(self.channel, Patterns)
        return self.channel

    def at(self, values: Exact) -> "Setup":
        """With these values written in, and checked as those of a new model would be."""
        prior, likelihood, learning = _set(self.prior, values), _set(self.likelihood, values), self.learning
        match learning:
            case Thermal(beta):
                learning = Thermal(read_beta(_from_above(beta, values), likelihood.deterministic))
            case Minimum(loss, ridge, lasso, vanishing):
                learning = Minimum(_set(loss, values), *_penalties(ridge.subs(values), lasso.subs(values)), vanishing)
            case Student(own, channel):
                learning = Student(_set(own, values), _set(channel, values))
        return Setup(prior, likelihood, learning, self.spectrum.at(values))

    def in_order(self) -> "Setup":
        """With the prior's values rising at the stand-ins, since quadrature looks for steps between neighbours."""
        prior = copy.copy(self.prior)
        prior.components = tuple(sorted(prior.components, key=lambda component: typical(component[1])))
        learning = self.learning
        if isinstance(learning, Student) and (own := self.assumed):
            learning = Student(own.in_order().prior, learning.channel)
        return Setup(prior, self.likelihood, learning, self.spectrum)

    def derive(self) -> Calculation:
        prior, channel = self.prior, self.channel
        match self.learning:
            case Posterior(vote):
                return posterior.derive(prior, channel, self.spectrum, vote=vote)
            case Student():
                if own := self.assumed:
                    return student.derive(prior, self.labels, own.prior, own.labels, self.spectrum)
                return student.matched(prior, self.labels, self.spectrum)
            case Annealed():
                assert isinstance(channel, FiniteLabels)
                return annealed.derive(prior, channel, self.spectrum)
            case Thermal(beta):
                assert isinstance(channel, FiniteLabels)
                if beta is sympy.oo:
                    return posterior.derive(prior, channel, self.spectrum, vote=False, cold=True)
                return thermal.derive(prior, channel, beta, self.spectrum)
            case Minimum():
                return minimum.derive(prior, self.labels, self.learning, self.spectrum)


def _set(part: SomePart, values: Exact) -> SomePart:
    """A part that keeps a symbol is copied, since its pieces are remembered, and depend on the stand-ins."""
    found = with_values(part, values)
    return copy.copy(found) if unset_symbols(found) else found


def read_minimum(loss: Convex, ridge: object, lasso: object) -> Minimum:
    limits = [isinstance(x, str) and x.strip() == VANISHING for x in (ridge, lasso)]
    if all(limits):
        raise ValueError(f'only one penalty can be "{VANISHING}", since the limit depends on which vanishes faster')
    sizes = _penalties(*(0 if limit else x for x, limit in zip((ridge, lasso), limits, strict=True)))
    return Minimum(loss, *sizes, "ridge" if limits[0] else "lasso" if limits[1] else "")


def written_penalties(learning: Minimum) -> tuple[sympy.Expr | str, sympy.Expr | str]:
    """The ridge and the lasso, as they are given."""
    ridge, lasso = (VANISHING if learning.vanishing == name else getattr(learning, name) for name in ("ridge", "lasso"))
    return ridge, lasso


def _penalties(ridge: object, lasso: object) -> tuple[sympy.Expr, sympy.Expr]:
    return parameter("ridge", ridge, 0, ends="[)"), parameter("lasso", lasso, 0, ends="[)")


def read_beta(beta: object, noise_free: bool) -> sympy.Expr:
    endless = noise_free and str(beta) in ("oo", "inf")
    return sympy.oo if endless else parameter("beta", beta, 0, MAX_BETA, "[]")


def _from_above(beta: sympy.Expr, values: Exact) -> sympy.Expr:
    """Beta at these values. Where it divides by one of them, as 1/T does at T = 0, it is the limit from above."""
    for symbol, value in values.items():
        direct = beta.subs(symbol, value)
        beta = sympy.limit(beta, symbol, value, "+") if direct.has(sympy.zoo, sympy.nan) else direct
    return beta
