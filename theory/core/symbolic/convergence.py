"""Whether a Gaussian average exists, which its closed forms take for granted."""

import sympy
from sympy import atan, cos, erf, erfc, exp, sech, sin, tanh

from . import hook
from .functions import H, Sigmoid

_BOUNDED = (H, Sigmoid, erf, erfc, tanh, sech, atan, sin, cos, sympy.sign, sympy.Heaviside)


def exists(integrand: sympy.Expr, t: sympy.Symbol, or_raise: bool = False) -> bool | None:
    """Whether the average converges absolutely; None if that is not known, or depends on a symbol."""
    if _is_mild(integrand, t):
        return True
    return hook.compiler.converges(integrand, t, or_raise) if integrand.free_symbols == {t} else None


def _is_mild(expr: sympy.Expr, t: sympy.Symbol) -> bool:
    """Whether its form shows that it grows at most like an exponential, for any real parameters."""
    if not expr.has(t) or expr == t or (isinstance(expr, _BOUNDED) and not expr.has(sympy.I)):
        return True
    if isinstance(expr, exp | sympy.cosh | sympy.sinh):
        u = expr.args[0]
        line = u.replace(sympy.Abs, lambda x: x)
        falls = isinstance(expr, exp) and (u.is_nonpositive or (u.is_polynomial(t) and u.diff(t, 2).is_nonpositive))
        return bool(falls or (line.is_polynomial(t) and line.diff(t, 2) == 0))
    if isinstance(expr, sympy.Piecewise):
        return all(_is_mild(case.expr, t) for case in expr.args)
    if expr.is_Pow and not expr.exp.has(t) and not expr.exp.is_nonnegative:
        floor, rest = expr.base.as_independent(t, as_Add=True)
        away = isinstance(expr.base, sympy.cosh) or (floor.is_positive and rest.is_nonnegative)
        return bool(away and _is_mild(expr.base, t))
    if isinstance(expr, sympy.log):
        return _is_mild(expr.args[0], t) and _is_mild(sympy.Pow(expr.args[0], -1, evaluate=False), t)
    grows_with_parts = expr.is_Add or expr.is_Mul or isinstance(expr, sympy.Abs | sympy.Max | sympy.Min | sympy.asinh)
    return (grows_with_parts or (expr.is_Pow and not expr.exp.has(t))) and all(_is_mild(x, t) for x in expr.args)
