"""Asymptotic series of results, as plain SymPy sums."""

import itertools
from collections.abc import Callable

import sympy
from sympy import S

from .average import Binder
from .power_series import NoExpansion, PowerSeries, TooShort, expand
from .switches import KINKS, STAIRS

MAX_TERMS = 20
_NO_COEFFICIENT = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, sympy.Subs, sympy.Derivative)


def leading_terms(series_to: Callable[[int], PowerSeries], variable: sympy.Expr, terms: int) -> sympy.Expr:
    """The first `terms` non-zero terms, from `series_to(order)`, with `variable` in place of x."""
    limit = 4 * terms + 8
    order = terms + 1
    while True:
        try:
            found = series_to(order)
            missing = terms - len(found.terms)
        except TooShort:
            if order >= limit:
                raise
            missing = 1
        if missing <= 0 or order >= limit:
            first = itertools.islice(found.terms.items(), terms)
            return sympy.Add(*(sympy.factor(c) * variable**k for k, c in first))
        order = min(order + 2 * missing, limit)


def formula_series(
    expr: sympy.Expr, symbol: sympy.Symbol, at: sympy.Expr, terms: int, from_below: bool = False
) -> sympy.Expr:
    """The series of a closed form about `at`, in whole or half powers where it has them.

    A finite point is approached from above, unless `from_below`.
    """
    if expr.atoms(Binder, sympy.Integral, sympy.Sum):
        raise NoExpansion("the formula has no closed form")
    if at is S.NegativeInfinity or (from_below and at.is_finite):
        image, centre = sympy.Dummy(real=True), at if at.is_finite else 0
        found = formula_series(expr.subs(symbol, 2 * centre - image), image, 2 * centre - at, terms)
        return found.subs(image, 2 * centre - symbol)
    found = _series_from_above(_case_near(expr, symbol, at), symbol, at, terms)
    if found.has(*_NO_COEFFICIENT):
        raise NoExpansion("a coefficient has no value there")
    return found


def _series_from_above(expr: sympy.Expr, symbol: sympy.Symbol, at: sympy.Expr, terms: int) -> sympy.Expr:
    small = 1 / symbol if at is S.Infinity else symbol - at
    if at.is_finite and at != 0 and (found := _taylor(expr, symbol, at, terms)) is not None:
        return found
    for root in (1, 2):
        centre = {-root: S.One} if at is S.Infinity else {0: at, root: S.One}
        try:
            return leading_terms(
                lambda order: expand(expr, {symbol: PowerSeries.of(centre, order + root)}, order + 2 * root),  # noqa: B023
                small ** sympy.Rational(1, root),
                terms,
            )
        except NoExpansion:
            continue
    return _sympy_series(expr, symbol, at, terms)


def parametric_series(
    curve: Callable[[int], tuple[PowerSeries, PowerSeries]], symbol: sympy.Symbol, terms: int
) -> sympy.Expr:
    """The series of y in `symbol`, where `curve(order)` gives `symbol` and y as series in one parameter.

    `symbol` goes to zero or to infinity as the parameter goes to zero.
    """
    power = next(filter(None, (min(curve(order)[0].terms, default=0) for order in (2, 4, 8, 16))), 0)
    if power == 0:
        raise NoExpansion(f"{symbol} neither vanishes nor diverges along the curve")

    def series_to(order: int) -> PowerSeries:
        x, y = curve(order)
        return y.at((x ** sympy.Rational(1, power)).reverted())

    return leading_terms(series_to, symbol ** sympy.Rational(1, power), terms)


def _taylor(expr: sympy.Expr, symbol: sympy.Symbol, at: sympy.Expr, terms: int) -> sympy.Expr | None:
    """By derivatives, or None at a singular point. Composing series there would swell their coefficients."""
    if expr.has(*KINKS, *STAIRS):
        return None
    found: list[sympy.Expr] = []
    for k in range(2 * terms + 2):
        value = expr.subs(symbol, at)
        if value.has(*_NO_COEFFICIENT):
            return None
        if (coefficient := sympy.factor(value / sympy.factorial(k))) != 0:
            found.append(coefficient * (symbol - at) ** k)
        if len(found) == terms:
            return sympy.Add(*found)
        expr = sympy.Add(*(_product_rule(term, symbol) for term in sympy.Add.make_args(expr)))
    return None


def _product_rule(term: sympy.Expr, symbol: sympy.Symbol) -> sympy.Expr:
    """The derivative as a flat sum of products, whose like terms SymPy collects."""
    factors = sympy.Mul.make_args(term)
    slopes = ((i, part) for i, f in enumerate(factors) for part in sympy.Add.make_args(f.diff(symbol)))
    return sympy.Add(*(sympy.Mul(*factors[:i], part, *factors[i + 1 :]) for i, part in slopes))


def just_beyond(at: sympy.Expr, from_below: bool = False) -> sympy.Expr:
    """A point on the side from which a series approaches `at`, nearer than any argument can be."""
    if at.is_infinite:
        return sympy.sign(at) * S(10) ** 400
    return at + (-1 if from_below else 1) * S(10) ** -400


def _case_near(expr: sympy.Expr, symbol: sympy.Symbol, at: sympy.Expr) -> sympy.Expr:
    """Keep the case of each Piecewise that holds just above `at`, or at large values."""

    def chosen(*cases: sympy.Tuple) -> sympy.Expr:
        for value, condition in cases:
            holds = condition.subs(symbol, just_beyond(at))
            if holds is sympy.true:
                return value
            if holds is not sympy.false:
                break
        raise NoExpansion("which case applies depends on another argument")

    return expr.replace(sympy.Piecewise, chosen)


def _sympy_series(expr: sympy.Expr, symbol: sympy.Symbol, at: sympy.Expr, terms: int) -> sympy.Expr:
    """Logarithms and exponential prefactors are left to SymPy."""
    x = sympy.Dummy("x", positive=True)
    forward, back = (1 / x, 1 / symbol) if at is S.Infinity else (at + x, symbol - at)
    try:
        found = sympy.expand(sympy.series(expr.subs(symbol, forward), x, 0, terms + 1).removeO())
        by_power: dict[sympy.Expr, sympy.Expr] = {}
        for term in sympy.Add.make_args(found):
            rest, power = sympy.expand_log(term).subs(sympy.log(x), sympy.Dummy()).as_coeff_exponent(x)
            if rest.has(x):
                raise NoExpansion("it is not a series in powers and logarithms")
            by_power[power] = by_power.get(power, S.Zero) + term
    except (sympy.PoleError, NotImplementedError, TypeError) as error:
        raise NoExpansion("SymPy finds none") from error
    if found == 0 or found.has(S.NaN, S.ComplexInfinity):
        raise NoExpansion("SymPy finds none")
    return sympy.expand_log(sympy.Add(*(by_power[k] for k in sorted(by_power)[:terms])).subs(x, back))
