"""The weights' part of the posterior's potential by mutual information, which keeps its digits near the teacher.

As it is printed, two terms of the size of the hat cancel, and a small noise makes that hat 1e10 or more.
"""

import sympy
from sympy import log, sqrt

from ...core import average, q_hat, t
from ...core.symbolic import LogSumExp
from ..notation import V
from ..parts.priors import Prior
from ..parts.spectrum import Spectrum


def weights_potential(prior: Prior, spectrum: Spectrum) -> sympy.Expr:
    """G_S - q q_hat / 2."""
    return q_hat * V / 2 - sympy.Add(*(share * _information(prior, variance * q_hat) for variance, share in spectrum))


def _information(prior: Prior, hat: sympy.Expr) -> sympy.Expr:
    """Between a weight w and sqrt(hat) w + t: that about its component, and that about its value within it."""
    total = sympy.S.Zero
    for weight, mean, variance in prior.components if hat != 0 else ():
        spread = 1 + hat * variance

        def odds(other: tuple[sympy.Expr, ...], mean: sympy.Expr = mean, spread: sympy.Expr = spread) -> sympy.Expr:
            chance, gap, width = other[0], sqrt(hat) * (mean - other[1]), 1 + hat * other[2]
            square = gap**2 + 2 * gap * sqrt(spread) * t + sympy.expand(spread - width) * t**2
            return log(chance) + log(spread / width) / 2 - square / (2 * width)

        total += weight * (log(spread) / 2 - average(LogSumExp(*map(odds, prior.components)), t))
    return total
