"""Setting a result of a model beside its simulation: along a curve, at a transition, or around a spinodal."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numerics import Estimate
from numerics.core.estimate import freedom_of, stacked
from numerics.perceptron._study import Study
from theory import NoSolution, ValidityWarning
from theory.core.symbolic.arguments import exact
from theory.replica.about import Posterior
from theory.replica.model import ensemble_of

from ..judging.claim import Lab
from ..judging.evidence import MOST_DROPPED, Inconclusive, dropped
from . import sampling_faults
from .experiments import Experiment, Values, experiment_for, quantity_of, siblings
from .fit import Comparison, Point, fitted

BRACKET = 0.1  # a spinodal is tried this share below and above its alpha
_ROUNDING = 1e-9
_FEW_STRAYS, _MANY_STRAYS = 0.01, 0.05  # shares of the runs that explain a gap, and that spoil the fit
_MOST_UNCONVERGED = 0.2


def measured_by(lab: Lab, results: Any, alpha: Any, n: Sequence[int], samples: int) -> Comparison:
    """For a claim: the evidence on a result with no free parameter, from the experiment that `verify` would choose.

    A list of results of one ensemble shares the runs that suit the first.
    """
    first, *others = results if isinstance(results, Sequence) else [results]
    experiment: Any = experiment_for(first, {})
    budget = (n, lab.samples(samples), lab.seed, lab.jobs)
    if alpha is None:
        return at_transition([first, *others], {}, experiment, *budget)
    loads = np.atleast_1d(alpha).astype(float)
    require_reachable(first, {}, experiment, loads)
    return along_curve([first, *others], {}, experiment, loads, *budget)


def along_curve(
    results: Sequence[Any],
    values: Values,
    experiment: Experiment,
    loads: np.ndarray,
    n: Sequence[int],
    samples: int,
    seed: int,
    jobs: int,
) -> Comparison:
    expected = [_theory(result, loads, values) for result in results]
    found = experiment.perform(n, list(loads), samples, seed, jobs)
    recovered, notes = _recovery(found)
    points = [
        _recovered(found, result, j, x[j]) if j in recovered else _on_curve(found, result, j, x[j], values, experiment)
        for result, x in zip(results, expected, strict=True)
        for j in range(len(loads))
    ]
    return Comparison(points, found, experiment.method, notes)


def _on_curve(found: Study, result: Any, j: int, expected: float, values: Values, experiment: Experiment) -> Point:
    n, load, quantity = found.run.n, found.run.alpha[j], quantity_of(result)
    # p is a whole number, so each size meets the curve at its own p / n.
    own = found.run.p[:, j] / n
    shift, off = np.zeros(len(n)), own != load
    if off.any():  # a value may take seconds, so none is computed twice
        with warnings.catch_warnings(action="ignore", category=ValidityWarning):
            shift[off] = expected - _theory(result, own[off], values)
    raw = found[quantity][:, j]
    doubt, flaw = sampling_faults.about_the_errors(raw.samples), ""
    strayed = _strayed(siblings(result), load, values, found["overlap"].samples[:, j]) if experiment.local else 0
    if strayed > _FEW_STRAYS:
        doubt = "at the smaller sizes some runs find the teacher too early; try larger n"
        flaw = doubt if strayed > _MANY_STRAYS else ""
    if quantity == "overlap" and not expected and abs(raw.mean[np.argmax(n)]) < 3 / np.sqrt(max(n)):
        doubt = "unrelated weights overlap by about 1/sqrt(n); try larger n"
    return replace(fitted(n, load, expected, _moved(raw, shift)), doubt=doubt, flaw=flaw)


def _recovery(found: Study) -> tuple[list[int], list[str]]:
    """The alphas at which message passing finds the teacher, and remarks on its runs at the largest n.

    The share of runs that find it tends to 0 or 1, and not as 1/n.
    """
    if "certain" not in found.extras:
        return [], []
    largest = int(np.argmax(found.run.n))
    certain, lost = found["certain"].mean[largest], found["unconverged"].mean[largest]
    if lost.max() > _MOST_UNCONVERGED:
        raise Inconclusive(f"message passing did not converge in {lost.max():.0%} of the runs at the largest n")
    if (split := (certain > _MANY_STRAYS) & (certain < 1 - MOST_DROPPED)).any():
        raise Inconclusive(
            f"at alpha={found.run.alpha[split][0]:g}, n={found.run.n[largest]}, some runs find the teacher and some "
            "do not: this is too near the spinodal; try larger n"
        )
    recovered = np.nonzero(certain >= 1 - MOST_DROPPED)[0].tolist()
    missed, unconverged = found["certain"].samples[largest, recovered] == 0, found["unconverged"].samples
    notes = [
        dropped(int(missed.sum()), missed.size, "at the largest n did not find the teacher, and were dropped")[0],
        dropped(int(unconverged.sum()), unconverged.size, "did not converge, and were kept")[0],
    ]
    return recovered, list(filter(None, notes))


def _recovered(found: Study, result: Any, j: int, expected: float) -> Point:
    """Runs that have found the teacher need no fit."""
    largest = int(np.argmax(found.run.n))
    sure = found["certain"].samples[largest, j] > 0
    settled = Estimate.of(found[quantity_of(result)].samples[largest, j][sure])
    return Point(found.run.alpha[j], expected, _moved(settled, 0))


def _moved(estimate: Estimate, shift: Any) -> Estimate:
    return Estimate(estimate.mean + shift, np.maximum(estimate.error, _ROUNDING), None, freedom_of(estimate))


def at_transition(
    results: Sequence[Any], values: Values, experiment: Experiment, n: Sequence[int], samples: int, seed: int, jobs: int
) -> Comparison:
    """Both branches are followed at the predicted alpha. Their potentials and slopes say where they really cross."""
    ensemble = siblings(results[0])
    load = float(ensemble.transition.alpha(**values))
    found = experiment.perform(n, [load], samples, seed, jobs)
    apart = found["merged"].samples[:, 0] == 0
    note, flaw = dropped(int((~apart).sum()), apart.size, "did not keep the two branches apart, and were dropped")
    if flaw or apart[np.argmax(n)].mean() < 1 - MOST_DROPPED:
        raise Inconclusive(f"up to n={max(n)}, {note}, which is too many; try larger n")

    def kept(name: str) -> Estimate:
        each = (x[keep] for x, keep in zip(found[name].samples[:, 0], apart, strict=True))
        return stacked(list(map(Estimate.of, each)))

    def point(result: Any) -> Point:
        own = found.run.p[:, 0] / found.run.n
        if quantity_of(result) == "transition.alpha":
            lead, slope = kept("lead"), kept("lead_slope").mean
            sizes = _moved(Estimate(-lead.mean / slope, lead.error / np.abs(slope), None, freedom_of(lead)), own)
        else:
            # Each p / n is a little off the transition. The shift must not come from the result that is being tested.
            there, *poor = (max(_on_stable_branches(ensemble, "epsilon", a, values)) for a in (load, *own))
            sizes = _moved(kept("epsilon"), there - np.array(poor))
        return fitted(found.run.n, load, result(**values), sizes)

    return Comparison(list(map(point, results)), found, experiment.method, [note] if note else [])


def around_spinodal(
    result: Any, values: Values, experiment: Experiment, n: int, samples: int, seed: int, jobs: int
) -> tuple[Estimate, Study]:
    """The share of runs of message passing that leave the poor branch, just below the spinodal and just above."""
    ensemble = siblings(result)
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
        _require_reachable(result.about, load, values)


def _require_reachable(about: Any, load: float, values: Values) -> None:
    posterior = isinstance(about.ensemble, Posterior)
    ensemble = about.model.quenched if posterior else ensemble_of(about.model, about.ensemble)
    equilibrium, *others = _on_stable_branches(ensemble, "overlap", load, values)
    if any(other < equilibrium - 1e-9 for other in others):
        raise Inconclusive(
            f"at alpha={load:g}, past the transition and short of any spinodal, every known efficient sampler "
            "stays on the metastable branch"
        )
    if about.quantity in ("potential", "entropy") and not posterior:
        try:
            past = load > ensemble.transition.alpha(**values)
        except NoSolution:
            return
        if past:
            raise Inconclusive(f"at alpha={load:g} the potential would have to be integrated across the transition")
