"""Samplers and solvers for a perceptron that learns from a teacher.

>>> from numerics.perceptron import ising_students
>>> sorted(ising_students([[1, 1, 1], [1, -1, -1]], [1, 1]).tolist())
[[1, -1, 1], [1, 1, -1]]
"""

from ._convex import minimise
from ._enumeration import ising_students, survivors
from ._message_passing import Beliefs, message_passing
from ._metropolis import metropolis
from ._mixing import CannotMix
from ._model import Model
from ._posterior import posterior_students
from ._thresholds import recovery_load, separability_load
from ._version_space import version_space

__all__ = [
    "Beliefs",
    "CannotMix",
    "Model",
    "ising_students",
    "message_passing",
    "metropolis",
    "minimise",
    "posterior_students",
    "recovery_load",
    "separability_load",
    "survivors",
    "version_space",
]
