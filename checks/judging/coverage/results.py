"""Spoiling the results that a claim reads, one at a time."""

import re
import warnings
from dataclasses import dataclass
from fractions import Fraction

from numerics.core.running.replay import Recording, replaying
from theory.core import catalogue
from theory.core.results.spoiling import Lemma, Part, watching

from ..caught import FAR_LARGER, FAR_SMALLER, LARGER, SMALLER
from ..claim import Claim, Lab, claims_of
from ..verdicts import examine

_FACTORS = {LARGER: Fraction(3), SMALLER: Fraction(1, 3), FAR_LARGER: Fraction(1000), FAR_SMALLER: Fraction(1, 1000)}


@dataclass(frozen=True)
class Trial:
    """Whether a claim passes as it stands, and for each result the spoilings that it noticed."""

    passed: bool
    noticed: dict[str, list[str]]


def trial(name: str, lab: Lab) -> Trial:
    claim, known = claims_of(name.partition(".")[0])[name], catalogue()
    recording: Recording = {}
    with replaying(recording), watching() as watch:
        if not examine(claim, lab).passed:
            return Trial(False, {})
    noticed: dict[str, list[str]] = {}
    for part in (x for x in watch.read if isinstance(x, Part)):
        if not (listed := part.result if part.result in known else _family(part.result)):
            continue
        tried = [LARGER, SMALLER] if part.part == "value" else [LARGER]
        seen = [x for x in tried if notices(claim, lab, recording, part, _FACTORS[x])]
        if not seen and part.part == "value" and listed in known and known[listed].status == "bound":
            seen = [x for x in (FAR_LARGER, FAR_SMALLER) if notices(claim, lab, recording, part, _FACTORS[x])]
        if seen:
            noticed[listed] = sorted({*noticed.get(listed, ()), *(f"{part.part} {x}" for x in seen)})
    # Had a spoiled value stayed in some cache, the claim would have seemed to notice all that came after it.
    return Trial(not notices(claim, lab, recording, None), dict(sorted(noticed.items())))


def notices(
    claim: Claim, lab: Lab, recording: Recording, spoiled: Part | Lemma | None, factor: Fraction = Fraction(1)
) -> bool:
    """Whether the claim stops passing. A want of samples does not count, since more of them might restore the pass."""
    try:
        with replaying(recording), watching(spoiled, factor), warnings.catch_warnings(action="ignore"):
            finding = examine(claim, lab)
    except Exception:  # a wrong value can break a claim's own arithmetic in any way, and that is no pass either
        return True
    return not (finding.passed or finding.too_few)


def _family(name: str) -> str:
    """The name under which a result of a claim's own model is listed, such as "Perceptron.thermal"; else nothing."""
    if ensemble := re.match(r"Perceptron\(.*\)\.(quenched|bayes|annealed|thermal|minimise|student)\b", name):
        return f"Perceptron.{ensemble[1]}"
    return "online.Rule" if name.startswith("rule.") else ""
