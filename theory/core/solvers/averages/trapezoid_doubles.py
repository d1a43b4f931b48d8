"""The trapezoid rule in doubles, for a batch of smooth integrands.

Its error is the integrand's spectrum at the frequency of the nodes. They show that spectrum up to half the frequency,
where it must already be negligible: doubles have no second pass to catch a weak pole.
"""

import math

import numpy as np

from ...arithmetic import FLOATS, Arithmetic
from .integrand import Grid, Integrand, Landmarks
from .spacing import first_step, probes, sharp_centres, support

REACH, FAR = 9.3, 38.5  # of the Gaussian: to where it is negligible, and to where it underflows
TOLERANCE = 1e-13
POLE, GAUSSIAN = 73.0, 18.5  # frequencies of the nodes, at 0.45 of which a spectrum has fallen to about 1e-14
_BLOCK = 20  # nodes, over which each wave is periodic
_PHASES = 2 * math.pi * np.arange(_BLOCK) / _BLOCK
_WAVES = np.column_stack([wave(k * _PHASES) for k in (0, 6, 9, 10) for wave in (np.cos, np.sin)])[:, [0, 2, 3, 4, 5, 6]]
_FREE_NODES = 1500  # which cost no more than the calls into NumPy do
_PANEL_NODES = 300  # for one average, beyond which panels are cheaper
_STRIDE = 5  # rounding errors vary smoothly, so a few nodes measure them
_DENSITY = 1 / math.sqrt(2 * math.pi)


def averages(
    integrand: Integrand, marks: Landmarks, arithmetic: Arithmetic
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Values and errors, with a row for each integrand, and the entries that are done; or None if none is."""
    batch, step = marks.centres.shape[1], first_step(marks, POLE, GAUSSIAN, FAR)
    limit = (_PANEL_NODES * (8 if integrand.convolves else 1)) + 4 * _FREE_NODES / batch
    low, high = _range(integrand, marks, step)
    rows, found, finished = np.arange(batch), np.empty(0), np.zeros(batch, dtype=bool)
    for _ in range(3):
        rows = rows[(high - low)[rows] < step[rows] * limit]
        if not rows.size:
            break
        grid, owner, starts = _blocks(low[rows], high[rows], step[rows], integrand.convolves)
        x = grid.nodes(FLOATS)
        weight = np.exp(x * x * -0.5) * (grid.step[:, None] * _DENSITY)
        terms = np.stack([value * weight for value in integrand.on_grid(FLOATS, rows[owner], grid)])
        total, size, lower, upper, ends = _sums(terms, starts)
        ends /= grid.step[starts]
        fine, closed = (upper <= TOLERANCE * size).all(axis=0), (ends <= 2e-15 * size).all(axis=1)
        done = fine & closed.all(axis=0) & np.isfinite(size).all(axis=0)
        if done.any():
            found = found if found.size else np.zeros((2, len(terms), batch))
            error = upper * np.fmax(np.fmin(upper / lower, 1), 0.01) + ends.sum(axis=0) / 4 + size * (4 * FLOATS.eps)
            if arithmetic.tracked:
                error += np.add.reduceat(_rounding(integrand, arithmetic, rows[owner], grid, weight), starts, axis=1)
            found[0][:, rows], found[1][:, rows], finished[rows] = total, error, done
            if done.all():
                break
        width = (high - low)[rows] / 3
        low[rows] = np.maximum(low[rows] - width * ~closed[0], -FAR)
        high[rows] = np.minimum(high[rows] + width * ~closed[1], FAR)
        step[rows] = grid.step[starts] / np.where(fine | ~closed.all(axis=0), 1, _refinement(size, lower, upper))
        rows = rows[~done & np.isfinite(size).all(axis=0)]
    return (found[0], found[1], finished) if found.size else None


def _range(integrand: Integrand, marks: Landmarks, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian's own range; or a probed one, where that saves work or a landmark lies outside."""
    low, high = np.full(len(step), -REACH), np.full(len(step), REACH)
    outside = (np.abs(sharp_centres(marks, FAR)) > REACH - 3).any(axis=0)
    nodes, few = 2 * REACH / step, 1200 if integrand.convolves else 100
    rows = np.nonzero(outside | ((nodes > few) & (nodes.sum() > _FREE_NODES)))[0]
    rows = rows[step[rows] > 1e-7]
    if rows.size:
        x = np.clip(probes(marks.of(rows), REACH, FAR), -FAR, FAR)
        logs = np.stack([np.log(np.abs(value) * np.exp(x * x * -0.5)) for value in integrand(FLOATS, rows, x)])
        low[rows], high[rows] = support(x, logs, 37.0)
    return low, high


def _blocks(low: np.ndarray, high: np.ndarray, step: np.ndarray, whole: bool) -> tuple[Grid, np.ndarray, np.ndarray]:
    """Rows of nodes, the entry that each belongs to, and each entry's first row. Spare nodes make the step finer."""
    counts = (((high - low) / step + 2) // _BLOCK).astype(int) + 1
    if whole or len(counts) * counts.max() * _BLOCK < _FREE_NODES:
        size, owner = int(counts.max()) * _BLOCK, np.arange(len(counts))
        step = (high - low) / (size - 2)
        return Grid(step, np.floor(low / step), size), owner, owner
    step, owner = (high - low) / (counts * _BLOCK - 2), np.repeat(np.arange(len(counts)), counts)
    starts = np.cumsum(counts) - counts
    first = (np.floor(low / step) - starts * _BLOCK)[owner] + np.arange(len(owner)) * _BLOCK
    return Grid(step[owner], first, _BLOCK), owner, starts


def _sums(terms: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """The sum, that of the sizes, the spectrum at 0.3 and near 0.5 of the nodes' frequency, and the two last terms."""
    blocks, at = terms.reshape(len(terms), -1, _BLOCK), starts * (terms.shape[2] // _BLOCK)
    sizes = np.abs(blocks)
    total, a, b, c, d, e = np.add.reduceat(blocks @ _WAVES, at, axis=1).transpose(2, 0, 1)
    ends = np.stack([sizes[:, at, :2].max(axis=2), sizes[:, np.roll(at, -1) - 1, -2:].max(axis=2)])
    size = np.add.reduceat(sizes @ _WAVES[:, 0], at, axis=1)
    return total, size, np.hypot(a, b), np.maximum(np.hypot(c, d), np.abs(e) / 2), ends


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
    return np.stack([(value.error * weight).sum(axis=1) for value in integrand.on_grid(tracked, rows, few)])
