"""Running claims, and the verdict on each."""

import dataclasses
import functools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from numerics.core import in_parallel
from numerics.perceptron import CannotMix
from theory import PrecisionError, ValidityWarning

from .claim import Claim, Indirect, Lab, claims_of
from .evidence import MORE_SAMPLES, Finding, Inconclusive, Judged

# A claim must stay where the theory is known to hold, except within this context.
beyond_validity = functools.partial(warnings.catch_warnings, action="ignore", category=ValidityWarning)


@dataclass(frozen=True)
class Verdict(Judged):
    """The outcome of one claim: "pass", "fail" or "inconclusive", which is not a pass."""

    name: str
    result: str
    kind: str
    statement: str
    verdict: str
    finding: Finding
    results: tuple[str, ...] = ()
    by: Indirect | None = None

    def as_json(self) -> dict[str, Any]:
        found = self.finding
        record = {key: getattr(self, key) for key in ("name", "result", "results", "kind", "statement", "verdict")}
        record |= {key: getattr(found, key) for key in ("expected", "observed", "error", "resolution", "z")}
        printed, by = found.printed and found.printed.figure, self.by and self.by.name
        return record | {"note": found.comment, "printed": printed, "by": by}


def as_json(verdicts: Sequence[Verdict], seed: int) -> str:
    return json.dumps({"format": 1, "seed": seed, "claims": [verdict.as_json() for verdict in verdicts]}, indent=1)


def judge(claim: Claim, lab: Lab, perturb: float = 0) -> Verdict:
    """Judge a claim with every theoretical value times 1 + perturb, and again with more samples if it has too few."""
    for more in MORE_SAMPLES:
        finding = examine(claim, dataclasses.replace(lab, more=more), perturb)
        if not finding.too_few:
            break
    if more > 1:
        remarks = (*finding.remarks, f"it was given {more} times the usual samples")
        finding = dataclasses.replace(finding, remarks=remarks)
    about = claim.about[0]
    return Verdict(claim.name, about, claim.kind, claim.statement, finding.verdict, finding, claim.results, claim.by)


def examine(claim: Claim, lab: Lab, perturb: float = 0) -> Finding:
    """Gather a claim's evidence once, and judge it."""
    try:
        with warnings.catch_warnings(action="error", category=ValidityWarning):
            evidence = claim.evidence(lab.named(claim.name))
        if (by := getattr(evidence, "by", None)) and by != claim.by:
            raise Inconclusive(f"its evidence is from {by.name}, and the claim does not say so")
        return evidence.judge(1 + sympy.Rational(str(perturb)))
    except (Inconclusive, CannotMix, PrecisionError, ValidityWarning, ValueError) as reason:
        return Finding("inconclusive", note=str(reason))


def judge_all(claims: Sequence[Claim], lab: Lab, perturb: float = 0) -> list[Verdict]:
    """Many claims share the workers; a few share out their trials instead. The numbers are the same."""
    few = len(claims) < 4
    each = lab if few else dataclasses.replace(lab, jobs=1)
    tasks = [functools.partial(_by_name, claim.name, each, perturb) for claim in claims]
    return [task() for task in tasks] if few else in_parallel(tasks, lab.jobs, unit="claim")


def _by_name(name: str, lab: Lab, perturb: float) -> Verdict:
    return judge(claims_of(name.partition(".")[0])[name], lab, perturb)
