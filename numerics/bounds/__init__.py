"""Gaps between test and true errors, and the labellings that a perceptron can give (Van den Broeck 1994, section 4).

A gap is an `Estimate` whose `samples` give its tail.

>>> from numerics import bounds
>>> len(bounds.dichotomies([[0, 0], [0, 1], [1, 0], [1, 1]], threshold=True))
14
"""

from ._dichotomies import dichotomies, growth, vc_dimension
from ._gaps import deviation, selection, threshold_gap, worst_gap

__all__ = ["deviation", "dichotomies", "growth", "selection", "threshold_gap", "vc_dimension", "worst_gap"]
