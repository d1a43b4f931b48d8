"""Setting a result of a model beside its simulation: along a curve, at a transition, or around a spinodal."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numerics.core import Estimate, freedom_of, stacked
from numerics.perceptron._study import Study
from theory.core import NoSolution, Result, exact
from theory.replica.about import Posterior
from theory.replica.ensembles.ensemble import Ensemble
from theory.saddle.saddle_point import phases_of

from ..judging import Lab, beyond_validity
from ..judging.evidence import MOST_DROPPED, Inconclusive, dropped
from .experiments import INTEGRATED, Budget, Experiment, Values, about, experiment_for, quantity_of, siblings
from .fit import Comparison, Point, fitted
from .sampling_faults import Doubt, TooSmall, about_the_errors

BRACKET = 0.1  # a spinodal is tried this share below and above its alpha
_ROUNDING = 1e-9
_FEW_EARLY, _MANY_EARLY = 0.01, 0.05  # shares of the runs that explain a gap, and that spoil the fit
_MOST_UNCONVERGED = 0.2


def measured_by(
    lab: Lab, results: Result | Sequence[Result], alpha: float | Sequence[float] | None, n: Sequence[int], samples: int
) -> Comparison:
    """For a claim: the evidence on a result with no free parameter, from the experiment that `verify` would choose.

    A list of results of one ensemble shares the runs that suit the first.
    """
    results = results if isinstance(results, Sequence) else [results]
    experiment, budget = experiment_for(results[0], {}), Budget(n, lab.samples(samples), lab.seed, lab.jobs)
    if alpha is None:
        return at_transition(results, experiment, budget)
    loads = np.atleast_1d(alpha).astype(float)
    require_reachable(results[0], experiment, loads)
    return along_curve(results, experiment, loads, budget)


def along_curve(results: Sequence[Result], experiment: Experiment, loads: np.ndarray, budget: Budget) -> Comparison:
    expected = [_theory(result, loads, experiment.values) for result in results]
    found = experiment.perform(loads, budget)
    recovered, notes = _recovery(found)
    points = [
        _recovered(found, result, j, x[j]) if j in recovered else _on_curve(found, result, j, x[j], experiment)
        for result, x in zip(results, expected, strict=True)
        for j in range(len(loads))
    ]
    return Comparison(points, found, notes, experiment.by)


def _on_curve(found: Study, result: Result, j: int, expected: float, experiment: Experiment) -> Point:
    n, load, quantity = found.run.n, found.run.alpha[j], quantity_of(result)
    # p is a whole number, so each size meets the curve at its own p / n.
    own = found.run.p[:, j] / n
    shift, off = np.zeros(len(n)), own != load
    if off.any():  # a value may take seconds, so none is computed twice
        with beyond_validity():
            shift[off] = expected - _theory(result, own[off], experiment.values)
    raw = found[quantity][:, j]
    doubt, flaw = about_the_errors(raw.samples), None
    overlaps = found["overlap"].samples[:, j]
    early = _too_early(siblings(result), load, experiment.values, overlaps) if experiment.local else 0
    if early > _FEW_EARLY:
        doubt = Doubt("at the smaller sizes some runs find the teacher too early; try larger n")
        flaw = doubt if early > _MANY_EARLY else None
    if quantity == "overlap" and not expected and abs(raw.mean[np.argmax(n)]) < 3 / np.sqrt(max(n)):
        doubt = Doubt("unrelated weights overlap by about 1/sqrt(n); try larger n")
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
    if (split := (certain > _MANY_EARLY) & (certain < 1 - MOST_DROPPED)).any():
        raise TooSmall(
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


def _recovered(found: Study, result: Result, j: int, expected: float) -> Point:
    """Runs that have found the teacher need no fit."""
    largest = int(np.argmax(found.run.n))
    sure = found["certain"].samples[largest, j] > 0
    settled = Estimate.of(found[quantity_of(result)].samples[largest, j][sure])
    return Point(found.run.alpha[j], expected, _moved(settled, 0))


def _moved(estimate: Estimate, shift: np.ndarray | float) -> Estimate:
    return Estimate(estimate.mean + shift, np.maximum(estimate.error, _ROUNDING), None, freedom_of(estimate))


def at_transition(results: Sequence[Result], experiment: Experiment, budget: Budget) -> Comparison:
    """Both branches are followed at the predicted alpha. Their potentials and slopes say where they really cross."""
    ensemble, values = siblings(results[0]), experiment.values
    load = float(ensemble.transition.alpha(**values))
    found, n = experiment.perform([load], budget), budget.n
    apart = found["merged"].samples[:, 0] == 0
    note, flaw = dropped(int((~apart).sum()), apart.size, "did not keep the two branches apart, and were dropped")
    if flaw or apart[np.argmax(n)].mean() < 1 - MOST_DROPPED:
        raise TooSmall(f"up to n={max(n)}, {note}, which is too many; try larger n")

    def kept(name: str) -> Estimate:
        each = (x[keep] for x, keep in zip(found[name].samples[:, 0], apart, strict=True))
        return stacked(list(map(Estimate.of, each)))

    def point(result: Result) -> Point:
        own = found.run.p[:, 0] / found.run.n
        if quantity_of(result) == "alpha":
            lead, slope = kept("lead"), kept("lead_slope").mean
            sizes = _moved(Estimate(-lead.mean / slope, lead.error / np.abs(slope), None, freedom_of(lead)), own)
        else:
            # Each p / n is a little off the transition. The shift must not come from the result that is being tested.
            there, *poor = (max(_on_stable_branches(ensemble, "epsilon", a, values)) for a in (load, *own))
            sizes = _moved(kept("epsilon"), there - np.array(poor))
        return fitted(found.run.n, load, result(**values), sizes)

    return Comparison(list(map(point, results)), found, [note] if note else [], experiment.by)


def around_spinodal(result: Result, experiment: Experiment, budget: Budget) -> tuple[Estimate, Study]:
    """The share of runs of message passing that leave the poor branch, just below the spinodal and just above."""
    ensemble, values = siblings(result), experiment.values
    load, edge = ensemble.spinodal.alpha(**values), ensemble.spinodal.epsilon(**values)
    loads = [load * (1 - BRACKET), load * (1 + BRACKET)]
    found = experiment.perform(loads, budget)
    beyond = float(ensemble.epsilon(loads[1], **values))
    left = found["epsilon"].samples[0] < (edge + beyond) / 2
    # The error of a share of one half, which is the case to be rejected and the largest there is.
    return Estimate(left.mean(axis=1), np.full(2, 0.5 / np.sqrt(budget.samples))), found


def _theory(result: Result, loads: np.ndarray, values: Values) -> np.ndarray:
    found = result(alpha=loads, **values)
    if np.ma.is_masked(found):
        raise NoSolution(f"{result.name} does not exist at alpha={loads[found.mask][0]:g}")
    return np.asarray(found)


def _on_stable_branches(ensemble: Ensemble, name: str, load: float, values: Values) -> list[float]:
    """Rough values, equilibrium first. `branches` would spend seconds confirming those of the unstable ones."""
    phases = phases_of(ensemble.overlap, **values)
    with phases.lock:
        return [state.rough(name) for state in phases.states(exact(load), stable_only=True)]


def _too_early(ensemble: Ensemble, load: float, values: Values, overlaps: np.ndarray) -> float:
    """The largest share of runs, at any size, that lie nearer to a better branch which is only metastable."""
    equilibrium, *others = _on_stable_branches(ensemble, "overlap", load, values) if load else [0.0]
    return max(((overlaps > (x + equilibrium) / 2).mean(axis=1).max() for x in others), default=0)


def require_reachable(result: Result, experiment: Experiment, loads: np.ndarray) -> None:
    """Refuse where a sampler that starts from the prior is bound to settle on another branch than equilibrium."""
    for load in loads[loads > 0] if experiment.local else ():
        posterior = isinstance(about(result).ensemble, Posterior)
        integrated = quantity_of(result) in INTEGRATED and not posterior
        ensemble = about(result).model.quenched if posterior else siblings(result)
        equilibrium, *others = _on_stable_branches(ensemble, "overlap", load, experiment.values)
        if any(other < equilibrium - 1e-9 for other in others):
            raise Inconclusive(
                f"at alpha={load:g}, past the transition and short of any spinodal, every known efficient sampler "
                "stays on the metastable branch"
            )
        with contextlib.suppress(NoSolution):  # there is no transition
            if integrated and load > ensemble.transition.alpha(**experiment.values):
                raise Inconclusive(f"at alpha={load:g} the potential would have to be integrated across the transition")
