"""What the posterior's calculation adds for patterns with no labels."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import sympy
from sympy import S, log, sqrt

from ...core import Average, Exact, q, t
from ...saddle.system import System
from ..notation import V
from ..parts.stand_ins import typical
from ..terms import shared_field
from ..terms.exact_labels import Taken
from ..terms.patterns import Patterns
from .hats import HatForm
from .recipe import Recipe

_TEXT = r"Each component of $Z$ turns $t$ into another normal variable, so the means over the patterns are"
_DIVERGENCE, _INFORMATION = sympy.symbols("divergence information", real=True, cls=sympy.Dummy)


def take_means(steps: Recipe, patterns: Patterns) -> None:
    """Go on with the means of Z ln Z and Z'^2/Z in the forms that are computed. One normal has left neither."""
    chance, slope = (patterns.smoothed(order, sqrt(q) * t, V) for order in (0, 1))
    means = Average(chance * log(chance), t), Average(slope**2 / chance, t)
    if len(patterns.density.mixture) > 1:
        shown = dict(zip(means, shared_field.of_a_mixture(patterns), strict=True))
        steps.take(Taken(shown, {}), _TEXT, "unsupervised.components")
    elif not patterns.density.mixture:
        steps.take(Taken({}, dict(zip(means, (_DIVERGENCE, _INFORMATION), strict=True))))


def completed(found: HatForm, patterns: Patterns) -> HatForm:
    """With the quadrature of those means, and the scales on which the density shapes the curve."""
    density, power = patterns.density, patterns.power
    if not density.mixture:
        blur = shared_field.Blur(patterns)
        # At q = 0 the students share nothing, and Z' is the mean of the field over its variance.
        unshared = {_DIVERGENCE: S.Zero, _INFORMATION: (density.mean / power) ** 2} if found.at_prior[q] == 0 else {}
        stage = {_DIVERGENCE: blur.divergence, _INFORMATION: blur.information}
        found = dataclasses.replace(found, stages=(*found.stages, stage), unaligned={**found.unaligned, **unshared})

    def scales(values: Exact, of_the_prior: HatForm = found) -> dict[str, Any]:
        own, spread = of_the_prior.scales(values), typical(density.power / power, values)
        # If the variance gives nothing away either, the pull on a small overlap is lost in rounding sooner.
        faint = density.mean == 0 and abs(spread - 1) < 1e-12
        return {**own, "smallest_hat": own["smallest_hat"] * (100 if faint else 1 / max(spread, 1))}

    narrowest = sympy.Min(*(variance for _, _, variance in density.mixture)) if density.mixture else S.Zero
    limit = found.limit and functools.partial(_unbounded, found.limit)
    return dataclasses.replace(found, noise=narrowest, limit=limit, scales=scales, **scales({}))


def _unbounded(limit: Callable[[], System]) -> System:
    """The likelihood is relative to that of no structure, so every pattern raises the potential."""
    teacher = limit()
    return dataclasses.replace(teacher, observables={**teacher.observables, "potential": S.Infinity})
