"""The entropic side of every ensemble: one weight, drawn from the prior and tilted by a field.

The field is B = R_hat w* + sqrt(q_hat) t, and the weight of w is exp(B w - V_hat w^2 / 2).
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import S, log, sqrt

from ...core import Derivation, R, average, q_hat, t
from ...core.symbolic import LogSumExp
from ...saddle.system import Stage
from ..notation import A, B, R_hat, V, V_hat, W, block, written_out
from ..parts.priors import Prior
from .tilted import Cumulant, TiltedLog

K, K1, K2 = (block("K", 0, order) for order in range(3))
_TILTED = r"A weight from the prior times $e^{Bw - Aw^2/2}$"
_mean, _variance = sympy.Dummy("mean", real=True), sympy.Dummy("variance", positive=True)


def mean_of(prior: Prior) -> sympy.Expr:
    return sympy.cancel(sum(weight * mean for weight, mean, _ in prior.components))


def power_of(prior: Prior) -> sympy.Expr:
    """The mean square of a weight."""
    return sympy.expand(sum(weight * (mean**2 + variance) for weight, mean, variance in prior.components))


def entropy_of(prior: Prior) -> sympy.Expr:
    """Shannon's entropy if discrete. Otherwise entropies are relative to the prior, and this is zero."""
    return -sum(weight * log(weight) for weight, _, _ in prior.components) if prior.discrete else S.Zero


def exponents(prior: Prior) -> list[sympy.Expr]:
    """The logarithm of each component's share of the tilted weight, by completing the square."""
    return [
        log(weight) - log(1 + A * v) / 2 + (v * B**2 + 2 * mean * B - A * mean**2) / (2 * (1 + A * v))
        for weight, mean, v in prior.components
    ]


def cumulant_function(prior: Prior) -> sympy.Expr:
    """K(B, A), the logarithm of the tilted weight."""
    if fixed_norm(prior) and prior.discrete and is_symmetric(prior):
        size = prior.components[1][1]
        return log(sympy.cosh(size * B)) - A * size**2 / 2
    if prior.discrete and len(prior.components) > 2:
        return TiltedLog(B, A, *(x for weight, value, _ in prior.components for x in (weight, value)))
    return LogSumExp(*exponents(prior))


