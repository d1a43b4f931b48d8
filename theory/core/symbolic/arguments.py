"""Reading numbers exactly, and the range that each argument of a result allows."""

import math
import numbers
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from mpmath import libmp

from ..arithmetic import FLOATS
from . import symbols

MAX_EXPONENT = 300
MAX_LENGTH = 4000
_SIZES = f"a non-zero number must lie between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} in size"
_LARGEST = 10**MAX_EXPONENT
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE](?P<exponent>[+-]?[0-9]+))?")
_INFINITE = re.compile(r"[+-]?(oo|inf|infinity|∞)", re.IGNORECASE)


def exact(value: object, name: str = "the value") -> sympy.Expr:
    """The exact real number that `value` stands for. A float means its shortest decimal."""
    try:
        number = _read(value)
        if _is_out_of_size(number):
            raise ValueError(_SIZES)
    except ValueError as error:
        raise ValueError(f"{name}={shown(value)}: {error}") from None
    return number


def _is_out_of_size(number: sympy.Expr) -> bool:
    if number.is_Rational:  # in plain integers, since SymPy's comparisons would dominate a long list
        return bool(number.p and not (number.q <= abs(number.p) * _LARGEST and abs(number.p) <= number.q * _LARGEST))
    return bool(number.is_finite and not sympy.Rational(1, _LARGEST) <= abs(number) <= _LARGEST)


def shown(value: object) -> str:
    """A value on one short line, for an error message."""
    try:
        text = " ".join(str(float(value) if isinstance(value, float) else value).split())
    except ValueError:  # Python will not print a very long integer
        return "(a huge number)"
    return text if len(text) <= 40 else f"{text[:25]}...{text[-10:]}"


def _read(value: Any) -> sympy.Expr:
    if isinstance(value, sympy.Rational):
        return value
    if isinstance(value, bool | np.bool_ | np.timedelta64):
        raise ValueError("not a number")
    if isinstance(value, np.ndarray) and value.shape == () and value.dtype != object and not np.ma.is_masked(value):
        return _read(value[()])
    if isinstance(value, float | np.floating):
        return _parse(shortest_decimal(value))
    if isinstance(value, str | Decimal):
        return _parse(str(value))
    if isinstance(value, sympy.Float):
        return _shortest(value._mpf_, value._prec)  # noqa: SLF001 - SymPy has no public way to it
    if isinstance(value, sympy.Expr):
        if not (value.is_number and value.is_extended_real):
            raise ValueError("not a real number")
        number = value.xreplace({f: _read(f) for f in value.atoms(sympy.Float)})
        if not number.is_comparable or number.is_finite is None:
            raise ValueError("SymPy cannot tell its size; simplify or evaluate it first")
        return number
    if isinstance(value, numbers.Rational):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_"):  # an mpf keeps its bits, but not the precision at which it was made
        return _shortest(value._mpf_, max(value._mpf_[3], value.context.prec, 53))
    raise ValueError("not a real number")


def shortest_decimal(value: float | np.floating) -> str:
    """At the float's own precision. Its `str` would follow NumPy's print options, which may drop digits."""
    return np.format_float_scientific(value, unique=True)


def _shortest(mpf: tuple[int, int, int, int], bits: int) -> sympy.Expr:
    """The shortest decimal that rounds to this binary number, as Python's `repr` finds it for a double."""
    for digits in range(libmp.prec_to_dps(bits), libmp.repr_dps(bits) + 1):
        text = libmp.to_str(mpf, digits)
        number = _parse(text)
        if not number.is_Rational or libmp.from_rational(number.p, number.q, bits, "n") == mpf:
            break
    return number


def _parse(text: str) -> sympy.Expr:
    text = text.strip().replace("−", "-")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a number has at most {MAX_LENGTH} characters")
    if _INFINITE.fullmatch(text):
        return -sympy.oo if text.startswith("-") else sympy.oo
    if re.fullmatch(r"[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?", text):
        raise ValueError(f"use a decimal point, as in {shown(text.replace(',', '.'))}")
    top, slash, bottom = text.partition("/")
    divisor = _decimal(bottom) if slash else 1
    if divisor == 0:
        raise ValueError("division by zero")
    return _decimal(top) / divisor


