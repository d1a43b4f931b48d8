"""The narrow features of a piece of a likelihood or a loss, from the search, whatever their shape."""

import functools

import numpy as np
import sympy

from ...core import H, Sigmoid, shown
from ...core.compiler.landmarks import landmarks_in_doubles, landmarks_suffice
from ...core.compiler.search import Survey

_DIGITS = 20
# The nearer serve where a Gaussian underflows, and where the tails oscillate or cancel beyond any interval.
_REACHES = (10**6, 10**4, 30)
MAX_POWER = 10**9  # the variance of a field that stays within the farthest reach
_NARROW = 0.25
_FINEST = 1e-11  # relative to its place; the solver works in doubles first
_MAX_FEATURES = 32


@functools.lru_cache(maxsize=256)
def _survey(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> Survey:
    def between(start: float, end: float, **budget: int) -> Survey:
        return Survey(expr, x, (sympy.Rational(max(low, start)), sympy.Rational(min(high, end))), {}, _DIGITS, **budget)

    def can_bound_at(reach: int) -> bool:
        """A glance at both ends, which spares a search that would spend all its cells there."""
        return all(between(end - 1, end + 1, budget=100).complete for end in (-reach, reach) if low < end < high)

    *farther, near = _REACHES
    first = next((reach for reach in farther if can_bound_at(reach)), near)
    for reach in dict.fromkeys((first, near)):
        if (survey := between(-reach, reach)).complete:
            return survey
    raise ValueError(f"{shown(expr)} has too many features to follow")


def by_tails(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """The same function. Towards an end at which its steps cancel a constant, it is written by their tails."""

    def towards(side: int) -> sympy.Expr:
        def rises(e: sympy.Basic) -> bool:
            slope = e.args[0].diff(x) * side if isinstance(e, H | Sigmoid) else sympy.S.Zero
            return bool(slope.is_negative if isinstance(e, H) else slope.is_positive)

        found = sympy.expand_mul(expr.replace(rises, lambda e: 1 - e.func(-e.args[0])), deep=False)
        return found if found.as_independent(x, as_Add=True)[0] == 0 != expr.as_independent(x, as_Add=True)[0] else expr

    return sympy.Piecewise((towards(-1), x < 0), (towards(1), True))


def _is_known(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> bool:
    """Whether there is nothing to search: its landmarks are all, or it is not to be computed as it stands."""
    beyond_reach = not max(low, -_REACHES[0]) < min(high, _REACHES[0])
    return expr.free_symbols != {x} or expr.is_polynomial(x) or beyond_reach or landmarks_suffice(expr, x, {})


def points(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> np.ndarray:
    """Points between which the function does nothing new."""
    cells = [] if _is_known(expr, x, low, high) else _survey(expr, x, low, high).cells
    starts, widths = np.array([(float(cell.low), float(cell.width)) for cell in cells]).reshape(-1, 2).T
    seen = widths > 1e-14 * np.maximum(abs(starts), 1e-30)
    return (starts[seen, None] + widths[seen, None] * np.linspace(0.03, 0.97, 16)).ravel()


def sign_points(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> tuple[np.ndarray, int]:
    """Points on both sides of each change of sign, and the number of those."""
    if not max(low, -_REACHES[0]) < min(high, _REACHES[0]):
        return np.zeros(0), 0
    zeros = np.array(_survey(sympy.sign(by_tails(expr, x), evaluate=False), x, low, high).sign_changes())
    zeros = zeros[np.minimum(zeros - low, high - zeros) > 1e-13 * abs(zeros)]  # an end may be a zero, and is rounded
    gaps = np.diff([max(low, -2 * _REACHES[0]), *zeros, min(high, 2 * _REACHES[0])])
    room = np.minimum(np.minimum(gaps[:-1], gaps[1:]) / 3, 1)
    return np.concatenate([zeros - room, zeros + room]), len(zeros)


@functools.lru_cache(maxsize=256)
def features(
    expr: sympy.Expr, x: sympy.Symbol, low: float, high: float, unit: float
) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The centre and width of each feature that its landmarks leave out, and that is narrow beside `unit`."""
    if _is_known(expr, x, low, high):
        return []
    known, found = landmarks_in_doubles(expr, x), []
    for centre, width in _survey(expr, x, low, high).landmarks(unit * (_NARROW if known else 4)):
        at, size = float(centre), float(width)
        covered = any(w <= 8 * size and abs(c - at) <= 8 * max(w, size) for c, w in known)
        near = max(64 * size, 1e-9 * abs(at)) if size else np.inf
        if not (covered or min(at - low, high - at) < min(near, 1e-9)):  # the ends are breakpoints already
            if 0 < size < _FINEST * abs(at):
                raise ValueError(f"{shown(expr)} has a feature at {at:.6g} that is too narrow for the solver")
            found.append((centre, width))
    if len(found) > _MAX_FEATURES:
        raise ValueError(f"{shown(expr)} has too many features to follow")
    return found
