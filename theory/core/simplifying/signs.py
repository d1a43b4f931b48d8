"""What a real formula says of signs: whatever stands under a root or in a logarithm is not negative."""

import functools
from collections.abc import Iterator

import sympy
from sympy import S

from ..symbolic import Binder
from .size import is_expandable

Power = tuple[sympy.Expr, sympy.Expr]  # a base and its exponent


def is_algebraic(expr: sympy.Basic) -> bool:
    """Whether it is made of numbers and symbols by sums, products and roots."""
    if expr.is_Add or expr.is_Mul:
        return all(map(is_algebraic, expr.args))
    return bool(expr.exp.is_Rational and is_algebraic(expr.base) if expr.is_Pow else expr.is_Atom)


def is_root(power: sympy.Expr) -> bool:
    return bool(power.is_Rational and not power.is_Integer)


@functools.lru_cache(maxsize=4096)
def factors(expr: sympy.Expr) -> tuple[Power, ...]:
    """The irreducible factors of an algebraic expression; any other is left as it stands."""
    parts = (x.args if x.is_Pow else (x, S.One) for x in sympy.Mul.make_args(expr))
    found: list[Power] = []
    for base, power in parts:
        if base.is_Add and power.is_Integer and is_algebraic(base) and is_expandable(base):
            inner = sympy.Mul.make_args(_factored(base))
            found += [(x.base, x.exp * power) if x.is_Pow else (x, power) for x in inner]
        else:
            found.append((base, power))
    return tuple(found)


def _factored(total: sympy.Expr) -> sympy.Expr:
    """A coefficient such as sqrt(2/pi) is kept whole, or it would be spread over the other terms."""
    constants: dict[sympy.Expr, sympy.Expr] = {}
    terms = []
    for term in total.args:
        number, rest = term.as_coeff_Mul(rational=True)
        constant, rest = rest.as_independent(*total.free_symbols, as_Add=False)
        terms.append(number * rest * (constants.setdefault(constant, sympy.Dummy()) if constant != 1 else 1))
    return sympy.factor(sympy.Add(*terms)).xreplace({name: value for value, name in constants.items()})


class Signs:
    """The signs that follow from the assumptions on symbols, and from `formula` having a real value."""

    def __init__(self, formula: sympy.Basic) -> None:
        self._positive: set[sympy.Expr] = set()
        under_roots = list(sympy.ordered(set(radicands(formula))))
        for radicand in under_roots * 2:  # one may tell the sign of a factor of another
            signs = {base: self._of_factor(base) for base, power in factors(radicand) if power.is_odd}
            if unknown := [base for base, sign in signs.items() if not sign]:
                self._positive.add(sympy.expand(sympy.Mul(*unknown, *filter(None, signs.values()))))

    def _of_factor(self, base: sympy.Expr) -> int:
        if base in self._positive or base.is_nonnegative:
            return 1
        return -1 if -base in self._positive or base.is_nonpositive else 0

    def of(self, expr: sympy.Expr) -> int:
        """1 if it is never negative, -1 if never positive, and 0 if that is not known."""
        sign = self._of_factor(expr)
        if sign or expr.is_Atom:
            return sign
        if expr.is_Add and len(each := set(map(self.of, expr.args))) == 1 and 0 not in each:
            return each.pop()
        sign = 1
        for base, power in factors(expr):
            sign *= self._of_factor(base) if power.is_odd else int(bool(power.is_Rational or base.is_positive))
        return sign


def radicands(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    """Not those in a case, which hold only there, nor those that hold a variable of integration."""
    if expr.is_Pow and is_root(expr.exp):
        yield from [expr.base] * (is_algebraic(expr.base) and is_expandable(expr.base))
    if expr.func is sympy.log:
        yield from [expr.args[0]] * (is_algebraic(expr.args[0]) and is_expandable(expr.args[0]))
    if isinstance(expr, Binder):
        yield from (x for x in radicands(expr.args[0]) if not x.has(expr.args[1]))
    elif not isinstance(expr, sympy.Piecewise | sympy.Integral | sympy.Sum | sympy.Product):
        for part in expr.args:
            yield from radicands(part)