def _decimal(text: str) -> sympy.Rational:
    match = _DECIMAL.fullmatch(text.strip())
    if not match:
        raise ValueError("not a number such as 2, 0.1, 1e-3, 1/3 or oo")
    # Checked before the power of ten is built, which could fill the memory.
    if abs(int(match["exponent"] or 0)) > MAX_EXPONENT + MAX_LENGTH:
        raise ValueError(_SIZES)
    return sympy.Rational(*Decimal(match[0]).as_integer_ratio())


@dataclass(frozen=True)
class Argument:
    """An argument of a result: its symbol, its range and perhaps a default.

    `ends` is interval notation: "[)" includes `low` but not `high`. An included infinite end is
    allowed as a value. `also` lists single values allowed outside the range.
    """

    symbol: sympy.Symbol
    low: sympy.Expr | float = 0
    high: sympy.Expr | float = sympy.oo
    ends: str = "[]"
    integer: bool = False
    default: sympy.Expr | float | None = None
    also: tuple[sympy.Expr | float, ...] = ()

    @property
    def name(self) -> str:
        return str(self.symbol.name)

    @property
    def allowed(self) -> str:
        """The range in words."""
        low, high = (_brief(end) for end in (self.low, self.high))
        kind = "an integer" if self.integer else "a number"
        others = "".join(f", or {_brief(value)}" for value in self.also)
        return f"{kind} in {self.ends[0]}{low}, {high}{self.ends[1]}{others}"

    def read(self, value: object) -> sympy.Expr:
        """The exact value, or a ValueError that names the cause and the range."""
        try:
            number = exact(value, self.name)
            within = self._within(number)
        except ValueError as error:
            raise ValueError(f"{error}; {self.name} must be {self.allowed}") from None
        if number in self.also:
            return number
        if not within or (self.integer and number.is_finite and not number.is_integer):
            raise ValueError(f"{self.name}={shown(value)}: {self.name} must be {self.allowed}")
        return number

    def interior(self, values: np.ndarray) -> np.ndarray:
        """Which floats are plainly allowed: inside the range, and at neither end."""
        size = np.abs(values)
        inside = (values > FLOATS.number(self.low)) & (values < FLOATS.number(self.high))
        if self.integer and self.ends[0] == "[" and self.low > 0:  # a count of 1 is an everyday value, not a limit
            inside |= values == float(self.low)
        inside &= (values == 0) | ((size > 10.0**-MAX_EXPONENT) & (size < 10.0**MAX_EXPONENT))
        return inside & (values == np.round(values)) & (size < 2**53) if self.integer else inside

    def _within(self, number: sympy.Expr) -> bool:
        if number.is_Rational and float(self.low) < number.p / number.q < float(self.high):
            return True  # rounding keeps order, so only a number at an end needs exact comparison
        low, high = exact(self.low), exact(self.high)
        above = number >= low if self.ends[0] == "[" else number > low
        below = number <= high if self.ends[1] == "]" else number < high
        if above.is_Relational or below.is_Relational:
            raise ValueError(f"{self.name}={shown(number)}: SymPy cannot tell it from an end of the range")
        return bool(above and below)


def _brief(end: sympy.Expr | float) -> str:
    size = abs(float(end))
    if math.isinf(size):
        return "oo" if end > 0 else "-oo"
    return str(end) if size == 0 or 1e-3 <= size < 1e6 else re.sub(r"e\+?(-?)0*", r"e\1", f"{float(end):g}")


def count(name: str, value: object, low: int, high: int) -> int:
    """A whole-number option such as `digits` or `terms`."""
    return int(Argument(sympy.Symbol(name), low, high, integer=True).read(value))


ALPHA = Argument(symbols.alpha)
