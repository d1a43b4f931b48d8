"""The promise of digits: a value is returned only when two passes at different precision agree."""

from collections.abc import Callable

import numpy as np
import sympy
from mpmath import libmp

from .. import progress
from ..errors import PrecisionError
from .backends import Digits, digits_arithmetic
from .ball import Ball
from .protocol import Context, Mpf, Numbers

MAX_DIGITS = 2000
FLOAT_DIGITS = 17  # asked for when doubles cannot vouch for a float
FLOAT_TOLERANCE = 5e-13
_GUARD = 5
_MAX_STEP = 20  # from a sound pass to the one that confirms it
_BEYOND_DOUBLES = 1100  # bits of exponent
MAX_EXTRA = 1500  # enough for the cancellations of arguments as large as 1e300


def confirmed(
    compute: Callable[[Digits], Numbers], digits: int, *, max_extra: int = MAX_EXTRA, as_double: bool = False
) -> Mpf:
    """An mpmath number good to `digits` digits, from `compute(arithmetic)` at rising precision.

    `compute` returns a number, or a ball whose error bound must then hold too. Its quadrature gets
    finer with the precision, so agreement tests the rule as well as the rounding. Zero confirms
    nothing, since total cancellation gives zero at every precision. `as_double` also accepts a value that
    is far too small or large for a double, once its logarithm is confirmed.
    """
    previous, size, extra = None, 0, _GUARD
    while extra <= max_extra:
        arithmetic = digits_arithmetic(digits + extra)
        with np.errstate(all="ignore"), progress.stage(f"a pass at {arithmetic.digits} digits"):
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
            extra = _confirming(extra)
        else:
            lacking = _lacking(found, tolerance, ctx) if earlier and size else 0
            extra += lacking if 0 < lacking < max_extra - _MAX_STEP - extra else max(extra, 10, digits // 8)
        previous = value if sound else None
    raise PrecisionError(f"{digits} digits could not be confirmed with {max_extra} more in hand")


def _confirming(extra: int) -> int:
    return extra + min(_GUARD + extra // 4, _MAX_STEP)


def second_pass(digits: int) -> int:
    """The least precision at which so many digits are ever confirmed."""
    return digits + _confirming(_GUARD)


def _lacking(found: Numbers, tolerance: Mpf, ctx: Context) -> int:
    """The digits that a ball's own error bound asks for, where that is far more than doubling would give."""
    if not isinstance(found, Ball):
        return 0
    value, error = (ctx.mpf(np.asarray(x).item()) for x in (found.value, found.error))
    bits = ctx.mag(error) - ctx.mag(value * tolerance) if error and ctx.isfinite(error) else 0
    return int(bits * 302 // 1000 + _GUARD) if bits > 2 * ctx.prec else 0


def to_float(value: Mpf, digits: int) -> sympy.Float:
    """Round an mpmath number to `digits` decimal digits, which the SymPy number then prints."""
    precision = libmp.dps_to_prec(digits)
    return sympy_float(libmp.from_str(libmp.to_str(value._mpf_, digits), precision, "n"), precision)


def sympy_float(mpf: tuple[int, int, int, int], bits: int) -> sympy.Float:
    return sympy.Float._new(mpf, bits)  # noqa: SLF001 - SymPy's constructor would round again, or add bits
