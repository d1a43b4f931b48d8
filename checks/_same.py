"""A hand derivation against the derived formula."""

import contextlib
import html
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import oo

from theory import NoSolution, PrecisionError
from theory.core.arguments import Argument, exact, shown
from theory.core.result import Result

POINTS, FINE_POINTS = 64, 4
MAX_SKIPPED = 4
DIGITS, FLOAT_DIGITS = 20, 10
_LOADS = (0, 10)  # for alpha, unless a range is given
Point = dict[str, sympy.Expr]


@dataclass(frozen=True)
class Sameness:
    """`verdict` is "pass", "fail" or "inconclusive". A failure has a `point` where the two `values` differ."""

    verdict: str
    reason: str
    point: dict[str, float] | None = None
    values: tuple[Any, Any] | None = None

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return textwrap.fill(f"{self.verdict}: {self.reason}", 79)

    def _repr_html_(self) -> str:
        return f"<p><b>{self.verdict}</b>: {html.escape(self.reason)}</p>"


def same(mine: Any, theirs: Any, /, **ranges: Any) -> Sameness:
    """Whether two SymPy expressions or results are equal, as in `same(mine, theirs, q_hat=(0, 5))`.

    Each free symbol needs a range (low, high) or one value, and symbols are matched by name. The two are compared
    at points spread over the ranges, a few of them to 20 digits.
    """
    sides = _as_result(mine), _as_result(theirs)
    names = sorted({name for side in sides for name in side.arguments})
    ranges = ({"alpha": _LOADS} if "alpha" in names else {}) | ranges
    if missing := [name for name in names if name not in ranges]:
        raise ValueError(f"{', '.join(missing)} needs a range, such as {missing[0]}=(0, 1), or a value")
    points = _spread({name: _interval(name, given) for name, given in ranges.items()})
    # A typed float such as sqrt(2) in double precision is not meant to more digits than it has.
    typed = [sympy.sympify(x) for x in (mine, theirs) if not isinstance(x, Result)]
    fine = FLOAT_DIGITS if any(x.has(sympy.Float) for x in typed) else DIGITS
    compared, skipped, trouble = [], 0, "neither has a value"
    for point, digits in [*((x, FLOAT_DIGITS) for x in points), *((x, fine) for x in points[:FINE_POINTS])]:
        try:
            a, b = (_value(side, point, digits) for side in sides)
        except PrecisionError as error:
            skipped, trouble = skipped + 1, str(error)
            if skipped > MAX_SKIPPED:  # each costs seconds
                return Sameness("inconclusive", f"too many points could not be compared: {trouble}")
            continue
        if a is None and b is None:
            continue
        if a is None or b is None or (a != b and not abs(a - b) <= max(abs(a), abs(b)) / 10**digits < oo):
            return _differing(point, a, b, digits)
        compared.append(digits)
    if len(compared) <= len(points) / 2:
        return Sameness("inconclusive", f"most points of the range could not be compared: {trouble}")
    over = ", ".join(f"{name}={given}" for name, given in ranges.items())
    count = min(len(compared), len(points))
    finer = f", and to {DIGITS} at {compared.count(DIGITS)} of them" if DIGITS in compared else ""
    return Sameness(
        "pass", f"they agree to {FLOAT_DIGITS} digits at {count} points{f' of {over}' if over else ''}{finer}"
    )


def _as_result(side: Any) -> Result:
    if isinstance(side, Result):
        return side
    if isinstance(side, bool) or not isinstance(side, sympy.Expr | int | float):
        raise ValueError(f"same takes SymPy expressions or results, not {type(side).__name__} {shown(side)}")
    expr = sympy.sympify(side)
    own = {symbol: sympy.Symbol(symbol.name, real=True) for symbol in expr.free_symbols}
    expr = expr.xreplace(own | {x: exact(x) for x in expr.atoms(sympy.Float)})
    arguments = [Argument(symbol, -oo, oo) for symbol in sorted(set(own.values()), key=str)]
    return Result(lambda _: expr, sympy.Symbol("f"), arguments, source="given", status="exact")


def _interval(name: str, given: Any) -> tuple[sympy.Expr, sympy.Expr]:
    if np.ndim(given) == 0:
        return exact(given, name), exact(given, name)
    if np.shape(given) != (2,) or not exact(given[0], name) < exact(given[1], name):
        raise ValueError(f"{name}={shown(given)}: a range is (low, high) with low < high")
    return exact(given[0], name), exact(given[1], name)


def _spread(intervals: Mapping[str, tuple[sympy.Expr, sympy.Expr]]) -> list[Point]:
    """A fixed Latin square inside the ranges, with a point close to each end."""
    rng = np.random.default_rng(0)
    count = POINTS if any(low != high for low, high in intervals.values()) else 1
    columns = {name: list(_along(*interval, rng))[:count] for name, interval in intervals.items()}
    return [{name: column[i] for name, column in columns.items()} for i in range(count)]


def _along(low: sympy.Expr, high: sympy.Expr, rng: np.random.Generator) -> Iterator[sympy.Expr]:
    shares = (np.arange(POINTS) + rng.uniform(0.2, 0.8, POINTS)) / POINTS
    shares[[0, -1]] = 1e-3, 1 - 1e-3
    for u in [*rng.permutation(shares[1:-1]), *rng.permutation(shares[[0, -1]])]:
        if low == high:
            yield low
            continue
        ends = [float(end) for end in (low, high) if end.is_finite]
        x = ends[0] + u * (ends[1] - ends[0]) if len(ends) == 2 else sum(ends)
        # An endless range is tried out to about a thousand.
        x += (0 if high.is_finite else u / (1 - u)) - (0 if low.is_finite else (1 - u) / u)
        short = exact(f"{x:.4g}")
        yield short if low < short < high else exact(float(x))


def _value(side: Result, point: Point, digits: int) -> Any:
    """None where it has no value."""
    with contextlib.suppress(NoSolution):
        wanted = None if digits == FLOAT_DIGITS else digits + 2
        return side(**{name: point[name] for name in side.arguments}, digits=wanted)
    return None


def _differing(point: Point, a: Any, b: Any, digits: int) -> Sameness:
    where = {name: float(x) for name, x in point.items()}
    at = f" at {', '.join(f'{name}={x:.15g}' for name, x in where.items())}" if where else ""
    first, second = ("no value" if x is None else str(sympy.N(x, digits + 2)) for x in (a, b))
    return Sameness("fail", f"they differ{at}: {first} against {second}", where, (a, b))
