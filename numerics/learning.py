"""The general setup of learning from examples (Engel and Van den Broeck 2001, Eq. 1.5-1.8).

A student or a teacher is a vector of weights, or a `Student`: a perceptron with a threshold, or another machine.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .core import MAX_SEED, Estimate, examples, finite, real, whole
from .perceptron._margins import NotSeparable, certified_margin
from .teaching import Kind, Teacher, binary, chosen, drawn, every_binary, lesson
from .teaching.student import Rule, Student, answers, by_geometry, checked, is_perceptron, name_of, sees_teacher

__all__ = [
    "NotSeparable",
    "Stability",
    "Student",
    "distance",
    "exact_error",
    "sampled_error",
    "stability",
    "training_error",
    "training_set",
    "with_threshold",
]
__dir__ = __all__.copy  # so that dir() lists the public names alone
_MAX_ENUMERATED = 24
_MAX_ENTRIES = 10**8  # of a training set
_BLOCK = 2**20  # numbers drawn at once


def training_set(
    n: int, p: int, teacher: Teacher | None = None, *, patterns: Kind = "gaussian", seed: int = 0
) -> tuple[np.ndarray, np.ndarray, Student]:
    """p patterns X, their labels y, and the random teacher that gave them, without its noise."""
    n = whole("n", n, 1, _MAX_ENTRIES)
    p, draw, rng = whole("p", p, 0, _MAX_ENTRIES // n), chosen(patterns), _generator(seed, b"train")
    if not isinstance(teacher, Teacher | None):
        raise ValueError(f"teacher must be a Teacher, not a {type(teacher).__name__}")
    teacher = teacher or Teacher()
    weights, X, y = lesson(teacher, draw, n, p, rng)
    return X, y, Student(weights, teacher.threshold)


def distance(student: ArrayLike, teacher: ArrayLike, X: ArrayLike) -> np.ndarray:
    """1 for each row of X on which the two disagree, and else 0 (Eq. 1.6)."""
    student, teacher = _pair(student, teacher)
    X = finite("the patterns X", X)
    X, _ = _examples_for(student, X, np.ones(X.shape[:1]))
    return _disagreements(student, teacher, X)


def training_error(student: ArrayLike, X: ArrayLike, y: ArrayLike) -> float:
    """The share of the examples that the student gets wrong (Eq. 1.7); 0 if there are none."""
    student = _machine("student", student)
    X, y = _examples_for(student, X, y)
    return float(np.mean(answers(student, X) != y)) if len(y) else 0.0


def exact_error(student: ArrayLike, teacher: ArrayLike, patterns: str = "gaussian") -> float:
    """The generalization error (Eq. 1.8) by geometry, or for up to 24 "binary" inputs by trying every pattern."""
    student, teacher = _pair(student, teacher)
    kind, n = chosen(patterns), len(teacher.weights)
    if kind is binary:
        if n > _MAX_ENUMERATED:
            raise ValueError(f"n={n}: binary patterns are enumerated up to n = {_MAX_ENUMERATED}; use sampled_error")
        return float(sum(_disagreements(student, teacher, X).sum() for X in every_binary(n)) / 2**n)
    found = by_geometry(student, teacher, kind) if is_perceptron(teacher) else None
    if found is None:
        raise ValueError("no formula gives the error of these machines on these patterns; use sampled_error")
    return found


def sampled_error(
    student: ArrayLike, teacher: ArrayLike, patterns: Kind = "gaussian", *, samples: int = 10**4, seed: int = 0
) -> Estimate:
    """The generalization error (Eq. 1.8) on `samples` fresh patterns, with its standard error."""
    student, teacher = _pair(student, teacher)
    draw, rng, n = chosen(patterns), _generator(seed, b"test"), len(teacher.weights)
    samples, block = whole("samples", samples, 2, 10**7), _BLOCK // n + 1
    blocks = (drawn(draw, rng, min(block, samples - start), n) for start in range(0, samples, block))
    return Estimate.of(np.concatenate([_disagreements(student, teacher, X) for X in blocks]))


def with_threshold(rule: Rule) -> Callable[..., Student]:
    """A rule that also learns a threshold, as the weight of one more input that is always -1."""
    if not callable(rule) or sees_teacher(rule):
        raise ValueError("with_threshold needs a function rule(X, y, rng) that learns from the examples alone")

    def learn(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Student:
        p, n = np.shape(X)
        wider = checked(rule(np.column_stack([X, -np.ones(p)]), y, rng), rule, n + 1)
        if not is_perceptron(wider):
            raise ValueError(f"the rule {name_of(rule)} makes no perceptron, so it has no threshold")
        return Student(wider.weights[:n], (wider.weights[n] + wider.threshold * np.sqrt(n + 1)) / np.sqrt(n))

    learn.__name__ = f"{name_of(rule)}_with_threshold"
    return learn


@dataclass(frozen=True)
class Stability:
    """Unit `weights` whose least label times field is `kappa`, and the proof that none do much better.

    The `multipliers` are non-negative and sum to 1. So no unit vector has a margin above `ceiling`, the length
    of `(multipliers * y) @ X`. Those above zero mark the support vectors.
    """

    weights: np.ndarray
    kappa: float
    multipliers: np.ndarray
    ceiling: float


def stability(X: ArrayLike, y: ArrayLike) -> Stability:
    """The perceptron of maximal stability, with its certificate of optimality. Raises `NotSeparable` if none exists."""
    X, y = examples(X, y)
    if not len(y):
        raise ValueError("a margin needs at least one example")
    A = X * y[:, None]
    (w, kappa, _, multipliers), scale = certified_margin(A), np.abs(A).max()
    return Stability(w, kappa, multipliers, float(scale * np.linalg.norm(multipliers @ A / scale)))


def _disagreements(student: Student, teacher: Student, X: np.ndarray) -> np.ndarray:
    return np.asarray(answers(student, X) != answers(teacher, X), dtype=float)


def _generator(seed: int, purpose: bytes) -> np.random.Generator:
    """A stream of its own, lest questions, or a rule's `default_rng(seed)`, repeat the teacher and the examples."""
    return np.random.default_rng(np.random.SeedSequence(whole("seed", seed, 0, MAX_SEED), spawn_key=tuple(purpose)))


def _machine(role: str, given: ArrayLike) -> Student:
    try:
        machine = given if isinstance(given, Student) else Student(given)
    except (TypeError, ValueError):
        raise ValueError(f"the {role} must be a vector of weights or a Student, not a {type(given).__name__}") from None
    w = machine.weights
    if is_perceptron(machine) and not (w.ndim == 1 and np.isfinite(w).all() and w.any()):
        raise ValueError(f"the {role} must have a flat vector of finite weights, not all zero")
    real("threshold", machine.threshold, -np.inf)
    return machine


def _pair(student: ArrayLike, teacher: ArrayLike) -> tuple[Student, Student]:
    student, teacher = _machine("student", student), _machine("teacher", teacher)
    if len(student.weights) != len(teacher.weights):
        raise ValueError(f"the student has {len(student.weights)} inputs, but the teacher {len(teacher.weights)}")
    return student, teacher


def _examples_for(student: Student, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    X, y = examples(X, y)
    if X.shape[1] != len(student.weights):
        raise ValueError(f"the student has {len(student.weights)} inputs, but the patterns {X.shape[1]}")
    return X, y
