"""Drawing a result, with the line broken wherever the value jumps or does not exist."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import latex
from .arguments import Argument, exact
from .errors import ValidityWarning

_POINTS = 201


def draw(result: Any, start: Any, stop: Any, ax: Any, options: dict[str, Any]) -> Any:
    fixed = {name: options.pop(name) for name in result.arguments if name in options}
    free = [argument for argument in result._arguments if argument.name not in fixed]
    if not free:
        raise ValueError(f"{result.name} has no free argument to plot against")
    x, y = sampled(lambda x: result(**fixed, **{free[0].name: x}), free[0], start, stop)
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots()[1]
    ax.plot(x, y, **{"label": result.name, **({"marker": "o"} if free[0].integer else {}), **options})
    ax.set_xlabel(f"${latex.formula(free[0].symbol)}$")
    ax.set_ylabel(f"${latex.formula(result._symbol)}$")
    return ax


def sampled(f: Callable[[np.ndarray], Any], argument: Argument, start: Any, stop: Any) -> tuple[Any, Any]:
    """Points of a curve, with a NaN inside each jump."""
    low = max(0.0, float(argument.low)) if start is None else float(exact(start, "start"))
    high = min(10.0, float(argument.high)) if stop is None else float(exact(stop, "stop"))
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"a plot needs finite start < stop, not {low:g} and {high:g}")
    # Dense near the start, where learning curves go as a square root.
    x = np.union1d(np.linspace(low, high, _POINTS), low + (high - low) * np.linspace(0.01, 0.2, 20) ** 2)
    ends = zip((argument.low, argument.high), argument.ends, strict=True)
    x = np.setdiff1d(x, [float(end) for end, bracket in ends if bracket in "()"])
    if argument.integer:
        x = np.unique(np.round(x))
        x = x[(low <= x) & (x <= high)]
    y = _drawable(f(x))
    if argument.integer:
        return x, y
    steps = np.abs(np.diff(y))
    around = np.fmax(np.append(steps[1:], np.nan), np.append(np.nan, steps[:-1]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ValidityWarning)  # the first call has said it
        for i in np.nonzero(steps > 3 * around + 1e-9)[0][::-1]:
            if jump := _jump(f, x[i], x[i + 1], y[i], y[i + 1]):
                x, y = np.insert(x, i + 1, jump[0]), np.insert(y, i + 1, jump[1])
    return x, y


def _drawable(values: Any) -> np.ndarray:
    """NaN, which Matplotlib leaves out, where there is no value or an infinite one."""
    return np.ma.masked_invalid(values).filled(np.nan)


def _jump(f: Callable[[np.ndarray], Any], a: float, b: float, fa: float, fb: float) -> Any:
    """Close in on the largest step between a and b; a slope shrinks as we do, and a jump does not."""
    size = abs(fb - fa)
    for _ in range(4):
        x = np.linspace(a, b, 9)
        y = np.concatenate([[fa], _drawable(f(x[1:-1])), [fb]])
        i = int(np.argmax(np.nan_to_num(np.abs(np.diff(y)), nan=np.inf)))
        a, b, fa, fb = x[i], x[i + 1], y[i], y[i + 1]
        if abs(fb - fa) < size / 3:
            return None
    return [a, (a + b) / 2, b], [fa, np.nan, fb]
