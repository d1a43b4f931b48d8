"""What a claim puts forward, and the rule by which each kind of evidence is judged.

In every kind the first field is the theory's side, which `--perturb` multiplies.
"""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from scipy import special

from numerics.core import Estimate, freedom_of, misfit_of, stacked
from theory.core import Result, exact

# The chances that one true simulation claim fails, and that it is left inconclusive. Up to MAX_SIMULATION_CLAIMS
# keep their sum over a whole run below 1%.
FALSE_ALARM, UNDECIDED = 4e-5, 8e-6
MAX_SIMULATION_CLAIMS = 208
MORE_SAMPLES = (1, 4, 16)  # times the usual number, tried in turn while there are too few
MOST_DROPPED = 0.1  # share of the runs
COARSEST = 0.5  # an agreement that would have missed this relative error is no pass
POWER = 3.0  # standard errors past the threshold at which an error is caught reliably (99.9%)
LAWLESS = "the sizes do not follow a law a + b/n; try larger n"
_SHOWN_DIGITS = 12
_TOO_FEW = "there are too few samples: "


class Inconclusive(Exception):
    """Raised by a claim whose evidence cannot be had, with the reason."""


class Judged:
    verdict: str

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"


@dataclass(frozen=True)
class Printed:
    """A figure in print beside our value of it, which it may be shown not to match."""

    title: str
    figure: str
    computed: str
    matches: bool
    proved: bool = False  # whether an enclosure shows every digit that is `computed`


@dataclass(frozen=True)
class Finding(Judged):
    """How evidence came out. Of several points, the one shown agrees least."""

    verdict: str  # "pass", "fail" or "inconclusive"
    expected: float | str | None = None
    observed: float | str | None = None
    error: float | None = None
    resolution: float | None = None
    z: float | None = None
    note: str = ""
    scores: tuple[float, ...] = ()
    remarks: tuple[str, ...] = ()  # what a reader should know even of a pass, such as that runs were dropped
    printed: Printed | None = None
    side: str = ""  # of a bound: "<" or ">", as `observed` must lie from `expected`
    too_few: bool = False  # whether it is inconclusive only for want of samples
    margin: float | None = None  # of a bound or a trend: in standard errors, the weakest effect that it must show

    @property
    def comment(self) -> str:
        """The reason for the verdict, if it needs one, and then the remarks."""
        return "; ".join(filter(None, (self.note, *self.remarks)))


def _either(passed: object) -> str:
    return "pass" if passed else "fail"


@dataclass(frozen=True)
class Identity:
    """Two expressions, or two lists of them, whose difference simplifies to zero."""

    theory: Any
    other: Any

    def judge(self, factor: sympy.Rational) -> Finding:
        sides = (x if isinstance(x, list | tuple) else [x] for x in (self.theory, self.other))
        for left, right in zip(*sides, strict=True):
            difference = sympy.sympify(left) * factor - right
            if sympy.expand(difference) != 0 and (rest := sympy.simplify(difference)) != 0:
                return Finding("fail", "0", str(rest), note="the difference does not simplify to zero")
        return Finding("pass", "0", "0")


@dataclass(frozen=True)
class Agreement:
    """A value, or a list of them, that a second method reproduces to `digits` significant digits."""

    theory: Any
    other: Any
    digits: int

    def judge(self, factor: sympy.Rational) -> Finding:
        sides = map(_listed, (self.theory, self.other))
        pairs = [(self._read(a) * factor, self._read(b)) for a, b in zip(*sides, strict=True)]
        gaps = [abs(a - b) / max(abs(a), abs(b)) if a or b else 0 for a, b in pairs]
        worst = max(range(len(gaps)), key=gaps.__getitem__)
        tolerance = sympy.Rational(10) ** (1 - self.digits)
        expected, observed = (str(sympy.N(x, self.digits)) for x in pairs[worst])
        return Finding(_either(gaps[worst] <= tolerance), expected, observed, resolution=float(2 * tolerance))

    def _read(self, x: Any) -> sympy.Expr:
        number = sympy.N(sympy.Float(x, self.digits + 9) if hasattr(x, "_mpf_") else x, self.digits + 9)
        if not number.is_finite:
            raise Inconclusive(f"a value is {number}")
        return number


def proves(result: Result, figure: str) -> bool:
    """Whether the enclosure of a result with no arguments rounds to this figure from both of its ends."""
    _, digits, exponent = Decimal(figure).as_tuple()
    proof, half_unit = result.enclose(digits=len(digits) + 3), sympy.Integer(10) ** int(exponent) / 2
    return all(abs(end - exact(figure)) <= half_unit for end in (proof.low, proof.high))


