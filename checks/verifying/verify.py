"""Any result against a simulation that is chosen for it."""

import contextlib
import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from numerics.core.arguments import MAX_SAMPLES, MAX_SEED, listed, whole
from numerics.core.running.workers import worker_count
from numerics.perceptron import CannotMix
from numerics.perceptron._study import MAX_ENTRIES
from theory import PrecisionError, ValidityWarning
from theory.core.results.calling import bind
from theory.core.results.result import Group, Result, internals, members
from theory.replica.about import About, Posterior

from ..judging.claim import Lab
from ..judging.evidence import Inconclusive, threshold
from . import finite_size
from .by_claims import by_claims
from .comparison import BRACKET, along_curve, around_spinodal, at_transition, require_reachable
from .experiments import Experiment, Values, experiment_for, is_modelled, quantity_of, siblings
from .fit import Comparison
from .verification import Verification

MIN_N, MAX_N = 4, 10**5
MAX_SECONDS = 120  # of work that nobody asked for by giving `samples`
_RETRY = 2.5  # times the chosen sizes, where they prove too small
_SHARP_SPINODAL = 400  # the n from which runs leave a branch within BRACKET of its end


def verify(
    result: Any,
    /,
    alpha: Any = None,
    *,
    n: Any = None,
    samples: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    **parameters: Any,
) -> Verification:
    """Simulate what `result` describes, extrapolate to infinite size, and compare.

    `alpha` is one load or a list, 1 by default, and other keywords set the result's parameters. `n` is a list
    of sizes or the largest of them; it and `samples` are chosen if omitted. Where no valid sampler exists, or it
    cannot mix, the verdict is "inconclusive" and gives the reason.
    """
    if not isinstance(result, Result):
        hint = f"choose one of {', '.join(members(result))}" if isinstance(result, Group) else "such as hebb.epsilon"
        raise ValueError(f"verify takes a result, not {getattr(result, 'name', type(result).__name__)}; {hint}")
    if taken := sorted({"n", "samples", "seed", "jobs"} & set(result.arguments)) if is_modelled(result) else None:
        raise ValueError(f"verify needs the name {taken[0]} for itself; give the model's symbol another name")
    sizes = None if n is None else _sizes(n)
    samples = None if samples is None else whole("samples", samples, 2, MAX_SAMPLES)
    seed = whole("seed", seed, 0, MAX_SEED)
    worker_count(jobs, 1)
    if not is_modelled(result) and experiment_for(result, {}) is None:
        bind(
            result.name, internals(result).arguments, (), dict.fromkeys(result.arguments) | parameters
        )  # refuses a misspelling
        asked = {"alpha": alpha, "n": n, "samples": samples, **parameters}
        return by_claims(result, Lab(seed, jobs), [name for name, x in asked.items() if x is not None])
    loads, values = _arguments(result, alpha, parameters)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", ValidityWarning)
            given: dict[str, Any] = {**values, "alpha": loads} if len(loads) else dict(values)
            result(**given)  # its own refusals come first
            gibbs = isinstance(result.about, About) and result.about.ensemble == Posterior(vote=False)
            if not len(loads) and (not gibbs or quantity_of(result) == "spinodal.epsilon"):
                return by_claims(result, Lab(seed, jobs), [])
            return _by_experiment(result, values, loads, sizes, samples, seed, jobs)
    except (Inconclusive, CannotMix, PrecisionError, ValidityWarning) as reason:
        return Verification(result, "inconclusive", str(reason))


def _arguments(result: Result, alpha: Any, parameters: dict[str, Any]) -> tuple[np.ndarray, Values]:
    """The loads, none for a result that takes no alpha, and the other arguments by name."""
    if alpha is not None or "alpha" in result.arguments:
        parameters = parameters | {"alpha": 1 if alpha is None else alpha}
    loads, values = [], {}
    for argument, given in zip(
        internals(result).arguments, bind(result.name, internals(result).arguments, (), parameters), strict=True
    ):
        if argument.name == "alpha":
            loads = [float(argument.read(x)) for x in listed("alpha", given)]
        elif np.ndim(given):
            raise ValueError(f"{argument.name}: verify takes one value of each parameter")
        else:
            values[argument.name] = argument.read(given)
    return np.array(loads), values


