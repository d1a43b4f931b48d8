"""A formula with one unknown set to a value, where substitution alone gives its limit."""

import functools

import sympy
from sympy import S

from ...core.symbolic.average import Average, average
from .axes import Axis

NO_VALUE = (S.NaN, S.ComplexInfinity, sympy.AccumBounds, sympy.I)
INFINITE = (S.Infinity, S.NegativeInfinity)
JUMPS = (sympy.sign, sympy.Heaviside, sympy.Piecewise)


@functools.lru_cache(maxsize=4096)
def substituted(expr: sympy.Expr, axis: Axis, at: sympy.Expr) -> sympy.Expr | None:
    """The formula with an unknown at one value, or None if that is meaningless."""
    logarithms = {pair[1]: S.NegativeInfinity for side, pair in axis.distances.items() if axis.end(side) == at}

    def there(expr: sympy.Expr) -> sympy.Expr | None:
        try:
            found = expr.xreplace(axis.at_value(at)).xreplace(logarithms)
        except (ValueError, TypeError, ZeroDivisionError):  # a comparison or an angle with no value
            return None
        if found.has(*NO_VALUE) or (found.has(*INFINITE) and not _is_infinite(found)):
            return None
        return found.replace(lambda e: isinstance(e, Average) and _is_odd(*e.args), lambda e: S.Zero)

    found, means = there(expr), expr.atoms(Average)
    smooth = means and not expr.has(*JUMPS, sympy.Abs, sympy.Max, sympy.Min) and at.is_finite
    if found is None and smooth and all(there(f) is not None for mean in means for f in mean.atoms(sympy.Function)):
        return there(sympy.Add(*_terms(expr.replace(Average, _by_parts))))  # as for f(sqrt(q) t) t/sqrt(q)
    return found


def _is_odd(integrand: sympy.Expr, t: sympy.Symbol) -> bool:
    return bool(integrand.xreplace({t: -t}) == -integrand and not integrand.has(Average))


def _is_infinite(expr: sympy.Expr) -> bool:
    """Whether it is an infinity, perhaps with a factor or with finite terms."""
    terms = [term for term in sympy.Add.make_args(expr) if term.has(*INFINITE)]
    factors = [factor for factor in sympy.Mul.make_args(terms[0]) if factor.has(*INFINITE)]
    return len(terms) == 1 and all(factor in INFINITE for factor in factors)


def _by_parts(integrand: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """Stein's lemma, once: the mean of t f(t) is that of f'(t). Unlike `by_parts`, it keeps each argument whole."""
    lowered = ((term / t).diff(t) if t in sympy.Mul.make_args(term) else term for term in _terms(integrand))
    return sympy.Add(*(average(term, t) for term in _terms(sympy.Add(*lowered))))


def _terms(expr: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Multiplied out, but not inside a function or an average."""
    hidden = {f: sympy.Dummy() for f in expr.atoms(sympy.Function, Average)}
    return sympy.Add.make_args(sympy.expand_mul(expr.xreplace(hidden)).xreplace({v: f for f, v in hidden.items()}))
