"""The posterior of one weight from a mixture of Gaussians, by the odds of its components.

The general forms cancel near the teacher, where a small noise makes the hat 1e10 or more, and their integrands have
narrow features. These have neither fault.
"""

import itertools

import sympy
from sympy import log, sqrt

from ...core import average, q_hat, t
from ...core.symbolic import LogSumExp
from ..notation import V
from ..parts.priors import Prior
from ..parts.spectrum import Spectrum

Component = tuple[sympy.Expr, ...]  # weight, mean and variance


def weights_potential(prior: Prior, spectrum: Spectrum) -> sympy.Expr:
    """G_S - q q_hat / 2, by the mutual information between a weight and its field."""
    return q_hat * V / 2 - sympy.Add(*(share * _information(prior, variance * q_hat) for variance, share in spectrum))


def differ_in_scale(prior: Prior) -> bool:
    """Whether there are several components, all about zero. Other mixtures would lose a small q to cancellation."""
    return len(prior.components) > 1 and all(mean == 0 for _, mean, _ in prior.components)


def overlap_and_variance(prior: Prior, spectrum: Spectrum) -> tuple[sympy.Expr, sympy.Expr]:
    """q and V for components that `differ_in_scale`: as if each weight's were known, and the doubt between them."""
    shared = left = sympy.S.Zero
    for size, share in spectrum:
        hat = size * q_hat
        doubt = sympy.Add(*(_doubt(prior, hat, *pair) for pair in itertools.combinations(prior.components, 2)))
        shared += share * size * (sympy.Add(*(p * hat * v**2 / (1 + hat * v) for p, _, v in prior.components)) - doubt)
        left += share * size * (sympy.Add(*(p * v / (1 + hat * v) for p, _, v in prior.components)) + doubt)
    return shared, left


def _doubt(prior: Prior, hat: sympy.Expr, *pair: Component) -> sympy.Expr:
    """The squared gap between their means, averaged over the narrower of two components, on which it is smooth."""
    own, other = pair[::-1] if (pair[0][2] - pair[1][2]).is_positive else pair
    if hat == 0:
        return sympy.S.Zero
    chance = LogSumExp(*_odds(prior, hat, own)).fdiff(prior.components.index(other) + 1)
    gap = hat * (own[2] - other[2]) ** 2 / ((1 + hat * own[2]) * (1 + hat * other[2]) ** 2)
    return own[0] * gap * average(t**2 * chance, t)


def _information(prior: Prior, hat: sympy.Expr) -> sympy.Expr:
    """What sqrt(hat) w + t tells of w: of its value within its component, and of which that is."""
    each = ((x[0], log(1 + hat * x[2]) / 2 - average(LogSumExp(*_odds(prior, hat, x)), t)) for x in prior.components)
    return sympy.Add(*(weight * told for weight, told in each)) if hat != 0 else sympy.S.Zero


def _odds(prior: Prior, hat: sympy.Expr, own: Component) -> list[sympy.Expr]:
    """The logarithm of each component's weight times its density over that of `own`, at a field drawn from `own`."""
    found, spread = [], 1 + hat * own[2]
    for weight, mean, variance in prior.components:
        gap, width = sqrt(hat) * (own[1] - mean), 1 + hat * variance
        square = gap**2 + 2 * gap * sqrt(spread) * t + hat * (own[2] - variance) * t**2
        found.append(log(weight) + log(spread / width) / 2 - square / (2 * width))
    return found
