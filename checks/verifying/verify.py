"""Any result against a simulation that is chosen for it."""

import contextlib
import time
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numerics.core import MAX_SAMPLES, MAX_SEED, listed, whole, worker_count
from numerics.networks._network import Network
from numerics.perceptron._definition import MAX_ENTRIES
from numerics.perceptron._mixing import CannotMix, SeparableByChance
from numerics.perceptron._nonnegative import Unsolved
from numerics.perceptron._study import Study
from theory import PrecisionError, ValidityWarning
from theory.core.results.calling import bind
from theory.core.results.result import Group, Result, internals, members
from theory.dynamics.soft.committee import About as SoftAbout
from theory.replica.about import About, Stored

from ..judging import Lab
from ..judging.evidence import Inconclusive
from .brackets import around, loads_around, size_for
from .by_claims import by_claims
from .choice import experiment_for
from .comparison import compared, require_reachable
from .definitions import Values
from .descent import by_descent
from .designs import Design, about, design_of, group_of, quantity_of, siblings
from .experiments import Budget, Experiment, Reading
from .finite_size import AMPLE, LeastSize, of_examples, of_interpolation, of_student, of_teacher, of_units
from .fit import Comparison, Grade
from .ground_states import of_a_ground_state
from .plans import by_plan
from .sampling_faults import Doubt, TooSmall
from .storage import of_storage
from .verification import Verification, seconded

MIN_N, MAX_N = 4, 10**5
MAX_SECONDS = 120  # of work that nobody asked for by giving `samples`
SHARP = 0.1  # the resolution for which more samples are taken
_RETRY = 2.5  # times the chosen sizes, where they prove too small
_NO_EVIDENCE = Inconclusive, CannotMix, Unsolved


class Attempt(NamedTuple):
    """A verdict, whether larger sizes may settle it, and how many times the samples would make it sharp."""

    verdict: Verification
    too_small: bool = False
    more: float = 1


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
    require_result("verify", result)
    taken = sorted({"n", "samples", "seed", "jobs"} & set(result.arguments))
    if taken and isinstance(result.about, About | SoftAbout):
        raise ValueError(f"verify needs the name {taken[0]} for itself; give the model's symbol another name")
    sizes = None if n is None else _sizes(n)
    samples = None if samples is None else whole("samples", samples, 2, MAX_SAMPLES)
    lab = Lab(whole("seed", seed, 0, MAX_SEED), jobs)
    worker_count(jobs, 1)
    if isinstance(result.about, SoftAbout):
        return by_descent(result, alpha, parameters, sizes, samples, lab)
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
            if design is Design.PLAN:
                plan = of_storage if isinstance(about(result).ensemble, Stored) else of_a_ground_state
                return by_plan(result, plan(result, values, loads, sizes), loads, values, samples, lab)
            return _by_both(result, experiment_for(result, values), loads, sizes, samples, lab)
    except (*_NO_EVIDENCE, PrecisionError, ValidityWarning) as reason:
        return Verification(result, "inconclusive", str(reason))


def require_result(caller: str, result: object) -> None:
    if not isinstance(result, Result):
        hint = f"choose one of {', '.join(members(result))}" if isinstance(result, Group) else "such as hebb.epsilon"
        raise ValueError(f"{caller} takes a result, not {getattr(result, 'name', type(result).__name__)}; {hint}")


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


def _by_both(
    result: Result, experiment: Experiment, loads: np.ndarray, sizes: list[int] | None, samples: int | None, lab: Lab
) -> Verification:
    """The experiment, and then its direct one if it has any. That can overrule a pass, and settle an open verdict."""
    first = _by_experiment(result, experiment, loads, sizes, samples, lab)
    if not experiment.direct or first.verdict == "fail":
        return first
    count = min(samples or MAX_SAMPLES, experiment.direct.samples)
    try:
        second = _by_experiment(result, experiment.direct, loads, None, count, lab)
    except _NO_EVIDENCE as reason:
        second = Verification(result, "inconclusive", str(reason))
    return seconded(first, second, experiment.direct.method)


