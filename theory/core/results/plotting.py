"""Drawing a result, with the line broken wherever the value jumps or does not exist."""

import functools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from ..arithmetic import Array
from ..errors import ValidityWarning
from ..printing import latex
from ..symbolic import Argument, exact
from .calling import as_array, common_shape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = 30
_POINTS = 201


def draw(
    result: Callable[..., np.ndarray],
    name: str,
    symbol: sympy.Symbol,
    arguments: Sequence[Argument],
    start: object,
    stop: object,
    ax: "Axes | None",
    options: dict[str, Any],
) -> "Axes":
    fixed = {a.name: options.pop(a.name) for a in arguments if a.name in options}
    free = [argument for argument in arguments if argument.name not in fixed]
    if not free:
        raise ValueError(f"{name} has no free argument to plot against")

    def along(values: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
        return result(**values, **{free[0].name: x})

    lines = _lines([argument for argument in arguments if argument.name in fixed], fixed)
    curves = [sampled(functools.partial(along, x), free[0], start, stop) for _, x in lines]
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots()[1]
    for (setting, _), curve in zip(lines, curves, strict=True):
        label = ", ".join(filter(None, [options.get("label"), setting])) if setting else options.get("label", name)
        ax.plot(*curve, **{**({"marker": "o"} if free[0].integer else {}), **options, "label": label})
    if lines[0][0]:
        ax.legend()
    ax.set_xlabel(latex.label(free[0].symbol))
    ax.set_ylabel(latex.label(symbol))
    return ax


def _lines(arguments: list[Argument], fixed: dict[str, object]) -> list[tuple[str, dict[str, np.ndarray]]]:
    """The values of each line, and a label that names those given as arrays."""
    arrays = [as_array(argument, fixed[argument.name]) for argument in arguments]
    shape = common_shape(arguments, arrays)
    if not 1 <= math.prod(shape) <= MAX_LINES:
        raise ValueError(f"a plot has from 1 to {MAX_LINES} lines, not {math.prod(shape)}")
    found = []
    for index in np.ndindex(shape):
        values = {a.name: np.broadcast_to(x, shape)[index] for a, x in zip(arguments, arrays, strict=True)}
        varied = (a for a, x in zip(arguments, arrays, strict=True) if x.shape)
        texts = (f"{latex.label(a.symbol)} = {_number(a.read(values[a.name]))}" for a in varied)
        found.append((", ".join(texts), values))
    return found


def _number(value: sympy.Expr) -> str:
    """A fraction such as 1/3 stays one."""
    endless = value.is_Rational and value.q < 1000 and 10**9 % value.q
    return (str(value) if endless else f"{float(value):.12g}").replace("inf", "∞").replace("-", "−")


def sampled(f: Callable[[Array], Array], argument: Argument, start: object, stop: object) -> tuple[Array, Array]:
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


def _drawable(values: np.ndarray) -> np.ndarray:
    """NaN, which Matplotlib leaves out, where there is no value or an infinite one."""
    return np.ma.masked_invalid(values).filled(np.nan)


def _jump(f: Callable[[np.ndarray], np.ndarray], a: float, b: float, fa: float, fb: float) -> list[list[float]] | None:
    """Close in on the largest step between a and b; a slope shrinks as we do, and a jump does not."""
    size = abs(fb - fa)
    for _ in range(4):
        x = np.linspace(a, b, 9)
        y = np.concatenate([[fa], _drawable(f(x[1:-1])), [fb]])
        i = int(np.argmax(np.nan_to_num(np.abs(np.diff(y)), nan=np.inf)))
        a, b, fa, fb = x[i], x[i + 1], y[i], y[i + 1]
        if abs(fb - fa) < size / 3:
            return None
    return [[a, (a + b) / 2, b], [fa, np.nan, fb]]
