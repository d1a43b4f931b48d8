"""Which of a user's integrands may hide a narrow bump, or mass far out, that their landmarks do not show."""

import functools

import sympy

from ..symbolic import SWITCHES, Average, H, LogSumExp, Sigmoid, Special
from ..symbolic.degree import written_degree
from .landmarks import MODERATE

_LOW = 8  # a power that keeps the width of a feature
_LEVEL = (Special, sympy.erf, sympy.erfc, sympy.tanh, sympy.sech, sympy.atan, *SWITCHES)


@functools.lru_cache(maxsize=4096)
def may_hide(mean: Average) -> bool:
    """Unless it is put together from steps, kinks and Gaussians of linear fields, by sums, products and logarithms."""
    return not _is_plain(mean.args[0], frozenset(mean.bound_symbols))


def _is_plain(expr: sympy.Basic, variables: frozenset[sympy.Symbol]) -> bool:
    if not expr.free_symbols & variables:
        return not (isinstance(expr, sympy.Expr) and expr.is_number and expr.is_finite and abs(expr) > MODERATE)
    if _is_linear(expr, variables):
        return True
    if isinstance(expr, Average):
        return _is_plain(expr.args[0], variables | {expr.args[1]})
    if isinstance(expr, _LEVEL):
        return all(_is_linear(x, variables) for x in expr.args)
    if isinstance(expr, sympy.exp):
        return _is_bounded_exponent(expr.exp, variables)
    if isinstance(expr, sympy.log):
        return _is_plain(_levelled(expr.args[0], expr.args[0]), variables)
    if expr.is_Mul and (divisors := [x.base for x in expr.args if x.is_Pow and x.exp.is_negative]):
        return all(_is_plain(_levelled(x, *divisors), variables) for x in expr.args)
    if expr.is_Pow:
        if not (expr.exp.is_Rational and abs(expr.exp) <= _LOW):
            return False
        expr = _levelled(expr, expr.base) if expr.exp < 0 else expr
        if not expr.is_Pow:
            return _is_plain(expr, variables)
        bare = expr.base.replace(lambda e: isinstance(e, sympy.Function | Average), lambda e: sympy.Dummy())
        return _is_plain(expr.base, variables) and (expr.exp > 0 or not bare.free_symbols & variables)
    joins = sympy.Add, sympy.Mul, sympy.Piecewise, sympy.Tuple, sympy.And, sympy.Or
    return isinstance(expr, joins) and all(_is_plain(x, variables) for x in expr.args)


def _levelled(expr: sympy.Expr, *below: sympy.Expr) -> sympy.Expr:
    """A cosh in a logarithm or a divisor holds down the growth in its field, which leaves a step there."""
    fields = {x.args[0] for x in sympy.Tuple(*below).atoms(sympy.cosh)}
    return expr.xreplace(
        {f(u): (H if f is sympy.cosh else Sigmoid)(u) for u in fields for f in (sympy.cosh, sympy.sinh)}
    )


def _is_linear(expr: sympy.Basic, variables: frozenset[sympy.Symbol]) -> bool:
    return written_degree(expr, variables) <= 1


def _is_bounded_exponent(exponent: sympy.Expr, variables: frozenset[sympy.Symbol]) -> bool:
    """That of a Gaussian whose centre is written out, or of one term of a softmax."""
    terms = [x.as_independent(*variables, as_Add=False) for x in sympy.Add.make_args(exponent)]
    bent = [(factor, x) for factor, x in terms if not _is_linear(x, variables)]
    if len(terms) == len(bent) == 1 and (square := bent[0][1]).is_Pow:
        return bool(square.exp == 2 and _is_linear(square.base, variables))
    return bool(bent) and all(c.is_negative and isinstance(x, LogSumExp) and _is_plain(x, variables) for c, x in bent)
