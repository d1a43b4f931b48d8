"""One trial of each ensemble: a teacher, real examples, the students that they give, and what is counted."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from ..teaching import Lesson, angle, draw_weights, gaussian, lesson, sgn
from ._convex import NoMinimum, minimise
from ._message_passing import Beliefs, fixed_point, slope_of
from ._metropolis import annealed, at_temperature
from ._mixing import SeparableByChance
from ._model import Definition
from ._profile import Function

Counts = dict[str, float]
Answer = Callable[[np.ndarray], np.ndarray]
QUESTIONS = 8192
_DRAWS = 16
_STRATA = 4


def posterior(model: Definition, n: int, p: int, rng: Generator, *, vote: bool) -> Counts:
    """Message passing, and then either students drawn from its beliefs or their majority vote."""
    teacher, X, y = lesson(model.teacher, gaussian, n, p, rng)
    return _from_beliefs(model, fixed_point(model, X, y, rng), (teacher, X, y), rng, vote)


def coexistence(model: Definition, n: int, p: int, rng: Generator) -> Counts:
    """The poor branch, and by how much the branch that holds the teacher outweighs it."""
    teacher, X, y = lesson(model.teacher, gaussian, n, p, rng)
    poor = fixed_point(model, X, y, rng)
    if model.discrete and len(model.chance.cuts):  # that branch is the teacher alone
        slope = float(np.log(model.likelihood(y, X @ teacher / np.sqrt(n))).mean())
        potential, spread = slope * p / n - model.surprise(teacher), 0.0
    else:
        good = fixed_point(model, X, y, rng, start=teacher)
        slope, potential, spread = slope_of(good), good.potential, good.variance.mean()
    merged = poor.certain or poor.variance.mean() < 1.2 * spread
    lead = {"lead": potential - poor.potential, "lead_slope": slope - slope_of(poor), "merged": float(merged)}
    return _from_beliefs(model, poor, (teacher, X, y), rng, vote=False) | lead


def thermal(model: Definition, n: int, p: int, rng: Generator, *, beta: float, potential: bool = False) -> Counts:
    """Metropolis. The slope of the potential in beta is minus the mistakes, which gives it by quadrature."""
    teacher, X, y = lesson(model.teacher, gaussian, n, p, rng)
    nu = functools.partial(_training_error, answer=model.answer, X=X, y=y)
    students = at_temperature(model, X, y, rng, beta, _DRAWS)
    found = _scores(model, _facing(model, students, teacher), model.answer, teacher, rng) | {"nu": nu(students)}
    if potential:
        nodes, weights = _stratified(beta, rng)
        mistakes = [nu(at_temperature(model, X, y, rng, x, _DRAWS)) for x in nodes]
        found["potential"] = -p / n * float(weights @ mistakes)
        found["entropy"] = found["potential"] + p / n * beta * found["nu"] + model.surprise(students)
    return found


def averaged(model: Definition, n: int, p: int, rng: Generator, *, potential: bool = False) -> Counts:
    """The annealed ensemble. One more example multiplies its total weight by the mean chance of a fresh label."""
    teacher = draw_weights(model.teacher, rng, n)

    def fresh(students: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For fresh examples, the students' likelihoods and their mistakes."""
        own, theirs = _fields(students, teacher, rng)
        y = sgn(model.chance(theirs) - rng.random(theirs.shape))
        return model.likelihood(y, own), model.answer(own) != y

    students = annealed(model, teacher, p, rng, _DRAWS)
    weight, wrong = fresh(students)
    found = _scores(model, _facing(model, students, teacher), model.answer, teacher, rng)
    found["nu"] = float(np.sum(weight * wrong) / weight.sum())
    if potential:
        nodes, weights = _stratified(p / n, rng)
        earlier = np.maximum(n * nodes + rng.random(_STRATA) - 0.5, 0).astype(int)  # rounded without bias
        slopes = [np.log(fresh(annealed(model, teacher, int(k), rng, _DRAWS))[0].mean()) for k in earlier]
        found["potential"] = float(weights @ slopes)
        energy = -xlogy(weight, weight).sum() / weight.sum()
        found["entropy"] = found["potential"] + p / n * energy + model.surprise(students)
    return found


