"""One example at zero temperature: the margin x that minimises loss(x) + (x - omega)^2 / (2 chi)."""

import functools
from typing import SupportsIndex

import numpy as np
import sympy
from sympy import Piecewise, S

from ...core import FLOATS, Arithmetic, Array, Numbers, Printer, Special, compiled, margin, printed
from ...core.arithmetic import Arb, midpoints, written_out
from ...core.solvers.roots import bracketed
from ..notation import chi, omega
from ..parts.breakpoints import Piece
from ..parts.losses import Convex, pieces_and_slope
from ..parts.stand_ins import typical


def envelope(loss: Convex) -> list[sympy.Expr]:
    """Minus that minimum, as a function of omega and chi, and its first two derivatives in omega."""
    cases: list[tuple[list[sympy.Expr], sympy.Basic]] = []
    pieces, slopes = pieces_and_slope(loss)
    kinks = dict(slopes.jumps)
    for piece, slope in zip(pieces.parts, slopes.parts, strict=True):
        bend = slope.expr.diff(margin)
        linear = not bend.has(margin)
        x = sympy.solve(margin + chi * slope.expr - omega, margin)[0] if linear else _solver(slope)(omega, chi)
        values = [-piece.expr - chi * slope.expr**2 / 2, -slope.expr, -bend / (1 + chi * bend)]
        values = [sympy.factor(v.subs(margin, x)) if linear else v.xreplace({margin: x}) for v in values]
        if piece.high is S.Infinity:
            cases.append((values, True))
            break
        kink = piece.high
        reach = kink + chi * slopes.side(slope, kink, "-")
        cases.append((values, omega < reach))
        if kink in kinks:  # a range of omega sticks to the kink
            stuck = -pieces.side(piece, kink, "-") - (kink - omega) ** 2 / (2 * chi)
            cases.append(([stuck.diff(omega, order) for order in range(3)], omega < reach + chi * kinks[kink]))
    return [Piecewise(*((values[order], condition) for values, condition in cases)) for order in range(3)]


class Proximal(Special):
    """The x in one smooth piece of a loss at which x + chi loss'(x) = omega."""

    nargs = 2
    slope: Piece

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        first = self.slope.expr
        pull = S.One if argindex == 1 else -first
        return (pull / (1 + self.args[1] * first.diff(margin))).xreplace({margin: self})

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[object, ...]:
        return _applied, (self.slope, *self.args)

    def _as_plain(self) -> sympy.Expr:
        return sympy.Function("prox")(*self.args)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        if hasattr(printer, "own_notation"):
            x = sympy.Symbol("x", real=True)
            balance = printer.marked(x + chi * self.slope.expr.subs(margin, x))
            meaning = rf"= x \text{{ where }} \omega = {balance}"
            printer.own_notation[r"\operatorname{prox}(\omega, \chi)", meaning] = None
        text = rf"\operatorname{{prox}}\!\left({', '.join(printed(printer, x) for x in self.args)}\right)"
        return f"{text}^{{{exp}}}" if exp else text

    @classmethod
    def _numeric(cls, arithmetic: Arithmetic, target: Array, width: Array) -> Array:
        shape = np.broadcast_shapes(np.shape(target), np.shape(width))
        target, width = (np.broadcast_to(np.asarray(x, dtype=arithmetic.dtype), shape).ravel() for x in (target, width))
        program = compiled((margin,), cls.slope.expr, cls.slope.expr.diff(margin))
        x = arithmetic.array(cls._in_doubles(FLOATS.array(target), FLOATS.array(width)))
        for _ in range(1 if arithmetic is FLOATS else int(np.log2(arithmetic.digits / 10)) + 1):
            x = midpoints(x) if isinstance(arithmetic, Arb) else x  # only the last step's rounding counts
            slope, bend = program(arithmetic, x)
            x = x - (x + width * slope - target) / (1 + width * bend)
        return x.reshape(shape)

    @classmethod
    def _on_arb(cls, balls: Arb, target: Numbers, width: Numbers) -> Numbers:
        return cls._numeric(balls, written_out(target), written_out(width))[()]

    @classmethod
    def _in_doubles(cls, target: np.ndarray, width: np.ndarray) -> np.ndarray:
        """The root lies between any point of the piece and one gradient step from there."""
        program = compiled((margin,), cls.slope.expr)
        low, high = typical(cls.slope.low), typical(cls.slope.high)

        def excess(u: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
            x = np.sinh(u)
            return np.arcsinh(np.clip(x + width[rows] * program(FLOATS, x)[0] - target[rows], -1e300, 1e300))

        start = np.clip(target, low, high)
        step = np.clip(target - width * program(FLOATS, start)[0], max(low, -1e100), min(high, 1e100))
        ends = np.arcsinh(start), np.arcsinh(step)
        values = excess(ends[0], slice(None)), excess(ends[1], slice(None))
        same_side = values[0] * values[1] > 0  # by rounding only
        first = abs(values[0]) < abs(values[1])
        values = np.where(same_side & first, 0, values[0]), np.where(same_side & ~first, 0, values[1])
        return np.sinh(bracketed(excess, ends, values, 1e-11))


def _applied(slope: Piece, *args: sympy.Expr) -> sympy.Expr:
    return _solver(slope)(*args)


@functools.cache
def _solver(slope: Piece) -> sympy.FunctionClass:
    # SymPy tells functions apart by name when it sorts them, so each needs its own.
    return type(f"prox{_solver.cache_info().currsize or ''}", (Proximal,), {"slope": slope})
