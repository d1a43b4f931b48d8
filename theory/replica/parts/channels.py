"""Channels: how the teacher's field z = w.x / sqrt(n) becomes a label y = +-1."""

import dataclasses
import functools
from typing import Any

import numpy as np
import sympy
from sympy import Piecewise, S

from ...core.errors import NoSolution
from ...core.symbolic.average import Average
from ...core.symbolic.functions import H
from ...core.symbolic.symbols import z
from ..notation import V, omega
from .part import Part, formula, parameter
from .pieces import Pieces

__all__ = ["Door", "FieldNoise", "Flip", "Likelihood", "Sign"]


class Likelihood(Part):
    """Any channel, from `expr` = P(y = +1) as an expression in `z`; `Piecewise` is allowed."""

    def __init__(self, expr: Any) -> None:
        self.likelihood = formula("the likelihood", expr, z)
        self._parameters = (self.likelihood,)
        positive = Pieces.of(self.likelihood, z, sympy.Interval(0, 1))
        self._chance = {1: positive, -1: positive.complement()}
        if self.likelihood.free_symbols <= {z}:
            self._check()

    def _check(self) -> None:
        fields, chances = self._chance[1].samples()
        bad = ~((chances >= -1e-13) & (chances <= 1 + 1e-13)) & ~(np.isnan(chances) & (np.abs(fields) > 30))
        if bad.any():
            i = np.nonzero(bad)[0][np.argmin(np.abs(fields[bad]))]
            raise ValueError(f"the likelihood must lie in [0, 1], but is {chances[i]:.6g} at z = {fields[i]:.4g}")
        if len(self._chance[1].parts) == 1 and self._chance[1].steps:
            raise NoSolution("the likelihood does not depend on z, so the labels say nothing about the teacher")

    @functools.cached_property
    def _decision(self) -> Pieces:
        return self._chance[1].above(S.Half)

    @property
    def decision(self) -> sympy.Expr:
        """One where +1 is the likelier label, and else zero."""
        return self._decision.where(self._decision.at(z))

    @property
    def deterministic(self) -> bool:
        """Whether the field fixes the label."""
        return all(piece.expr in (0, 1) for piece in self._chance[1].parts)

    @property
    def _needs_quadrature(self) -> bool:
        return bool(self._chance[1].smoothed(0, omega, V).has(Average))

    @property
    def _even(self) -> bool:
        """Whether the sign of the field says nothing about the label."""
        return self._chance[1].mirrors(self._chance[1])

    @functools.cached_property
    def _labels(self) -> dict[int, int]:
        """The labels to sum over, each with the number that it stands for."""
        return {1: 2} if self._chance[1].mirrors(self._chance[-1]) else {1: 1, -1: 1}


class Sign(Likelihood):
    """The sign of the field."""

    def __init__(self) -> None:
        super().__init__(Piecewise((1, z > 0), (0, True)))
        self._parameters = ()


class Flip(Likelihood):
    """The sign of the field, reversed with chance `eta`."""

    def __init__(self, eta: Any) -> None:
        eta = parameter("eta", eta, 0, 1, "[]")
        super().__init__(Piecewise((1 - eta, z > 0), (eta, True)))
        self._parameters = (eta,)


class FieldNoise(Likelihood):
    """The sign of the field plus Gaussian noise of this `variance`."""

    def __init__(self, variance: Any) -> None:
        variance = parameter("variance", variance, 0, ends="[)")
        super().__init__(Sign().likelihood if variance == 0 else H(-z / sympy.sqrt(variance)))
        self._parameters = (variance,)


class Door(Likelihood):
    """+1 where the field lies between -K and K."""

    def __init__(self, K: Any) -> None:
        K = parameter("K", K, 0)
        super().__init__(Piecewise((0, z < -K), (1, z < K), (0, True)))
        self._parameters = (K,)
        self._chance = {y: dataclasses.replace(x, conditions=()) for y, x in self._chance.items()}  # K is positive
