"""One trial of each ensemble: a teacher, real examples, the students that they give, and what is counted."""

import functools
from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from ..teaching.student import angle
from ..teaching.teacher import sgn
from ._convex import NoMinimum, minimise
from ._message_passing import Beliefs, message_passing
from ._metropolis import annealed, metropolis
from ._mixing import CannotMix
from ._model import Model
from ._profile import Function

Counts = dict[str, float]
Answer = Callable[[np.ndarray], np.ndarray]
QUESTIONS = 8192
_DRAWS = 16
_STRATA = 4


def posterior(model: Model, n: int, p: int, rng: np.random.Generator, *, vote: bool) -> Counts:
    """Message passing, and then either students drawn from its beliefs or their majority vote."""
    teacher, X, y = _lesson(model, n, p, rng)
    beliefs = message_passing(model, X, y, rng)
    return _from_beliefs(model, beliefs, teacher, X, y, rng, vote)


def coexistence(model: Model, n: int, p: int, rng: np.random.Generator) -> Counts:
    """The poor branch, and by how much the branch that holds the teacher outweighs it."""
    teacher, X, y = _lesson(model, n, p, rng)
    poor = message_passing(model, X, y, rng)
    if model._discrete and len(model._chance.cuts):  # that branch is the teacher alone
        slope = float(np.log(model._likelihood(y, X @ teacher / np.sqrt(n))).mean())
        potential, spread = slope * p / n - model._surprise(teacher), 0.0
    else:
        good = message_passing(model, X, y, rng, start=teacher)
        slope, potential, spread = good._slope, good.potential, good.variance.mean()
    merged = poor.certain or poor.variance.mean() < 1.2 * spread
    lead = {"lead": potential - poor.potential, "lead_slope": slope - poor._slope, "merged": float(merged)}
    return _from_beliefs(model, poor, teacher, X, y, rng, vote=False) | lead


def thermal(model: Model, n: int, p: int, rng: np.random.Generator, *, beta: float, potential: bool = False) -> Counts:
    """Metropolis. The slope of the potential in beta is minus the mistakes, which gives it by quadrature."""
    teacher, X, y = _lesson(model, n, p, rng)

    def nu(students: np.ndarray) -> float:
        return _training_error(students, model._answer, X, y)

    students = metropolis(model, X, y, rng, beta, _DRAWS)
    found = _scores(model, _facing(model, students, teacher), model._answer, teacher, rng) | {"nu": nu(students)}
    if potential:
        nodes, weights = _stratified(beta, rng)
        mistakes = [nu(metropolis(model, X, y, rng, x, _DRAWS)) for x in nodes]
        found["potential"] = -p / n * float(weights @ mistakes)
        found["entropy"] = found["potential"] + p / n * beta * found["nu"] + model._surprise(students)
    return found