def derivatives(cumulants: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The first two derivatives in B. The second is a sum of positive terms, which keeps its digits when tiny."""
    if isinstance(cumulants, Cumulant):
        return cumulants.fdiff(), cumulants.fdiff().fdiff()
    if not cumulants.has(LogSumExp):
        mean = cumulants.diff(B).replace(sympy.sinh, lambda x: sympy.tanh(x) * sympy.cosh(x))
        squares = {x**2: 1 - sympy.sech(*x.args) ** 2 for x in mean.atoms(sympy.tanh)}
        return mean, mean.diff(B).xreplace(squares)
    total, f = max(cumulants.atoms(LogSumExp), key=lambda x: x.has(B)), sympy.Function("f")(B)
    relative = LogSumExp(*_relative(total.args))
    parts = [(relative.fdiff(i + 1), e.diff(B), e.diff(B, 2)) for i, e in enumerate(total.args)]
    between = sympy.Add(*(a[0] * b[0] * (a[1] - b[1]) ** 2 for a, b in itertools.combinations(parts, 2)))
    known = {
        f: total,
        f.diff(B): sympy.Add(*(share * mean for share, mean, _ in parts)),
        f.diff(B, 2): sympy.Add(*(share * variance for share, _, variance in parts), between),
    }
    first, second = (cumulants.xreplace({total: f}).diff(B, order).xreplace(known) for order in (1, 2))
    return first, second


def _relative(logs: Sequence[sympy.Expr]) -> Sequence[sympy.Expr]:
    """The exponents less one of them, if several grow as B^2/2A: near the teacher that would drown the rest."""
    growing = [e for e in logs if e.diff(B, 2) != 0]
    if len(growing) < 2:
        return logs

    def less(e: sympy.Expr) -> sympy.Expr:
        logarithms, rest = sympy.sift(sympy.Add.make_args(e - growing[0]), lambda x: x.has(log), binary=True)
        terms = (sympy.Add(*rest).diff(B, k).subs(B, 0) / sympy.factorial(k) for k in range(3))
        return sympy.Add(*logarithms, *(sympy.factor(term) * B**k for k, term in enumerate(terms)))

    return [less(e) for e in logs]


def is_symmetric(prior: Prior) -> bool:
    return set(prior.components) == {(weight, -mean, v) for weight, mean, v in prior.components}


def fixed_norm(prior: Prior) -> bool:
    """Whether all students have one length."""
    return prior.spherical or (prior.discrete and len({mean**2 for _, mean, _ in prior.components}) == 1)


def is_gaussian(prior: Prior) -> bool:
    return prior.components == ((1, 0, 1),)


def in_closed_form(d: Derivation, total: sympy.Expr) -> sympy.Expr:
    """Averages over a Gaussian weight, taken."""
    value = sympy.expand(written_out(d, total).doit())
    logs = sympy.Add(*(term for term in sympy.Add.make_args(value) if term.has(log)))
    return sympy.factor(value - logs) + logs


@dataclass(frozen=True)
class Entropic:
    """The entropic term and the order parameters of a prior, as functions of the hats."""

    d: Derivation
    prior: Prior
    hats: dict[sympy.Symbol, sympy.Expr]  # what an ensemble puts for R_hat, q_hat or V_hat

    def introduce(self) -> None:
        text = (
            r"One weight in a field has the free energy $K = \ln\int dP(w)\, e^{Bw - Aw^2/2}$, which for this prior is"
        )
        self.d.abbreviate(text, K(B, A), cumulant_function(self.prior))
        if len(self.prior.components) > 1:  # otherwise every average has a closed form
            mean, variance = derivatives(self.d.definitions[K(B, A)])
            self.d.abbreviate(rf"{_TILTED} has the mean", K1(B, A), mean)
            self.d.abbreviate(rf"{_TILTED} has the variance", K2(B, A), variance)

    @property
    def field(self) -> sympy.Expr:
        """For a teacher's weight from one component."""
        if self.hats.get(q_hat) == 0:
            return R_hat * _mean + R_hat * sqrt(_variance) * t
        return R_hat * _mean + sqrt(q_hat + R_hat**2 * _variance) * t

    def average(self, integrand: sympy.Expr) -> sympy.Expr:
        """The average over the teacher's weight and over t, of an integrand in the field."""
        components = list(self.prior.components)
        if is_symmetric(self.prior) and not any(mean.free_symbols for _, mean, _ in components):
            components = [(weight * (2 if mean else 1), mean, v) for weight, mean, v in components if mean >= 0]
        terms = (w * integrand.xreplace({_mean: mean, _variance: v}).xreplace(self.hats) for w, mean, v in components)
        return sympy.Add(*(average(term, t) for term in terms))

    def closed(self, total: sympy.Expr) -> sympy.Expr:
        return total if len(self.prior.components) > 1 else in_closed_form(self.d, total)

    def replicated(self, replicas: sympy.Expr) -> sympy.Expr:
        """The logarithm of the mean weight of the replicas of one weight."""
        return log(self.average(sympy.exp(replicas * K(self.field, V_hat))))

    @property
    def term(self) -> sympy.Expr:
        return self.closed(self.average(K(self.field, V_hat)))

    @property
    def variance(self) -> sympy.Expr:
        """V, the mean variance of a student's weight."""
        return self.closed(self.average(K2(self.field, V_hat)))

    @property
    def shared(self) -> sympy.Expr:
        """q, the mean square of its mean."""
        return self.closed(self.average(K1(self.field, V_hat) ** 2))

    @property
    def nishimori(self) -> sympy.Expr:
        """The overlap of two students less that with the teacher, which vanishes in the true posterior."""
        mean, variance = K1(self.field, V_hat), K2(self.field, V_hat)
        return self.closed(self.average(mean**2 - _mean * mean - _variance * R_hat * variance))

    @property
    def teacher_is_typical(self) -> sympy.Expr:
        """The same difference with the teacher's weight at its mean given the field, which is shorter to write."""
        mean, known = K1(self.field, V_hat), _mean + _variance * R_hat * t / sqrt(q_hat + R_hat**2 * _variance)
        return self.average(mean**2) - self.average(known * mean)

    @property
    def across(self) -> Stage:
        """W = q - R^2/rho as a sum of squares, since at large alpha the difference cancels."""
        if is_gaussian(self.prior):
            return {W: (q_hat * V**2).xreplace(self.hats)}
        spread, slope = q_hat + R_hat**2 * _variance, R / power_of(self.prior)
        if self.prior.discrete or self.hats.get(q_hat) == 0:  # the field tells the teacher's weight
            known, unknown = _mean + sqrt(_variance) * t, S.Zero
        else:
            known, unknown = _mean + _variance * R_hat * t / sqrt(spread), _variance * q_hat / spread
        return {W: self.average((K1(self.field, V_hat) - slope * known) ** 2 + slope**2 * unknown)}

    @property
    def surprise(self) -> sympy.Expr:
        """The mean of -ln P(w) over the students, which turns a potential into a count."""
        weights = [weight for weight, _, _ in self.prior.components]
        if not self.prior.discrete or len(set(weights)) == 1:
            return entropy_of(self.prior)
        total = LogSumExp(*exponents(self.prior))  # whose slopes are the chances of the components
        mean = sum(-log(weight) * total.fdiff(i) for i, weight in enumerate(weights, 1))
        return self._by_component([mean] * len(weights))

    @property
    def equivocation(self) -> sympy.Expr:
        """What remains unknown of a discrete weight, given its field."""
        logs = exponents(self.prior)
        return self._by_component([LogSumExp(*(sympy.expand(e - own) for e in logs)) for own in logs])

    def _by_component(self, integrands: list[sympy.Expr]) -> sympy.Expr:
        total = S.Zero
        for (weight, mean, v), integrand in zip(self.prior.components, integrands, strict=True):
            field = self.field.xreplace({_mean: mean, _variance: v})
            total += weight * average(integrand.xreplace({B: field, A: V_hat}).xreplace(self.hats), t)
        return total

    @property
    def replicon(self) -> sympy.Expr:
        """The prior's factor in the de Almeida-Thouless condition."""
        return self.closed(self.average(K2(self.field, V_hat) ** 2))
