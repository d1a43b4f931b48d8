"""The entropic side of every ensemble: one weight, drawn from the prior and tilted by a field.

The field is B = R_hat w* + sqrt(q_hat) t, and the weight of w is exp(B w - V_hat w^2 / 2).
"""

import functools
import itertools
from dataclasses import dataclass

import sympy
from sympy import S, log, sqrt

from ..core.average import average, by_parts
from ..core.derivation import Derivation
from ..core.special import LogSumExp
from ..core.symbols import R, q, q_hat, t
from .blocks import A, B, R_hat, V, V_hat, W, block, written_out
from .priors import Prior

K, K1, K2 = (block("K", 0, order) for order in range(3))
_mean, _variance = sympy.Dummy("mean", real=True), sympy.Dummy("variance", positive=True)
FIELD = R_hat * _mean + sqrt(q_hat + R_hat**2 * _variance) * t  # for a teacher's weight from one component


def exponents(prior: Prior) -> list[sympy.Expr]:
    """The logarithm of each component's share of the tilted weight, by completing the square."""
    return [
        log(weight) - log(1 + A * v) / 2 + (v * B**2 + 2 * mean * B - A * mean**2) / (2 * (1 + A * v))
        for weight, mean, v in prior.components
    ]


def shares(prior: Prior) -> list[sympy.Expr]:
    """The chance of each component under the tilted weight."""
    total = LogSumExp(*exponents(prior))
    return [total.fdiff(i + 1) for i in range(len(total.args))] if len(prior.components) > 1 else [S.One]


def cumulants(prior: Prior) -> list[sympy.Expr]:
    """K(B, A), the logarithm of the tilted weight, and its first two derivatives: its mean and variance."""
    if fixed_norm(prior) and prior.discrete and is_symmetric(prior):
        size = prior.components[1][1]
        first = log(sympy.cosh(size * B)) - A * size**2 / 2
        slope = first.diff(B).xreplace({sympy.sinh(size * B): sympy.tanh(size * B) * sympy.cosh(size * B)})
        return [first, slope, slope.diff(B).subs(sympy.tanh(size * B) ** 2, 1 - sympy.sech(size * B) ** 2)]
    logs, chances = exponents(prior), shares(prior)
    parts = [(chance, e.diff(B), e.diff(B, 2)) for chance, e in zip(chances, logs, strict=True)]
    # The variance as a sum of positive terms, so that it keeps its digits when it is tiny.
    between = sum(a[0] * b[0] * (a[1] - b[1]) ** 2 for a, b in itertools.combinations(parts, 2))
    return [LogSumExp(*logs), sum(p * mean for p, mean, _ in parts), sum(p * v for p, _, v in parts) + between]


def is_symmetric(prior: Prior) -> bool:
    return set(prior.components) == {(weight, -mean, v) for weight, mean, v in prior.components}


def fixed_norm(prior: Prior) -> bool:
    """Whether all students have one length."""
    return prior.spherical or (prior.discrete and len({mean**2 for _, mean, _ in prior.components}) == 1)


def is_gaussian(prior: Prior) -> bool:
    return prior.components == ((1, 0, 1),)


@functools.cache
def _stationary_integrands() -> dict[sympy.Symbol, sympy.Expr]:
    """R, q and V as averages, from stationarity of -R R_hat + ((q + V) V_hat - V q_hat)/2 + G_S in the hats."""
    coupling = -R * R_hat + ((q + V) * V_hat - V * q_hat) / 2
    slopes = [coupling.diff(hat) + by_parts(K(FIELD, V_hat).diff(hat), t) for hat in (R_hat, q_hat, V_hat)]
    coefficients, averages = sympy.linear_eq_to_matrix(slopes, R, q, V)
    solution = (coefficients.inv() * averages).expand()
    return dict(zip((R, q, V), solution, strict=True))


