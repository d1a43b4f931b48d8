"""Code for the places at which the least of several functions changes."""

import math

import numpy as np
import sympy

from ..arithmetic import FLOATS, Arithmetic, Array, Ball, Numbers, Tracked, flattened, value_of
from ..errors import PrecisionError
from ..solvers.envelope import corners
from ..symbolic.crossing import NOWHERE, Crossing
from .integrands import Integrands
from .program import Program, construct
from .rows import Batch, joined, parameters_of

_WIDE = np.sinh(np.linspace(-3, 3, 49)) * 7  # in spreads, as far as a thousand digits reach
_BESIDE = np.sinh(np.linspace(-2, 2, 17)) * 2.2  # in widths of a landmark


@construct.register
def _crossing(expr: Crossing, program: Program) -> int:
    """All the crossings of the same functions are found at once."""
    functions, x, spread, count, _ = expr.args
    code = Integrands(functions.args, x, parameters_of(functions.args, x))
    program.runs_on_arb = False

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        plain, (shape, (spreads, *columns)) = arithmetic.plain, flattened(arithmetic, args)
        batch, size = Batch(columns), math.prod(shape)

        def values(using: Arithmetic, rows: np.ndarray, at: Array) -> Array:
            return np.array(np.broadcast_arrays(at, *code.body(using, *batch(using, rows), at))[1:])

        marks = code.landmarks(FLOATS, batch(FLOATS, np.arange(size)), size)
        grids = map(_grid, FLOATS.array(value_of(spreads)), marks.centres.T, marks.widths.T)
        entries, places, slopes = corners(values, list(grids), plain)
        ranks = np.arange(len(entries)) - np.searchsorted(entries, entries)
        if (ranks >= int(count)).any():
            raise PrecisionError(f"the likeliest answer changes more than {count} times along the field")
        found, errors = (np.full((int(count), size), plain.number(fill), dtype=plain.dtype) for fill in (NOWHERE, 0))
        found[ranks, entries] = places
        if not arithmetic.tracked:
            return [joined([row], shape) for row in found]
        if entries.size:
            tracked = Tracked(plain)
            balls = code.body(tracked, *batch(tracked, entries), tracked.rounded(places))
            errors[ranks, entries] = sum(ball.error for ball in balls) / np.maximum(abs(slopes), 1e-9)
        return [joined([Ball(*pair, plain)], shape) for pair in zip(found, errors, strict=True)]

    together = program.step(run, map(program.slot, [spread, *code.parameters]))
    for k in range(count):
        member = expr.func(*expr.args[:-1], sympy.Integer(k))
        program.slots[member] = program.step(lambda _, found, k=k: found[k], [together])
    return program.slots[expr]


def _grid(spread: float, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """No two points are so close that rounding could decide between the functions at both."""
    near = np.abs(centres) < spread * _WIDE[-1]
    widths = np.where(widths[near] > 0, np.minimum(widths[near], spread), spread)
    points = np.sort(np.append(spread * _WIDE, centres[near, None] + widths[:, None] * _BESIDE))
    return points[np.diff(points, prepend=-np.inf) > min(widths, default=spread) / 20]