@dataclass(frozen=True)
class Published:
    """A value that rounds to a figure in print, given as text such as "1.448"."""

    theory: Any
    printed: str
    title: str = ""  # for the summary
    of: Result | None = None  # the result with no arguments that has this value, and that `enclose` proves

    def judge(self, factor: sympy.Rational) -> Finding:
        places = -int(Decimal(self.printed).as_tuple().exponent)
        value, half_unit = sympy.N(self.theory * factor, places + 20), sympy.Rational(10) ** -places / 2
        passed = bool(abs(value - exact(self.printed)) <= half_unit)
        shown = str(sympy.N(value, len(Decimal(self.printed).as_tuple().digits) + 3))
        computed = str(sympy.N(self.theory * factor, _SHOWN_DIGITS))
        printed = Printed(self.title, self.printed, computed, passed, bool(self.of and proves(self.of, computed)))
        resolution = float(2 * half_unit / abs(value))
        return Finding(_either(passed), shown, self.printed, resolution=resolution, printed=printed)


@dataclass(frozen=True)
class Misprint:
    """A value that a second method confirms, and that does not round to the figure in print.

    It is the first value of `agreement`.
    """

    agreement: Agreement
    printed: str
    title: str = ""
    of: Result | None = None

    def judge(self, factor: sympy.Rational) -> Finding:
        ours, other = (_listed(x)[0] for x in (self.agreement.theory, self.agreement.other))
        first = replace(self.agreement, theory=ours, other=other).judge(factor)
        whole, in_print = self.agreement.judge(factor), Published(ours, self.printed, self.title, self.of).judge(factor)
        note = "the printed figure is right" if in_print.passed else ""
        return replace(first, verdict=_either(whole.passed and not note), note=note, printed=in_print.printed)


@dataclass(frozen=True)
class Equality:
    """Theoretical values that simulation must meet within its error, each point at its own level."""

    theory: Any
    measured: Estimate

    def judge(self, factor: sympy.Rational) -> Finding:
        expected, mean, error = _columns(np.asarray(self.theory, dtype=float) * float(factor), self.measured)
        limit = threshold(self.measured, 2 * len(mean))
        z = _scores(mean - expected, error, expected)
        resolved = [(limit + POWER) * e / abs(x) * float(factor) for x, e in zip(expected, error, strict=True) if x]
        i = int(np.argmax(np.abs(z)))
        resolution = max(min(resolved), 1e-9) if resolved else None
        worst = float(expected[i]), float(mean[i]), float(error[i])
        found = Finding(_either(abs(z[i]) <= limit), *worst, resolution, float(z[i]), scores=tuple(z.tolist()))
        if found.passed and misfit_of(self.measured) < UNDECIDED:  # then the constant of the fit means nothing
            return replace(found, verdict="inconclusive", note=LAWLESS)
        if found.passed and (resolution or 0) > COARSEST:
            return replace(found, verdict="inconclusive", note=_TOO_FEW + "the error bars are too wide", too_few=True)
        return found


@dataclass(frozen=True)
class Bound:
    """Measurements that stay at or below the theory's values (at or above, if `lower`).

    The same measurements must break `wrong`, a variant of the bound, or the claim could not fail.
    They are an Estimate, or exact numbers.
    """

    theory: Any
    measured: Any
    wrong: Any
    lower: bool = False

    def judge(self, factor: sympy.Rational) -> Finding:
        measured = _as_estimate(self.measured)
        bound, mean, error = _columns(np.asarray(self.theory, dtype=float) * float(factor), measured)
        wrong, side = _columns(self.wrong, measured)[0], -1 if self.lower else 1
        excess, wrong_excess = (_scores(side * (mean - x), error, x) for x in (bound, wrong))
        limit, i = threshold(measured, len(mean)), int(np.argmax(side * (mean - bound) - 4 * error))
        nearest, margin = (float(bound[i]), float(mean[i]), float(error[i])), float(wrong_excess.max())
        found = Finding("pass", *nearest, side=">" if self.lower else "<", margin=margin)
        if excess.max() > limit:
            return replace(found, verdict="fail", note="the bound is broken")
        if margin > limit:
            return found
        too_few = bool(np.any((wrong_excess > -limit) & (error > 0)))
        note = _TOO_FEW * too_few + "the wrong variant is not rejected"
        return replace(found, verdict="inconclusive", note=note, too_few=too_few)


