"""Teacher and student, many times over: one call for any rule."""

import functools
import os
from typing import Any

import numpy as np

from ..core.arguments import MAX_SAMPLES, MAX_SEED, listed, real, whole
from ..core.running.cluster import cluster
from ..core.running.trials import repeat_each
from ..core.running.workers import affordable_jobs
from ..core.saving import header as _saved
from ..core.saving import resume as _resume
from ..core.saving.fingerprint import described
from . import patterns as _patterns
from . import student as _students
from .run import OBSERVABLES, Run, assembled, grid
from .student import Rule
from .teacher import Teacher, lesson

MAX_INPUTS = 10**6
MAX_POINTS = 10**5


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
    scheduler: Any = None,
    resume: str | os.PathLike[str] | None = None,
) -> Run:
    """Train `rule(X, y, rng) -> w` on `samples` fresh teachers and training sets, for each n and alpha.

    `patterns` is "gaussian", "binary" (+-1), "spherical" or a function `f(rng, p, n)`. One seed gives the
    same numbers on any number of workers, and at one n and p whatever else is in the grid.

    `jobs` is the number of worker processes, or -1 for every core. `scheduler`, the address of a Dask
    scheduler, takes their place. `resume` is a folder that keeps finished trials for the next call.
    """
    if not callable(rule):
        raise ValueError(f"the rule must be a function rule(X, y, rng), not {rule!r}")
    if not isinstance(teacher, Teacher | None):
        raise ValueError(f"teacher must be a Teacher, not {teacher!r}")
    teacher, draw = teacher or Teacher(), _patterns.chosen(patterns)
    sizes = [whole("n", size, 1, MAX_INPUTS) for size in listed("n", n)]
    loads = [real("alpha", load) for load in listed("alpha", alpha)]
    samples, seed = whole("samples", samples, 1, MAX_SAMPLES), whole("seed", seed, 0, MAX_SEED)
    if len(sizes) * len(loads) > MAX_POINTS:
        raise ValueError(f"a run has at most {MAX_POINTS} points, not {len(sizes)} of n times {len(loads)} of alpha")
    model: dict[str, Any] = {"rule": rule, "teacher.weights": teacher.weights}
    model["teacher.probability"] = teacher.probability
    model |= {"teacher.threshold": teacher.threshold} if teacher.threshold else {}
    parameters: dict[str, Any] = {name: described(x) for name, x in (model | {"patterns": draw}).items()}
    header = _saved.header(_students.name_of(rule), seed, parameters | {"n": sizes, "alpha": loads})
    with cluster(scheduler):
        isotropic = draw is _patterns.gaussian or (draw is _patterns.spherical and not teacher.threshold)
        questions = 0 if isotropic and teacher.probability is None else _students.QUESTIONS
        jobs = _affordable_jobs(max(sizes), max(loads), questions, len(sizes) * len(loads) * samples, jobs)
        points = grid(header["parameters"])
        trials = {point: functools.partial(_trial, rule, teacher, draw, *point) for point in points}
        with _resume.opened(resume, header) as folder:
            outcomes = repeat_each(list(trials.items()), samples, seed=seed, jobs=jobs, folder=folder)
    by_point = dict(zip(trials, outcomes, strict=True))
    return assembled(header, [by_point[point] for point in points])


def _affordable_jobs(n: int, alpha: float, questions: int, trials: int, jobs: int) -> int:
    """A trial holds its patterns, the rule's copy and room for one more; of a finished one only numbers remain."""
    p = alpha * n
    each = 8 * (3 * p * n + 6 * p + 2 * questions * n)
    work = f"a run with n={n}, alpha={alpha:g} and {trials} trials"
    return affordable_jobs(work, jobs, trials, each=each, kept=3 * 8 * len(OBSERVABLES) * trials)


def _trial(
    rule: Rule, teacher: Teacher, patterns: _patterns.Patterns, n: int, p: int, rng: np.random.Generator
) -> tuple[float, float, float, float]:
    weights, X, y = lesson(teacher, patterns, n, p, rng)
    # Only an adversary, such as the worst student, is shown the teacher. Copies keep the scoring honest.
    told = {"teacher": weights.copy()} if _students.sees_teacher(rule) else {}
    student = _students.checked(rule(X.copy(), y.copy(), rng, **told), rule, n)
    nu = float(np.mean(_students.answers(student, X) != y)) if p else 0.0  # before `patterns` can reuse a buffer
    epsilon, test_error = _students.errors(student, teacher, weights, patterns, rng)
    if not np.isfinite(overlap := student.overlap(weights)):
        raise ValueError(f"the rule {_students.name_of(rule)} gave a student whose overlap(teacher) is {overlap}")
    return epsilon, nu, overlap, test_error
