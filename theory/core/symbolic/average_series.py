"""The series of a Gaussian average in a parameter, where the integrand may be expanded under the integral."""

import math

import sympy
from sympy import S
from sympy.core.relational import Relational

from .arguments import shown
from .average import Average, hidden_jumps
from .convergence import exists

_SWITCHES = (Relational, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)
_STAIRS = (sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod, sympy.DiracDelta)
_UNDEFINED = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, sympy.AccumBounds)
_MAX_LEADING_ORDER = 12


def expanded(mean: Average, x: sympy.Symbol, order: int) -> sympy.Expr:
    """About x = 0, from above. Roots of x are allowed, as in tanh(x + sqrt(x) t)."""
    integrand, t = mean.args
    if not (closed := mean.doit()).has(Average):
        return closed.nseries(x, n=order)
    factor, rest = integrand.as_independent(t, as_Add=False)
    if factor.has(x):
        return (factor * Average(rest, t)).nseries(x, n=order)
    root = math.lcm(*(p.exp.q for p in integrand.atoms(sympy.Pow) if p.base.has(x) and p.exp.is_Rational))
    u = sympy.Dummy("u", positive=True)
    derivative, terms = integrand.subs(x, u**root), []
    _require_smooth(mean, derivative, u)
    # Further terms must exist for the remainder to be that small: in a function of u**4, the next four.
    curved = (e for e in derivative.atoms(sympy.Function, sympy.Pow) if not (e.is_Pow and _is_natural(e.exp)))
    further = max([1, *(_degree(arg, u) for e in curved for arg in e.args)])
    for k in range(math.ceil(order * root) + further):
        derivative = derivative.diff(u) if k else derivative
        coefficient = derivative.subs(u, 0)
        others = dict.fromkeys(coefficient.free_symbols - {t}, S.One)
        if coefficient.has(*_UNDEFINED) or not (exists(coefficient, t) or exists(coefficient.subs(others), t)):
            raise ValueError(f"no series of {shown(mean)} is known: the average of a term does not converge")
        if k < order * root:
            terms.append(Average(coefficient, t).doit() / sympy.factorial(k) * x ** sympy.Rational(k, root))
    return sympy.Add(*terms) + sympy.Order(x**order, x)


def _is_natural(exponent: sympy.Expr) -> bool:
    return bool(exponent.is_Integer and exponent > 0)


def _degree(expr: sympy.Basic, u: sympy.Symbol) -> int:
    """Its degree as a polynomial, if each function stood for its argument."""
    if not expr.args:
        return int(expr == u)
    degrees = [_degree(arg, u) for arg in expr.args]
    if expr.is_Pow and _is_natural(expr.exp):
        return degrees[0] * int(expr.exp)
    return sum(degrees) if expr.is_Mul else max(degrees)


def _require_smooth(mean: Average, integrand: sympy.Expr, u: sympy.Symbol) -> None:
    t = mean.args[1]
    if any(part.has(u) and part.has(t) for part in hidden_jumps(integrand, t)):
        raise ValueError(f"no series of {shown(mean)} is known: a breakpoint moves with the parameter")
    for part in sympy.postorder_traversal(integrand):
        if isinstance(part, (*_SWITCHES, *_STAIRS)) and part.has(u):
            raise ValueError(f"no series of {shown(mean)} is known: a breakpoint moves with the parameter")
        if isinstance(part, sympy.Expr) and part.has(u) and part.subs(u, 0).has(*_UNDEFINED):
            raise ValueError(f"no series of {shown(mean)} is known: its integrand is singular in the parameter there")


def leading_term(mean: Average, x: sympy.Symbol) -> sympy.Expr:
    for order in range(1, _MAX_LEADING_ORDER):
        if (found := expanded(mean, x, order).removeO()) != 0:
            return found.as_leading_term(x)
    raise ValueError(f"no leading term of {shown(mean)} is known")
