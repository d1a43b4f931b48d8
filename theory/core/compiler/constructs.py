"""Code for the parts of a formula that hold a formula of their own: integrals, sums, roots and cases."""

import functools
import math
import operator

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanTrue

from ..arithmetic import Arb, Arithmetic, Ball, Numbers, flattened, midpoints, rearranged, value_of, written_out
from ..solvers.roots import only_root
from ..solvers.tanh_sinh import integral
from ..symbolic import Root
from ..symbolic.degree import written_degree
from .program import Program, construct
from .rows import Batch, joined, parameters_of

MAX_TERMS = 10**6


@construct.register
def _integral(expr: sympy.Integral, program: Program) -> int:
    *inner_limits, (x, low, high) = expr.limits
    integrand = sympy.Integral(expr.function, *inner_limits) if inner_limits else expr.function
    if low is -sympy.oo:
        split = 0 if high is sympy.oo else high
        left = sympy.Integral(integrand.subs(x, -x), (x, -split, sympy.oo))
        return program.slot(left + (sympy.Integral(integrand, (x, 0, high)) if high is sympy.oo else 0))
    parameters = parameters_of([integrand], x)
    body, decays = Program([*parameters, x], [integrand]), high is sympy.oo and _decays(integrand, x)
    program.runs_on_arb = False

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, (start, end, *values) = flattened(arithmetic, args)
        batch, rows = Batch(values), np.arange(int(np.prod(shape)))

        def evaluate(using: Arithmetic, x: Numbers) -> Numbers:
            return batch.at_nodes(body, using, rows, x)[0]

        start, end = (rearranged(edge, lambda edge: edge[:, None]) for edge in (start, end))
        return joined([integral(evaluate, start, end, arithmetic, fast=body.runs_on_arb, decays=decays)], shape)

    return program.step(run, map(program.slot, [low, high, *parameters]))


def _decays(integrand: sympy.Expr, x: sympy.Symbol) -> bool:
    """Whether it is a rational function times an exponential or a Gaussian, so that no second bump lies far out."""
    factors = sympy.Mul.make_args(integrand)
    exponent = sympy.Add(*(factor.exp for factor in factors if isinstance(factor, sympy.exp)))
    others = (factor.as_base_exp() for factor in factors if factor.has(x) and not isinstance(factor, sympy.exp))
    rational = all(p.is_Integer and written_degree(base, {x}) < math.inf for base, p in others)
    return rational and 0 < written_degree(exponent, {x}) <= 2


@construct.register
def _sum(expr: sympy.Sum, program: Program) -> int:
    *inner_limits, (k, low, high) = expr.limits
    term = sympy.Sum(expr.function, *inner_limits) if inner_limits else expr.function
    parameters = parameters_of([term], k)
    body = Program([*parameters, k], [term])
    program.runs_on_arb = False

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
        return joined([one(arithmetic, row, round(float(a)), round(float(b))) for row, a, b in rows], shape)

    return program.step(run, map(program.slot, [low, high, *parameters]))


@construct.register
def _root(expr: Root, program: Program) -> int:
    residual, unknown, low, high = expr.args
    parameters = parameters_of([residual], unknown)
    body = Program([*parameters, unknown], [residual])
    program.runs_on_arb = False

    def run(arithmetic: Arithmetic, *args: Numbers) -> Numbers:
        shape, (start, end, *values) = flattened(arithmetic, args)
        batch = Batch(values)
        found = only_root(lambda using, rows, x: body(using, *batch(using, rows), x)[0], start, end, arithmetic)
        return joined([found], shape)

    return program.step(run, map(program.slot, [low, high, *parameters]))


@construct.register
def _piecewise(expr: sympy.Piecewise, program: Program) -> int:
    """Each case runs only where it applies, since it may be meaningless elsewhere."""
    parts = (e for e in sympy.preorder_traversal(expr) if isinstance(e, sympy.Expr))  # a condition is no number
    known = [e for e in parts if e in program.slots and not e.is_Atom]
    inputs = [*sorted(expr.free_symbols, key=sympy.default_sort_key), *dict.fromkeys(known)]
    cases = [Program(inputs, [case.expr], inner=program.inner) for case in expr.args]
    program.runs_on_arb &= all(case.runs_on_arb for case in cases)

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
        return joined([Ball(value, error, plain) if arithmetic.tracked else value], shape)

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
        if isinstance(arithmetic, Arb):  # balls that overlap would be neither greater nor less
            return np.asarray(relation(*(midpoints(written_out(x)) for x in (left, right)))), np.False_
        gap = abs(value_of(left) - value_of(right))
        # Written so that a side with no value leaves the case in doubt, and does not pass to the next.
        unsure = ~np.asarray(gap >= left.error + right.error) if arithmetic.tracked else np.False_
        return np.asarray(relation(value_of(left), value_of(right))), unsure

    return program.step(compare, map(program.slot, expr.args))
