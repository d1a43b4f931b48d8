"""Code for Gaussian averages."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import sympy

from ..arithmetic import FLOATS, Arb, Arithmetic, Digits, Mpf, Numbers, Scalar, flattened, rearranged, value_of
from ..solvers.averages import averages_on, gaussian_averages
from ..solvers.averages.stairs import leading_steps
from ..symbolic import Average, Searched, Total
from ..symbolic.functions import Staircase
from . import search
from .alike import add_alike
from .integrands import Integrands, OnBatch, outermost_averages
from .landmarks import landmarks, landmarks_suffice
from .program import Program, construct
from .rows import Batch, joined, parameters_of
from .totals import add_totals

_BATCH = 2048  # averages taken at once, which bounds the memory of nested ones


@construct.register
def _average(expr: Average, program: Program) -> int:
    """Averages with the same landmarks are taken together, on the same nodes."""
    if add_totals(expr, program):
        return program.slots[expr]
    if not program.inner and add_alike(expr, outermost_averages(program.expressions), program):
        return program.slots[expr]
    t, marks = expr.args[1], landmarks(*expr.args)

    def joins(other: Average) -> bool:
        within = other.args[0].atoms(Average)
        nested = isinstance(other, Searched) or other.has(Total) or any(t not in inner.free_symbols for inner in within)
        if other.args[1] != t or other in program.slots or nested:
            return False
        own = landmarks(*other.args)  # with averages inside, a spare landmark costs less than a second quadrature
        return own == marks or bool(within and expr.args[0].has(Average) and (own < marks or own > marks))

    group = [expr]
    if joins(expr):
        group += [other for other in outermost_averages(program.expressions) if other != expr and joins(other)]
    code, inner = _compiled(tuple(member.args[0] for member in group), t), program.inner
    program.runs_on_arb &= code.body.runs_on_arb
    stairs = len(marks) > 1 and all(formula.has(Staircase) for formula in code.formulas)

    def some(arithmetic: Arithmetic, values: list[Numbers], batch: int) -> list[Numbers]:
        # Averages that were just taken with error bounds are often wanted again without, to test an equation.
        given = [value_of(x).tobytes() for x in values] if arithmetic.plain is FLOATS and not inner else None
        if arithmetic is FLOATS and given and (latest := code.latest)[0] == given:
            return [x.copy() for x in latest[1]]
        integrand, places = OnBatch(code, Batch(values)), code.landmarks(arithmetic.plain, values, batch)
        places = leading_steps(places) if stairs and arithmetic is FLOATS else places  # an error bound needs them all
        found = gaussian_averages(integrand, places, arithmetic, inner=inner, key=integrand.key)
        if arithmetic.tracked and arithmetic.plain is FLOATS and not code.smooth:  # many digits have a second pass
            found = integrand.with_moved_jumps(found, arithmetic)
        if arithmetic.tracked and given:
            code.latest = given, [x.value.copy() for x in found]
        return found

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        shape, values = flattened(arithmetic, args)
        size = math.prod(shape)
        if size <= _BATCH:
            return [joined([x], shape) for x in some(arithmetic, values, size)]
        runs = (slice(i, min(i + _BATCH, size)) for i in range(0, size, _BATCH))
        parts = [
            some(arithmetic, [rearranged(x, operator.itemgetter(rows)) for x in values], rows.stop - rows.start)
            for rows in runs
        ]
        return [joined(pieces, shape) for pieces in zip(*parts, strict=True)]

    together = program.step(_also_inside_arb(run), map(program.slot, code.parameters))
    for index, member in enumerate(group):
        program.slots[member] = program.step(lambda _, values, index=index: values[index], [together])
    return program.slots[expr]


@functools.lru_cache(maxsize=1024)
def _compiled(formulas: tuple[sympy.Expr, ...], t: sympy.Symbol) -> Integrands:
    """The same averages recur in a system's residuals, its observables and its printed equations."""
    return Integrands(formulas, t, parameters_of(formulas, t))


def _also_inside_arb(run: Callable[..., list[Numbers]]) -> Callable[..., list[Numbers]]:
    """An inner average that is no convolution places its own panels, which mpmath does."""

    def step(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        if not isinstance(arithmetic, Arb):
            return run(arithmetic, *args)
        served = arithmetic.served
        return arithmetic.by_mpmath(lambda *given: run(served, *map(served.array, given)), args)

    return step


@construct.register
def _searched(expr: Searched, program: Program) -> int:
    """The panels of each set of parameters come from a search of the whole line."""
    integrand, t = expr.args
    symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)
    code, unsearched = Integrands([integrand], t, symbols), integrand.replace(Searched, Average)
    program.runs_on_arb = False
    # A search for each of many rows is slow, and finds nothing new in an integrand that has only landmarks.
    quick = functools.cache(lambda: Program(symbols, [Average(integrand, t)]))

    def panels(plain: Arithmetic, row: Sequence[Scalar]) -> list[tuple[Mpf, Mpf]]:
        if not all(map(plain.finite, row)):
            return []
        many = isinstance(plain, Digits)
        digits = 12 * math.ceil(plain.digits / 12 - 0.5) + 6  # so that two passes may share a search
        given = tuple(zip(symbols, row if many else map(float, row), strict=True))
        return [tuple(map(search.to_mpmath, ends)) for ends in search.gaussian_panels(unsearched, t, given, digits)]

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, values = flattened(arithmetic, args)
        if symbols and landmarks_suffice(integrand, t, dict(zip(symbols, map(value_of, values), strict=True))):
            return quick()(arithmetic, *args)[0]
        rows = [panels(arithmetic.plain, [value_of(x)[i] for x in values]) for i in range(math.prod(shape))]
        return joined(averages_on(OnBatch(code, Batch(values)), rows, arithmetic), shape)

    return program.step(run, map(program.slot, symbols))
