"""What a claim puts forward, and the rule by which each kind of evidence is judged.

In every kind the first field is the theory's side, which `--perturb` multiplies.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from scipy import special

from numerics import Estimate
from theory.core.arguments import exact

FALSE_ALARM = 4e-5  # for one simulation claim; up to MAX_SIMULATION_CLAIMS keep a whole run below 1%
MAX_SIMULATION_CLAIMS = 240
POWER = 3.0  # standard errors past the threshold at which an error is caught reliably (99.9%)


class Inconclusive(Exception):
    """Raised by a claim whose evidence cannot be had, with the reason."""


@dataclass(frozen=True)
class Finding:
    """How evidence came out. Of several points, the one shown agrees least."""

    passed: bool
    expected: float | str | None = None
    observed: float | str | None = None
    error: float | None = None
    resolution: float | None = None
    z: float | None = None
    note: str = ""
    scores: tuple[float, ...] = ()
    in_print: bool = False  # whether `observed` is a published figure
    side: str = ""  # of a bound: "<" or ">", as `observed` must lie from `expected`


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
                return Finding(False, "0", str(rest), note="the difference does not simplify to zero")
        return Finding(True, "0", "0")


@dataclass(frozen=True)
class Agreement:
    """A value, or a list of them, that a second method reproduces to `digits` significant digits."""

    theory: Any
    other: Any
    digits: int

    def judge(self, factor: sympy.Rational) -> Finding:
        sides = (np.ravel(np.asarray(x, dtype=object)) for x in (self.theory, self.other))
        pairs = [(self._read(a) * factor, self._read(b)) for a, b in zip(*sides, strict=True)]
        gaps = [abs(a - b) / max(abs(a), abs(b)) if a or b else 0 for a, b in pairs]
        worst = max(range(len(gaps)), key=gaps.__getitem__)
        tolerance = sympy.Rational(10) ** (1 - self.digits)
        expected, observed = (str(sympy.N(x, self.digits)) for x in pairs[worst])
        return Finding(bool(gaps[worst] <= tolerance), expected, observed, resolution=float(2 * tolerance))

    def _read(self, x: Any) -> sympy.Expr:
        number = sympy.N(sympy.Float(x, self.digits + 9) if hasattr(x, "_mpf_") else x, self.digits + 9)
        if not number.is_finite:
            raise Inconclusive(f"a value is {number}")
        return number


@dataclass(frozen=True)
class Published:
    """A value that rounds to a figure in print, given as text such as "1.448"."""

    theory: Any
    printed: str

    def judge(self, factor: sympy.Rational) -> Finding:
        places = -int(Decimal(self.printed).as_tuple().exponent)
        value, half_unit = sympy.N(self.theory * factor, places + 20), sympy.Rational(10) ** -places / 2
        passed = bool(abs(value - exact(self.printed)) <= half_unit)
        shown = str(sympy.N(value, len(Decimal(self.printed).as_tuple().digits) + 3))
        return Finding(passed, shown, self.printed, resolution=float(2 * half_unit / abs(value)), in_print=True)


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
        return Finding(bool(abs(z[i]) <= limit), *worst, resolution, float(z[i]), scores=tuple(z.tolist()))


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
        holds, rejects = bool(excess.max() <= limit), bool(wrong_excess.max() > limit)
        note = "the bound is broken" if not holds else "" if rejects else "the wrong variant is not rejected"
        nearest = float(bound[i]), float(mean[i]), float(error[i])
        return Finding(holds and rejects, *nearest, note=note, side=">" if self.lower else "<")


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
        steps = _scores(np.diff(mean) * (1 if self.rising else -1), np.hypot(error[1:], error[:-1]), mean[1:])
        passed, i = bool(steps.min() > threshold(measured, 1)), int(np.argmin(steps))
        expected = f"{'>' if self.rising else '<'} {mean[i]:.5g}"
        note = "" if passed else "a step is not significant, or goes the wrong way"
        return Finding(passed, expected, float(mean[i + 1]), float(error[i + 1]), note=note)


def threshold(measured: Estimate, tails: int) -> float:
    """The number of standard errors at which `tails` one-sided tests share one false alarm's chance."""
    return float(-special.stdtrit(min(measured._freedom, 1e9), FALSE_ALARM / tails))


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
