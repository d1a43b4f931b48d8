"""Students at a finite temperature, and students that are annealed together with their examples."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..core import examples, real, whole
from ._mixing import stride_that_mixes
from ._model import Definition, Model, definition_of
from ._version_space import MAX_DRAWN

Chain = Callable[[int, int], np.ndarray]  # (stride, count) -> states
_PILOT = 4  # states of each chain in the mixing check
_DISCARDED = 6  # after it: the states that passed are no fair sample, and the overlap is the last to settle


def metropolis(
    model: Model, X: ArrayLike, y: ArrayLike, rng: np.random.Generator, beta: float, draws: int = 1
) -> np.ndarray:
    """Students from the prior times exp(-beta mistakes), one to a row; `CannotMix` if two chains do not meet.

    A student answers with the likelier label at its own field.
    """
    return at_temperature(definition_of(model), *examples(X, y), rng, beta, draws)


def at_temperature(
    model: Definition, X: np.ndarray, y: np.ndarray, rng: np.random.Generator, beta: float, draws: int
) -> np.ndarray:
    from ._sweeps import thermal

    n, beta = X.shape[1], real("beta", beta)
    draws = whole("draws", draws, 1, MAX_DRAWN // n)
    if len(y) == 0 or beta == 0:
        return np.array([model.draw(rng, n)[0] for _ in range(draws)])
    if model.spherical and n == 1:
        raise ValueError("n=1: Metropolis on the sphere needs n >= 2")
    columns = np.ascontiguousarray(X.T / np.sqrt(n), np.float32)
    cuts, costs = model.decision.cuts.astype(np.float32), -np.outer(model.decision.sizes, y).astype(np.float32)

    def chain() -> Chain:
        state = (*model.draw(rng, n), _prior(model), model.spherical, columns, cuts, costs, beta)
        return functools.partial(thermal, *state, rng=rng)

    return _settled(model, chain, 8, 11, draws, f"Metropolis at beta={beta:g}, n={n}, p={len(y)}")


def annealed(model: Definition, teacher: np.ndarray, p: int, rng: np.random.Generator, draws: int) -> np.ndarray:
    """Students weighted by their likelihood averaged over training sets, which the chain samples as well."""
    from ._sweeps import annealed as sweeps

    n, log_chance = len(teacher), _log_chance(model)

    def chain() -> Chain:
        u, v = rng.standard_normal((2, p))
        labels = rng.random(p) < model.chance(u * np.sqrt(np.mean(teacher**2)))
        state = model.draw(rng, n)[0], teacher, _prior(model), model.spherical, np.array([u, v, labels])
        return functools.partial(sweeps, *state, log_chance, model.chance.reach, rng=rng)

    # The examples hold the overlap back: it relaxes several times more slowly than single weights do.
    return _settled(model, chain, 16 * n, 6, draws, f"the annealed chain at n={n}, p={p}")


def _settled(
    model: Definition, start: Callable[[], Chain], stride: int, doublings: int, draws: int, name: str
) -> np.ndarray:
    chains = start(), start()

    def pair(stride: float) -> tuple[np.ndarray, np.ndarray]:
        first, second = (chain(int(stride), _PILOT) for chain in chains)
        mirror_images = model.mirrored and first.sum(axis=0) @ second.sum(axis=0) < 0
        return first, -second if mirror_images else second

    stride = int(stride_that_mixes(pair, stride, doublings, name))
    return chains[0](stride, _DISCARDED + draws)[_DISCARDED:]


def _prior(model: Definition) -> np.ndarray:
    return np.array([np.cumsum(model.weights), model.means, np.sqrt(model.variances)])


@functools.lru_cache(maxsize=4)
def _log_chance(model: Definition, cells: int = 2**16) -> np.ndarray:
    chance = model.chance((np.arange(cells) + 0.5 - cells / 2) * (2 * model.chance.reach / cells))
    return np.log(np.maximum([1 - chance, chance], 1e-100))
