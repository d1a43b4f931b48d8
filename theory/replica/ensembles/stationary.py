"""The saddle-point equations of a potential: SymPy differentiates it, and integrates by parts."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import sympy
from sympy import S

from ...core import Average, average, by_parts, t, theta
from ...core.symbolic import Total
from ..notation import AGREEMENT, LABEL, SIGN, Block, V

Named = Mapping[sympy.Symbol, sympy.Expr]


def stationary(
    potential: sympy.Expr,
    named: Named,
    order: Sequence[sympy.Symbol],
    hats: Sequence[sympy.Symbol],
    identity: sympy.Expr = S.Zero,
    by_parts: bool = True,
) -> dict[sympy.Symbol, sympy.Expr]:
    """The equations of the order parameters and of their hats, as {unknown: right-hand side}.

    `named` defines the potential's terms. An `identity` is known to vanish, and is added to its slopes in the hats.
    """
    found = _solved(potential, named, hats, order, identity, _Means(by_parts))
    return found | _solved(potential, named, order, hats, S.Zero, _Means(by_parts))


def _solved(
    potential: sympy.Expr,
    named: Named,
    varied: Sequence[sympy.Symbol],
    conjugates: Sequence[sympy.Symbol],
    identity: sympy.Expr,
    means: "_Means",
) -> dict[sympy.Symbol, sympy.Expr]:
    """The `conjugates` at which the potential is stationary in the `varied` symbols."""
    slopes = sympy.Matrix([means.hidden(_derivative(potential, x, named) + identity) for x in varied])
    solution = -slopes.jacobian(conjugates).inv() * slopes.xreplace(dict.fromkeys(conjugates, S.Zero))
    # The other names cancel among the coefficients once they are written out.
    inner = {name: value for name, value in named.items() if name not in (theta, AGREEMENT, SIGN)}
    return {x: means.shown(value, inner) for x, value in zip(conjugates, solution, strict=True)}


def _derivative(expr: sympy.Expr, x: sympy.Symbol, named: Named) -> sympy.Expr:
    """By the chain rule through the named terms."""
    total = _partial(expr, x)
    for name in expr.free_symbols & named.keys() - {SIGN}:
        value = named[name]
        angle = isinstance(value, sympy.acos)  # its sine keeps the digits that the root of 1 - cos^2 would lose
        slope = -_derivative(value.args[0], x, named) / sympy.sin(name) if angle else _derivative(value, x, named)
        if slope != 0:
            total += _partial(expr, name) * slope
    return total


@functools.lru_cache(maxsize=1024)
def _partial(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    if x not in expr.free_symbols:
        return S.Zero
    return expr._eval_derivative(x)  # noqa: SLF001 - diff would also tidy the result, which is slow


_by_parts = functools.lru_cache(maxsize=1024)(by_parts)


class _Means:
    """A symbol for the mean of each product of named functions, so that like terms meet."""

    def __init__(self, by_parts: bool) -> None:
        self._by_parts = by_parts
        self._symbols: dict[sympy.Expr, sympy.Dummy] = defaultdict(sympy.Dummy)

    def hidden(self, expr: sympy.Expr) -> sympy.Expr:
        expr = expr.xreplace({mean: self._of(mean.args[0]) for mean in expr.atoms(Average) if mean.args[1] == t})
        return expr.xreplace({call: self._symbols[call] for call in expr.atoms(Block)})

    def _of(self, integrand: sympy.Expr) -> sympy.Expr:
        if integrand.has(Total):  # the label's own integral is put back when the mean is shown
            integrand = integrand.replace(Total, lambda inner, _: inner)
        terms = sympy.Add.make_args(
            _by_parts(integrand, t) if self._by_parts else sympy.expand_mul(integrand, deep=False)
        )
        parts = (term.as_independent(t, as_Add=False) for term in terms)
        return sympy.Add(*(factor * (self._symbols[rest] if rest.has(t) else rest) for factor, rest in parts))

    def shown(self, expr: sympy.Expr, named: Named) -> sympy.Expr:
        """With one average for each field on a weight, and one for the examples."""
        products = {symbol: product for product, symbol in self._symbols.items()}
        if not expr.has(*products):
            return _simplified(expr, {name: x for name, x in named.items() if name != V})  # rho - q would cancel
        factors: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: S.Zero)
        for term in sympy.Add.make_args(sympy.expand(expr)):
            factor, mean = term.as_independent(*products, as_Add=False)
            factors[mean] += factor
        groups: dict[frozenset[sympy.Tuple], sympy.Expr] = defaultdict(lambda: S.Zero)
        for mean, factor in factors.items():
            fields = frozenset(call.args for call in mean.xreplace(products).atoms(Block) if call.letter == "K")
            groups[fields] += _simplified(factor, named) * mean
        return sympy.Add(*(_averaged(sympy.factor_terms(x).xreplace(products)) for x in groups.values()))


def _averaged(integrand: sympy.Expr) -> sympy.Expr:
    factor, rest = integrand.as_independent(LABEL, as_Add=False)
    return average(factor * Total(rest, LABEL) if rest.has(LABEL) else integrand, t)


def _simplified(coefficient: sympy.Expr, named: Named) -> sympy.Expr:
    if coefficient.is_Number:
        return coefficient
    while coefficient.free_symbols & named.keys():
        coefficient = coefficient.xreplace(named)
    return sympy.factor(coefficient.xreplace({SIGN**2: S.One}))
