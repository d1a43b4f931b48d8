"""Proved bounds on the fixed point of the majority vote.

A vote turns a lead d over guessing into at most gain d, and at least gain d (1 - 4 N d^2/3). So the lead
f(v), which is the limit of n votes on v/gain^n, lies between v (1 - 4 N v^2/(3 (gain^2 - 1))) and v. That is narrow
at a small v, and the functional equation carries it back to any other.
"""

import functools
import math
from collections.abc import Callable

import sympy
from flint import arb

from ..core import Exact
from ..core.arithmetic.precision import working_precision
from ..core.proofs import Effort, enclosed, narrowed
from ..core.results.enclosing import Finding

_SUBJECT = "the solution of the printed functional equation that starts as printed"


def of_the_fixed_point(
    vote: sympy.Sum, gain: sympy.Expr, lead: sympy.Expr, N: sympy.Symbol, values: Exact, digits: int
) -> Finding:
    """`vote` is the majority's error as a sum in a voter's, and `lead` is how the curve leaves one half."""

    def attempt(effort: Effort) -> arb:
        fine = Effort(3 * effort.bits // 2 + 20, effort.spare)  # the lead is first a small part of the error
        majority, factor, start = _majority(vote, values, fine), *(enclosed(x, values, fine) for x in (gain, lead))
        with working_precision(fine.precision):
            size, rate, u = int(values[N]), factor(), start()
            levels = max(0, math.ceil(float((u.log() + math.log(size) / 2 + effort.bits * 0.35) / rate.log())))
            v = u / rate**levels
            error = (0.5 - v).union(0.5 - v * (1 - 4 * size * v * v / (3 * (rate * rate - 1))))
            low, high = error.lower(), error.upper()
            for _ in range(levels):  # the vote rises with the voter's error, so each end is followed alone
                low, high = max(majority(low).lower(), arb(0)), min(majority(high).upper(), arb(0.5))
            return low.union(high)

    return Finding(narrowed(attempt, digits), _SUBJECT)


def _majority(vote: sympy.Sum, values: Exact, effort: Effort) -> Callable[[arb], arb]:
    """The sum at an error of at most one half. Its terms then fall, so each bounds all that are left."""
    term, (k, first, last) = vote.function, vote.limits[0].subs(values)
    counted, odds = _ratio(term, k)
    leading, odds_at = enclosed(term, {**values, k: first}, effort), enclosed(odds, values, effort)
    count = sympy.lambdify(k, counted.subs(values))
    count_at = functools.cache(lambda j: count(arb(j)))

    def at(error: arb) -> arb:
        total = part = leading(error)
        factor, negligible = odds_at(error), (part / 2**effort.precision / int(last)).upper()
        for j in range(first, last):
            if part <= negligible:
                return total.union(total + part * int(last - j))
            part *= factor * count_at(j)
            total += part
        return total

    return at


@functools.cache
def _ratio(term: sympy.Expr, k: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr]:
    """Of the next term to this one: the part that holds the index, and the rest."""
    rest, counted = sympy.factor(sympy.hypersimp(term, k)).as_independent(k, as_Add=False)
    return counted, rest
