"""Gaussian averages for a batch of parameters: by the trapezoid rule where it converges, and else by panels."""

import functools
from collections.abc import Callable, Hashable

import numpy as np

from ...arithmetic import Arithmetic, Ball, Digits, Numbers
from . import panels, trapezoid_digits, trapezoid_doubles
from .integrand import Grid, Integrand, Landmarks, Rows
from .panels import averages_on

__all__ = ["Grid", "Integrand", "Landmarks", "Rows", "averages_on", "gaussian_averages"]

_MAX_ALONE = 16  # entries of a batch that Arb takes one at a time; for more, panels in one array are cheaper
Partial = tuple[np.ndarray, np.ndarray, np.ndarray]  # values, errors, and the entries that are done


def gaussian_averages(
    integrand: Integrand, marks: Landmarks, arithmetic: Arithmetic, *, inner: bool, key: Callable[[int], Hashable]
) -> list[Numbers]:
    """The Gaussian average of each output of `integrand`. Entries with the same `key` have almost the same integrand.

    An inner average only needs absolute accuracy, so its panels do not follow landmarks into the far tail.
    """
    plain, batch, found = arithmetic.plain, marks.centres.shape[1], None
    if integrand.smooth and not isinstance(plain, Digits):
        found = trapezoid_doubles.averages(integrand, marks, arithmetic)
    elif integrand.smooth and integrand.runs_on_arb and isinstance(plain, Digits) and batch <= _MAX_ALONE:
        found = _one_at_a_time(integrand, marks.in_doubles(), plain, key)
    if found is None:
        return panels.averages(integrand, np.arange(batch), marks, arithmetic, inner=inner)
    values, errors, done = found
    if (rest := np.nonzero(~done)[0]).size:
        for k, x in enumerate(panels.averages(integrand, rest, marks.of(rest), arithmetic, inner=inner)):
            values[k, rest], errors[k, rest] = (x.value, x.error) if arithmetic.tracked else (x, 0)
    return [Ball(*pair, plain) for pair in zip(values, errors, strict=True)] if arithmetic.tracked else list(values)


def _one_at_a_time(
    integrand: Integrand, marks: Landmarks, plain: Digits, key: Callable[[int], Hashable]
) -> Partial | None:
    found = [
        trapezoid_digits.averages(integrand, row, marks.of(slice(row, row + 1)), plain, _experience(key(row)))
        for row in range(marks.centres.shape[1])
    ]
    if (some := next(filter(None, found), None)) is None:
        return None
    values, sizes = np.array([x or some for x in found], dtype=object).transpose(1, 2, 0)
    return values, sizes * (plain.eps * 16), np.array([x is not None for x in found])


@functools.lru_cache(maxsize=1024)
def _experience(key: Hashable) -> trapezoid_digits.Experience:
    return trapezoid_digits.Experience()
