import numpy as np
import sympy

from theory.core.arithmetic.backends import FLOATS
from theory.core.compiler.program import compiled


def test_two_piecewise_share_a_condition():
    x = sympy.Symbol("x", real=True)
    program = compiled((x,), *(sympy.Piecewise((x**k, x < 0), (0, True)) for k in (1, 2)))
    assert np.array(program(FLOATS, np.array([-2.0, 3]))).tolist() == [[-2, 0], [4, 0]]
