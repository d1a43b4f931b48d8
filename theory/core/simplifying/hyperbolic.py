"""Rules that collect cosh, sinh and tanh."""

import itertools

import sympy
from sympy import Add, Mul, cosh, exp, log, sech, sinh, sqrt, tanh

from .algebra import Forms, Tidy
from .size import is_expandable, size


def paired(total: sympy.Expr, tidy: Tidy) -> Forms:
    """a e^(u + v) + b e^(u - v) as 2 sqrt(ab) e^u cosh(v + ln(a/b)/2), or with b = -a as a sinh."""
    parts = {}
    for term in total.args:
        powers, others = sympy.sift(Mul.make_args(term), lambda x: x.func is exp, binary=True)
        if powers and is_expandable(exponent := Add(*(x.exp for x in powers))):
            parts[term] = Mul(*others), sympy.expand(exponent)
    found = total
    for one, other in itertools.combinations(list(parts), 2):
        if one in parts and other in parts:
            (a, x), (b, y) = parts[one], parts[other]
            unlike = len(total.args) == 2 and a.is_Rational and b.is_Rational and a > 0 and b > 0
            opposed = not set(Add.make_args(x)).isdisjoint(Add.make_args(-y))
            if not ((a in (b, -b) and (opposed or len(total.args) == 2)) or (unlike and opposed)):
                continue
            middle, half = tidy((x + y) / 2), tidy((x - y) / 2)
            if a in (b, -b):
                pair = 2 * a * exp(middle) * (cosh if a == b else sinh)(half)
            else:
                pair = 2 * sqrt(a * b) * exp(middle) * cosh(half + log(a / b) / 2)
            if size(pair) < size(one + other) or unlike:
                found += pair - one - other
                del parts[one], parts[other]
    yield found


def quotients(product: sympy.Expr) -> Forms:
    """sinh/cosh as tanh, and 1/cosh as sech."""
    powers = dict(x.as_base_exp() for x in Mul.make_args(product))
    for base, power in powers.items():
        below = -power if base.func is cosh else power
        if base.func in (cosh, sech) and power.is_Integer and below > 0:
            (x,) = base.args
            above = powers[sinh(x)] if powers.get(sinh(x), x).is_Integer else 0
            rest = product / base**power
            left = sech(x) ** (below - above) if below >= above else cosh(x) ** (above - below)
            yield rest * (tanh(x) / sinh(x)) ** above * left
            yield rest * sech(x) ** below


def squares(formula: sympy.Expr) -> Forms:
    """tanh^2 + sech^2 = 1, used in either direction."""
    even = [x for x in formula.atoms(sympy.Pow) if x.exp.is_Integer and x.exp.is_even and abs(x.exp) <= 8]
    for kind, sign, other in ((sech, 1, tanh), (cosh, -1, tanh), (tanh, 1, sech)):
        chosen = (x for x in even if x.base.func is kind and sign * x.exp > 0)
        yield formula.xreplace({x: (1 - other(*x.base.args) ** 2) ** abs(x.exp // 2) for x in chosen})
