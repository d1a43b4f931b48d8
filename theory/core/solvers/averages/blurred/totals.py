"""The panels in t and y, halved in doubles until they converge; and the sums on them, in doubles or on Arb."""

import math
from dataclasses import replace

import numpy as np

from ....arithmetic import FLOATS, Arb, Digits, Numbers, on_arb
from .densities import Kernel
from .integrands import ROUNDS, Block, Integral, Problem
from .rule import Panels, Rule, Unresolved

MAX_DIGITS = 48  # of the arithmetic; doubles, which place the panels, can tell no more
_SLIGHT = 0.04  # the spread of the means over the width, below which the integrands are like polynomials in t
_SHARED = 9  # panels of x that the means of a panel of t may span, and still share their nodes
_MAX_WORK = 200_000  # about the panels in y times the nodes in t, which takes a second or two
_MAX_PANELS = 200  # in t


class _Design:
    """The panels that give a problem to the digits of a rule, and its sums on them in doubles."""

    def __init__(self, problem: Problem, rule: Rule) -> None:
        self.problem = replace(problem, kernels=[kernel.converted(FLOATS) for kernel in problem.kernels])
        self.rule, self.blocks, self.extra_depth, self._work = rule, list[Block](), 8.0, 0
        self.sums: Numbers = 0
        self.sizes: Numbers = 0
        self._noise = max(map(_rounding, self.problem.kernels))
        spread = max(abs(kernel.slope) / kernel.width for kernel in self.problem.kernels)
        if spread < _SLIGHT and not problem.explicit:
            self._by_hermite(spread)
        else:
            self._by_panels()

    def _by_hermite(self, spread: float) -> None:
        """An integrand may vanish with the spread and be mostly rounding, so a wider one places the panels in y."""
        nodes = math.ceil(self.rule.digits / (-2 * math.log10(5 * spread))) + 3 if spread else 1
        problem, block = self.problem, Block(Panels.between(np.array([[0.0, 1.0]])), True, nodes)
        wider = [x._replace(slope=x.slope * _SLIGHT / spread) for x in problem.kernels] if spread else problem.kernels
        self.problem = replace(problem, kernels=wider)
        self._over_labels([block])
        self.blocks = [replace(block, labels=[Panels.joined(block.labels)])]
        terms = Integral(problem, block, self.rule, FLOATS, self.extra_depth).terms(self.blocks[0].labels[0])
        self.sums, self.sizes = terms.sum(axis=(1, 2, 3)), np.abs(terms).sum(axis=(1, 2, 3))

    def _by_panels(self) -> None:
        panels, before = self._first_panels(), np.inf
        for turn in range(ROUNDS):
            panels = self._round(panels, last=turn == ROUNDS - 1)
            if not len(panels.low):
                return
            if len(panels.low) > _MAX_PANELS or (turn > 2 and len(panels.low) > 1.7 * before):
                self._round(panels, last=True)  # halving multiplies the rough panels only if they show rounding
                return
            before = len(panels.low)

    def _first_panels(self) -> Panels:
        reach = math.sqrt(2 * self.rule.depth) + 0.8
        edges = [np.array([-reach, 0, reach])]
        for kernel in self.problem.kernels:
            slope, width = abs(kernel.slope), kernel.width
            if width < 0.3 * slope:
                places, sizes = kernel.curve.edges(abs(kernel.offset) + slope * reach)
                layers = np.add.outer(kernel.curve.kinks, width * np.array([-1.05, -0.4, 0, 0.4, 1.05]) * reach)
                soft = places[(sizes < 0.7 * self.rule.width * slope) & (sizes > 2 * width)]
                edges.append((np.append(layers, soft) - kernel.offset) / kernel.slope)
            if 0.05 * slope < width < 3 * slope:  # where f turns, its two sides compete within a part of a width
                places, sizes = kernel.curve.edges(abs(kernel.offset) + slope * reach)
                turns = np.add.outer(places[sizes == 0][:3], width * np.array([-2.4, -0.8, 0.8, 2.4]))
                edges.append((turns.ravel() - kernel.offset) / kernel.slope)
        panels = Panels.between(np.clip(np.concatenate(edges), 0 if self.problem.mirrored else -reach, reach)[None])
        self._reach = reach
        return panels.split(np.ceil((panels.high - panels.low) / self.rule.width).astype(int))

    def _round(self, panels: Panels, last: bool) -> Panels:
        """Keep the panels in t that have converged, and give those that must follow."""
        spans = (panels.high - panels.low) * max(abs(x.slope) / x.width for x in self.problem.kernels)
        shared = spans < _SHARED * self.rule.width
        blocks = [Block(panels.of(shared == x), x) for x in (True, False) if (shared == x).any()]
        further = []
        for block, (sums, sizes) in zip(blocks, self._over_labels(blocks), strict=True):
            rough = np.zeros(len(block.t.low), dtype=bool)
            if not last:
                rough = (self.rule.errors(sums, sizes.sum(axis=2), self._noise) > self._tolerance).any(axis=0)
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

    def _over_labels(self, blocks: list[Block]) -> list[np.ndarray]:
        """For each block, the integrals over y and their sizes, by integrand, panel and node."""
        integrals = [Integral(self.problem, block, self.rule, FLOATS, self.extra_depth) for block in blocks]
        waiting = [integral.first_labels() for integral in integrals]
        terms = [integral.terms(labels) for integral, labels in zip(integrals, waiting, strict=True)]
        scale = self.sizes + sum(np.abs(x).sum(axis=(1, 2, 3)) for x in terms)
        if not np.isfinite(scale).all():
            raise Unresolved
        self._tolerance = scale[:, None] * 10.0**-self.rule.digits
        found = [self._halved(*each) for each in zip(blocks, integrals, waiting, terms, strict=True)]
        self.extra_depth = max(integral.extra_depth for integral in integrals)
        return found

    def _halved(self, block: Block, integral: Integral, labels: Panels, terms: np.ndarray) -> np.ndarray:
        found, before = np.zeros((len(integral.t), 2, len(terms), terms.shape[2])), np.inf
        for turn in range(ROUNDS):
            self._work += len(labels.low) * (terms.shape[2] + 3)
            if self._work > _MAX_WORK:
                raise Unresolved
            sizes = np.abs(terms).sum(axis=3)
            rough = (self.rule.errors(terms, sizes, self._noise).sum(axis=2) > self._tolerance).any(axis=0)
            rough &= turn < ROUNDS - 1 and (turn < 2 or rough.sum() < 1.7 * before)
            both = np.array([terms.sum(axis=3), sizes]).transpose(2, 0, 1, 3)
            np.add.at(found, labels.group[~rough], both[~rough])
            block.labels.append(labels.of(~rough))
            if not (before := rough.sum()):
                break
            terms = integral.terms(labels := labels.of(rough).split(2))
        return found.transpose(1, 2, 0, 3).reshape(2, len(terms), len(block.t.low), -1)


