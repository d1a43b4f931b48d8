"""Checks on what a simulation is given."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MAX_LISTED = 10**7
MAX_SAMPLES = 10**8
MAX_JOBS = 1024
MAX_SEED = 2**64 - 1


def whole(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, or a ValueError that names it and its range."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value == int(value)):
        raise ValueError(f"{name}={shown(value)}: {name} must be an integer in [{low}, {high}]")
    return int(value)


def real(name: str, value: Any, low: float = 0, high: float = math.inf, ends: str = "[]") -> float:
    """`value` as a finite float in an interval, whose `ends` are written as in "[)"."""
    try:
        number = math.nan if isinstance(value, bool | np.bool_ | np.complexfloating) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below and math.isfinite(number)):
        allowed = f"{ends[0]}{low:g}, {high:g}{ends[1]}".replace("inf]", "inf)").replace("[-inf", "(-inf")
        raise ValueError(f"{name}={shown(value)}: {name} must be a number in {allowed.replace('inf', 'oo')}")
    return number


def switch(name: str, value: object) -> bool:
    """True or False. Any other value was probably meant as an amount."""
    if not (isinstance(value, numbers.Integral | np.bool_) and value in (0, 1)):
        raise ValueError(f"{name}={shown(value)}: {name} must be True or False")
    return bool(value)


def finite(name: str, values: Any, largest: float = math.inf) -> np.ndarray:
    """A copy as floats, each below `largest` in size."""
    try:
        array = np.array(values, dtype=complex if np.iscomplexobj(values) else float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be an array of numbers, with rows of one length") from None
    if array.dtype != float or not -largest < array.min(initial=0) <= array.max(initial=0) < largest:
        raise ValueError(f"{name} must be real and finite" + (f", below {largest:g} in size" * (largest < math.inf)))
    return array


def real_examples(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Patterns and labels as float arrays, or a ValueError that says what is wrong with them."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if X.ndim != 2 or X.shape[1] == 0 or y.shape != X.shape[:1]:
        raise ValueError(f"X must have shape (p, n) with n >= 1, and y shape (p,), not {X.shape} and {y.shape}")
    if not np.isfinite(X).all():
        raise ValueError("the patterns X must be finite")
    if not np.isfinite(y).all():
        raise ValueError("every label in y must be finite")
    return X, y


def examples(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """As `real_examples`, for labels +-1."""
    if (np.abs(np.asarray(y, dtype=float)) != 1).any():
        real_examples(X, np.zeros(np.shape(y)))  # a fault of the patterns is named first
        raise ValueError("every label in y must be +1 or -1")
    return real_examples(X, y)


def one_of(name: str, value: Any, known: Collection[str], function: str = "") -> Any:
    """A known word, or what it stands for if `known` is a dict; or the user's own `function`, if one may be given."""
    if function and callable(value):
        return value
    if not isinstance(value, str) or value not in known:
        *others, last = [*known, f"a function {function}"] if function else known
        raise ValueError(f"{name}={value!r}: it must be {', '.join(others)} or {last}")
    return known[value] if isinstance(known, dict) else value


def seeded(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole("seed", seed, 0, MAX_SEED))


def generator(rng: object) -> np.random.Generator:
    if not isinstance(rng, np.random.Generator):
        raise ValueError(f"rng={shown(rng)}: it must be a generator, such as numpy.random.default_rng(0)")
    return rng


def listed(name: str, values: object) -> list[Any]:
    """One value or a flat, non-empty sequence of them, as a list."""
    if isinstance(values, range) and values[MAX_LISTED:]:
        raise ValueError(f"{name} may list at most {MAX_LISTED} numbers")
    array = np.asarray(values, dtype=object)
    if array.ndim > 1 or array.size == 0:
        raise ValueError(f"{name} must be one number or a flat, non-empty list of numbers")
    return list(array.reshape(-1))


def shown(value: object) -> str:
    text = "(a huge number)" if isinstance(value, int) and value.bit_length() > 999 else " ".join(str(value).split())
    return text if len(text) <= 40 else f"{text[:37]}..."
