"""The panels in t and y, halved in doubles until they converge; and the sums on them, in doubles or on Arb."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ....arithmetic import FLOATS, Arb, Arithmetic, Array, Digits, Numbers, on_arb
from .densities import Kernel, Window, normal
from .rule import Panels, Rule, within_groups

MAX_DIGITS = 48  # of the arithmetic; doubles, which place the panels, can tell no more
_ROUNDS = 30
_UNDERFLOW, _MAX_DEPTH = 1e-290, 660.0
_SHARED = 9  # panels of x that the means of a panel of t may span, and still share their nodes
_MAX_PANELS = 200  # in t


class _Unresolved(ArithmeticError):
    pass


@dataclass(frozen=True)
class Problem:
    """`integrands(arithmetic, t, y, densities)` are linear in the densities of the first kernel, which carry y.

    That kernel may have no noise. If the integrands are `mirrored`, their integrals over y are even in t.
    """

    kernels: Sequence[Kernel]
    integrands: Callable[[Arithmetic, Array, Array, Sequence[Array]], Sequence[Numbers]]
    averaged: bool  # over t
    mirrored: bool


@dataclass
class _Block:
    """Panels in t whose nodes make a group together, or each alone; and the panels in y that each group has kept."""

    t: Panels
    together: bool
    labels: list[Panels] = field(default_factory=list)


class _Integral:
    """The integrands of one block, times their weights."""

    def __init__(self, problem: Problem, block: _Block, rule: Rule, using: Arithmetic, extra_depth: float) -> None:
        self.problem, self.rule, self.using, self.extra_depth = problem, rule, using, extra_depth
        t, weights = using.array([[0]]), using.array([[1]])
        if problem.averaged:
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
            raise _Unresolved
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
            if len(done) > 2 * _ROUNDS:
                raise _Unresolved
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
                raise _Unresolved
            more = min(lacking + 8, self.extra_depth + self.rule.depth)
            self.extra_depth = min(self.extra_depth + more, _MAX_DEPTH - self.rule.depth)
            self.others = [self._window(kernel, True) for kernel in self.problem.kernels[1:]]


class _Design:
    """The panels that give a problem to the digits of a rule, and its sums on them in doubles."""

    def __init__(self, problem: Problem, rule: Rule) -> None:
        self.problem = replace(problem, kernels=[kernel.converted(FLOATS) for kernel in problem.kernels])
        self.rule, self.blocks, self.extra_depth = rule, list[_Block](), 8.0
        self.sums: Numbers = 0
        self.sizes: Numbers = 0
        panels, before = self._first_panels(), np.inf
        for turn in range(_ROUNDS):
            panels = self._round(panels, last=turn == _ROUNDS - 1)
            if not len(panels.low):
                return
            if len(panels.low) > _MAX_PANELS or (turn > 2 and len(panels.low) > 1.7 * before):
                self._round(panels, last=True)  # halving multiplies the rough panels only if they show rounding
                return
            before = len(panels.low)

    def _first_panels(self) -> Panels:
        reach = math.sqrt(2 * self.rule.depth) + 0.8
        edges = [np.array([-reach, 0, reach])]
        for kernel in self.problem.kernels if self.problem.averaged else ():
            slope, width = abs(kernel.slope), kernel.width
            if width < 0.3 * slope:
                places, sizes = kernel.curve.edges(abs(kernel.offset) + slope * reach)
                layers = np.add.outer(kernel.curve.kinks, width * np.array([-1.05, -0.4, 0, 0.4, 1.05]) * reach)
                soft = places[(sizes < 0.7 * self.rule.width * slope) & (sizes > 2 * width)]
                edges.append((np.append(layers, soft) - kernel.offset) / kernel.slope)
        panels = Panels.between(np.clip(np.concatenate(edges), 0 if self.problem.mirrored else -reach, reach)[None])
        self._reach = reach
        if not self.problem.averaged:
            return panels.of(np.arange(1))
        return panels.split(np.ceil((panels.high - panels.low) / self.rule.width).astype(int))

    def _round(self, panels: Panels, last: bool) -> Panels:
        """Keep the panels in t that have converged, and give those that must follow."""
        spans = (panels.high - panels.low) * max(abs(x.slope) / x.width for x in self.problem.kernels)
        shared = spans < _SHARED * self.rule.width
        blocks = [_Block(panels.of(shared == x), x) for x in (True, False) if (shared == x).any()]
        further = []
        for block, (sums, sizes) in zip(blocks, self._over_labels(blocks), strict=True):
            rough = np.zeros(len(block.t.low), dtype=bool)
            if self.problem.averaged and not last:
                rough = (self.rule.errors(sums, sizes.sum(axis=2)) > self._tolerance).any(axis=0)
                further += [block.t.of(rough).split(2), self._beyond(block.t.of(~rough), sizes[:, ~rough])]
            self.sums = self.sums + sums[:, ~rough].sum(axis=(1, 2))
            self.sizes = self.sizes + sizes[:, ~rough].sum(axis=(1, 2))
            self.blocks += [_without(block, rough, self.rule.order)] if not rough.all() else []
        return Panels.joined(further) if further else panels.of(np.arange(0))

    def _beyond(self, panels: Panels, sizes: np.ndarray) -> Panels:
        """A further panel at each open end, where the integrand grows too fast for the Gaussian to have ended it."""
        found = []
        for side, end, node in ((-1, panels.low, 0), (1, panels.high, -1)):
            at = end[(side * end >= self._reach) & (sizes[:, :, node] > self._tolerance / 30).any(axis=0)]
            found.append(Panels.between(np.column_stack([at, at + side * 3])))
        return Panels.joined(found)

    def _over_labels(self, blocks: list[_Block]) -> list[np.ndarray]:
        """For each block, the integrals over y and their sizes, by integrand, panel and node."""
        integrals = [_Integral(self.problem, block, self.rule, FLOATS, self.extra_depth) for block in blocks]
        waiting = [integral.first_labels() for integral in integrals]
        terms = [integral.terms(labels) for integral, labels in zip(integrals, waiting, strict=True)]
        scale = self.sizes + sum(np.abs(x).sum(axis=(1, 2, 3)) for x in terms)
        if not np.isfinite(scale).all():
            raise _Unresolved
        self._tolerance = scale[:, None] * 10.0**-self.rule.digits
        found = [self._halved(*each) for each in zip(blocks, integrals, waiting, terms, strict=True)]
        self.extra_depth = max(integral.extra_depth for integral in integrals)
        return found

    def _halved(self, block: _Block, integral: _Integral, labels: Panels, terms: np.ndarray) -> np.ndarray:
        found, before = np.zeros((len(integral.t), 2, len(terms), terms.shape[2])), np.inf
        for turn in range(_ROUNDS):
            sizes = np.abs(terms).sum(axis=3)
            rough = (self.rule.errors(terms, sizes).sum(axis=2) > self._tolerance).any(axis=0)
            rough &= turn < _ROUNDS - 1 and (turn < 2 or rough.sum() < 1.7 * before)
            both = np.array([terms.sum(axis=3), sizes]).transpose(2, 0, 1, 3)
            np.add.at(found, labels.group[~rough], both[~rough])
            block.labels.append(labels.of(~rough))
            if not (before := rough.sum()):
                break
            terms = integral.terms(labels := labels.of(rough).split(2))
        return found.transpose(1, 2, 0, 3).reshape(2, len(terms), len(block.t.low), -1)


def _without(block: _Block, dropped: np.ndarray, order: int) -> _Block:
    kept, labels = np.repeat(~dropped, 1 if block.together else order), Panels.joined(block.labels)
    labels = labels.of(kept[labels.group])
    return _Block(block.t.of(~dropped), block.together, [labels._replace(group=np.cumsum(kept)[labels.group] - 1)])


def _designed(problem: Problem, digits: int) -> _Design | None:
    """None where doubles cannot place the panels, as in a layer about a kink that is narrower than its rounding."""
    for kernel in (x.converted(FLOATS) for x in problem.kernels):
        counts = digits > 17 or kernel.orders > 2 or not kernel.curve.regular
        finest = 1e-12 * np.abs(kernel.curve.kinks).max(initial=0) if counts else 0
        if not (np.isfinite(kernel[3:]).all() and kernel.width > finest):
            return None
    try:
        return _Design(problem, Rule(digits))
    except _Unresolved:
        return None


@np.errstate(all="ignore")
def in_doubles(problem: Problem, digits: int = 15) -> tuple[np.ndarray, np.ndarray] | None:
    """The means, and those of the integrands' sizes. A rule for more `digits` has other nodes, and so tests them."""
    design = _designed(problem, digits)
    return None if design is None else (design.sums, design.sizes)


@np.errstate(all="ignore")
def in_digits(problem: Problem, plain: Digits) -> tuple[np.ndarray, np.ndarray] | None:
    """The same, from parameters that are mpmath numbers."""
    if plain.digits > MAX_DIGITS or (design := _designed(problem, plain.digits)) is None:
        return None

    def summed(balls: Arb) -> np.ndarray:
        total: Numbers = 0
        for block in design.blocks:
            integral, labels = _Integral(problem, block, design.rule, balls, design.extra_depth), block.labels[0]
            for some in np.array_split(np.arange(len(labels.low)), len(labels.low) * integral.t.shape[1] // 4000 + 1):
                total = total + integral.terms(labels.of(some)).sum(axis=(1, 2, 3))
        return np.frompyfunc(balls.rounded_off, 2, 1)(total, balls.array(design.sizes))

    values = on_arb(plain, summed)
    return None if values is None else (values, plain.array(design.sizes))
