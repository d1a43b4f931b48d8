"""What a rule returns, and how it is scored against the teacher."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import ndtr, owens_t

from .patterns import Patterns, binary, drawn, every_binary, gaussian, spherical
from .teacher import Teacher, chance_of_yes, sgn

Rule = Callable[..., object]  # rule(X, y, rng) gives weights or a `Student`
R = TypeVar("R", bound=Rule)
_ADVERSARIES: list[Rule] = []
QUESTIONS = 1000  # fresh patterns for one student, where no exact formula gives its error
ALWAYS_ENUMERATED = 10  # inputs +-1, up to which all patterns are hardly more than that


class Student:
    """A perceptron, which answers +1 where w.x / sqrt(n) exceeds its threshold, and else -1.

    Other machines, such as a committee, subclass it and `predict` in their own way.
    """

    threshold = 0.0

    def __init__(self, weights: ArrayLike, threshold: float = 0.0) -> None:
        self.weights: np.ndarray = np.asarray(weights, dtype=float)
        self.threshold = threshold

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.weights, dtype=dtype)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The labels of the rows of X."""
        return sgn(X @ self.weights - self.threshold * np.sqrt(len(self.weights)))

    def overlap(self, teacher: np.ndarray) -> float:
        """The cosine of the angle to the teacher."""
        return float(np.cos(angle(self.weights, teacher)))


class ScoredByOverlap(Student):
    """It stands for a perceptron that it only approximates. That one's error follows from its `overlap`."""


def is_perceptron(student: Student) -> bool:
    return type(student).predict is Student.predict


def by_geometry(student: Student, teacher: Student, patterns: Patterns) -> float | None:
    """The chance that a student and a perceptron disagree, where a formula gives it."""
    if not (student.threshold or teacher.threshold):
        if patterns not in (gaussian, spherical):
            return None
        if isinstance(student, ScoredByOverlap):
            return float(np.arccos(student.overlap(teacher.weights)) / np.pi)
        return angle(student.weights, teacher.weights) / np.pi if is_perceptron(student) else None
    if patterns is not gaussian or not is_perceptron(student):
        return None
    h, k = (x.threshold / _root_mean_square(x.weights) + 0.0 for x in (student, teacher))  # no negative zero
    between = angle(student.weights, teacher.weights)
    if between <= np.pi / 2:
        return _owen(h, k, between)
    return 1 - _owen(0.0 - h, k, angle(-student.weights, teacher.weights))


def _owen(h: float, k: float, between: float) -> float:
    """The chance that just one of two standard normal fields at an acute angle exceeds its threshold."""
    if between == 0:
        return float(abs(ndtr(h) - ndtr(k)))
    with np.errstate(divide="ignore", over="ignore"):
        wedges = (owens_t(u, ((v - u) / u / np.sin(between) + np.tan(between / 2))) for u, v in ((h, k), (k, h)))
        return float(np.clip(2 * sum(wedges) + (min(h, k) < 0 <= max(h, k)), 0, 1))


def _root_mean_square(w: np.ndarray) -> np.float64:
    largest = np.abs(w).max()
    return np.float64(largest * np.sqrt(np.mean((w / largest) ** 2)))


def angle(u: np.ndarray, v: np.ndarray) -> float:
    return float(angles(u, v))


def angles(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Between vectors along the last axis, by Kahan's formula, which keeps its digits at small angles."""
    u, v = u / np.abs(u).max(axis=-1, keepdims=True), v / np.abs(v).max(axis=-1, keepdims=True)
    u, v = u / _length(u)[..., None], v / _length(v)[..., None]
    return 2 * np.arctan2(_length(u - v), _length(u + v))


def _length(w: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(w, w))


def name_of(rule: Rule) -> str:
    inner = getattr(rule, "func", rule)
    return str(getattr(rule, "__name__", None) or getattr(inner, "__name__", type(inner).__name__))


def adversary(rule: R) -> R:
    """Marks a rule that is shown the teacher's weights, as its keyword `teacher`."""
    _ADVERSARIES.append(rule)
    return rule


def sees_teacher(rule: Rule) -> bool:
    """Whether a rule, perhaps wrapped or with its options fixed, is an adversary."""
    return any(inspect.unwrap(getattr(rule, "func", rule)) is known for known in _ADVERSARIES)


def checked(answer: Any, rule: Rule, n: int) -> Student:
    """A rule's answer as a student, or an error that names the rule."""
    if isinstance(answer, Student) and not is_perceptron(answer):
        return answer
    try:
        w = np.asarray(answer, dtype=complex if np.iscomplexobj(answer) else float)
    except (TypeError, ValueError):
        w = np.empty(())
    if w.shape != (n,):
        fault = f"shape {w.shape}" if w.ndim else f"a {type(answer).__name__}"
    elif w.dtype != float:
        fault = "complex weights"
    elif not np.isfinite(w).all():
        fault = "NaN or infinite weights"
    elif not w.any():
        fault = "only zeros"
    elif not np.isfinite(getattr(answer, "threshold", 0)):
        fault = "a NaN or infinite threshold"
    else:
        return answer if isinstance(answer, Student) else Student(w)
    raise ValueError(f"the rule {name_of(rule)} returned {fault}; it must return {n} finite weights, not all zero")


def taught(rule: Rule, X: np.ndarray, y: np.ndarray, teacher: np.ndarray, rng: np.random.Generator) -> Student:
    """Only an adversary, such as the worst student, is shown the teacher. Copies keep the scoring honest."""
    told = {"teacher": teacher.copy()} if sees_teacher(rule) else {}
    return checked(rule(X.copy(), y.copy(), rng, **told), rule, X.shape[1])


def answers(student: Student, X: np.ndarray) -> np.ndarray:
    """`student.predict(X)`, or an error if a user's own machine gave anything but one label for each row."""
    labels = np.asarray(student.predict(X))
    if not is_perceptron(student) and (labels.shape != X.shape[:1] or not ((labels == 1) | (labels == -1)).all()):
        raise ValueError(f"{type(student).__name__}.predict(X) must give +1 or -1 for each row of X, in a flat array")
    return labels


def errors(
    student: Student, teacher: Teacher, weights: np.ndarray, patterns: Patterns, rng: np.random.Generator
) -> tuple[float, float]:
    """The chance of disagreeing with the teacher's likelier label, and with a fresh noisy one."""
    n = len(weights)
    if teacher.probability is None:
        exact = by_geometry(student, Student(weights, teacher.threshold), patterns)
        if exact is not None:
            return exact, exact
    few = patterns is binary and n <= ALWAYS_ENUMERATED
    X = next(every_binary(n)) if few else drawn(patterns, rng, QUESTIONS, n)
    chance, says_yes = chance_of_yes(teacher, X @ weights / np.sqrt(n)), answers(student, X) > 0
    return float(np.mean(says_yes != (chance > 0.5))), float(np.mean(np.where(says_yes, 1 - chance, chance)))
