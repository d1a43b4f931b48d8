"""The trapezoid rule in doubles, for a batch of smooth integrands.

Its error is the integrand's spectrum at the frequency of the nodes. They show that spectrum up to half the frequency,
where it must already be negligible: doubles have no second pass to catch a weak pole.
"""

import functools
import math

import numpy as np

from ...arithmetic import FLOATS, Arithmetic
from .integrand import Grid, Integrand, Landmarks
from .spacing import first_step, probes, sharp, support

REACH, FAR = 9.3, 38.5  # of the Gaussian: to where it is negligible, and to where it underflows
TOLERANCE = 1e-13
POLE, GAUSSIAN = 73.0, 18.5  # frequencies of the nodes, at 0.45 of which a spectrum has fallen to about 1e-14
_BLOCK = 20  # nodes, over which each wave is periodic
_FREE_NODES = 1500  # which cost no more than the calls into NumPy do
_PANEL_NODES = 300  # for one average, beyond which panels are cheaper
_STRIDE = 10  # rounding errors vary smoothly, so a few nodes measure them
_DENSITY = 1 / math.sqrt(2 * math.pi)


def averages(
    integrand: Integrand, marks: Landmarks, arithmetic: Arithmetic
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Values and errors, with a row for each integrand, and the entries that are done; or None if none is."""
    batch, step = marks.centres.shape[1], first_step(marks, POLE, GAUSSIAN, FAR)
    even = integrand.even and not integrand.nests  # then half the line will do
    low, high = _range(integrand, marks, step, even)
    density, low = (2 * _DENSITY, np.zeros(batch)) if even else (_DENSITY, low)
    limit = _PANEL_NODES * (8 if integrand.convolves else 1) + (0 if integrand.nests else 4 * _FREE_NODES / batch)
    found, finished, attempts = np.empty(0), np.zeros(batch, dtype=bool), np.full(batch, 3)
    while (rows := ((attempts > 0) & ((high - low) * (1 + even) < step * limit)).nonzero()[0]).size:
        if integrand.convolves:  # its rows are equally long, so those that need far fewer nodes wait
            nodes = ((high - low) / step)[rows]
            rows = rows[nodes > nodes.max() / 2 - 50]
        grid, owner, starts = _blocks(low[rows], high[rows], step[rows], integrand)
        x = grid.nodes(FLOATS)
        weight = x * x
        np.exp(np.multiply(weight, -0.5, out=weight), out=weight)
        weight[starts, 0] /= 1 + even
        values = integrand.on_grid(FLOATS, rows[owner], grid)
        total, size, lower, upper, ends = _sums(values, weight, starts, even)
        used = grid.step[starts]
        # Written so that a row with no value is not done.
        fine, closed = (upper <= TOLERANCE * size).all(axis=0), (ends <= (2e-15 * used) * size).all(axis=1)
        done = fine & closed[0] & closed[1] & (finite := (size < np.inf).all(axis=0))
        if done.any():
            found = found if found.size else np.zeros((2, len(values), batch))
            found[0][:, rows], finished[rows] = total * (used * density), done
            if arithmetic.tracked:
                error = upper / 2 + (ends[0] + ends[1]) / (4 * used)
                error += np.add.reduceat(_rounding(integrand, arithmetic, rows[owner], grid, weight), starts, axis=1)
                found[1][:, rows] = (error + size * (4 * FLOATS.eps)) * (used * density)
            if len(rows) == batch and done.all():
                break
        width = (high - low)[rows] / 3
        low[rows] = np.maximum(low[rows] - width * ~closed[0], -FAR)
        high[rows] = np.minimum(high[rows] + width * ~closed[1], FAR)
        step[rows] = used / np.where(fine | ~closed.all(axis=0), 1, _refinement(size, lower, upper))
        attempts[rows] = (attempts[rows] - 1) * (~done & finite)
    return (found[0], found[1], finished) if found.size else None


def _range(integrand: Integrand, marks: Landmarks, step: np.ndarray, even: bool) -> np.ndarray:
    """The Gaussian's own range; or a probed one, where that saves work or a landmark lies outside."""
    ends, (centres, widths) = np.array([[-REACH], [REACH]]).repeat(len(step), axis=1), sharp(marks, FAR)
    nodes, few = 2 * REACH / step, 1200 if integrand.convolves else 70
    if even:  # its nodes are cheap enough to allow for a low power of t, and to spare most probes
        ends, few = 1.1 * ends, _PANEL_NODES
    wanted = (np.abs(centres) > REACH - 3).any(axis=0)
    if integrand.nests or nodes.sum() > _FREE_NODES:
        wanted |= nodes > few
    if (rows := (wanted & (step > 1e-7)).nonzero()[0]).size:
        x = probes(centres[:, rows], widths[:, rows], REACH).clip(-FAR, FAR)
        logs = np.array([(np.log(np.abs(value)) - x * x / 2).T for value in integrand(FLOATS, rows, x)])
        ends[:, rows] = support(x.T, logs, 42.0)
    return ends


def _blocks(
    low: np.ndarray, high: np.ndarray, step: np.ndarray, integrand: Integrand
) -> tuple[Grid, np.ndarray, np.ndarray]:
    """Rows of nodes, the entry that each belongs to, and each entry's first row. Spare nodes make the step finer."""
    needed = ((high - low) / step).astype(int) + 3
    most, free = int(needed.max()), 0 if integrand.nests else _FREE_NODES // len(needed)
    if integrand.convolves or most <= free or most * len(needed) < 1.3 * needed.sum():
        size, owner = -_STRIDE * (max(most, min(3 * most // 2, free)) // -_STRIDE), np.arange(len(needed))
        step = (high - low) / (size - 2)
        return Grid(step, np.floor(low / step), size), owner, owner
    counts = -(needed // -_BLOCK)
    step, owner = (high - low) / (counts * _BLOCK - 2), np.repeat(np.arange(len(counts)), counts)
    starts = np.cumsum(counts) - counts
    first = (np.floor(low / step) - starts * _BLOCK)[owner] + np.arange(len(owner)) * _BLOCK
    return Grid(step[owner], first, _BLOCK), owner, starts


def _sums(values: list[np.ndarray], weight: np.ndarray, starts: np.ndarray, even: bool) -> tuple[np.ndarray, ...]:
    """The sum, that of the sizes, the spectrum at 0.3 and near 0.5 of the nodes' frequency, and the end terms."""
    terms, (waves, parts) = np.empty((len(values), *weight.shape)), _projections(weight.shape[1])
    for row, value in zip(terms, values, strict=True):
        np.multiply(value, weight, out=row)
    sums, (size, left, right) = terms @ waves, (np.abs(terms) @ parts).transpose(2, 0, 1)
    if len(starts) < len(weight):
        sums, size = (np.add.reduceat(x, starts, axis=1) for x in (sums, size))
        left, right = left[:, starts], right[:, np.append(starts[1:], 0) - 1]
    total, a, b, c, d, e = sums.transpose(2, 0, 1)
    if even:  # the other half would cancel the sines, and has no end at zero
        b = d = left = 0 * left
    return total, size, np.hypot(a, b), np.maximum(np.hypot(c, d), np.abs(e)), np.array([left, right])


@functools.lru_cache(maxsize=256)
def _projections(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The waves on a row of nodes; and all of it, and its two ends."""
    turns = np.arange(size)[:, None] * [6, 9] % _BLOCK * (2 * math.pi / _BLOCK)
    (a, c), (b, d) = np.cos(turns).T, np.sin(turns).T
    end = np.append([1, 0.05], np.zeros(size - 2))  # the last node but one speaks, in case the last is a zero
    ones, alternating = np.ones(size), (-1) ** np.arange(size) / 2  # both signs of that frequency meet there
    return np.column_stack([ones, a, b, c, d, alternating]), np.column_stack([ones, end, end[::-1]])


def _refinement(size: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The factor by which the step must shrink, if the spectrum goes on falling as it does."""
    lacking, fall = np.log(upper / (TOLERANCE / 30 * size)), np.maximum(np.log(lower / upper), 0.01)
    return np.clip(np.fmax.reduce(1 + lacking / (3 * fall), axis=0), 1.3, 30)


def _rounding(
    integrand: Integrand, tracked: Arithmetic, rows: np.ndarray, grid: Grid, weight: np.ndarray
) -> np.ndarray:
    """The effect of rounding on each row of nodes."""
    few = Grid(grid.step * _STRIDE, (np.asarray(grid.first) + _STRIDE // 2) / _STRIDE, grid.size // _STRIDE)
    weight = weight[:, _STRIDE // 2 :: _STRIDE] * _STRIDE
    return np.array([(value.error * weight).sum(axis=1) for value in integrand.on_grid(tracked, rows, few)])
