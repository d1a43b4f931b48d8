"""Code for the parts of a formula that hold a formula of their own: averages, integrals, sums, roots, cases."""

import functools
import math
import operator
from collections.abc import Sequence

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanTrue

from ..arithmetic.backends import FLOATS, Digits
from ..arithmetic.ball import Ball, Tracked, flattened, rearranged, value_of
from ..arithmetic.protocol import Arithmetic, Mpf, Numbers, Scalar
from ..solvers.gaussian_average import Integrand, averages_on, gaussian_averages
from ..solvers.roots import only_root
from ..solvers.tanh_sinh import integral
from ..symbolic import Average, Root, Searched
from . import search
from .landmarks import landmarks, landmarks_suffice
from .program import BINDERS, Program, construct

MAX_TERMS = 10**6
_BATCH = 2048  # averages taken at once, which bounds the memory of nested ones


@construct.register
def _average(expr: Average, program: Program) -> int:
    """Averages with the same landmarks are taken together, on the same nodes."""
    t, marks = expr.args[1], landmarks(*expr.args)

    def joins(other: Average) -> bool:
        within = other.args[0].atoms(Average)
        nested = isinstance(other, Searched) or any(t not in inner.free_symbols for inner in within)
        return other.args[1] == t and other not in program.slots and not nested and landmarks(*other.args) == marks

    group = [expr]
    if joins(expr):
        group += [other for other in _outermost_averages(program.expressions) if other != expr and joins(other)]
    integrands = [member.args[0] for member in group]
    parameters = _parameters(integrands, t)
    body = Program([*parameters, t], integrands, inner=True)
    places = Program(parameters, [part for mark in sorted(marks, key=sympy.default_sort_key) for part in mark])
    inner = program.inner

    def some(arithmetic: Arithmetic, values: list[Numbers], rows: slice) -> list[Numbers]:
        values, batch = [rearranged(x, operator.itemgetter(rows)) for x in values], rows.stop - rows.start
        found = places(arithmetic.plain, *map(value_of, values))
        found = [np.broadcast_to(np.asarray(x, dtype=arithmetic.dtype), (batch,)) for x in found]
        evaluate = _on_rows(body, values, column=True)
        pairs = list(zip(found[::2], found[1::2], strict=True))
        return gaussian_averages(evaluate, pairs, batch, arithmetic, inner=inner)

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        shape, values = flattened(arithmetic, args)
        size = int(np.prod(shape))
        parts = [some(arithmetic, values, slice(i, min(i + _BATCH, size))) for i in range(0, size, _BATCH)]
        return [_joined(pieces, shape) for pieces in zip(*parts, strict=True)]

    together = program.step(run, map(program.slot, parameters))
    for index, member in enumerate(group):
        program.slots[member] = program.step(lambda _, values, index=index: values[index], [together])
    return program.slots[expr]


@construct.register
def _searched(expr: Searched, program: Program) -> int:
    """The panels of each set of parameters come from a search of the whole line."""
    integrand, t = expr.args
    symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)
    body, unsearched = Program([*symbols, t], [integrand], inner=True), integrand.replace(Searched, Average)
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
        rows = [panels(arithmetic.plain, [value_of(x)[i] for x in values]) for i in range(int(np.prod(shape)))]
        return _joined(averages_on(_on_rows(body, values, column=True), rows, arithmetic), shape)

    return program.step(run, map(program.slot, symbols))


@construct.register
def _integral(expr: sympy.Integral, program: Program) -> int:
    *inner_limits, (x, low, high) = expr.limits
    integrand = sympy.Integral(expr.function, *inner_limits) if inner_limits else expr.function
    if low is -sympy.oo:
        split = 0 if high is sympy.oo else high
        left = sympy.Integral(integrand.subs(x, -x), (x, -split, sympy.oo))
        return program.slot(left + (sympy.Integral(integrand, (x, 0, high)) if high is sympy.oo else 0))
    parameters = _parameters([integrand], x)
    body = Program([*parameters, x], [integrand])

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, (start, end, *values) = flattened(arithmetic, args)
        evaluate, rows = _on_rows(body, values, column=True), np.arange(int(np.prod(shape)))
        ends = (rearranged(edge, lambda edge: edge[:, None]) for edge in (start, end))
        return _joined([integral(lambda using, x: evaluate(using, rows, x)[0], *ends, arithmetic)], shape)  # type: ignore[call-arg]

    return program.step(run, map(program.slot, [low, high, *parameters]))


@construct.register
def _sum(expr: sympy.Sum, program: Program) -> int:
    *inner_limits, (k, low, high) = expr.limits
    term = sympy.Sum(expr.function, *inner_limits) if inner_limits else expr.function
    parameters = _parameters([term], k)
    body = Program([*parameters, k], [term])

    def one(arithmetic: Arithmetic, values: list[Numbers], first: int, last: int) -> Numbers:
        if last - first > MAX_TERMS:
            raise ValueError(f"a sum of more than {MAX_TERMS} terms is not evaluated")
        plain = arithmetic.plain
        index = plain.array(np.arange(first, last + 1))
        (terms,) = body(arithmetic, *values, Ball(index, index * 0, plain) if arithmetic.tracked else index)
        total = rearranged(terms, lambda x: np.array([np.sum(x + index * 0)]))
        if arithmetic.tracked:
            total.error += np.sum(abs(terms.value) + index * 0) * plain.eps * max(len(index), 2).bit_length()
        return total

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, (start, end, *values) = flattened(arithmetic, args)
        bounds = zip(value_of(start), value_of(end), strict=True)
        rows = [([rearranged(x, operator.itemgetter(i)) for x in values], a, b) for i, (a, b) in enumerate(bounds)]
        return _joined([one(arithmetic, row, round(float(a)), round(float(b))) for row, a, b in rows], shape)

    return program.step(run, map(program.slot, [low, high, *parameters]))


