"""Channels: how the teacher's field z = w.x / sqrt(n) becomes a label y."""

import dataclasses
import functools
import operator
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import sympy
from sympy import Piecewise, S

from ...core import Average, H, NoSolution, exact, shown, value_at, z
from ...core.compiler.landmarks import values_on
from ...saddle.system import vanishes
from ..notation import V, omega
from .breakpoints import grid_of
from .density import Density
from .likeliest import likeliest
from .part import Part, formula, parameter, unset_symbols
from .pieces import Pieces
from .softmax import divided_through

__all__ = ["Door", "FieldNoise", "Flip", "Labels", "Likelihood", "Real", "Sign"]
MAX_LABELS = 16


class Labels(Part):
    """Up to 16 labels, from `chances` = {y: P(y | z)}: numbers, with expressions in `z` that sum to one."""

    def __init__(self, chances: Mapping[object, object]) -> None:
        if not isinstance(chances, Mapping | sympy.Dict):
            raise ValueError(f"Labels needs a dict of each label's chance, {{y: P(y|z)}}, not {shown(repr(chances))}")
        if not 2 <= len(chances) <= MAX_LABELS:
            raise ValueError(f"a channel needs from 2 to {MAX_LABELS} labels, not {len(chances)}")
        self.chances: dict[sympy.Expr, sympy.Expr] = {}
        for key, chance in chances.items():
            if (y := exact(key, "label")) in self.chances:
                raise ValueError(f"the label {y} is given twice")
            name = f"the chance of the label {y}"
            self.chances[y] = exact(chance, name) if isinstance(chance, str | Fraction) else formula(name, chance, z)
        self._parameters = (sympy.Dict(self.chances),)
        if not unset_symbols(self):
            _require_distribution(self)
            _require_information(self, "no label's chance depends")

    @property
    def deterministic(self) -> bool:
        """Whether the field fixes the label."""
        return all(piece.expr in (0, 1) for chance in chances_of(self).values() for piece in chance.parts)


class Likelihood(Labels):
    """The labels +1 and -1, from `expr` = P(y = +1) as any expression in `z`; `Piecewise` is allowed."""

    def __init__(self, expr: object) -> None:
        self.likelihood = formula("the likelihood", expr, z)
        self.chances = {S.One: self.likelihood, S.NegativeOne: 1 - self.likelihood}
        self._parameters = (self.likelihood,)
        if self.likelihood.free_symbols <= {z}:
            _require_chance(chances_of(self)[1], "the likelihood")
            _require_information(self, "the likelihood does not depend")

    @property
    def decision(self) -> sympy.Expr:
        """One where +1 is the likelier label, and else zero."""
        return decision_of(self).where(decision_of(self).at(z))


class Sign(Likelihood):
    """The sign of the field."""

    def __init__(self) -> None:
        super().__init__(Piecewise((1, z > 0), (0, True)))
        self._parameters = ()


class Flip(Likelihood):
    """The sign of the field, reversed with chance `eta`."""

    def __init__(self, eta: object) -> None:
        rate = parameter("eta", eta, 0, 1, "[]")
        super().__init__(Piecewise((1 - rate, z > 0), (rate, True)))
        self._parameters = (rate,)


class FieldNoise(Likelihood):
    """The sign of the field plus Gaussian noise of this `variance`."""

    def __init__(self, variance: object) -> None:
        variance = parameter("variance", variance, 0, ends="[)")
        super().__init__(Sign().likelihood if variance == 0 else H(-z / sympy.sqrt(variance)))
        self._parameters = (variance,)


class Door(Likelihood):
    """+1 where the field lies between -K and K."""

    def __init__(self, K: object) -> None:
        edge = parameter("K", K, 0)
        super().__init__(Piecewise((0, z < -edge), (1, z < edge), (0, True)))
        self._parameters = (edge,)


class Real(Part):
    """The real label f(z) plus Gaussian noise of this `variance`. `Piecewise`, `Max` and `Abs` are allowed in `f`."""

    def __init__(self, f: object, variance: object = 0) -> None:
        self.f, self.variance = formula("f", f, z), parameter("variance", variance, 0, ends="[)")
        self._parameters = self.f, self.variance
        if self.f.has(sympy.I):
            raise ValueError(f"f must be real, not {self.f}")
        if self.f.free_symbols <= {z}:
            self._check()

    def _check(self) -> None:
        curve = curve_of(self)
        fields, values = curve.samples()
        if (bad := ~np.isfinite(values) & (np.abs(fields) < 30)).any():
            raise ValueError(f"f must be real and finite, but is not at z = {min(fields[bad], key=abs):.4g}")
        if len(curve) == 1 and curve.steps:
            raise NoSolution("f does not depend on z, so the labels say nothing about the teacher")

    @property
    def deterministic(self) -> bool:
        """Whether the field fixes the label."""
        return bool(self.variance == 0)

    def __repr__(self) -> str:
        return f"Real({self.f})" if self.deterministic else f"Real({self.f}, variance={self.variance})"


AnyChannel = Labels | Real


