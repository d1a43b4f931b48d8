"""A result beside its simulation, carried to infinite size. Claims and `verify` share this."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics import Estimate
from numerics._estimate import extrapolated
from numerics.perceptron._study import Study
from theory import NoSolution, ValidityWarning
from theory.core.arguments import exact

from . import _doubts
from ._claim import Lab
from ._evidence import Equality, Inconclusive
from ._experiment import Experiment, Values, experiment_for, quantity_of

BRACKET = 0.1  # a spinodal is tried this share below and above its alpha
_ROUNDING = 1e-9
_FEW_STRAYS, _MANY_STRAYS = 0.01, 0.05  # shares of the runs that explain a gap, and that spoil the fit


@dataclass(frozen=True)
class Comparison:
    """Theory and simulation at each alpha.

    At each, `doubts` says why a disagreement would not count against the theory, `flaws` why an agreement would
    not count either, and `neglected` how far the fit may be off beyond its error.
    """

    alpha: np.ndarray
    expected: np.ndarray
    measured: Estimate
    study: Study
    doubts: list[str]
    flaws: list[str]
    neglected: list[float]

    @property
    def equality(self) -> Equality:
        return Equality(self.expected, self.measured)


def measured_by(lab: Lab, result: Any, alpha: Any, n: Sequence[int], samples: int) -> Equality:
    """For a claim: the evidence on a result with no free parameter, from the experiment that `verify` would choose."""
    experiment: Any = experiment_for(result, {})
    budget = (n, lab.samples(samples), lab.seed, lab.jobs)
    if alpha is None:
        return at_transition(result, {}, experiment, *budget).equality
    loads = np.atleast_1d(alpha).astype(float)
    require_reachable(result, {}, experiment, loads)
    return along_curve(result, {}, experiment, loads, *budget).equality


def along_curve(
    result: Any,
    values: Values,
    experiment: Experiment,
    loads: np.ndarray,
    n: Sequence[int],
    samples: int,
    seed: int,
    jobs: int,
) -> Comparison:
    quantity = quantity_of(result)
    expected = _theory(result, loads, values)
    found = experiment.perform(n, list(loads), samples, seed, jobs)
    # p is a whole number, so each size meets the curve at its own p / n.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ValidityWarning)
        own = found.run.p / found.run.n[:, None]
        shift, off = np.zeros(own.shape), own != loads
        if off.any():  # a value may take seconds, so none is computed twice
            shift[off] = np.broadcast_to(expected, own.shape)[off] - _theory(result, own[off], values)
    raw = found[quantity]
    comparison = _limit(found, loads, Estimate(raw.mean + shift, raw.error, None, raw._freedom), expected)
    for j, load in enumerate(loads):
        doubt = _doubts.about_the_errors(raw.samples[:, j])
        strayed = _strayed(result._ensemble, load, values, found["overlap"].samples[:, j]) if experiment.local else 0
        if strayed > _FEW_STRAYS:
            doubt = "at the smaller sizes some runs find the teacher too early; try larger n"
            comparison.flaws[j] = doubt if strayed > _MANY_STRAYS else comparison.flaws[j]
        if quantity == "overlap" and not expected[j] and abs(raw.mean[np.argmax(n), j]) < 3 / np.sqrt(max(n)):
            doubt = "unrelated weights overlap by about 1/sqrt(n); try larger n"
        comparison.doubts[j] = doubt or comparison.doubts[j]
    if "certain" in found.extras:
        _settle_recovery(comparison, raw.samples)
    return comparison


def at_transition(
    result: Any, values: Values, experiment: Experiment, n: Sequence[int], samples: int, seed: int, jobs: int
) -> Comparison:
    """Both branches are followed at the predicted alpha. Their potentials and slopes say where they really cross."""
    load = float(result._ensemble.transition.alpha(**values))
    found = experiment.perform(n, [load], samples, seed, jobs)
    apart = found["merged"].samples[:, 0] == 0
    if apart[np.argmax(n)].mean() < 0.9 or apart.mean(axis=1).min() < 0.5:
        raise Inconclusive(f"up to n={max(n)}, message passing does not keep the two branches apart; try larger n")

    def kept(name: str) -> Estimate:
        each = [Estimate.of(x[keep]) for x, keep in zip(found[name].samples[:, 0], apart, strict=True)]
        mean, error = np.array([[[x.mean] for x in each], [[x.error] for x in each]])
        return Estimate(mean, error, None, min(x._freedom for x in each))

    loads = found.run.p / found.run.n[:, None]
    if result._quantity == "transition.alpha":
        lead, slope = kept("lead"), kept("lead_slope").mean
        each = Estimate(loads - lead.mean / slope, lead.error / np.abs(slope), None, lead._freedom)
    else:
        poor = [[max(_on_stable_branches(result._ensemble, "epsilon", a, values))] for a in loads.flat]
        raw = kept("epsilon")  # at p / n, a little off the transition
        each = Estimate(raw.mean + result(**values) - np.array(poor), raw.error, None, raw._freedom)
    return _limit(found, np.array([load]), each, np.array([result(**values)]))


def around_spinodal(
    result: Any, values: Values, experiment: Experiment, n: int, samples: int, seed: int, jobs: int
) -> tuple[Estimate, Study]:
    """The share of runs of message passing that leave the poor branch, just below the spinodal and just above."""
    ensemble = result._ensemble
    load, edge = ensemble.spinodal.alpha(**values), ensemble.spinodal.epsilon(**values)
    loads = [load * (1 - BRACKET), load * (1 + BRACKET)]
    found = experiment.perform([n], loads, samples, seed, jobs)
    beyond = float(ensemble.epsilon(loads[1], **values))
    left = found["epsilon"].samples[0] < (edge + beyond) / 2
    # The error of a share of one half, which is the case to be rejected and the largest there is.
    return Estimate(left.mean(axis=1), np.full(2, 0.5 / np.sqrt(samples))), found


def _theory(result: Any, loads: np.ndarray, values: Values) -> np.ndarray:
    found = result(alpha=loads, **values)
    if np.ma.is_masked(found):
        raise NoSolution(f"{result.name} does not exist at alpha={loads[found.mask][0]:g}")
    return np.asarray(found)


def _on_stable_branches(ensemble: Any, name: str, load: float, values: Values) -> list[float]:
    """Rough values, equilibrium first. `branches` would spend seconds confirming those of the unstable ones."""
    solved = ensemble._at({argument.symbol: values[argument.name] for argument in ensemble._parameters})
    with solved.lock:
        return [state.rough(name) for state in solved.phases.states(exact(load), stable_only=True)]


def _strayed(ensemble: Any, load: float, values: Values, overlaps: np.ndarray) -> float:
    """The largest share of runs, at any size, that lie nearer to a better branch which is only metastable."""
    equilibrium, *others = _on_stable_branches(ensemble, "overlap", load, values) if load else [0.0]
    return max(((overlaps > (x + equilibrium) / 2).mean(axis=1).max() for x in others), default=0)


def require_reachable(result: Any, values: Values, experiment: Experiment, loads: np.ndarray) -> None:
    """Refuse where a sampler that starts from the prior is bound to settle on another branch than equilibrium."""
    for load in loads[loads > 0] if experiment.local else ():
        _require_reachable(result._ensemble, result._quantity, load, values)


def _require_reachable(ensemble: Any, quantity: str, load: float, values: Values) -> None:
    ensemble = ensemble._model.quenched if ensemble._kind == "bayes" else ensemble
    equilibrium, *others = _on_stable_branches(ensemble, "overlap", load, values)
    if any(other < equilibrium - 1e-9 for other in others):
        raise Inconclusive(
            f"at alpha={load:g}, past the transition and short of any spinodal, every known efficient sampler "
            "stays on the metastable branch"
        )
    if quantity in ("potential", "entropy") and ensemble._kind != "quenched":
        try:
            past = load > ensemble.transition.alpha(**values)
        except NoSolution:
            return
        if past:
            raise Inconclusive(f"at alpha={load:g} the potential would have to be integrated across the transition")


def _limit(found: Study, loads: np.ndarray, each: Estimate, expected: np.ndarray) -> Comparison:
    """The fit a + b/n at each alpha."""
    n = found.run.n.astype(float)
    each = Estimate(each.mean, np.maximum(each.error, _ROUNDING), None, each._freedom)
    columns = [each[:, j] for j in range(len(loads))]
    return Comparison(
        loads,
        expected,
        extrapolated(list(n), each),
        found,
        [_doubts.about_the_fit(n, column, x, len(loads)) for column, x in zip(columns, expected, strict=True)],
        [_doubts.flaw(n, column) for column in columns],
        [_doubts.neglected(n, column) for column in columns],
    )


def _settle_recovery(comparison: Comparison, samples: np.ndarray) -> None:
    """The share of runs that find the teacher tends to 0 or 1, and not as 1/n. Where they do, there is no fit."""
    found = comparison.study
    largest = int(np.argmax(found.run.n))
    certain, lost = found["certain"].mean, found["unconverged"].mean[largest]
    if lost.max() > 0.2:
        raise Inconclusive(f"message passing did not converge in {lost.max():.0%} of the runs at the largest n")
    if (split := (certain[largest] > 0.05) & (certain[largest] < 0.9)).any():
        raise Inconclusive(
            f"at alpha={found.run.alpha[split][0]:g}, n={found.run.n[largest]}, some runs find the teacher and some "
            "do not: this is too near the spinodal; try larger n"
        )
    sure = found["certain"].samples[largest] > 0
    for j in np.nonzero(certain[largest] >= 0.9)[0]:
        settled = Estimate.of(samples[largest, j][sure[j]])
        comparison.measured.mean[j], comparison.measured.error[j] = settled.mean, max(settled.error, _ROUNDING)
        comparison.doubts[j], comparison.flaws[j], comparison.neglected[j] = "", "", 0
