"""Any result against a simulation that is chosen for it."""

import contextlib
import time
import warnings
from dataclasses import replace

import numpy as np

from numerics import Run
from numerics.core import MAX_SAMPLES, MAX_SEED, listed, whole, worker_count
from numerics.perceptron._mixing import CannotMix, SeparableByChance
from numerics.perceptron._study import MAX_ENTRIES
from theory import PrecisionError, ValidityWarning
from theory.core.results.calling import bind
from theory.core.results.result import Group, Result, internals, members
from theory.replica.about import About

from ..judging import Lab
from ..judging.evidence import Inconclusive, threshold
from .by_claims import by_claims
from .comparison import BRACKET, along_curve, around_spinodal, at_transition, require_reachable
from .experiments import Budget, Design, Experiment, Values, design_of, experiment_for, quantity_of, siblings
from .finite_size import AMPLE, LeastSize, of_examples, of_student, of_teacher
from .fit import Comparison
from .sampling_faults import Doubt, TooSmall
from .verification import Verification

MIN_N, MAX_N = 4, 10**5
MAX_SECONDS = 120  # of work that nobody asked for by giving `samples`
_RETRY = 2.5  # times the chosen sizes, where they prove too small
_SHARP_SPINODAL = 400  # the n from which runs leave a branch within BRACKET of its end


def verify(
    result: Result,
    /,
    alpha: object = None,
    *,
    n: object = None,
    samples: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    **parameters: object,
) -> Verification:
    """Simulate what `result` describes, extrapolate to infinite size, and compare.

    `alpha` is one load or a list, 1 by default, and other keywords set the result's parameters. `n` is a list
    of sizes or the largest of them; it and `samples` are chosen if omitted. Where no valid sampler exists, or it
    cannot mix, the verdict is "inconclusive" and gives the reason.
    """
    if not isinstance(result, Result):
        hint = f"choose one of {', '.join(members(result))}" if isinstance(result, Group) else "such as hebb.epsilon"
        raise ValueError(f"verify takes a result, not {getattr(result, 'name', type(result).__name__)}; {hint}")
    taken = sorted({"n", "samples", "seed", "jobs"} & set(result.arguments))
    if taken and isinstance(result.about, About):
        raise ValueError(f"verify needs the name {taken[0]} for itself; give the model's symbol another name")
    sizes = None if n is None else _sizes(n)
    samples = None if samples is None else whole("samples", samples, 2, MAX_SAMPLES)
    lab = Lab(whole("seed", seed, 0, MAX_SEED), jobs)
    worker_count(jobs, 1)
    if (design := design_of(result)) is None:
        # A misspelling is refused first.
        bind(result.name, internals(result).arguments, (), dict.fromkeys(result.arguments) | parameters)
        asked = {"alpha": alpha, "n": n, "samples": samples, **parameters}
        return by_claims(result, lab, [name for name, x in asked.items() if x is not None])
    loads, values = _arguments(result, alpha, parameters)
    try:
        with warnings.catch_warnings(action="error", category=ValidityWarning):
            result(**({**values, "alpha": loads} if len(loads) else values))  # its own refusals come first
            if design is Design.CLAIMS:
                return by_claims(result, lab, [])
            if np.isinf(loads).any():
                raise Inconclusive("alpha=oo cannot be simulated")
            return _by_experiment(result, experiment_for(result, values), loads, sizes, samples, lab)
    except (Inconclusive, CannotMix, PrecisionError, ValidityWarning) as reason:
        return Verification(result, "inconclusive", str(reason))


def _arguments(result: Result, alpha: object, parameters: dict[str, object]) -> tuple[np.ndarray, Values]:
    """The loads, none for a result that takes no alpha, and the other arguments by name."""
    if alpha is not None or "alpha" in result.arguments:
        parameters = parameters | {"alpha": 1 if alpha is None else alpha}
    arguments, loads, values = internals(result).arguments, [], {}
    for argument, given in zip(arguments, bind(result.name, arguments, (), parameters), strict=True):
        if argument.name == "alpha":
            loads = [float(argument.read(x)) for x in listed("alpha", given)]
        elif np.ndim(given):
            raise ValueError(f"{argument.name}: verify takes one value of each parameter")
        else:
            values[argument.name] = argument.read(given)
    return np.array(loads), values


