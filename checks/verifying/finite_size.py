"""The least size at which a simulation can stand for infinite n.

Some things come in whole numbers: examples with the rarer label, a teacher's large weights, a discrete student's wrong
ones. Until a run holds several of each, its mean is no series in 1/n, and no fit over the sizes can show that.
"""

from typing import NamedTuple

import numpy as np

from numerics.perceptron._model import Definition

from .sampling_faults import Doubt

AMPLE = 3  # times the least size, from where on a disagreement counts
_SEVERAL = 3


class LeastSize(NamedTuple):
    """Below this `size`, a run has too few of `what`."""

    size: float
    what: str

    def doubt(self, n: int) -> Doubt | None:
        return Doubt(f"a run has rather few {self.what}; try larger n") if n < AMPLE * self.size else None


def of_examples(model: Definition, load: float) -> LeastSize:
    """At alpha = 0 none are needed."""
    positive = float(model.chance.blurred(np.zeros(1), model.power)[0, 0])
    rarer = max(min(positive, 1 - positive), 1e-30)
    return LeastSize(_SEVERAL / rarer / load if load else 0, "examples" + " with the rarer label" * (rarer < 0.25))


def of_teacher(model: Definition) -> LeastSize:
    """A prior with heavier tails than the Gaussian puts the teacher's length into a few weights."""
    means, variances = model.means, model.variances
    kurtosis = model.weights @ (means**4 + 6 * means**2 * variances + 3 * variances**2) / model.power**2
    return LeastSize(max(5 * (kurtosis - 3), 0), "of the teacher's large weights")


def of_student(model: Definition, overlap: float) -> LeastSize:
    """For a discrete student. Its error goes as the square root of the number of its wrong weights."""
    if not model.discrete or overlap == 1:
        return LeastSize(0, "")
    share = 2 * (1 - overlap) * model.power / np.diff(np.unique(model.means)).min() ** 2
    return LeastSize(_SEVERAL / share, "wrong weights")
