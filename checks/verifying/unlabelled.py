"""The simulation that suits a result of `Unsupervised`."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from numerics.perceptron._scores import Counts
from numerics.perceptron._study import study
from numerics.perceptron._unsupervised import learners
from numerics.perceptron._unsupervised.source import Source
from theory import z
from theory.core import Result
from theory.replica.about import About, Posterior
from theory.replica.parts.density import Density
from theory.replica.unlabelled import Unsupervised

from ..judging import MESSAGE_PASSING, Inconclusive
from .definitions import Values, number, numerical_function, with_values
from .designs import group_of, quantity_of
from .experiments import BRIEF, Experiment, Reading

_MAX_KURTOSIS = 30


def numerical_source(model: Unsupervised, values: Values) -> Source:
    """With its parameters set. Beside the density, only the places at which to tabulate it finely cross over."""
    components = [[number(x, values) for x in part] for part in model.prior.components]
    places = Density(with_values(model.density, values)).places
    return Source(components, model.prior.spherical, numerical_function(model.density, z, values), places)


def without_labels(result: Result, values: Values) -> Experiment:
    about = cast(About[Unsupervised], result.about)
    source, vote = numerical_source(about.model, values), about.ensemble == Posterior(vote=True)
    group, quantity = group_of(result), quantity_of(result)
    if source.kurtosis > _MAX_KURTOSIS:
        raise Inconclusive(
            "the tails of the density are so heavy that a few patterns decide a run of any feasible size"
        )

    def by(method: str, learner: Callable[..., Counts], largest: int, samples: int, **options: object) -> Experiment:
        sampler = functools.partial(study, method, functools.partial(learner, source, **options))
        found = Experiment(method, sampler, largest, samples, True, 3, source, source.discrete, values, more=4)
        return replace(found, by=MESSAGE_PASSING) if "message passing" in method else found

    match group:
        case "onset" if source.blind:
            found = by("the first step of message passing", learners.growth, 96, 100)
            return replace(found, reading=Reading.GAIN, ceiling=192)
        case "onset":
            raise Inconclusive("an event at alpha=0 cannot be simulated")
        case "spinodal":
            found = by("message passing", learners.posterior, 800, 64, vote=False, faint=True)
            return replace(found, reading=Reading.LEAVING)
        case "transition":
            found = by("message passing from both sides", learners.coexistence, 720, 50)
            return replace(found, reading=Reading.CROSSING, more=2)
    if source.spiked and vote:
        return replace(by("the principal component", learners.component, 192, 100), local=False)
    # Some runs lose a weak overlap altogether, where zero is a solution.
    found = by("message passing", learners.posterior, 480, 40, vote=vote, faint=bool(group))
    found = replace(found, median=source.blind)
    if group or quantity not in ("overlap", "mse"):
        return found
    direct = by("Metropolis", learners.sampled, 96, 24, vote=vote, doublings=BRIEF)
    return replace(found, direct=replace(direct, ceiling=96, span=2.6, more=1, median=source.blind))
