"""How often a student, or the vote of many, answers otherwise than the teacher."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

import sympy
from sympy import Integral, S, cos, exp, pi, sin, sqrt

from ...core import Average, Mark, t, theta, z
from ...core.symbolic.crossing import Crossing
from ..notation import V, omega
from ..parts.pieces import Pieces
from .energetic import at_the_teacher


def disagreement(pairs: Sequence[tuple[Pieces, Pieces]], power: sympy.Expr, length: sympy.Expr) -> sympy.Expr:
    """The chance that the 0/1 functions of a teacher and of a student differ, summed over `pairs` of them.

    Their fields are Gaussian, of these variances and at the angle theta. It is that chance at the angle 0, plus the
    integral of its derivative, to which only the jumps contribute.
    """
    if all(at == 0 for pair in pairs for side in pair for at, _ in side.jumps):
        length = power
    aligned, weights = S.Zero, defaultdict[tuple[sympy.Expr, sympy.Expr], sympy.Expr](int)
    for teacher, student in pairs:
        differ = sympy.Abs(teacher.at(sqrt(power) * t) - student.at(sqrt(length) * t))
        aligned += at_the_teacher(Pieces.of(differ.subs(t, z), z), S.One) if length == power else differ
        for (a, first), (b, second) in itertools.product(teacher.jumps, student.jumps):
            weights[a / sqrt(power), b / sqrt(length)] += first * second
    u, rate = sympy.Symbol("u", positive=True), S.Zero
    for (x, y), weight in weights.items():
        rate += weight * exp(-((x - y) ** 2) / (2 * sin(u) ** 2) - x * y / (1 + cos(u)))
    return Average(aligned, t) + (Integral(rate, (u, 0, theta)) if rate.has(u) else rate * theta) / pi


def misses(chances: Iterable[Pieces]) -> list[sympy.Expr]:
    """How often each answer is wrong, for a Gaussian field of mean omega and variance V."""
    return [chance.complement().smoothed(0, omega, V) for chance in chances]


def kinks(functions: Sequence[sympy.Expr], field: sympy.Expr, power: sympy.Expr, count: int) -> sympy.Expr:
    """A factor that marks the values of `field` at which the least of these functions of omega changes.

    That happens at most `count` times, and at places that move with V.
    """
    crossings = (Crossing(sympy.Tuple(*functions), omega, sqrt(power), count, k) for k in range(count))
    return sympy.Mul(*(Kink(field - at, 0) for at in crossings))


class Kink(Mark):
    """A mark for the average over t, which goes when t does."""

    @classmethod
    def eval(cls, x: sympy.Expr, width: sympy.Expr) -> sympy.Expr | None:
        return None if t in x.free_symbols else S.One
