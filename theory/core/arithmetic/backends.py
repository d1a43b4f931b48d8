"""Two arithmetics with one interface: NumPy doubles, and arrays of mpmath numbers.

Solvers are written once against this interface. Each `Digits` owns a private mpmath context, so the
caller's precision and other threads neither matter nor change.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import sympy
from scipy import special

# SciPy's binom and beta are not here: they subtract log-gammas, and lose up to seven digits.
_FLOAT_NAMES: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name)
        for name in ["exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign", "floor"]
    },
    **{name: getattr(np, "arc" + name[1:]) for name in ["asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh"]},
    **{name: getattr(special, name) for name in ["erf", "erfc", "erfinv", "erfcinv", "gamma"]},
    "expm1": np.expm1,
    "log1p": np.log1p,
    "power": np.power,
    "Abs": np.abs,
    "ceiling": np.ceil,
    "Max": lambda *args: functools.reduce(np.maximum, args),
    "Min": lambda *args: functools.reduce(np.minimum, args),
    "cot": lambda x: 1 / np.tan(x),
    "coth": lambda x: 1 / np.tanh(x),
    "sech": lambda x: 1 / np.cosh(x),
    "acot": lambda x: np.arctan(1 / x),
    "loggamma": special.gammaln,
    "factorial": lambda x: special.gamma(x + 1),
    "Heaviside": lambda x, at_zero: np.heaviside(x, at_zero),
}
_MAX_EXP_BITS = 3100  # exp(-x**3) for x up to 1e300
_EXPONENTIAL = {"expm1", "power", "gamma", "factorial", "erf", "erfc"}
_EXPONENTIAL |= {"sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth", "sech"}
_MPMATH_NAMES = {"Abs": "fabs", "ceiling": "ceil", "log": "ln", "LambertW": "lambertw", "polygamma": "psi"}


class Floats:
    """NumPy doubles. An invalid operation gives NaN."""

    digits = 16
    eps: Any = 2.0**-53
    tiny: Any = 1e-250  # the absolute error of an underflow, with room to divide by it
    dtype: Any = float
    tracked = False

    @property
    def plain(self) -> "Floats":
        """This arithmetic without error bounds."""
        return self

    def number(self, value: Any) -> Any:
        """An exact constant that has no formula, such as 1/3, an infinity, pi or zeta(3)."""
        return np.float64(float(value))

    def array(self, values: Any) -> np.ndarray:
        return np.asarray(values, dtype=float)

    def reciprocal(self, x: Any) -> Any:
        return 1 / x

    def integer_power(self, x: Any, exponent: int) -> Any:
        return x * x if exponent == 2 else x**exponent

    def function(self, name: str) -> Callable[..., Any]:
        """The elementwise function that SymPy calls `name`."""
        if name in _FLOAT_NAMES:
            return _FLOAT_NAMES[name]
        slow = digits_arithmetic(20)
        return lambda *args: self.array(slow.function(name)(*map(slow.array, args)))

    def apply(self, func: Any, *args: Any) -> Any:
        """Apply a SymPy function class. One of our own brings a `_numeric` method."""
        if hasattr(func, "_numeric"):
            return func._numeric(self, *args)
        return self.function(func.__name__)(*args)

    def finite(self, x: Any) -> np.ndarray:
        return np.isfinite(x)


class Digits(Floats):
    """Object arrays of mpmath numbers at a fixed precision. An invalid operation gives NaN."""

    dtype = object

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.ctx = ctx = mpmath.mp.clone()
        ctx.dps = digits
        ctx.npconvert = functools.partial(_from_numpy, ctx.npconvert)
        self.eps = ctx.ldexp(1, -ctx.prec)
        self.tiny = ctx.zero
        self._convert = np.frompyfunc(self.number, 1, 1)
        self._finite = np.frompyfunc(ctx.isfinite, 1, 1)
        self._reciprocal = np.frompyfunc(lambda x: ctx.one / x if x else ctx.inf, 1, 1)

    def number(self, value: Any) -> Any:
        ctx = self.ctx
        if isinstance(value, sympy.Rational):
            return ctx.make_mpf(mpmath.libmp.from_rational(value.p, value.q, ctx.prec, "n"))
        if value is sympy.pi:
            return +ctx.pi
        if value is sympy.E:
            return +ctx.e
        if isinstance(value, sympy.Expr):
            known = value if value.is_Number or value.is_NumberSymbol else value.evalf(self.digits + 5, strict=True)
            return ctx.mpf(known._as_mpf_val(ctx.prec))
        return ctx.mpf(value.item() if isinstance(value, np.generic) else value)

    def array(self, values: Any) -> np.ndarray:
        return np.asarray(self._convert(np.asarray(values, dtype=object)), dtype=object)

    def reciprocal(self, x: Any) -> Any:
        return self._reciprocal(x)

    def function(self, name: str) -> Callable[..., Any]:
        ctx = self.ctx
        own: dict[str, Callable[..., Any]] = {
            "exp": self._exp,
            "sech": lambda x: ctx.one / ctx.cosh(x),  # mpmath's own changes the precision twice at every call
            "binomial": functools.partial(self._with_exact_sums, ctx.binomial),
            "beta": functools.partial(self._with_exact_sums, ctx.beta),
            "Max": max,
            "Min": min,
            "Heaviside": lambda x, at_zero: at_zero if x == 0 else ctx.mpf(x > 0),
        }
        scalar = own.get(name) or getattr(ctx, _MPMATH_NAMES.get(name, name), None)
        if scalar is None:
            raise ValueError(f"the function {name} has no numerical definition")
        return self.elementwise(self._within_memory(name, scalar) if name in _EXPONENTIAL else scalar)

    def _within_memory(self, name: str, scalar: Callable[..., Any]) -> Callable[..., Any]:
        """Given a number like exp(1e10), mpmath would ask for gigabytes and abort. It counts as infinite."""
        ctx = self.ctx

        def guarded(*args: Any) -> Any:
            if not (ctx.isfinite(args[-1]) and ctx.mag(args[-1]) > _MAX_EXP_BITS):
                return scalar(*args)
            with np.errstate(all="ignore"):
                return ctx.nan if args[1:] else ctx.mpf(float(_FLOAT_NAMES[name](float(args[0]))))

        return guarded

    def _with_exact_sums(self, scalar: Callable[..., Any], *args: Any) -> Any:
        """mpmath rounds n - k before taking its factorial, so that its binomial(1e300, 3) is 1/6."""
        size = max(self.ctx.mag(abs(x) + 1) for x in args)
        if not size <= _MAX_EXP_BITS:
            return self.ctx.nan
        with self.ctx.extraprec(size):
            value = scalar(*args)
        return +value

    def _exp(self, x: Any) -> Any:
        """mpmath raises e to a huge whole number by repeated squaring, which never ends."""
        ctx, (_, _, exponent, bits) = self.ctx, x._mpf_
        if exponent + bits < 64:
            return ctx.make_mpf(mpmath.libmp.mpf_exp(x._mpf_, ctx.prec, "n"))
        if exponent + bits > _MAX_EXP_BITS:
            return ctx.inf if x > 0 else ctx.zero
        return ctx.exp(ctx.fadd(x, 0.5, exact=True)) * ctx.exp(-0.5) if exponent >= 0 else ctx.exp(x)

    def elementwise(self, scalar: Callable[..., Any]) -> Callable[..., Any]:
        """Spread a function of mpmath numbers over arrays."""
        ctx = self.ctx

        def real(*args: Any) -> Any:
            try:
                value = scalar(*args)
            except (ZeroDivisionError, ValueError, OverflowError):
                return ctx.nan
            return value if isinstance(value, ctx.mpf) else ctx.nan

        return lambda *args: np.frompyfunc(real, len(args), 1)(*args)

    def finite(self, x: Any) -> np.ndarray:
        return np.asarray(self._finite(x), dtype=bool)


def _from_numpy(convert: Callable[[Any], Any], x: Any) -> Any:
    """Before `number * array` is passed to NumPy, mpmath would print the whole array into an unread error."""
    if isinstance(x, np.ndarray):
        raise TypeError("an array is not a number")
    return convert(x)


FLOATS = Floats()


def is_native(func: Any) -> bool:
    """Whether generated code has this SymPy function, and its slope, without SymPy's help."""
    return hasattr(func, "_numeric") or func.__name__ in (*_FLOAT_NAMES, *_MPMATH_NAMES, "binomial", "beta")


def digits_arithmetic(digits: int) -> Digits:
    """This thread's arithmetic at `digits` digits; mpmath functions alter their context as they run."""
    return _of_thread(digits, threading.get_ident())


@functools.lru_cache(maxsize=256)
def _of_thread(digits: int, thread: int) -> Digits:
    return Digits(digits)
