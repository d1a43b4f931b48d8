"""The least or the greatest value of a section.

No derivative is assumed. The lowest point so far is kept between two higher ones, which close in on it.
"""

import contextlib
import functools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...arithmetic.protocol import Mpf
from ...errors import NoSolution, PrecisionError
from .scan import CAUTION, Scan
from .section import FLOAT_PLACES, Answer, Point, Section

_GOLDEN = Fraction(3, 8)


@dataclass(frozen=True)
class Extreme:
    """The place `at` which a result is least or greatest, and its `value` there."""

    at: Answer
    value: Answer


def extreme(section: Section, sign: int) -> Extreme:
    """Where `sign` times the section is least. Of places that tie, the first."""
    with section.searching():
        scan = Scan(section)

        def candidates() -> np.ndarray:
            return scan.dips(sign * scan.y, np.nanmin(sign * scan.y))

        # A smooth extreme with no rival is reached in fewer calls by its slope.
        scan.refine(lambda: scan.around(dips := candidates()) & (dips.sum() > 1 or not section.costly))
        found = valleys(section, sign, scan, candidates())
        if not found:
            raise PrecisionError(f"the floats and the digits of {section.name} disagree {section.span}")
        best = functools.reduce(lambda first, next: next if next.height < first.floor else first, found)
        section.require_digits(best.b)
        answer = Extreme(section.place(best.place), section.answer(sign * best.height))
    section.warn(best.b)
    return answer


def valleys(
    section: Section, sign: int, scan: Scan, candidates: np.ndarray, target: Mpf | None = None
) -> list["Valley"]:
    """The local minima of `sign` times the section among the candidates.

    With a `target`, each is followed only until it is clear whether it gets there.
    """
    x, last, found = scan.x, len(scan.x) - 1, []
    for i in np.flatnonzero(candidates).tolist():
        valley = Valley(section, sign, x[max(i - 1, 0)], x[i], x[min(i + 1, last)], target)
        if section.at(x[i], FLOAT_PLACES + 7) is None or (i > 0 and valley.rise(valley.a) <= 0):
            continue
        after = next(filter(None, map(valley.rise, x[i + 1 :])), 0)  # beyond any flat stretch, which may be a terrace
        if after >= 0:
            found.append(valley.descended(flat_to_the_end=i < last and after == 0))
    return found