def _rounding(kernel: Kernel) -> float:
    """The relative error of a density: x is rounded beside a kink, and y beside f."""
    labels = np.abs(kernel.curve.value(FLOATS, (kernel.slope + kernel.width) * np.array([-3.1, 2.9]))).max()
    ratios = np.abs(kernel.curve.kinks).max(initial=0) / kernel.width, labels / kernel.noise if kernel.noise else 0
    return float(min(20 * FLOATS.eps * sum(ratios), 1e-3))


def _without(block: Block, dropped: np.ndarray, order: int) -> Block:
    kept, labels = np.repeat(~dropped, 1 if block.together else order), Panels.joined(block.labels)
    labels = labels.of(kept[labels.group])
    return replace(block, t=block.t.of(~dropped), labels=[labels._replace(group=np.cumsum(kept)[labels.group] - 1)])


def _finest(kernel: Kernel) -> float:
    """The narrowest width whose layer about each kink doubles can place."""
    return 1e-12 * float(np.abs(kernel.curve.kinks).max(initial=0))


def _is_mild(kernel: Kernel) -> bool:
    """Whether such a layer adds only in proportion to its width."""
    return kernel.curve.regular and kernel.orders <= 2


def _designed(problem: Problem, digits: int, rough_layers: bool = False) -> _Design | None:
    for kernel in (x.converted(FLOATS) for x in problem.kernels):
        finest = 0 if rough_layers and _is_mild(kernel) else _finest(kernel)
        if not (np.isfinite(kernel[3:]).all() and kernel.width > finest):
            return None
    try:
        return _Design(problem, Rule(digits))
    except Unresolved:
        return None


def _narrowed(panels: Panels, kernel: Kernel, wide: float, balls: Arb) -> Panels:
    """Panels in t that were placed for a `wide` kernel, with each layer shrunk to this one's."""
    kernel, ends = kernel.converted(balls), np.array(panels[1:])
    found = balls.array(ends)
    for kink in kernel.curve.exact_kinks(balls):
        at = (kink - kernel.offset) / kernel.slope
        near = np.abs(ends - float(at)) * abs(float(kernel.slope)) < 100 * wide
        found[near] = at + balls.array(ends[near] - float(at)) * (kernel.width / wide)
    return Panels(panels.group, *found)


@np.errstate(all="ignore")
def in_doubles(problem: Problem, digits: int = 15) -> tuple[np.ndarray, np.ndarray] | None:
    """The means, and those of the integrands' sizes. A rule for more `digits` has other nodes, and so tests them."""
    design = _designed(problem, digits, rough_layers=True)
    return None if design is None else (design.sums, design.sizes)


@np.errstate(all="ignore")
def in_digits(problem: Problem, plain: Digits) -> tuple[np.ndarray, np.ndarray] | None:
    """The same, from parameters that are mpmath numbers."""
    first, *others = problem.kernels
    wide = 1e4 * _finest(first) if not others and _is_mild(first) and first.width < 1e4 * _finest(first) else 0
    placed = replace(problem, kernels=[first._replace(width=wide)]) if wide else problem
    if plain.digits > MAX_DIGITS or (design := _designed(placed, plain.digits)) is None:
        return None

    def summed(balls: Arb) -> np.ndarray:
        total: Numbers = 0
        for block in design.blocks:
            block = replace(block, t=_narrowed(block.t, first, wide, balls)) if wide else block
            integral, labels = Integral(problem, block, design.rule, balls, design.extra_depth), block.labels[0]
            for some in np.array_split(np.arange(len(labels.low)), len(labels.low) * integral.t.shape[1] // 4000 + 1):
                total = total + integral.terms(labels.of(some)).sum(axis=(1, 2, 3))
        return np.frompyfunc(balls.rounded_off, 2, 1)(total, balls.array(design.sizes))

    values = on_arb(plain, summed)
    return None if values is None else (values, plain.array(design.sizes))
