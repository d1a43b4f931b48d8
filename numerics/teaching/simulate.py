"""Teacher and student, many times over: one call for any rule."""

import functools
import os

import numpy as np
from numpy.typing import ArrayLike

from ..core import MAX_SAMPLES, MAX_SEED, Grid, affordable_jobs, cluster, new_header, sweep, whole
from ..core.saving.fingerprint import described
from ..core.saving.resume import opened
from .patterns import Kind, Patterns, chosen, gaussian, spherical
from .run import OBSERVABLES, Run, assembled
from .student import QUESTIONS, Rule, answers, errors, name_of, taught
from .teacher import Teacher, lesson


def simulate(
    rule: Rule,
    teacher: Teacher | None = None,
    *,
    n: ArrayLike,
    alpha: ArrayLike,
    samples: int = 100,
    seed: int = 0,
    jobs: int = 1,
    patterns: Kind = "gaussian",
    scheduler: object = None,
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
    teacher, draw = teacher or Teacher(), chosen(patterns)
    grid = Grid.of(n, alpha)
    samples, seed = whole("samples", samples, 1, MAX_SAMPLES), whole("seed", seed, 0, MAX_SEED)
    model = {"rule": rule, "teacher.weights": teacher.weights, "teacher.probability": teacher.probability}
    threshold = {"teacher.threshold": teacher.threshold} if teacher.threshold else {}
    parameters = {name: described(x) for name, x in (model | threshold | {"patterns": draw}).items()}
    header = new_header(name_of(rule), seed, parameters | grid._asdict())
    with cluster(scheduler):
        isotropic = draw is gaussian or (draw is spherical and not teacher.threshold)
        questions = 0 if isotropic and teacher.probability is None else QUESTIONS
        size, load, trials = max(grid.n), max(grid.alpha), grid.size * samples
        # A trial holds its patterns, the rule's copy and room for one more; of a finished one only numbers remain.
        each, kept = 8 * size * (3 * load * size + 6 * load + 2 * questions), 3 * 8 * len(OBSERVABLES) * trials
        work = f"a run with n={size}, alpha={load:g} and {trials} trials"
        jobs = affordable_jobs(work, jobs, trials, each=each, kept=kept)
        with opened(resume, header) as folder:
            outcomes = sweep(functools.partial(_trial, rule, teacher, draw), grid.points, samples, seed, jobs, folder)
    return assembled(header, outcomes)


def _trial(
    rule: Rule, teacher: Teacher, patterns: Patterns, n: int, p: int, rng: np.random.Generator
) -> tuple[float, float, float, float]:
    weights, X, y = lesson(teacher, patterns, n, p, rng)
    student = taught(rule, X, y, weights, rng)
    nu = float(np.mean(answers(student, X) != y)) if p else 0.0  # before `patterns` can reuse a buffer
    epsilon, test_error = errors(student, teacher, weights, patterns, rng)
    if not np.isfinite(overlap := student.overlap(weights)):
        raise ValueError(f"the rule {name_of(rule)} gave a student whose overlap(teacher) is {overlap}")
    return epsilon, nu, overlap, test_error
