"""What `sympy.lambdify`, and so `nsolve`, makes of an average: a call of the same code that serves our results."""

import functools
import pickle

import mpmath
import sympy

from ..arithmetic import Mpf, Numbers
from ..symbolic import Argument, searched
from .result import Result


@functools.lru_cache(maxsize=256)
def _result(pickled: bytes) -> Result:
    expr, symbols = pickle.loads(pickled)
    names = [symbol.name for symbol in symbols]
    own = [sympy.Symbol(x if names.count(x) == 1 else f"{x}_{i}", real=True) for i, x in enumerate(names)]
    formula = searched(expr.subs(dict(zip(symbols, own, strict=True)), simultaneous=True))
    arguments = [Argument(symbol, -sympy.oo, sympy.oo) for symbol in own]
    return Result(lambda _: formula, sympy.Symbol(type(expr).__name__), arguments, source="given", status="exact")


def _quenched_floats(pickled: bytes, *values: object) -> Numbers:
    return _result(pickled)(*values)


def _quenched_mpmath(pickled: bytes, *values: object) -> Mpf:
    return mpmath.mpf(_result(pickled)(*values, digits=mpmath.mp.dps + 2))
