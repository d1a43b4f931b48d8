"""The channel that a student assumes, as the weight that it gives to each of the teacher's labels."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Protocol

import sympy
from sympy import S, log, oo, pi, sin, sqrt

from ...core import Derivation, NoSolution, R, phi, theta, z
from ...core.symbolic.blurred import MISFIT
from ..notation import LABEL, Tag, V, block, omega
from ..parts.pieces import Pieces
from .energetic import Errors
from .finite_labels import FiniteLabels
from .logarithm import is_concave, logarithms, mean_logarithm
from .real_labels import RealLabels

LETTER = "P_{s}"
FIELD = r"If its field has the mean $\omega$ and the variance $V$, "
_LOG_WEIGHT = FIELD + "the logarithm of a student's mean weight on {} "
_ORDERS = ("is", r"has, in $\omega$, the first derivative", r"has, in $\omega$, the second derivative")
_MEAN_LOG = FIELD + "the mean logarithm of the chance that a student gives to {} is"


class Assumed(Protocol):
    """What the student's channel makes of the labels of `teacher`, over which the integrands are summed."""

    scale_free: bool  # whether only the sign of the student's field counts
    even: bool  # whether that sign does not count
    blind: bool  # whether a symmetry keeps the energetic term from depending on the overlap
    hard: bool  # whether an example can rule a student out
    flat: bool  # whether it can do nothing else

    @property
    def teacher(self) -> FiniteLabels | RealLabels: ...

    @property
    def concave(self) -> bool:
        """Whether the logarithm of the weight of each label is concave in the field."""

    @property
    def form(self) -> Hashable:
        """Every question that is asked of the two channels together."""

    def introduce(self, d: Derivation) -> None:
        """Define L, the logarithm of a student's mean weight, two derivatives of it, and the mean logarithm N."""

    def named(self, letter: str, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        """One of those, for the general label."""

    def errors(self, length: sympy.Expr) -> Errors:
        """Those of a student at the angle theta, whose field has this variance."""


def assumed(teacher: FiniteLabels | RealLabels, own: FiniteLabels | RealLabels) -> Assumed:
    if isinstance(own, RealLabels) and own.deterministic:
        raise ValueError(
            "a student who takes real labels to be free of noise must have the teacher's prior and f; "
            "give its channel a small variance"
        )
    if isinstance(teacher, FiniteLabels):
        return OnFiniteLabels(teacher, own)
    if isinstance(own, RealLabels):
        return OnRealLabels(teacher, own)
    if teacher.deterministic and teacher.f.steps:
        raise ValueError("for a student with finitely many labels, give the teacher's too as channels.Labels")
    raise NoSolution("the teacher's labels are real and the student expects finitely many, so no student fits the data")


def introduce_weight(d: Derivation, label: str, names: Iterable[sympy.Expr], values: Iterable[sympy.Expr]) -> None:
    """Define L and some of its derivatives, for the label of this name."""
    for order, name, value in zip(_ORDERS, names, values, strict=False):
        d.abbreviate(_LOG_WEIGHT.format(label) + order, name, value)


def log_weights(tag: Tag) -> list[sympy.Expr]:
    return [block("L", tag, order)(omega, V) for order in range(3)]


class OnFiniteLabels:
    """A student who takes the labels to be real gives each its density, and answers with the nearest to its f(z)."""

    def __init__(self, teacher: FiniteLabels, own: FiniteLabels | RealLabels) -> None:
        self._own, self.even = own, own.even
        if isinstance(own, RealLabels):
            self.chance = {y: _density(own, y) for y in teacher.chance}
            self.answers = _nearest(own.f, sorted(teacher.chance))
        elif missing := [y for y in teacher.chance if y not in own.chance]:
            raise NoSolution(
                f"the student's channel gives the label {missing[0]} no chance, so no student fits the data"
            )
        else:
            self.chance, self.answers = {y: own.chance[y] for y in teacher.chance}, own.answers
        self.teacher = teacher.beside(self.chance)
        pieces = [piece for chance in self.chance.values() for piece in chance.parts]
        steps = all(chance.steps for chance in self.chance.values())
        self.scale_free = steps and all(piece.high in (0, oo) for piece in pieces)
        self.hard = any(piece.expr == 0 for piece in pieces)
        self.flat = steps and all(len({p.expr for p in x.parts} - {0}) == 1 for x in self.chance.values())
        self.blind = (teacher.even and _is_odd(self.chance.values())) or (own.even and _is_odd(teacher.chance.values()))

    @property
    def concave(self) -> bool:
        return self._own.linear if isinstance(self._own, RealLabels) else all(map(is_concave, self.chance.values()))

    @property
    def form(self) -> Hashable:
        shapes = tuple((len(x), x.as_steps is None) for x in (*self.chance.values(), *self.answers.values()))
        return tuple(self.teacher.labels.items()), shapes, self.flat, self.blind, self.concave

    def introduce(self, d: Derivation) -> None:
        own, teacher = self._own, self.teacher
        if isinstance(own, FiniteLabels):
            own.require_within_reach()
        found = {}
        for y in teacher.labels:
            chance = self.chance[y].searched().for_variance(own.power)
            if isinstance(own, RealLabels) and own.linear:
                found[y] = [x.xreplace({LABEL: y}) for x in _of_a_line(own)]
            else:
                found[y] = [chance.where(x) for x in (*logarithms(chance), mean_logarithm(chance))]
        for order, y in itertools.product(range(4), found):
            text = (_LOG_WEIGHT + _ORDERS[order] if order < 3 else _MEAN_LOG).format(teacher.named(y))
            d.abbreviate(text, teacher.for_label(self.named("LLLN"[order], order % 3, omega, V), y), found[y][order])

    def named(self, letter: str, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block(letter, 1, order)(mean, variance)

    def errors(self, length: sympy.Expr) -> Errors:
        conditions = (x for side in (self.teacher.answers, self.answers) for x in next(iter(side.values())).conditions)
        return self.teacher.errors_of(self.answers, length, Pieces(z, (), conditions=tuple(conditions)))


class OnRealLabels:
    scale_free = hard = flat = False

    def __init__(self, teacher: RealLabels, own: RealLabels) -> None:
        self.teacher, self._own, self.even = teacher, own, own.even
        self.blind = own.linear and teacher.even
        self.concave, self.form = own.linear, (own.linear, teacher.linear)

    def introduce(self, d: Derivation) -> None:
        own = self._own
        if own.linear:
            *values, mean_log = _of_a_line(own)
        else:
            value, first, second = map(own.density, range(3))
            values = [log(value), first / value, second / value - (first / value) ** 2]
            mean_log = -(log(2 * pi * own.noise) + own.density(MISFIT) / value) / 2
        introduce_weight(d, "the label $y$", (self.named("L", order, omega, V) for order in range(3)), values)
        d.abbreviate(_MEAN_LOG.format("the label $y$"), self.named("N", 0, omega, V), mean_log)

    def named(self, letter: str, order: int, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        return block(letter, 0, order)(mean, variance, LABEL)

    def errors(self, length: sympy.Expr) -> Errors:
        return self.teacher.missed_by(self._own.f, R, length, self.teacher.power * sin(theta) ** 2)


def _of_a_line(own: RealLabels) -> list[sympy.Expr]:
    """L, its two derivatives, and N. The label is Gaussian, given the mean of the field."""
    line, noise = own.f.parts[0].expr, sympy.Dummy(positive=True)
    spread = line.diff(z) ** 2 * V + noise
    value = -((LABEL - line.subs(z, omega)) ** 2) / (2 * spread) - log(2 * pi * spread) / 2
    misfit = 1 + 2 * noise * value.diff(noise)  # the mean square of y - f(z), over the noise
    found = [value, value.diff(omega), value.diff(omega, 2), -(log(2 * pi * noise) + misfit) / 2]
    return [x.xreplace({noise: own.noise}) for x in found]


def _density(own: RealLabels, y: sympy.Expr) -> Pieces:
    return own.f.map(lambda f: phi((y - f) / sqrt(own.noise)) / sqrt(own.noise))


def _nearest(f: Pieces, labels: list[sympy.Expr]) -> dict[sympy.Expr, Pieces]:
    cases = [(a, f.at(z) <= (a + b) / 2) for a, b in itertools.pairwise(labels)]
    nearest = Pieces.of(sympy.Piecewise(*cases, (labels[-1], S.true)), z)
    return {y: nearest.indicator(y) for y in reversed(labels)}


def _is_odd(chances: Iterable[Pieces]) -> bool:
    """Whether two labels trade places as the field is reversed, and no others depend on it."""
    varying = [chance for chance in chances if len(chance) > 1 or not chance.steps]
    return len(varying) == 2 and varying[0].mirrors(varying[1])
