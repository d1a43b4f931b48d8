"""Channels with finitely many labels: +1 and -1, or any others."""

import abc
import functools
from collections.abc import Mapping

import numpy as np

from ..core import finite
from ..teaching import Teacher, gaussian, lesson, sgn
from ._definition import Definition, Evidence, Lesson, Witness
from ._profile import Function, Profile
from ._weights import GAUSSIAN, Components, Spectrum


class FiniteLabels(Definition):
    labels = np.array([-1.0, 1.0])

    @property
    @abc.abstractmethod
    def turns(self) -> np.ndarray:
        """The fields at which the answer changes."""

    @abc.abstractmethod
    def likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The chance of each label at its field."""

    def log_likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.likelihood(y, z))

    def miss(self, answers: np.ndarray, z: np.ndarray) -> np.ndarray:
        return 1 - self.likelihood(answers, z) * np.isin(answers, self.labels)

    def read(self, y: np.ndarray) -> np.ndarray:
        if not np.isin(y, self.labels).all():
            *others, last = (f"{label:+g}" for label in self.labels[::-1])
            raise ValueError(f"every label in y must be {', '.join(others)} or {last}")
        return y

    def nearest(self, z: np.ndarray) -> np.ndarray:
        """The label that is nearest to the field, which for +-1 is its sign."""
        return self.labels[np.searchsorted((self.labels[1:] + self.labels[:-1]) / 2, z)]

    def shares(self) -> np.ndarray:
        """How often each label occurs."""
        return np.exp(self.witness(self.labels)(np.zeros(len(self.labels)), self.field_power).log)


class TwoLabels(FiniteLabels):
    """`probability(z)` is that of +1."""

    def __init__(
        self,
        components: Components = GAUSSIAN,
        probability: Function | None = None,
        spherical: bool = False,
        spectrum: Spectrum | None = None,
    ) -> None:
        super().__init__(components, spherical, spectrum)
        self.chance = Profile(probability or (lambda z: z > 0), self.reach)
        self.decision = Profile(lambda z: self.chance(z) > 0.5, self.reach)
        z = self.survey()
        self.answers_sign = bool((self.decision(z) == (z > 0)).all() and list(self.decision.cuts) == [0])
        self.noiseless = self.chance.stepped and bool(np.isin(self.chance(z), (0, 1)).all())
        self.mirrored = self.symmetric and np.allclose(self.chance(z), self.chance(-z))

    @property
    def cuts(self) -> np.ndarray:
        return self.chance.cuts

    @property
    def stepped(self) -> bool:
        return self.chance.stepped

    @property
    def turns(self) -> np.ndarray:
        return self.decision.cuts

    @property
    def teacher(self) -> Teacher:
        probability = None if self.noiseless and self.answers_sign else self.chance
        return Teacher(lambda rng, n: self.draw(rng, n)[0], probability)

    def lesson(self, n: int, p: int, rng: np.random.Generator) -> Lesson:
        """With no spectrum, the very one that `simulate` would give."""
        return Lesson(*lesson(self.teacher, gaussian, n, p, rng)) if self.white else super().lesson(n, p, rng)

    def label(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return sgn(self.chance(z) - rng.random(z.shape))

    def answer(self, z: np.ndarray) -> np.ndarray:
        return sgn(self.decision(z) - 0.5)

    def likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (1 - y) / 2 + y * self.chance(z)

    def vote(self, spread: float, z: np.ndarray) -> np.ndarray:
        return sgn(self.decision.blurred(z, spread)[0] - 0.5)

    def witness(self, y: np.ndarray) -> Witness:
        def evidence(centre: np.ndarray, variance: float) -> Evidence:
            chance, first, second = self.chance.blurred(centre, variance)
            return Evidence.of((1 - y) / 2 + y * chance, y * first, y * second)

        return evidence


class ManyLabels(FiniteLabels):
    """`chances[y](z)` is that of the label y."""

    def __init__(
        self,
        components: Components,
        chances: Mapping[float, Function],
        spherical: bool = False,
        spectrum: Spectrum | None = None,
    ) -> None:
        super().__init__(components, spherical, spectrum)
        if not (isinstance(chances, Mapping) and len(chances) > 1 and all(map(callable, chances.values()))):
            raise ValueError("chances must be a dict from each of at least two labels to a function f(z)")
        self.labels = np.sort(finite("the labels", list(chances)))
        self.chances = [Profile(chances[y], self.reach) for y in sorted(chances)]
        table = self._table(z := self.survey())
        if not np.allclose(table.sum(axis=0), 1):
            raise ValueError("the chances of the labels must sum to one at every field")
        self.decisions = [Profile(functools.partial(self._is_answer, y), self.reach) for y in self.labels]
        self.noiseless = self.stepped and bool(np.isin(table, (0, 1)).all())
        self.mirrored = self.symmetric and np.allclose(table, self._table(-z))

    @property
    def cuts(self) -> np.ndarray:
        return np.unique(np.concatenate([chance.cuts for chance in self.chances]))

    @property
    def stepped(self) -> bool:
        return all(chance.stepped for chance in self.chances)

    @property
    def turns(self) -> np.ndarray:
        return np.unique(np.concatenate([decision.cuts for decision in self.decisions]))

    def _table(self, z: np.ndarray) -> np.ndarray:
        return np.array([chance(z) for chance in self.chances])

    def _is_answer(self, y: float, z: np.ndarray) -> np.ndarray:
        return self.answer(z) == y

    def label(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.labels[(rng.random(z.shape) >= np.cumsum(self._table(z), axis=0)[:-1]).sum(axis=0)]

    def answer(self, z: np.ndarray) -> np.ndarray:
        return self.labels[self._table(z).argmax(axis=0)]

    def likelihood(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.sum([(y == label) * chance(z) for label, chance in zip(self.labels, self.chances, strict=True)], 0)

    def vote(self, spread: float, z: np.ndarray) -> np.ndarray:
        return self.labels[np.argmax([decision.blurred(z, spread)[0] for decision in self.decisions], axis=0)]

    def best(self, spread: float, z: np.ndarray) -> np.ndarray:
        """The label that is likeliest when the field scatters about z with this variance."""
        return self.labels[np.argmax([chance.blurred(z, spread)[0] for chance in self.chances], axis=0)]

    def witness(self, y: np.ndarray) -> Witness:
        rows = [np.nonzero(y == label)[0] for label in self.labels]

        def evidence(centre: np.ndarray, variance: float) -> Evidence:
            found = np.zeros((3, len(y)))
            for own, chance in zip(rows, self.chances, strict=True):
                found[:, own] = chance.blurred(centre[own], variance)
            return Evidence.of(*found)

        return evidence
