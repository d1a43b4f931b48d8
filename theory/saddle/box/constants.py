"""The parameters of a potential as positive symbols, so that its formulas serve all their values of one sign."""

import functools

import sympy

from ...core.compiler.hidden import may_hide
from ...core.results.methods import Exact
from ...core.symbolic.average import Average
from ...core.symbolic.switches import STAIRS, SWITCHES
from ..signs import sure_signs
from .forms import with_safe_logarithms, with_safe_ratios
from .substitution import INFINITE


def with_constants(exprs: sympy.Tuple, values: Exact, ends: sympy.Tuple) -> tuple[sympy.Tuple, Exact]:
    """The formulas with a symbol for each parameter, or sum of them alone, and the values of those symbols.

    A value is written in if it is zero, or if it shapes the formulas or the `ends` of the ranges.
    """
    shaping = _shaping(exprs) | ends.free_symbols
    written = {x: value for x, value in values.items() if x in shaping or value == 0}
    exprs, forms, given = exprs.xreplace(written), {}, dict[sympy.Symbol, sympy.Expr]()
    for part in constants(exprs, frozenset(values) - set(written)):
        value = part.xreplace(values)
        sign = 0 if value.has(sympy.I, sympy.nan, sympy.zoo, *INFINITE) else sure_signs((value,), {})[0]
        forms[part] = sign * _size(part) if sign else value
        given |= {_size(part): sign * value} if sign else {}
    return exprs.xreplace(forms), given


def as_given(expr: sympy.Expr, values: Exact, given: Exact) -> sympy.Expr:
    """Another formula in the symbols that are `given`, for those of its parameters that do not shape it."""
    free = frozenset(values) - _shaping(sympy.Tuple(expr))
    parts = (part for part in constants(expr, free) if _size(part) in given)
    return expr.xreplace({x: sure_signs((x.xreplace(values),), {})[0] * _size(x) for x in parts})


@functools.cache
def _size(part: sympy.Expr) -> sympy.Symbol:
    return sympy.Dummy("c", positive=True)


@functools.lru_cache(maxsize=256)
def _shaping(exprs: sympy.Tuple) -> set[sympy.Symbol]:
    """The symbols that place a kink or a hidden bump, or are the order of a power or of a function, or limits."""
    parts = [*exprs.atoms(*SWITCHES, *STAIRS), *(power.exp for power in exprs.atoms(sympy.Pow))]
    parts += [limit for whole in exprs.atoms(sympy.Sum, sympy.Integral) for limit in whole.limits]
    # Their landmarks are found only once the numbers are there.
    safe = {x: with_safe_ratios(with_safe_logarithms(x)) for x in exprs.atoms(Average)}
    parts += [x for x, form in safe.items() if any(map(may_hide, form.atoms(Average)))]
    return sympy.Tuple(*parts).free_symbols | {x for x in exprs.free_symbols if x.is_integer}


@functools.lru_cache(maxsize=4096)
def constants(expr: sympy.Basic, symbols: frozenset[sympy.Symbol]) -> tuple[sympy.Expr, ...]:
    """These symbols, and the largest sums that hold no others."""
    if not expr.free_symbols & symbols:
        return ()
    if expr.is_Symbol or (expr.is_Add and expr.free_symbols <= symbols):
        return (expr,)
    return tuple(dict.fromkeys(part for arg in expr.args for part in constants(arg, symbols)))


def is_ordinary(expr: sympy.Expr, given: Exact) -> bool:
    """Whether SymPy would have made no more of a formula with the numbers: each constant is real and not zero."""
    return all(sure_signs(_parts(expr, frozenset(given)), given))


@functools.lru_cache(maxsize=4096)
def _parts(expr: sympy.Expr, symbols: frozenset[sympy.Symbol]) -> tuple[sympy.Expr, ...]:
    nodes = (x for x in sympy.preorder_traversal(expr) if isinstance(x, sympy.Expr) and x.args)
    return tuple(dict.fromkeys(x for x in nodes if x.free_symbols and x.free_symbols <= symbols))
