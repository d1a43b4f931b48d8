"""Setting a user's averages, at a solution, against a search of the whole line.

The solver takes thousands of averages, on nodes that the landmarks of a formula place. A search is too slow for that,
but it shows whether those nodes have missed anything where it counts.
"""

import functools
from collections.abc import Callable

import numpy as np
import sympy

from ..core import FLOATS, Arithmetic, Average, Digits, PrecisionError, Tracked, digits_arithmetic
from ..core.arithmetic.confirm import second_pass
from ..core.compiler.hidden import may_hide
from ..core.compiler.integrands import outermost_averages
from ..core.compiler.landmarks import MODERATE
from ..core.compiler.search import can_bound
from ..core.symbolic import functions, searched
from .guard import Solution
from .system import Quantity, System

MISSED = "an average has a narrow feature or a far tail that the solver's quadrature misses"


def doubted(system: System, quantity: Quantity) -> tuple[sympy.Expr, ...]:
    """Each average that the quantity rests on and that may hide something, followed by the same when searched."""
    return () if system.stable_forms else _doubted(system, quantity)


@functools.lru_cache(maxsize=1024)
def _doubted(system: System, quantity: Quantity) -> tuple[sympy.Expr, ...]:
    large = any(abs(value) > MODERATE for value in system.given.values())
    means = outermost_averages([*system.residuals, system.formula("potential"), system.formula(quantity)])
    pairs = ((mean, _in_known_terms(mean)) for mean in means if large or may_hide(mean))
    return tuple(x for mean, known in pairs if can_bound(known) for x in (mean, searched(known)))


def _in_known_terms(mean: Average) -> sympy.Expr:
    return mean if can_bound(mean) else functions.plain(mean)


def unconfirmed(system: System, quantity: Quantity, solution: Solution) -> np.ndarray:
    """For a `doubted` quantity, the solutions in doubles at which a search gives something else, or nothing."""
    if not len(solution[0]):
        return np.zeros(0, dtype=bool)
    return _differ(system, quantity, FLOATS, solution, 13)


def require(system: System, quantity: Quantity, refined: Callable[[Digits], Solution | None], digits: int) -> None:
    """Raise unless a search agrees to these digits with the rule that confirmed them."""
    if doubted(system, quantity):
        plain = digits_arithmetic(second_pass(digits))
        if not (solution := refined(plain)) or _differ(system, quantity, plain, solution, digits + 1).any():
            raise PrecisionError(MISSED)


@np.errstate(all="ignore")
def _differ(system: System, quantity: Quantity, using: Arithmetic, solution: Solution, digits: int) -> np.ndarray:
    tracked, (control, unknowns) = Tracked(using), solution
    given = tracked.rounded(using.array(control)), [tracked.rounded(using.array(u)) for u in unknowns]
    found = system.evaluate(doubted(system, quantity), tracked, *given)
    gaps = [quick - thorough for quick, thorough in zip(found[::2], found[1::2], strict=True)]
    slack = (
        4 * gap.error + abs(x.value) * using.number(10) ** -digits for gap, x in zip(gaps, found[1::2], strict=True)
    )
    return ~np.all([using.finite(x) & (abs(gap.value) <= x) for gap, x in zip(gaps, slack, strict=True)], axis=0)
