"""The narrow features of a piece of a likelihood or a loss, from the search, whatever their shape."""

import functools

import numpy as np
import sympy

from ..core.arguments import shown
from ..core.arithmetic import FLOATS
from ..core.landmarks import MODERATE, coefficients, has_only_landmarks, landmarks
from ..core.program import compiled
from ..core.search import Survey

_DIGITS = 20
_REACHES = (10**6, 30)  # the nearer serves where the tails oscillate, or cancel beyond any interval
MAX_POWER = 10**9  # the variance of a field that stays within that reach
_FINEST = 1e-11  # relative to its place; the solver works in doubles first
_MAX_FEATURES = 32


@functools.lru_cache(maxsize=256)
def _survey(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> Survey:
    for reach in _REACHES:
        survey = Survey(expr, x, (sympy.Rational(max(low, -reach)), sympy.Rational(min(high, reach))), {}, _DIGITS)
        if survey.complete:
            return survey
    raise ValueError(f"{shown(expr)} has too many features to follow")


def _is_known(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> bool:
    """Whether there is nothing to search: its landmarks are all, or it is not to be computed as it stands."""
    if expr.free_symbols != {x} or expr.is_polynomial(x) or not max(low, -_REACHES[0]) < min(high, _REACHES[0]):
        return True
    sizes = compiled((), *coefficients(expr, x))(FLOATS) if has_only_landmarks(expr, x) else [np.inf]
    return all(abs(size) < MODERATE for size in sizes)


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
    zeros = np.array(_survey(sympy.sign(expr, evaluate=False), x, low, high).sign_changes())
    zeros = zeros[np.minimum(zeros - low, high - zeros) > 1e-13 * abs(zeros)]  # an end may be a zero, and is rounded
    gaps = np.diff([max(low, -2 * _REACHES[0]), *zeros, min(high, 2 * _REACHES[0])])
    room = np.minimum(np.minimum(gaps[:-1], gaps[1:]) / 3, 1)
    return np.concatenate([zeros - room, zeros + room]), len(zeros)


@functools.lru_cache(maxsize=256)
def features(expr: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The centre and width of each feature that its landmarks leave out."""
    if _is_known(expr, x, low, high):
        return []
    marks = (mark for mark in landmarks(expr, x) if not sympy.Tuple(*mark).has(sympy.I, sympy.zoo, sympy.nan))
    known = [compiled((), *mark)(FLOATS) for mark in marks]
    found = []
    for centre, width in _survey(expr, x, low, high).landmarks(np.inf):  # the prior decides what is narrow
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
