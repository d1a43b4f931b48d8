"""What a rule returns, and how it is scored against the teacher."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _patterns
from ._teacher import Teacher, sgn

QUESTIONS = 1000  # fresh patterns for one student, where no exact formula gives its error


class Student:
    """A perceptron. Other machines, such as a committee, subclass it and answer in their own way."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.weights, dtype=dtype)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The labels of the rows of X."""
        return sgn(X @ self.weights)

    def overlap(self, teacher: np.ndarray) -> float:
        """The cosine of the angle to the teacher."""
        return float(np.cos(angle(self.weights, teacher)))

    def _exact_epsilon(self, teacher: np.ndarray) -> float | None:
        """The disagreement with a sign teacher on isotropic patterns, if geometry gives it."""
        return angle(self.weights, teacher) / np.pi if type(self).predict is Student.predict else None


def angle(u: np.ndarray, v: np.ndarray) -> float:
    """By Kahan's formula, which keeps its digits at small angles."""
    u, v = u / np.abs(u).max(), v / np.abs(v).max()
    u, v = u / np.linalg.norm(u), v / np.linalg.norm(v)
    return float(2 * np.arctan2(np.linalg.norm(u - v), np.linalg.norm(u + v)))


def name_of(rule: Callable[..., Any]) -> str:
    return str(getattr(rule, "__name__", None) or getattr(getattr(rule, "func", None), "__name__", rule))


def checked(answer: Any, rule: Callable[..., Any], n: int) -> Student:
    """A rule's answer as a student, or an error that names the rule."""
    if isinstance(answer, Student):
        return answer
    try:
        w = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        w = np.empty(())
    if w.shape != (n,):
        fault = f"shape {w.shape}" if w.ndim else f"a {type(answer).__name__}"
    elif not np.isfinite(w).all():
        fault = "NaN or infinite weights"
    elif not w.any():
        fault = "only zeros"
    else:
        return Student(w)
    raise ValueError(f"the rule {name_of(rule)} returned {fault}; it must return {n} finite weights, not all zero")


def errors(
    student: Student,
    teacher: Teacher,
    weights: np.ndarray,
    patterns: _patterns.Patterns,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The chance of disagreeing with the teacher's likelier label, and with a fresh noisy one."""
    if teacher.probability is None and patterns in (_patterns.gaussian, _patterns.spherical):
        exact = student._exact_epsilon(weights)
        if exact is not None:
            return exact, exact
    X = patterns(rng, QUESTIONS, len(weights))
    chance, says_yes = teacher._chance(X @ weights / np.sqrt(len(weights))), student.predict(X) > 0
    return float(np.mean(says_yes != (chance > 0.5))), float(np.mean(np.where(says_yes, 1 - chance, chance)))
