"""One trial of each ensemble: a teacher, real examples, the students that they give, and what is counted."""

import contextlib
import functools

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from ..teaching import draw_weights
from ._convex import NoMinimum, Objective
from ._definition import Definition, Lesson
from ._gaussian_posterior import GaussianPosterior
from ._labels import FiniteLabels, ManyLabels, TwoLabels
from ._message_passing import Beliefs, Hint, first_gain, fixed_point, slope_of
from ._metropolis import DOUBLINGS, annealed, at_temperature, costs_of, tempered
from ._mixing import NoStudent, SeparableByChance
from ._posterior import students_of
from ._profile import values
from ._real_labels import RealLabels
from ._scores import Counts, fresh_fields, is_teacher, scores, training_error

_DRAWS = 16
_STRATA = 4
_WEAK_HINT, _STRONG_HINT = 0.3, 1e8
_ATTEMPTS = 8  # training sets, until one has a student


def posterior(model: Definition, n: int, p: int, rng: Generator, *, vote: bool) -> Counts:
    """Message passing, and then either students drawn from its beliefs or their majority vote."""
    given = model.lesson(n, p, rng)
    return _from_beliefs(model, _uninformed(model, given, rng), given, rng, vote)


def gaussian(model: Definition, n: int, p: int, rng: Generator, *, vote: bool) -> Counts:
    """As `posterior`, where that is Gaussian and so needs no message passing."""
    given = model.lesson(n, p, rng)
    return _from_beliefs(model, GaussianPosterior(model, given.X, given.y), given, rng, vote)


def coexistence(model: Definition, n: int, p: int, rng: Generator) -> Counts:
    """The poor branch, and by how much the branch that holds the teacher outweighs it."""
    teacher, X, y, _ = given = model.lesson(n, p, rng)
    poor = _uninformed(model, given, rng)
    if model.discrete and len(model.cuts):  # that branch is the teacher alone
        slope = float(model.log_likelihood(y, given.fields(teacher)).mean())
        potential, spread = slope * p / n - model.surprise(teacher), 0.0
    else:
        start, hint = (None, Hint(teacher, _STRONG_HINT)) if model.real else (teacher, None)
        good = fixed_point(model, X, y, rng, start, hint)
        slope, potential, spread = slope_of(good), good.potential, good.variance.mean()
    merged = poor.certain or poor.variance.mean() < 1.2 * spread
    lead = {"lead": potential - poor.potential, "lead_slope": slope - slope_of(poor), "merged": float(merged)}
    return _from_beliefs(model, poor, given, rng, vote=False) | lead


def informed(model: Definition, n: int, p: int, rng: Generator) -> Counts:
    """Message passing from very near the teacher. `stays` says that it has come nearer still."""
    given = model.lesson(n, p, rng)
    hint = Hint(given.teacher, _STRONG_HINT)
    beliefs = fixed_point(model, given.X, given.y, rng, hint=hint)
    stays = np.mean((beliefs.mean - given.teacher) ** 2) < model.power / _STRONG_HINT
    return _from_beliefs(model, beliefs, given, rng, vote=False) | {"stays": float(stays)}


def growth(model: Definition, n: int, p: int, rng: Generator) -> Counts:
    """The `gain` of a faint overlap in one step of message passing, which is one at the onset of learning."""
    return {"gain": first_gain(model, model.lesson(n, p, rng))}


def sampled(
    model: Definition,
    n: int,
    p: int,
    rng: Generator,
    *,
    student: Definition,
    potential: bool = False,
    doublings: int = DOUBLINGS,
) -> Counts:
    """Students from the posterior of the model `student`. A training set that has none is `replaced`."""
    replaced = 0.0
    for _ in range(_ATTEMPTS):
        given = model.lesson(n, p, rng)
        with contextlib.suppress(NoStudent):
            students, exact = students_of(student, given.X, given.y, rng, _DRAWS, doublings)
            break
        replaced = 1.0
    else:
        raise SeparableByChance(f"at n={n}, p={p} hardly a training set has a student that fits it; try larger n")
    if student.mirrored or (model.mirrored and not student.monotone):
        students = _facing(students, given.teacher)
    answer = student.answer if model.real == student.real else functools.partial(_nearest, model, student)
    found = scores(model, students, answer, given, rng, student.answers_sign)
    found |= {"nu": training_error(model, students, answer, given), "replaced": replaced}
    if potential:
        found["potential"] = _integrated(student, given, rng, doublings) if exact is None else exact
        energy = -student.log_likelihood(given.y, given.fields(students)).mean(axis=0).sum() / n
        found["entropy"] = found["potential"] + (0 if student.noiseless else energy) + student.surprise(students)
    return found