def averaged(model: Model, n: int, p: int, rng: np.random.Generator, *, potential: bool = False) -> Counts:
    """The annealed ensemble. One more example multiplies its total weight by the mean chance of a fresh label."""
    teacher = model.teacher._draw(rng, n)

    def fresh(students: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For fresh examples, the students' likelihoods and their mistakes."""
        own, theirs = _fields(students, teacher, rng)
        y = sgn(model._chance(theirs) - rng.random(theirs.shape))
        return model._likelihood(y, own), model._answer(own) != y

    students = annealed(model, teacher, p, rng, _DRAWS)
    weight, wrong = fresh(students)
    found = _scores(model, _facing(model, students, teacher), model._answer, teacher, rng)
    found["nu"] = float(np.sum(weight * wrong) / weight.sum())
    if potential:
        nodes, weights = _stratified(p / n, rng)
        earlier = np.maximum(n * nodes + rng.random(_STRATA) - 0.5, 0).astype(int)  # rounded without bias
        slopes = [np.log(fresh(annealed(model, teacher, int(k), rng, _DRAWS))[0].mean()) for k in earlier]
        found["potential"] = float(weights @ slopes)
        energy = -xlogy(weight, weight).sum() / weight.sum()
        found["entropy"] = found["potential"] + p / n * energy + model._surprise(students)
    return found


def minimiser(
    model: Model, n: int, p: int, rng: np.random.Generator, *, loss: Function, slope: Function, ridge: float
) -> Counts:
    teacher, X, y = _lesson(model, n, p, rng)
    try:
        students = (minimise(X, y, loss, slope, ridge) if p else rng.standard_normal(n))[None]
    except NoMinimum:
        raise CannotMix(
            f"at n={n}, p={p} a training set is separable by chance, and has no minimum; try larger n"
        ) from None
    return _scores(model, students, sgn, teacher, rng) | {"nu": _training_error(students, sgn, X, y)}


def _lesson(model: Model, n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    teacher = model.teacher
    weights, X = teacher._draw(rng, n), rng.standard_normal((p, n))
    return weights, X, teacher._labels(X @ weights / np.sqrt(n), rng)


def _from_beliefs(
    model: Model,
    beliefs: Beliefs,
    teacher: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
    vote: bool,
) -> Counts:
    n, spread = len(teacher), beliefs.variance.mean()
    students, answer = beliefs.draw(rng, _DRAWS), model._answer
    if vote:
        students = beliefs.mean[None] * (np.mean(beliefs.mean**2) > 1e-3 * spread or not model._mirrored)
    if vote and spread and not model._answers_sign:
        answer = functools.partial(_majority, model, spread)
    elif vote and not students.any():  # a tied vote is a guess
        students = beliefs.draw(rng)
    side = -1 if model._mirrored and beliefs.mean @ teacher < 0 else 1
    # The teacher is itself a draw from the posterior, so its energy is the posterior's.
    energy = model._surprise(teacher) - np.log(model._likelihood(y, X @ teacher / np.sqrt(n))).sum() / n
    return _scores(model, side * students, answer, teacher, rng) | {
        "nu": _training_error(students, answer, X, y) if vote else _posterior_nu(model, teacher, X, y),
        "potential": beliefs.potential,
        "entropy": beliefs.potential + energy,
        "certain": float(beliefs.certain),
        "unconverged": float(not beliefs.converged),
    }


def _posterior_nu(model: Model, teacher: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    """Independent marginals do not fit the examples as a joint draw does; the teacher is such a draw."""
    return _training_error(teacher[None], model._answer, X, y)


def _majority(model: Model, spread: float, z: np.ndarray) -> np.ndarray:
    return sgn(model._decision.blurred(z, spread)[0] - 0.5)


def _facing(model: Model, students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    """Of a chain and its equally likely mirror image, the one on the teacher's side, judged by its first states."""
    return students[4:] * (-1 if students[0] @ teacher < 0 else 1) if model._mirrored else students


def _training_error(students: np.ndarray, answer: Answer, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(answer(students @ X.T / np.sqrt(X.shape[1])) != y)) if len(y) else 0.0


def _angles(students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    return np.array([angle(w, teacher) if w.any() else np.pi / 2 for w in students])


def _fields(students: np.ndarray, teacher: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both fields on fresh Gaussian patterns, of which only the part in the plane of the two vectors is drawn."""
    u, v = rng.standard_normal((2, len(students), QUESTIONS // len(students)))
    between, lengths = _angles(students, teacher)[:, None], np.sqrt(np.mean(students**2, axis=1, keepdims=True))
    return lengths * (np.cos(between) * u + np.sin(between) * v), np.sqrt(np.mean(teacher**2)) * u


def _scores(
    model: Model, students: np.ndarray, answer: Answer, teacher: np.ndarray, rng: np.random.Generator
) -> Counts:
    between = _angles(students, teacher)
    overlap = float(np.cos(between).mean())
    by_angle = model._answers_sign and students.any(axis=1).all()
    epsilon = float(between.mean() / np.pi)
    if by_angle and model._noiseless:
        return {"epsilon": epsilon, "overlap": overlap, "test_error": epsilon}
    own, theirs = _fields(students, teacher, rng)
    answers = answer(own)
    return {
        "epsilon": epsilon if by_angle else float(np.mean(answers != model._answer(theirs))),
        "overlap": overlap,
        "test_error": 1 - float(model._likelihood(answers, theirs).mean()),
    }


def _stratified(end: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights from 0 to `end`, evenly in ln(1 + x), for an integrand that falls off as a power.

    They are random, so that what a few nodes miss shows in the error bars and not as a bias. Mirrored pairs
    cancel the noise of a steady slope.
    """
    shift = np.resize([u := rng.random(), 1 - u], _STRATA)
    logs = (np.arange(_STRATA) + shift) * np.log1p(end) / _STRATA
    return np.expm1(logs), np.exp(logs) * np.log1p(end) / _STRATA