@construct.register
def _root(expr: Root, program: Program) -> int:
    residual, unknown, low, high = expr.args
    parameters = _parameters([residual], unknown)
    body = Program([*parameters, unknown], [residual])

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, (start, end, *values) = flattened(arithmetic, args)
        evaluate = _on_rows(body, values, column=False)
        return _joined([only_root(lambda *point: evaluate(*point)[0], start, end, arithmetic)], shape)

    return program.step(run, map(program.slot, [low, high, *parameters]))


@construct.register
def _piecewise(expr: sympy.Piecewise, program: Program) -> int:
    """Each case runs only where it applies, since it may be meaningless elsewhere."""
    parts = (e for e in sympy.preorder_traversal(expr) if isinstance(e, sympy.Expr))  # a condition is no number
    known = [e for e in parts if e in program.slots and not e.is_Atom]
    inputs = [*sorted(expr.free_symbols, key=sympy.default_sort_key), *dict.fromkeys(known)]
    cases = [Program(inputs, [case.expr], inner=program.inner) for case in expr.args]

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        plain, conditions = arithmetic.plain, args[: len(cases)]
        shape, values = flattened(arithmetic, args[len(cases) :])
        value = np.full(int(np.prod(shape)), plain.number(sympy.nan), dtype=plain.dtype)
        error, waiting, doubt = value.copy(), np.ones(len(value), dtype=bool), np.zeros(len(value), dtype=bool)
        for case, verdicts in zip(cases, conditions, strict=True):
            holds, unsure = (np.broadcast_to(x, shape).reshape(-1) for x in verdicts)
            doubt |= waiting & unsure
            rows, waiting = waiting & holds, waiting & ~holds
            if rows.any():
                (found,) = case(arithmetic, *(rearranged(x, operator.itemgetter(rows)) for x in values))
                value[rows], error[rows] = value_of(found), getattr(found, "error", 0)
        if not program.inner:  # a quadrature node on a breakpoint weighs nothing
            error[doubt] = plain.number(sympy.oo)
        return _joined([Ball(value, error, plain) if arithmetic.tracked else value], shape)

    return program.step(run, map(program.slot, [*(case.cond for case in expr.args), *inputs]))


@construct.register
def _condition(expr: Relational | sympy.And | sympy.Or | sympy.Not | BooleanTrue, program: Program) -> int:
    """A condition evaluates to where it holds, and where rounding leaves that in doubt."""
    if expr is sympy.true:
        return program.step(lambda _: (np.True_, np.False_), ())
    if isinstance(expr, sympy.Not):
        return program.step(lambda _, part: (~part[0], part[1]), [program.slot(expr.args[0])])
    if isinstance(expr, sympy.And | sympy.Or):
        join = operator.and_ if isinstance(expr, sympy.And) else operator.or_

        def combine(_: Arithmetic, *parts: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            holds, unsure = zip(*parts, strict=True)
            return functools.reduce(join, holds), functools.reduce(operator.or_, unsure)

        return program.step(combine, map(program.slot, expr.args))
    relation = getattr(operator, {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}[expr.rel_op])

    def compare(arithmetic: Arithmetic, left: Numbers, right: Numbers) -> tuple[np.ndarray, np.ndarray | np.bool_]:
        gap = abs(value_of(left) - value_of(right))
        # Written so that a side with no value leaves the case in doubt, and does not pass to the next.
        unsure = ~np.asarray(gap >= left.error + right.error) if arithmetic.tracked else np.False_
        return np.asarray(relation(value_of(left), value_of(right))), unsure

    return program.step(compare, map(program.slot, expr.args))


def _parameters(bodies: Sequence[sympy.Expr], variable: sympy.Symbol) -> list[sympy.Expr]:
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
            for arg in expr.args:
                visit(arg, bound)

    for body in bodies:
        found.update(dict.fromkeys(sorted(body.free_symbols - {variable}, key=sympy.default_sort_key)))
        visit(body, frozenset([variable]))
    return list(found)


def _outermost_averages(expressions: Sequence[sympy.Basic]) -> list[Average]:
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


def _on_rows(body: Program, values: list[Numbers], *, column: bool) -> Integrand:
    """`body` as a function of its last input, on chosen rows of the batch and in a chosen arithmetic."""
    converted: dict[tuple[Arithmetic, bool], list[Numbers]] = {}

    def evaluate(using: Arithmetic, rows: np.ndarray, x: Numbers) -> list[Numbers]:
        key = using.plain, using.tracked
        if key not in converted:
            converted[key] = [_converted(value, using) for value in values]
        index = rows[:, None] if column else rows
        return body(using, *(rearranged(value, lambda value: value[index]) for value in converted[key]), x)

    return evaluate


def _converted(x: Numbers, using: Arithmetic) -> Numbers:
    if using.plain is FLOATS and value_of(x).dtype == object:
        x = FLOATS.array(value_of(x))
    elif isinstance(using, Digits) and value_of(x).size and type(value_of(x).flat[0]) is not using.ctx.mpf:
        x = using.array(value_of(x))
    if not isinstance(using, Tracked):
        return value_of(x)
    return x if isinstance(x, Ball) else using.rounded(x)


def _joined(pieces: Sequence[Numbers], shape: tuple[int, ...]) -> Numbers:
    if not isinstance(pieces[0], Ball):
        return np.concatenate(pieces).reshape(shape)
    return Ball(_joined([x.value for x in pieces], shape), _joined([x.error for x in pieces], shape), pieces[0].plain)