def minimiser(
    model: Definition, n: int, p: int, rng: Generator, *, loss: Function, slope: Function, ridge: float
) -> Counts:
    teacher, X, y = lesson(model.teacher, gaussian, n, p, rng)
    try:
        students = (minimise(X, y, loss, slope, ridge) if p else rng.standard_normal(n))[None]
    except NoMinimum:
        fault = f"at n={n}, p={p} a training set is separable by chance, and has no minimum"
        raise SeparableByChance(f"{fault}; try larger n") from None
    return _scores(model, students, sgn, teacher, rng) | {"nu": _training_error(students, sgn, X, y)}


def _from_beliefs(model: Definition, beliefs: Beliefs, given: Lesson, rng: Generator, vote: bool) -> Counts:
    teacher, X, y = given
    n, spread = len(teacher), beliefs.variance.mean()
    students, answer = beliefs.draw(rng, _DRAWS), model.answer
    if vote:
        students = beliefs.mean[None] * (np.mean(beliefs.mean**2) > 1e-3 * spread or not model.mirrored)
    if vote and spread and not model.answers_sign:
        answer = functools.partial(_majority, model, spread)
    elif vote and not students.any():  # a tied vote is a guess
        students = beliefs.draw(rng)
    side = -1 if model.mirrored and beliefs.mean @ teacher < 0 else 1
    # The teacher is itself a draw from the posterior, so its energy is the posterior's.
    energy = model.surprise(teacher) - np.log(model.likelihood(y, X @ teacher / np.sqrt(n))).sum() / n
    return _scores(model, side * students, answer, teacher, rng) | {
        # Independent marginals do not fit the examples as a joint draw does; the teacher is such a draw.
        "nu": _training_error(students if vote else teacher[None], answer, X, y),
        "potential": beliefs.potential,
        "entropy": beliefs.potential + energy,
        "certain": float(beliefs.certain),
        "unconverged": float(not beliefs.converged),
    }


def _majority(model: Definition, spread: float, z: np.ndarray) -> np.ndarray:
    return sgn(model.decision.blurred(z, spread)[0] - 0.5)


def _facing(model: Definition, students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    """Of a chain and its equally likely mirror image, the one on the teacher's side, judged by its first states."""
    return students[4:] * (-1 if students[0] @ teacher < 0 else 1) if model.mirrored else students


def _training_error(students: np.ndarray, answer: Answer, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(answer(students @ X.T / np.sqrt(X.shape[1])) != y)) if len(y) else 0.0


def _angles(students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    return np.array([angle(w, teacher) if w.any() else np.pi / 2 for w in students])


def _fields(students: np.ndarray, teacher: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both fields on fresh Gaussian patterns, of which only the part in the plane of the two vectors is drawn."""
    u, v = rng.standard_normal((2, len(students), QUESTIONS // len(students)))
    between, lengths = _angles(students, teacher)[:, None], np.sqrt(np.mean(students**2, axis=1, keepdims=True))
    return lengths * (np.cos(between) * u + np.sin(between) * v), np.sqrt(np.mean(teacher**2)) * u


def _scores(model: Definition, students: np.ndarray, answer: Answer, teacher: np.ndarray, rng: Generator) -> Counts:
    between = _angles(students, teacher)
    overlap = float(np.cos(between).mean())
    by_angle = model.answers_sign and students.any(axis=1).all()
    epsilon = test_error = float(between.mean() / np.pi)
    if not (by_angle and model.noiseless):
        own, theirs = _fields(students, teacher, rng)
        answers = answer(own)
        epsilon = epsilon if by_angle else float(np.mean(answers != model.answer(theirs)))
        test_error = 1 - float(model.likelihood(answers, theirs).mean())
    return {"epsilon": epsilon, "overlap": overlap, "test_error": test_error}


def _stratified(end: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights from 0 to `end`, evenly in ln(1 + x), for an integrand that falls off as a power.

    They are random, so that what a few nodes miss shows in the error bars and not as a bias. Mirrored pairs
    cancel the noise of a steady slope.
    """
    shift = np.resize([u := rng.random(), 1 - u], _STRATA)
    logs = (np.arange(_STRATA) + shift) * np.log1p(end) / _STRATA
    return np.expm1(logs), np.exp(logs) * np.log1p(end) / _STRATA
