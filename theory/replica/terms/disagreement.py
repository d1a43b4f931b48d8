"""How often a student, or the vote of many, answers otherwise than the teacher."""

import itertools

import sympy
from sympy import Integral, Piecewise, S, cos, exp, pi, sin, sqrt

from ...core import Average, Mark, Root, t, theta, z
from ..notation import V, omega
from ..parts.pieces import Pieces
from .energetic import at_the_teacher


def disagreement(teacher: Pieces, power: sympy.Expr, student: Pieces, length: sympy.Expr) -> sympy.Expr:
    """The chance that two 0/1 functions differ, on Gaussian fields of these variances at the angle theta.

    It is that chance at the angle 0, plus the integral of its derivative, to which only the jumps contribute.
    """
    if all(at == 0 for at, _ in teacher.jumps + student.jumps):
        length = power
    aligned = sympy.Abs(teacher.at(sqrt(power) * t) - student.at(sqrt(length) * t))
    if length == power:
        aligned = at_the_teacher(Pieces.of(aligned.subs(t, z), z), S.One)
    u, rate = sympy.Symbol("u", positive=True), S.Zero
    for a, first in teacher.jumps:
        for b, second in student.jumps:
            x, y = a / sqrt(power), b / sqrt(length)
            rate += first * second * exp(-((x - y) ** 2) / (2 * sin(u) ** 2) - x * y / (1 + cos(u)))
    return Average(aligned, t) + (Integral(rate, (u, 0, theta)) if rate.has(u) else rate * theta) / pi


def vote(decision: Pieces, field: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr, sympy.Expr]:
    """The shares of the students who say yes and no, and a factor that marks where the majority changes sides.

    Their fields scatter with the variance V about `field`.
    """
    yes, no = (side.smoothed(0, omega, V) for side in (decision, decision.complement()))
    edges = [at for at, _ in decision.jumps]
    reach = 20 * sqrt(V)
    middles = [edges[0] - reach, *((a + b) / 2 for a, b in itertools.pairwise(edges)), edges[-1] + reach]
    kinks = S.One
    for low, high in itertools.pairwise(middles):  # the vote changes sides at most once near each jump
        changes = (yes - no).subs(omega, low) * (yes - no).subs(omega, high) < 0
        kinks *= Kink(field - Piecewise((Root(yes - no, omega, low, high), changes), (10**20, True)), 0)
    return yes.subs(omega, field), no.subs(omega, field), kinks


class Kink(Mark):
    """A mark for the average over t, which goes when t does."""

    @classmethod
    def eval(cls, x: sympy.Expr, width: sympy.Expr) -> sympy.Expr | None:
        return None if t in x.free_symbols else S.One
