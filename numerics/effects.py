"""Special effects on learning, for any rule. Each scenario gives the generalization error.

The result is an `Estimate` of shape (len(n), len(alpha)). Every scenario takes `n` and `alpha`, and
optionally `samples`, `seed` and `jobs`, as `simulate` does. Queries and drift are in `numerics.online`.

>>> from numerics import effects, rules
>>> effects.rejection(rules.hebb, rate=0.2, n=50, alpha=[1, 2], samples=20).mean.shape
(1, 2)
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .core import MAX_INPUTS, Estimate, Grid, affordable_jobs, directions, sweep
from .core.arguments import MAX_SAMPLES, listed, real, switch, whole
from .perceptron import Model, metropolis
from .perceptron._margins import NotSeparable
from .teaching import QUESTIONS, Rule, angle, answers, is_perceptron, name_of, sgn, taught

__all__ = ["biased", "correlated", "dilution", "generations", "modest", "rejection", "temperature"]
__dir__ = __all__.copy  # so that dir() lists the public names alone

_Trial = Callable[[int, int, np.random.Generator], float]
_MAX_GENERATIONS = 10**6
_DEFAULTS = {"samples": 100, "seed": 0, "jobs": 1}


def rejection(rule: Rule, rate: float, **run: Any) -> Estimate:
    """The student declines the share `rate` of fresh questions on which its field is smallest."""
    rate = real("rate", rate, 0, 0.99)

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        teacher, X = rng.standard_normal(n), rng.standard_normal((p, n))
        w = _train(rule, X, teacher, rng)
        questions = rng.standard_normal((QUESTIONS, n))
        field = questions @ directions(w)
        # A threshold from the field's own law: a sample quantile would bias the count.
        answered = np.abs(field) >= special.ndtri((1 + rate) / 2)
        return float(np.mean(answered & (sgn(field) != sgn(questions @ teacher)))) / (1 - rate)

    return _run(rule, trial, run)


def dilution(
    rule: Rule, kept: float, *, density: float = 1, retrain: bool = False, at_random: bool = False, **run: Any
) -> Estimate:
    """Keep the largest weights, or random ones, a share `kept` of them; then perhaps train those again.

    A share `density` of the teacher's weights is Gaussian, and the rest are zero. A rule that needs
    separable examples raises if those cut down to the kept inputs are not.
    """
    kept, density = real("kept", kept, 0, 1, "(]"), real("density", density, 0, 1, "(]")
    retrain, at_random = switch("retrain", retrain), switch("at_random", at_random)

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        teacher = rng.standard_normal(n) * (np.arange(n) < _share("density", density, n))
        teacher, X = rng.permutation(teacher), rng.standard_normal((p, n))
        w = _train(rule, X, teacher, rng)
        inputs = (rng.permutation(n) if at_random else np.argsort(-np.abs(w)))[: _share("kept", kept, n)]
        pruned = np.zeros(n)
        try:
            pruned[inputs] = _train(rule, X[:, inputs], teacher[inputs], rng, X @ teacher) if retrain else w[inputs]
        except NotSeparable as error:
            raise NotSeparable(f"after cutting to kept={kept:g}, {error}; keep more, or do not retrain") from None
        return angle(pruned, teacher) / np.pi if pruned.any() else 0.5

    return _run(rule, trial, run)


def generations(rule: Rule, generation: int, **run: Any) -> Estimate:
    """Each student teaches the next on fresh patterns; the last is compared with the first teacher."""
    count = whole("generation", generation, 1, _MAX_GENERATIONS)

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        w = first = rng.standard_normal(n)
        for _ in range(count):
            w = _train(rule, rng.standard_normal((p, n)), w, rng)
        return angle(w, first) / np.pi

    return _run(rule, trial, run)


def modest(rule: Rule, kappa: float, **run: Any) -> Estimate:
    """Of alpha n questions, the teacher answers those on which its unit-length field exceeds kappa in size."""
    kappa = real("kappa", kappa)

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        teacher, X = rng.standard_normal(n), rng.standard_normal((p, n))
        answered = np.abs(X @ teacher) >= kappa * np.linalg.norm(teacher)
        return angle(_train(rule, X[answered], teacher, rng), teacher) / np.pi

    return _run(rule, trial, run)


def biased(rule: Rule, bias: float, alignment: float, **run: Any) -> Estimate:
    """Every pattern is shifted by one vector, of length `bias`, whose cosine with the teacher is `alignment`.

    The errors are counted, so the student may have a threshold, or be any other machine.
    """
    bias, alignment = real("bias", bias, 0, 1e100), real("alignment", alignment, -1, 1)

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        whole("n", n, 2, MAX_INPUTS)
        teacher, across = np.linalg.qr(rng.standard_normal((n, 2)))[0].T
        shift = bias * (alignment * teacher + np.sqrt(1 - alignment**2) * across)
        X, questions = np.split(shift + rng.standard_normal((p + QUESTIONS, n)), [p])
        weights = teacher * np.sqrt(n)
        student = taught(rule, X, sgn(X @ weights), weights, rng)
        return float(np.mean(answers(student, questions) != sgn(questions @ teacher)))

    return _run(rule, trial, run)


def correlated(rule: Rule, eigenvalues: ArrayLike, **run: Any) -> Estimate:
    """Gaussian patterns whose covariance has these eigenvalues in equal numbers, along random directions."""
    spectrum = np.array([real("eigenvalues", x, 0, 1e100) for x in listed("eigenvalues", eigenvalues)])
    if not spectrum.any():
        raise ValueError("eigenvalues: at least one must be positive")

    def trial(n: int, p: int, rng: np.random.Generator) -> float:
        if n % len(spectrum):
            raise ValueError(f"n={n}: n must be a multiple of the number of eigenvalues, {len(spectrum)}")
        mixing = np.sqrt(np.resize(spectrum, n))[:, None] * np.linalg.qr(rng.standard_normal((n, n)))[0]
        teacher = rng.standard_normal(n)
        w = _train(rule, rng.standard_normal((p, n)) @ mixing, teacher, rng)
        return angle(mixing @ w, mixing @ teacher) / np.pi

    return _run(rule, trial, run)


def temperature(beta: float, **run: Any) -> Estimate:
    """A student from the sphere with the weight exp(-beta mistakes), drawn by Metropolis."""
    beta, model = real("beta", beta), Model(spherical=True)
    return generations(lambda X, y, rng: metropolis(model, X, y, rng, beta)[0], 1, **run)


def _share(name: str, share: float, n: int) -> int:
    if not (count := round(share * n)):
        raise ValueError(f"{name}={share:g} leaves none of n={n} weights")
    return count


def _train(
    rule: Rule, X: np.ndarray, teacher: np.ndarray, rng: np.random.Generator, field: np.ndarray | None = None
) -> np.ndarray:
    """The weights that a rule learns from the signs of the teacher's field. They must be the whole student."""
    student = taught(rule, X, sgn(X @ teacher if field is None else field), teacher, rng)
    if not is_perceptron(student) or student.threshold:
        name = name_of(rule)
        raise ValueError(f"the rule {name} does not return a perceptron without a threshold, which this scenario needs")
    return student.weights


def _run(rule: Rule, trial: _Trial, options: dict[str, Any]) -> Estimate:
    if not callable(rule):
        raise ValueError(f"the rule must be a function rule(X, y, rng), not {rule!r}")
    run = _DEFAULTS | options
    if wrong := run.keys() ^ {"n", "alpha", *_DEFAULTS}:
        fault = "unknown" if min(wrong) in run else "missing"
        raise ValueError(f"{min(wrong)} is {fault}: a scenario needs n and alpha, and takes {', '.join(_DEFAULTS)}")
    grid, samples = Grid.of(run["n"], run["alpha"]), whole("samples", run["samples"], 1, MAX_SAMPLES)
    n, alpha, count = max(grid.n), max(grid.alpha), grid.size * samples
    each = 32 * ((alpha + 1) * n + QUESTIONS) * n
    jobs = affordable_jobs(f"a run with n={n}, alpha={alpha:g}", run["jobs"], count, each=each, kept=32 * count)
    return Estimate.of(sweep(trial, grid.points, samples, run["seed"], jobs))