@dataclass(frozen=True)
class Entropic:
    """The entropic term and the order parameters of a prior, as functions of the hats."""

    d: Derivation
    prior: Prior
    hats: dict[sympy.Symbol, sympy.Expr]  # what an ensemble puts for R_hat, q_hat or V_hat

    def introduce(self) -> None:
        first, mean, variance = cumulants(self.prior)
        self.d.define(
            r"One weight in a field has $K = \ln\int dP(w)\, e^{Bw - Aw^2/2}$, for this prior", K(B, A), first
        )
        self.d.define("Its mean is the derivative in $B$,", K1(B, A), mean)
        self.d.define("and its variance the second derivative.", K2(B, A), variance)

    def average(self, integrand: sympy.Expr, closed: bool = True) -> sympy.Expr:
        """The average over the teacher's weight and over t, of an integrand in FIELD."""
        components = list(self.prior.components)
        if is_symmetric(self.prior) and not any(mean.free_symbols for _, mean, _ in components):
            components = [(weight * (2 if mean else 1), mean, v) for weight, mean, v in components if mean >= 0]
        terms = (
            weight * integrand.xreplace({_mean: mean, _variance: v}).xreplace(self.hats)
            for weight, mean, v in components
        )
        total = sympy.Add(*(average(term, t) for term in terms))
        if len(self.prior.components) > 1 or not closed:
            return total
        value = sympy.expand(written_out(self.d, total).doit())
        logs = sympy.Add(*(term for term in sympy.Add.make_args(value) if term.has(log)))
        return sympy.factor(value - logs) + logs

    @property
    def term(self) -> sympy.Expr:
        return self.average(K(FIELD, V_hat))

    @property
    def order_parameters(self) -> dict[sympy.Symbol, sympy.Expr]:
        return {name: self.average(integrand) for name, integrand in _stationary_integrands().items()}

    @property
    def stages(self) -> list[dict[sympy.Symbol, sympy.Expr]]:
        """R, q, V, and then W = q - R^2/rho as a sum of squares, since at large alpha the difference cancels."""
        if is_gaussian(self.prior):
            return [self.order_parameters, {W: (q_hat * V**2).xreplace(self.hats)}]
        spread, slope = q_hat + R_hat**2 * _variance, R / self.prior._power
        known = _mean + _variance * R_hat * t / sqrt(spread)  # the teacher's weight, given the field
        squares = (K1(FIELD, V_hat) - slope * known) ** 2 + slope**2 * _variance * q_hat / spread
        if self.prior.discrete:
            squares = (K1(FIELD, V_hat) - slope * _mean) ** 2
        return [self.order_parameters, {W: self.average(squares)}]

    @property
    def surprise(self) -> sympy.Expr:
        """The mean of -ln P(w) over the students, which turns a potential into a count."""
        weights = [weight for weight, _, _ in self.prior.components]
        if not self.prior.discrete or len(set(weights)) == 1:
            return self.prior._entropy
        mean = sum(-log(weight) * share for weight, share in zip(weights, shares(self.prior), strict=True))
        return self._by_component([mean] * len(weights))

    @property
    def equivocation(self) -> sympy.Expr:
        """What remains unknown of a discrete weight, given its field."""
        logs = exponents(self.prior)
        return self._by_component([LogSumExp(*(sympy.expand(e - own) for e in logs)) for own in logs])

    def _by_component(self, integrands: list[sympy.Expr]) -> sympy.Expr:
        total = S.Zero
        for (weight, mean, v), integrand in zip(self.prior.components, integrands, strict=True):
            field = FIELD.xreplace({_mean: mean, _variance: v})
            total += weight * average(integrand.xreplace({B: field, A: V_hat}).xreplace(self.hats), t)
        return total

    @property
    def replicon(self) -> sympy.Expr:
        """The prior's factor in the de Almeida-Thouless condition."""
        return self.average(K2(FIELD, V_hat) ** 2)


def on_the_sphere(d: Derivation, replicas: sympy.Symbol) -> sympy.Expr:
    """The entropic term of the sphere at its saddle point, from the volume of replicas with given overlaps."""
    determinant = d.lemma(
        "replica.determinant",
        r"On the sphere the hats can be eliminated. Replicas with given overlaps fill a volume $(\det C)^{n/2}$, "
        r"where $C$ holds their overlaps $q$ and the teacher's overlap $R$ with each; with $W = q - R^2$,",
        sympy.Symbol("det_C"),
        V ** (replicas - 1) * (V + replicas * W),
    )
    limit = sympy.expand((log(determinant) / 2).diff(replicas).subs(replicas, 0))
    return d.step(
        r"The slope of $\tfrac12\ln\det C$ at zero replicas can then stand for all of $\Phi$ but $\alpha G_E$.",
        sympy.Symbol("S"),
        limit,
    )
