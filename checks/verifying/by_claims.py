"""Verifying a result that has no experiment of its own, through the simulation claims that would catch it."""

import bisect
from collections.abc import Sequence
from fractions import Fraction

from numerics.core.running.replay import Recording, replaying
from theory.core import Result
from theory.core.results.spoiling import Part

from ..judging import Claim, Lab, Verdict, all_claims, judge
from ..judging.caught import of_values, recorded
from ..judging.coverage.gaps import is_zero, noticed
from ..judging.coverage.results import notices
from .verification import Verification

# The relative errors that are tried. The last is the factor 3 of the coverage experiment.
_ERRORS = tuple(map(Fraction, ("0.01", "0.02", "0.05", "0.1", "0.2", "0.5", "1", "2")))


def by_claims(result: Result, lab: Lab, unused: Sequence[str]) -> Verification:
    """The claims must pass; and on the same simulations they must stop passing once the result is spoiled."""
    simulations = (x for x in all_claims().values() if x.kind == "simulation")
    claims = [x for x in simulations if of_values(noticed(result.name, recorded(), [x.name]))]
    if not claims and result.status == "one-step":
        reason = "there is no experiment: no simulation within reach resolves its shift from the symmetric value"
        return Verification(result, "inconclusive", reason)
    if not claims:
        reason = "there is no experiment: no valid sampler is known for this result; checks.compare takes your own data"
        return Verification(result, "inconclusive", reason)
    if unused:
        reason = f"its simulations are fixed claims, which take no {', '.join(unused)}; verify it with no arguments"
        return Verification(result, "inconclusive", reason)
    recordings: dict[Claim, Recording] = {claim: {} for claim in claims}
    verdicts: tuple[Verdict, ...] = ()
    for claim, recording in recordings.items():
        with replaying(recording):
            verdicts += (judge(claim, lab),)
    worst = min(verdicts, key=lambda x: ("fail", "inconclusive", "pass").index(x.verdict))
    verdict, reason, resolution = worst.verdict, "", None
    if not worst.passed:
        reason = f"{worst.name}: {worst.finding.note or 'the evidence disagrees'}"
    elif not (resolution := _resolution(result, recordings, verdicts, lab)) and not _excused(result):
        verdict, reason = "inconclusive", "its claims pass, but would pass too if it were wrong by a factor of 3"
    remarks = tuple(f"in {x.name}, {remark}" for x in verdicts for remark in x.finding.remarks)
    return Verification(result, verdict, reason, "its claims", resolution=resolution, claims=verdicts, _remarks=remarks)


def _excused(result: Result) -> bool:
    """A looser bound is still true, and a multiple of zero is still zero."""
    return result.status == "bound" or is_zero(result)


def _resolution(result: Result, recordings: dict[Claim, Recording], found: Sequence[Verdict], lab: Lab) -> float | None:
    """The least of the errors tried that is noticed either way, but no finer than the claims' error bars allow."""

    def caught(error: Fraction) -> bool:
        return all(
            any(notices(claim, lab, kept, Part(result.name, "value"), factor) for claim, kept in recordings.items())
            for factor in (1 + error, 1 / (1 + error))
        )

    if not caught(_ERRORS[-1]):
        return None
    least = _ERRORS[bisect.bisect_left(_ERRORS, True, hi=len(_ERRORS) - 1, key=caught)]
    return max(float(least), min((x.finding.resolution for x in found if x.finding.resolution), default=0))
