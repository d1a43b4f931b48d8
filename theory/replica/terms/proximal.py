"""One example at zero temperature: the margin or residual x that minimises loss(x) + (x - omega)^2 / (2 chi)."""

import functools
import itertools
from typing import NamedTuple, SupportsIndex

import numpy as np
import sympy
from sympy import S, oo

from ...core import FLOATS, Arithmetic, Array, Numbers, Printer, Special, compiled, margin, printed
from ...core.arithmetic import Arb, midpoints, written_out
from ...core.solvers.roots import bracketed
from ..notation import chi, omega
from ..parts.breakpoints import Piece
from ..parts.losses import Convex, floor_of, least_of, pieces_and_slope
from ..parts.pieces import Pieces
from ..parts.stand_ins import typical

_TINY = 1e-130
_Case = tuple[list[sympy.Expr], sympy.Expr]  # the functions of an envelope, and the omega up to which they hold


class Envelope(NamedTuple):
    """Functions of omega and chi: minus that minimum, its two derivatives in omega, and the loss at the best x."""

    value: Pieces
    slope: Pieces
    bend: Pieces
    loss: Pieces


def envelope(loss: Convex) -> Envelope:
    cases: list[_Case] = []
    pieces, slopes = pieces_and_slope(loss)
    kinks = dict(slopes.jumps)
    for piece, slope in zip(pieces.parts, slopes.parts, strict=True):
        bend = slope.expr.diff(margin)
        linear = not bend.has(margin)
        x = sympy.solve(margin + chi * slope.expr - omega, margin)[0] if linear else _solver(slope)(omega, chi)
        values = [-piece.expr - chi * slope.expr**2 / 2, -slope.expr, -bend / (1 + chi * bend), piece.expr]
        values = [sympy.factor(v.subs(margin, x)) if linear else v.xreplace({margin: x}) for v in values]
        kink = piece.high
        reach = kink if kink is S.Infinity else kink + chi * slopes.side(slope, kink, "-")
        cases.append((values, reach))
        if kink in kinks:  # a range of omega sticks to the kink
            cases.append((_stuck(kink, pieces.side(piece, kink, "-")), reach + chi * kinks[kink]))
    return _joined(cases, pieces)


def wall(loss: Convex) -> Envelope:
    """The limit of the envelope as the loss, less its least value, is scaled up: x stays where the loss is least."""
    low, high = floor_of(loss)
    pieces, _ = pieces_and_slope(loss)
    ranges = [(low, low)] * (low != -oo) + [(omega, high)] + [(high, oo)] * (high != oo)
    least = least_of(loss)
    return _joined(
        [([*_stuck(x, S.Zero)[:3], least], end) for x, end in ([(low, oo)] if low == high else ranges)], pieces
    )


def _stuck(x: sympy.Expr, loss: sympy.Expr) -> list[sympy.Expr]:
    value = -loss - (x - omega) ** 2 / (2 * chi)
    return [*(value.diff(omega, order) for order in range(3)), loss]


def _joined(cases: list[_Case], loss: Pieces) -> Envelope:
    ends = list(itertools.pairwise([-oo, *(end for _, end in cases)]))
    columns = zip(*(values for values, _ in cases), strict=True)
    parts = (tuple(Piece(*end, x) for end, x in zip(ends, column, strict=True)) for column in columns)
    return Envelope(*(Pieces(omega, x, loss.stand_ins, loss.conditions) for x in parts))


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
            balance = x + chi * self.slope.expr.subs(margin, x)
            meaning = rf"= x \text{{ where }} \omega = {printer.marked(balance)}"
            printer.own_notation[balance] = r"\operatorname{prox}(\omega, \chi)", meaning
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
        unit = _TINY if _is_sharp(cls.slope) else 1  # so that a root near zero has all its digits
        low, high = (low or unit, high or -unit) if unit < 1 else (low, high)

        def excess(u: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
            x = unit * np.sinh(u)
            return np.arcsinh(np.clip(x + width[rows] * program(FLOATS, x)[0] - target[rows], -1e300, 1e300))

        start = np.clip(target, low, high)
        step = np.clip(target - width * program(FLOATS, start)[0], max(low, -1e100), min(high, 1e100))
        ends = np.arcsinh(start / unit), np.arcsinh(step / unit)
        values = excess(ends[0], slice(None)), excess(ends[1], slice(None))
        same_side = values[0] * values[1] > 0  # by rounding only
        first = abs(values[0]) < abs(values[1])
        values = np.where(same_side & first, 0, values[0]), np.where(same_side & ~first, 0, values[1])
        root = unit * np.sinh(bracketed(excess, ends, values, 1e-11 if unit == 1 else 1e-14))
        return root if unit == 1 else np.where(abs(root) > 2 * unit, root, np.nan)


@functools.cache
def _is_sharp(slope: Piece) -> bool:
    """Whether a piece ends at zero with a fractional power, as that of |x|^(3/2) does."""
    powers = (x for x in slope.expr.atoms(sympy.Pow) if not x.exp.is_integer)
    return 0 in (slope.low, slope.high) and any(x.base.subs(margin, 0) == 0 for x in powers)


def _applied(slope: Piece, *args: sympy.Expr) -> sympy.Expr:
    return _solver(slope)(*args)


@functools.cache
def _solver(slope: Piece) -> sympy.FunctionClass:
    # SymPy tells functions apart by name when it sorts them, so each needs its own.
    return type(f"prox{_solver.cache_info().currsize or ''}", (Proximal,), {"slope": slope})
