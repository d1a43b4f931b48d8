"""Rules for a Gaussian average. Each gives forms with the same value."""

import sympy
from sympy import Add, Mul, S, cosh, exp, sqrt, tanh

from ..symbolic import Average, H
from ..symbolic.average import substituted
from .algebra import Forms, by_kind
from .signs import Signs
from .size import is_expandable

_ANALYTIC = (exp, tanh, cosh, sympy.sinh, sympy.sech, H, sympy.erf, sympy.erfc, sympy.sin, sympy.cos, sympy.atan)
_WITH_POLES = (sympy.tan, sympy.cot, sympy.coth, sympy.csc, sympy.sec, sympy.csch, sympy.gamma)
Quadratic = tuple[sympy.Expr, sympy.Expr, sympy.Expr]  # the coefficients of 1, t and t^2


def linear(integrand: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """The average term by term, with what does not depend on t in front."""
    found = S.Zero
    for term in Add.make_args(integrand):
        factor, rest = term.as_independent(t, as_Add=False)
        found += factor * (linear(rest, t) if rest.is_Add else Average(rest, t))
    return found


def multiplied_out(mean: Average, signs: Signs) -> Forms:
    """Term by term, so that odd ones vanish and mirrored ones meet."""
    integrand, t = mean.args
    recurring = any(x.is_Add and (integrand / x).has(x) for x in Mul.make_args(integrand))  # as P does in P ln P
    if is_expandable(integrand) and not recurring:
        squared = [x for x in Mul.make_args(integrand) if x.is_Pow and x.base.is_Add and x.exp in (2, 3, 4)]
        opened = integrand.xreplace({x: sympy.expand_multinomial(x, deep=False) for x in squared})
        yield Add(*(c * Average(kind, t) for kind, c in by_kind(opened, lambda x: not x.has(t)).items()))


def closed(mean: Average, signs: Signs) -> Forms:
    """The mean of a polynomial, or of that times H at a linear argument."""
    integrand, t = mean.args
    tails, others = sympy.sift(Mul.make_args(integrand), lambda x: isinstance(x, H), binary=True)
    simple = len(tails) < 2 and all(_is_linear(x.args[0], t) for x in tails)
    if simple and is_expandable(integrand) and Mul(*others).is_polynomial(t):
        powers = sympy.Poly(Mul(*others), t).terms()
        yield Add(*(c * _moment(k, Mul(*tails), t) for (k,), c in powers))


def _moment(order: int, tail: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """The mean of t^order times a tail, by parts; the slope of the tail is a Gaussian."""
    if order <= 0:
        return Average(tail, t).doit() if order == 0 else S.Zero
    return (order - 1) * _moment(order - 2, tail, t) + Average(t ** (order - 1) * tail.diff(t), t).doit()


def half_lines(mean: Average, signs: Signs) -> Forms:
    """The mean of a step at t = 0, alone or times H(at): over t > 0 that tail has 1/4 - arctan(a)/2 pi."""
    integrand, t = mean.args
    steps, others = sympy.sift(Mul.make_args(integrand), lambda x: isinstance(x, sympy.Piecewise), binary=True)
    cases, tail = [case for step in steps for case in step.args], Mul(*others)
    at_zero = (x.cond is S.true or (x.cond.is_Relational and ((x.cond.lhs - x.cond.rhs) / t).is_number) for x in cases)
    if steps and all(at_zero) and all(x.expr.is_number for x in cases):
        left, right = (Mul(*steps).xreplace({t: side}) for side in (S.NegativeOne, S.One))
        if tail == 1:
            yield (left + right) / 2
        elif isinstance(tail, H) and not (slope := tail.args[0] / t).has(t):
            yield (left + right) / 4 + (left - right) * sympy.atan(slope) / (2 * sympy.pi)


def absorbed(mean: Average, signs: Signs) -> Forms:
    """A Gaussian factor goes into the measure: all of it, or the share of it that is the density at the field."""
    integrand, t = mean.args
    rest, (constant, slope, square) = _gaussian_factor(integrand, t)
    if slope == square == 0:
        return

    def completed(pull: sympy.Expr, precision: sympy.Expr) -> sympy.Expr:
        """In the variable that is standard normal under the weight exp(pull t - precision t^2 / 2)."""
        x = pull / precision + t / sqrt(precision)
        left = constant + pull**2 / (2 * precision) + (slope - pull) * x + (square + (precision - 1) / 2) * x**2
        return Average(substituted(rest, {t: x}) * exp(left), t) / sqrt(precision)

    arguments = {u for call in rest.atoms(sympy.Function) for u in call.args if _is_linear(u, t)}
    for u in arguments if len(arguments) == 1 else ():
        share = square / u.diff(t) ** 2
        if u.free_symbols <= integrand.free_symbols and is_expandable(share) and sympy.cancel(share).is_Rational:
            yield completed(-u.diff(t) * u.xreplace({t: S.Zero}), 1 + u.diff(t) ** 2)
    converges = signs.of(1 - 2 * square) > 0 or not rest.has(t)  # a Gaussian alone has no mean otherwise
    if converges and len({u.diff(t) ** 2 for u in arguments}) < 2:  # two slopes are better named than rescaled
        yield completed(slope, 1 - 2 * square)


def by_parts(mean: Average, signs: Signs) -> Forms:
    """Stein's lemma <t f> = <f'>, for a smooth f and with any Gaussian factor counted to the measure."""
    integrand, t = mean.args
    rest, (constant, slope, square) = _gaussian_factor(integrand, t)
    base, power = next((x.as_base_exp() for x in Mul.make_args(rest) if x.as_base_exp()[0] == t), (t, S.Zero))
    if power.is_Integer and power > 0 and _is_smooth(rest, t, signs) and signs.of(1 - 2 * square) > 0:
        lowered, weight = rest / base, exp(constant + slope * t + square * t**2)
        terms = Add.make_args(lowered.diff(t) + slope * lowered)
        yield Add(*(Average(weight * term, t) for term in terms)) / (1 - 2 * square)


def field_reflected(mean: Average, signs: Signs) -> Forms:
    """If the field x has equal mean and variance, x -> -x shows that an even <f(x)> is <f(x) / tanh x>."""
    integrand, t = mean.args
    base, power = integrand.as_base_exp()
    if base.func is tanh and power.is_even and power > 0 and _is_linear(x := base.args[0], t):
        for sign in (1, -1):  # SymPy may have turned the field round
            if sympy.expand(x.diff(t) ** 2 - sign * x.subs(t, 0)) == 0:
                yield sign * Average(base ** (power - 1), t)


def joined(formula: sympy.Expr) -> Forms:
    """Averages that have one coefficient, under one sign of integration."""

    def join(total: sympy.Expr) -> sympy.Expr:
        splits = [term.as_independent(Average, as_Add=False) for term in total.args]
        groups = sympy.sift(splits, lambda x: (x[0], x[1].args[1]) if isinstance(x[1], Average) else None)
        others = Add(*(c * rest for c, rest in groups.pop(None, [])))
        return others + Add(*(c * Average(Add(*(x.args[0] for _, x in same)), t) for (c, t), same in groups.items()))

    yield formula.replace(lambda e: e.is_Add and e.has(Average), join)


def _is_linear(u: sympy.Basic, t: sympy.Symbol) -> bool:
    return bool(isinstance(u, sympy.Expr) and u.has(t) and u.is_polynomial(t) and not u.diff(t).has(t))


def _gaussian_factor(integrand: sympy.Expr, t: sympy.Symbol) -> tuple[sympy.Expr, Quadratic]:
    """The integrand without its factors exp(quadratic in t), and the coefficients of their exponent."""

    def is_gaussian(x: sympy.Expr) -> bool:
        return bool(x.func is exp and x.exp.is_polynomial(t) and is_expandable(x.exp) and x.exp.diff(t, 3) == 0)

    bells, others = sympy.sift(Mul.make_args(integrand), is_gaussian, binary=True)
    exponent = Add(*(x.exp for x in bells))
    at_zero = [x.xreplace({t: S.Zero}) for x in (exponent, exponent.diff(t), exponent.diff(t, 2))]
    return Mul(*others), (at_zero[0], at_zero[1], at_zero[2] / 2)


def has_no_pole(integrand: sympy.Expr, t: sympy.Symbol, signs: Signs) -> bool:
    """Only then is the mean of an odd integrand zero."""
    below = (x.base for x in integrand.atoms(sympy.Pow) if x.base.has(t) and not x.exp.is_nonnegative)
    return not integrand.has(*_WITH_POLES) and all(_never_vanishes(x, t, signs) for x in below)


def _is_smooth(expr: sympy.Expr, t: sympy.Symbol, signs: Signs) -> bool:
    """Whether its form shows that it has no jump, kink or pole on the real line."""
    if not expr.has(t) or expr == t:
        return True
    if expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0):
        return _never_vanishes(expr.base, t, signs) and all(_is_smooth(x, t, signs) for x in expr.args)
    known = expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, _ANALYTIC)
    if expr.func is sympy.log:
        known = _never_vanishes(expr.args[0], t, signs)
    return bool(known and all(_is_smooth(x, t, signs) for x in expr.args))


def _never_vanishes(expr: sympy.Expr, t: sympy.Symbol, signs: Signs) -> bool:
    if not expr.has(t):
        return signs.of(expr) > 0
    if expr.is_Add or expr.is_Mul:
        return all(_never_vanishes(x, t, signs) for x in expr.args) or bool(expr.is_positive)
    return isinstance(expr, exp | cosh | H | sympy.sech) or bool(expr.is_positive)
