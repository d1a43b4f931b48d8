"""A result against a simulation that is chosen for it."""

from .comparison import around_spinodal, measured_by
from .experiments import Budget, experiment_for, numerical_model
from .fit import Comparison
