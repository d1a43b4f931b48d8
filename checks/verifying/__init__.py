"""A result against a simulation that is chosen for it."""

from .comparison import bracketed_by, measured_by
from .definitions import numerical_model
from .experiments import Budget, experiment_for
from .fit import Comparison
