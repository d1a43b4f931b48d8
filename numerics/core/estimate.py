"""Means with their standard errors, and their extrapolation to infinite size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arguments import listed, real


@dataclass(frozen=True)
class Estimate:
    """A mean over independent trials, and its standard error. `samples` has one last axis more."""

    mean: Any
    error: Any
    samples: Any = None
    _freedom: float = np.inf  # degrees of freedom of the error
    _misfit: float = 1.0  # of an extrapolation: the chance that the sizes would follow their law as badly as they do

    @classmethod
    def of(cls, samples: Any) -> "Estimate":
        """The estimate from independent samples along the last axis."""
        samples = np.asarray(samples, dtype=float)
        if not (count := samples.shape[-1] if samples.ndim else 0):
            raise ValueError("an estimate needs at least one sample, along the last axis")
        spread = samples.std(axis=-1, ddof=1) if count > 1 else np.full(samples.shape[:-1], np.inf)
        return cls(samples.mean(axis=-1), spread / np.sqrt(count), samples, count - 1)

    def __getitem__(self, index: Any) -> "Estimate":
        samples = None if self.samples is None else np.moveaxis(self.samples, -1, 0)[:, *np.index_exp[index]]
        moved = None if samples is None else np.moveaxis(samples, 0, -1)
        return Estimate(self.mean[index], self.error[index], moved, self._freedom, self._misfit)

    def __repr__(self) -> str:
        mean, error = map(_text, (self.mean, self.error))
        return f"Estimate(mean={mean}, error={error})"


def freedom_of(estimate: Estimate) -> float:
    return estimate._freedom  # noqa: SLF001 - a public attribute would be a promise to users


def misfit_of(estimate: Estimate) -> float:
    return estimate._misfit  # noqa: SLF001 - a public attribute would be a promise to users


def _text(values: Any) -> str:
    if np.ma.is_masked(values):  # the numbers under a mask mean nothing
        return str(np.ma.round(values, 5))
    return np.array2string(np.asarray(values), precision=5)


def stacked(estimates: Sequence[Estimate]) -> Estimate:
    """Independent estimates along a new first axis."""
    means, errors = np.array([e.mean for e in estimates]), np.array([e.error for e in estimates])
    fits = [misfit_of(e) for e in estimates if misfit_of(e) < 1]
    return Estimate(means, errors, None, min(freedom_of(e) for e in estimates), _worst(fits))


def misfit(n: np.ndarray, estimate: Estimate, *powers: float) -> float:
    """The chance that a law with these powers of 1/n leaves residuals as large as those of a mean at each n."""
    from scipy.special import fdtrc

    design = (n.min() / n[:, None]) ** np.array(powers) / estimate.error[:, None]
    target = estimate.mean / estimate.error
    squares, spare = np.sum((design @ np.linalg.lstsq(design, target)[0] - target) ** 2), len(n) - len(powers)
    return float(fdtrc(spare, min(freedom_of(estimate), 1e6), squares / spare)) if spare else 1.0


def _worst(chances: Sequence[float]) -> float:
    """A bound on the chance that the least of so many is as small as it is."""
    return min(min(chances, default=1.0) * max(len(chances), 1), 1.0)


def extrapolated(sizes: Sequence[float], estimate: Estimate, powers: Sequence[float] = (1,)) -> Estimate:
    """The constant a of a fit a + b/n + ... to independent estimates at each size, along the first axis.

    `extrapolated(run.n, run.epsilon)` is the error at infinite n, for each alpha. `powers` are those of 1/n in the fit.
    """
    n = np.array([real("size", size, ends="()") for size in listed("sizes", sizes)])
    powers = [real("power", power, ends="()") for power in np.ravel(powers)]
    if not isinstance(estimate, Estimate) or np.shape(estimate.mean)[:1] != n.shape:
        raise ValueError(f"extrapolation needs an Estimate with one row for each of the {len(n)} sizes")
    if not all(np.isfinite(np.ma.filled(x, np.nan)).all() for x in (estimate.mean, estimate.error)):
        raise ValueError("extrapolation needs finite means and errors, and so at least 2 samples")
    if len(n) < len(powers) + 2 or len(set(n)) < len(n):  # `simulate` gives a size the same samples each time
        raise ValueError(f"extrapolation needs at least {len(powers) + 2} different sizes, and none twice")
    return intercept(n, estimate, powers)


def intercept(
    n: np.ndarray, estimate: Estimate, powers: Sequence[float] = (1,), counts: np.ndarray | None = None
) -> Estimate:
    """The fit of `extrapolated`. It needs no size to spare, though with none it cannot test its law.

    Given the `counts` of samples at each size, it weighs the sizes by them and pools their degrees of freedom.
    """
    design = np.column_stack([(n.min() / n) ** power for power in (0, *powers)])
    means, errors = (np.reshape(x, (len(n), -1)) for x in (estimate.mean, estimate.error))
    # Weights from a smooth law: those of each size's own noisy error would correlate with its mean.
    roots = np.ones((len(n), 1)) if counts is None else np.sqrt(counts)[:, None]
    logs = np.log(np.maximum(errors * roots, 1e-300))
    smooth = np.exp(np.polyval(np.polyfit(np.log(n), logs, 1, w=roots[:, 0]), np.log(n)[:, None]) - logs.mean(axis=0))
    smooth = np.where((errors > 0).all(axis=0), smooth, 1) / roots
    rows = np.array([np.linalg.pinv(design / s[:, None])[0] / s for s in smooth.T]).T
    shape = np.shape(estimate.mean)[1:]
    mean, error = (rows * means).sum(axis=0), np.sqrt(((rows * errors) ** 2).sum(axis=0))
    columns = (Estimate(*pair, None, freedom_of(estimate)) for pair in zip(means.T, errors.T, strict=True))
    noisy = (x for x in columns if (x.error > 1e-12 * np.abs(x.mean)).all())  # an exact value has only its rounding
    chance = _worst([misfit(n, column, 0, *powers) for column in noisy])
    freedom = freedom_of(estimate)
    if counts is not None:
        # Welch and Satterthwaite's. A few samples may agree by luck, so the usual law of their scatter is tried too.
        shares = np.hstack([(rows * smooth) ** 2, rows**2 / (n * counts)[:, None]])
        freedom = np.min(shares.sum(axis=0) ** 2 / (shares**2 / (counts[:, None] - 1)).sum(axis=0))
    return Estimate(mean.reshape(shape), error.reshape(shape), None, freedom, chance)