@functools.lru_cache(maxsize=256)
def _table(channel: Labels) -> tuple[list[sympy.Expr], Pieces]:
    """The labels from the largest down, and smooth pieces that hold the tuple of their chances."""
    if isinstance(channel, Likelihood):
        found = Pieces.of(channel.likelihood, z, sympy.Interval(0, 1)).map(lambda p: sympy.Tuple(p, 1 - p))
        found = dataclasses.replace(found, conditions=()) if isinstance(channel, Door) else found  # its K is positive
        return list(channel.chances), found
    labels = sorted(channel.chances, reverse=True)
    return labels, Pieces.of(sympy.Tuple(*map(channel.chances.get, labels)), z, sympy.Interval(0, 1))


def _columns(channel: Labels) -> dict[sympy.Expr, Pieces]:
    labels, table = _table(channel)
    return {y: table.map(operator.itemgetter(k)).merged() for k, y in enumerate(labels)}


@functools.lru_cache(maxsize=256)
def chances_of(channel: Labels) -> dict[sympy.Expr, Pieces]:
    """The chance of each label that occurs, in smooth pieces, from the largest label down."""
    found = _columns(channel)
    if len(found) > 2:
        found = {y: chance for y, chance in found.items() if any(piece.expr != 0 for piece in chance.parts)}
    if len(found) == 2:
        first, second = found
        return {first: found[first], second: found[first].complement()}
    return {y: chance.map(lambda e: divided_through(e, z)).searched() for y, chance in found.items()}


@functools.lru_cache(maxsize=256)
def curve_of(channel: Real) -> Pieces:
    """The function f, in smooth pieces."""
    return Pieces.of(channel.f, z, tails=False)


def table_of(channel: Labels) -> Pieces:
    """Those chances as one tuple, in pieces on which all are smooth."""
    labels, table = _table(channel)
    return table.map(lambda row: sympy.Tuple(*(row[labels.index(y)] for y in chances_of(channel))))


@functools.lru_cache(maxsize=256)
def decision_of(channel: Labels) -> Pieces:
    """The rank of the likeliest label, which is 0 for the least. Of two that tie, the lesser is taken."""
    first, *others = chances_of(channel).values()
    return first.above(S.Half) if len(others) == 1 else likeliest(table_of(channel))


def answers_of(channel: Labels) -> dict[sympy.Expr, Pieces]:
    """For each label, one where it is the likeliest, and else zero."""
    labels = list(chances_of(channel))
    return {y: decision_of(channel).indicator(len(labels) - 1 - k) for k, y in enumerate(labels)}


def alike(one: AnyChannel, other: AnyChannel | Density) -> bool:
    """Whether two channels are the same, however their breakpoints were written."""
    if isinstance(one, Real) and isinstance(other, Real):
        return curve_of(one) == curve_of(other) and bool(one.variance == other.variance)
    return isinstance(one, Labels) and isinstance(other, Labels) and chances_of(one) == chances_of(other)


def needs_quadrature(channel: AnyChannel | Density) -> bool:
    if isinstance(channel, Density):
        return not channel.mixture
    if isinstance(channel, Real):
        return len(curve := curve_of(channel)) > 1 or curve.parts[0].expr.diff(z).has(z)
    return any(chance.smoothed(0, omega, V).has(Average) for chance in list(chances_of(channel).values())[:-1])


def _require_chance(chance: Pieces, name: str) -> np.ndarray:
    """Returns the fields at which it was looked at."""
    if all(piece.expr.is_Rational and 0 <= piece.expr <= 1 for piece in chance.parts):
        return np.zeros(0)
    fields, chances = chance.samples()
    bad = ~((chances >= -1e-13) & (chances <= 1 + 1e-13)) & ~(np.isnan(chances) & (np.abs(fields) > 30))
    if bad.any():
        i = np.nonzero(bad)[0][np.argmin(np.abs(fields[bad]))]
        steep = np.isnan(chances[i]) and any(piece.expr.has(sympy.exp) for piece in chance.parts)
        hint = "; if an exponential overflows there, make it less steep and scale up the prior" * bool(steep)
        raise ValueError(f"{name} must lie in [0, 1], but is {chances[i]:.6g} at z = {fields[i]:.4g}{hint}")
    return fields


def _require_distribution(channel: Labels) -> None:
    grids = [_require_chance(chance, f"the chance of the label {y}") for y, chance in _columns(channel).items()]
    for piece in _table(channel)[1].parts:
        if sympy.expand_mul(excess := sympy.Add(*piece.expr) - 1) == 0:
            continue
        fields = grid_of(piece, np.concatenate(grids))
        fields = fields[np.argsort(np.abs(fields - np.pi / 10))]  # a field that is seldom special comes first
        worst = fields[np.argmax(np.abs(values_on(excess, z, fields).value) > 1e-12)]
        if not vanishes(there := excess.subs(z, sympy.Rational(worst)), max_extra=60):
            gap = float(value_at(there, {}, 6))
            total = f"{1 + gap:.6g}" if abs(gap) > 1e-5 else f"1 {'+' if gap > 0 else '-'} {abs(gap):.2g}"
            raise ValueError(f"the chances of the labels must sum to one, but sum to {total} at z = {worst:.4g}")


def _require_information(channel: Labels, cause: str) -> None:
    if all(len(chance) == 1 and chance.steps for chance in chances_of(channel).values()):
        raise NoSolution(f"{cause} on z, so the labels say nothing about the teacher")
