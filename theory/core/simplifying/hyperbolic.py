"""Rules that collect cosh, sinh and tanh."""

import itertools

import sympy
from sympy import Add, Mul, cosh, exp, sech, sinh, tanh

from .algebra import Forms
from .size import is_expandable, size


def paired(total: sympy.Expr) -> Forms:
    """c e^(u + v) and c e^(u - v) as 2 c e^u cosh v, or as a sinh if their signs differ."""
    parts = {}
    for term in total.args:
        powers, others = sympy.sift(Mul.make_args(term), lambda x: x.func is exp, binary=True)
        if powers and is_expandable(exponent := Add(*(x.exp for x in powers))):
            parts[term] = Mul(*others), sympy.expand(exponent)
    found = total
    for one, other in itertools.combinations(list(parts), 2):
        if one in parts and other in parts:
            (a, x), (b, y) = parts[one], parts[other]
            if a in (b, -b):
                pair = 2 * a * exp((x + y) / 2) * (cosh if a == b else sinh)((x - y) / 2)
                if size(pair) < size(one + other):
                    found += pair - one - other
                    del parts[one], parts[other]
    yield found


def quotients(product: sympy.Expr) -> Forms:
    """sinh/cosh as tanh, and 1/cosh as sech."""
    powers = dict(x.as_base_exp() for x in Mul.make_args(product))
    for base, power in powers.items():
        if base.func is cosh and power.is_Integer and power < 0:
            (x,) = base.args
            above = powers.get(sinh(x), 0)
            yield product * (cosh(x) * tanh(x) / sinh(x)) ** above
            yield product / base**power * sech(x) ** -power


def squares(formula: sympy.Expr) -> Forms:
    """tanh^2 + sech^2 = 1, used in either direction."""
    even = [x for x in formula.atoms(sympy.Pow) if x.exp.is_Integer and x.exp.is_even and abs(x.exp) <= 8]
    for kind, sign, other in ((sech, 1, tanh), (cosh, -1, tanh), (tanh, 1, sech)):
        chosen = (x for x in even if x.base.func is kind and sign * x.exp > 0)
        yield formula.xreplace({x: (1 - other(*x.base.args) ** 2) ** abs(x.exp // 2) for x in chosen})
