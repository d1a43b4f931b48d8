"""A perceptron that learns which of two binary numbers is larger (Engel and Van den Broeck 2001, section 1.2).

Its inputs are the digits of the left number and then of the right one, as +-1, highest first.

>>> from numerics import ranking
>>> ranking.perfect(3)
array([ 4.,  2.,  1., -4., -2., -1.])
>>> ranking.error(ranking.perfect(10))
0.0
"""

from ..core import NotFound
from ._error import error
from ._task import encode, examples, perfect, scaled
from ._training import Curve, learning_curve, train

__all__ = ["Curve", "NotFound", "encode", "error", "examples", "learning_curve", "perfect", "scaled", "train"]
