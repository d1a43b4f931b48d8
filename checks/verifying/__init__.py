"""A result against a simulation that is chosen for it."""

from .choice import experiment_for
from .comparison import bracketed_by, measured_by
from .definitions import numerical_model
from .experiments import Budget
from .fit import Comparison
