"""The mean over a Gaussian t of the integral over y of a function of blurred densities.

Such a density is itself an integral, over x, of the Gaussian about the mean that t sets, times the noise's Gaussian
about f(x). The first factor does not depend on y, nor the second on t. So on Gauss-Legendre panels in all three
variables, the densities are sums of small matrix products.
"""

from .curve import Curve
from .densities import Kernel
from .integrands import Problem
from .totals import MAX_DIGITS, in_digits, in_doubles

__all__ = ["MAX_DIGITS", "Curve", "Kernel", "Problem", "in_digits", "in_doubles"]
