"""Channels: how the teacher's field z = w.x / sqrt(n) becomes a label y."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np
import sympy
from sympy import Piecewise, S

from ...core import Average, H, NoSolution, z
from ..notation import V, omega
from .part import Part, formula, parameter
from .pieces import Pieces

__all__ = ["Door", "FieldNoise", "Flip", "Labels", "Likelihood", "Real", "Sign"]


class Likelihood(Part):
    """The labels +1 and -1, from `expr` = P(y = +1) as any expression in `z`; `Piecewise` is allowed."""

    def __init__(self, expr: object) -> None:
        self.likelihood = formula("the likelihood", expr, z)
        self._parameters = (self.likelihood,)
        if self.likelihood.free_symbols <= {z}:
            self._check()

    def _check(self) -> None:
        positive = chance_of(self)
        if len(positive) > 1 and all(piece.expr.is_Rational and 0 <= piece.expr <= 1 for piece in positive.parts):
            return
        fields, chances = positive.samples()
        bad = ~((chances >= -1e-13) & (chances <= 1 + 1e-13)) & ~(np.isnan(chances) & (np.abs(fields) > 30))
        if bad.any():
            i = np.nonzero(bad)[0][np.argmin(np.abs(fields[bad]))]
            raise ValueError(f"the likelihood must lie in [0, 1], but is {chances[i]:.6g} at z = {fields[i]:.4g}")
        if len(positive.parts) == 1 and positive.steps:
            raise NoSolution("the likelihood does not depend on z, so the labels say nothing about the teacher")

    @property
    def decision(self) -> sympy.Expr:
        """One where +1 is the likelier label, and else zero."""
        return decision_of(self).where(decision_of(self).at(z))

    @property
    def deterministic(self) -> bool:
        """Whether the field fixes the label."""
        return all(piece.expr in (0, 1) for piece in chance_of(self).parts)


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


class Labels(Part):
    """Finitely many labels, from `chances` = {y: P(y | z)}, each an expression in `z`. They must sum to one."""

    def __init__(self, chances: Mapping[object, object]) -> None:
        self.chances = {
            parameter("a label", y): formula(f"the chance of the label {y}", chance, z) for y, chance in chances.items()
        }
        self._parameters = (sympy.Dict(self.chances),)


class Real(Part):
    """The real label f(z) plus Gaussian noise of this `variance`. `Piecewise`, `Max` and `Abs` are allowed in `f`."""

    def __init__(self, f: object, variance: object = 0) -> None:
        self.f, self.variance = formula("f", f, z), parameter("variance", variance, 0, ends="[)")
        self._parameters = self.f, self.variance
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


AnyChannel = Likelihood | Labels | Real


@functools.lru_cache(maxsize=256)
def chance_of(channel: Likelihood) -> Pieces:
    """The chance of the label +1, in smooth pieces."""
    found = Pieces.of(channel.likelihood, z, sympy.Interval(0, 1))
    return dataclasses.replace(found, conditions=()) if isinstance(channel, Door) else found  # its K is positive


@functools.lru_cache(maxsize=256)
def decision_of(channel: Likelihood) -> Pieces:
    """One where +1 is the likelier label, and else zero."""
    return chance_of(channel).above(S.Half)


@functools.lru_cache(maxsize=256)
def curve_of(channel: Real) -> Pieces:
    """The function f, in smooth pieces."""
    return Pieces.of(channel.f, z, tails=False)


def needs_quadrature(channel: Likelihood | Real) -> bool:
    if isinstance(channel, Real):
        return len(curve := curve_of(channel)) > 1 or curve.parts[0].expr.diff(z).has(z)
    return bool(chance_of(channel).smoothed(0, omega, V).has(Average))
