"""The integrands at the nodes of some panels in t and y, and the panels in y to start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ....arithmetic import FLOATS, Arithmetic, Array, Numbers
from .densities import Kernel, Window, normal
from .rule import Panels, Rule, Unresolved, hermite, within_groups

ROUNDS = 30
_MAX_LABELS = 10**5  # panels
_UNDERFLOW, _MAX_DEPTH = 1e-290, 660.0


@dataclass(frozen=True)
class Problem:
    """`integrands(arithmetic, t, y, densities)` are linear in the densities of the first kernel, which carry y.

    That kernel may have no noise. If the integrands are `mirrored`, their integrals over y are even in t.
    """

    kernels: Sequence[Kernel]
    integrands: Callable[[Arithmetic, Array, Array, Sequence[Array]], Sequence[Numbers]]
    explicit: bool  # whether they hold t other than in the means
    mirrored: bool


@dataclass
class Block:
    """Panels in t whose nodes make a group together, or each alone; and the panels in y that each group has kept.

    With some `hermite` nodes, those of Gauss and Hermite stand in for the one panel in t.
    """

    t: Panels
    together: bool
    hermite: int = 0
    labels: list[Panels] = field(default_factory=list)


class Integral:
    """The integrands of one block, times their weights."""

    def __init__(self, problem: Problem, block: Block, rule: Rule, using: Arithmetic, extra_depth: float) -> None:
        self.problem, self.rule, self.using, self.extra_depth = problem, rule, using, extra_depth
        if block.hermite:
            t, weights = hermite(block.hermite, using)
        else:
            t, weights = rule.on(block.t.low, block.t.high, using)
            weights = weights * normal(using, t) * (1 + problem.mirrored)
        self.t, self.weights = (x if block.together else x.reshape(-1, 1) for x in (t, weights))
        self._depth = np.maximum(rule.depth - 0.3 * (FLOATS.array(self.t) ** 2).min(axis=1), 8)
        self.carrier, *self.others = (self._window(kernel, k > 0) for k, kernel in enumerate(problem.kernels))

    def _window(self, kernel: Kernel, deeper: bool) -> Window:
        depth = self._depth + self.extra_depth * deeper
        return Window(kernel.converted(self.using), self.t, depth, self.rule, self.using)

    def first_labels(self) -> Panels:
        """Panels as wide as the density's own features. With no noise they are those of x, and y is f there."""
        window, noise = self.carrier, self.carrier.noise
        if noise == 0:
            return window.cells
        corners, cells = window.corners, window.cells
        sides, ends = window.ends(corners), window.ends(cells)
        spans = np.ptp(ends, axis=0) * window.panel / (cells.high - cells.low)
        cells, spans = Panels.joined([cells, corners, corners]), np.append(spans, np.zeros(2 * len(corners.low)))
        order, room = np.argsort(cells.group, kind="stable"), window.room(cells)
        low, high = (np.concatenate([end, sides[0], sides[-1]]) for end in (ends.min(axis=0), ends.max(axis=0)))
        images = Panels(cells.group, low - room, high + room).of(order)
        widths = np.hypot(window.panel * noise, spans)[order] * 1.05
        if not np.isfinite(images.high - images.low).all():
            raise Unresolved
        groups, starts = np.unique(images.group, return_index=True)
        panels = Panels(groups, np.minimum.reduceat(images.low, starts), np.maximum.reduceat(images.high, starts))
        done = []
        while len(panels.low):
            i, k = within_groups(panels.group, images.group)
            meet = (panels.low[i] < images.high[k]) & (panels.high[i] > images.low[k])
            needed = np.zeros(len(panels.low))
            np.maximum.at(needed, i[meet], ((panels.high - panels.low)[i] / widths[k])[meet])
            done.append(panels.of((needed > 0) & (needed <= 1)))
            panels = panels.of(needed > 1).split(np.ceil(np.minimum(needed[needed > 1], 4)).astype(int))
            if len(done) > 2 * ROUNDS or len(panels.low) > _MAX_LABELS:
                raise Unresolved
        return Panels.joined(done)

    def terms(self, labels: Panels) -> Array:
        """With an axis for the integrands, one for the panels, one for t and one for y."""
        window, using = self.carrier, self.using
        if window.noise == 0:
            x, weights, distances = window.nodes(labels)
            y = window.kernel.curve.value(using, x)
            carried = np.array(window.gaussians(weights * 0 + 1, distances, window.kernel.orders))
        else:
            y, weights = self.rule.on(labels.low, labels.high, using)
            carried = window.densities(labels.group, y)
        weights = weights[:, :, None] * self.weights[labels.group, None, :]
        mass = FLOATS.array(carried[0] * weights)
        others = [self._relatively(k, labels.group, y, mass) for k in range(len(self.others))]
        counts = np.all([FLOATS.array(x[0]) > _UNDERFLOW for x in (carried, *others)], axis=0)
        found = self.problem.integrands(using, self.t[labels.group, None, :], y[:, :, None], [carried, *others])
        return np.array([np.where(counts, x * weights, using.number(0)) for x in found]).swapaxes(2, 3)

    def _relatively(self, k: int, group: np.ndarray, y: Array, mass: np.ndarray) -> Array:
        """A density that may be far in its tail where the carrier has `mass`, and must have digits of its own there."""
        while True:
            found = (window := self.others[k]).densities(group, y)
            if self.using is not FLOATS:
                return found
            matters = np.log(mass) + self.rule.depth
            needed = np.where(matters > 0, matters - np.log(found[0] * window.noise), 0)
            lacking = (needed.max(axis=(1, 2)) - window.depth[group]).max()
            if lacking <= 0:
                return found
            if self.extra_depth + self.rule.depth >= _MAX_DEPTH or np.isnan(lacking):
                raise Unresolved
            more = min(lacking + 8, self.extra_depth + self.rule.depth)
            self.extra_depth = min(self.extra_depth + more, _MAX_DEPTH - self.rule.depth)
            self.others = [self._window(kernel, True) for kernel in self.problem.kernels[1:]]
