"""Tabulate or plot a result over a range."""

import argparse
import decimal
import itertools
import math
from pathlib import Path
from typing import Any

from ..output import as_csv, emit, writable
from ._parsing import MAX_RANGE, add_arguments, assignments, values, whole

MAX_LINES = 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a result, such as hebb.epsilon, or an alias, such as gibbs")
    add_arguments(parser, "name=values", "alpha=0:10:101, or a list as in N=1,2")
    parser.add_argument("--digits", metavar="D", help="confirmed significant digits (default: floats, to 12)")
    parser.add_argument("-o", dest="output", metavar="FILE", help=".csv, .png, .pdf or .svg (default: print CSV)")


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from theory.core import find, internals
    from theory.core.results.calling import bind

    path = writable(options.output, (".csv", ".png", ".pdf", ".svg"))
    result = find(options.name)
    given = assignments(options.arguments)
    bind(result.name, internals(result).arguments, (), given)
    arguments = {argument.name: argument for argument in internals(result).arguments}
    grid = {name: values(name, text, arguments[name]) for name, text in given.items()}
    digits = whole("digits", options.digits, 1, internals(result).max_digits)
    if not grid:
        raise ValueError(f"{result.name} is given no range; use quenched value for one number")
    if math.prod(map(len, grid.values())) > MAX_RANGE:
        raise ValueError(f"a curve has at most {MAX_RANGE} points")
    if path and path.suffix.lower() != ".csv":
        if digits:
            raise ValueError("--digits sets the digits of a table; a plot is drawn from floats")
        _plot(result, grid, path)
        return
    points = list(itertools.product(*grid.values()))
    found = result(**dict(zip(grid, zip(*points, strict=True), strict=True)), digits=digits)
    cells = ("" if y is np.ma.masked else _cell(y, min(12, internals(result).method.reach or 12)) for y in found)
    columns = [*grid, result.name]
    rows = ([*(_decimal(value, digits) for value in x), y] for x, y in zip(points, cells, strict=True))
    emit(as_csv([dict(zip(columns, row, strict=True)) for row in rows]), path)


def _decimal(x: Any, digits: int | None = None) -> str:
    """An argument in full if its decimals end, and else to more digits than its value has."""
    if not x.is_Rational:
        return str(x)
    if x.is_Integer:
        figures = str(x).rstrip("0")
        zeros = len(str(x)) - len(figures)
        return f"{figures}e{zeros}" if zeros > 15 else str(x)
    ends = pow(10, x.q.bit_length(), x.q) == 0
    if not (ends or digits):
        return repr(float(x))
    context = decimal.Context(prec=(x.p * x.q**3).bit_length() if ends else (digits or 0) + 5)
    return str(context.divide(x.p, x.q)).lower()


def _cell(value: Any, places: int) -> Any:
    """A float to so many digits, with infinity spelt as in the arguments; or confirmed digits as they are."""
    return f"{value:.{places}g}".replace("inf", "oo") if isinstance(value, float) else value


def _plot(result: Any, grid: dict[str, list[Any]], path: Path) -> None:
    """The longest finite range runs along the axis; every combination of the others is a line."""
    from theory.core import internals

    from ..figures._canvas import Canvas, save, styled
    from ..figures._style import curve

    ranges = [name for name, axis in grid.items() if len(set(axis)) > 1 and all(x.is_finite for x in axis)]
    if not ranges:
        raise ValueError("a plot needs a finite range for its axis, such as 0:10:101")
    along = max(ranges, key=lambda name: len(grid[name]))
    others = {name: axis for name, axis in grid.items() if name != along}
    if math.prod(map(len, others.values())) > MAX_LINES:
        raise ValueError(f"a plot has at most {MAX_LINES} lines")
    defaults = {a.name: a.default for a in internals(result).arguments if a.name not in grid}
    with styled():
        fig = Canvas(figsize=(5.2, 3.4), layout="constrained")
        ax = fig.subplots()
        for style, point in enumerate(itertools.product(*others.values())):
            fixed = dict(zip(others, point, strict=True))
            label = ", ".join(f"{name} = {_decimal(x)}" for name, x in fixed.items() if len(others[name]) > 1)
            curve(ax, result, min(grid[along]), max(grid[along]), label, style, **fixed, **defaults)
        shared = (f"{name} = {_decimal(axis[0])}" for name, axis in others.items() if len(axis) == 1)
        ax.set_title(", ".join([result.name, *shared]), wrap=True)
        if len(ax.lines) > 1:
            fig.legend(loc="outside right upper", ncols=1 + len(ax.lines) // 16)
    save(fig, path)
