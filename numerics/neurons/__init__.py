"""Networks of formal neurons (Engel and Van den Broeck 2001, section 1.1). A neuron is +1 or -1, and sgn 0 = -1.

>>> from numerics import neurons
>>> memory = neurons.store([[1, 1, -1, -1, 1]])
>>> memory.run([1, -1, -1, -1, 1]).final
array([ 1,  1, -1, -1,  1])
"""

from ..core import NotFound
from ._dynamics import Network, Trajectory
from ._layers import Layers, backpropagate, separate
from ._memory import Recall, recall, store

__all__ = ["Layers", "Network", "NotFound", "Recall", "Trajectory", "backpropagate", "recall", "separate", "store"]
