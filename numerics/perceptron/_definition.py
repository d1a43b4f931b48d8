"""What the samplers know of a model. Each kind of label is a subclass."""

import abc
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..teaching import gaussian
from ._weights import Weights

REACH = 12  # standard deviations of the field, within which a channel is tabulated
MAX_ENTRIES = 5 * 10**7  # of one training set
_FLOOR = 1e-10  # of a label's chance, which rounding could make negative


class Lesson(NamedTuple):
    """A teacher and its examples. `scales` are the standard deviations of the inputs."""

    teacher: np.ndarray
    X: np.ndarray
    y: np.ndarray
    scales: np.ndarray | float = 1.0

    def fields(self, students: np.ndarray) -> np.ndarray:
        return students @ self.X.T / np.sqrt(len(self.teacher))


class Evidence(NamedTuple):
    """The log of each label's chance under a Gaussian field, its slope in the centre, and minus its curvature."""

    log: np.ndarray
    score: np.ndarray
    bend: np.ndarray

    @classmethod
    def of(cls, chance: np.ndarray, first: np.ndarray, second: np.ndarray) -> "Evidence":
        """From that chance and its two derivatives."""
        chance = np.maximum(chance, 0) + _FLOOR
        score = first / chance
        return cls(np.log(chance), score, score**2 - second / chance)


Witness = Callable[[np.ndarray, float], Evidence]  # of the centres of the fields, and their variance


class Definition(Weights, abc.ABC):
    """A prior and a channel."""

    noiseless: bool  # whether the field fixes the label
    mirrored: bool  # whether w and -w are equally likely, whatever the examples
    answers_sign = False
    real = False  # whether a prediction is scored by its squared error
    pins = False  # whether a label can fix its field exactly, so that finitely many examples give the teacher

    @property
    def reach(self) -> float:
        return REACH * np.sqrt(self.field_power)

    @property
    @abc.abstractmethod
    def cuts(self) -> np.ndarray:
        """The fields at which the likelihood jumps."""

    @property
    @abc.abstractmethod
    def stepped(self) -> bool:
        """Whether the likelihood is constant between its cuts."""

    @abc.abstractmethod
    def read(self, y: np.ndarray) -> np.ndarray:
        """A user's labels, or a ValueError if this channel has no such ones."""

    @abc.abstractmethod
    def label(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Labels drawn at these fields."""

    @abc.abstractmethod
    def answer(self, z: np.ndarray) -> np.ndarray:
        """The likeliest label."""

    @abc.abstractmethod
    def log_likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Without noise, zero where the field gives the label."""

    @abc.abstractmethod
    def miss(self, answers: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The mean error of these answers on fresh labels at these fields."""

    @abc.abstractmethod
    def vote(self, spread: float, z: np.ndarray) -> np.ndarray:
        """The joint answer of students whose fields scatter about z with this variance."""

    @abc.abstractmethod
    def witness(self, y: np.ndarray) -> Witness:
        """What these labels say of their fields."""

    def lesson(self, n: int, p: int, rng: np.random.Generator) -> Lesson:
        teacher, scales = self.typical(rng, n)
        X = gaussian(rng, p, n)
        if not self.white:
            X *= scales
        return Lesson(teacher, X, self.label(X @ teacher / np.sqrt(n), rng), scales)

    @property
    def monotone(self) -> bool:
        """Whether the answer only ever rises, or only ever falls, with the field."""
        rises = np.diff(self.answer(self.survey()))
        return bool((rises >= 0).all() or (rises <= 0).all())

    def survey(self) -> np.ndarray:
        """Fields off the round numbers, on which a symmetry is tried."""
        return np.linspace(-self.reach, self.reach, 2000) / np.exp(1)
