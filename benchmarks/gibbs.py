"""Effective Gibbs samples, against hit-and-run in NumPy and against the public sampler hopsy.

Every chain starts in equilibrium, and is scored by the autocorrelation of all its weights.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numerics.perceptron._version_space import Billiard

from ._timing import Ratio

Sampler = Callable[[], np.ndarray]
HOPSY = {
    "TruncatedGaussianProposal": 4,
    "UniformCoordinateHitAndRunProposal": 1500,
    "GaussianCoordinateHitAndRunProposal": 1500,
}


def cost(sampler: Sampler) -> tuple[float, float]:
    """The CPU seconds for one effective sample of the direction, and the states that the run was worth."""
    start = time.process_time()
    states = sampler()
    spent = time.process_time() - start
    states = states / np.linalg.norm(states, axis=1, keepdims=True)
    # Centring a short chain on its own mean hides slow modes, which flatters the slow baselines.
    spectrum = np.abs(np.fft.rfft(states - states.mean(axis=0), 2 * len(states), axis=0)) ** 2
    covariance = np.fft.irfft(spectrum.sum(axis=1))[: len(states) // 2 * 2]
    pairs = (covariance / covariance[0]).reshape(-1, 2).sum(axis=1)
    effective = len(states) / max(2 * pairs[: np.argmax(pairs < 0)].sum() - 1, 1)  # Geyer's positive sequence
    return float(spent / effective), float(effective)


def hit_and_run(A: np.ndarray, w: np.ndarray, rng: np.random.Generator, states: int, thinning: int) -> np.ndarray:
    """Along random great circles, with the fields of many directions from one product."""
    path = []
    for _ in range(states):
        directions, fields = rng.standard_normal((thinning, len(w))), A @ w
        for v, speeds in zip(directions, directions @ A.T, strict=True):
            along = v @ w
            v, speeds = v - along * w, speeds - along * fields
            length = np.sqrt(v @ v)
            rates = speeds / fields
            angle = rng.uniform(-np.arctan2(length, rates.max()), np.arctan2(length, -rates.min()))
            cos, sin = np.cos(angle), np.sin(angle) / length
            w, fields = cos * w + sin * v, cos * fields + sin * speeds
        path.append(w)
    return np.array(path)


def hopsy_samplers(hopsy: Any, A: np.ndarray, w: np.ndarray) -> Iterator[tuple[str, Sampler]]:
    """Its samplers of a standard Gaussian in the cone, whose directions are uniform. It needs a box around that."""
    p, n = A.shape
    problem = hopsy.add_box_constraints(hopsy.Problem(-A, np.zeros(p), hopsy.Gaussian(np.zeros(n), np.eye(n))), -10, 10)
    for name, thinning in HOPSY.items():
        chain = hopsy.MarkovChain(problem, getattr(hopsy, name), starting_point=w * np.sqrt(n))

        def sampler(chain: Any = chain, thinning: int = thinning) -> np.ndarray:
            return hopsy.sample(chain, hopsy.RandomNumberGenerator(0), n_samples=600, thinning=thinning)[1][0]

        yield name, sampler


def _billiard(n: int, p: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Aligned patterns, a point inside, the cost of an effective sample and that of the start."""
    X = rng.standard_normal((p, n))
    y = np.sign(X @ rng.standard_normal(n))
    Billiard(X, y, rng)  # compiles
    start = time.process_time()
    chain = Billiard(X, y, rng)
    setup = time.process_time() - start
    each = min(cost(lambda: chain.draw(3000))[0] for _ in range(3))
    return X * y[:, None], chain.draw(1)[0], each, setup


def ratios() -> Iterator[Ratio]:
    rng = np.random.default_rng(0)
    A, w, ours, setup = _billiard(200, 1000, rng)
    theirs, effective = cost(lambda: hit_and_run(A, w, rng, 500, 400))
    note = f"Its run was worth {effective:.0f} samples; our start takes {setup:.2g} s more."
    yield Ratio("an effective Gibbs sample, n = 200, p = 1000", "hit-and-run in NumPy", ours, theirs, 500, note)
    try:
        import hopsy
    except ImportError:
        print('hopsy is not installed; pip install -e ".[benchmark]" adds its comparison', file=sys.stderr)
        return
    A, w, ours, setup = _billiard(100, 200, rng)
    (theirs, effective), name = min((cost(sampler), name) for name, sampler in hopsy_samplers(hopsy, A, w))
    note = f"Its run was worth {effective:.0f} samples; our start takes {setup:.2g} s more."
    yield Ratio("an effective Gibbs sample, n = 100, p = 200", f"hopsy's {name}", ours, theirs, 300, note)
