"""Running claims, and the verdict on each."""

import dataclasses
import functools
import gc
import itertools
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from numerics.core import in_parallel, worker_count
from numerics.perceptron import CannotMix
from theory import PrecisionError, ValidityWarning

from .claim import Claim, Indirect, Lab, claims_of
from .evidence import MORE_SAMPLES, Finding, Inconclusive, Judged

_RARELY = 50_000  # new objects between two collections of garbage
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
    names = [claim.name for claim in claims]
    if len(names) < 4:
        return _by_name(names, lab, perturb)
    batches = _batches(names, worker_count(lab.jobs, len(names)))
    tasks = [functools.partial(_by_name, batch, dataclasses.replace(lab, jobs=1), perturb) for batch in batches]
    return list(itertools.chain(*in_parallel(tasks, lab.jobs, "claim", [len(batch) for batch in batches])))


def _batches(names: Sequence[str], workers: int) -> list[list[str]]:
    """Claims of one subject share derivations and compiled code, so they stay together while no worker goes idle."""
    most = max(len(names) // (4 * workers), 1)
    subjects = (list(own) for _, own in itertools.groupby(names, lambda name: name.partition(".")[0]))
    return [own[start : start + most] for own in subjects for start in range(0, len(own), most)]


def _by_name(names: Sequence[str], lab: Lab, perturb: float) -> list[Verdict]:
    usual = gc.get_threshold()
    gc.set_threshold(_RARELY)  # derivations keep many objects alive, and each collection walks through them all
    try:
        return [judge(claims_of(name.partition(".")[0])[name], lab, perturb) for name in names]
    finally:
        gc.set_threshold(*usual)
