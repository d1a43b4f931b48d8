"""Any result against a simulation that is chosen for it."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from numerics._inputs import MAX_SAMPLES, MAX_SEED, listed, whole
from numerics._workers import worker_count
from numerics.perceptron import CannotMix
from theory import PrecisionError, ValidityWarning
from theory.core.evaluation import bind
from theory.core.result import Group, Result

from ._claim import Lab, all_claims
from ._comparison import BRACKET, Comparison, along_curve, around_spinodal, at_transition
from ._evidence import Inconclusive, threshold
from ._experiment import Experiment, Values, experiment_for
from ._verdicts import judge_all
from ._verification import Verification

COARSEST = 0.5  # an agreement that would have missed this relative error is no pass
MIN_N, MAX_N = 4, 10**5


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
        hint = f"choose one of {', '.join(result._members())}" if isinstance(result, Group) else "such as hebb.epsilon"
        raise ValueError(f"verify takes a result, not {getattr(result, 'name', type(result).__name__)}; {hint}")
    sizes = None if n is None else _sizes(n)
    samples = None if samples is None else whole("samples", samples, 2, MAX_SAMPLES)
    seed = whole("seed", seed, 0, MAX_SEED)
    worker_count(jobs, 1)
    modelled = hasattr(getattr(result, "_ensemble", None), "_kind")
    if not modelled and experiment_for(result, {}) is None:
        asked = {"alpha": alpha, "n": n, "samples": samples, **parameters}
        return _by_claims(result, Lab(seed, jobs), [name for name, x in asked.items() if x is not None])
    loads, values = _arguments(result, alpha, parameters)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", ValidityWarning)
            given: dict[str, Any] = {**values, "alpha": loads} if len(loads) else dict(values)
            result(**given)  # its own refusals come first
            if not len(loads) and (result._ensemble._kind != "quenched" or result._quantity == "spinodal.epsilon"):  # type: ignore[attr-defined]
                return _by_claims(result, Lab(seed, jobs), [])
            return _by_experiment(result, values, loads, sizes, samples, seed, jobs)
    except (Inconclusive, CannotMix, PrecisionError, ValidityWarning) as reason:
        return Verification(result, "inconclusive", str(reason))


def _arguments(result: Result, alpha: Any, parameters: dict[str, Any]) -> tuple[np.ndarray, Values]:
    """The loads, none for a result that takes no alpha, and the other arguments by name."""
    if alpha is not None or "alpha" in result.arguments:
        parameters = parameters | {"alpha": 1 if alpha is None else alpha}
    loads, values = [], {}
    for argument, given in zip(result._arguments, bind(result.name, result._arguments, (), parameters), strict=True):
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
    quantity = getattr(result, "_quantity", "")
    if quantity == "spinodal.alpha":
        return _spinodal(result, values, experiment, max(sizes or [800]), samples or 64, seed, jobs)
    budget = (sizes or experiment.sizes(list(loads) or [1]), samples or experiment.samples, seed, jobs)
    if quantity.startswith("transition"):
        comparison = at_transition(result, values, experiment, *budget)
    else:
        comparison = along_curve(result, values, experiment, loads, *budget)
    return _judged(result, values, experiment, comparison)


def _judged(result: Result, values: Values, experiment: Experiment, comparison: Comparison) -> Verification:
    finding = comparison.equality.judge(1)
    if not finding.passed:
        gap = f"theory and simulation differ by {abs(finding.z):.1f} standard errors"  # type: ignore[arg-type]
        verdict, reason = ("inconclusive", f"{gap}, but {comparison.doubt}") if comparison.doubt else ("fail", gap)
    elif (finding.resolution or 0) > COARSEST:
        verdict, reason = "inconclusive", "the error bars are too wide to tell; take more samples"
    else:
        verdict, reason = "pass", ""
    return Verification(
        result,
        verdict,
        reason,
        experiment.method,
        comparison.study.run,
        dict(values),
        comparison.alpha,
        comparison.expected,
        comparison.measured,
        finding.resolution,
    )


def _spinodal(
    result: Result, values: Values, experiment: Experiment, n: int, samples: int, seed: int, jobs: int
) -> Verification:
    shares, found = around_spinodal(result, values, experiment, n, samples, seed, jobs)
    scores = (shares.mean - 0.5) / shares.error * [-1, 1] / threshold(shares, 2)
    verdict = "pass" if scores.min() > 1 else "fail" if scores.min() < -1 else "inconclusive"
    reason = (
        f"{shares.mean[0]:.0%} of the runs leave the poor branch {BRACKET:.0%} below the spinodal, "
        f"and {shares.mean[1]:.0%} as far above it"
    )
    reason += "; a larger n would sharpen that" * (verdict == "inconclusive")
    return Verification(result, verdict, reason, experiment.method, found.run, dict(values), resolution=2 * BRACKET)


def _by_claims(result: Result, lab: Lab, unused: Sequence[str]) -> Verification:
    claims = [x for x in all_claims().values() if x.kind == "simulation" and result.name in x.results]
    if not claims:
        return Verification(result, "inconclusive", "no valid sampler is known for this result")
    if unused:
        reason = f"its simulations are fixed claims, which take no {', '.join(unused)}; verify it with no arguments"
        return Verification(result, "inconclusive", reason)
    verdicts = judge_all(claims, lab)
    worst = min(verdicts, key=lambda x: ("fail", "inconclusive", "pass").index(x.verdict))
    reason = "" if worst.passed else f"{worst.name}: {worst.finding.note or 'the evidence disagrees'}"
    resolution = min((x.finding.resolution for x in verdicts if x.finding.resolution), default=None)
    return Verification(result, worst.verdict, reason, "its claims", resolution=resolution, claims=tuple(verdicts))
