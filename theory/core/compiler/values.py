"""The promise of digits: a value is returned only when two passes at different precision agree."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from mpmath import libmp

from ..arithmetic.backends import Digits, Floats, digits_arithmetic
from ..arithmetic.ball import Ball, Tracked
from ..errors import NoSolution, PrecisionError
from ..symbolic.average import Average, searched
from ..symbolic.convergence import exists
from .program import compiled

MAX_DIGITS = 2000
FLOAT_DIGITS = 17  # asked for when doubles cannot vouch for a float
FLOAT_TOLERANCE = 5e-13
_GUARD = 5
_MAX_STEP = 20  # from a sound pass to the one that confirms it
_BEYOND_DOUBLES = 1100  # bits of exponent
_MAX_EXTRA = 1500  # enough for the cancellations of arguments as large as 1e300
_MAX_EXTRA_IN_INTEGRALS = 400


def confirmed(
    compute: Callable[[Digits], Any], digits: int, *, max_extra: int = _MAX_EXTRA, as_double: bool = False
) -> Any:
    """An mpmath number good to `digits` digits, from `compute(arithmetic)` at rising precision.

    `compute` returns a number, or a ball whose error bound must then hold too. Its quadrature gets
    finer with the precision, so agreement tests the rule as well as the rounding. Zero confirms
    nothing, since total cancellation gives zero at every precision. `as_double` also accepts a value that
    is far too small or large for a double, once its logarithm is confirmed.
    """
    previous, size, extra = None, 0, _GUARD
    while extra <= max_extra:
        arithmetic = digits_arithmetic(digits + extra)
        with np.errstate(all="ignore"):
            found = compute(arithmetic)
        ctx = arithmetic.ctx
        tolerance = ctx.mpf(10) ** -(digits + 1)
        value = ctx.mpf(np.asarray(found.value if isinstance(found, Ball) else found).item())
        sound = ctx.isfinite(value) and value != 0 and (not isinstance(found, Ball) or found.within(tolerance).all())
        if sound and previous is not None and abs(value - previous) <= abs(value) * tolerance:
            return value
        earlier, size = size, ctx.mag(value) if value and ctx.isfinite(value) else 0
        if as_double and abs(size) > _BEYOND_DOUBLES and abs(size - earlier) * 10**12 <= abs(size):
            return value
        # After a sound pass a little more precision confirms it; after a failure, much more is needed.
        if sound and previous is None:
            extra += min(_GUARD + extra // 4, _MAX_STEP)
        else:
            lacking = _lacking(found, tolerance, ctx) if earlier and size else 0
            extra += lacking if 0 < lacking < max_extra - _MAX_STEP - extra else max(extra, 10, digits // 8)
        previous = value if sound else None
    raise PrecisionError(f"{digits} digits could not be confirmed with {max_extra} more in hand")


def _lacking(found: Any, tolerance: Any, ctx: Any) -> int:
    """The digits that a ball's own error bound asks for, where that is far more than doubling would give."""
    if not isinstance(found, Ball):
        return 0
    value, error = (ctx.mpf(np.asarray(x).item()) for x in (found.value, found.error))
    bits = ctx.mag(error) - ctx.mag(value * tolerance) if error and ctx.isfinite(error) else 0
    return int(bits * 302 // 1000 + _GUARD) if bits > 2 * ctx.prec else 0


def evaluate(expr: sympy.Expr, values: Mapping[sympy.Symbol, sympy.Expr], arithmetic: Floats) -> Any:
    """`expr` at exact `values`, in any arithmetic."""
    return compiled(tuple(values), expr)(arithmetic, *numbers(list(values.values()), arithmetic))[0]


def numbers(values: Sequence[sympy.Expr], arithmetic: Floats) -> list[Any]:
    """Exact constants, such as 1/10 or sqrt(2), as numbers of an arithmetic."""
    return [arithmetic.number(v) if v.is_Number else compiled((), v)(arithmetic)[0] for v in values]


def value_at(expr: sympy.Expr, values: Mapping[sympy.Symbol, sympy.Expr], digits: int, as_double: bool = False) -> Any:
    """`expr` at exact `values`, confirmed to `digits` digits, as an mpmath number."""
    return confirmed(
        lambda arithmetic: evaluate(expr, values, Tracked(arithmetic)),
        digits,
        max_extra=_MAX_EXTRA_IN_INTEGRALS if expr.has(sympy.Integral, Average) else _MAX_EXTRA,
        as_double=as_double,
    )


def to_float(value: Any, digits: int) -> sympy.Float:
    """Round an mpmath number to `digits` decimal digits, which the SymPy number then prints."""
    precision = libmp.dps_to_prec(digits)
    decimal = libmp.to_str(value._mpf_, digits)
    return sympy.Float._new(libmp.from_str(decimal, precision, "n"), precision)


@functools.lru_cache(maxsize=1024)
def _constant(expr: sympy.Expr, digits: int) -> Any:
    """Remembered, since SymPy asks again whenever it wonders about the sign of a term."""
    return value_at(searched(expr), {}, digits)


class _Unconfirmed(PrecisionError, ValueError):
    """SymPy evaluates the terms of a sum just to print them in order, and there forgives a ValueError."""


def _is_odd(f: sympy.Expr, x: sympy.Symbol) -> bool:
    return bool(f.subs(x, -x) == -f and exists(f, x))


def evalf(expr: sympy.Expr, prec: int) -> sympy.Float | None:
    """What `sympy.N` gets from our own constructs: confirmed digits, or None while symbols remain."""
    if expr.free_symbols:
        return None
    if any(arg.is_extended_real is False for arg in expr.args):
        return expr.rewrite(sympy.erfc).evalf(libmp.prec_to_dps(prec)) if hasattr(expr, "_as_plain") else None
    if isinstance(expr, Average) and _is_odd(*expr.args):  # no precision confirms a zero
        return sympy.Float(0)
    try:
        value = _constant(expr, 12 * (libmp.prec_to_dps(prec) // 12 + 1))
    except PrecisionError as error:
        if prec < 20 and isinstance(error, NoSolution):  # SymPy is only wondering about a sign
            return None
        if isinstance(error, NoSolution):
            raise
        if expr.doit() == 0:
            return sympy.Float(0)
        if prec < 20:
            return None
        raise _Unconfirmed(*error.args) from None
    return sympy.Float._new(libmp.mpf_pos(value._mpf_, prec, "n"), prec)
