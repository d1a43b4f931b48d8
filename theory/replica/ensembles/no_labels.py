"""What the posterior's calculation adds for patterns with no labels."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from sympy import S, log, sqrt

from ...core import Average, Exact, PrecisionError, q, t
from ...saddle.system import System
from ..notation import V
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms import shared_field
from ..terms.entropic import mean_of
from ..terms.exact_labels import Taken
from ..terms.patterns import Patterns
from .hats import HatForm
from .recipe import Recipe

_SHARED = r"Among the patterns $t$ is a multiple of the teacher's field plus normal noise, and so has the density"
_TAKEN = r"That density is $Z$ times the normal one, so the means over the patterns are"
_COMPONENTS = r"Each component of $Z$ turns $t$ into another normal variable, so the means over the patterns are"
_DIVERGENCE, _INFORMATION = sympy.symbols("divergence information", real=True, cls=sympy.Dummy)


def take_means(steps: Recipe, patterns: Patterns) -> None:
    """Go on with the means of Z ln Z and Z'^2/Z in the forms that are computed. One normal has left neither."""
    chance, slope = (patterns.smoothed(order, sqrt(q) * t, V) for order in (0, 1))
    means = Average(chance * log(chance), t), Average(slope**2 / chance, t)
    if len(patterns.density.mixture) > 1:
        shown = dict(zip(means, shared_field.of_a_mixture(patterns), strict=True))
        steps.take(Taken(shown, {}), _COMPONENTS, "unsupervised.shared_field")
    elif not patterns.density.mixture:
        divergence, information = patterns.over_the_shared_field(steps.d, _SHARED)
        computed = {divergence: _DIVERGENCE, information * q: _INFORMATION * q}
        shown = dict(zip(means, (divergence, information), strict=True))
        steps.take(Taken(shown, computed), _TAKEN, "unsupervised.shared_field")


def onset(prior: Prior, patterns: Patterns) -> sympy.Expr | None:
    """To first order q is rho^2 q_hat, and Z' is sqrt(q) t Z''. None if learning starts at once, or never so."""
    if mean_of(prior) != 0 or patterns.density.mean != 0 or _leaves(patterns):
        return None
    return 1 / (patterns.power * patterns.at_no_overlap(2)) ** 2


def _leaves(patterns: Patterns) -> int | None:
    """How a curve that leaves zero overlap begins, where the solver could not tell: see `HatForm.leaves`.

    The patterns whose fields exceed 1/sqrt(q) add their share of the variance to the pull on q. Without a fourth
    moment that outweighs the linear term, so zero overlap is never stable.
    """
    density = patterns.density
    tail = density.tail if density.known and not density.mixture else -np.inf
    if -5.4 < tail < -4.8:
        raise PrecisionError(
            f"the density falls as |z|^{tail:.3g}, which is too near the loss of its fourth moment "
            "for the start of learning to be found"
        )
    return 1 if tail > -5 else -1 if patterns.faint else 0 if tail > -8 else None


def completed(found: HatForm, patterns: Patterns) -> HatForm:
    """With the quadrature of those means, and the scales on which the density shapes the curve."""
    density, power = patterns.density, patterns.power
    if not density.mixture:
        blur = shared_field.Blur(patterns)
        unshared = {_DIVERGENCE: S.Zero, _INFORMATION: patterns.at_no_overlap(1) ** 2} if found.at_prior[q] == 0 else {}
        stage = {_DIVERGENCE: blur.divergence, _INFORMATION: blur.information}
        found = dataclasses.replace(found, stages=(*found.stages, stage), unaligned={**found.unaligned, **unshared})

    leaves = _leaves(patterns) if found.at_prior[q] == 0 == density.mean else None

    def scales(values: Exact, of_the_prior: HatForm = found) -> dict[str, Any]:
        own, spread = of_the_prior.scales(values), typical(density.power / power, values)
        # The pull on a small overlap is lost in rounding sooner where it is of a higher order.
        return {**own, "smallest_hat": own["smallest_hat"] * (100 if leaves == -1 else 1 / max(spread, 1))}

    narrowest = sympy.Min(*(variance for _, _, variance in density.mixture)) if density.mixture else S.Zero
    limit = found.limit and functools.partial(_unbounded, found.limit)
    return dataclasses.replace(found, noise=narrowest, leaves=leaves, limit=limit, scales=scales, **scales({}))


def _unbounded(limit: Callable[[], System]) -> System:
    """The likelihood is relative to that of no structure, so every pattern raises the potential."""
    teacher = limit()
    return dataclasses.replace(teacher, observables={**teacher.observables, "potential": S.Infinity})
