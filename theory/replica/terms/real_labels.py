"""Real labels y = f(z) + noise: the channel whose sum over labels is an integral."""

import functools
from collections.abc import Callable

import sympy
from sympy import S, log, sqrt

from ...core import Average, Derivation, Label, phi, q, t, z
from ...core.symbolic import Blurred, Total
from ...core.symbolic.convergence import exists
from ..notation import LABEL, Block, V, block, omega, written_out
from ..parts.channels import Real, curve_of
from ..parts.pieces import Pieces, s
from .energetic import Errors, at_the_teacher

_DENSITY = r"For a Gaussian field of mean $\omega$ and variance $V$, the density of the label $y$ "
_ORDERS = ("is", r"has in $\omega$ the derivative", r"has in $\omega$ the second derivative")
_X, _U = sympy.symbols("x u", real=True, cls=sympy.Dummy)


class RealLabels:
    """A `Channel`, whose named functions have the label as their third argument."""

    def __init__(self, channel: Real, power: sympy.Expr) -> None:
        self._channel, self.power, self.deterministic = channel, power, channel.deterministic
        self.given, self.f, self.noise = channel.f, curve_of(channel), channel.variance
        if exists(self.f.at(sqrt(power) * t) ** 2, t) is False:
            raise ValueError(f"{channel.f} grows too fast: at the teacher's field the labels have no finite variance")

    @property
    def cusp(self) -> bool:
        return bool(self.f.jumps)

    @property
    def linear(self) -> bool:
        return len(self.f) == 1 and not self.f.parts[0].expr.diff(z).has(z)

    @property
    def even(self) -> bool:
        """Whether the sign of the field says nothing about the label."""
        return self.f.mirrors(self.f)

    @property
    def steepness(self) -> sympy.Expr:
        """The squared slope of a linear f, by which its noise counts for less. Any other has one."""
        return self.f.parts[0].expr.diff(z) ** 2 if self.linear else S.One

    def density(self, order: int) -> sympy.Expr:
        """Z(y, omega, V), differentiated `order` times in omega."""
        return Blurred(self.f.at(_X), _X, LABEL, omega, V, self.noise, order)

    def smoothed(self, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block("Z", 0, order)(mean, variance, LABEL)

    def over_labels(self, integrand: sympy.Expr) -> sympy.Expr:
        return Total(integrand, LABEL)

    def describe(self, d: Derivation, text: str, letter: str = "P") -> None:
        d.letters.add("f")
        function = letter.replace("P", "f") + "(z)"
        f, width = Label(function, function, real=True), sqrt(self.noise)
        chance = sympy.DiracDelta(LABEL - f) if self.deterministic else phi((LABEL - f) / width) / width
        d.state(text, Label(f"{letter}(y|z)", rf"{letter}(y \mid z)"), chance)
        d.state(text, f, self._channel.f)

    def introduce(self, d: Derivation, orders: int) -> None:
        for order in range(orders):
            d.define(_DENSITY + _ORDERS[order], self.smoothed(order, omega, V), self.density(order))

    def closed(self, d: Derivation, term: sympy.Expr) -> sympy.Expr:
        """The energetic term by the moments of the label, where the logarithm of a student's weight is a polynomial."""
        factor, mean = term.as_coeff_Mul()
        integrand = mean.args[0].args[0]
        teacher = next(x for x in sympy.Mul.make_args(integrand) if isinstance(x, Block) and x.letter == "Z")
        weight = written_out(d, integrand / teacher).replace(Blurred, lambda *args: Blurred(*args).plain())
        weight = sympy.expand_log(weight, force=True)
        if weight.has(Average) or not weight.is_polynomial(LABEL, t):
            return term
        centre, variance, _ = teacher.args
        if self.linear:
            given = {LABEL: self.f.at(centre + sqrt(variance) * s) + sqrt(self.noise) * _U}
        else:  # given the teacher's field z, the shared part t is Gaussian
            share = d.unfolded(centre.diff(t)) / self.power
            given = {t: share * z + sqrt(1 - share**2 * self.power) * s, LABEL: _X + sqrt(self.noise) * _U}
        terms = sympy.Poly(sympy.expand(weight.xreplace(given)), t, s, _U, _X, z).terms()
        normal = {k: Average(t**k, t).doit() for powers, _ in terms for k in powers[:3]}
        total = sympy.Add(*(c * normal[i] * normal[j] * normal[k] * self.moment(*own) for (i, j, k, *own), c in terms))
        logs, rest = sympy.sift(sympy.Add.make_args(sympy.expand(total)), lambda x: x.has(log), binary=True)
        norm = sympy.logcombine(-2 * sympy.Add(*logs), force=True)
        return factor * (sympy.factor(sympy.Add(*rest)) - norm / 2)

    def moment(self, of_f: int, of_z: int = 0) -> sympy.Expr:
        """The mean of a power of f(z) times a power of z, at the teacher's field."""
        return _moment_of(self.f, self.power, of_f, of_z)

    def mean_of(self, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
        """It is the same at every field, and infinite where the label's density is."""
        if self.deterministic:
            return S.Infinity
        density = phi(_U) / sqrt(self.noise)
        return Average(sympy.expand_log(function(density) / density, force=True), _U).doit()

    def noise_floor(self) -> sympy.Expr:
        return self.noise

    def vote_errors(self) -> Errors:
        return {"test_error": self.noise + self._scatter}

    def undecided_errors(self) -> Errors:
        return {}

    def errors(self, length: sympy.Expr) -> Errors:
        """Those of a student from the posterior, who is as far from its mean as the teacher is."""
        return {"test_error": self.noise + 2 * self._scatter}

    @functools.cached_property
    def _scatter(self) -> sympy.Expr:
        """The mean variance of f, given what the students share."""
        if (whole := self.f.parts[0].expr).is_polynomial(z) and len(self.f) == 1:  # by Hermite's series
            slopes = (Pieces.of(whole.diff(z, k), z) for k in range(1, sympy.degree(whole, z) + 1))
            squares = (Average(x.smoothed(0, omega, V).subs(omega, sqrt(q) * t) ** 2, t).doit() for x in slopes)
            return sympy.expand(sympy.Add(*(x * V**k / sympy.factorial(k) for k, x in enumerate(squares, 1))))
        shared = self.f.for_variance(self.power).smoothed(0, omega, V).xreplace({omega: sqrt(q) * t})
        return self.moment(2) - Average(shared**2, t)

    def missed_by(self, answer: Pieces, overlap: sympy.Expr, length: sympy.Expr, across: sympy.Expr) -> Errors:
        """The errors of a student who applies `answer` to its field, of the variance `length`.

        Given that field, the teacher's has the variance `across`.
        """
        teacher = self.f.for_variance(self.power).smoothed(0, omega, V)
        both = teacher.xreplace({omega: overlap * t / sqrt(length), V: across}) * answer.at(sqrt(length) * t)
        agreement = Average(both, t).doit() if both.is_polynomial(t) else Average(both, t)
        return {"test_error": self.noise + self.moment(2) + _moment_of(answer, length, 2, 0) - 2 * agreement}


@functools.lru_cache(maxsize=256)
def _moment_of(f: Pieces, variance: sympy.Expr, of_f: int, of_z: int) -> sympy.Expr:
    return at_the_teacher(f.map(lambda e: e**of_f * z**of_z).merged(), variance)
