"""Claims, their evidence and their verdicts."""

from .claim import COIN_FLIPS, MESSAGE_PASSING, Lab, digits, limit, simulation, symbolic
from .evidence import Agreement, Bound, Dropped, Equality, Identity, Inconclusive, Misprint, Published, Trend, optimum
