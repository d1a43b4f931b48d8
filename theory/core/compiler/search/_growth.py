"""Bounds on a formula all the way to infinity, where intervals alone would say nothing."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import gmpy2
import sympy
from gmpy2 import mpq

from . import _intervals as iv
from ._enclosure import Bounds, Enclosure
from ._functions import X
from ._intervals import INF, LINE, NIL, ONE, SIGNS, UNIT, ZERO, Interval, Real
from ._tree import Node, NotReal, node

_HALF = mpq(1, 2)


class Order(NamedTuple):
    """For all x beyond some start, the value is x**power * factor * exp(rate * x**2), with any such factor and rate."""

    factor: Interval
    power: Real = mpq(0)
    rate: Interval = ZERO

    def __mul__(self, other: "Order") -> "Order":  # type: ignore[override]
        return Order(iv.times(self.factor, other.factor), self.power + other.power, iv.add(self.rate, other.rate))

    @property
    def known(self) -> bool:
        return bool(iv.most(self.factor) < INF)


_UNKNOWN = Order(LINE)
_GAUSSIAN = Order(ONE, mpq(0), (-UNIT / 2, -UNIT / 2))


class Growth:
    """The order of each part of a formula for x >= start > 1, given those of the symbols that grow with x."""

    def __init__(self, plain: Enclosure, orders: Mapping[sympy.Symbol, Order], start: Real) -> None:
        self._plain, self._orders, self._start = plain, orders, start
        self._known: dict[Node, Order] = {}

    @staticmethod
    def beyond(edge: Real, x: sympy.Symbol, others: Enclosure) -> "Growth":
        """From `edge` outwards, on its side of zero."""
        still = {symbol: Bounds(bounds.range) for symbol, bounds in others.given.items()}
        plain = type(others)({**still, x: Bounds((edge, INF) if edge > 0 else (-INF, edge))})
        return Growth(plain, {x: Order(ONE if edge > 0 else iv.negative(ONE), mpq(1))}, abs(edge))

    def mass(self, part: Node, weight: Order = _GAUSSIAN) -> Real:
        """A bound on the integral of its size times the weight."""
        factor, power, (_, rate) = self(part) * weight
        if not -2 * rate * self._start**2 >= max(power, 0) + 2:
            return INF if iv.most(factor) else NIL
        return iv.product(iv.most(factor), gmpy2.exp((power + 1) * gmpy2.log(self._start) + rate * self._start**2))

    def diverges(self, part: Node) -> bool:
        """Whether its Gaussian average surely does."""
        factor, power, (rate, _) = self(part) * _GAUSSIAN
        return bool(iv.least(factor) and (rate > 0 or (rate == 0 and power >= -1)))

    def __call__(self, part: Node) -> Order:
        if part not in self._known:
            self._known[part] = self._order(part)
        return self._known[part]

    def _order(self, part: Node) -> Order:
        if not part.symbols & self._orders.keys():
            return Order(self._plain.range(part))
        found: Order = getattr(self, "_" + part.kind)(part)
        if part.kind == "average" or (part.kind == "function" and not self._is_real(part)):
            return found
        plain = self._plain.range(part)
        if iv.most(plain) < INF and (iv.least(plain) or (not found.known and self._are_real(part))):
            return Order(plain) if self._are_real(part) else _UNKNOWN
        return found

    def _is_real(self, part: Node) -> bool:
        low, high = LINE if part.detail.domain is LINE else self._range(part.parts[0])
        return bool(part.detail.domain[0] <= low and high <= part.detail.domain[1])

    def _are_real(self, part: Node) -> bool:
        """Whether no function in it leaves its domain."""
        if part.kind in ("average", "power"):
            return part not in self._known or self(part).known
        if part.kind == "cases":
            return all(map(self._are_real, self._plain.possible(part)))
        return all(map(self._are_real, part.parts)) and (part.kind != "function" or self._is_real(part))

    def _range(self, part: Node) -> Interval:
        return iv.meet(self._plain.range(part), self._flat(self(part)))

    def _flat(self, order: Order) -> Interval:
        """All the values of an order."""
        x = (self._start, INF)
        factor, power, rate = order
        if rate[1] < 0 < power and -2 * rate[1] * self._start**2 >= power:
            x = (self._start, self._start)
            return iv.times(iv.hull(ZERO, factor), iv.times(iv.power(x, power), iv.exp(iv.times(rate, iv.times(x, x)))))
        return iv.times(iv.times(factor, iv.power(x, power)), iv.exp(iv.times(rate, iv.times(x, x))))

    def _symbol(self, part: Node) -> Order:
        return self._orders[part.expr]

    def _product(self, part: Node) -> Order:
        return functools.reduce(Order.__mul__, map(self, part.parts))

    def _sum(self, part: Node) -> Order:
        found = self._added(list(map(self, part.parts)))
        return self(part.other) if part.other and not iv.least(found.factor) else found

    def _added(self, terms: list[Order]) -> Order:
        """Relative to the leading term if there is one, and else with every rate possible."""
        terms = sorted((term for term in terms if term.factor != ZERO), key=lambda term: (term.rate, term.power))
        if not terms:
            return Order(ZERO)
        *others, top = terms
        unit = Order(ONE, -top.power, iv.negative(top.rate))
        total = functools.reduce(iv.add, (self._flat(term * unit) for term in others), top.factor)
        if iv.most(total) < INF:
            return top._replace(factor=total)
        power = max(term.power for term in terms)
        factors = [self._flat(Order(term.factor, term.power - power)) for term in terms]
        if iv.hull(*factors)[0] < 0 < iv.hull(*factors)[1]:
            factors = [iv.hull(ZERO, factor) for factor in factors]
        return Order(functools.reduce(iv.add, factors), power, iv.hull(*(term.rate for term in terms)))

    def _any(self, ways: list[Order]) -> Order:
        power = max(way.power for way in ways)
        factor = iv.hull(*(self._flat(Order(way.factor, way.power - power)) for way in ways))
        return Order(factor, power, iv.hull(*(way.rate for way in ways)))

    def _cases(self, part: Node) -> Order:
        try:
            return self._any(list(map(self, self._plain.possible(part))))
        except NotReal:
            return _UNKNOWN

    def _extreme(self, part: Node) -> Order:
        *ways, gap = part.parts
        if isinstance(part.expr, sympy.Abs):
            return self(gap)._replace(factor=iv.absolute(self(gap).factor))
        low, high = self._range(gap)
        return self._any(list(map(self, ways))) if low < 0 < high else self(ways[(high > 0) != part.detail])

    def _step(self, part: Node) -> Order:
        low, high = self._range(part.parts[0])
        return Order(part.detail[2] if low > 0 else part.detail[0] if high < 0 else iv.hull(*part.detail))

    def _floor(self, part: Node) -> Order:
        return self._added([self(part.parts[0]), Order((-UNIT, NIL))])

    def _power(self, part: Node) -> Order:
        base, exponent, by_logarithm = part.parts
        low, high = self._plain.range(exponent)
        if low == high and gmpy2.is_integer(low):
            return _raised(self(base), mpq(int(low)))
        return self(by_logarithm)

    def _function(self, part: Node) -> Order:
        if not self._is_real(part):
            return _UNKNOWN
        func, u, span = part.expr.func, self(part.parts[0]), self._range(part.parts[0])
        if part.expr.is_Pow:
            u = u._replace(factor=iv.meet(u.factor, part.detail.domain))
            return _raised(u, mpq(part.expr.exp.p, part.expr.exp.q))
        if func is sympy.exp:
            return self._exp(u, span, [self(x) for x in part.parts[0].parts] if part.parts[0].kind == "sum" else [])
        if func is sympy.log:
            return self._log(u)
        if func is sympy.erfc and span[1] > 0:  # it is within a factor 3 of exp(-u**2) / (1 + u) for positive u
            size = u._replace(factor=(max(u.factor[0], NIL), u.factor[1]))
            square = _raised(size, mpq(2)) * Order(iv.negative(ONE))
            slowly = _raised(self._added([size, Order(ONE)]), mpq(-1))
            slowly = slowly if slowly.known else self._exp(size * Order(iv.negative(ONE)), (-INF, NIL))
            return self._exp(square, (-INF, NIL)) * slowly * Order((UNIT / 2, UNIT * 2))
        if func in _ENVELOPES:
            plain = Enclosure({X: Bounds(span), _SHARE: Bounds((NIL, UNIT))})
            return Growth(plain, {X: u}, self._start)(node(_ENVELOPES[func]))
        return Order(part.detail.range(span)) if self._are_real(part) else _UNKNOWN

    def _exp(self, u: Order, span: Interval, terms: Sequence[Order] = ()) -> Order:
        """The end of the span that is nearest to zero goes into the factor, if the rest is slower than a square."""
        rate, *rates = (self._flat(x._replace(power=x.power - 2)) for x in (u, *terms))
        rate = iv.meet(rate, functools.reduce(iv.add, rates)) if rates else rate  # as x - exp(x) needs
        if iv.least(rate) or not iv.least(span):
            return Order(ONE, mpq(0), iv.meet(rate, (-INF if span[0] < 0 else NIL, INF if span[1] > 0 else NIL)))
        near = max(min(span[0] if span[0] > 0 else span[1], UNIT * 99), UNIT * -99)
        return Order(
            iv.exp((near, near)), mpq(0), iv.meet(iv.hull(rate, ZERO), (NIL, INF) if near > 0 else (-INF, NIL))
        )

    def _log(self, u: Order) -> Order:
        if not u.factor[0] > 0:
            return _UNKNOWN
        # The logarithm of x is below its square root.
        slow = Order(iv.times(iv.point(u.power), (NIL, UNIT)), _HALF)
        return self._added([Order(iv.monotone(gmpy2.log, u.factor)), slow, Order(u.rate, mpq(2))])

    def _average(self, part: Node) -> Order:
        """The integrand is bounded in the radius, whose square is that of x plus that of the inner variable."""
        inner = part.expr.args[1]
        orders = {s: Order(iv.hull(ZERO, o.factor), o.power) for s, o in self._orders.items()}
        growth = Growth(self._plain.within(inner, Bounds(LINE)), {**orders, inner: Order(SIGNS, mpq(1))}, self._start)
        factor, power, rate = growth(part.parts[0])
        if not rate[1] < 0.5:
            return _UNKNOWN
        size, spread = abs(power), 1 / (1 - 2 * max(rate[1], NIL))
        moments = gmpy2.exp(min(rate[0], NIL) - size - 1), (2 * spread * (size + 1)) ** (size / 2) * gmpy2.sqrt(spread)
        return Order(iv.times(factor, moments), power, rate)


def _raised(u: Order, exponent: Real) -> Order:
    return Order(iv.power(u.factor, exponent), u.power * exponent, iv.times(u.rate, iv.point(exponent)))


# Formulas that equal each function for some share between 0 and 1.
_SHARE = sympy.Dummy("share", real=True)
_ENVELOPES = {
    sympy.cosh: sympy.exp(abs(X)) * (1 + _SHARE) / 2,
    sympy.sinh: (sympy.exp(X) - sympy.exp(-X)) / 2,
    sympy.asinh: X * _SHARE,
    sympy.LambertW: 3 * X * _SHARE,
    sympy.erfi: 2 * X * _SHARE * sympy.exp(X**2),
    sympy.loggamma: (X - sympy.S.Half) * sympy.log(X) - X + _SHARE * (1 + 1 / X),
}
