"""What every arithmetic offers, and the kinds of number that pass through it."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import mpmath
import numpy as np
import sympy

Mpf: TypeAlias = mpmath.mpf
Context: TypeAlias = mpmath.MPContext
Scalar: TypeAlias = float | Mpf
Array: TypeAlias = np.ndarray  # of doubles or of mpmath numbers
# A Scalar, an Array or a Ball, whichever the arithmetic in hand makes. As a union, they could not be added.
Numbers: TypeAlias = Any
Gradient: TypeAlias = Callable[..., Sequence[Array]]  # (plain arithmetic, value, *arguments) -> a slope for each


class Arithmetic(Protocol):
    """Doubles or mpmath numbers, with or without error bounds, or the balls of Arb. An invalid operation gives NaN."""

    digits: int
    eps: Scalar
    tiny: Scalar  # the absolute error of an underflow, with room to divide by it
    dtype: np.dtype
    tracked: bool

    @property
    def plain(self) -> "Arithmetic":
        """This arithmetic without error bounds."""

    def __hash__(self) -> int: ...

    def number(self, value: sympy.Expr | Scalar) -> Numbers:
        """An exact constant that has no formula, such as 1/3, an infinity, pi or zeta(3)."""

    def array(self, values: object) -> Numbers:
        """Plain numbers of any precision as its own, taken to be exact."""

    def rounded(self, value: Numbers) -> Numbers:
        """Plain numbers of its own precision, taken to be wrong by rounding only."""

    def finite(self, x: Numbers) -> np.ndarray: ...

    def reciprocal(self, x: Numbers) -> Numbers: ...

    def integer_power(self, x: Numbers, exponent: int) -> Numbers: ...

    def function(self, name: str) -> Callable[..., Numbers]:
        """The elementwise function that SymPy calls `name`."""

    def apply(self, func: sympy.FunctionClass, *args: Numbers, gradient: Gradient | None = None) -> Numbers:
        """Apply a SymPy function. Error bounds need its `gradient`, unless it is exp or a step."""

    def inverse(self, matrices: Array) -> Array:
        """The plain inverse of each matrix of a stack; NaN for a singular one."""
