"""Teacher and student, many times over: one call for any rule."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _patterns, _students
from ._estimate import Estimate
from ._inputs import listed, real, whole
from ._teacher import Teacher
from ._trials import repeat_each

Rule = Callable[..., Any]
OBSERVABLES = ("epsilon", "nu", "overlap", "test_error")
MAX_INPUTS = 10**6
MAX_ENTRIES = 2 * 10**8  # of one training set


@dataclass(frozen=True)
class Run:
    """The outcome of `simulate`. Each estimate has shape (len(n), len(alpha)), and p = round(alpha n)."""

    rule: str
    n: np.ndarray
    alpha: np.ndarray
    p: np.ndarray
    samples: int
    seed: int
    epsilon: Estimate
    nu: Estimate
    overlap: Estimate
    test_error: Estimate

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        for i, j in np.ndindex(self.p.shape):
            row = {
                "n": int(self.n[i]),
                "alpha": float(self.alpha[j]),
                "p": int(self.p[i, j]),
                "samples": self.samples,
            }
            for name in OBSERVABLES:
                estimate = getattr(self, name)
                row |= {name: float(estimate.mean[i, j]), f"{name}_error": float(estimate.error[i, j])}
            rows.append(row)
        return rows

    def to_frame(self) -> Any:
        """A pandas table with one row for each n and alpha."""
        import pandas

        return pandas.DataFrame(self._rows())

    def __repr__(self) -> str:
        shown = OBSERVABLES[:3]
        lines = [f"{self.rule}: {self.samples} samples, seed {self.seed}", f"{'n':>6} {'alpha':>8}"]
        lines[1] += "".join(f"{name:>21}" for name in shown)
        for row in self._rows():
            cells = (f"{row[name]:.5f} +- {row[f'{name}_error']:.5f}" for name in shown)
            lines.append(f"{row['n']:>6} {row['alpha']:>8g}" + "".join(f"{cell:>21}" for cell in cells))
        return "\n".join(lines)


def simulate(
    rule: Rule,
    teacher: Teacher | None = None,
    *,
    n: Any,
    alpha: Any,
    samples: int = 100,
    seed: int = 0,
    jobs: int = 1,
    patterns: str | _patterns.Patterns = "gaussian",
) -> Run:
    """Train `rule(X, y, rng) -> w` on `samples` fresh teachers and training sets, for each n and alpha.

    `patterns` is "gaussian", "binary" (+-1), "spherical" or a function `f(rng, p, n)`. One seed gives the
    same numbers on any number of workers, and at one n and p whatever else is in the grid.
    """
    if not callable(rule):
        raise ValueError(f"the rule must be a function rule(X, y, rng), not {rule!r}")
    if not isinstance(teacher, Teacher | None):
        raise ValueError(f"teacher must be a Teacher, not {teacher!r}")
    sizes = np.array([whole("n", size, 1, MAX_INPUTS) for size in listed("n", n)])
    loads = np.array([real("alpha", load) for load in listed("alpha", alpha)])
    if int(sizes.max()) ** 2 * float(loads.max()) > MAX_ENTRIES:
        raise ValueError(
            f"n={sizes.max()}, alpha={loads.max():g}: a training set holds at most {MAX_ENTRIES:.0e} numbers"
        )
    examples = np.round(np.outer(sizes, loads)).astype(int)
    trial = functools.partial(_trial, rule, teacher or Teacher(), _patterns.chosen(patterns))
    points = [(int(size), int(p)) for size, row in zip(sizes, examples, strict=True) for p in row]
    outcomes = repeat_each(
        [(point, functools.partial(trial, *point)) for point in points], samples, seed=seed, jobs=jobs
    )
    table = np.reshape(outcomes, (*examples.shape, len(OBSERVABLES), -1))
    estimates = (Estimate.of(table[:, :, k]) for k in range(len(OBSERVABLES)))
    return Run(_students.name_of(rule), sizes, loads, examples, int(samples), int(seed), *estimates)


def _trial(
    rule: Rule, teacher: Teacher, patterns: _patterns.Patterns, n: int, p: int, rng: np.random.Generator
) -> tuple[float, float, float, float]:
    weights = teacher._draw(rng, n)
    X = np.asarray(patterns(rng, p, n), dtype=float)
    if X.shape != (p, n):
        raise ValueError(f"patterns(rng, p, n) must have shape {(p, n)}, not {X.shape}")
    y = teacher._labels(X @ weights / np.sqrt(n), rng)
    # Only an adversary, such as the worst student, is shown the teacher. Copies keep the scoring honest.
    told = {"teacher": weights.copy()} if getattr(rule, "_sees_teacher", False) else {}
    student = _students.checked(rule(X.copy(), y.copy(), rng, **told), rule, n)
    epsilon, test_error = _students.errors(student, teacher, weights, patterns, rng)
    nu = float(np.mean(student.predict(X) != y)) if p else 0.0
    return epsilon, nu, student.overlap(weights), test_error