class Valley:
    """Points a <= b <= c, with b lower than a and no higher than c. A point with no value counts as the highest.

    Only at an end of the range is b one of the others.
    """

    def __init__(self, section: Section, sign: int, a: Point, b: Point, c: Point, target: Mpf | None) -> None:
        self._section, self._sign, self._target = section, sign, target
        self._digits = section.digits if target is None else section.least
        self.a, self.b, self.c = a, b, c
        self.place, self._places = b, self._digits + 1
        self._scale = min(1, section.high - section.low)  # of a step from zero
        self._slack: Mpf = 0

    @property
    def height(self) -> Mpf:
        return self._sign * (self._section.at(self.b, self._digits + 2) or self._section.arithmetic.number(0))

    @property
    def floor(self) -> Mpf:
        """What the height of a rival must be below, for that to be surely lower."""
        return self.height - self._slack

    def rise(self, x: Point, margin: int = 1) -> Mpf:
        section = self._section
        base = functools.partial(section.at, self.b)
        rise = 0 if x == self.b else section.rise(x, base, section.precisions(self._places), margin)
        return math.inf if rise is None else self._sign * rise

    def descended(self, flat_to_the_end: bool) -> "Valley":
        section, digits = self._section, self._digits
        if section.argument.integer or math.isinf(self.b) or not section.arithmetic.finite(self.height):
            return self
        if math.isinf(self.c - self.a) and not (self.a > -math.inf and self.rise(self.c) == 0):
            raise PrecisionError(
                f"{section.name} is still {self._verb} at {section.where(self.b)}, as far as the search goes; "
                "give a finite range"
            )
        heights = []
        # Beside a kink or an edge the value settles more slowly than the place.
        for self._places in (digits + 1, digits + 4, 2 * digits + 8, 4 * digits + 16):
            self._close_in()
            if not self._is_marked():
                if not flat_to_the_end:
                    raise section.too_flat(self.b)
                self.place = self.b = section.high  # it only comes ever closer to its value there
                return self
            if self._is_settled():
                return self
            heights.append(abs(self.height))
        if heights[-1] > 1.5 * heights[-2] and self._target is None:
            raise NoSolution(f"{section.name} keeps {self._verb} without bound towards {section.where(self.place)}")
        doubt = "confirmed; it may be zero" if self._target is None else "told from the one that is sought"
        raise PrecisionError(f"the extreme of {section.name} near {section.where(self.place)} could not be {doubt}")

    @property
    def _verb(self) -> str:
        return "falling" if self._sign > 0 else "rising"

    @property
    def _step(self) -> Point:
        return (abs(self.place) or self._scale) * Fraction(1, 10**self._places)

    def _try(self, *points: Point) -> None:
        for x in points:
            if self.a < x < self.c and x != self.b and self._section.allows(x):
                rise = self.rise(x)
                if rise < 0 or (rise == 0 and x < self.b):
                    self.a, self.b, self.c = (self.a, x, self.b) if x < self.b else (self.b, x, self.c)
                else:
                    self.a, self.c = (x, self.c) if x < self.b else (self.a, x)

    def _close_in(self) -> None:
        if self._stays_at_an_anchor():
            return
        self.place = self.b
        if self.rise(self.c) == 0:
            self._try(self.b + self._step)
        if self.rise(self.c) == 0:  # flat on this side
            self.c = min(self.c, self.b + self._step)
        elif self.c - self.a > 100 * self._step:
            self._by_slope()
        while self.c - self.a > 2 * self._step:
            before = self.a, self.c
            self._try(self.b + _GOLDEN * (max(self.a, self.c, key=lambda x: abs(x - self.b)) - self.b))
            if (self.a, self.c) == before or self.c - self.a < 1e-299:
                raise PrecisionError(f"{self._section.name} cannot be followed beyond {self._section.where(self.b)}")
            self.place = self.b
        # A simple fraction as close as this is no accident, and the value there may be an exact zero.
        simple = self.b.limit_denominator(10 ** (self._places // 3))
        if self.a <= simple <= self.c and simple:
            with contextlib.suppress(PrecisionError):
                self._try(simple)
            self.place = simple if self.rise(simple) or simple == self.b else self.b

    def _stays_at_an_anchor(self) -> bool:
        """Try an end of the range, or zero, at once. No relative step would ever reach zero."""
        section = self._section
        anchors = [x for x in (self.b, self.a, self.c) if x in (0, section.low, section.high) and math.isfinite(x)]
        for self.place in anchors:
            anchor, step = self.place, self._step
            self._try(anchor - step, anchor + step)
            if anchor == 0 == self.b:
                with contextlib.suppress(PrecisionError):  # nearer than the result can go
                    closer = (step * Fraction(1, 10**self._places) * side for side in (-1, 1))
                    self._try(*(x for x in closer if section.allows(x) and self.rise(x) < 0))
            if anchor == self.b:
                return True
            if abs(self.b - anchor) <= step and anchor in (self.a, self.c):
                self._try(anchor + 2 * (self.b - anchor))
                if self.c - self.a <= 2 * step and self._falls_all_the_way(anchor):
                    return True
        return False

    def _falls_all_the_way(self, anchor: Point) -> bool:
        """Whether the section jumps or ends at the anchor. Else its lowest point is only very near."""
        if anchor != 0 or self._places > self._digits + 1:
            return True
        closer = self.b * Fraction(1, 10**self._places)
        with contextlib.suppress(PrecisionError):
            return not self._section.allows(closer) or self.rise(closer) <= 0
        return True

    def _by_slope(self) -> None:
        """Equal values a step to either side enclose a minimum, smooth or not, and a root finder is quick to them."""
        section, step = self._section, self._step / 2
        precision = section.precisions(self._places)[1:2]

        def difference(x: Point) -> Mpf | None:
            return section.rise(x + step, functools.partial(section.at, x - step), precision)

        a, c = self.a + 2 * step, self.c - 2 * step
        if (a > 0) == (c > 0) and section.allows(a - step) and section.allows(c + step):
            x = section.root(difference, a, c, self._places)
            if x is not None:
                self._try(x, x - step, x + step)
                self.place = self.b

    def _is_marked(self) -> bool:
        """Whether the values rise clearly before b. If they only fade into the last digit, b is no special place."""
        before = self.b - 10 * self._step
        return not self._section.allows(before) or self.rise(before, margin=2) > 0

    def _is_settled(self) -> bool:
        """Whether the slopes on both sides leave no room between a and c for a value that differs in the digits."""
        section, step = self._section, self._step
        precisions = section.precisions(self._places)
        above = section.rise(self.b, lambda digits: self._target or 0, precisions)
        passed = self._target is not None and self._sign * (above or 0) < 0
        if not above or passed or (self.place == self.b and self.b in (0, section.low, section.high)):
            return True
        falls = [0]
        for near, far in ((self.a, self.a - step), (self.c, self.c + step)):
            if section.allows(far) and (
                change := section.rise(far, functools.partial(section.at, near), precisions[:2])
            ):
                falls.append(CAUTION * abs(change) - self.rise(near))
        self._slack = max(falls)
        if self._target is None:
            return bool(self._slack * 10 ** (self._digits + 1) <= abs(above))
        return bool(10 * self._slack <= (min(abs(above), -self.height) if self.height < 0 else abs(above)))
