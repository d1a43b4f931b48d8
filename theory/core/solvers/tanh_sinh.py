"""Definite integrals by the double-exponential rule, which copes with singular ends."""

from collections.abc import Callable

import numpy as np
import sympy

from ..arithmetic import Arithmetic, Ball, Digits, Numbers, value_of

_LEVELS = 9


def integral(
    integrand: Callable[[Arithmetic, Numbers], Numbers], low: Numbers, high: Numbers, arithmetic: Arithmetic
) -> Numbers:
    """Integrate from `low` to `high` (columns of one batch); `high` may be infinite.

    The step is halved until two levels agree. A peak inside the range converges slowly: split there.
    """
    plain, exp = arithmetic.plain, arithmetic.plain.function("exp")
    many = isinstance(plain, Digits)
    start, end = value_of(low), value_of(high)
    bounded = bool(plain.finite(end).all())
    reach = np.arcsinh(np.log(10) * (4 * plain.digits + 30) / np.pi)
    # The error squares with each level, and with many digits a second pass confirms the result.
    tolerance = plain.number(10) ** (-0.65 * plain.digits if many else -13)
    total = size = noise = previous = start * 0
    for level in range(1, _LEVELS + int(np.log2(plain.digits / 16)) + 1):
        count = int(reach * 2**level)
        steps = np.arange(-count, count + 1)
        growth = exp(plain.array(steps[(steps % 2 == 1) | (level == 1)] / 2**level))
        pi = plain.number(sympy.pi)
        odds, speed = exp((growth - 1 / growth) * (pi / 2)), (growth + 1 / growth) * (pi / 2)
        offset = (end - start) * (odds / (odds + 1)) if bounded else start * 0 + odds
        weight = offset * (speed / (odds + 1) if bounded else speed)
        x = start + offset
        sample = integrand(plain, x) if many or not arithmetic.tracked else integrand(arithmetic, _ball(x, low, high))
        # Nodes that have merged with an end weigh nothing, and may sit on a singularity.
        inside = (x != start) & (x != end)
        terms = np.where(inside, value_of(sample) * weight, 0)
        total, size = total / 2 + _row_sums(terms) / 2**level, size / 2 + _row_sums(abs(terms)) / 2**level
        if isinstance(sample, Ball):
            spread = np.where(abs(terms) > size * 1e-20, sample.error * abs(weight), 0)
            noise = noise / 2 + _row_sums(spread) / 2**level
        change, previous = abs(total - previous), total
        settled = change <= size * tolerance
        if level > 2 and settled.all():
            break
    total = np.where(settled, total, plain.number(sympy.nan))
    if not arithmetic.tracked:
        return total
    return Ball(total, size * (plain.eps * 16) + noise + (0 if many else change / 100), plain)


def _row_sums(terms: np.ndarray) -> np.ndarray:
    return terms.sum(axis=1, keepdims=True)


def _ball(x: np.ndarray, low: Ball, high: Ball) -> Ball:
    """Nodes, which share the relative error of the ends."""
    slack = np.nan_to_num(high.error / abs(high.value - low.value))
    return Ball(x, low.error + (x - low.value) * slack + abs(x) * low.plain.eps, low.plain)
