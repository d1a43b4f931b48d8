"""Where a result is least, is greatest or has a given value, along one of its arguments.

Only its values are used, so any result will do. Floats scan the range, and confirmed digits close in.
"""

from .extremes import Extreme, extreme
from .level import solve
from .section import Section

__all__ = ["Extreme", "Section", "extreme", "solve"]