def _sizes(n: object) -> list[int]:
    """At least three sizes: fewer are continued downwards by halving."""
    sizes = sorted({whole("n", size, MIN_N, MAX_N) for size in listed("n", n)})
    while len(sizes) < 3:
        if sizes[0] < 2 * MIN_N:
            raise ValueError(f"n={n}: extrapolation needs three sizes of at least {MIN_N}, or one of {4 * MIN_N}")
        sizes.insert(0, sizes[0] // 2)
    return sizes


def _by_experiment(
    result: Result, experiment: Experiment, loads: np.ndarray, sizes: list[int] | None, samples: int | None, lab: Lab
) -> Verification:
    design, values = design_of(result), experiment.values
    require_reachable(result, experiment, loads)
    limits = _least_sizes(result, experiment, loads)
    least = max(limits)
    if design is Design.SPINODAL:
        end = siblings(result).spinodal.alpha(**values)
        n, tried, count = [max(sizes or [800])], [end * (1 - BRACKET), end * (1 + BRACKET)], samples or 64
    else:
        n = sizes or experiment.sizes(list(loads) or [1], AMPLE * least.size)
        tried, count = list(loads) or [siblings(result).transition.alpha(**values)], samples or experiment.samples
    if max(n) < least.size:
        needed = float(f"{least.size:.2g}")
        raise Inconclusive(f"up to n={max(n)} a run has too few {least.what}; that takes n of about {needed:g}")
    if not sizes and max(n) ** 2 * max(tried) > MAX_ENTRIES:
        raise Inconclusive(f"it would take n={max(n)} at alpha={max(tried):g}, which is too large a training set")

    def attempt(budget: Budget) -> tuple[Verification, bool]:
        """The verdict, and whether larger sizes may settle it."""
        doubts = [each.doubt(max(budget.n)) for each in limits]
        try:
            if design is Design.SPINODAL:
                return _spinodal(result, experiment, doubts[0], budget), False
            if design is Design.TRANSITION:
                found = at_transition([result], experiment, budget)
            else:
                found = along_curve([result], experiment, loads, budget)
        except (Inconclusive, CannotMix) as reason:
            verdict = Verification(result, "inconclusive", str(reason), parameters=dict(values))
            return verdict, isinstance(reason, TooSmall | SeparableByChance)
        return _judged(result, experiment, found, doubts)

    first, second = (Budget([round(scale * size) for size in n], count, lab.seed, lab.jobs) for scale in (1, _RETRY))
    if samples is None and (seconds := _seconds(experiment, tried, first)) > MAX_SECONDS:
        raise Inconclusive(
            f"the simulation would take about {seconds / 60:.0f} minutes; give samples={count} to run it anyway, "
            "or fewer samples, smaller n or more jobs"
        )
    verdict, too_small = attempt(first)
    again = too_small and not sizes and max(second.n) ** 2 * max(tried) <= MAX_ENTRIES
    return attempt(second)[0] if again and _seconds(experiment, tried, second) < MAX_SECONDS else verdict


def _least_sizes(result: Result, experiment: Experiment, loads: np.ndarray) -> list[LeastSize]:
    """One for each load; a transition or a spinodal has one."""
    model, values = experiment.model, experiment.values
    limits = [max(of_teacher(model), of_examples(model, load)) for load in list(loads) or [0]]
    if not (experiment.discrete and len(loads) and quantity_of(result) in ("epsilon", "test_error")):
        return limits
    overlaps = siblings(result).overlap(alpha=loads, **values) if result.about else np.cos(np.pi * result(loads))
    return [max(least, of_student(model, overlap)) for least, overlap in zip(limits, overlaps, strict=True)]


def _seconds(experiment: Experiment, loads: list[float], budget: Budget) -> float:
    """How long a run would take, from its first sample at a few of its loads."""
    some, once = sorted(loads)[:: -(len(loads) // 4 + 1)], budget._replace(samples=1, jobs=1)
    scale = len(loads) / len(some) * budget.samples / worker_count(budget.jobs, budget.samples * len(budget.n))
    with contextlib.suppress(CannotMix):  # the run itself will stop there, and say so
        experiment.perform(some[-1:], once._replace(n=budget.n[:1]))  # compiles
        start = time.process_time()
        experiment.perform(some, once)
        return (time.process_time() - start) * scale
    return 0.0


def _judged(
    result: Result, experiment: Experiment, found: Comparison, doubts: list[Doubt | None]
) -> tuple[Verification, bool]:
    points = [replace(point, doubt=point.doubt or doubt) for point, doubt in zip(found.points, doubts, strict=True)]
    worst, zero = replace(found, points=points).worst(), found.expected == 0
    relative = found.caught[~zero] / np.abs(found.expected[~zero])
    resolution = max(float(relative.max()), 1e-9) if not zero.all() else None
    at_zero = float(found.caught[zero].max()) if zero.any() else None
    judged = _of_run(result, experiment, found.study.run, worst.verdict, worst.reason)
    judged = replace(judged, alpha=found.alpha, expected=found.expected, measured=found.measured)
    return replace(judged, resolution=resolution, _at_zero=at_zero, _remarks=tuple(found.notes)), worst.too_small


def _spinodal(result: Result, experiment: Experiment, doubt: Doubt | None, budget: Budget) -> Verification:
    shares, found = around_spinodal(result, experiment, budget)
    needed = threshold(shares, 2) * shares.error
    scores = (shares.mean - 0.5) * [-1, 1] / needed
    sharp = budget.n[0] >= _SHARP_SPINODAL and not doubt
    verdict = "pass" if scores.min() > 1 else "fail" if scores.min() < -1 and sharp else "inconclusive"
    reason = (
        f"{shares.mean[0]:.0%} of the runs leave the poor branch {BRACKET:.0%} below the spinodal, "
        f"and {shares.mean[1]:.0%} as far above it"
    )
    if verdict == "inconclusive":
        reason += f"; {'more samples' if needed.max() > 0.35 else 'a larger n'} would sharpen that"
    return replace(_of_run(result, experiment, found.run, verdict, reason), resolution=2 * BRACKET)


def _of_run(result: Result, experiment: Experiment, run: Run, verdict: str, reason: str) -> Verification:
    return Verification(result, verdict, reason, experiment.method, run, dict(experiment.values), _by=experiment.by)
