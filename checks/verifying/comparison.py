"""Setting a result of a model beside its simulation: along a curve, or at an event."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numerics.core import Estimate, freedom_of, stacked
from numerics.perceptron._study import Study
from numerics.teaching import DISTANCES
from theory.core import NoSolution, Result
from theory.replica.about import Posterior
from theory.replica.ensembles.ensemble import Ensemble

from ..judging import Lab, Trend, beyond_validity
from ..judging.evidence import MOST_DROPPED, Inconclusive, dropped
from .brackets import around, loads_around
from .choice import experiment_for
from .definitions import Values
from .designs import INTEGRATED, about, group_of, on_stable_branches, quantity_of, siblings
from .experiments import Budget, Experiment, Reading
from .fit import Comparison, Point, fitted
from .sampling_faults import METASTABLE, Doubt, TooSmall, about_the_errors

_ROUNDING = 1e-9
_AMPLE_LOAD = 32  # times the onset, at which a gain is measured: its scatter falls with the number of examples
_FEW_EARLY, _MANY_EARLY = 0.01, 0.05  # shares of the runs that explain a gap, and that spoil the fit
_MOST_UNCONVERGED, _MOST_LOST = 0.2, 0.45  # shares of the runs that a mean can bear, and a median


def measured_by(
    lab: Lab,
    results: Result | Sequence[Result],
    alpha: float | Sequence[float] | None,
    n: Sequence[int],
    samples: int,
    direct: bool = False,
) -> Comparison:
    """For a claim: the evidence on a result with no free parameter, from the experiment that `verify` would choose.

    A list of results of one ensemble shares the runs that suit the first. `direct` takes the second experiment,
    which samples the posterior itself, in place of message passing.
    """
    results = results if isinstance(results, Sequence) else [results]
    experiment, budget = experiment_for(results[0], {}), Budget(n, lab.samples(samples), lab.seed, lab.jobs)
    if direct:
        assert experiment.direct
        experiment = experiment.direct
    loads = np.atleast_1d([] if alpha is None else alpha).astype(float)
    require_reachable(results[0], experiment, loads)
    return compared(results, experiment, loads, budget)


def bracketed_by(lab: Lab, result: Result, n: int, samples: int, width: float = 0) -> Trend:
    """For a claim on a spinodal or on exact recovery: under half the runs just below it, and over half just above.

    A larger `width` than `verify` takes suits a smaller n.
    """
    budget = Budget([n], lab.samples(samples), lab.seed, lab.jobs)
    shares = around(result, experiment_for(result, {}), budget, width).shares
    return Trend(Estimate(np.insert(shares.mean, 1, 0.5), np.insert(shares.error, 1, 0)), rising=True)


def compared(results: Sequence[Result], experiment: Experiment, loads: np.ndarray, budget: Budget) -> Comparison:
    if experiment.reading is Reading.FIT:
        return along_curve(results, experiment, loads, budget)
    if experiment.reading is Reading.INSTABILITY:
        return at_instability(results, experiment, budget)
    return (at_onset if experiment.reading is Reading.GAIN else at_transition)(results, experiment, budget)


def along_curve(results: Sequence[Result], experiment: Experiment, loads: np.ndarray, budget: Budget) -> Comparison:
    expected = [_theory(result, loads, experiment.values) for result in results]
    if not np.isfinite(expected).all():
        raise Inconclusive("an infinite value cannot be simulated")
    found = experiment.perform(loads, budget)
    recovered, notes = _recovery(found, _MOST_LOST if experiment.median else _MOST_UNCONVERGED)
    points = [
        _recovered(found, result, j, x[j]) if j in recovered else _on_curve(found, result, j, x[j], experiment)
        for result, x in zip(results, expected, strict=True)
        for j in range(len(loads))
    ]
    notes += ["the median of the runs stands for each size"] * experiment.median
    return Comparison(points, found, [*notes, *found.remarks], experiment.by)


def _on_curve(found: Study, result: Result, j: int, expected: float, experiment: Experiment) -> Point:
    n, load, quantity = found.run.n, found.run.alpha[j], quantity_of(result)
    # p is a whole number, so each size meets the curve at its own p / n.
    own = found.run.p[:, j] / n
    shift, off = np.zeros(len(n)), own != load
    if off.any():  # a value may take seconds, so none is computed twice
        with beyond_validity():
            shift[off] = expected - _theory(result, own[off], experiment.values)
    raw = found[quantity][:, j]
    if not np.isfinite(raw.mean + shift).all():
        raise TooSmall(f"at alpha={load:g} the {quantity} is not finite at every size; try larger n")
    doubt, flaw = about_the_errors(raw.samples), None
    if experiment.median:
        raw, doubt = _median(raw.samples), None
    overlaps = found["overlap"].samples[:, j]
    early = _too_early(siblings(result), load, experiment.values, overlaps) if experiment.local else 0
    early = experiment.strayed(found, j) if experiment.strayed else early
    if early > (_MANY_EARLY if experiment.median else _FEW_EARLY):
        go = "end on another branch" if experiment.strayed else "move towards the teacher too early"
        doubt = Doubt(f"at the smaller sizes some runs {go}; try larger n")
        flaw = doubt if early > (_MOST_UNCONVERGED if experiment.median else _MANY_EARLY) else None
    by_chance = quantity == "overlap" and not expected and abs(raw.mean[np.argmax(n)]) < 3 / np.sqrt(max(n))
    faced = "Metropolis" in experiment.method and experiment.model.mirrored and quantity in ("mse", "test_error")
    if by_chance or (faced and _unrelated(overlaps, n)):
        doubt = Doubt("unrelated weights overlap by about 1/sqrt(n); try larger n")
    squared = quantity in DISTANCES or (quantity == "test_error" and experiment.model.real)
    if squared and not expected and np.median(raw.samples[np.argmax(n)]) > _ROUNDING:  # no error bar can hide that
        flaw = Doubt(f"the theory's {quantity} is exactly zero, and that of most runs is not; try larger n")
    return replace(fitted(n, load, expected, _moved(raw, shift, experiment.rounding)), doubt=doubt, flaw=flaw)


def _median(samples: np.ndarray) -> Estimate:
    """Its error comes from the density of the samples between their quartiles, which half of them tell."""
    (low, middle, high), count = np.quantile(samples, [0.25, 0.5, 0.75], axis=-1), samples.shape[-1]
    return Estimate(middle, (high - low) / np.sqrt(count), samples, count / 2)


def _unrelated(overlaps: np.ndarray, n: np.ndarray) -> bool:
    """Whether the overlap is no more than what choosing between mirror images leaves of chance."""
    return bool(0.3 < overlaps[np.argmax(n)].mean() * np.sqrt(max(n)) < 1.5)


def _recovery(found: Study, most_lost: float) -> tuple[list[int], list[str]]:
    """The alphas at which the runs find the teacher, and remarks on them.

    The share of runs that find it tends to 0 or 1, and not as 1/n.
    """
    if "certain" not in found.extras:
        return [], []
    largest = int(np.argmax(found.run.n))
    certain, lost = found["certain"].mean[largest], found["unconverged"].mean[largest]
    if lost.max() > most_lost:
        raise TooSmall(f"message passing did not converge in {lost.max():.0%} of the runs at the largest n")
    if (split := (certain > _MANY_EARLY) & (certain < 1 - MOST_DROPPED)).any():
        raise TooSmall(
            f"at alpha={found.run.alpha[split][0]:g}, n={found.run.n[largest]}, some runs find the teacher and some "
            f"do not: this is too near the {'spinodal' if 'message' in found.run.rule else 'threshold'}; try larger n"
        )
    replaced = found["replaced"].samples
    note, flaw = dropped(int(replaced.sum()), replaced.size, "had no student that fits, and were replaced")
    if flaw:
        raise TooSmall(flaw)
    recovered = np.nonzero(certain >= 1 - MOST_DROPPED)[0].tolist()
    missed, unconverged = found["certain"].samples[largest, recovered] == 0, found["unconverged"].samples
    notes = [
        note,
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


def _moved(estimate: Estimate, shift: np.ndarray | float, rounding: float = _ROUNDING) -> Estimate:
    return Estimate(estimate.mean + shift, np.maximum(estimate.error, rounding), None, freedom_of(estimate))


def at_transition(results: Sequence[Result], experiment: Experiment, budget: Budget) -> Comparison:
    """Both branches are followed at the predicted alpha. Their potentials and slopes say where they really cross."""
    ensemble, values = about(results[0]).model.quenched, experiment.values
    if not (load := float(siblings(results[0]).transition.alpha(**values))):
        raise Inconclusive("an event at alpha=0 cannot be simulated")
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
            there, *poor = (max(on_stable_branches(ensemble, quantity_of(result), a, values)) for a in (load, *own))
            sizes = _moved(kept(quantity_of(result)), there - np.array(poor))
        return fitted(found.run.n, load, result(**values), sizes)

    return Comparison(list(map(point, results)), found, [note] if note else [], experiment.by)


def at_onset(results: Sequence[Result], experiment: Experiment, budget: Budget) -> Comparison:
    """The gain of a faint overlap is in proportion to alpha, and so says at which alpha it is one."""
    (result,) = results
    load = float(result(**experiment.values))
    found = experiment.perform([_AMPLE_LOAD * load], budget)
    own, gain = found.run.p[:, 0] / found.run.n, found["gain"][:, 0]
    if not (gain.mean > 3 * gain.error).all():
        raise TooSmall("the gain of a faint overlap is lost in its scatter; try larger n")
    sizes = _moved(Estimate(own / gain.mean, own * gain.error / gain.mean**2, None, freedom_of(gain)), 0)
    point = replace(fitted(found.run.n, load, load, sizes), doubt=about_the_errors(gain.samples))
    return Comparison([point], found, [], experiment.by)


def at_instability(results: Sequence[Result], experiment: Experiment, budget: Budget) -> Comparison:
    """The gain of a faint overlap just below the predicted alpha, and just above, says where it passes one."""
    (result,) = results
    load, found = float(result()), experiment.perform(loads_around(result, experiment), budget)
    own, gain = found.run.p / found.run.n[:, None], found["gain"]
    rise, noise = np.diff(gain.mean).sum(), np.sqrt(np.sum(gain.error**2))
    if not rise > 3 * noise:
        raise TooSmall("the gain of a faint overlap is lost in its scatter; try larger n")
    middle, slope = Estimate.of(gain.samples.mean(axis=1)), rise / np.diff(own).sum()
    roots = own.mean(axis=1) + (1 - middle.mean) / slope
    sizes = Estimate(roots, middle.error / slope, None, freedom_of(middle))
    point = replace(fitted(found.run.n, load, load, sizes), doubt=about_the_errors(middle.samples))
    return Comparison([point], found, [], experiment.by)


def _theory(result: Result, loads: np.ndarray, values: Values) -> np.ndarray:
    found = result(alpha=loads, **values)
    if np.ma.is_masked(found):
        raise NoSolution(f"{result.name} does not exist at alpha={loads[found.mask][0]:g}")
    return np.asarray(found)


def _too_early(ensemble: Ensemble, load: float, values: Values, overlaps: np.ndarray) -> float:
    """The largest share of runs, at any size, that lie nearer to a better branch than the poorest."""
    poorest, *others = sorted(on_stable_branches(ensemble, "overlap", load, values)) if load else [0.0]
    return max(((overlaps > (x + poorest) / 2).mean(axis=1).max() for x in others), default=0)


def require_reachable(result: Result, experiment: Experiment, loads: np.ndarray) -> None:
    """Refuse where a sampler that starts from the prior is bound to settle on another branch than equilibrium."""
    for load in loads[loads > 0] if experiment.local and not group_of(result) else ():
        posterior = isinstance(about(result).ensemble, Posterior)
        integrated = quantity_of(result) in INTEGRATED and not experiment.by
        ensemble = about(result).model.quenched if posterior else siblings(result)
        equilibrium, *others = on_stable_branches(ensemble, "overlap", load, experiment.values)
        if any(other < equilibrium - 1e-9 for other in others):
            raise Inconclusive(METASTABLE.format(load=load))
        with contextlib.suppress(NoSolution):  # there is no transition
            if integrated and load > ensemble.transition.alpha(**experiment.values):
                raise Inconclusive(f"at alpha={load:g} the potential would have to be integrated across the transition")
