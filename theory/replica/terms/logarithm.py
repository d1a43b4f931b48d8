"""ln Z and its derivatives, where Z is the smoothed chance of a label that a student may think all but impossible.

The teacher gives such labels all the same, so they count, though Z underflows.
"""

import functools
import itertools
from typing import ClassVar

import numpy as np
import sympy
from scipy import special
from sympy import S, log, oo, sqrt

from ...core import FLOATS, Arithmetic, Array, Floored, Numbers, Program, Special, compiled, phi, plain, t, z
from ...core.arithmetic import Arb, Ball, value_of
from ...core.compiler.program import construct
from ...core.symbolic import H, LogSumExp, Mass, Sigmoid
from ..notation import V, omega
from ..parts.breakpoints import Piece
from ..parts.pieces import Pieces
from ..parts.stand_ins import stood_in

_LOST, _TINY = 1e20 * FLOATS.tiny, sympy.Rational(1, 10**230)


def logarithms(chance: Pieces) -> list[sympy.Expr]:
    """ln Z(omega, V), and its first two derivatives in omega."""
    steps, noise = chance.as_steps or (chance.without_cancelling, S.Zero)
    if steps.steps and _has_gap(steps):
        return [_of_steps(steps, order, sqrt(V + noise)) / sqrt(V + noise) ** order for order in range(3)]
    value, first, second = (steps.smoothed(order, omega, V).xreplace({V: V + noise}) for order in range(3))
    found = [log(value), first / value, second / value - (first / value) ** 2]
    return found if steps.steps else [Unless(x, value) for x in found]


def mean_logarithm(chance: Pieces) -> sympy.Expr:
    """The mean of ln P over the Gaussian field, weighted by the chance P itself."""
    levels = {piece.expr for piece in chance.parts} - {0}
    if chance.steps and len(levels) == 1:
        return log(*levels)
    if chance.steps and _has_gap(chance):
        whole, parts = _of_steps(chance, 0, sqrt(V)), {p: _of_steps(chance.indicator(p), 0, sqrt(V)) for p in levels}
        return sympy.Add(*(p * log(p) * sympy.exp(part - whole) for p, part in parts.items()))
    steps, noise = chance.as_steps or (chance.without_cancelling, S.Zero)
    total = steps.smoothed(0, omega, V).xreplace({V: V + noise})
    weighted = chance.without_cancelling.map(lambda p: S.Zero if p == 0 else p * log_of(p)).smoothed(0, omega, V)
    return weighted / total if chance.steps else Unless(weighted / total, total)


def log_of(chance: sympy.Expr) -> sympy.Expr:
    """The logarithm of a chance, in a form that keeps its digits where that is near zero or one."""
    if isinstance(chance, Sigmoid):
        return -LogSumExp(0, -chance.args[0])
    if isinstance(chance, sympy.exp):
        return chance.exp
    if isinstance(chance, H) or not chance.has(z):
        return log(chance)
    first, rest = chance.as_two_terms() if chance.is_Mul else (S.Zero, chance)
    return log_of(first) + log_of(rest) if first.is_positive else log(Floored(chance, _TINY))


