"""Each series of measurements beside the theory at its arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.core import Estimate, freedom_of
from theory.core import NoSolution, Result, internals

from ..judging import beyond_validity
from ..verifying.sampling_faults import Doubt, about_the_errors
from .means import Series

_MOST_DIGITS = 9  # of the theory that a measurement is held to
_NO_SCATTER = Doubt("a standard error of zero cannot be trusted; take more samples", False)


@dataclass(frozen=True)
class Beside:
    """A series and its theory. `means` are moved to its alpha; `rounding` is their error from not knowing p."""

    series: Series
    expected: float
    means: Estimate
    rounding: np.ndarray
    doubt: Doubt | None


def theory_at(result: Result, settings: Sequence[Mapping[str, float]], fixed: Mapping[str, Any]) -> np.ndarray:
    """NaN where there is no value."""
    columns = {name: np.array([setting[name] for setting in settings]) for name in settings[0]}
    try:
        found = result(**{**fixed, **columns})
    except NoSolution:
        found = np.nan
    return np.broadcast_to(np.ma.filled(found, np.nan), len(settings))


def beside(result: Result, data: Sequence[Series], fixed: Mapping[str, Any]) -> list[Beside]:
    expected = theory_at(result, [series.arguments for series in data], fixed)
    for series, value in zip(data, expected, strict=True):
        if not np.isfinite(value):
            at = f" at {setting_of(series)}" * bool(series.arguments)
            raise ValueError(
                f"row {series.row}: {result.name} {'has no value' if np.isnan(value) else 'is infinite'}{at}"
            )
    digits, found = min(internals(result).method.reach or _MOST_DIGITS, _MOST_DIGITS), []
    for series, value, shift in zip(data, expected, _shifts(result, data, expected, fixed), strict=True):
        known, means = series.p is not None, series.means
        rounding = np.hypot(0 if known else shift / 2, 10.0**-digits * (abs(value) or 1)) * np.ones(len(series.n))
        moved = Estimate(means.mean + shift * known, np.hypot(means.error, rounding), None, freedom_of(means))
        found.append(Beside(series, float(value), moved, rounding, _doubt(series)))
    return found


def setting_of(series: Series) -> str:
    return ", ".join(f"{name}={value:g}" for name, value in series.arguments.items())


def rounded_loads(series: Series, fixed: Mapping[str, Any]) -> np.ndarray:
    """The p / n of each size where that is not alpha, and else NaN. An unknown p is taken to be rounded down."""
    alpha = series.alpha(fixed)
    if series.p is None and len(series.n) == 1:  # then no effect of order 1/n is accounted for
        return np.array([np.nan])
    p = np.floor(alpha * series.n + 1e-6) if series.p is None else series.p
    return np.where((np.abs(p - alpha * series.n) > 1e-6) & (p > 0), p / series.n, np.nan)


def _shifts(result: Result, data: Sequence[Series], expected: np.ndarray, fixed: Mapping[str, Any]) -> list[np.ndarray]:
    """The number of examples is whole, so each size meets the curve at its own p / n."""
    loads = [rounded_loads(series, fixed) for series in data]
    each = [(i, load) for i, own in enumerate(loads) for load in own]
    off = [k for k, (_, load) in enumerate(each) if np.isfinite(load)]
    shifts = np.zeros(len(each))
    if off:
        with beyond_validity():
            there = theory_at(result, [{**data[each[k][0]].arguments, "alpha": each[k][1]} for k in off], fixed)
        shifts[off] = np.nan_to_num(expected[[each[k][0] for k in off]] - there, posinf=0, neginf=0)
    return np.split(shifts, np.cumsum(list(map(len, loads)))[:-1])


def _doubt(series: Series) -> Doubt | None:
    if series.samples is None:
        return None if series.means.error.all() else _NO_SCATTER
    return about_the_samples(series.samples)


def about_the_samples(sizes: Sequence[np.ndarray]) -> Doubt | None:
    return next(filter(None, (about_the_errors(samples[None]) for samples in sizes)), None)
