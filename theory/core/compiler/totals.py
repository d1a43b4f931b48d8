"""Code for blurred densities, and for the integrals over their values."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import sympy
from sympy import S, sqrt

from ..arithmetic import FLOATS, Arithmetic, Array, Ball, Digits, Numbers, flattened, value_of
from ..solvers.averages import blurred
from ..symbolic import Average, Blurred, Floored, Total
from ..symbolic.blurred import MISFIT
from .integrands import outermost_averages
from .landmarks import landmarks_in_doubles
from .program import Program, compiled, construct
from .rows import joined

_NO_T = sympy.Dummy("t", real=True)
_CLOSE = 3e-14  # two rules that differ by more are followed by a third
_STEP = 1e-4  # by which a parameter is moved, to see what its error does


@construct.register
def _blurred(expr: Blurred, program: Program) -> int:
    return program.slot(expr.plain())


@construct.register
def _total(expr: Total, program: Program) -> int:
    _add({expr: expr.args[0]}, expr.args[1], _NO_T, program)
    return program.slots[expr]


def add_totals(mean: Average, program: Program) -> bool:
    """If it is the mean of a total, add the steps for it and for the others that have the same densities."""
    if not mean.has(Total) or (own := _opened(mean)) is None:
        return False
    others = {x: _opened(x) for x in outermost_averages(program.expressions) if x.has(Total) and x not in program.slots}
    alike = {x: f for x, f in others.items() if f is not None and _fields(f) == _fields(own)}
    _add({mean: own, **alike}, next(iter(mean.atoms(Total))).args[1], mean.args[1], program)
    return True


def _opened(mean: Average) -> sympy.Expr | None:
    """The integrand, where each term is one total and t enters the densities by their means, in proportion."""
    integrand, t = mean.args
    terms = (sympy.Mul.make_args(term) for term in sympy.Add.make_args(integrand))
    single = all([isinstance(x, Total) for x in factors if x.has(Total)] == [True] for factors in terms)
    fields = _fields(integrand)
    linear = not any(sympy.Tuple(x.mean.diff(t), x.f, x.variance, x.noise).has(t) for x in fields)
    return integrand.replace(Total, lambda inner, _: inner) if single and linear else None


def _fields(integrand: sympy.Expr) -> frozenset[Blurred]:
    return frozenset(x.of_order(0) for x in integrand.atoms(Blurred))


class _Code:
    """Integrands in y and t, with the density that carries y first."""

    def __init__(self, formulas: tuple[sympy.Expr, ...], y: sympy.Symbol, t: sympy.Symbol) -> None:
        whole = sympy.Tuple(*formulas).replace(Floored, lambda x, *_: x)  # the rule leaves out what has underflowed
        inner = (x for x in sympy.preorder_traversal(whole) if x.func is sympy.log or (x.is_Pow and x.exp.is_negative))
        nonlinear = _fields(sympy.Tuple(*inner))
        fields = sorted(_fields(whole), key=lambda x: (x in nonlinear, sympy.default_sort_key(x)))
        carried = fields and all(x.has(*(fields[0].of_order(k) for k in range(4))) for x in whole)
        if not carried or any(
            x.y != y or x.f.free_symbols - {x.x} or (x.noise == 0 and x in nonlinear) for x in fields
        ):
            raise ValueError("an integral over labels needs the density of a function that has no other symbol")
        self._fields = fields
        self._orders = [1 + max(d.order for d in whole.atoms(Blurred) if d.of_order(0) == x) for x in fields]
        self.symbols = sorted(whole.free_symbols - {y, t}, key=sympy.default_sort_key)
        parts = ((x.mean.subs(t, 0), x.mean.diff(t), sqrt(x.variance), sqrt(x.noise)) for x in fields)
        self._parameters = Program(self.symbols, [value for part in parts for value in part])
        self._misfits = [whole.has(x.of_order(MISFIT)) for x in fields]
        each = zip(fields, self._orders, self._misfits, strict=True)
        densities = [x.of_order(k) for x, n, misfit in each for k in (*range(n), *[MISFIT] * misfit)]
        names, self._wanted = {x: sympy.Dummy() for x in densities}, [x != 0 for x in densities]
        names.pop(S.Zero, None)
        body = whole.xreplace(names)
        self._body = Program([*self.symbols, t, y, *names.values()], body, inner=True)
        self._explicit = body.has(t)
        self._mirrored = _is_mirrored(body, fields, names, y, t)
        self.size = len(formulas)
        self.in_doubles = functools.lru_cache(maxsize=512)(self._in_doubles)
        self.in_digits = functools.lru_cache(maxsize=16)(self._in_digits)

    def _problem(self, plain: Arithmetic, given: Sequence[Numbers]) -> blurred.Problem:
        values, kernels = self._parameters(plain, *given), []
        for k, (field, orders) in enumerate(zip(self._fields, self._orders, strict=True)):
            offset, slope, width, noise = (np.asarray(x).item() for x in values[4 * k : 4 * k + 4])
            if (curve := _curve(field.f, field.x)).regular and width >= 0:  # a narrower one differs by less than that
                width = max(width, noise * plain.eps * 1e-6)
            kernels.append(blurred.Kernel(curve, orders, self._misfits[k], offset, slope, width, noise))

        def integrands(using: Arithmetic, t: Array, y: Array, densities: Sequence[Array]) -> Sequence[Numbers]:
            each = (x for x, wanted in zip((x for own in densities for x in own), self._wanted, strict=True) if wanted)
            return self._body(using, *using.array(given), t, y, *each)

        return blurred.Problem(kernels, integrands, self._explicit, self._mirrored)

    def _in_doubles(self, given: tuple[float, ...], digits: int = 15) -> np.ndarray:
        """A row of values, and one of sizes."""
        found = blurred.in_doubles(self._problem(FLOATS, list(FLOATS.array(given))), digits)
        return np.full((2, self.size), np.nan) if found is None else np.array(found)

    def _in_digits(self, given: tuple[Numbers, ...], plain: Digits) -> np.ndarray:
        """A row of values, and one of errors."""
        found = blurred.in_digits(self._problem(plain, given), plain)
        return plain.array(np.full((2, self.size), np.nan) if found is None else [found[0], found[1] * plain.eps * 16])

    def bounded(self, given: tuple[float, ...], errors: Sequence[float]) -> np.ndarray:
        """Likewise in doubles. A second rule, whose nodes all differ, shows the errors of quadrature and rounding."""
        (rough, _), (value, size) = self.in_doubles(given), self.in_doubles(given, 17)
        gap = np.abs(value - rough)
        if (gap > _CLOSE * size).any():
            finer, _ = self.in_doubles(given, 20)
            value, gap = finer, np.abs(finer - value)
        error = 2 * gap + 4 * FLOATS.eps * size
        for k, (x, uncertain) in enumerate(zip(given, errors, strict=True)):
            if uncertain:
                step = _STEP * (x or 1)
                moved, _ = self.in_doubles((*given[:k], x + step, *given[k + 1 :]))
                error += np.abs((moved - rough) / step) * uncertain
        return np.array([value, error])


def _is_mirrored(
    body: sympy.Tuple, fields: Sequence[Blurred], names: dict[Blurred, sympy.Dummy], y: sympy.Symbol, t: sympy.Symbol
) -> bool:
    """Whether the integrals are even in t, as when every f is even, or every f is odd."""
    if body.has(t, y) or any(x.mean.subs(t, 0) != 0 for x in fields):
        return False
    turned = body.xreplace({name: -name for density, name in names.items() if density.order % 2})
    alike = all(sympy.expand(a - b) == 0 for a, b in zip(body, turned, strict=True))
    return alike and any(all(x.has_parity(sign) for x in fields) for sign in (1, -1))


@functools.lru_cache(maxsize=256)
def _curve(f: sympy.Expr, x: sympy.Symbol) -> blurred.Curve:
    pieces = Blurred(f, x, x, x, x, x, 0).pieces
    value, slope, kinks = compiled((x,), f), Program([x], [f.diff(x)], inner=True), [end for _, end in pieces[:-1]]
    return blurred.Curve(
        lambda using, at: value(using, at)[0],
        lambda using, at: slope(using, at)[0],
        functools.partial(_constants, tuple(kinks)),
        [mark for formula, _ in pieces for mark in landmarks_in_doubles(formula, x)],
    )


def _constants(exprs: tuple[sympy.Expr, ...], using: Arithmetic) -> Sequence[Numbers]:
    return using.array(_on(exprs, getattr(using, "finer", using)))


@functools.lru_cache(maxsize=256)
def _on(exprs: tuple[sympy.Expr, ...], plain: Arithmetic) -> list[Numbers]:
    return [np.asarray(x).item() for x in compiled((), *exprs)(plain)]


_code = functools.lru_cache(maxsize=256)(_Code)


def _add(integrands: dict[sympy.Expr, sympy.Expr], y: sympy.Symbol, t: sympy.Symbol, program: Program) -> None:
    code = _code(tuple(integrands.values()), y, t)
    program.runs_on_arb = False

    def one(arithmetic: Arithmetic, columns: Sequence[Numbers], row: int) -> np.ndarray:
        given, plain = tuple(value_of(x)[row] for x in columns), arithmetic.plain
        if isinstance(plain, Digits):
            return code.in_digits(given, plain)
        return code.bounded(given, [x.error[row] for x in columns]) if arithmetic.tracked else code.in_doubles(given)

    def run(arithmetic: Arithmetic, *args: Numbers) -> list[Numbers]:
        shape, columns = flattened(arithmetic, args)
        rows = [one(arithmetic, columns, row) for row in range(math.prod(shape))]
        values, errors = np.array(rows, dtype=arithmetic.dtype).reshape(-1, 2, code.size).transpose(1, 2, 0)
        found = [Ball(*pair, arithmetic.plain) for pair in zip(values, errors, strict=True)]
        return [joined([x if arithmetic.tracked else x.value], shape) for x in found]

    together = program.step(run, map(program.slot, code.symbols))
    for index, member in enumerate(integrands):
        program.slots[member] = program.step(lambda _, values, index=index: values[index], [together])
