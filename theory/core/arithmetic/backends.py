"""The two plain arithmetics: NumPy doubles, and arrays of mpmath numbers.

Each `Digits` owns a private mpmath context, so the caller's precision and other threads neither matter nor change.
"""

import contextlib
import functools
import threading
from collections.abc import Callable
from typing import Self

import mpmath
import numpy as np
import sympy
from scipy import special

from .protocol import Array, Gradient, Mpf, Numbers, Scalar

_IN_NUMPY = "exp expm1 log log1p power sqrt sin cos tan sinh cosh tanh sign floor"
# SciPy's binom and beta are not here: they subtract log-gammas, and lose up to seven digits.
_FLOAT_NAMES: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in _IN_NUMPY.split()},
    **{name: getattr(np, "arc" + name[1:]) for name in ["asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh"]},
    **{name: getattr(special, name) for name in ["erf", "erfc", "erfinv", "erfcinv", "gamma"]},
    "besseli": special.iv,
    "besselk": special.kv,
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
    "Heaviside": np.heaviside,
}
_MAX_EXP_BITS = 3100  # exp(-x**3) for x up to 1e300
_EXPONENTIAL = {"expm1", "power", "gamma", "factorial", "erf", "erfc"}
_EXPONENTIAL |= {"sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth", "sech"}
_MPMATH_NAMES = {"Abs": "fabs", "ceiling": "ceil", "log": "ln", "LambertW": "lambertw", "polygamma": "psi"}


class Plain:
    """What the arithmetics without running error bounds share."""

    tracked = False
    function: Callable[[str], Callable[..., Numbers]]

    @property
    def plain(self) -> Self:
        return self

    def rounded(self, value: Array) -> Array:
        return value

    def integer_power(self, x: Array, exponent: int) -> Array:
        return x if exponent == 1 else x * x if exponent == 2 else x**exponent

    def apply(self, func: sympy.FunctionClass, *args: Numbers, gradient: Gradient | None = None) -> Numbers:
        if hasattr(func, "_numeric"):
            return func._numeric(self, *args)  # noqa: SLF001 - a hook of our functions, hidden as SymPy's are
        return self.function(func.__name__)(*args)


class Floats(Plain):
    """NumPy doubles."""

    digits = 16
    eps: Scalar = 2.0**-53
    tiny: Scalar = 1e-250
    dtype: np.dtype = np.dtype(float)

    def number(self, value: sympy.Expr | Scalar) -> np.float64:
        return _as_double(value) if isinstance(value, sympy.Expr) else np.float64(float(value))

    def array(self, values: object) -> Array:
        return np.asarray(values, dtype=float)

    def reciprocal(self, x: Array) -> Array:
        return 1 / x

    def function(self, name: str) -> Callable[..., Numbers]:
        if name in _FLOAT_NAMES:
            return _FLOAT_NAMES[name]
        slow = digits_arithmetic(20)
        return lambda *args: self.array(slow.function(name)(*map(slow.array, args)))

    def finite(self, x: Array | Scalar) -> np.ndarray:
        return np.isfinite(x)

    def inverse(self, matrices: Array) -> Array:
        good = np.isfinite(matrices).all(axis=(1, 2))
        good[good] = np.linalg.det(matrices[good]) != 0
        found = np.full(matrices.shape, np.nan)
        found[good] = np.linalg.inv(matrices[good])
        return found


@functools.lru_cache(maxsize=4096)
def _as_double(constant: sympy.Expr) -> np.float64:
    return np.float64(float(constant))


