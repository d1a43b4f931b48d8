"""The experiment for a result that has a design."""

from theory.core import Result
from theory.replica.unlabelled import Unsupervised

from .definitions import Values
from .experiments import Experiment, with_labels
from .unlabelled import without_labels


def experiment_for(result: Result, values: Values) -> Experiment:
    unsupervised = isinstance(getattr(result.about, "model", None), Unsupervised)
    return (without_labels if unsupervised else with_labels)(result, values)
