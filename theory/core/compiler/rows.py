"""A formula in one variable, for a batch of values of its parameters."""

import operator
from collections.abc import Sequence

import numpy as np
import sympy

from ..arithmetic import FLOATS, Arb, Arithmetic, Ball, Digits, Numbers, Tracked, rearranged, value_of
from .program import BINDERS, Program


class Batch:
    """Columns of parameters, of which chosen rows are wanted in a chosen arithmetic."""

    def __init__(self, columns: list[Numbers]) -> None:
        self.columns = columns
        self._converted: dict[tuple[Arithmetic, bool], list[Numbers]] = {}

    def __call__(self, using: Arithmetic, index: np.ndarray | int, reader: Program | None = None) -> list[Numbers]:
        """With None for the columns that a `reader` has no use for."""
        key = using.plain, using.tracked
        if key not in self._converted:
            self._converted[key] = [_converted(column, using) for column in self.columns]
        pick, columns = operator.itemgetter(index), enumerate(self._converted[key])
        return [rearranged(x, pick) if reader is None or slot in reader.read else None for slot, x in columns]

    def at_nodes(self, body: Program, using: Arithmetic, rows: np.ndarray | int, *nodes: Numbers) -> list[Numbers]:
        """The outputs of `body`, with a row of nodes for each of `rows`."""
        return body(using, *self(using, rows[:, None] if isinstance(rows, np.ndarray) else rows, body), *nodes)


def parameters_of(bodies: Sequence[sympy.Expr], variable: sympy.Symbol) -> list[sympy.Expr]:
    """The symbols of `bodies`, and their largest parts that need not be computed again at every node."""
    found: dict[sympy.Expr, None] = {}
    seen: set[sympy.Basic] = set()

    def visit(expr: sympy.Basic, bound: frozenset[sympy.Symbol]) -> None:
        if expr in seen or expr.is_Number or isinstance(expr, sympy.Piecewise):
            return
        seen.add(expr)
        if isinstance(expr, sympy.Expr) and not (expr.has(*bound) and expr.free_symbols & bound):
            found[expr] = None
        elif isinstance(expr, BINDERS):
            visit(expr.args[0], bound | set(expr.bound_symbols))
        else:
            fixed = [x for x in expr.args if not x.free_symbols & bound] if expr.is_Add or expr.is_Mul else []
            if together := len(fixed) > 1:
                found[expr.func(*fixed, evaluate=False)] = None
            for arg in expr.args:
                if not (together and arg in fixed):
                    visit(arg, bound)

    for body in bodies:
        found.update(dict.fromkeys(sorted(body.free_symbols - {variable}, key=sympy.default_sort_key)))
        visit(body, frozenset([variable]))
    return list(found)


def joined(pieces: Sequence[Numbers], shape: tuple[int, ...]) -> Numbers:
    """Consecutive rows of the batch, in the shape of its parameters."""
    if not isinstance(pieces[0], Ball):
        return (pieces[0] if len(pieces) == 1 else np.concatenate(pieces)).reshape(shape)
    return Ball(joined([x.value for x in pieces], shape), joined([x.error for x in pieces], shape), pieces[0].plain)


def _converted(x: Numbers, using: Arithmetic) -> Numbers:
    if using.plain is FLOATS and value_of(x).dtype == object:
        x = FLOATS.array(value_of(x))
    elif isinstance(using, Arb) or (
        isinstance(using, Digits) and value_of(x).size and type(value_of(x).flat[0]) is not using.ctx.mpf
    ):
        x = using.array(value_of(x))
    if not isinstance(using, Tracked):
        return value_of(x)
    return x if isinstance(x, Ball) else using.rounded(x)
