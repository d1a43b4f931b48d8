"""The series of a solution in the control."""

import sympy

from ...core.symbolic.power_series import NoExpansion
from ..system import Quantity
from .starts import Scanned


def series(starts: Scanned, quantity: Quantity, at: sympy.Expr, terms: int) -> sympy.Expr:
    raise NoExpansion("it is not derived for a potential")