def _sizes(n: Any) -> list[int]:
    """At least three sizes: fewer are continued downwards by halving."""
    sizes = sorted({whole("n", size, MIN_N, MAX_N) for size in listed("n", n)})
    while len(sizes) < 3:
        if sizes[0] < 2 * MIN_N:
            raise ValueError(f"n={n}: extrapolation needs three sizes of at least {MIN_N}, or one of {4 * MIN_N}")
        sizes.insert(0, sizes[0] // 2)
    return sizes


def _by_experiment(
    result: Any, values: Values, loads: np.ndarray, sizes: list[int] | None, samples: int | None, seed: int, jobs: int
) -> Verification:
    if np.isinf(loads).any():
        raise Inconclusive("alpha=oo cannot be simulated")
    experiment: Any = experiment_for(result, values)
    quantity = quantity_of(result)
    require_reachable(result, values, experiment, loads)
    grains = _coarsest_grains(result, values, experiment, loads)
    grain = max(grains)
    # A curve is simulated at the loads given, and a spinodal on either side of its own.
    tried = list(loads) or [getattr(siblings(result), quantity.partition(".")[0]).alpha(**values)]
    if quantity == "spinodal.alpha":
        n, tried, count = [max(sizes or [800])], [tried[0] * (1 + x) for x in (-BRACKET, BRACKET)], samples or 64
    else:
        n = sizes or experiment.sizes(list(loads) or [1], finite_size.AMPLE * grain.size)
        count = samples or experiment.samples
    if max(n) < grain.size:
        needed = float(f"{grain.size:.2g}")
        raise Inconclusive(f"up to n={max(n)} a run has too few {grain.what}; that takes n of about {needed:g}")
    if not sizes and max(n) ** 2 * max(tried) > MAX_ENTRIES:
        raise Inconclusive(f"it would take n={max(n)} at alpha={max(tried):g}, which is too large a training set")

    def attempt(n: list[int]) -> Verification:
        doubts = [each.doubt(max(n)) for each in grains]
        try:
            if quantity == "spinodal.alpha":
                return _spinodal(result, values, experiment, doubts[0], n[0], count, seed, jobs)
            if quantity.startswith("transition"):
                comparison = at_transition([result], values, experiment, n, count, seed, jobs)
            else:
                comparison = along_curve([result], values, experiment, loads, n, count, seed, jobs)
        except (Inconclusive, CannotMix) as reason:
            return Verification(result, "inconclusive", str(reason), parameters=dict(values))
        return _judged(result, values, comparison, doubts)

    if samples is None and (seconds := _seconds(experiment, n, tried, count, seed, jobs)) > MAX_SECONDS:
        raise Inconclusive(
            f"the simulation would take about {seconds / 60:.0f} minutes; give samples={count} to run it anyway, "
            "or fewer samples, smaller n or more jobs"
        )
    verdict, larger = attempt(n), [round(_RETRY * size) for size in n]
    again = not sizes and verdict.reason.endswith("try larger n") and larger[-1] ** 2 * max(tried) <= MAX_ENTRIES
    return (
        attempt(larger) if again and _seconds(experiment, larger, tried, count, seed, jobs) < MAX_SECONDS else verdict
    )


def _coarsest_grains(result: Any, values: Values, experiment: Experiment, loads: np.ndarray) -> list[finite_size.Grain]:
    """One for each load; a transition or a spinodal has one."""
    model, quantity = experiment.model, quantity_of(result)
    grains = [max(finite_size.of_teacher(model), finite_size.of_examples(model, load)) for load in list(loads) or [0]]
    if not (experiment.discrete and quantity in ("epsilon", "test_error")):
        return grains
    overlaps = siblings(result).overlap(alpha=loads, **values) if is_modelled(result) else np.cos(np.pi * result(loads))
    return [max(grain, finite_size.of_student(model, overlap)) for grain, overlap in zip(grains, overlaps, strict=True)]


def _seconds(experiment: Experiment, n: list[int], loads: list[float], samples: int, seed: int, jobs: int) -> float:
    """How long a run would take, from its first sample at a few of its loads."""
    some, seconds = sorted(loads)[:: -(len(loads) // 4 + 1)], 0.0
    scale = len(loads) / len(some) * samples / worker_count(jobs, samples * len(n))
    with contextlib.suppress(CannotMix):  # the run itself will stop there, and say so
        experiment.perform(n[:1], some[-1:], 1, seed, 1)  # compiles
        start = time.process_time()
        experiment.perform(n, some, 1, seed, 1)
        seconds = (time.process_time() - start) * scale
    return seconds


def _judged(result: Result, values: Values, found: Comparison, doubts: list[str]) -> Verification:
    points = [replace(point, doubt=point.doubt or doubt) for point, doubt in zip(found.points, doubts, strict=True)]
    finding, zero = replace(found, points=points).judge(1), found.expected == 0
    relative = found.caught[~zero] / np.abs(found.expected[~zero])
    return Verification(
        result,
        finding.verdict,
        finding.note,
        found.method,
        found.study.run,
        dict(values),
        found.alpha,
        found.expected,
        found.measured,
        max(float(relative.max()), 1e-9) if not zero.all() else None,
        _at_zero=float(found.caught[zero].max()) if zero.any() else None,
        _remarks=finding.remarks,
    )


def _spinodal(
    result: Result, values: Values, experiment: Experiment, doubt: str, n: int, samples: int, seed: int, jobs: int
) -> Verification:
    shares, found = around_spinodal(result, values, experiment, n, samples, seed, jobs)
    needed = threshold(shares, 2) * shares.error
    scores = (shares.mean - 0.5) * [-1, 1] / needed
    sharp = n >= _SHARP_SPINODAL and not doubt
    verdict = "pass" if scores.min() > 1 else "fail" if scores.min() < -1 and sharp else "inconclusive"
    reason = (
        f"{shares.mean[0]:.0%} of the runs leave the poor branch {BRACKET:.0%} below the spinodal, "
        f"and {shares.mean[1]:.0%} as far above it"
    )
    if verdict == "inconclusive":
        reason += f"; {'more samples' if needed.max() > 0.35 else 'a larger n'} would sharpen that"
    return Verification(result, verdict, reason, experiment.method, found.run, dict(values), resolution=2 * BRACKET)
