"""Running the scenarios of `numerics.effects` and `numerics.online` at several sizes, for claims."""

from collections.abc import Callable, Sequence
from typing import Any

from numerics import Estimate, effects, online, rules
from numerics._estimate import extrapolated, stacked

from .._claim import Lab


def hebb_limit(lab: Lab, scenario: str, sizes: Sequence[int], samples: int, **options: Any) -> Estimate:
    """The error of the Hebb rule in a scenario, extrapolated to infinite n."""
    run = {"n": sizes, "samples": lab.samples(samples), "seed": lab.seed, "jobs": lab.jobs}
    return extrapolated(sizes, getattr(effects, scenario)(rules.hebb, **run, **options))


def online_limit(
    lab: Lab,
    modulation: Callable[..., Any],
    sizes: Sequence[int],
    samples: int,
    observables: Sequence[str] = ("epsilon", "overlap", "length"),
    **options: Any,
) -> Estimate:
    """Observables of an on-line rule, one a row, extrapolated to infinite n."""
    run = online.simulate(modulation, n=sizes, samples=lab.samples(samples), seed=lab.seed, jobs=lab.jobs, **options)
    return stacked([extrapolated(sizes, getattr(run, name)) for name in observables])


def observables(rule: Any) -> list[Any]:
    """The results of an on-line rule, in the order of `online_limit`."""
    return [rule.epsilon, rule.overlap, rule.length]
