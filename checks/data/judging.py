"""The outcome of each point by the criterion of `verify`, and of their sum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from numerics.core import Estimate, freedom_of, intercept, stacked

from ..judging.evidence import threshold
from ..verifying.fit import Criterion, Grade, Outcome, Point
from ..verifying.sampling_faults import Doubt
from .beside import Beside, about_the_samples, setting_of

_UNLIKELY = 1e-3  # the chance of a gap that is too small to fail, and too large to pass
_SLOWEST_POWER = 0.1  # of 1/n, with which means are taken to be on their way to zero
_UNSURE = Doubt("chance cannot quite be ruled out; take more samples")
_SHARED_RUNS = Doubt(
    "that counts only if no two points share their runs; single samples with their seeds would show it"
)


@dataclass(frozen=True)
class Judged:
    """A point, its gap in standard errors, the absolute error that it would have `caught`, and its outcome.

    It is `unsure` if nothing but chance stands between its gap and a failure.
    """

    point: Point
    score: float
    caught: float
    outcome: Outcome
    unsure: bool


def judged(data: Sequence[Beside], named_runs: bool) -> tuple[list[Judged], Outcome]:
    """Each point, and the worst outcome. Points with the same sizes are summed too, to show a small common error."""
    several = len(data) > 1
    count = len(data) + len({tuple(each.series.n) for each in data}) * several
    points = [_judged(each, count, f"at {setting_of(each.series)} " * several) for each in data]
    alike: dict[tuple[float, ...], list[Beside]] = {}
    for each, point in zip(data, points, strict=True):
        if each.expected and (point.outcome.grade is not Grade.DOUBTED or point.unsure):
            alike.setdefault(tuple(each.series.n), []).append(each)  # any other doubt would be lost in the sum
    groups = (_summed(group, named_runs) for group in alike.values() if len(group) > 1)
    sums = (_judged(each, count, "summed over the points, ") for each in groups)
    gaps = [x.outcome for x in sums if x.outcome.grade <= Grade.DOUBTED]  # a sum vouches for nothing
    worst = min(points, key=lambda x: (x.outcome.grade, -abs(x.score))).outcome
    return points, worst if worst.grade is Grade.FAIL else min([*gaps, worst], key=lambda outcome: outcome.grade)


def _judged(each: Beside, count: int, at: str) -> Judged:
    n, counts = each.series.n, each.series.counts
    measured, sizes = (intercept(n, each.means, counts=counts), each.means) if len(n) > 1 else (each.means[0], None)
    criterion, gap = Criterion(n, threshold(measured, 2 * count), count, counts), measured.mean - each.expected
    doubt = each.doubt or _about_the_sizes(each, abs(gap) - criterion.limit * measured.error)
    point = Point(each.series.arguments.get("alpha", np.nan), each.expected, measured, sizes, doubt)
    score, wary = float(gap / measured.error), threshold(measured, 2 * count, _UNLIKELY)
    if unlikely := wary < abs(score) <= criterion.limit:
        outcome = replace(criterion, limit=wary).outcome(replace(point, doubt=each.doubt or _UNSURE), score, at)
    else:
        outcome = criterion.outcome(point, score, at)
    return Judged(point, score, criterion.caught(point), outcome, unlikely and not each.doubt)


def _about_the_sizes(each: Beside, excess: float) -> Doubt | None:
    """A doubt if finite size may explain a gap that is this much too large. What vanishes may do so slowly."""
    n, means = each.series.n, np.abs(each.means.mean)
    if len(n) == 1:
        power, allowed = ("1/n", abs(each.expected) / n[0]) if each.expected else ("1/sqrt(n)", 3 / np.sqrt(n[0]))
        return Doubt(f"a term in {power} could explain that; add other sizes") if excess <= allowed else None
    if not each.expected and (means[1:] <= means[:-1] * (n[:-1] / n[1:]) ** _SLOWEST_POWER).all():
        return Doubt("the means fall as a power of n, as at a critical point; try larger n")
    return None


def _summed(group: Sequence[Beside], named_runs: bool) -> Beside:
    """Weights that do not depend on the data cannot bias the sum."""
    signs, means = np.sign([each.expected for each in group]), stacked([each.means for each in group])
    doubt: Doubt | None = _SHARED_RUNS
    spread, samples = np.sqrt(sum(x.series.means.error**2 for x in group)), [x.series.samples or () for x in group]
    if samples[0] and len({tuple(map(len, each)) for each in samples}) == 1:
        # The k-th samples of all the points may come from one run. Unless it is named, that can only excuse a gap.
        sums = [signs @ np.array(size) for size in zip(*samples, strict=True)]
        paired = stacked(list(map(Estimate.of, sums))).error
        spread, doubt = (paired, about_the_samples(sums)) if named_runs else (np.maximum(paired, spread), doubt)
    total = Estimate(signs @ means.mean, np.hypot(spread, sum(x.rounding for x in group)), None, freedom_of(means))
    fewest = None if group[0].series.counts is None else np.min(np.array([x.series.counts for x in group]), axis=0)
    expected = sum(abs(each.expected) for each in group)
    return replace(
        group[0], series=replace(group[0].series, counts=fewest), expected=expected, means=total, doubt=doubt
    )
