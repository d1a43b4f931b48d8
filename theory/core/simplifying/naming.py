"""Names for what the integrands of some formulas repeat: a function of the field, or the slope of a field."""

import collections
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

import sympy
from sympy import S

from ..symbolic import Average, H, Total
from .signs import is_algebraic
from .size import is_expandable, shortest, size

Definitions = dict[sympy.Expr, sympy.Expr]
_FUNCTIONS, _SLOPES, _ARGUMENTS = ("f", "g", "h", "k"), ("gamma", "zeta", "sigma", "tau"), ("x", "u", "v")
_LEAST_SLOPE, _LEAST_FIELD = 6.5, 14  # in `size`
_CALL, _DEFINITION = 3, 4  # the sizes of f( ) and of f(x) =
_FIELD = sympy.Dummy("field", real=True)
_F, _GAMMA = sympy.Function("_f"), sympy.Dummy("slope", real=True)  # until they have their letters


def with_names(
    formulas: Sequence[sympy.Expr], is_free: Callable[[sympy.Symbol], bool], earlier: Mapping[sympy.Expr, sympy.Expr]
) -> tuple[list[sympy.Expr], Definitions]:
    """The formulas, and the definitions of the names that they now use.

    A part that one of the `earlier` definitions names gets that name again, and no other part does.
    """
    found, definitions = list(formulas), Definitions()

    def letter(kind: Sequence[str], body: sympy.Expr | None = None) -> str:
        given = {name.name: value for name, value in (*earlier.items(), *definitions.items())}
        numbered = (f"{kind[0]}_{k}" for k in itertools.count(1))
        new = (name for name in itertools.chain(kind, numbered) if name not in given and is_free(sympy.Symbol(name)))
        return next(itertools.chain((name for name, value in given.items() if value == body), new))

    x = sympy.Symbol(letter(_ARGUMENTS), real=True)
    while len(definitions) < len(_FUNCTIONS) and (part := _repeated_function(found, x) or _repeated_field(found)):
        argument, body, calls = part
        f = sympy.Function(letter(_FUNCTIONS, body), real=True)
        definitions[f(argument)], calls = body, {part: call.replace(_F, f) for part, call in calls.items()}
        found = [_over_one_denominator(formula.xreplace(calls), f) for formula in found]
    for _ in _SLOPES:
        if slope := _repeated_slope(found):
            gamma = sympy.Symbol(letter(_SLOPES, slope[0]), real=True)
            definitions[gamma], fields = slope[0], {part: x.xreplace({_GAMMA: gamma}) for part, x in slope[1].items()}
            found = [formula.xreplace(fields) for formula in found]
    return [x.replace(sympy.exp, _with_common_factor) for x in found] if definitions else found, definitions


def _repeated_function(
    formulas: Sequence[sympy.Expr], x: sympy.Symbol
) -> tuple[sympy.Expr, sympy.Expr, Definitions] | None:
    """The argument and the body of the function that saves most, and what each part of the formulas then becomes."""
    uses = collections.defaultdict(list)
    for part, t in (use for formula in formulas for use in _parts(formula)):
        if (part.is_Add or part.func is sympy.log) and part.has(sympy.Function):
            body, argument = _as_function(part, t)
            uses[body].append((part, argument))
    gains = {body: len(same) * (size(body) - _CALL) - size(body) - _DEFINITION for body, same in uses.items()}
    best = max(sympy.ordered(gains), key=gains.__getitem__, default=None)
    if best is None or gains[best] <= 0:
        return None
    related = [best, *(other for other in sympy.ordered(uses) if other.is_Add and _are_complements(best, other))]
    body = shortest(related)
    calls = {part: _F(u) if own == body else 1 - _F(u) for own in related for part, u in uses[own]}
    x = u if (u := uses[body][0][1]).is_Symbol else x
    return x, body.xreplace({_FIELD: x}), calls


def _repeated_field(formulas: Sequence[sympy.Expr]) -> tuple[sympy.Expr, sympy.Expr, Definitions] | None:
    """Likewise for a long argument, with its negative and its square."""
    calls = [use for formula in formulas for use in _parts(formula) if use[0].is_Function]
    arguments = [(u, t) for call, t in calls for u in call.args if is_algebraic(u) and is_expandable(u)]
    for field, t in sorted({x for x in arguments if _is_long_field(*x)}, key=lambda x: (size(x[0]), x[0].sort_key())):
        field = -field if field.as_coeff_Mul()[0].is_negative else field
        ratios = [(u, k, sympy.cancel(u / field**k)) for u, _ in arguments for k in (1, 2)]
        multiples = [(u, ratio * _F(t) ** k) for u, k, ratio in ratios if ratio.is_Rational]
        if multiples[1:]:
            return t, field, dict(multiples)
    return None


