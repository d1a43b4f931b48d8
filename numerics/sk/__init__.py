"""The Sherrington-Kirkpatrick spin glass, by heat-bath Monte Carlo with parallel tempering, or by enumeration.

The energy of n spins +-1 is -sum_{i<j} J_ij s_i s_j - h sum_i s_i. The J_ij are Gaussian, of mean J/n and variance 1/n.

>>> from numerics import sk
>>> sk.simulate(n=[16, 32], beta=[0.5, 1, 1.5], h=0.5, samples=4).q.mean.shape
(2, 3)
"""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arguments import MAX_SAMPLES, listed, real, whole
from ..core.estimate import Estimate
from ..core.halves import halves
from ..core.running.workers import affordable_jobs
from ..core.sweep import sweep
from ..perceptron import CannotMix

__all__ = ["Averages", "CannotMix", "ground_state", "simulate"]

_MAX_SPINS, _MAX_SWEEPS, _MAX_SETTING = 10**4, 10**7, 100
_MAX_LISTED, _BLOCK = 30, 2**16  # spins of which every state is tried, and the states tried at once
_REPLICAS = 4  # the square of a connected correlation needs two independent pairs
_STATES = 128  # measured in each replica, after half as many that are discarded
_LAG = _STATES // 4
_MEMORY = 0.03  # the share of the distance between replicas that one may fail to cover in _LAG states
_STALE = 0.03  # the share of the states that may stem from the random start without having melted
_WORK = 10**9  # multiplications in one call of the kernel, during which Ctrl-C must wait


def __dir__() -> list[str]:
    return __all__


@dataclass(frozen=True)
class Averages:
    """The outcome of `simulate`: thermal averages, averaged over the couplings. Each has shape (len(n), len(beta)).

    `m` and `energy` are for one spin, and `q` is the overlap of two replicas. At h = 0, where every state is as likely
    as its mirror image, `m` and `q` are taken without their sign. `susceptibility` is that of the spin glass,
    (1/n) sum_ij (<s_i s_j> - <s_i><s_j>)^2, and `local_susceptibility` is its part with i = j.
    One set of couplings serves every beta, so the entries of a row are correlated.
    """

    n: np.ndarray
    beta: np.ndarray
    m: Estimate
    q: Estimate
    energy: Estimate
    susceptibility: Estimate
    local_susceptibility: Estimate


