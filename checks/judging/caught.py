"""The record of the coverage experiment: what each claim was seen to catch. `quenched coverage --record` writes it."""

import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

RECORD = Path(__file__).parents[1] / "claims" / "caught.json"
LARGER, SMALLER, FAR_SMALLER, FAR_LARGER = "* 3", "/ 3", "/ 1000", "* 1000"
BOTH_WAYS = {f"value {LARGER}", f"value {SMALLER}"}


@dataclass(frozen=True)
class Caught:
    """`results` gives for each name the spoilings that the claim noticed, such as "value * 3"."""

    results: Mapping[str, list[str]] = field(default_factory=dict)
    lemmas: list[str] = field(default_factory=list)

    @property
    def covered(self) -> list[str]:
        """The results that cannot be three times too large without the claim noticing."""
        return [name for name, noticed in self.results.items() if any(x.endswith(LARGER) for x in noticed)]


def of_values(spoilings: Iterable[str]) -> bool:
    """Whether any of them is of a result's numbers, and not only of its formula or series."""
    return any(spoiling.startswith("value") for spoiling in spoilings)


@functools.cache
def recorded() -> dict[str, Caught]:
    return {name: Caught(**entry) for name, entry in json.loads(RECORD.read_text(encoding="utf-8")).items()}


def as_text(record: Mapping[str, Caught]) -> str:
    """One claim a line, so that a change to one claim is a change to one line."""
    lines = (f" {json.dumps(name)}: {json.dumps(asdict(record[name]))}" for name in sorted(record))
    return "{\n" + ",\n".join(lines) + "\n}\n"
