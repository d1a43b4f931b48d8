"""Calling a result: binding and broadcasting its arguments, and choosing doubles or digits for each entry."""

import difflib
import keyword
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from .. import progress
from ..arithmetic import FLOAT_DIGITS, FLOATS, MAX_DIGITS, Ball, digits_arithmetic, spread_over, to_float
from ..arithmetic.reach import proved
from ..compiler.values import value_at
from ..errors import FewerDigits, NoSolution, PrecisionError, TooLarge, ValidityWarning
from ..symbolic import Argument, count, exact, shortest_decimal, shown
from .methods import Method

MAX_POINTS = 10**7
_CHUNK = 4096
_AS_KEYWORD = ' In Python, pass it as **{{"{}": value}}.'


def bind(name: str, arguments: Sequence[Argument], args: Sequence[object], kwargs: Mapping[str, object]) -> list[Any]:
    """The value given for each argument, in order."""
    names = [argument.name for argument in arguments]
    takes = f"{name} takes {', '.join(names) or 'no arguments'}"
    if len(args) > len(names):
        raise ValueError(f"{takes}, but {len(args)} values were given")
    given = dict(zip(names, args, strict=False))
    for key, value in kwargs.items():
        if key not in names:
            close = [a for a in arguments if a.name in difflib.get_close_matches(key, names, 1, 0.5)]
            hint = "".join(f"; did you mean {a.name}, {a.allowed}?" for a in close)
            hint += "".join(_AS_KEYWORD.format(a.name) for a in close if keyword.iskeyword(a.name))
            raise ValueError(f"unknown argument {shown(key)}: {takes}{hint}")
        if key in given:
            raise ValueError(f"{key} is given twice")
        given[key] = value
    for argument in arguments:
        if argument.name not in given and argument.default is None:
            raise ValueError(f"{name} needs {argument.name}, {argument.allowed}")
    return [given.get(argument.name, argument.default) for argument in arguments]


def digits_wanted(name: str, digits: object, most: int, reach: int | None) -> int | None:
    """`digits` as it was given, once it is checked. To a result with a `reach`, the most are no promise."""
    wanted = None if digits is None else count("digits", digits, 1, MAX_DIGITS if reach else most)
    if wanted and wanted > most:
        raise PrecisionError(f"{name}: it rests on an average that exists only in doubles; count on {reach} digits")
    return wanted


@np.errstate(all="ignore")  # whatever the caller has set: error bounds, not flags, tell what went wrong
def evaluate(
    name: str, method: Method, arguments: Sequence[Argument], given: Sequence[object], digits: int | None
) -> Any:
    """A float, a SymPy number, or an array of either, masked where the quantity does not exist."""
    arrays = [as_array(argument, value) for argument, value in zip(arguments, given, strict=True)]
    shape = common_shape(arguments, arrays)
    size = math.prod(shape)
    doubles = [_checked_doubles(argument, array) for argument, array in zip(arguments, arrays, strict=True)]
    columns = {a.symbol: spread_over(shape, x, FLOATS).reshape(-1) for a, x in zip(arguments, doubles, strict=True)}
    values = np.full(size, np.nan, dtype=float if digits is None else object)
    if digits is None or digits <= method.by_floats:
        inside = np.ones(size, dtype=bool)
        for argument, array, x in zip(arguments, arrays, doubles, strict=True):
            inside &= np.broadcast_to(argument.interior(x) & _fit(array, x), shape).reshape(-1)
        chosen = inside.nonzero()[0]
        blocks = [chosen[start : start + _CHUNK] for start in range(0, len(chosen), _CHUNK)]
        for rows in progress.counted(blocks, "block"):
            values[rows] = method.floats({symbol: column[rows] for symbol, column in columns.items()}, rows.size)
    if digits and digits <= method.by_floats:  # a whole number may be an exact one
        values[:] = [to_float(digits_arithmetic(20).number(x), digits) if x % 1 > 0 else np.nan for x in values]
    missing, left = np.zeros(size, dtype=bool), np.nonzero(values != values)[0].tolist()
    originals = [np.broadcast_to(array, shape) for array in arrays]
    for row in progress.counted(left, "point"):
        point = {a.symbol: a.read(array.flat[row]) for a, array in zip(arguments, originals, strict=True)}
        try:
            values[row] = _one(method, point, digits)
        except (NoSolution, PrecisionError) as error:
            if shape and isinstance(error, NoSolution):
                missing[row] = True  # NaN stays beneath, since much of NumPy drops a mask without a word
                continue
            at = ", ".join(f"{a.name}={shown(x.flat[row])}" for a, x in zip(arguments, originals, strict=True))
            kind = PrecisionError if isinstance(error, FewerDigits) else type(error)
            raise kind(f"{name}({at}): {error}") from None
    if not missing.all():
        try:
            doubts = method.doubts({symbol: column[~missing] for symbol, column in columns.items()})
        except PrecisionError as error:  # a doubt so grave that the value is refused
            raise PrecisionError(f"{name}: {error}") from None
        for doubt in doubts:
            warnings.warn(f"{name}: {doubt}", ValidityWarning, stacklevel=4)
    if not shape:
        return values.item()
    return np.ma.masked_array(values, missing).reshape(shape) if missing.any() else values.reshape(shape)


