"""The share of a sphere that lies outside a cap, in a form that keeps its digits in both tails."""

import numpy as np
import sympy
from scipy import special

from ..core import Arithmetic, Array, Digits, Mpf, Special


class LogOutside(Special):
    """`LogOutside(u, a)` is ln I_x(a, a) at x = 1/(1 + u**2), where u is the tangent of half the cap's angle."""

    nargs = 2

    def _as_plain(self) -> sympy.Expr:
        u, a = self.args
        return sympy.log(sympy.betainc_regularized(a, a, 0, 1 / (1 + u**2)))

    @staticmethod
    def _numeric(arithmetic: Arithmetic, u: Array, a: Array) -> Array:
        if not isinstance(arithmetic, Digits):
            smaller = special.betainc(a, a, 1 / (1 + np.maximum(u, 1 / u) ** 2))
            return np.where(u < 1, np.log1p(-smaller), np.log(smaller))
        ctx, norms = arithmetic.ctx, {}

        def scalar(u: Mpf, a: Mpf) -> Mpf:
            if a not in norms:
                norms[a] = a * ctx.beta(a, a)
            x = 1 / (1 + max(u, 1 / u) ** 2)
            # mpmath's betainc sums an alternating series, which cancels badly in high dimensions.
            smaller = (x * (1 - x)) ** a / norms[a] * ctx.hyp2f1(2 * a, 1, a + 1, x, maxterms=10**6)
            return ctx.log1p(-smaller) if u < 1 else ctx.log(smaller)

        return arithmetic.elementwise(scalar)(u, a)

    @staticmethod
    def _slopes(arithmetic: Arithmetic, value: Array, u: Array, a: Array) -> list[Array]:
        """The size of the slope, doubled for the rounding inside SciPy's function. The half-integer a is exact."""
        log, log_gamma = arithmetic.function("log"), arithmetic.function("loggamma")
        log_density = -2 * a * log(u + 1 / u) + log_gamma(2 * a) - 2 * log_gamma(a)
        return [4 * arithmetic.function("exp")(log_density - value) / u, a * 0]