@dataclass(frozen=True)
class Between:
    """Values that lie between two measurements, which need not tend to them. An open side is infinite.

    Each point must exclude its `wrong` value, which by default is the theory's made larger or smaller by `COARSEST`.
    """

    theory: Any
    low: Estimate
    high: Estimate
    wrong: Any = None

    @property
    def limit(self) -> float:
        return threshold(stacked([self.low, self.high]), 2 * np.size(self.low.mean))

    def outside(self, values: Any) -> np.ndarray:
        """For each point, by how many standard errors its value lies below the low side, and above the high one."""
        sides = (self.low.mean - values, self.low.error), (values - self.high.mean, self.high.error)
        return np.reshape([_scores(gap, error, values) for gap, error in sides], (2, -1))

    def caught(self) -> np.ndarray:
        """At each point, the absolute error in the theory that would reliably have been noticed either way."""
        low, high = (x.mean + side * (self.limit + POWER) * x.error for side, x in ((-1, self.low), (1, self.high)))
        return np.ravel(np.maximum(self.theory - low, high - self.theory))

    def judge(self, factor: sympy.Rational) -> Finding:
        theory = np.asarray(self.theory, dtype=float)
        if not np.isfinite(theory).all() or np.isnan(excess := self.outside(theory * float(factor))).any():
            raise Inconclusive("a value or its error is not finite")
        side, i = np.unravel_index(np.argmax(excess), excess.shape)
        edge = (self.low, self.high)[side]
        value, mean, error = (float(np.ravel(x)[i]) for x in (theory * float(factor), edge.mean, edge.error))
        relative = [x / abs(y) for x, y in zip(self.caught(), theory.ravel(), strict=True) if y and x < np.inf]
        found = Finding("pass", value, mean, error, min(relative, default=None), side="<>"[side])
        if excess.max() > self.limit:
            return replace(found, verdict="fail", note=f"the theory lies {('below', 'above')[side]} what is measured")
        variants = [theory * (1 + x) for x in (COARSEST, -COARSEST)] if self.wrong is None else [self.wrong]
        margins = np.array([self.outside(np.asarray(x, dtype=float)).max(axis=0) for x in variants])
        if (margin := float(margins[:, theory.ravel() != 0].min(initial=np.inf))) > self.limit:
            return replace(found, margin=margin)
        too_few = margin > -self.limit
        note = _TOO_FEW * too_few + "a wrong value is not excluded"
        return replace(found, verdict="inconclusive", note=note, too_few=too_few, margin=margin)


@dataclass(frozen=True)
class Trend:
    """Measurements that fall, each significantly below the last (or rise, if `rising`).

    The wrong variants, no change and the opposite change, are thereby rejected.
    """

    measured: Any
    rising: bool = False

    def judge(self, factor: sympy.Rational) -> Finding:
        measured = _as_estimate(self.measured)
        _, mean, error = _columns(0, measured)
        errors = np.hypot(error[1:], error[:-1])
        steps = _scores(np.diff(mean) * (1 if self.rising else -1), errors, mean[1:])
        i, weak = int(np.argmin(steps)), steps <= threshold(measured, 1)
        expected = f"{'>' if self.rising else '<'} {mean[i]:.5g}"
        found = Finding("pass", expected, float(mean[i + 1]), float(error[i + 1]), margin=float(steps[i]))
        if steps[i] < -threshold(measured, len(steps)):
            return replace(found, verdict="fail", note="a step goes the wrong way")
        if weak.any() and not error.any():
            return replace(found, verdict="fail", note="a step makes no change")
        if weak.any():
            return replace(found, verdict="inconclusive", note=_TOO_FEW + "a step is not significant", too_few=True)
        return found


def optimum(below: np.ndarray, best: np.ndarray, above: np.ndarray, *, largest: bool = False) -> Trend:
    """That `best` is the least of three, or the largest. They are samples, at best from the same examples."""
    return Trend(Estimate.of([below - best, 0 * best, best - above]), rising=largest)


@dataclass(frozen=True)
class Dropped:
    """Evidence from which `count` of `runs` were dropped, or replaced, after they were seen."""

    evidence: Any
    count: int
    runs: int
    why: str  # what ends "3 of 200 runs ...", such as "lost their pattern, and were dropped"

    def judge(self, factor: sympy.Rational) -> Finding:
        found = self.evidence.judge(factor)
        remark, flaw = dropped(self.count, self.runs, self.why)
        if flaw:
            return replace(found, verdict="inconclusive", note=flaw, too_few=False)
        return replace(found, remarks=(*found.remarks, remark)) if remark else found


def dropped(count: int, runs: int, why: str) -> tuple[str, str]:
    """A remark if any runs were dropped, and a reason to be inconclusive if too many were."""
    remark = f"{count} of {runs} runs {why}" if count else ""
    return remark, f"{remark}, which is more than {MOST_DROPPED:.0%}" if count > MOST_DROPPED * runs else ""


def threshold(measured: Estimate, tails: int, chance: float | None = None) -> float:
    """The number of standard errors at which `tails` one-sided tests share a `chance`, or a false alarm's."""
    return float(-special.stdtrit(min(freedom_of(measured), 1e9), (chance or FALSE_ALARM) / tails))


def _listed(values: Any) -> np.ndarray:
    return np.ravel(np.asarray(values, dtype=object))


def _as_estimate(measured: Any) -> Estimate:
    if isinstance(measured, Estimate):
        return measured
    return Estimate(np.asarray(measured, dtype=float), np.zeros(np.shape(measured)))


def _columns(theory: Any, measured: Estimate) -> list[np.ndarray]:
    columns = [np.ravel(x).astype(float) for x in np.broadcast_arrays(theory, measured.mean, measured.error)]
    if not np.isfinite(columns).all():
        raise Inconclusive("a value or its error is not finite")
    return columns


def _scores(gap: np.ndarray, error: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Gaps in standard errors; an exact measurement is allowed its rounding."""
    return gap / np.maximum(error, 1e-11 * np.abs(scale) + 1e-100)
