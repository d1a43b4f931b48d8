"""Where the least of several functions passes from one to another, as a SymPy expression."""

import sympy

from .average import Binder

NOWHERE = 10**20


class Crossing(Binder):
    """`Crossing(Tuple(f1, f2, ...), x, spread, count, k)` is the k-th such x from the left, counting from zero.

    They are sought where a Gaussian x of this `spread` may fall. There must be at most `count`, and those that do not
    exist lie at `NOWHERE`.
    """

    is_number = False  # or SymPy would solve for it whenever it wonders about a sign

    def __new__(cls, functions: sympy.Tuple, unknown: sympy.Symbol, *others: sympy.Expr | int) -> "Crossing":
        return sympy.Expr.__new__(cls, functions, unknown, *map(sympy.sympify, others))