def _repeated_slope(formulas: Sequence[sympy.Expr]) -> tuple[sympy.Expr, Definitions] | None:
    """The slope whose name saves most, and what each multiple of it times t, or of their square, then becomes."""
    parts = [use for formula in formulas for use in _parts(formula) if use[0].is_Mul and is_algebraic(use[0])]

    def multiples(slope: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
        ratios = ((part, k, t, part / (slope * t) ** k) for part, t in parts for k in (1, 2))
        return [(part, ratio * (_GAMMA * t) ** k) for part, k, t, ratio in ratios if ratio.is_Rational]

    slopes = {part / t * (-1 if part.args[0].is_negative else 1) for part, t in parts if not (part / t).has(t)}
    uses = {x: multiples(x) for x in sympy.ordered(slopes) if _is_worth_a_name(x)}
    best = max((x for x in uses if uses[x][1:]), key=lambda x: len(uses[x]) * size(x), default=None)
    return None if best is None else (best, dict(uses[best]))


def _is_worth_a_name(slope: sympy.Expr) -> bool:
    return size(slope.as_independent(*slope.free_symbols, as_Add=False)[1]) >= _LEAST_SLOPE


def _with_common_factor(exponent: sympy.Expr) -> sympy.Expr:
    return sympy.exp(shortest([exponent, sympy.factor_terms(exponent)]))


def _parts(formula: sympy.Basic) -> Iterator[tuple[sympy.Expr, sympy.Symbol]]:
    """Each part of an innermost integrand that depends on its variable, as often as it is written."""
    for mean in sympy.preorder_traversal(formula):
        if isinstance(mean, Average) and not mean.args[0].has(Average, Total, sympy.Piecewise, sympy.Integral):
            integrand, t = mean.args
            yield from ((part, t) for part in sympy.preorder_traversal(integrand) if part.has(t))


def _as_function(part: sympy.Expr, t: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr]:
    """A body and an argument: the one field through which the part depends on t, or else t itself."""
    fields = {u for call in part.atoms(sympy.Function) for u in call.args if u.has(t) and is_algebraic(u)}
    for field in sympy.ordered(fields):
        multiples = {u: sympy.cancel(u / field) for u in fields if is_expandable(u / field)}
        body = part.xreplace({u: k * _FIELD for u, k in multiples.items() if k.is_Integer})
        if not body.has(t) and not field.diff(t).has(t):
            return body, field
    return part.xreplace({t: _FIELD}), t


def _is_long_field(u: sympy.Expr, t: sympy.Symbol) -> bool:
    """One that is not just a multiple of t, whose slope would be named instead."""
    return bool(u.has(t) and size(u) >= _LEAST_FIELD and u.xreplace({t: S.Zero}) != 0 and not u.diff(t).has(t))


def _are_complements(one: sympy.Expr, other: sympy.Expr) -> bool:
    """Whether they add up to one, as the chances of two labels do."""

    def upright(u: sympy.Expr) -> sympy.Expr:
        u = sympy.expand(u) if is_expandable(u) else u
        return 1 - H(-u) if u.could_extract_minus_sign() else H(u)

    return one != other and (one + other).replace(H, upright) == 1


def _over_one_denominator(formula: sympy.Expr, f: sympy.FunctionClass) -> sympy.Expr:
    """1/f + 1/(1 - f) is shorter so."""

    def is_fraction(e: sympy.Basic) -> bool:
        return bool(e.is_Add and e.has(f) and e.replace(f, lambda _: _FIELD).free_symbols == {_FIELD})

    def joined(e: sympy.Expr) -> sympy.Expr:
        calls = e.atoms(f)
        if len(calls) > 1 or not e.xreplace(dict.fromkeys(calls, _FIELD)).is_rational_function():
            return e
        (call,), rest = calls, sympy.Dummy()
        product = sympy.factor(e).xreplace({call - 1: -rest})  # f (1 - f), and not -f (f - 1)
        return shortest([e, product.xreplace({rest: 1 - call})])

    return formula.replace(is_fraction, joined)
