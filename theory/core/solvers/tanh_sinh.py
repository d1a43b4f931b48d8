"""Definite integrals by the double-exponential rule, which copes with singular ends."""

from collections.abc import Callable

import numpy as np
import sympy

from ..arithmetic import Arb, Arithmetic, Array, Ball, Digits, Imprecise, Numbers, log_sizes, on_arb, value_of

Integrand = Callable[[Arithmetic, Numbers], Numbers]
_LEVELS = 9
_PROBES = np.arange(-8, 25) / 2  # the logarithms of the distances at which a decay is looked for


def integral(
    integrand: Integrand, low: Numbers, high: Numbers, arithmetic: Arithmetic, *, fast: bool, decays: bool
) -> Numbers:
    """Integrate from `low` to `high` (columns of one batch); `high` may be infinite.

    The step is halved until two levels agree. A peak inside the range converges slowly: split there.
    A `fast` integrand can run on Arb. One that `decays` falls exponentially, or as a Gaussian, once it has begun to.
    """
    plain, start, end = arithmetic.plain, value_of(low), value_of(high)
    bounded = bool(plain.finite(end).all())
    if not isinstance(plain, Digits):

        def sample(x: Array) -> Numbers:
            return integrand(arithmetic, _ball(x, low, high) if arithmetic.tracked else x)

        total, size, noise, change = _levels(sample, start, end if bounded else None, plain)
        return Ball(total, size * (plain.eps * 16) + noise + change / 100, plain) if arithmetic.tracked else total

    def by_arb(balls: Arb) -> tuple[Array, Array]:
        first, last = balls.array(start), balls.array(end) if bounded else None
        beyond = _negligible_beyond(lambda x: integrand(balls, x), first, balls) if decays else None
        total, size, _, _ = _levels(lambda x: integrand(balls, x), first, last, balls, beyond)
        rounded = np.frompyfunc(balls.rounded_off, 2, 1)
        return rounded(total, size), rounded(size, size)

    found = on_arb(plain, by_arb) if fast else None
    total, size = found or _levels(lambda x: integrand(plain, x), start, end if bounded else None, plain)[:2]
    return Ball(total, size * (plain.eps * 16), plain) if arithmetic.tracked else total


def _levels(
    sample: Callable[[Array], Numbers], start: Array, end: Array | None, plain: Arithmetic, beyond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The integral, that of its size, the effect of rounding, and the change at the last level."""
    depth = np.log(10) * (4 * plain.digits + 30)
    left, right = (np.arcsinh(depth / np.pi),) * 2 if beyond is None else (np.log(depth), beyond)
    # The error squares with each level, and with many digits a second pass confirms the result.
    tolerance = plain.number(10) ** (-0.65 * plain.digits if plain.dtype == object else -13)
    total = size = noise = previous = start * 0
    for level in range(1, _LEVELS + int(np.log2(plain.digits / 16)) + 1):
        steps = np.arange(-int(left * 2**level), int(right * 2**level) + 1)
        growth = plain.function("exp")(plain.array(steps[(steps % 2 == 1) | (level == 1)] / 2**level))
        offset, weight = _mapped(growth, None if end is None else end - start, plain, beyond is not None)
        x = start + offset
        values = sample(x)
        # Nodes that have merged with an end weigh nothing, and may sit on a singularity.
        terms = np.where((x != start) & (end is None or x != end), value_of(values) * weight, 0)
        total, size = total / 2 + _row_sums(terms) / 2**level, size / 2 + _row_sums(abs(terms)) / 2**level
        if isinstance(plain, Arb) and not plain.finite(size).all():
            raise Imprecise
        if isinstance(values, Ball):
            spread = np.where(abs(terms) > size * 1e-20, values.error * abs(weight), 0)
            noise = noise / 2 + _row_sums(spread) / 2**level
        change, previous = abs(total - previous), total
        settled = change <= size * tolerance
        if level > 2 and settled.all():
            break
    return np.where(settled, total, plain.number(sympy.nan)), size, noise, change


def _mapped(growth: Array, length: Array | None, plain: Arithmetic, decays: bool) -> tuple[Array, Array]:
    """The distance of each node from the start, and its slope in u, from growth = exp(u)."""
    exp, shrunk = plain.function("exp"), 1 / growth
    if decays:  # the integrand's own decay is the second exponential
        offset = growth * exp(-shrunk)
        return offset, offset * (shrunk + 1)
    pi = plain.number(sympy.pi)
    odds, speed = exp((growth - shrunk) * (pi / 2)), (growth + shrunk) * (pi / 2)
    if length is None:
        return odds, odds * speed
    offset = length * (odds / (odds + 1))
    return offset, offset * (speed / (odds + 1))


def _negligible_beyond(sample: Callable[[Array], Numbers], start: Array, balls: Arb) -> float | None:
    """The u at which a decaying integrand has become negligible, if it does so within a moderate distance."""
    values = np.broadcast_to(sample(start + balls.array(np.exp(_PROBES))), (len(start), len(_PROBES)))
    logs = np.array([log_sizes(row) for row in values]) + _PROBES
    matters = (logs > logs.max(axis=1, keepdims=True) - np.log(10) * (balls.digits + 5)).any(axis=0)
    last = int(np.nonzero(matters)[0].max(initial=0))
    return max(_PROBES[last + 1], 1) + 0.4 if matters.any() and last < len(_PROBES) - 2 else None


def _row_sums(terms: np.ndarray) -> np.ndarray:
    return terms.sum(axis=1, keepdims=True)


def _ball(x: np.ndarray, low: Ball, high: Ball) -> Ball:
    """Nodes, which share the relative error of the ends."""
    slack = np.nan_to_num(high.error / abs(high.value - low.value))
    return Ball(x, low.error + (x - low.value) * slack + abs(x) * low.plain.eps, low.plain)
