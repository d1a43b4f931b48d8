"""Integrals with proved errors: Gauss-Legendre panels, each bounded on its Bernstein ellipse, and bounded tails.

It is the method of Arb's own `acb.integral`. Here many integrands share their nodes, the nodes are real, and the
tolerance covers truncation alone, so that a parameter may be a wide ball.
"""

import functools
import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb

from ..arithmetic.precision import working_precision
from ..errors import PrecisionError
from .balls import FUNCTIONS, plus_or_minus
from .effort import Effort, Undecided
from .ellipses import sizes_on_ellipse
from .tails import beyond
from .tape import Tape

_RHO = 4
_MAX_PANELS = 3000
_MAX_DOUBLINGS = 14  # of the distance at which a tail starts
_NO_TAIL = "no bound was found on the tail of an integral, which may diverge or not be real"
_SINGULAR = "an integrand could not be shown to be real and analytic near {:.3g}"


class _Panel(NamedTuple):
    low: arb
    high: arb
    depth: int
    sizes: list[arb] | None  # bounds on its ellipse, times half its length
    heights: list[float]  # their binary logarithms


def integrals(tape: Tape, constants: Sequence[arb], low: arb | None, high: arb | None, effort: Effort) -> list[arb]:
    """Each integral between two ends, of which None is infinite, for all values in the balls of ends and constants."""
    with working_precision(effort.precision):
        return _Quadrature(tape, constants, effort).between(low, high)


class _Quadrature:
    def __init__(self, tape: Tape, constants: Sequence[arb], effort: Effort) -> None:
        self._tape, self._constants, self._effort = tape, constants, effort
        self._totals = [arb(0) for _ in self._at(arb.nan())]
        self._scales = [-math.inf for _ in self._totals]  # guesses at each binary logarithm, which set the tolerance
        self._count = itertools.count()

    def between(self, low: arb | None, high: arb | None) -> list[arb]:
        reach = arb(math.ceil(math.sqrt(1.4 * self._effort.bits) + 1))  # where a Gaussian has fallen far enough
        tails = {
            side: self._tail(side * max(reach, reach if other is None else (side * other + 1).upper()), side)
            for side, end, other in ((-1, low, high), (1, high, low))
            if end is None
        }
        ends = [tails[-1][0] if low is None else low, tails[1][0] if high is None else high]
        self._add(ends[0], *([arb(0)] if ends[0] < 0 < ends[1] else []), ends[1])
        for side, (edge, bounds) in tails.items():
            for _ in range(_MAX_DOUBLINGS):
                if self._excess(list(map(_log2, bounds))) <= 0:
                    break
                last, (edge, bounds) = edge, self._tail((edge * 1.5).mid(), side)
                self._add(*(last, edge)[::side])
            self._totals = [total + plus_or_minus(x) for total, x in zip(self._totals, bounds, strict=True)]
        return self._totals

    def _tail(self, edge: arb, side: int) -> tuple[arb, list[arb]]:
        """The first edge from this one on beyond which there are bounds, and those."""
        for doublings in range(_MAX_DOUBLINGS):
            further = edge * 2**doublings
            with working_precision(self._effort.spare + 80):
                if (bounds := beyond(self._tape, self._constants, further, side)) is not None:
                    return further, bounds
        raise Undecided(_NO_TAIL)

    def _add(self, *ends: arb) -> None:
        """The panel that may matter most comes first, so that a narrow peak sets the tolerance of the rest."""
        waiting: list[tuple[float, float, int, int, _Panel]] = []

        def wait(panel: _Panel) -> None:
            rank = -self._excess(panel.heights), -max(panel.heights), -panel.depth
            heapq.heappush(waiting, (*rank, next(self._count), panel))

        for low, high in itertools.pairwise(ends):
            wait(self._panel(low, high, 0))
        for _ in range(_MAX_PANELS):
            while waiting and -waiting[0][0] > self._excess(waiting[0][-1].heights):  # the scales have grown since
                wait(heapq.heappop(waiting)[-1])
            if not waiting:
                return
            panel = heapq.heappop(waiting)[-1]
            if self._excess(panel.heights) <= 1.5 * self._effort.bits + 30:
                self._integrate(panel)
                continue
            middle = ((panel.low + panel.high) / 2).mid()
            if panel.depth > 40 + self._effort.spare // 2:
                raise Undecided(_SINGULAR.format(float(middle)))
            for low, high in ((panel.low, middle), (middle, panel.high)):
                wait(self._panel(low, high, panel.depth + 1))
        raise PrecisionError(f"an integral needs more than {_MAX_PANELS} panels")

    def _panel(self, low: arb, high: arb, depth: int) -> _Panel:
        centre, half = (low + high) / 2, (high - low) / 2
        with working_precision(self._effort.spare + 64):
            sizes = sizes_on_ellipse(self._tape, self._constants, centre, half, _RHO)
        if sizes is None:
            return _Panel(low, high, depth, None, [math.inf])
        sizes = [size * half.abs_upper() for size in sizes]
        self._notice([value * half for value in self._at(centre)])
        return _Panel(low, high, depth, sizes, list(map(_log2, sizes)))

    def _integrate(self, panel: _Panel) -> None:
        """With n nodes the error is at most 64 M/(15 (rho^2 - 1) rho^(2n - 2)), on the interval from -1 to 1."""
        assert panel.sizes is not None
        centre, half, excess = (panel.low + panel.high) / 2, (panel.high - panel.low) / 2, self._excess(panel.heights)
        if excess <= 0:
            parts, share = [arb(0) for _ in self._totals], arb(2)
        else:
            n = _rounded_up(math.ceil((excess + 3) / (2 * math.log2(_RHO))))
            nodes, weights = _rule(n, self._effort.precision)
            columns = zip(*(self._at(centre + half * x) for x in nodes), strict=True)
            parts = [half * sum(map(arb.__mul__, weights, column)) for column in columns]
            share = arb(64) / (15 * (_RHO**2 - 1) * _RHO ** (2 * n - 2))
            self._notice(parts)
        errors = (plus_or_minus(share * size) for size in panel.sizes)
        self._totals = [sum(terms) for terms in zip(self._totals, parts, errors, strict=True)]

    def _at(self, t: arb) -> list[arb]:
        return self._tape.run(FUNCTIONS, self._constants, t)

    def _notice(self, parts: Sequence[arb]) -> None:
        pairs = zip(self._scales, parts, strict=True)
        self._scales = [max(scale, _log2(x)) if x.is_finite() else scale for scale, x in pairs]

    def _excess(self, heights: Sequence[float]) -> float:
        """By how many bits the worst of these exceeds its tolerance."""
        gaps = (height - scale for height, scale in zip(heights, self._scales, strict=False) if height > -math.inf)
        return max(gaps, default=-math.inf) + self._effort.bits


def _log2(x: arb) -> float:
    """Of its size, to within one."""
    mantissa, exponent = x.abs_upper().man_exp()
    return float(min(max(int(exponent) + mantissa.bit_length(), -(2**999)), 2**999)) if mantissa else -math.inf


def _rounded_up(n: int) -> int:
    """To one of a few orders, whose nodes are kept."""
    step = 2 ** max(1, n.bit_length() - 4)
    return step * math.ceil(n / step)


@functools.lru_cache(maxsize=128)
def _rule(n: int, precision: int) -> tuple[list[arb], list[arb]]:
    """Nodes and weights, for an even order."""
    with working_precision(precision):
        nodes, weights = zip(*(arb.legendre_p_root(n, k, weight=True) for k in range(n // 2)), strict=True)
        return [*nodes, *(-x for x in nodes)], [*weights, *weights]