def sampled_vote(model: Definition, n: int, p: int, rng: Generator, *, doublings: int = DOUBLINGS) -> Counts:
    """The posterior mean, from single students. The teacher is itself a draw, so they are twice as far from it."""
    found = sampled(model, n, p, rng, student=model, doublings=doublings)
    halved = {"mse": found["mse"] / 2, "overlap": float(np.sqrt(max(found["overlap"], 0)))}
    if isinstance(model, RealLabels):
        halved["test_error"] = (found["test_error"] + model.variance) / 2
    return halved


def thermal(model: FiniteLabels, n: int, p: int, rng: Generator, *, beta: float, potential: bool = False) -> Counts:
    """Metropolis. The slope of the potential in beta is minus the mistakes, which gives it by quadrature."""
    teacher, X, y, _ = given = model.lesson(n, p, rng)
    nu = functools.partial(training_error, model, answer=model.answer, given=given)
    students = at_temperature(model, X, y, rng, beta, _DRAWS)
    found = scores(model, _facing(students, teacher) if model.mirrored else students, model.answer, given, rng)
    found["nu"] = nu(students)
    if potential:
        nodes, weights = _stratified(beta, rng)
        mistakes = [nu(at_temperature(model, X, y, rng, x, _DRAWS)) for x in nodes]
        found["potential"] = -p / n * float(weights @ mistakes)
        found["entropy"] = found["potential"] + p / n * beta * found["nu"] + model.surprise(students)
    return found


