"""How good students are: beside the teacher's weights, and on fresh patterns."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..teaching import angles
from ._definition import Definition, Lesson
from ._labels import TwoLabels

Counts = dict[str, float]
Answer = Callable[[np.ndarray], np.ndarray]  # to a student's own field
QUESTIONS = 8192
_EDGE = 5.5  # standard deviations, of a lattice of questions
_SAME = 1e-10  # the squared distance, beside the teacher's length, that is put down to a solver's tolerance


def scores(
    model: Definition, students: np.ndarray, answer: Answer, given: Lesson, rng: Generator, signs: bool = True
) -> Counts:
    """`signs` says that, where the teacher answers with the sign of its field, the students do."""
    teacher = given.teacher
    found = {
        "overlap": float(np.cos(_angles(students, teacher)).mean()),
        "mse": float(np.mean((students - teacher) ** 2)),
    }
    students, teacher = students * given.scales, teacher * given.scales
    if isinstance(model, TwoLabels):
        return found | _by_questions(model, students, answer, teacher, rng, signs)
    return found | _by_lattice(model, students, answer, teacher, rng)


def is_teacher(students: np.ndarray, teacher: np.ndarray) -> bool:
    return bool(np.mean((students - teacher) ** 2) <= _SAME * np.mean(teacher**2))


def training_error(model: Definition, students: np.ndarray, answer: Answer, given: Lesson) -> float:
    if model.real:
        return np.nan
    return float(np.mean(answer(given.fields(students)) != given.y)) if len(given.y) else 0.0


def _angles(students: np.ndarray, teacher: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # weights that are all zero have no direction
        return np.where(students.any(axis=1) & teacher.any(), angles(students, teacher), np.pi / 2)


def fresh_fields(students: np.ndarray, teacher: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both fields on fresh Gaussian patterns, of which only the part in the plane of the two vectors is drawn."""
    u, v = rng.standard_normal((2, len(students), QUESTIONS // len(students)))
    between, lengths = _angles(students, teacher)[:, None], np.sqrt(np.mean(students**2, axis=1, keepdims=True))
    return lengths * (np.cos(between) * u + np.sin(between) * v), np.sqrt(np.mean(teacher**2)) * u


def _by_questions(
    model: TwoLabels, students: np.ndarray, answer: Answer, teacher: np.ndarray, rng: Generator, signs: bool
) -> Counts:
    by_angle = signs and model.answers_sign and students.any(axis=1).all()
    epsilon = test_error = float(_angles(students, teacher).mean() / np.pi)
    if not (by_angle and model.noiseless):
        own, theirs = fresh_fields(students, teacher, rng)
        answers = answer(own)
        epsilon = epsilon if by_angle else float(np.mean(answers != model.answer(theirs)))
        test_error = float(model.miss(answers, theirs).mean())
    return {"epsilon": epsilon, "test_error": test_error}


def _by_lattice(model: Definition, students: np.ndarray, answer: Answer, teacher: np.ndarray, rng: Generator) -> Counts:
    """The questions form a lattice in the plane of the two vectors. A random shift leaves it with no bias."""
    side = int(np.sqrt(QUESTIONS / len(students)))
    u, v = (np.arange(side) + rng.random((2, len(students), 1)) - side / 2) * (2 * _EDGE / side)
    u, v, between = u[:, :, None], v[:, None], _angles(students, teacher)[:, None, None]
    weights = np.exp(-(u**2 + v**2) / 2)
    answers = answer(np.sqrt(np.mean(students**2, axis=1))[:, None, None] * u)
    theirs = np.sqrt(np.mean(teacher**2)) * (np.cos(between) * u + np.sin(between) * v)
    epsilon = np.nan if model.real else np.average(answers != model.answer(theirs), weights=weights)
    return {"epsilon": float(epsilon), "test_error": float(np.average(model.miss(answers, theirs), weights=weights))}
