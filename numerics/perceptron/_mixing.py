"""Whether a Markov chain forgets where it was."""

from collections.abc import Callable

import numpy as np

MIXED = 0.6  # the least share of the distance between two chains that one step must cover


class CannotMix(ValueError):
    """A sampler did not reach equilibrium, so it has no sample to give."""

    __module__ = "numerics.perceptron"


class SeparableByChance(CannotMix):
    """A loss with no ridge has no minimum on this training set, as it would on a larger one."""


class NoStudent(CannotMix):
    """No student that the model allows gives the labels of this training set."""


def stride_that_mixes(
    pair: Callable[[float], tuple[np.ndarray, np.ndarray]], stride: float, doublings: int, sampler: str
) -> float:
    """Double the stride until successive states of a chain are nearly as far apart as two separate chains.

    `pair(stride)` continues both chains and returns their states, one to a row.
    """
    for _ in range(doublings + 1):
        first, second = pair(stride)
        step = np.mean([np.sum(np.diff(states, axis=0) ** 2, axis=1) for states in (first, second)])
        apart = np.sum((first[:, None] - second[None]) ** 2, axis=2).mean()
        if step >= MIXED * apart:
            return stride
        stride *= 2
    raise CannotMix(
        f"{sampler} does not mix: its longest stride covers {step / apart:.0%} "
        f"of the squared distance between two chains, and {MIXED:.0%} is needed"
    )