def simulate(
    *,
    n: ArrayLike,
    beta: ArrayLike,
    J: float = 0,
    h: float = 0,
    sweeps: int = 256,
    samples: int = 100,
    seed: int = 0,
    jobs: int = 1,
) -> Averages:
    """Run four replicas on each of `samples` sets of couplings, for each n; `CannotMix` if they need more `sweeps`.

    `sweeps` is rounded up to a multiple of 128, and half as many again are made first and discarded.
    """
    sizes = np.array([whole("n", size, 2, _MAX_SPINS) for size in listed("n", n)])
    betas = np.array([real("beta", x, 0, _MAX_SETTING) for x in listed("beta", beta)])
    J, h = (real(name, x, -_MAX_SETTING, _MAX_SETTING) for name, x in (("J", J), ("h", h)))
    stride = -(-whole("sweeps", sweeps, 1, _MAX_SWEEPS) // _STATES)
    largest, count = int(sizes.max()), len(sizes) * whole("samples", samples, 1, MAX_SAMPLES)
    each = 24.0 * largest * (largest + _REPLICAS * _STATES * len(betas) + len(_ladder(betas, J, largest)))
    jobs = affordable_jobs(f"a glass of {largest} spins at {len(betas)} temperatures", jobs, count, each=each)
    table = sweep(functools.partial(_trial, betas, J, h, stride), sizes[:, None], samples, seed, jobs)
    *observed, stale, apart, covered = np.split(table, range(1, 8), axis=1)
    for i, j in np.ndindex(len(sizes), len(betas)):
        where = f"at n={sizes[i]}, beta={betas[j]:g} the chains do not mix in sweeps={stride * _STATES}"
        _require_mixed(where, stale[i, :, j], apart[i, :, j], covered[i, :, j])
    return Averages(sizes, betas, *(Estimate.of(x[:, 0]) for x in observed))


def ground_state(
    n: ArrayLike, *, J: float = 0, h: float = 0, samples: int = 100, seed: int = 0, jobs: int = 1
) -> Estimate:
    """The least energy for each spin, by trying every state of `samples` sets of couplings; one entry for each n."""
    sizes = np.array([whole("n", size, 2, _MAX_LISTED) for size in listed("n", n)])
    J, h = (real(name, x, -_MAX_SETTING, _MAX_SETTING) for name, x in (("J", J), ("h", h)))
    return Estimate.of(sweep(functools.partial(_least_energy, J, h), sizes[:, None], samples, seed, jobs))


def _least_energy(J: float, h: float, n: int, rng: np.random.Generator) -> float:
    """An energy is that of two halves and of the couplings between them, so one product of matrices lists them all."""
    couplings, (left, right), k = _couplings(n, J, rng), halves((-1.0, 1.0), n), n // 2
    right = right if h else right[: len(right) // 2]  # mirror images are alike
    blocks = (left, couplings[:k, :k]), (right, couplings[k:, k:])
    first, second = (np.vecdot(S @ within / 2 + h, S) for S, within in blocks)
    rows = np.column_stack([left, first, np.ones(len(left))])
    columns = np.vstack([couplings[:k, k:] @ right.T, np.ones(len(right)), second])
    step = max(_BLOCK // len(right), 16)
    return -max((rows[i : i + step] @ columns).max() for i in range(0, len(rows), step)) / n


def _require_mixed(where: str, stale: np.ndarray, apart: np.ndarray, covered: np.ndarray) -> None:
    """A chain that has forgotten its past is as far from it as from another replica.

    Exchanges among frozen states would pass for forgetting, so the states must also have melted since the start.
    Both are judged over all samples at once: to drop or prolong the slow ones as they show up would bias the means.
    """
    if stale.mean() > _STALE:
        raise CannotMix(
            f"{where}: {stale.mean():.0%} of the states have never been to a high temperature, "
            f"and {_STALE:.0%} are allowed; ask for more sweeps"
        )
    distance, lack = apart.mean(), Estimate.of((apart - covered).ravel())
    chance = min(4 * lack.error, 0.3 * distance) + 0.05  # the last for a state so cold that spins seldom flip
    if lack.mean > _MEMORY * distance + chance:
        raise CannotMix(
            f"{where}: a quarter of them covers {1 - lack.mean / distance:.0%} of the distance between two replicas, "
            f"and {1 - _MEMORY:.0%} is needed; ask for more sweeps"
        )


def _melting(J: float) -> float:
    """A beta below which neither a ferromagnet nor a glass holds on to its state."""
    return 1 / max(1, J)


def _ladder(betas: np.ndarray, J: float, n: int) -> np.ndarray:
    """The betas, and enough others that exchanges lead from each to where no order survives."""
    hot = _melting(J)
    stops = np.unique([hot, *betas[betas > hot]])
    step = 1.5 / np.sqrt(n)  # in ln beta, at which the energies of neighbours still overlap
    rungs = [np.geomspace(a, b, math.ceil(np.log(b / a) / step) + 1)[:-1] for a, b in itertools.pairwise(stops)]
    return np.unique(np.concatenate([betas, *rungs]))


def _couplings(n: int, J: float, rng: np.random.Generator) -> np.ndarray:
    upper = np.triu(J / n + rng.standard_normal((n, n)) / np.sqrt(n), 1)
    return upper + upper.T


def _trial(betas: np.ndarray, J: float, h: float, stride: int, n: int, rng: np.random.Generator) -> list[np.ndarray]:
    """For each beta: the observables, and the signs of mixing.

    Those are the share of stale states, the spins in which two replicas differ, and the spins that each one changes.
    """
    from ._kernels import temper

    couplings, ladder = _couplings(n, J, rng), _ladder(betas, J, n)
    S = np.empty((_REPLICAS, _STATES * 3 // 2, len(betas), n), np.float32)  # in which sums over spins are exact
    span = max(_WORK // (stride * len(ladder) * n * n), 1)
    (energy, stale), kept = np.empty((2, *S.shape[:-1])), np.searchsorted(ladder, betas)
    for replica in range(_REPLICAS):
        spins = 2.0 * rng.integers(2, size=(len(ladder), n)) - 1
        row, unmelted = np.arange(len(ladder)), ladder > _melting(J)
        for start in range(0, S.shape[1], span):
            chains = spins, spins @ couplings, np.empty(len(ladder)), row, unmelted
            record = tuple(x[replica, start : start + span] for x in (S, energy, stale))
            temper(couplings, h, ladder, _melting(J), chains, stride, kept, record, rng)
    S, energy, stale = S[:, -_STATES:], energy[:, -_STATES:], stale[:, -_STATES:]
    total = _summed(S)
    # Each of these is one way to split the replicas into two pairs.
    pairings = [((0, 1), (2, 3)), ((0, 2), (1, 3)), ((0, 3), (1, 2))]
    overlaps = np.array([_summed(S[a] * S[b]) for pairs in pairings for a, b in pairs])
    # The mean of (s_i - s'_i)(s_j - s'_j)/2 over two replicas is the connected correlation.
    products = np.array([(S[a] - S[b]) * (S[c] - S[d]) / 2 for (a, b), (c, d) in pairings])
    signed = np.abs if h == 0 else np.positive
    extensive = signed(total), signed(overlaps), energy, _summed(products) ** 2, _summed(products**2)
    apart = (n - np.abs(overlaps).mean(axis=(0, 1))) / 2
    covered = (n - np.abs(_summed(S[:, _LAG:] * S[:, :-_LAG])).mean(axis=1)) / 2
    return [*(x.mean(axis=(0, 1)) / n for x in extensive), stale.mean(axis=(0, 1)), apart, *covered]


def _summed(values: np.ndarray) -> np.ndarray:
    """Over the spins. On an axis so short, `einsum` is several times as fast as `sum`."""
    return np.einsum("...i->...", values).astype(float)
