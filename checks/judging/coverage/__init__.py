"""The coverage experiment: spoil each result and each lemma in turn, and see which claims stop passing."""

import dataclasses
import functools
import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from numerics.core import in_parallel
from theory.core import catalogue, matches
from theory.core.results.spoiling import Lemma

from ..caught import Caught, recorded
from ..claim import Claim, Lab, all_claims, select
from . import gaps, lemmas, results
from .lemmas import label
from .results import Trial


@dataclass(frozen=True)
class Coverage:
    """`record` is the recorded coverage, with what this run found in place of what it tried."""

    record: dict[str, Caught]
    results: list[str]  # those that the pattern names
    lemmas: dict[Lemma, bool]  # whether each was noticed
    gaps: list[str]

    def as_json(self, seed: int) -> str:
        tried = [{"lemma": label(x), "text": x.text, "claim": x.claim, "noticed": y} for x, y in self.lemmas.items()]
        named = [{"result": name, "noticed": self._noticing(name)} for name in self.results]
        return json.dumps({"format": 1, "seed": seed, "results": named, "lemmas": tried, "gaps": self.gaps}, indent=1)

    def as_text(self) -> str:
        lines = []
        for name in self.results:
            rows = [f"  {claim:<43} {', '.join(noticed)}" for claim, noticed in self._noticing(name).items()]
            lines += [name, *(rows or ["  no claim notices"])]
        for lemma, seen in self.lemmas.items():
            lines += [f"lemma {label(lemma)}", f"  {lemma.claim:<43} {'notices' if seen else 'DOES NOT NOTICE'}"]
        lines += ["-" * 79, *(textwrap.fill(gap, 79, subsequent_indent="  ") for gap in self.gaps)]
        counts = f"results: {len(self.results)}; lemmas: {len(self.lemmas)}; gaps: {len(self.gaps)}"
        return "\n".join([*lines, f"Spoiled {counts}."])

    def _noticing(self, result: str) -> dict[str, list[str]]:
        return {claim: caught.results[result] for claim, caught in self.record.items() if result in caught.results}


def measure(pattern: str | None, lab: Lab) -> Coverage:
    """Try the claims that match against every result that they read, and their lemmas against the claims they name."""
    claims, known = select(pattern), all_claims()
    named = [name for name in catalogue() if matches(name, pattern or "")]
    alone = dataclasses.replace(lab, jobs=1)
    wanted = _lemmas(pattern, claims)
    tasks = [functools.partial(results.trial, claim.name, alone) for claim in claims]
    trials: dict[str, Trial] = dict(zip((x.name for x in claims), in_parallel(tasks, lab.jobs, "claim"), strict=True))
    cited = [[lemma for lemma in wanted if lemma.claim == name] for name in known]
    attempts = [functools.partial(lemmas.trial, some, alone) for some in cited if some]
    noticed = dict.fromkeys(wanted, False)
    noticed |= {lemma: seen for found in in_parallel(attempts, lab.jobs, "claim") for lemma, seen in found.items()}
    record = {name: _updated(name, trials.get(name), noticed, whole=not pattern) for name in known}
    missing = [f"{name} does not pass even with nothing spoiled" for name, x in trials.items() if not x.passed]
    missing += gaps.of_results(named, record) + gaps.of_lemmas(noticed) + gaps.of_labels(claims, record)
    return Coverage(record, named, noticed, missing)


def _lemmas(pattern: str | None, claims: Sequence[Claim]) -> list[Lemma]:
    """Those in the results that match, and those that cite one of the claims in a result that it is about."""
    own = lemmas.inside([name for name in lemmas.owners() if matches(name, pattern or "")])
    if not pattern:
        return own
    names = {claim.name for claim in claims}
    others = lemmas.inside([name for name in lemmas.owners() if any(name in claim.about for claim in claims)])
    return list(dict.fromkeys(own + [lemma for lemma in others if lemma.claim in names]))


def _updated(claim: str, trial: Trial | None, noticed: dict[Lemma, bool], whole: bool) -> Caught:
    before = recorded().get(claim, Caught())
    tried = {label(lemma) for lemma in noticed if lemma.claim == claim}
    caught = {label(lemma) for lemma, seen in noticed.items() if seen and lemma.claim == claim}
    kept = set() if whole else set(before.lemmas) - tried
    return Caught(before.results if trial is None else trial.noticed, sorted(caught | kept))