def _one(method: Method, point: Mapping[sympy.Symbol, sympy.Expr], digits: int | None) -> float | sympy.Expr:
    value = method.digits(point, digits) if digits else method.double(point)
    if isinstance(value, Ball):
        value = digits_arithmetic(20).number(proved(value, digits, method.reach or 12))
    if isinstance(value, sympy.Expr):
        if value is sympy.nan or value is sympy.zoo:
            raise NoSolution("it has no value here")
        if value == 0 or value.is_infinite:
            return value if digits else float(value)
        value = value_at(value, {}, digits or FLOAT_DIGITS, as_double=not digits)
    if digits:
        return to_float(value, digits)
    if abs(value) > 1.7e308:
        raise TooLarge("the value is too large for a float; ask for digits")
    return float(value) + 0.0  # an underflow has no sign


def as_array(argument: Argument, value: Any) -> np.ndarray:
    if isinstance(value, range) and value[MAX_POINTS:]:
        raise ValueError(f"{argument.name}: one call takes at most {MAX_POINTS} points")
    if np.ma.is_masked(value):
        raise ValueError(f"{argument.name} has masked entries; it must be {argument.allowed}")
    if isinstance(value, list | tuple) and any(hasattr(x, "__len__") and not isinstance(x, str) for x in value):
        rows = [as_array(argument, row) for row in value]
        if len({row.shape for row in rows}) > 1:
            raise ValueError(f"{argument.name} has rows of different lengths")
        return np.stack(rows, dtype=None if len({row.dtype for row in rows}) == 1 else object)
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype != object:
        # A narrow or a long float stands for its own shortest decimal, not for that of its double.
        if array.dtype in (np.float16, np.float32):
            return np.array([float(shortest_decimal(x)) for x in array.flat]).reshape(array.shape)
        if array.dtype.kind in "iu" or array.dtype == float:
            return array
        return np.fromiter(array.flat, dtype=object).reshape(array.shape)
    array = np.asarray(value, dtype=object)
    plain = all(type(x) is float or (type(x) is int and abs(x) < 2**53) for x in array.flat)
    return np.array(array.tolist()).reshape(array.shape) if plain else array


def common_shape(arguments: Sequence[Argument], arrays: Sequence[np.ndarray]) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shapes = " and ".join(f"{a.name} {x.shape}" for a, x in zip(arguments, arrays, strict=True))
        raise ValueError(f"the shapes of {shapes} do not broadcast") from None
    if math.prod(shape) > MAX_POINTS:
        raise ValueError(f"one call takes at most {MAX_POINTS} points, not {math.prod(shape)}")
    return shape


def _checked_doubles(argument: Argument, array: np.ndarray) -> np.ndarray:
    """The entries as doubles, once every one is known to be allowed."""
    if array.dtype == object:
        return np.array([float(argument.read(x)) for x in array.flat]).reshape(array.shape)
    doubles = array.astype(float)
    for value in np.unique(outside) if (outside := array[~argument.interior(doubles)]).size else ():
        argument.read(value)
    return doubles


def _fit(array: np.ndarray, doubles: np.ndarray) -> np.ndarray:
    """Which entries a double stands for faithfully; 1 + 1e-30 must not be taken for 1."""
    if array.dtype != object:
        return np.ones(array.shape, dtype=bool)
    pairs = zip(array.flat, doubles.ravel().tolist(), strict=True)
    fit = [double % 0.25 != 0 or exact(x) == exact(double) for x, double in pairs]
    return np.array(fit, dtype=bool).reshape(array.shape)
