"""The code for the integrands of an average: their values, their landmarks, and the convolutions inside them."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from ..arithmetic import FLOATS, Arb, Arithmetic, Ball, Numbers, rearranged, value_of
from ..solvers.averages import Grid, Landmarks, Rows, convolution
from ..symbolic import STAIRS, SWITCHES, Average
from .landmarks import strips
from .program import BINDERS, Program
from .rows import Batch


class Integrands:
    """Formulas in `t`, compiled for given `parameters`."""

    def __init__(self, formulas: Sequence[sympy.Expr], t: sympy.Symbol, parameters: list[sympy.Expr]) -> None:
        self.formulas, self.t, self.parameters = formulas, t, parameters
        self.body = Program([*parameters, t], formulas, inner=True)
        self.smooth = all(_is_smooth(formula, t) for formula in formulas)
        self.nests = any(t in inner.free_symbols for inner in sympy.Tuple(*formulas).atoms(Average))
        self.even = all(_is_even(formula, t) for formula in formulas)
        self.convolutions = _convolutions(formulas, t, parameters) if self.smooth else []
        given = [member for inner in self.convolutions for member in inner.members]
        self.outer = Program([*parameters, t, *given], formulas, inner=True) if given else self.body
        self.latest: tuple[list[bytes], list[np.ndarray]] = [], []  # parameters in doubles, and their averages
        self._places = functools.cache(self._compile_places)

    def _compile_places(self) -> tuple[Program, np.ndarray]:
        found: dict[tuple[sympy.Expr, sympy.Expr], float] = {}
        for formula in self.formulas:
            found |= {mark: min(x, found.get(mark, x)) for mark, x in strips(formula, self.t).items()}
        marks = sorted(found, key=sympy.default_sort_key)
        return Program(self.parameters, [part for mark in marks for part in mark]), np.array([found[x] for x in marks])

    def landmarks(self, plain: Arithmetic, columns: Sequence[Numbers], batch: int) -> Landmarks:
        program, distances = self._places()
        found = np.empty((2 * len(distances), batch), dtype=plain.dtype)
        for row, x in zip(found, program(plain, *map(value_of, columns)), strict=True):
            row[:] = x
        return Landmarks(found[::2], found[1::2], distances)

    def jumps(self, tracked: Arithmetic, columns: Sequence[Ball], batch: int) -> tuple[np.ndarray, np.ndarray]:
        """In doubles, a row for each entry: where the formulas may jump, and the error of each place."""
        program, _ = self._places()
        found = program(tracked, *columns)
        places, errors = np.zeros((2, batch, len(found) // 2))
        for k, (centre, width) in enumerate(zip(found[::2], found[1::2], strict=True)):
            counts = (width.value == 0) & (np.abs(centre.value) < 38)
            places[:, k], errors[:, k] = np.where(counts, centre.value, 0), np.where(counts, centre.error, 0)
        return places, errors


@dataclass
class _Convolution:
    """Inner averages of functions of s + ratio t alone, and those functions."""

    members: list[Average]
    ratio: Program
    functions: Integrands


@dataclass
class OnBatch:
    """Integrands with the values of their parameters, as the rules of quadrature want them."""

    code: Integrands
    batch: Batch

    @property
    def runs_on_arb(self) -> bool:
        return self.code.body.runs_on_arb

    @property
    def smooth(self) -> bool:
        return self.code.smooth

    @property
    def even(self) -> bool:
        return self.code.even

    @property
    def nests(self) -> bool:
        return self.code.nests

    @property
    def convolves(self) -> bool:
        return bool(self.code.convolutions)

    def __call__(self, using: Arithmetic, rows: Rows, x: Numbers) -> list[Numbers]:
        return self.batch.at_nodes(self.code.body, using, rows, x)

    def on_grid(self, using: Arithmetic, rows: Rows, grid: Grid) -> list[Numbers]:
        inner: list[Numbers] = []
        for part in self.code.convolutions:
            if (found := self._convolved(part, using, rows, grid)) is None:
                return self(using, rows, grid.nodes(using))
            inner += found
        return self.batch.at_nodes(self.code.outer, using, rows, grid.nodes(using), *inner)

    def _convolved(self, part: _Convolution, using: Arithmetic, rows: Rows, grid: Grid) -> list[Numbers] | None:
        f, (ratio,) = OnBatch(part.functions, self.batch), part.ratio(using, *self.batch(using, rows))
        index = np.atleast_1d(rows)
        marks = part.functions.landmarks(FLOATS, self.batch(FLOATS, index), len(index))
        if isinstance(using, Arb):
            return convolution.in_digits(f, int(rows), ratio, marks, grid, using)
        ratio = rearranged(ratio, lambda x: np.broadcast_to(x, index.shape))
        return convolution.in_doubles(f, index, ratio, marks, grid, using, len(part.members))

    def with_moved_jumps(self, averages: list[Ball], tracked: Arithmetic) -> list[Ball]:
        """Add what the errors in the places of its jumps can do, which no node of a rule would show."""
        batch = len(averages[0].value)
        places, errors = self.code.jumps(tracked, self.batch.columns, batch)
        if not (errors > 1e-100).any():
            return averages
        beside = 2 * np.fmin(errors, 1) + 8 * FLOATS.eps * np.abs(places) + 1e-100
        before, after = (self(FLOATS, np.arange(batch), places + side * beside) for side in (-1, 1))
        weights = errors * np.exp(-places * places / 2) * 0.4
        moved = (np.where(errors > 1e-100, np.abs(b - a) * weights, 0) for a, b in zip(before, after, strict=True))
        return [Ball(x.value, x.error + more.sum(axis=1), FLOATS) for x, more in zip(averages, moved, strict=True)]

    def key(self, row: int) -> Hashable:
        """The same for entries whose parameters, which are mpmath numbers, agree to some twelve digits."""
        parts = (value_of(column)[row]._mpf_ for column in self.batch.columns)
        return self.code, *(
            (sign, (digits << 40) >> max(length, 0), power + length) for sign, digits, power, length in parts
        )


def outermost_averages(expressions: Sequence[sympy.Basic]) -> list[Average]:
    found: dict[Average, None] = {}
    seen, stack = set(), list(expressions)
    while stack:
        expr = stack.pop()
        if isinstance(expr, Average):
            found[expr] = None
        elif expr not in seen and not isinstance(expr, (*BINDERS, sympy.Piecewise)):
            seen.add(expr)
            stack.extend(expr.args)
    return list(found)


@functools.lru_cache(maxsize=8192)
def _is_smooth(expr: sympy.Basic, t: sympy.Symbol) -> bool:
    """Whether no jump or kink in t is written in it. An inner average smooths those that move with its variable."""
    if not expr.args or not expr.has(t):
        return True
    if isinstance(expr, Average):
        return all(expr.args[1] in x.free_symbols for x in expr.atoms(*SWITCHES, *STAIRS) if x.has(t))
    return not isinstance(expr, (*SWITCHES, *STAIRS, *BINDERS)) and all(_is_smooth(arg, t) for arg in expr.args)


@functools.lru_cache(maxsize=8192)
def _is_even(expr: sympy.Basic, t: sympy.Symbol) -> bool:
    """Whether t occurs only in even powers."""
    if expr.is_Pow and expr.base == t:
        return bool(expr.exp.is_even)
    return expr != t and all(_is_even(arg, t) for arg in expr.args)


def _convolutions(formulas: Sequence[sympy.Expr], t: sympy.Symbol, parameters: list[sympy.Expr]) -> list[_Convolution]:
    groups: dict[tuple[sympy.Symbol, sympy.Expr], list[Average]] = {}
    for inner in outermost_averages(formulas):
        f, s = inner.args
        if type(inner) is Average and t in inner.free_symbols and _is_smooth(f, s) and not f.has(*BINDERS):
            ratios = _ratios(f, s, t)
            if len(ratios) == 1 and None not in ratios:
                groups.setdefault((s, ratios.pop()), []).append(inner)
    return [
        _Convolution(
            members,
            Program(parameters, [ratio]),
            Integrands([x.args[0].xreplace({t: 0}) for x in members], s, parameters),
        )
        for (s, ratio), members in groups.items()
    ]


def _ratios(expr: sympy.Basic, s: sympy.Symbol, t: sympy.Symbol) -> set[sympy.Expr | None]:
    """b/a of each sum a s + b t in the formula, and None if s or t occurs in any other way."""
    if not expr.has(s, t):
        return set()
    if not expr.is_Add:
        return set().union(*(_ratios(arg, s, t) for arg in expr.args)) if expr.args else {None}
    terms = [term.as_independent(s, t, as_Add=False) for term in expr.args]
    a, b = (sympy.Add(*(factor for factor, rest in terms if rest == x)) for x in (s, t))
    found = set().union(*(_ratios(rest, s, t) for _, rest in terms if rest not in (s, t)))
    return found | (
        set() if a == b == 0 else {None} if 0 in (a, b) else {sympy.factor_terms(b) / sympy.factor_terms(a)}
    )
