"""Convex losses of one example, as functions of its margin y z."""

import functools

import numpy as np
import sympy
from sympy import S

from ...core.symbolic.symbols import margin
from .part import Part, formula
from .pieces import Pieces
from .stand_ins import typical

__all__ = ["Convex", "Hinge", "Logistic", "Square"]


def _slope(expr: sympy.Expr) -> sympy.Expr:
    """That of ln cosh as a tanh, since the quotient overflows."""
    slope = expr.diff(margin)
    return slope.replace(sympy.sinh, lambda x: sympy.tanh(x) * sympy.cosh(x)) if expr.has(sympy.log) else slope


class Convex(Part):
    """Any convex loss, from an expression in `margin`; `Piecewise`, `Max` and `Abs` are allowed."""

    def __init__(self, expr: object) -> None:
        self.expr = formula("the loss", expr, margin)
        self._parameters = (self.expr,)
        if self.expr.free_symbols <= {margin}:
            self._check()

    def _check(self) -> None:
        values, slope = pieces_and_slope(self)
        margins, curvatures = slope.map(lambda e: e.diff(margin)).samples()
        undefined = np.isnan(values.samples()[1]) & (np.abs(margins) < 30)
        bad = [*margins[(curvatures < -1e-12) | undefined], *(typical(at) for at, _ in values.jumps)]
        bad += [typical(at) for at, size in slope.jumps if typical(size) < 0]
        if bad:
            raise ValueError(f"the loss {self.expr} is not convex near margin = {min(bad, key=abs):.3g}")
        beside = [slope.side(p, S.Zero, "+") for p in slope.parts if typical(p.low) <= 0 <= typical(p.high)]
        if min(map(typical, beside)) <= 0 <= max(map(typical, beside)):
            raise ValueError(f"the loss {self.expr} is least at margin 0, so the weights stay zero")


class Square(Convex):
    """(1 - margin)**2 / 2."""

    def __init__(self) -> None:
        super().__init__((1 - margin) ** 2 / 2)
        self._parameters = ()


class Hinge(Convex):
    """max(0, 1 - margin)."""

    def __init__(self) -> None:
        super().__init__(sympy.Max(0, 1 - margin))
        self._parameters = ()


class Logistic(Convex):
    """ln(1 + exp(-margin))."""

    def __init__(self) -> None:
        super().__init__(sympy.log(1 + sympy.exp(-margin)))
        self._parameters = ()


@functools.lru_cache(maxsize=256)
def pieces_and_slope(loss: Convex) -> tuple[Pieces, Pieces]:
    """A loss and its derivative, in smooth pieces."""
    values = Pieces.of(loss.expr, margin)
    return values, values.map(_slope)