def _by_experiment(
    result: Result, experiment: Experiment, loads: np.ndarray, sizes: list[int] | None, samples: int | None, lab: Lab
) -> Verification:
    require_reachable(result, experiment, loads)
    limits, count = _least_sizes(result, experiment, loads), samples or experiment.samples
    least, bracketed = max(limits), experiment.reading in (Reading.LEAVING, Reading.STAYING, Reading.BORN)
    if bracketed:
        tried = loads_around(result, experiment)
        n = [max(sizes or [size_for(experiment, tried[1])])]
    else:
        tried = list(loads) or [getattr(siblings(result), group_of(result)).alpha(**experiment.values)]
        n = sizes or experiment.sizes(tried if experiment.reading is not Reading.CROSSING else [1], AMPLE * least.size)
    if len(n := experiment.admitted(n)) < 3 and not bracketed:
        raise ValueError(f"n={sizes}: extrapolation needs three different multiples of {experiment.multiple}")
    if max(n) < least.size:
        needed = f"; that takes n of about {float(f'{least.size:.2g}'):g}" if least.size < 1e20 else ""
        raise Inconclusive(f"up to n={max(n)} a run has too few {least.what}{needed}")
    if not sizes and max(n) ** 2 * max(tried) > MAX_ENTRIES:
        raise Inconclusive(f"it would take n={max(n)} at alpha={max(tried):g}, which is too large a training set")

    def attempt(budget: Budget) -> Attempt:
        doubts = [each.doubt(max(budget.n)) for each in limits]
        try:
            if bracketed:
                return _bracketed(result, experiment, doubts[0], budget)
            return _judged(result, experiment, compared([result], experiment, loads, budget), doubts)
        except _NO_EVIDENCE as reason:
            verdict = Verification(result, "inconclusive", str(reason), parameters=dict(experiment.values))
            return Attempt(verdict, isinstance(reason, TooSmall | SeparableByChance))

    scaled = (experiment.admitted(scale * size for size in n) for scale in (1, _RETRY))
    budget, larger = (Budget(each, count, lab.seed, lab.jobs) for each in scaled)
    if samples is None and (seconds := _seconds(experiment, tried, budget)) > MAX_SECONDS:
        raise Inconclusive(
            f"the simulation would take about {seconds / 60:.0f} minutes; give samples={count} to run it anyway, "
            "or fewer samples, smaller n or more jobs"
        )
    found, most = attempt(budget), experiment.more
    room = max(larger.n) <= experiment.ceiling and max(larger.n) ** 2 * max(tried) <= MAX_ENTRIES
    if found.too_small and not sizes and room and _seconds(experiment, tried, larger) < MAX_SECONDS:
        found, budget, most = attempt(larger), larger, most // 4
    longer = budget._replace(samples=round(count * min(found.more, most)))
    if samples is None and longer.samples > count and _seconds(experiment, tried, longer) < MAX_SECONDS:
        found = attempt(longer)
    return found.verdict


def _least_sizes(result: Result, experiment: Experiment, loads: np.ndarray) -> list[LeastSize]:
    """One for each load; an event has one."""
    model, values = experiment.model, experiment.values
    if isinstance(model, Network):
        return [max(of_units(model), of_examples(model, load)) for load in list(loads) or [0]]
    limits = [max(of_teacher(model), of_examples(model, load)) for load in list(loads) or [0]]
    if experiment.interpolates:
        return [max(least, of_interpolation(model, load)) for least, load in zip(limits, loads, strict=True)]
    if not (experiment.discrete and len(loads) and quantity_of(result) in ("epsilon", "test_error", "mse")):
        return limits
    if result.about:
        ensemble = siblings(result)
        overlaps = (ensemble.uninformed if group_of(result) else ensemble).overlap(alpha=loads, **values)
    else:
        overlaps = np.cos(np.pi * result(loads))
    return [max(least, of_student(model, overlap)) for least, overlap in zip(limits, overlaps, strict=True)]


def _seconds(experiment: Experiment, loads: list[float], budget: Budget) -> float:
    """How long a run would take, from its first sample at a few of its loads."""
    some, once = sorted(loads)[:: -(len(loads) // 4 + 1)], budget._replace(samples=1, jobs=1)
    scale = len(loads) / len(some) * budget.samples / worker_count(budget.jobs, budget.samples * len(budget.n))
    with contextlib.suppress(*_NO_EVIDENCE):  # the run itself will stop there, and say so
        experiment.perform(some[-1:], once._replace(n=budget.n[:1]))  # compiles
        start = time.process_time()
        experiment.perform(some, once)
        return (time.process_time() - start) * scale
    return 0.0


def _judged(result: Result, experiment: Experiment, found: Comparison, doubts: list[Doubt | None]) -> Attempt:
    points = [replace(point, doubt=point.doubt or doubt) for point, doubt in zip(found.points, doubts, strict=True)]
    worst, zero = replace(found, points=points).worst(), found.expected == 0
    relative = found.caught[~zero] / np.abs(found.expected[~zero])
    resolution = max(float(relative.max()), 1e-9) if not zero.all() else None
    at_zero = float(found.caught[zero].max()) if zero.any() else None
    judged = _of_run(result, experiment, found.study, worst.verdict, worst.reason)
    judged = replace(judged, alpha=found.alpha, expected=found.expected, measured=found.measured)
    judged = replace(judged, resolution=resolution, _at_zero=at_zero, _remarks=tuple(found.notes))
    blunt = worst.grade >= Grade.BLUNT and (resolution or 0) > SHARP
    return Attempt(judged, worst.too_small, 1.3 * ((resolution or 0) / SHARP) ** 2 if blunt else 1)


def _bracketed(result: Result, experiment: Experiment, doubt: Doubt | None, budget: Budget) -> Attempt:
    found = around(result, experiment, budget)
    judged = _of_run(result, experiment, found.study, *found.verdict(bool(doubt)))
    return Attempt(replace(judged, resolution=2 * found.width), more=3 if judged.verdict == "inconclusive" else 1)


def _of_run(result: Result, experiment: Experiment, found: Study, verdict: str, reason: str) -> Verification:
    run = found.run_for(quantity_of(result))
    return Verification(result, verdict, reason, experiment.method, run, dict(experiment.values), _by=experiment.by)
