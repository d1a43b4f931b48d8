"""The fields that share a value of f, at the nodes of a quadrature, where no formula gives them.

Beside a fold of f the problem is ill-conditioned, so it is solved with several times the digits. The nodes do not move
with the order parameters, and each is solved once.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np
import sympy
from sympy import log, sqrt

from ...core import (
    Arithmetic,
    Array,
    Average,
    Digits,
    H,
    Mpf,
    Numeric,
    PrecisionError,
    compiled,
    digits_arithmetic,
    t,
    z,
)
from ...core.solvers.roots import bracketed
from ...saddle.ranges import Range
from ..parts.monotone import Run

_LOW, _HIGH, _UNIT, _U = sympy.symbols("low high unit u", real=True, cls=sympy.Dummy)
_MAX_DIGITS = 3000
_MAX_NODES = 50_000  # that are remembered


class _Mean(Average):
    is_number = False  # or SymPy would integrate whenever it wonders about a sign


class Preimages:
    """The teacher's field on one run, as a function of a normal variable t, and its `others` of equal value.

    The field nears a finite end as a Gaussian tail in t, which smooths the roots and logarithms that arise there.
    """

    def __init__(self, run: Run, others: Sequence[Run], power: sympy.Expr) -> None:
        self._run, self._others, self._unit = run, others, sqrt(power)
        self._known: dict[tuple[int, object], list[Mpf]] = {}
        self._ends, self._table = functools.cache(self._ends_of), functools.cache(self._table_of)
        self.field, self._weight, self.log_slope, *rest = (self._column(k) for k in range(3 + 2 * len(others)))
        self.shifts, self.log_ratios = rest[::2], rest[1::2]  # of each other field less this one, and of their slopes

    def mean(self, formula: sympy.Expr) -> sympy.Expr:
        """That of a formula in these functions over the teacher's field, to which only this run contributes."""
        return _Mean(self._weight * formula, t)

    def _column(self, k: int) -> sympy.Expr:
        def numeric(arithmetic: Arithmetic, nodes: Array) -> Array:
            distinct, places = np.unique(nodes, return_inverse=True)
            return arithmetic.array([row[k] for row in self._rows(arithmetic, distinct)])[places].reshape(nodes.shape)

        members = {
            "_numeric": staticmethod(numeric),
            "_slopes": staticmethod(lambda *_: [0]),  # rounding a node only moves it
            "_features": lambda call: [(call.args[0], sympy.S.Zero)],  # calls for panels, whose nodes recur
        }
        return type(f"Preimage{id(self)}_{k}", (Numeric,), members)(t)

    def _rows(self, arithmetic: Arithmetic, nodes: Array) -> list[list[Mpf]]:
        if len(self._known) > _MAX_NODES:
            self._known.clear()
        if new := [x for x in nodes if (arithmetic.digits, x) not in self._known]:
            rows = zip(*self._solved(arithmetic, np.array(new)), strict=True)
            self._known.update(((arithmetic.digits, x), list(row)) for x, row in zip(new, rows, strict=True))
        return [self._known[arithmetic.digits, x] for x in nodes]

    def _solved(self, arithmetic: Arithmetic, nodes: Array) -> list[Array]:
        """Nearer to an end than the rounding unit, a node weighs nothing, and stands for one at that distance."""
        run, reach = self._run, math.sqrt(2 * math.log(10) * (arithmetic.digits + 2))
        nodes, fine = np.clip(nodes, -reach, reach), digits_arithmetic(3 * arithmetic.digits)
        field, weight, room = self._placed(fine, nodes)
        value, slope = compiled((z,), run.expr, run.slope)(fine, field)
        # Where f is all but flat, its value needs more digits to tell the field.
        lost = np.log(10) ** -1 * max(fine.function("log")(abs(value * fine.reciprocal(slope * room)) + 1))
        if self._others and not lost < _MAX_DIGITS:
            raise PrecisionError("f is too nearly flat for the fields that share its values to be told")
        if self._others and lost > arithmetic.digits:
            fine = digits_arithmetic(3 * arithmetic.digits + 2 ** math.ceil(math.log2(lost)))
            field, _, _ = self._placed(fine, nodes)
            (value,) = compiled((z,), run.expr)(fine, field)
        found = [field, weight, own := _log_slope(run, fine, field)]
        for other in self._others:
            there = self._preimage(other, value, arithmetic, fine)
            found += [there - field, own - _log_slope(other, fine, there)]
        return found

    def _placed(self, fine: Digits, nodes: Array) -> list[Array]:
        """The field, its Gaussian weight over that of t, and its distance from the nearer end."""
        run = self._run
        if run.low.is_infinite or run.high.is_infinite:
            depth = -log(H(t))
            room = _UNIT * depth / sqrt(1 + depth / 2)
            field = _HIGH - room if run.low.is_infinite else _LOW + room
        else:
            field, room = _LOW + (_HIGH - _LOW) * H(-t), (_HIGH - _LOW) * H(t) * H(-t)
        weight = abs(field.diff(t)) * sympy.exp((t**2 - (field / _UNIT) ** 2) / 2) / _UNIT
        program = compiled((_LOW, _HIGH, _UNIT, t), field, sympy.powsimp(weight), room)
        return program(fine, *self._ends(run, fine), fine.array(nodes))

    def _ends_of(self, run: Run, fine: Digits) -> list[Mpf]:
        return [np.asarray(x).item() for x in compiled((), run.low, run.high, self._unit)(fine)]

    def _along(self, run: Run, fine: Digits, u: Array) -> list[Array]:
        """The field at the coordinate u, which stretches both ends of a run, and the value of f there."""
        ends = (end if end.is_infinite else symbol for end, symbol in ((run.low, _LOW), (run.high, _HIGH)))
        field = Range(z, *ends).stretched(_U)
        program = compiled((_LOW, _HIGH, _U), field, run.expr.xreplace({z: field}))
        return program(fine, *self._ends(run, fine)[:2], fine.array(u))

    def _table_of(self, run: Run, digits: int, fine: Digits) -> tuple[np.ndarray, Array, int]:
        """Coordinates, the values there with the sign that makes them rise, and that sign."""
        grid = np.arange(-5 * digits, 5 * digits + 1, dtype=float)
        _, values = self._along(run, fine, grid)
        grid, values = (x[fine.finite(values)] for x in (grid, values))
        sign = 1 if values[-1] > values[0] else -1
        return grid, np.maximum.accumulate(values * sign), sign

    def _preimage(self, run: Run, values: Array, arithmetic: Arithmetic, fine: Digits) -> Array:
        grid, table, sign = self._table(run, arithmetic.digits, fine)
        wanted = np.clip(values * sign, table[0], table[-1])
        right = np.clip(np.searchsorted(table, wanted), 1, len(table) - 1)
        scale = fine.reciprocal(table[right] - table[right - 1])
        scale[~fine.finite(scale)] = fine.number(1)

        def excess(u: Array, rows: np.ndarray) -> Array:
            return arithmetic.array((self._along(run, fine, u)[1] * sign - wanted[rows]) * scale[rows])

        ends = [arithmetic.array(grid[k]) for k in (right - 1, right)]
        at_ends = [arithmetic.array((table[k] - wanted) * scale) for k in (right - 1, right)]
        u = bracketed(excess, (ends[0], ends[1]), (at_ends[0], at_ends[1]), arithmetic.eps * 2, arithmetic)
        return self._along(run, fine, u)[0]


def _log_slope(run: Run, fine: Digits, fields: Array) -> Array:
    return compiled((z,), log(abs(run.slope)))(fine, fields)[0] + fields * 0
