"""Trees and committees: their weights, their examples and their answers.

Units that see the same inputs form a block, so a tree has K blocks of one unit and a committee one block of K.
Weights are indexed by block, unit and input, and fields by block, unit and example.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..core import one_of, switch, whole
from ._output import MAX_UNITS, Function, Output, output_of

WEIGHTS = ("gaussian", "spherical", "ising")


class Lesson(NamedTuple):
    """`X` is indexed by block, input and example, and is scaled so that fields have the variance one."""

    teacher: np.ndarray
    X: np.ndarray
    y: np.ndarray


class Network:
    """No label depends on the length of a unit's weights, so Gaussian ones serve for the sphere too."""

    real = False  # of its labels

    def __init__(self, weights: str, output: Output, blocks: int) -> None:
        self.weights, self.K = one_of("weights", weights, WEIGHTS), output.K
        self.output, self.blocks, self.discrete = output, blocks, weights == "ising"
        self.mirrored = bool(output.mirrored.any())

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Weights from the prior, for n inputs in all."""
        w = rng.standard_normal((self.blocks, self.K // self.blocks, n // self.blocks))
        return np.sign(w) if self.discrete else w

    def lesson(self, n: int, p: int, rng: np.random.Generator) -> Lesson:
        teacher = self.draw(n, rng)
        X = rng.standard_normal(
            (self.blocks, n // self.blocks, p), np.float32
        )  # products in doubles take twice as long
        X /= np.float32(np.sqrt(n // self.blocks))
        return Lesson(teacher, X, self.answer(teacher @ X))

    def answer(self, fields: np.ndarray) -> np.ndarray:
        """The labels, from the fields of the units. The first two axes are block and unit, and others may follow."""
        return self.output(fields.reshape(self.K, *fields.shape[2:]))


class Tree(Network):
    """K units, each with its own n/K inputs. `weights` is "gaussian", "spherical" or "ising".

    `output` is a truth table in the order of `itertools.product([-1, 1], repeat=K)`, or a function of `K` signs,
    such as one of `theory.outputs`, which knows its own K. `symmetric` says that the function depends only on how
    many are +1, and allows more than ten units.
    """

    __module__ = "numerics.networks"

    def __init__(
        self, weights: str, output: Function | Iterable[object], K: int | None = None, *, symmetric: bool = False
    ) -> None:
        read = output_of(output, getattr(output, "K", None) if K is None else K, switch("symmetric", symmetric))
        super().__init__(weights, read, read.K)

    def __repr__(self) -> str:
        labels = self.output.labels.tolist()
        return f"Tree({self.weights!r}, {'by count ' * (self.output.counted and self.K > 1)}{labels})"


class Committee(Network):
    """K units that all see the same n inputs. The label is the sign of the sum of their signs, and 0 at a tie."""

    __module__ = "numerics.networks"

    def __init__(self, weights: str, K: int) -> None:
        K = whole("K", K, 1, MAX_UNITS)
        super().__init__(weights, Output(np.sign(2 * np.arange(K + 1) - K).tolist(), [1] * K), 1)

    def __repr__(self) -> str:
        return f"Committee({self.weights!r}, {self.K})"