def averaged(model: TwoLabels, n: int, p: int, rng: Generator, *, potential: bool = False) -> Counts:
    """The annealed ensemble. One more example multiplies its total weight by the mean chance of a fresh label."""
    teacher = draw_weights(model.teacher, rng, n)

    def fresh(students: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For fresh examples, the students' likelihoods and their mistakes."""
        own, theirs = fresh_fields(students, teacher, rng)
        y = model.label(theirs, rng)
        return model.likelihood(y, own), model.answer(own) != y

    students = annealed(model, teacher, p, rng, _DRAWS)
    weight, wrong = fresh(students)
    alone = Lesson(teacher, np.empty((0, n)), np.empty(0))
    found = scores(model, _facing(students, teacher) if model.mirrored else students, model.answer, alone, rng)
    found["nu"] = float(np.sum(weight * wrong) / weight.sum())
    if potential:
        nodes, weights = _stratified(p / n, rng)
        earlier = np.maximum(n * nodes + rng.random(_STRATA) - 0.5, 0).astype(int)  # rounded without bias
        slopes = [np.log(fresh(annealed(model, teacher, int(k), rng, _DRAWS))[0].mean()) for k in earlier]
        found["potential"] = float(weights @ slopes)
        energy = -xlogy(weight, weight).sum() / weight.sum()
        found["entropy"] = found["potential"] + p / n * energy + model.surprise(students)
    return found


def minimiser(model: Definition, n: int, p: int, rng: Generator, *, objective: Objective) -> Counts:
    """It answers with its field itself if the labels are real, and else with the label nearest to that."""
    teacher, X, y, _ = given = model.lesson(n, p, rng)
    try:
        w = objective.solve(X, y) if p else np.zeros(n)
    except NoMinimum:
        fault = f"at n={n}, p={p} a training set is separable by chance, and has no minimum"
        raise SeparableByChance(f"{fault}; try larger n") from None
    certain = model.pins and is_teacher(w, teacher)
    A, offset = objective.arguments(X, y)
    found = {"train_loss": float(values(objective.loss, offset + A @ w).sum()) / max(p, 1), "certain": float(certain)}
    found["mse"] = 0.0 if certain else float(np.mean((w - teacher) ** 2))
    answer = model.nearest if isinstance(model, FiniteLabels) else np.positive
    guesses = not p and isinstance(model, TwoLabels)
    students = (teacher if certain else rng.standard_normal(n) if guesses else w)[None]
    return scores(model, students, answer, given, rng) | {"nu": training_error(model, students, answer, given)} | found


def _nearest(model: Definition, student: Definition, z: np.ndarray) -> np.ndarray:
    """The answer of a student who takes discrete labels for real ones, or the reverse."""
    return model.nearest(student.answer(z)) if isinstance(model, FiniteLabels) else student.answer(z)


def _uninformed(model: Definition, given: Lesson, rng: Generator) -> Beliefs:
    """Where zero overlap is a solution, a weak hint spares the many steps that it takes to grow out of the noise."""
    hint = Hint(given.teacher, _WEAK_HINT) if model.mirrored and not isinstance(model, TwoLabels) else None
    return fixed_point(model, given.X, given.y, rng, hint=hint if len(given.y) else None)


def _from_beliefs(
    model: Definition, beliefs: Beliefs | GaussianPosterior, given: Lesson, rng: Generator, vote: bool
) -> Counts:
    teacher, y = given.teacher, given.y
    n, spread = len(teacher), float(np.mean(beliefs.variance * given.scales**2))
    side = -1 if model.mirrored and beliefs.mean @ teacher < 0 else 1
    students, answer, distance = beliefs.draw(rng, _DRAWS), model.answer, {}
    if vote:
        students = beliefs.mean[None] * (np.mean(beliefs.mean**2) > 1e-3 * spread or not model.mirrored)
        distance = {"mse": float(np.mean((side * beliefs.mean - teacher) ** 2))}
    if model.pins and beliefs.certain and is_teacher(side * students, teacher):
        students, distance = side * teacher[None], {}
    elif vote and spread and not model.answers_sign:
        answer = functools.partial(model.vote, spread)
    elif vote and not students.any():  # a tied vote is a guess
        students = beliefs.draw(rng)
    # The teacher is itself a draw from the posterior, so its energy is the posterior's.
    energy = model.surprise(teacher) - model.log_likelihood(y, given.fields(teacher)).sum() / n
    found = scores(model, side * students, answer, given, rng) | distance
    if vote and spread and isinstance(model, ManyLabels) and len(model.labels) > 2:  # of two, the vote decides
        best = functools.partial(model.best, spread)
        found["test_error"] = scores(model, side * students, best, given, rng)["test_error"]
    return found | {
        # Independent marginals do not fit the examples as a joint draw does; the teacher is such a draw.
        "nu": training_error(model, students if vote else teacher[None], answer, given),
        "potential": beliefs.potential,
        "entropy": beliefs.potential + energy,
        "certain": float(beliefs.certain),
        "unconverged": float(isinstance(beliefs, Beliefs) and not beliefs.converged),
    }


def _integrated(model: Definition, given: Lesson, rng: Generator, doublings: int) -> float:
    """The potential. With the likelihood raised to the power beta, its slope in beta is the mean log likelihood."""
    n, p = len(given.teacher), len(given.y)

    def cost(beta: float) -> float:
        students = tempered(model, given.X, given.y, rng, beta, _DRAWS, doublings)
        return float(costs_of(model, given.y, given.fields(students)).mean(axis=0).sum()) / n

    # The cost has fallen markedly once beta times the cost of one example, under the prior, is near one.
    least = np.log(2 * np.pi * model.variance) / 2 if isinstance(model, RealLabels) and model.variance else 0
    scale = max(2 * (cost(0) * n / max(p, 1) - least), 1)
    nodes, weights = _stratified(scale, rng)
    return -float(weights @ [cost(x / scale) for x in nodes]) / scale


def _facing(students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    """Of a chain and its equally likely mirror image, the one on the teacher's side, judged by its first states."""
    return students[4:] * (-1 if students[0] @ teacher < 0 else 1)


def _stratified(end: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights from 0 to `end`, evenly in ln(1 + x), for an integrand that falls off as a power.

    They are random, so that what a few nodes miss shows in the error bars and not as a bias. Mirrored pairs
    cancel the noise of a steady slope.
    """
    shift = np.resize([u := rng.random(), 1 - u], _STRATA)
    logs = (np.arange(_STRATA) + shift) * np.log1p(end) / _STRATA
    return np.expm1(logs), np.exp(logs) * np.log1p(end) / _STRATA