class Digits(Plain):
    """Object arrays of mpmath numbers at a fixed precision. Its quadrature runs on Arb, unless that is ruled out."""

    dtype: np.dtype = np.dtype(object)

    def __init__(self, digits: int, *, uses_arb: bool = True) -> None:
        self.digits, self.uses_arb = digits, uses_arb
        self.ctx = ctx = mpmath.mp.clone()
        ctx.dps = digits
        ctx.npconvert = functools.partial(_from_numpy, ctx.npconvert)
        self.eps = ctx.ldexp(1, -ctx.prec)
        self.tiny = ctx.zero
        self._constant = functools.lru_cache(maxsize=256, typed=True)(self._of_constant)
        self.function = functools.cache(self._function)
        self._convert = np.frompyfunc(self.number, 1, 1)
        self._finite = np.frompyfunc(ctx.isfinite, 1, 1)
        self._reciprocal = np.frompyfunc(lambda x: ctx.one / x if x else ctx.inf, 1, 1)

    def number(self, value: sympy.Expr | Scalar) -> Mpf:
        if isinstance(value, sympy.Expr):
            return self._constant(value)
        return self.ctx.mpf(value.item() if isinstance(value, np.generic) else value)

    def _of_constant(self, value: sympy.Expr) -> Mpf:
        ctx = self.ctx
        if isinstance(value, sympy.Rational):
            return ctx.make_mpf(mpmath.libmp.from_rational(value.p, value.q, ctx.prec, "n"))
        if value is sympy.pi:
            return +ctx.pi
        if value is sympy.E:
            return +ctx.e
        known = value if value.is_Number or value.is_NumberSymbol else value.evalf(self.digits + 5, strict=True)
        return ctx.mpf(known._as_mpf_val(ctx.prec))  # noqa: SLF001 - SymPy's protocol for constants

    def array(self, values: object) -> Array:
        return np.asarray(self._convert(np.asarray(values, dtype=object)), dtype=object)

    def reciprocal(self, x: Array) -> Array:
        return self._reciprocal(x)

    def _function(self, name: str) -> Callable[..., Numbers]:
        ctx = self.ctx
        own: dict[str, Callable[..., Mpf]] = {
            "exp": self.exp,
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

    def _within_memory(self, name: str, scalar: Callable[..., Mpf]) -> Callable[..., Mpf]:
        """Given a number like exp(1e10), mpmath would ask for gigabytes and abort. It counts as infinite."""
        ctx = self.ctx

        def guarded(*args: Mpf) -> Mpf:
            if not (ctx.isfinite(args[-1]) and ctx.mag(args[-1]) > _MAX_EXP_BITS):
                return scalar(*args)
            with np.errstate(all="ignore"):
                return ctx.nan if args[1:] else ctx.mpf(float(_FLOAT_NAMES[name](float(args[0]))))

        return guarded

    def _with_exact_sums(self, scalar: Callable[..., Mpf], *args: Mpf) -> Mpf:
        """mpmath rounds n - k before taking its factorial, so that its binomial(1e300, 3) is 1/6."""
        size = max(self.ctx.mag(abs(x) + 1) for x in args)
        if not size <= _MAX_EXP_BITS:
            return self.ctx.nan
        with self.ctx.extraprec(size):
            value = scalar(*args)
        return +value

    def exp(self, x: Mpf) -> Mpf:
        """Of one number. mpmath raises e to a huge whole number by repeated squaring, which never ends."""
        ctx, (_, _, exponent, bits) = self.ctx, x._mpf_
        if exponent + bits < 64:
            return ctx.make_mpf(mpmath.libmp.mpf_exp(x._mpf_, ctx.prec, "n"))
        if exponent + bits > _MAX_EXP_BITS:
            return ctx.inf if x > 0 else ctx.zero
        return ctx.exp(ctx.fadd(x, 0.5, exact=True)) * ctx.exp(-0.5) if exponent >= 0 else ctx.exp(x)

    def elementwise(self, scalar: Callable[..., Mpf]) -> Callable[..., Numbers]:
        """Spread a function of mpmath numbers over arrays."""
        ctx = self.ctx

        def real(*args: Mpf) -> Mpf:
            try:
                value = scalar(*args)
            except (ZeroDivisionError, ValueError, OverflowError):
                return ctx.nan
            return value if isinstance(value, ctx.mpf) else ctx.nan

        spread = functools.cache(lambda count: np.frompyfunc(real, count, 1))
        return lambda *args: spread(len(args))(*args)

    def finite(self, x: Array | Scalar) -> np.ndarray:
        return np.asarray(self._finite(x), dtype=bool)

    def inverse(self, matrices: Array) -> Array:
        found = np.full(matrices.shape, self.ctx.nan)
        for i in np.nonzero(self.finite(matrices).all(axis=(1, 2)))[0]:
            with contextlib.suppress(ZeroDivisionError):
                found[i] = self.ctx.inverse(self.ctx.matrix(matrices[i].tolist())).tolist()
        return found


def _from_numpy(convert: Callable[[object], Mpf], x: object) -> Mpf:
    """Before `number * array` is passed to NumPy, mpmath would print the whole array into an unread error."""
    if isinstance(x, np.ndarray):
        raise TypeError("an array is not a number")
    return convert(x)


FLOATS = Floats()


def has_doubles(func: sympy.FunctionClass) -> bool:
    """Whether this SymPy function runs on doubles without mpmath."""
    return hasattr(func, "_numeric") or func.__name__ in _FLOAT_NAMES


def is_native(func: sympy.FunctionClass) -> bool:
    """Whether generated code has this SymPy function, and its slope, without SymPy's help."""
    return hasattr(func, "_numeric") or func.__name__ in (*_FLOAT_NAMES, *_MPMATH_NAMES, "binomial", "beta")


def digits_arithmetic(digits: int) -> Digits:
    """This thread's arithmetic at `digits` digits; mpmath functions alter their context as they run."""
    return _of_thread(digits, threading.get_ident())


@functools.lru_cache(maxsize=256)
def _of_thread(digits: int, thread: int) -> Digits:
    return Digits(digits)
