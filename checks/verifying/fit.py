"""Theory beside a simulation that was fitted to a + b/n, and the verdict. Claims, `verify` and `compare` share it."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sympy

from numerics.core import Estimate, extrapolated, misfit_of, stacked
from numerics.perceptron._study import Study

from ..judging import Indirect
from ..judging.evidence import COARSEST, LAWLESS, POWER, UNDECIDED, Equality, Finding, threshold
from .sampling_faults import Doubt, about_the_fit, neglected

COARSEST_AT_ZERO = 0.2  # as COARSEST, but an absolute error, where the theory is zero
Grade = enum.IntEnum("Grade", "FAIL DOUBTED FLAWED BLUNT PASS")  # the worst first


class Outcome(NamedTuple):
    grade: Grade
    reason: str = ""
    too_small: bool = False  # whether larger sizes may settle it

    @property
    def verdict(self) -> str:
        return {Grade.PASS: "pass", Grade.FAIL: "fail"}.get(self.grade, "inconclusive")


@dataclass(frozen=True)
class Point:
    """One quantity at one alpha. `sizes` has its mean at each n, unless `measured` needed no fit.

    `doubt` says why a disagreement would not count against the theory, and `flaw` why an agreement would not count.
    """

    alpha: float
    expected: float
    measured: Estimate
    sizes: Estimate | None = None
    doubt: Doubt | None = None
    flaw: Doubt | None = None


def fitted(n: np.ndarray, alpha: float, expected: float, sizes: Estimate) -> Point:
    return Point(alpha, expected, extrapolated(list(n), sizes), sizes)


@dataclass(frozen=True)
class Criterion:
    """How a point from the sizes `n` is judged. A gap of `limit` standard errors counts, among `count` points."""

    n: np.ndarray
    limit: float
    count: int
    samples: np.ndarray | None = None  # at each size, where `intercept` was given them

    def caught(self, point: Point) -> float:
        """The absolute error in the theory that would reliably have been noticed."""
        return float((self.limit + POWER) * point.measured.error + self._neglected(point))

    def outcome(self, point: Point, score: float, at: str) -> Outcome:
        """`score` is the gap in standard errors, and `at` opens the reason by saying where."""
        if abs(score) > self.limit:
            gap = f"{at}theory and simulation differ" + f" by {abs(score):.1f} standard errors" * (abs(score) < 1000)
            but = point.doubt
            if point.sizes and not but:
                but = about_the_fit(self.n, point.sizes, point.expected, self.count, self.samples)
            return Outcome(Grade.DOUBTED, f"{gap}, but {but.text}", but.too_small) if but else Outcome(Grade.FAIL, gap)
        lawless = misfit_of(point.measured) * self.count < UNDECIDED
        if flaw := point.flaw or (Doubt(LAWLESS) if lawless else None):
            return Outcome(Grade.FLAWED, f"{at.strip()}, " * bool(at) + flaw.text, flaw.too_small)
        caught = self.caught(point)
        if caught <= (COARSEST * abs(point.expected) if point.expected else COARSEST_AT_ZERO):
            return Outcome(Grade.PASS)
        if self._neglected(point) < caught / 2:
            return Outcome(Grade.BLUNT, f"{at}the error bars are too wide to tell; take more samples")
        return Outcome(Grade.FLAWED, f"{at}the error bars are too wide to tell; try larger n", too_small=True)

    def _neglected(self, point: Point) -> float:
        return neglected(self.n, point.sizes) if point.sizes else 0.0


@dataclass
class Comparison:
    """Points that one study gave. `notes` tell of runs that were dropped, or that are suspect."""

    points: Sequence[Point]
    study: Study
    notes: Sequence[str] = ()
    by: Indirect | None = None  # what its experiment takes for granted

    def __post_init__(self) -> None:
        self.alpha, self.expected = np.array([(point.alpha, point.expected) for point in self.points]).T
        self.measured = stacked([point.measured for point in self.points])
        count = len(self.points)
        self._criterion = Criterion(self.study.run.n / self.study.blocks, threshold(self.measured, 2 * count), count)
        self.caught = np.array([self._criterion.caught(point) for point in self.points])

    def judge(self, factor: sympy.Rational) -> Finding:
        found, worst = Equality(self.expected, self.measured).judge(factor), self.worst(factor)
        too_few = worst.grade is Grade.BLUNT
        return replace(found, verdict=worst.verdict, note=worst.reason, remarks=tuple(self.notes), too_few=too_few)

    def worst(self, factor: sympy.Rational = 1) -> Outcome:
        """Each point is judged for itself, so that a sharp one cannot vouch for a blunt one."""
        scores, several = Equality(self.expected, self.measured).judge(factor).scores, len(set(self.alpha)) > 1
        points = (replace(x, expected=x.expected * float(factor)) for x in self.points)
        each = zip(points, scores, strict=True)
        outcomes = (self._criterion.outcome(x, z, f"at alpha={x.alpha:g} " * several) for x, z in each)
        return min(outcomes, key=lambda outcome: outcome.grade)
