"""Random feed-forward Boolean networks (Van den Broeck 1994, section 3.3).

Each gate draws its type from a gate set, and its two inputs, with replacement, from all earlier nodes.
The last gates are the outputs.

>>> from numerics import boolean
>>> boolean.exact_tables(inputs=2, gates=1).frequency("0110")
0.03125
"""

from ..core import NotFound
from ._counting import count_tables, exact_tables
from ._learning import Curve, Posterior, anneal, gibbs, learning_curve
from ._network import GATE_SETS, GATES, Network, random_network
from ._tables import Tables
from ._targets import addition, parity

__all__ = [
    "GATES",
    "GATE_SETS",
    "Curve",
    "Network",
    "NotFound",
    "Posterior",
    "Tables",
    "addition",
    "anneal",
    "count_tables",
    "exact_tables",
    "gibbs",
    "learning_curve",
    "parity",
    "random_network",
]
