"""Many trials of an ensemble, over a grid of sizes and loads."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core import Estimate, Grid, new_header, sweep
from ..teaching import OBSERVABLES, Run, assembled
from ._learners import Counts

Learner = Callable[[int, int, np.random.Generator], Counts]
MAX_ENTRIES = 5 * 10**7  # of one training set
_EXTRAS = ("potential", "entropy", "certain", "unconverged", "lead", "lead_slope", "merged")


@dataclass(frozen=True)
class Study:
    """A run, and what its learner counts besides. A count that it does not make is zero."""

    run: Run
    extras: dict[str, Estimate]

    def __getitem__(self, name: str) -> Estimate:
        return getattr(self.run, name) if name in OBSERVABLES else self.extras[name]


def study(
    name: str, learner: Learner, n: Sequence[int], alpha: Sequence[float], samples: int, seed: int, jobs: int
) -> Study:
    if max(n) ** 2 * max(alpha) > MAX_ENTRIES:
        raise ValueError(f"n={max(n)}, alpha={max(alpha):g}: a training set holds at most {MAX_ENTRIES:.0e} numbers")
    grid = Grid.of(n, alpha)
    table = sweep(functools.partial(_trial, learner), grid.points, samples, seed, jobs)
    extras = {extra: Estimate.of(table[:, :, k]) for k, extra in enumerate(_EXTRAS, len(OBSERVABLES))}
    return Study(assembled(new_header(name, seed, grid._asdict()), table), extras)


def _trial(learner: Learner, n: int, p: int, rng: np.random.Generator) -> list[float]:
    counts = learner(n, p, rng)
    return [counts[name] for name in OBSERVABLES] + [counts.get(name, 0.0) for name in _EXTRAS]
