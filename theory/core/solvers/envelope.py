"""The corners of the lower envelope of several smooth functions of order one, for a batch of parameters."""

from collections.abc import Callable

import numpy as np

from ..arithmetic import FLOATS, Arithmetic, Array
from .roots import bracketed

Functions = Callable[[Arithmetic, np.ndarray, Array], Array]  # a row for each function, at pairs (entry, x)
_TIE = 1e-13
_ROUNDS, _CUTS = 8, np.arange(1, 8) / 8


@np.errstate(all="ignore")
def corners(f: Functions, grids: list[np.ndarray], plain: Arithmetic) -> tuple[np.ndarray, Array, np.ndarray]:
    """The entry of each corner, its place, and the slope of the difference of the two functions that meet there.

    Each entry has a grid that resolves its functions, though not the gaps between their crossings.
    """
    owner, x = np.repeat(np.arange(len(grids)), list(map(len, grids))), np.concatenate(grids)
    values = f(FLOATS, owner, x)
    for _ in range(_ROUNDS):
        cells = np.nonzero((_changes(owner, values) | _dips(values)) & (owner[1:] == owner[:-1]))[0]
        if not cells.size:
            break
        places = np.repeat(cells + 1, len(_CUTS))
        more = (x[cells, None] + np.diff(x)[cells, None] * _CUTS).ravel()
        values = np.insert(values, places, f(FLOATS, owner[places], more), axis=1)
        owner, x = np.insert(owner, places, owner[places]), np.insert(x, places, more)
    cells, least = np.nonzero(_changes(owner, values))[0], _least(values)
    entries, before, after = owner[cells], least[cells], least[cells + 1]
    if not cells.size:
        return entries, plain.array(x[cells]), x[cells]

    def gap(at: Array, rows: np.ndarray) -> Array:
        found, index = f(plain, entries[rows], at), np.arange(len(rows))
        return found[before[rows], index] - found[after[rows], index]

    # Rounding may have put a corner on the wrong side of a point, so its bracket takes in the cells beside it.
    width, rows = np.diff(x)[cells], np.arange(len(cells))
    ends = plain.array(x[cells] - width), plain.array(x[cells] + 2 * width)
    low, high = (gap(end, rows) for end in ends)
    slopes = FLOATS.array(high - low) / (3 * width)
    # Two functions that tie within rounding need not cross, and then any place will do.
    low = np.where(np.asarray(low * high < 0, dtype=bool), low, plain.number(0))
    return entries, bracketed(gap, ends, (low, high), plain.eps * 2, plain), slopes


def _least(values: np.ndarray) -> np.ndarray:
    """The first of those that tie."""
    return np.argmax(values <= values.min(axis=0) + _TIE, axis=0)


def _changes(owner: np.ndarray, values: np.ndarray) -> np.ndarray:
    sound = np.isfinite(values).all(axis=0)
    return np.asarray((np.diff(_least(values)) != 0) & (owner[1:] == owner[:-1]) & sound[1:] & sound[:-1])


def _dips(values: np.ndarray) -> np.ndarray:
    """The cells beside a point at which a function comes so near to the least that it may pass below it between."""
    gaps = values - values.min(axis=0)
    left, own, right = gaps[:, :-2], gaps[:, 1:-1], gaps[:, 2:]
    near = ((own > _TIE) & (own <= np.minimum(left, right)) & (2 * own < np.maximum(left, right))).any(axis=0)
    return np.append(near, False) | np.append(False, near)
