"""The density of a noisy function of a Gaussian variable, and integrals over its values."""

import sympy
from sympy import S, sqrt

from .average import Average, Binder
from .functions import phi
from .printers import Printer, printed

MISFIT = -2  # even, as that density is where f is
_S = sympy.Symbol("s", real=True)


def _argument(index: int) -> property:
    return property(lambda self: self.args[index])


class Total(Binder):
    """`Total(F, y)` is the integral of F over all y. F holds a `Blurred` density of y, which quadrature follows."""

    is_number = False  # or SymPy would integrate whenever it wonders about a sign

    def __new__(cls, integrand: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
        return S.Zero if integrand == 0 else sympy.Expr.__new__(cls, integrand, variable)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return Total(self.args[0].diff(symbol), self.args[1])

    def _eval_rewrite_as_Integral(self, integrand: sympy.Expr, variable: sympy.Symbol, **hints: object) -> sympy.Expr:
        return sympy.Integral(integrand, (variable, -sympy.oo, sympy.oo))


class Blurred(Binder):
    """The density at y of f(x) plus Gaussian noise, for a Gaussian x, differentiated `order` times in the mean of x.

    Its arguments are f, x, y, the mean, the variances of x and of the noise, and the order. An f that has several
    smooth pieces is a `Piecewise` whose conditions are x < end, from left to right. With the order `MISFIT` it is
    the density weighted by the square of the noise over its variance.
    """

    is_number = False

    def __new__(cls, *args: sympy.Expr) -> sympy.Expr:
        found = sympy.Expr.__new__(cls, *map(sympy.sympify, args))
        return S.Zero if found.mean == 0 and found.order % 2 and found.has_parity(1) else found

    f, x, y, mean, variance, noise = map(_argument, range(6))

    @property
    def order(self) -> int:
        return int(self.args[6])

    @property
    def pieces(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """Each formula, with the x at which it ends."""
        cases = self.f.args if isinstance(self.f, sympy.Piecewise) else [(self.f, sympy.true)]
        return [(expr, sympy.oo if test is sympy.true else test.gts) for expr, test in cases]

    def has_parity(self, sign: int) -> bool:
        """Whether f(-x) is `sign` times f(x)."""
        formulas, ends = zip(*self.pieces, strict=True)
        pairs = zip(formulas, reversed(formulas), strict=True)
        mirrored = all(a + b == 0 for a, b in zip(ends[:-1], reversed(ends[:-1]), strict=True))
        return mirrored and all(sympy.expand(a.subs(self.x, -self.x) - sign * b) == 0 for a, b in pairs)

    def of_order(self, order: int) -> sympy.Expr:
        return Blurred(*self.args[:6], order)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        if self.order == MISFIT or symbol in sympy.Tuple(self.f, self.y, self.noise).free_symbols:
            return self.plain().diff(symbol)
        by_mean, by_variance = self.mean.diff(symbol), self.variance.diff(symbol) / 2  # by the heat equation
        return by_mean * self.of_order(self.order + 1) + by_variance * self.of_order(self.order + 2)

    def plain(self) -> sympy.Expr:
        """As an average over x, or for a linear f in closed form."""
        if self.order == MISFIT:
            f = self.f.subs(self.x, self.mean + sqrt(self.variance) * _S)
            return Average((self.y - f) ** 2 * self._kernel(f, S.Zero), _S) / self.noise
        if self.f.is_polynomial(self.x) and not (slope := self.f.diff(self.x)).has(self.x):
            return self._kernel(self.f, slope**2 * self.variance).diff(self.x, self.order).subs(self.x, self.mean)
        width = sqrt(self.variance)
        kernel = self._kernel(self.f.subs(self.x, self.mean + width * _S), S.Zero)
        return Average(sympy.hermite_prob(self.order, _S) * kernel, _S) / width**self.order

    def _kernel(self, centre: sympy.Expr, spread: sympy.Expr) -> sympy.Expr:
        width = sqrt(spread + self.noise)
        return sympy.DiracDelta(self.y - centre) if width == 0 else phi((self.y - centre) / width) / width

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        text = str(printed(printer, self.plain()))
        return rf"\left[{text}\right]^{{{exp}}}" if exp else text
