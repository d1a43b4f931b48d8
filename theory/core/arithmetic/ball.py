"""Numbers that carry a running bound on their rounding error.

A formula that cancels, such as arccos(R) near R = 1, then says so itself, and is evaluated again
with more digits.
"""

from collections.abc import Callable, Sequence

import numpy as np
import sympy

from .protocol import Arithmetic, Array, Gradient, Numbers, Scalar

STEPS = (sympy.sign, sympy.floor, sympy.ceiling, sympy.Heaviside)
_FUNCTION_ULPS = 4


class Ball:
    """An array of values, each with a first-order bound on its absolute error."""

    __slots__ = ("error", "plain", "value")

    def __init__(self, value: Numbers, error: Numbers, plain: Arithmetic) -> None:
        self.value, self.error, self.plain = value, error, plain

    def __add__(self, other: "Ball") -> "Ball":
        value = self.value + other.value
        return Ball(value, self.error + other.error + abs(value) * self.plain.eps, self.plain)

    def __neg__(self) -> "Ball":
        return Ball(-self.value, self.error, self.plain)

    def __sub__(self, other: "Ball") -> "Ball":
        return self + -other

    def __mul__(self, other: "Ball") -> "Ball":
        size = abs(other.value)
        spread = self.error * (size + other.error) + abs(self.value) * (other.error + size * self.plain.eps)
        return Ball(self.value * other.value, spread + self.plain.tiny, self.plain)

    def map(self, rearrange: Callable[[Array], Array]) -> "Ball":
        """Index or reshape values and errors alike."""
        value, error = self.value, self.error
        if not (type(value) is type(error) is np.ndarray and value.shape == error.shape):
            value, error = np.broadcast_arrays(value, error)
        return Ball(rearrange(value), rearrange(error), self.plain)

    def sign(self) -> np.ndarray:
        """+1 or -1 where the sign is certain, and else 0."""
        above, below = np.asarray(self.value > self.error), np.asarray(-self.value > self.error)
        return above.astype(int) - below.astype(int)

    def within(self, tolerance: Scalar) -> np.ndarray:
        """Where the relative error is at most `tolerance`."""
        small = np.asarray(self.error <= abs(self.value) * tolerance, dtype=bool)
        return small & self.plain.finite(self.value)


class Tracked:
    """The arithmetic of balls, over doubles or over many digits."""

    tracked = True

    def __init__(self, plain: Arithmetic) -> None:
        self.plain = plain
        self.digits, self.eps, self.tiny, self.dtype = plain.digits, plain.eps, plain.tiny, plain.dtype

    def array(self, values: object) -> Ball:
        value = self.plain.array(values)
        return Ball(value, value * 0, self.plain)

    def finite(self, x: Ball) -> np.ndarray:
        return self.plain.finite(x.value)

    def inverse(self, matrices: Array) -> Array:
        return self.plain.inverse(matrices)

    def rounded(self, value: Numbers, ulps: int = 1) -> Ball:
        return Ball(value, abs(value) * (self.eps * ulps), self.plain)

    def number(self, value: sympy.Expr | Scalar) -> Ball:
        number = self.plain.number(value)
        is_exact = isinstance(value, sympy.Rational) and abs(value.p) < 2**53 and value.q in (1, 2, 4)
        if is_exact or not self.plain.finite(number):
            return Ball(number, self.plain.number(0), self.plain)
        return self.rounded(number)

    def reciprocal(self, x: Ball) -> Ball:
        value = self.plain.reciprocal(x.value)
        relative = x.error * (size := abs(value))
        # The bound fails if the divisor may vanish, unless it is a floor that stands for underflow.
        error, certain = (relative + self.eps) * size, np.asarray(relative < 0.5)
        if not certain.all():
            error = np.where(certain | (x.error <= self.tiny * 8), error, self.plain.number(sympy.oo))
        return Ball(value, error + self.tiny, self.plain)

    def integer_power(self, x: Ball, exponent: int) -> Ball:
        value = self.plain.integer_power(x.value, exponent)
        slope = exponent * self.plain.integer_power(abs(x.value) + x.error, exponent - 1)
        return Ball(value, slope * x.error + abs(value) * self.eps + self.tiny, self.plain)

    def function(self, name: str) -> Callable[..., Ball]:
        return self._sqrt if name == "sqrt" else self._power

    def _sqrt(self, x: Ball) -> Ball:
        sqrt = self.plain.function("sqrt")
        value = sqrt(x.value)
        spread = np.where(x.error < x.value, x.error * self.plain.reciprocal(value) * 0.6, sqrt(x.error))
        return Ball(value, spread + value * self.eps, self.plain)

    def _power(self, x: Ball, y: Ball) -> Ball:
        plain = self.plain
        value = plain.function("power")(x.value, y.value)
        log_x = abs(plain.function("log")(abs(x.value)))
        relative = abs(y.value) * x.error * plain.reciprocal(abs(x.value)) + log_x * y.error
        return Ball(value, abs(value) * (relative + self.eps * _FUNCTION_ULPS) + self.tiny, plain)

    def apply(self, func: sympy.FunctionClass, *args: Ball, gradient: Gradient | None = None) -> Ball:
        plain, values = self.plain, [arg.value for arg in args]
        value = plain.apply(func, *values)
        error = abs(value) * (self.eps * _FUNCTION_ULPS) + self.tiny
        if func in STEPS:  # no slope tells that rounding may have crossed a jump
            below, above = (plain.apply(func, values[0] + args[0].error * side, *values[1:]) for side in (-2, 2))
            return Ball(value, error + abs(above - below), plain)
        if gradient is None and func is not sympy.exp:
            raise TypeError(f"an error bound on {func} needs its gradient")
        for arg, slope in zip(args, gradient(plain, value, *values) if gradient else [value], strict=True):
            size = abs(arg.value)
            error = error + abs(slope) * (arg.error + size * self.eps)
            if np.count_nonzero(
                wide := arg.error > 0.1
            ):  # no derivative speaks for a range that is as wide as its size
                error = np.where(wide & (arg.error * 2 > size), plain.number(sympy.oo), error)
        return Ball(value, error, plain)


def value_of(x: Numbers) -> Numbers:
    """The value of a ball, or a plain array itself."""
    return x.value if isinstance(x, Ball) else x


def rearranged(x: Numbers, rearrange: Callable[[Array], Array]) -> Numbers:
    """Index or reshape a ball or a plain array."""
    return x.map(rearrange) if isinstance(x, Ball) else rearrange(x)


def flattened(arithmetic: Arithmetic, args: Sequence[Numbers]) -> tuple[tuple[int, ...], list[Numbers]]:
    """Broadcast balls or arrays together and lay each out in one row; also gives their common shape."""
    shapes = {getattr(value_of(arg), "shape", ()) for arg in args}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return shape, [rearranged(arg, lambda x: spread_over(shape, x, arithmetic).reshape(-1)) for arg in args]


def spread_over(shape: tuple[int, ...], x: Numbers, arithmetic: Arithmetic) -> Array:
    """Plain numbers, repeated to fill a shape."""
    x = np.asarray(x, dtype=arithmetic.dtype)
    return x if x.shape == shape else np.full(shape, x)
