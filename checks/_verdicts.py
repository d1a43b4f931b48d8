"""Running claims, and the verdict on each."""

import dataclasses
import functools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from numerics._trials import in_parallel
from theory import PrecisionError, ValidityWarning

from ._claim import Claim, Lab, claims_of
from ._evidence import Finding, Inconclusive


@dataclass(frozen=True)
class Verdict:
    """The outcome of one claim: "pass", "fail" or "inconclusive", which is not a pass."""

    name: str
    result: str
    kind: str
    statement: str
    verdict: str
    finding: Finding

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def as_json(self) -> dict[str, Any]:
        record = dataclasses.asdict(self)
        finding = record.pop("finding")
        return record | {key: finding[key] for key in ("expected", "observed", "error", "resolution", "z", "note")}


def as_json(verdicts: Sequence[Verdict], seed: int) -> str:
    return json.dumps({"format": 1, "seed": seed, "claims": [verdict.as_json() for verdict in verdicts]}, indent=1)


def judge(claim: Claim, lab: Lab, perturb: Any = 0) -> Verdict:
    """Gather a claim's evidence and judge it, with every theoretical value times 1 + perturb."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", ValidityWarning)  # a claim that goes out of bounds must say so
            evidence = claim.evidence(dataclasses.replace(lab, seed=claim.seed(lab.seed)))
        finding = evidence.judge(1 + sympy.Rational(str(perturb)))
        verdict = "pass" if finding.passed else "fail"
    except (Inconclusive, PrecisionError, ValidityWarning, ValueError) as reason:
        finding, verdict = Finding(False, note=str(reason)), "inconclusive"
    return Verdict(claim.name, claim.results[0], claim.kind, claim.statement, verdict, finding)


def judge_all(claims: Sequence[Claim], lab: Lab, perturb: Any = 0) -> list[Verdict]:
    """Many claims share the workers; a few share out their trials instead. The numbers are the same."""
    few = len(claims) < 4
    each = lab if few else dataclasses.replace(lab, jobs=1)
    tasks = [functools.partial(_by_name, claim.name, each, perturb) for claim in claims]
    return [task() for task in tasks] if few else in_parallel(tasks, lab.jobs, unit="claim")


def _by_name(name: str, lab: Lab, perturb: Any) -> Verdict:
    return judge(claims_of(name.partition(".")[0])[name], lab, perturb)
