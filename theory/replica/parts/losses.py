"""Convex losses of one example, as functions of its margin y z or of its residual y - z."""

import dataclasses
import functools

import numpy as np
import sympy
from sympy import S, oo

from ...core.symbolic.symbols import margin, residual
from .part import Part, formula, parameter
from .pieces import Pieces
from .stand_ins import typical

__all__ = ["Absolute", "Convex", "Hinge", "Huber", "Logistic", "Square"]


def _slope(expr: sympy.Expr) -> sympy.Expr:
    """That of ln cosh as a tanh, since the quotient overflows."""
    slope = expr.diff(margin)
    return slope.replace(sympy.sinh, lambda x: sympy.tanh(x) * sympy.cosh(x)) if expr.has(sympy.log) else slope


class Convex(Part):
    """Any convex loss, from an expression in `margin` or in `residual`; `Piecewise`, `Max` and `Abs` are allowed."""

    def __init__(self, expr: object) -> None:
        names = {symbol.name for symbol in expr.free_symbols} if isinstance(expr, sympy.Expr) else set()
        if isinstance(expr, sympy.Expr) and margin.name in names and expr.has(residual):
            raise ValueError(f"the loss {expr} must depend on the margin or on the residual, and not on both")
        self._variable = residual if residual.name in names and margin.name not in names else margin
        self.expr = formula("the loss", expr, self._variable)
        self._parameters = (self.expr,)
        if self.expr.free_symbols <= {self._variable}:
            self._check()

    def _check(self) -> None:
        values, slope = pieces_and_slope(self)
        margins, curvatures = slope.map(lambda e: e.diff(margin)).samples()
        undefined = np.isnan(values.samples()[1]) & (np.abs(margins) < 30)
        bad = [*margins[(curvatures < -1e-12) | undefined], *(typical(at) for at, _ in values.jumps)]
        bad += [typical(at) for at, size in slope.jumps if typical(size) < 0]
        if bad:
            raise ValueError(f"the loss {self.expr} is not convex near {self._variable} = {min(bad, key=abs):.3g}")
        if self._variable == residual:
            if is_linear(self):
                raise ValueError(f"the loss {self.expr} is linear in the residual, so the labels do not matter to it")
            return
        beside = [slope.side(p, S.Zero, "+") for p in slope.parts if typical(p.low) <= 0 <= typical(p.high)]
        if min(map(typical, beside)) <= 0 <= max(map(typical, beside)):
            raise ValueError(f"the loss {self.expr} is least at margin 0, so the weights stay zero")


class Square(Convex):
    """residual**2 / 2, which for the labels +1 and -1 is (1 - margin)**2 / 2."""

    def __init__(self) -> None:
        super().__init__((1 - margin) ** 2 / 2)
        self._parameters = ()


class _SquareOfResidual(Convex):
    def __init__(self) -> None:
        super().__init__(residual**2 / 2)
        self._parameters = ()

    def __repr__(self) -> str:
        return "Square()"


class Absolute(Convex):
    """abs(residual)."""

    def __init__(self) -> None:
        super().__init__(abs(residual))
        self._parameters = ()


class Huber(Convex):
    """residual**2 / 2 up to the size `delta`, and linear beyond."""

    def __init__(self, delta: object) -> None:
        edge = parameter("delta", delta, 0)
        left, right = (side * edge * residual - edge**2 / 2 for side in (-1, 1))
        super().__init__(sympy.Piecewise((left, residual < -edge), (residual**2 / 2, residual < edge), (right, True)))
        self._parameters = (edge,)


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
    """A loss and its derivative, in smooth pieces. Their variable is called the margin, even if it is the residual."""
    values = Pieces.of(loss.expr.xreplace({residual: margin}), margin)
    if isinstance(loss, Huber):  # its delta is positive
        values = dataclasses.replace(values, conditions=())
    return values, values.map(_slope)


@functools.lru_cache(maxsize=256)
def of_the_residual(loss: Convex) -> Convex:
    """The form of a loss that serves labels other than +1 and -1."""
    if isinstance(loss, Square):
        return _SquareOfResidual()
    if not loss.expr.has(residual):
        raise ValueError(
            f"{loss!r} is a loss of the margin, which needs the labels +1 and -1; "
            "take one of the residual, such as losses.Square()"
        )
    return loss


def is_linear(loss: Convex) -> bool:
    slope = pieces_and_slope(loss)[1]
    return slope.steps and not slope.jumps


def is_even(loss: Convex) -> bool:
    values = pieces_and_slope(loss)[0]
    return values.mirrors(values)


@functools.lru_cache(maxsize=256)
def floor_of(loss: Convex) -> tuple[sympy.Expr, sympy.Expr]:
    """The ends of the range on which a loss is least. Both are the same infinity if it falls for ever."""
    slope = pieces_and_slope(loss)[1]
    falling, rising = (x.above(S.Zero).parts for x in (slope.map(lambda e: -e), slope))
    return falling[0].high if falling[0].expr else -oo, rising[-1].low if rising[-1].expr else oo


def has_floor(loss: Convex) -> bool:
    low, high = floor_of(loss)
    return low is not oo and high is not -oo


def least_of(loss: Convex) -> sympy.Expr:
    """The least value of a loss that has one."""
    return pieces_and_slope(loss)[0].at(next(end for end in floor_of(loss) if not end.is_infinite))
