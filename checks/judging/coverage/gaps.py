"""What a record of the experiment says of each result, and where it leaves a way to be wrong unseen."""

from collections.abc import Iterable, Mapping

from theory.core import Result, catalogue, internals
from theory.core.results.spoiling import Lemma

from ..caught import BOTH_WAYS, LARGER, Caught, of_values
from ..claim import Claim
from .lemmas import label


def noticed(name: str, record: Mapping[str, Caught], claims: Iterable[str] | None = None) -> set[str]:
    """The spoilings of a result that any of these claims noticed; by default, any claim at all."""
    entries = record.values() if claims is None else (record[claim] for claim in claims if claim in record)
    return {spoiling for entry in entries for spoiling in entry.results.get(name, ())}


def of_results(names: Iterable[str], record: Mapping[str, Caught]) -> list[str]:
    found, known = [], catalogue()
    for name in names:
        result, seen = known[name], noticed(name, record)
        if is_zero(result):
            continue
        # A bound that is not sharp stays true when it is loosened, so it need only be caught when it is tightened.
        one_way = result.status == "bound" and of_values(seen)
        found += [f"{name}: no claim notices its {spoiling}" for spoiling in sorted(BOTH_WAYS - seen) if not one_way]
        method = internals(result).formula
        if (method is None or method.stable_form or method.algorithm) and f"formula {LARGER}" not in seen:
            found.append(f"{name}: no claim notices its formula {LARGER}, and its numbers come by another route")
    return found


def of_lemmas(seen: Mapping[Lemma, bool]) -> list[str]:
    return [f"{x.claim} does not notice the lemma {label(x)} (line {x.line})" for x in seen if not seen[x]]


def of_labels(claims: Iterable[Claim], record: Mapping[str, Caught]) -> list[str]:
    """A claim is filed under its first name, though it may test only a lemma or a premise of that result."""
    listed = ((claim, name) for claim in claims for name in claim.about[1:] if name not in claim.simulations)
    missed = ((claim.name, name) for claim, name in listed if name not in record[claim.name].results)
    return [f"{claim} lists {name}, but does not notice when that is wrong" for claim, name in missed]


def is_zero(result: Result) -> bool:
    return internals(result).formula is not None and bool(result.expr == 0)