@np.errstate(all="ignore")
def is_concave(chance: Pieces) -> bool:
    """Whether its logarithm is, on a grid that resolves it."""
    parts = tuple(Piece(*map(stood_in, (p.low, p.high, p.expr))) for p in chance.parts)
    fields, values = Pieces(z, parts).without_cancelling.samples()
    (inside,) = np.nonzero(values > _LOST)
    x, y = fields[inside], np.log(values[inside])
    chords = y[:-2] + (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    return bool((np.diff(inside) == 1).all() and (chords - y[1:-1] < 1e-12 * (1 + abs(chords))).all())


def _has_gap(steps: Pieces) -> bool:
    return any(piece.expr == 0 for piece in steps.parts)


def _of_steps(steps: Pieces, order: int, width: sympy.Expr) -> sympy.Expr:
    table = [x for piece in steps.parts for x in (piece.expr, (piece.high - omega) / width)]
    return _KINDS[order](*table[:-1])


class OfSteps(Special):
    """A derivative of ln Z in the mean of a standard normal field, for a chance that is constant between its edges.

    Its arguments are the levels from left to right, with the edge between each two.
    """

    order: ClassVar[int]

    @classmethod
    def formula(cls, *table: sympy.Expr) -> sympy.Expr:
        levels, edges = table[::2], table[1::2]
        bands = zip(levels, itertools.pairwise([-oo, *edges, oo]), strict=True)
        total = sympy.Add(*(level * Mass(*ends) for level, ends in bands))
        jumps = [((b - a) * phi(x), x) for (a, b), x in zip(itertools.pairwise(levels), edges, strict=True)]
        first, second = sympy.Add(*(size for size, _ in jumps)), sympy.Add(*(size * x for size, x in jumps))
        return (log(total), first / total, second / total - (first / total) ** 2)[cls.order]

    @classmethod
    def eval(cls, *table: sympy.Expr) -> sympy.Expr | None:
        """A symmetry may cancel its terms."""
        return None if any(x.has(t, omega) for x in table) else cls.formula(*table)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.formula(*self.args).diff(symbol)

    def _as_plain(self) -> sympy.Expr:
        return plain(self.formula(*self.args))

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """In the middle of a gap the weight passes from one side to the other."""
        edges = self.args[1::2]
        gaps = (ends for level, ends in zip(self.args[2::2], itertools.pairwise(edges), strict=False) if level == 0)
        return [(u, S.One) for u in (*edges, *(sympy.expand(b**2 - a**2) / 2 for a, b in gaps))]

    @classmethod
    def _numeric(cls, arithmetic: Arithmetic, *table: Array) -> Array:
        if arithmetic is not FLOATS:  # nothing underflows
            return _by_formula(cls.order, len(table))(arithmetic, *table)[0]
        logarithm, pulls = _scaled(table)
        first, second = sum(pulls), sum(h * x for h, x in zip(pulls, table[1::2], strict=True))
        return np.asarray((logarithm, first, second - first**2)[cls.order])

    @classmethod
    def _on_arb(cls, balls: Arb, *table: Numbers) -> Numbers:
        return _by_formula(cls.order, len(table))(balls, *table)[0]

    @classmethod
    def _slopes(cls, arithmetic: Arithmetic, value: Array, *table: Array) -> list[Array]:
        """Those in the levels also stand for what the terms lose when they cancel."""
        _, pulls = _scaled(tuple(map(FLOATS.array, table)))
        pairs = list(zip(pulls, map(FLOATS.array, table[1::2]), strict=True))
        first, size, second = sum(pulls), sum(map(abs, pulls)), sum(h * x for h, x in pairs)
        by_edges = [(h, h * (first - x), h * (1 - (first - x) ** 2 + second - first**2))[cls.order] for h, x in pairs]
        relative = (2, 4 * size, 4 * (size**2 + sum(abs(h * x) for h, x in pairs)))[cls.order]
        by_levels = [np.where(p > 0, relative / p, 0) for p in map(FLOATS.array, table[::2])]
        return [arithmetic.array(x) for pair in zip(by_levels, [*by_edges, 0], strict=True) for x in pair][:-1]


class StepLog(OfSteps):
    order = 0


class StepSlope(OfSteps):
    order = 1


class StepBend(OfSteps):
    order = 2


_KINDS = StepLog, StepSlope, StepBend


@functools.cache
def _by_formula(order: int, count: int) -> Program:
    table = sympy.symbols(f"x:{count}", real=True)
    return compiled(table, _KINDS[order].formula(*table))


@np.errstate(all="ignore")
def _scaled(table: tuple[Array, ...]) -> tuple[Array, list[Array]]:
    """ln Z, and each jump times the density there over Z. Tails are taken relative to the nearest that counts."""
    levels, edges = table[::2], table[1::2]
    bands = list(zip(levels, itertools.pairwise([np.array(-np.inf), *edges, np.array(np.inf)]), strict=True))
    distances = (np.where(p > 0, np.maximum(np.maximum(a, -b), 0), np.inf) for p, (a, b) in bands)
    nearest = functools.reduce(np.minimum, distances)
    densities = [np.exp(np.minimum((nearest - abs(x)) * (nearest + abs(x)) / 2, 0)) for x in edges]
    tails = [0, *(size * special.erfcx(abs(x) / np.sqrt(2)) / 2 for size, x in zip(densities, edges, strict=True)), 0]
    masses = (
        p * np.where(a >= 0, left - right, np.where(b <= 0, right - left, 1 - left - right))
        for (p, (a, b)), (left, right) in zip(bands, itertools.pairwise(tails), strict=True)
    )
    total = sum(masses)
    jumps = zip(itertools.pairwise(levels), densities, strict=True)
    return np.log(total) - nearest**2 / 2, [(b - a) * size / total / np.sqrt(2 * np.pi) for (a, b), size in jumps]


class Unless(Special):
    """`Unless(x, Z)` is x. Where doubles have lost the Z that x rests on, it is zero with a wide error."""

    nargs = 2

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.args[0].diff(symbol)

    def _features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        return []

    def _as_plain(self) -> sympy.Expr:
        return self.args[0]


@construct.register
def _unless(expr: Unless, program: Program) -> int:
    def run(arithmetic: Arithmetic, x: Numbers, chance: Numbers) -> Numbers:
        if arithmetic.plain is not FLOATS:
            return x
        sound = ~(value_of(chance) <= _LOST)  # a quadrature that has failed must still say so
        if not arithmetic.tracked:
            return np.where(sound, x, 0)
        sound &= ~(chance.value <= 4 * chance.error)
        return Ball(np.where(sound, x.value, 0), np.where(sound, x.error, 1e6), FLOATS)

    return program.step(run, map(program.slot, expr.args))
