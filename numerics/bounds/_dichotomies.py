"""Every labelling that a hyperplane can give to a set of points, in exact integer arithmetic."""

import itertools
import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import seeded, switch, whole

Vector = tuple[int, ...]
MAX_POINTS = 200
MAX_INPUTS = 20
MAX_LABELS = 10**5  # in the table of all labellings of points in general position
MAX_SHATTERED_POINTS = 12


def dichotomies(points: ArrayLike, threshold: bool = False) -> np.ndarray:
    """The labellings sgn(w.x), or sgn(w.x + b) with `threshold`, that leave no point on the boundary.

    `points` has one point to a row, and the answer one labelling of +-1. A float means its shortest decimal, so
    points that are on a line as written count as such.
    """
    return np.array(sorted(_cells(_vectors(points, threshold))))


def growth(p: int, n: int, threshold: bool = False, seed: int = 0) -> int:
    """The growth function of perceptrons with n inputs: the labellings of p random points, which no set exceeds."""
    shape = whole("p", p, 1, MAX_POINTS), whole("n", n, 1, MAX_INPUTS)
    points = seeded(seed).integers(-(2**50), 2**50, shape)
    return len(_cells(_vectors(points, threshold)))


def vc_dimension(points: ArrayLike, threshold: bool = False) -> int:
    """The size of the largest subset of `points` that perceptrons can label in every way."""
    if len(_vectors(points, threshold)) > MAX_SHATTERED_POINTS:
        raise ValueError(f"the search through subsets takes at most {MAX_SHATTERED_POINTS} points")
    table = dichotomies(points, threshold)
    p, bits = table.shape[1], (table > 0).astype(int)
    for size in range(1, p + 1):
        subsets = itertools.combinations(range(p), size)
        if not any(len(np.unique(bits[:, subset] @ 2 ** np.arange(size))) == 2**size for subset in subsets):
            return size - 1
    return int(p)


def _vectors(points: ArrayLike, threshold: bool) -> list[Vector]:
    """Each point as integers, with a last input of 1 for the threshold. A positive factor changes no label."""
    threshold = switch("threshold", threshold)
    try:
        array = np.asarray(points, dtype=object)
        finite = array.ndim == 2 and array.size and np.isfinite(array.astype(float)).all()
    except (TypeError, ValueError, OverflowError):
        finite = False
    if not finite or any(isinstance(x, str | bytes) for x in array.flat):
        raise ValueError("points must be a non-empty table of finite numbers, with one point to a row")
    p, n = array.shape
    if p > MAX_POINTS or n > MAX_INPUTS or p * 2 * sum(math.comb(p - 1, j) for j in range(n + threshold)) > MAX_LABELS:
        limits = f"{MAX_POINTS} points, {MAX_INPUTS} inputs and {MAX_LABELS} labels in all"
        raise ValueError(f"{p} points with {n} inputs: enumeration takes at most {limits}")
    rows = [[_as_written(x) for x in row] + [Fraction(1)] * threshold for row in array]
    if not all(map(any, rows)):
        raise ValueError("a point at the origin lies on every hyperplane; it needs threshold=True")
    scales = (math.lcm(*(x.denominator for x in row)) for row in rows)
    return [tuple(int(x * scale) for x in row) for row, scale in zip(rows, scales, strict=True)]


def _as_written(x: Any) -> Fraction:
    """`str` of a NumPy float would depend on the print options."""
    return Fraction(np.format_float_scientific(x) if isinstance(x, np.floating) else str(x * 1))


def _cells(vectors: list[Vector]) -> dict[Vector, Vector]:
    """Each labelling, with weights that give it.

    A new point splits just those cells of weight space that meet its own hyperplane. They are the cells of the
    earlier points once that hyperplane's equation has eliminated a weight.
    """
    if len(vectors[0]) == 1:
        return {tuple(1 if x * w > 0 else -1 for (x,) in vectors): (w,) for w in (1, -1)}
    cells: dict[Vector, Vector] = {(1,): vectors[0], (-1,): tuple(-x for x in vectors[0])}
    for i, new in enumerate(vectors[1:], 1):
        q = next(j for j, x in enumerate(new) if x)
        normal = new if new[q] > 0 else tuple(-x for x in new)
        reduced = [_without(q, _combined(normal[q], old, -old[q], normal)) for old in vectors[:i]]
        split = _cells(reduced) if all(map(any, reduced)) else {}
        cells = {(*labels, 1 if _dot(w, new) > 0 else -1): w for labels, w in cells.items() if labels not in split}
        far = max(abs(old[q]) for old in vectors[:i]) + 1  # so that a unit step in weight q flips no other label
        for labels, w in split.items():
            kept, solved = [far * normal[q] * x for x in w], -far * _dot(w, _without(q, normal))
            for step in (1, -1):
                cells[*labels, step if new[q] > 0 else -step] = (*kept[:q], solved + step, *kept[q:])
    return cells


def _without(index: int, v: Vector) -> Vector:
    return v[:index] + v[index + 1 :]


def _dot(u: Vector, v: Vector) -> int:
    return sum(map(operator.mul, u, v))


def _combined(a: int, u: Vector, b: int, v: Vector) -> Vector:
    """The direction of a u + b v, in lowest terms."""
    total = [a * x + b * y for x, y in zip(u, v, strict=True)]
    common = math.gcd(*total) or 1
    return tuple(x // common for x in total)
